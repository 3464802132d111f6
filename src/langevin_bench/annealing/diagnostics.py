"""A flag is a reason not to believe a run's log Z or its standard error. These are its kinds.

- `control`: plain weights were used with unadjusted moves.
- `diverged`: an unadjusted particle ran away, or met a U that is not finite.
- `low_ess`: `ancestor_ess` is under 10, or under both 100 and half the particles.
- `pareto_k`: the tail shape of the weights is over 0.7.
- `reference`: log Z is over 3 standard errors from a known value. A sound run does this about once in 370.
- `missed_mass`: the share of reverse paths that are heavier than every forward path exceeds two standard
  errors of log Z, with 99% confidence. That share estimates the part of Z that the run never reached. With no
  reference, the reverse run starts from 1,024 of the run's own samples, after up to 256 Metropolis jumps.
- `uncovered`: the mass around the modes exceeds the particles' share of it, net of noise, by over half a
  standard error of log Z. It is checked off a circle, in up to 128 dimensions, for the heaviest 512 / dim
  modes (at least 24, and at most 128).
- `heavy_tail`: the particles lack mass in a polynomial tail, by over 3.5 standard errors of that mass and
  half a standard error of log Z. It is checked where the mass beyond r falls like r^-nu with nu under 20.
  From a Gaussian start of your own, a tail with under about 1% of the mass can go unflagged.
- `too_narrow`: a Metropolis jump along the samples' widest direction spreads them out, by over 5 standard
  errors and 0.05 sd. It is checked off a circle, with an `ancestor_ess` of 100 or more.

The last four work without reference draws, and all but `uncovered` are then tried only if no other flag is
raised. With `reference=False` and a fixed cost there is no search for modes, and a reverse run is made only
if the samples end over twice as wide as a `start` that you gave.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import betaincinv

from langevin_bench.annealing.coverage import Shortfall
from langevin_bench.annealing.result import Annealed, Flag, Sandwich
from langevin_bench.core.estimate import Estimate

LARGEST_PARETO_K = 0.7
ENOUGH_ESS = 100
_LEAST_ESS = 10
_STANDARD_ERRORS = 3
_LOW_ACCEPTANCE = 0.1
_SPREADING_STANDARD_ERRORS = 5
_LEAST_SPREADING = 0.05
_SHOWN = 10


def flags(result: Annealed, plain_weights: bool) -> Iterator[Flag]:
    """Every check that `result` fails."""
    count, error = len(result.samples), result.log_z.stderr
    losses = _ess_losses(result)
    if plain_weights:
        yield Flag("control", "Plain weights on unadjusted moves are a negative control: log Z is biased.")
    if result.diverged:
        yield Flag(
            "diverged",
            f"{result.diverged:,} particles diverged and count with weight 0, so log Z may be too low. "
            "Use a smaller step, taming or Metropolis moves.",
        )
    if result.ancestor_ess < max(min(ENOUGH_ESS, count / 2), _LEAST_ESS):
        finding = (
            f"Only {result.ancestor_ess:.1f} of the {count:,} particles count, too few for a standard error."
        )
        yield _located("low_ess", finding, result, losses)
    if result.pareto_k > LARGEST_PARETO_K:
        finding = f"The weights have a heavy tail (Pareto k {result.pareto_k:.2f}): the error is understated."
        yield _located("pareto_k", finding, result, losses)
    if result.sandwich:
        yield from reverse_flags(result, result.sandwich)
    if (known := result.known_log_z) and math.isfinite(gap := result.log_z.value - known.value):
        rounding = 1e-9 * max(abs(known.value), 1)
        if abs(gap) > _STANDARD_ERRORS * math.hypot(error, known.stderr) + rounding:
            finding = f"log Z is {gap:+.3g} from its known value, over {_STANDARD_ERRORS} standard errors."
            yield _located("reference", finding, result, losses)


def reverse_flags(result: Annealed, sandwich: Sandwich) -> Iterator[Flag]:
    """Raised if, with 99% confidence, more of Z is missing than two standard errors."""
    unseen, total = sandwich.unseen, len(sandwich.reverse_log_weights)
    if unseen and betaincinv(unseen, total - unseen + 1, 0.01) > 2 * result.log_z.stderr:
        finding = (
            f"A reverse run shows that {unseen / total:.0%} of Z lies on paths heavier than any "
            "that were drawn: a mode or a tail was missed, and log Z is too low. Try a wider `start`."
        )
        yield _located("missed_mass", finding, result, sandwich.increment_variance)


def coverage_flags(result: Annealed, shortfall: Shortfall) -> Iterator[Flag]:
    """The shortfall is already net of the noise, so half a standard error more is material."""
    if shortfall.log_ratio > result.log_z.stderr / 2 + 1e-9:
        centre = shortfall.mode.centre
        place = ", ".join([f"{x:.3g}" for x in centre[:_SHOWN]] + ["..."] * (len(centre) > _SHOWN))
        yield Flag(
            "uncovered",
            f"The particles missed mass around the mode at x = ({place}), so log Z is too low by at least "
            f"{shortfall.log_ratio:.2g}. Leave out the start, step, levels and budget, so that a start can "
            "be fitted to the modes, or give a `start` with mass there.",
        )


def tail_flags(result: Annealed, missed: float) -> Iterator[Flag]:
    """`missed` is the share of the mass that the particles lack in a polynomial tail."""
    if missed > result.log_z.stderr / 2:
        remedy = "Leave out the start, step, levels and budget, so that the tail can be fitted."
        if result.fitted_start:
            remedy = "Give a `start` whose tails are as heavy, or sample a transform with lighter ones."
        yield Flag(
            "heavy_tail",
            f"The target has a polynomial tail, and the particles miss about {missed:.1%} of its mass far "
            f"out, so log Z is too low. {remedy}",
        )


def narrowness_flags(result: Annealed, spreading: Estimate) -> Iterator[Flag]:
    """A slight `spreading` is let pass: the particles that would cancel it may be too rare to be drawn."""
    if spreading.value > max(_SPREADING_STANDARD_ERRORS * spreading.stderr, _LEAST_SPREADING):
        finding = (
            "The weighted samples are narrower than the target, as a further move spreads them out: "
            "log Z is too low. Try a wider `start`."
        )
        yield _located("too_narrow", finding, result, _ess_losses(result))


def _ess_losses(result: Annealed) -> np.ndarray:
    """The fall in log ESS at each level. The running maximum keeps noise from counting more than once."""
    deficit = np.log(len(result.samples) / result.level_ess.clip(1))
    spells = np.split(deficit, np.flatnonzero(result.resampled) + 1)
    return np.concatenate([np.diff(np.maximum.accumulate(spell), prepend=0) for spell in spells])


def worst_levels(losses: np.ndarray) -> tuple[int, int]:
    """The shortest run of levels, numbered from 1, that holds half of the total loss."""
    running = np.append(0, np.cumsum(np.nan_to_num(losses).clip(0, 1e100) + 1e-12))
    ends = np.searchsorted(running, running + running[-1] / 2)
    first = int(np.argmin(np.where(ends < len(running), ends - np.arange(len(running)), len(running))))
    return first + 1, int(ends[first])


def _located(kind: str, finding: str, result: Annealed, losses: np.ndarray) -> Flag:
    first, last = worst_levels(losses)
    betas, acceptance = result.plan.betas, result.acceptance_rate[first - 1 : last].mean()
    place = f"level {first}" if first == last else f"levels {first} to {last}"
    if acceptance < _LOW_ACCEPTANCE:
        remedy = (
            f"Only {acceptance:.0%} of moves are accepted there: use a smaller step, or leave it to be tuned."
        )
    else:
        remedy = "Put more levels or moves there, or use more particles."
    where = f"Half of the unevenness arises at {place} (b = {betas[first - 1]:.3g} to {betas[last]:.3g})."
    return Flag(kind, f"{finding} {where} {remedy}", (first, last))
