"""The order p in error ~ h^p, or the growth in error ~ d^p, with an interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from langevin_bench.core.arguments import positive_numbers
from langevin_bench.core.errors import InputError
from langevin_bench.metrics.curves import (
    Curve,
    Exclusions,
    Interval,
    as_curve,
    hull,
    leave_one_out,
    seed_stderr,
    t_quantile,
)
from langevin_bench.metrics.extension import FLOOR_ORDER, extended, floor_of
from langevin_bench.metrics.extrapolation import limiting_slope
from langevin_bench.metrics.sampled_slope import line_slope, sampled_slope
from langevin_bench.metrics.samples import Floats, as_floats

_FLOOR_MULTIPLE = 3
_NUMERICAL_MULTIPLE = 20
_NOTABLE_WIDTH = 0.5
_CLEAR_OF_NOISE = 6  # standard errors
_OPEN = (-math.inf, math.inf)


@dataclass(frozen=True)
class RateFit:
    """A fit of error = constant * h^order. With under 3 usable points, its numbers are None.

    Attributes:
        order: The fitted order.
        interval: For a sampled curve, the 95% interval of the slope over the points used. For an exact curve,
            the error of the extrapolation.
        constant: The fitted constant.
        method: `sampled` or `exact`.
        left_out: For each point, None if it was used, or else the reason. `diverged`: it is not finite for
            some seed. `floor`: it is under 3 times the floor or 20 times its numerical error, or cannot be
            told from 0. `noisy`: its standard error is over a third of its mean, or one seed gives it its
            height.
        note: Why there is no order, or a warning that the fit is bad or stops short of the limit.
        limit_interval: The interval for the order in the limit, on which verdicts rest. It is unbounded where
            the data cannot show that order. On an exact curve it equals `interval`.
    """

    order: float | None
    interval: Interval | None
    constant: float | None
    method: Literal["sampled", "exact"]
    left_out: tuple[str | None, ...]
    note: str
    limit_interval: Interval | None = None

    def __str__(self) -> str:
        if self.interval is None or self.limit_interval is None:
            return f"No rate. {self.note}"
        here, limit = (f"[{low:.3g}, {high:.3g}]" for low, high in (self.interval, self.limit_interval))
        beyond = f", in the limit {limit}" if limit != here else ""
        return f"order {self.order:.3g} {here}{beyond} {self.note}".strip()


def fit_rate(
    step_sizes: ArrayLike,
    errors: ArrayLike | Callable[[float], float],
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
            log axes, with a 95% interval over seeds, and a wider `limit_interval` for the slope beyond the
            data. (step size,) for an exact curve: the order is the limit of its local slopes, and the
            interval is the error of that extrapolation. Or a function that gives the exact error at a step
            size: its curve is extended towards 0 until the order shows.
        floor: the noise floor, as a number or for each step size. Points under 3 floors are left out, and
            the interval allows for the floor's share in the rest.
        excluded: further reasons to leave points out, each with a mask, such as `{"unmixed": mask}`.
        numerical_error: the absolute error of each point of an exact curve.
        limit: the end at which the order is wanted; "large" for the growth with dimension.

    Returns:
        The order with its interval, and the points that were left out.
    """
    if callable(errors):
        if limit != "small" or excluded or np.ndim(floor) or np.ndim(numerical_error):  # type: ignore[arg-type]
            raise InputError("A function is followed towards 0, so it takes no settings for each step size.")
        step_sizes, errors = extended(positive_numbers("step_sizes", step_sizes), errors)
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
    towards = np.argsort(curve.positions)[:: -1 if limit == "small" else 1]
    used = towards[np.isin(towards, curve.used)]
    beyond = towards[np.flatnonzero(towards == used[-1])[0] + 1 :]
    t, values = np.log(curve.positions[used]), curve.errors[used]
    if curve.exact:
        order, interval, log_constant, note = _fit_exact(t, values[:, 0], (floors + uncertainty)[used])
        heads_for = floor_of(np.exp(t), values[:, 0], (floors + uncertainty)[used]) if limit == "small" else 0
        if 0 < heads_for < values[-1, 0] / 2:
            order, interval, log_constant = 0.0, (-FLOOR_ORDER, FLOOR_ORDER), math.log(heads_for)
            note = f"The curve heads for a floor of {heads_for:.3g}, so its order is 0."
        limit_interval = interval
    else:
        unseen = abs(np.log(curve.positions[towards[-1]]) - t[-1])
        order, interval, limit_interval, log_constant, note = sampled_slope(t, values, floors[used], unseen)
    if len(beyond):
        # A few points, or bent ones, far from the limit are as likely to show a term that dies out.
        too_little = not curve.exact and (len(used) < 4 or bool(note))
        if too_little or _leaves_the_line(curve, used[-1], beyond, limit_interval, floors + uncertainty):
            limit_interval = _OPEN
            interval = _OPEN if curve.exact else interval
        if limit_interval == _OPEN or (not curve.exact and np.ptp(limit_interval) > _NOTABLE_WIDTH):
            note += f" {_stops_short(curve, used, beyond[0], order, floors)}"
    constant, left_out = float(np.exp(log_constant)), tuple(curve.left_out)
    return RateFit(order, interval, constant, method, left_out, (note + hint).strip(), limit_interval)


def _leaves_the_line(
    curve: Curve, last: int, beyond: NDArray[np.intp], slopes: Interval, blur: Floats
) -> bool:
    """Whether a point that is too faint to use is still out of reach of the last, at any of these slopes."""
    seeds = curve.errors.shape[1]
    for i in (i for i in beyond if curve.left_out[i] in ("floor", "noisy")):
        margin = blur[i] + (0 if curve.exact else 2 * t_quantile(seeds - 1) * seed_stderr(curve.errors[i]))
        with np.errstate(over="ignore"):
            ends = curve.errors[last].mean() * (curve.positions[i] / curve.positions[last]) ** np.array(
                slopes
            )
        if not ends.min() / 2 - margin <= curve.errors[i].mean() <= 2 * ends.max() + margin:
            return True
    return False


def _stops_short(curve: Curve, used: NDArray[np.intp], lost: int, order: float, floors: Floats) -> str:
    """The warning, with what would bring back the first point that is lost."""
    first, last = curve.positions[used[[0, -1]]]
    note = (
        f"The slope is that from {first:.3g} to {last:.3g}, and does not show the limit: "
        f"the point at {curve.positions[lost]:.3g} is left out ({curve.left_out[lost]})."
    )
    if curve.exact or curve.left_out[lost] not in ("floor", "noisy"):
        return note
    expected = curve.errors[used[-1]].mean() * (curve.positions[lost] / last) ** order
    needed = max(_CLEAR_OF_NOISE * float(seed_stderr(curve.errors[lost])), _FLOOR_MULTIPLE * floors[lost])
    return f"{note} It needs at least {np.ceil(max((needed / expected) ** 2, 2)):.0f} times as many samples."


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
    y = np.log(values)
    slope, interval, note = limiting_slope(t, y, uncertainty / values)
    return slope, hull(interval), y[-1] - slope * t[-1], note


def _looks_transposed(curve: Curve) -> bool:
    """Whether a square table, whose shape cannot tell, has a far clearer trend along its second axis."""
    errors, t = curve.errors, np.log(curve.positions)
    if not 1 < errors.shape[0] == errors.shape[1] or not (np.isfinite(errors) & (errors > 0)).all():
        return False
    rows, columns = np.log(errors.mean(axis=1)), np.log(errors.mean(axis=0))
    trend = abs(line_slope(t, columns))
    return bool(trend > max(0.2, 3 * abs(line_slope(t, rows))) and trend * t.std() > 0.95 * columns.std())
