"""Whether to trust the chains on an image. The gravest fault is the verdict.

- `failed`: a chain diverged, or accepted no proposal after its burn-in.
- `control`: the algorithm is known to be wrong.
- `unmixed`: in the slowest or the fastest direction, or in the brightness, the ESS is under 400 or R-hat is
  1.01 or more.
- `biased`: the sd of the brightness is over 4 standard errors from its exact value, or an unadjusted chain's
  prox missed its tolerance.
- `unchecked`: none of these. It is never `ok`, as only that one direction has a known law.

SK-ROCK jumps from side to side in narrow directions, so its ESS there can exceed its N draws. The estimate
stops at N log10 N.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from langevin_bench.diagnosis.images.directions import NAMES
from langevin_bench.diagnosis.prox_accuracy import falls_short, prox_notes
from langevin_bench.diagnosis.verdict import HEADLINES as _GENERAL_HEADLINES
from langevin_bench.diagnosis.verdict import LEAST_ESS, RHAT_LIMIT, Diagnosis, Verdict

_STANDARD_ERRORS = 4
_ESS_FOR_A_TEST = 100
"""With less, the standard error itself is too uncertain."""

HEADLINES = _GENERAL_HEADLINES | {
    "biased": "the chains mix, but their law is not the posterior",
    "unchecked": "the chains mix, and the one direction with a known law shows no fault",
}


def diagnose(facts: dict[str, Any]) -> Diagnosis:
    failures, lines, mixed = list(_failures(facts)), [], False
    if facts["diverged_share"] < 1:
        mixed = facts["rhat"] < RHAT_LIMIT and min(facts[f"ess_{name}"] for name in NAMES) >= LEAST_ESS
        lines = [
            *_quality(facts),
            _mixing(facts, mixed),
            *_bias(facts),
            *_collapse(facts),
            *prox_notes(facts, facts["metropolis"]),
        ]
    faults: dict[Verdict, Any] = {
        "failed": failures,
        "control": facts["control"],
        "unmixed": not mixed,
        "biased": mixed and (_is_biased(facts) or (falls_short(facts) and not facts["metropolis"])),
        "unchecked": True,
    }
    return Diagnosis(next(verdict for verdict, found in faults.items() if found), failures + lines)


def _failures(facts: Mapping[str, Any]) -> Iterator[str]:
    chains = facts["chains"]
    if lost := round(facts["diverged_share"] * chains):
        rest = " The results describe the others only." * (lost < chains)
        yield f"{lost} of {chains} chains diverged.{rest} Lower the step."
    if stuck := round(facts["stuck_share"] * chains):
        yield f"{stuck} of {chains} chains accepted no proposal after the burn-in. Lower the step."


def _quality(facts: Mapping[str, Any]) -> Iterator[str]:
    if not math.isnan(psnr := facts["psnr"]):
        observed = facts["psnr_observation"]
        yield f"The PSNR of the posterior mean is {psnr:.2f} dB, and of the observation {observed:.2f} dB."
    error = ", and its mean a Monte Carlo error of {pixel_mean_stderr:.2g}" * (facts["chains"] > 1)
    yield f"A typical pixel has an sd of {{pixel_sd:.3g}}{error}.".format_map(facts)


def _mixing(facts: Mapping[str, Any], mixed: bool) -> str:
    text = (
        "The ESS is {ess_slowest:,.0f} in the slowest direction and {ess_fastest:,.0f} in the fastest, "
        "and R-hat is {rhat:.3f} at worst."
    ).format_map(facts)
    if mixed:
        return text
    return (
        f"{text} They should be over {LEAST_ESS} and under {RHAT_LIMIT}. Until then the mean and the sd are "
        "unreliable where the posterior is widest, at edges. Raise `calls`, or the `stages` of SK-ROCK."
    )


def _is_biased(facts: Mapping[str, Any]) -> bool:
    error = abs(facts["brightness_sd_ratio"] - 1)
    return bool(error > _STANDARD_ERRORS * facts["brightness_sd_ratio_stderr"])


def _bias(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["ess_brightness"] < _ESS_FOR_A_TEST:
        return
    text = (
        "The sd of the image's brightness is {brightness_sd_ratio:.3f} +- {brightness_sd_ratio_stderr:.3f} "
        "times its exact value."
    ).format_map(facts)
    if _is_biased(facts) and not facts["metropolis"]:
        text += " This is the step's bias in one narrow direction."
    yield text


def _collapse(facts: Mapping[str, Any]) -> Iterator[str]:
    if not math.isnan(sd := facts["collapsed_sd"]):
        yield (
            f"SK-ROCK's bias varies widely among the narrow directions. On a Gaussian, this step leaves no "
            f"spread at all where the true sd is {sd:.2g}, and at some smaller sds. Trust its spread only in "
            f"directions with an sd over {2 * sd:.2g}, or lower its `stages`."
        )
