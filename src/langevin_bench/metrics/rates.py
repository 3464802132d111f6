"""The order p in error ~ h^p, or the growth in error ~ d^p, with an interval."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.errors import InputError
from langevin_bench.metrics.curves import (
    Curve,
    Exclusions,
    Interval,
    as_curve,
    hull,
    leave_one_out,
    seed_interval,
)
from langevin_bench.metrics.extrapolation import limiting_slope
from langevin_bench.metrics.samples import Floats, as_floats

_FLOOR_MULTIPLE = 3
_NUMERICAL_MULTIPLE = 20
_ROUNDING = 1e-12
_NOTABLE_BEND = 0.1


@dataclass(frozen=True)
class RateFit:
    """error ~ constant * h^order. Without a rate, the first three fields are None and `note` says why.

    `left_out` has an entry for each point given: the reason that it was left out, or None if it was used.
    Beside a rate, `note` is a warning that the power law fits badly, or is empty.
    """

    order: float | None
    interval: Interval | None
    constant: float | None
    method: Literal["sampled", "exact"]
    left_out: tuple[str | None, ...]
    note: str

    def __str__(self) -> str:
        if self.interval is None:
            return f"No rate. {self.note}"
        return f"order {self.order:.3g} [{self.interval[0]:.3g}, {self.interval[1]:.3g}] {self.note}".strip()


def fit_rate(
    step_sizes: ArrayLike,
    errors: ArrayLike,
    floor: ArrayLike | None = None,
    excluded: Exclusions | None = None,
    *,
    numerical_error: ArrayLike | None = None,
    limit: Literal["small", "large"] = "small",
) -> RateFit:
    """Fit the order of `errors` in the step size, or in any other positive quantity.

    Args:
        step_sizes: (step size,), distinct and positive.
        errors: (step size, seed) for a sampled curve: the order is the least-squares slope of its mean on
            log axes, with a 95% interval over seeds. (step size,) for an exact curve: the order is the
            limit of its local slopes, and the interval is the error of that extrapolation.
        floor: the noise floor, as a number or for each step size. Points under 3 floors are left out, and
            the interval allows for the floor's share in the rest.
        excluded: further reasons to leave points out, each with a mask, such as `{"unmixed": mask}`.
        numerical_error: the absolute error of each point of an exact curve.
        limit: the end at which the order is wanted; "large" for the growth with dimension.
    """
    curve = as_curve(step_sizes, errors, excluded, "step_sizes")
    if curve.positions.min() == 0:
        raise InputError("step_sizes must be positive.")
    if limit not in ("small", "large"):
        raise InputError(f"limit must be 'small' or 'large', not {limit!r}.")
    if numerical_error is not None and not curve.exact:
        raise InputError("numerical_error is for exact curves. For errors by seed, pass floor.")
    floors = np.maximum(_per_point(floor, curve, "floor"), 0.0)  # an unbiased metric's floor is 0 ± noise
    uncertainty = np.abs(_per_point(numerical_error, curve, "numerical_error"))
    _leave_out_floor(curve, np.maximum(_FLOOR_MULTIPLE * floors, _NUMERICAL_MULTIPLE * uncertainty))

    method: Literal["sampled", "exact"] = "exact" if curve.exact else "sampled"
    hint = " The trend runs along the seeds' axis, the second axis: pass errors.T?" * _looks_transposed(curve)
    if reason := curve.shortage(3):
        return RateFit(None, None, None, method, tuple(curve.left_out), reason + hint)
    used = curve.used[::-1] if limit == "small" else curve.used
    t, values = np.log(curve.positions[used]), curve.errors[used]
    if curve.exact:
        order, interval, log_constant, note = _fit_exact(t, values[:, 0], (floors + uncertainty)[used])
    else:
        order, interval, log_constant, note = _fit_sampled(t, values, floors[used])
    return RateFit(
        order, interval, float(np.exp(log_constant)), method, tuple(curve.left_out), (note + hint).strip()
    )


def _per_point(values: ArrayLike | None, curve: Curve, name: str) -> Floats:
    array = as_floats(0.0 if values is None else values, name)
    if array.shape not in ((), curve.positions.shape):
        raise InputError(f"{name} must be a number, or one for each step size; it has shape {array.shape}.")
    array = np.broadcast_to(array, curve.positions.shape)
    if not np.isfinite(array[curve.used]).all():
        raise InputError(f"{name} must be finite at every point that is not left out.")
    return array


def _leave_out_floor(curve: Curve, thresholds: Floats) -> None:
    """Leave out the points below their threshold, and those that the seeds cannot tell from 0."""
    errors = np.where(np.isfinite(curve.errors), curve.errors, 0.0)
    means, seeds = errors.mean(axis=1), errors.shape[1]
    curve.leave_out(means <= thresholds, "floor")
    if seeds > 1:
        relative = errors / np.where(means > 0, means, 1)[:, None]
        unsure = relative.std(axis=1, ddof=1) > np.sqrt(seeds) / 3
        unsure |= leave_one_out(errors).min(axis=0) <= thresholds / 2
        curve.leave_out(unsure & (errors.min(axis=1) <= thresholds), "floor")
        curve.leave_out(unsure, "noisy")


def _fit_exact(t: Floats, values: Floats, uncertainty: Floats) -> tuple[float, Interval, float, str]:
    sign = 1.0 if t[-1] < t[0] else -1.0
    y = np.log(values)
    slope, (low, high), note = limiting_slope(sign * t, y, uncertainty / values + _ROUNDING)
    return sign * slope, hull((sign * low, sign * high)), y[-1] - sign * slope * t[-1], note


def _fit_sampled(t: Floats, values: Floats, floors: Floats) -> tuple[float, Interval, float, str]:
    def corrected(means: Floats) -> Floats:
        return np.log(means) + np.log1p(-((floors / means) ** 2)) / 2

    def slope_interval(part: slice) -> Interval:
        # The floor adds somewhere between nothing and all of itself to a distance.
        return hull(
            seed_interval(lambda means: _slope(t[part], np.log(means)[part]), values),
            seed_interval(lambda means: _slope(t[part], np.log(means - floors)[part]), values),
        )

    y = corrected(values.mean(axis=1))
    order = _slope(t, y)
    interval, note = slope_interval(slice(None)), ""

    far, near = slice(None, (len(t) + 1) // 2), slice(len(t) // 2, None)
    far_slope, near_slope = _slope(t[far], y[far]), _slope(t[near], y[near])
    low, high = seed_interval(
        lambda means: _slope(t[near], corrected(means)[near]) - _slope(t[far], corrected(means)[far]), values
    )
    if low * high > 0:
        # The slope may go on changing beyond the data, by as much again.
        ahead = near_slope - far_slope
        near_low, near_high = slope_interval(near)
        interval = hull(interval, (near_low + ahead, near_high + ahead))
        if abs(ahead) > _NOTABLE_BEND:
            note = (
                f"Not a power law: the slope goes from {far_slope:.2f} to {near_slope:.2f} towards the limit."
            )
    residuals = y - y.mean() - order * (t - t.mean())
    scatter = (values / values.mean(axis=1, keepdims=True)).std(axis=1, ddof=1).max() / np.sqrt(
        values.shape[1]
    )
    if not note and np.abs(residuals).max() > _NOTABLE_BEND + 3 * scatter:
        note = (
            f"Not a power law: a point is off the line by a factor of {np.exp(np.abs(residuals).max()):.3g}."
        )
        interval = hull(interval, slope_interval(near), slope_interval(far))
    return order, hull(interval, (order, order)), y.mean() - order * t.mean(), note


def _slope(t: Floats, y: Floats) -> float:
    centred = t - t.mean()
    return float(centred @ y / (centred @ centred))


def _looks_transposed(curve: Curve) -> bool:
    """Whether a square table, whose shape cannot tell, has a far clearer trend along its second axis."""
    errors, t = curve.errors, np.log(curve.positions)
    if not 1 < errors.shape[0] == errors.shape[1] or not (np.isfinite(errors) & (errors > 0)).all():
        return False
    rows, columns = np.log(errors.mean(axis=1)), np.log(errors.mean(axis=0))
    trend = abs(_slope(t, columns))
    return bool(trend > max(0.2, 3 * abs(_slope(t, rows))) and trend * t.std() > 0.95 * columns.std())
