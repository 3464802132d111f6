"""The model error = C (1 - c h)^k + floor, fitted over the iterations k."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import positive_number
from langevin_bench.metrics.curves import (
    Exclusions,
    Interval,
    as_curve,
    hull,
    leave_one_out,
    seed_interval,
    seed_stderr,
    t_quantile,
)
from langevin_bench.metrics.decay_model import Decay, fit_decay
from langevin_bench.metrics.samples import Floats

_LEAST_POINTS = 4
_NOTABLE_MISFIT = 0.1
_NEGLIGIBLE_MISFIT = 1e-6
# The later iterations may stand for the curve only if they fit far better than a doubtful model could.
_CLOSE_FIT = 0.01
_LEAST_FALL = 5
_SPARE_POINTS = 3
_MOST_TRIES = 25
_SPREADS_TO_SLOWEST = 3**0.5  # as for rates that are spread evenly


@dataclass(frozen=True)
class ContractionFit:
    """A fit of error = amplitude * (1 - rate * h)^k + floor. If there is no rate, its numbers are None.

    Attributes:
        rate, interval: The fitted rate and its interval.
        amplitude, floor: The other two fitted numbers.
        left_out: For each point, as in `RateFit`, or `early` where faster modes have not died out.
        note: Why there is no rate, or a warning that the model fits badly.
        fitted: The model at each iteration, and NaN at those left out.
        in_quadrature: Whether the squares of the two terms add, because that fitted clearly better.
        overlap: The cosine between the two terms, where a cross term was needed.
    """

    rate: float | None
    interval: Interval | None
    amplitude: float | None
    floor: float | None
    left_out: tuple[str | None, ...]
    note: str
    fitted: tuple[float, ...]
    in_quadrature: bool = False
    overlap: float = 0.0


def fit_contraction(
    iterations: ArrayLike, errors: ArrayLike, step_size: float, excluded: Exclusions | None = None
) -> ContractionFit:
    """Fit error = C (1 - c h)^k + floor by least squares on the log error, and report c as the rate.

    `errors` has shape (iteration, seed), or (iteration,) for an exact curve. The interval is 95% over seeds,
    or from the residuals for an exact curve. The floor of W2 adds in quadrature, so that form is fitted too,
    and the interval spans both unless an exact curve rules one out. On an exact or misfitting curve it also
    spans the rate of the later iterations alone, and allows for the rate to go on changing.

    The model has one mode and a chain has many. So an exact curve is fitted from the first iteration after
    which the model holds to 1%, provided that this leaves half of the way to the floor, and a fivefold fall.

    Args:
        iterations: The values of k.
        errors: The error at each of them.
        step_size: The step size h.
        excluded: Further reasons to leave points out, each with a mask, as in `fit_rate`.

    Returns:
        The fit. It has no rate unless the error falls by half, and 3 of at least 4 points lie above the
        floor.
    """
    curve = as_curve(iterations, errors, excluded, "iterations")
    step_size = positive_number("step_size", step_size)
    finite = np.where(np.isfinite(curve.errors), curve.errors, 0.0)
    lowest = leave_one_out(finite).min(axis=0) if finite.shape[1] > 1 else finite[:, 0]
    curve.leave_out(lowest <= 0, "floor")
    fitted = np.full(len(curve.positions), np.nan)

    def no_rate(reason: str) -> ContractionFit:
        return ContractionFit(None, None, None, None, tuple(curve.left_out), reason, tuple(fitted.tolist()))

    if reason := curve.shortage(_LEAST_POINTS):
        return no_rate(reason)
    k, means = curve.positions[curve.used], curve.errors[curve.used].mean(axis=1)
    if means[0] < 2 * means[-1]:
        return no_rate("The error does not fall by half: start further away, or run for longer.")
    first, crossed = _one_mode_from(k, means) if curve.exact else (0, False)
    curve.leave_out(curve.positions < k[first], "early")
    k, means, values = k[first:], means[first:], curve.errors[curve.used]
    plain, squared = fits = [fit_decay(k, means, power, crossed) for power in (1, 2)]
    fit = squared if squared.misfit + _NEGLIGIBLE_MISFIT < plain.misfit / 2 else plain
    if (transient := fit.points_above_floor(k)) < 3:
        return no_rate("Fewer than 3 points lie above the floor: record earlier iterations.")

    def decay_interval(start: int, power: int) -> Interval:
        if not curve.exact:
            return seed_interval(functools.partial(_decay, k[start:], power=power), values[start:])
        part = fit_decay(k[start:], means[start:], power, crossed)
        margin = t_quantile(len(k) - start - 3 - crossed) * part.decay_stderr
        return part.decay - margin, part.decay + margin

    # Sampling noise can favour the wrong way of adding the floor, so only an exact curve rules one out.
    powers = [other.power for other in fits if not curve.exact or other.misfit <= 2 * fit.misfit]
    scatter = 0.0 if curve.exact else seed_stderr(values / means[:, None])
    fits_badly = np.any(np.abs(fit.residuals) > _NOTABLE_MISFIT + 3 * scatter)
    later = min(transient // 2, transient - 3, len(k) - _LEAST_POINTS - crossed)
    intervals = [decay_interval(0, power) for power in powers]
    if curve.exact or fits_badly:
        for power, whole in zip(powers, intervals.copy(), strict=True):
            late = decay_interval(later, power)
            ahead = _further_change((sum(late) - sum(whole)) / 2, (k[later] - k[0]) / 2)
            intervals += [late, (late[0] + ahead, late[1] + ahead)]
    low, high = hull(*intervals)

    def rate(decay: float) -> float:
        return float(-np.expm1(-max(decay, 0.0)) / step_size)

    fitted[curve.used] = means * np.exp(fit.residuals)
    with np.errstate(over="ignore"):
        amplitude = float(np.exp(fit.log_amplitude))
    return ContractionFit(
        rate(fit.decay),
        (rate(low), rate(high)),
        amplitude,
        fit.floor,
        tuple(curve.left_out),
        f"The model misses a point by a factor of {np.exp(fit.misfit):.3g}." if fits_badly else "",
        tuple(fitted.tolist()),
        fit.power == 2,
        fit.overlap,
    )


def _further_change(change: float, iterations: float) -> float:
    """How much further a decay may move, after this change over so many iterations. At least as much again.

    Modes of nearly equal decay pass for one, whose decay drifts at a speed equal to their variance.
    """
    spread = np.sqrt(abs(change) / iterations) if iterations else 0.0
    return float(np.copysign(max(abs(change), _SPREADS_TO_SLOWEST * spread), change))


def _one_mode_from(k: Floats, errors: Floats) -> tuple[int, bool]:
    """The first point from which the model fits closely, and whether it needs its cross term to."""

    def is_close(fit: Decay, first: int) -> bool:
        above = fit.points_above_floor(k[first:])
        long_enough = above >= _LEAST_POINTS and k[first + above - 1] - k[first] >= k[first] - k[0]
        return fit.misfit <= _CLOSE_FIT and long_enough

    for crossed in (False, True):
        last = len(k) - 3 - crossed - _SPARE_POINTS
        firsts = [first for first in range(last + 1) if errors[first] >= _LEAST_FALL * errors[-1]]
        for first, power in itertools.product(firsts[:: 1 + len(firsts) // _MOST_TRIES], (1, 2)):
            if is_close(fit_decay(k[first:], errors[first:], power, crossed), first):
                return first, crossed
    return 0, False


def _decay(k: Floats, errors: Floats, power: int) -> float:
    return fit_decay(k, errors, power).decay
