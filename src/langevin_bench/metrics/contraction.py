"""The model error = C (1 - c h)^k + floor, fitted over the iterations k."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.arguments import positive_number
from langevin_bench.metrics.curves import (
    Exclusions,
    Interval,
    as_curve,
    hull,
    leave_one_out,
    seed_interval,
    t_quantile,
)
from langevin_bench.metrics.samples import Floats

_LEAST_POINTS = 4
_NOTABLE_MISFIT = 0.1
_NEGLIGIBLE_MISFIT = 1e-6


@dataclass(frozen=True)
class ContractionFit:
    """error ~ amplitude * (1 - rate * h)^k + floor, with an interval for the rate.

    Without a rate, the first four fields are None and `note` says why. Beside a rate, `note` is a warning
    that the model fits badly, or is empty. `left_out` is as in `RateFit`. With `in_quadrature`, it is the
    squares of the two terms that add, which fitted clearly better.
    """

    rate: float | None
    interval: Interval | None
    amplitude: float | None
    floor: float | None
    left_out: tuple[str | None, ...]
    note: str
    in_quadrature: bool = False


@dataclass(frozen=True)
class _Fit:
    decay: float  # -log(1 - c h)
    log_amplitude: float
    floor: float
    residuals: Floats
    decay_stderr: float


def fit_contraction(
    iterations: ArrayLike, errors: ArrayLike, step_size: float, excluded: Exclusions | None = None
) -> ContractionFit:
    """Fit error = C (1 - c h)^k + floor by least squares on the log error, and report c as the rate.

    `errors` has shape (iteration, seed), or (iteration,) for an exact curve. The interval is 95% over seeds,
    or from the residuals for an exact curve. The floor of W2 adds in quadrature, so that form is fitted too,
    and the interval spans both unless an exact curve rules one out. On an exact or misfitting curve it also
    spans the rate of the later iterations alone.
    """
    curve = as_curve(iterations, errors, excluded, "iterations")
    step_size = positive_number("step_size", step_size)
    finite = np.where(np.isfinite(curve.errors), curve.errors, 0.0)
    lowest = leave_one_out(finite).min(axis=0) if finite.shape[1] > 1 else finite[:, 0]
    curve.leave_out(lowest <= 0, "floor")

    def no_rate(reason: str) -> ContractionFit:
        return ContractionFit(None, None, None, None, tuple(curve.left_out), reason)

    if reason := curve.shortage(_LEAST_POINTS):
        return no_rate(reason)
    k, values = curve.positions[curve.used], curve.errors[curve.used]
    means = values.mean(axis=1)
    if means[0] < 2 * means[-1]:
        return no_rate("The error does not fall by half: start further away, or run for longer.")
    fits = {power: _fit(k, means, power) for power in (1, 2)}
    misfits = {power: float(np.abs(fit.residuals).max()) for power, fit in fits.items()}
    best = 2 if misfits[2] + _NEGLIGIBLE_MISFIT < misfits[1] / 2 else 1
    fit, misfit = fits[best], misfits[best]
    transient = int(np.sum(np.exp(fit.log_amplitude - fit.decay * k) > fit.floor / 2))
    if transient < 3:
        return no_rate("Fewer than 3 points lie above the floor: record earlier iterations.")

    def decay_interval(start: int, power: int) -> Interval:
        if not curve.exact:
            return seed_interval(functools.partial(_decay, k[start:], power=power), values[start:])
        part = _fit(k[start:], means[start:], power)
        margin = t_quantile(len(k) - start - 3) * part.decay_stderr
        return part.decay - margin, part.decay + margin

    # Sampling noise can favour the wrong way of adding the floor, so only an exact curve rules one out.
    powers = [power for power in fits if not curve.exact or misfits[power] <= 2 * misfit]
    scatter = 0.0 if curve.exact else (values / means[:, None]).std(axis=1, ddof=1) / np.sqrt(values.shape[1])
    fits_badly = np.any(np.abs(fit.residuals) > _NOTABLE_MISFIT + 3 * scatter)
    later = min(transient // 2, transient - 3, len(k) - _LEAST_POINTS)
    intervals = [decay_interval(0, power) for power in powers]
    if curve.exact or fits_badly:
        for power, whole in zip(powers, intervals.copy(), strict=True):
            # The rate may go on changing beyond the data, by as much again.
            late = decay_interval(later, power)
            ahead = (sum(late) - sum(whole)) / 2
            intervals += [late, (late[0] + ahead, late[1] + ahead)]
    low, high = hull(*intervals)

    def rate(decay: float) -> float:
        return float(-np.expm1(-max(decay, 0.0)) / step_size)

    note = f"The model misses a point by a factor of {np.exp(misfit):.3g}." if fits_badly else ""
    with np.errstate(over="ignore"):
        amplitude = float(np.exp(fit.log_amplitude))
    return ContractionFit(
        rate(fit.decay), (rate(low), rate(high)), amplitude, fit.floor, tuple(curve.left_out), note, best == 2
    )


def _decay(k: Floats, errors: Floats, power: int) -> float:
    return _fit(k, errors, power).decay


def _fit(k: Floats, errors: Floats, power: int) -> _Fit:
    """Fit error^power = transient^power + floor^power, in units that make each parameter of order 1."""
    from scipy.optimize import least_squares

    y = np.log(errors)
    halfway = max(1, int(np.argmax(y <= (y[0] + y.min()) / 2)))
    guess = max(y[0] - y[halfway], 0.1) / (k[halfway] - k[0])
    time = guess * (k - k[0])

    def log_model(theta: Floats) -> Floats:
        return np.logaddexp(power * (theta[0] - theta[1] * time), power * theta[2]) / power

    def jacobian(theta: Floats) -> Floats:
        share = np.exp(power * (theta[0] - theta[1] * time - log_model(theta)))
        return np.column_stack([share, -share * time, 1 - share])

    start = np.array([y[0], 1.0, y.min() - 0.5])
    found = least_squares(lambda theta: log_model(theta) - y, start, jacobian, method="lm")
    log_first, speed, log_floor = found.x
    variance = 2 * found.cost / (len(k) - 3) * np.linalg.pinv(found.jac.T @ found.jac)[1, 1]
    decay = float(speed * guess)
    return _Fit(
        decay, log_first + decay * k[0], float(np.exp(log_floor)), found.fun, guess * np.sqrt(variance)
    )
