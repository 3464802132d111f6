"""The verdict on a set of draws is the first of these that applies.

- `failed`: a chain diverged, or stood still for the last half of the run.
- `control`: the algorithm is a negative control, which is known to sample the wrong law.
- `unmixed`: in some coordinate, R-hat is 1.01 or more, or the bulk or tail ESS is under 400. Or the chains
  fall short in a long tail.
- `biased`: a test tells the draws from the reference. The tests together have a level of 0.1%.
- `unchecked`: the chains mix, but there is no certified reference. They could all have missed one mode.
- `ok`: no fault shows. The diagnosis says how large an error would have shown about half of the time, on a
  normal marginal.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from langevin_bench.diagnosis.goodness_of_fit import FitTests

RHAT_LIMIT = 1.01
LEAST_ESS = 400
DRAWS_FOR_RHAT = 100
"""With fewer in a chain, the largest R-hat of many coordinates is over its limit by chance alone."""
_FAR_APART = 1.2

Verdict = Literal["ok", "unchecked", "unmixed", "biased", "failed", "control"]

Offer = Callable[[str], bool]
"""Whether a built-in algorithm, "precondition" or "anneal" could help, and was not tried."""

HEADLINES: dict[Verdict, str] = {
    "ok": "no fault found",
    "unchecked": "the chains mix, but nothing checks that their law is right",
    "unmixed": "do not trust it yet, as the chains have not mixed",
    "biased": "do not trust it, as it differs from the reference",
    "failed": "do not trust it, as chains failed",
    "control": "do not trust it, as it is a negative control",
}


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    lines: list[str]


def have_mixed(summary: Mapping[str, Any]) -> bool:
    return bool(summary["rhat"] < RHAT_LIMIT and min(summary["ess"], summary["tail_ess"]) >= LEAST_ESS)


def diagnose(
    summary: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    fit: FitTests | None,
    notes: Sequence[str] = (),
    offer: Offer | None = None,
) -> Diagnosis:
    """The gravest fault is the verdict. `summary` has the key `metropolis` only for draws of our own."""
    offer = offer or (lambda name: False)
    failures = list(_failures(summary, tables["failed_chains"], offer))
    lines, mixed = [*notes, *failures], False
    if summary["diverged_share"] < 1:
        mixed = have_mixed(summary)
        lines += _mixing(summary, tables["coordinates"], mixed, not failures, offer)
        if fit is not None:
            lines.append(_accuracy(summary, fit, sound=mixed and not failures))
            lines += _distance(tables, differs=bool(fit.differences))
        elif summary.get("metropolis") is False:
            lines.append(
                "Its bias is not measured. Run it at half the step too, or use a Metropolised sampler."
            )
    if summary.get("invalid_proposals"):
        lines.append(
            f"{summary['invalid_proposals']:,} proposals overflowed or left U's domain, and were rejected."
        )
    if summary.get("control"):
        lines.append("This algorithm is known to sample the wrong law at every step size. Choose another.")
    faults: dict[Verdict, Any] = {
        "failed": failures,
        "control": summary.get("control"),
        "unmixed": not mixed or (fit is not None and fit.slow_tails),
        "biased": fit is not None and fit.differences,
        "unchecked": fit is None,
        "ok": True,
    }
    return Diagnosis(next(verdict for verdict, found in faults.items() if found), lines)


def _failures(summary: Mapping[str, Any], failed: pd.DataFrame, offer: Offer) -> Iterator[str]:
    chains, ours = summary["chains"], "metropolis" in summary
    if len(when := failed.diverged_at.dropna()):
        rest = " The results describe the others only." if len(when) < chains else ""
        remedy = (
            "U is not finite where they start: change `start`."
            if when.max() == 0
            else "Lower the step" + ", or tame the drift (algorithm=tamed_sgula)" * offer("tamed_sgula") + "."
        )
        lost = f"{len(when):,} of {chains:,} chains diverged"
        yield f"{lost}, the first at iteration {when.min():,}.{rest} {remedy}"
    if stuck := (failed.status == "stuck").sum():
        remedy = "Lower the step, or start nearer a mode." * ours
        if summary.get("step_tuned"):
            remedy = "U is far steeper there than where the step was tuned. Start nearer a mode."
            remedy += " For a badly scaled target, use algorithm=hmc precondition=true." * offer(
                "precondition"
            )
        remedy += " Or use algorithm=tamed_mala." * offer("tamed_mala")
        yield f"{stuck:,} of {chains:,} chains are stuck for the last half of the run. {remedy}".rstrip()


def _mixing(
    summary: Mapping[str, Any], coordinates: pd.DataFrame, mixed: bool, advise: bool, offer: Offer
) -> Iterator[str]:
    figures = "R-hat is {rhat:.3f} and ESS {ess:,.0f} ({tail_ess:,.0f} in the tails)".format_map(summary)
    if mixed:
        yield f"{figures}, at worst."
    else:
        slowest = coordinates.coordinate[coordinates.ess.idxmin()]
        needs = f"they should be under {RHAT_LIMIT} and over {LEAST_ESS}"
        remedy = _mixing_remedy(summary, offer) if advise else ""
        yield f"{figures}; {needs}. The slowest is {slowest}. {remedy}".rstrip()
    if summary.get("hit_cap"):
        yield (
            f"The run stopped at its cap of {summary['steps']:,} steps, short of the ESS and R-hat that it "
            "aims for. Set `steps` to go further."
        )


def _mixing_remedy(summary: Mapping[str, Any], offer: Offer) -> str:
    if "metropolis" not in summary:
        return "Draw longer chains, drop their warm-up, and keep the rows in the order of sampling."
    given = not summary.get("step_tuned")
    if given and summary["acceptance_rate"] < 0.2:
        return f"Only {summary['acceptance_rate']:.0%} of proposals were accepted: lower the step."
    if given and summary["acceptance_rate"] > 0.95 and not summary["precondition"]:
        return "Nearly all proposals were accepted: raise the step, or leave `step_sizes` out."
    if summary["draws"] < DRAWS_FOR_RHAT:
        remedy = (
            "Lower `thin`, with fewer `chains` if memory is short" if summary["thin"] > 1 else "Raise `steps`"
        )
        return f"With under {DRAWS_FOR_RHAT} draws a chain, R-hat is high even if the chains mix. {remedy}."
    modes = " For separate modes, use `langevin-bench anneal`." * offer("anneal")
    if summary["hit_cap"]:
        narrow = " For a long narrow target, try algorithm=hmc precondition=true."
        return (modes + narrow * offer("precondition")).lstrip()
    longer = "Raise `steps`, or leave it out to run until the chains mix."
    return longer + modes * bool(summary["rhat"] > _FAR_APART)


def _accuracy(summary: Mapping[str, Any], fit: FitTests, sound: bool) -> str:
    if fit.slow_tails:
        return (
            f"Against the reference, {'; '.join(fit.differences)}. Only the tails differ. They are long, and "
            "chains that reach them seldom but then stay do this: run more chains, or much longer ones. "
            "For a small separate mode, use `langevin-bench anneal`."
        )
    if fit.differences:
        remedy = {
            None: "Check that the sampler had this target, with these settings.",
            False: "This is the bias of an unadjusted chain: lower the step, or use a Metropolised sampler.",
            True: "Metropolis leaves no step bias, so a mode or a narrow region may have been missed.",
        }[summary.get("metropolis")]
        advice = f" {remedy}" if sound and not summary.get("control") else ""
        return f"Against the reference, {'; '.join(fit.differences)}.{advice}"
    if not sound:
        return (
            "No difference from the reference shows, which says little until the chains mix and none fails."
        )
    mean, sd = fit.resolution
    text = (
        f"No difference from the reference shows {fit.scope}. An error of "
        f"about {mean:.2g} sd in a mean, or {100 * sd:.2g}% in an sd, would have shown."
    )
    if summary.get("metropolis") is False and not summary.get("control"):
        text += " The step's bias is under this noise, so more draws would gain more than a smaller step."
    return text


def _distance(tables: Mapping[str, pd.DataFrame], differs: bool) -> Iterator[str]:
    for w1 in tables["distances"].query("metric == 'w1'").itertuples() if "distances" in tables else ():
        name = "sliced W1" if w1.method == "sliced" else "W1"
        remark = " It is too blunt to show this difference." * bool(differs and w1.at_floor)
        yield f"The {name} distance is {w1.mean:.3g}, and its noise floor {w1.floor:.3g}.{remark}"
