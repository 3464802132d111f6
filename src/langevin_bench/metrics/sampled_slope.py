"""The slope of a sampled curve on log axes, and what it says of the slope in the limit.

Here t is the log position, ordered towards the limit, and `values` has shape (point, seed).

The interval for the limit always spans the slope of the half nearer the limit, plus any bend between the
halves that the noise allows. A bend on which the seeds agree, or any that the noise allows once the last
points are lost, is taken to die out as slowly as h^(1/8). A bend that exceeds 0.1 or is growing is also
extrapolated as an exact curve would be. If the last points are lost, and only 3 are left or the fit is bad,
the interval is unbounded.
"""

from typing import NamedTuple

import numpy as np

from langevin_bench.metrics.curves import Interval, hull, seed_interval, seed_stderr, t_quantile
from langevin_bench.metrics.extrapolation import ASSUMED_DECAY, UNSETTLED, Limit, limiting_slope
from langevin_bench.metrics.samples import Floats

_NOTABLE_BEND = 0.1


class SampledSlope(NamedTuple):
    """`interval` is for the slope of these points, and `limit_interval` for the slope beyond them."""

    order: float
    interval: Interval
    limit_interval: Interval
    log_constant: float
    note: str


def sampled_slope(t: Floats, values: Floats, floors: Floats, unseen: float) -> SampledSlope:
    """`unseen` is how far in t the curve goes on, past these points, before the last one asked for."""

    def corrected(means: Floats) -> Floats:
        return np.log(means) + np.log1p(-((floors / means) ** 2)) / 2

    def slope_interval(part: slice) -> Interval:
        # The floor adds somewhere between nothing and all of itself to a distance.
        return hull(
            seed_interval(lambda means: line_slope(t[part], np.log(means)[part]), values),
            seed_interval(lambda means: line_slope(t[part], np.log(means - floors)[part]), values),
        )

    def bend(means: Floats) -> float:
        return line_slope(t[near], corrected(means)[near]) - line_slope(t[far], corrected(means)[far])

    y = corrected(values.mean(axis=1))
    order = line_slope(t, y)
    interval, note = hull(slope_interval(slice(None)), (order, order)), ""

    far, near = slice(None, (len(t) + 1) // 2), slice(len(t) // 2, None)
    far_slope, near_slope = line_slope(t[far], y[far]), line_slope(t[near], y[near])
    near_low, near_high = slope_interval(near)
    low, high = seed_interval(bend, values)
    if low * high > 0:
        # The slope may go on changing beyond the data, by as much again.
        ahead = near_slope - far_slope
        interval = hull(interval, (near_low + ahead, near_high + ahead))
        if abs(ahead) > _NOTABLE_BEND:
            note = (
                f"Not a power law: the slope goes from {far_slope:.2f} to {near_slope:.2f} towards the limit."
            )
    residuals = np.abs(y - y.mean() - order * (t - t.mean()))
    relative = values / values.mean(axis=1, keepdims=True)
    scatter = seed_stderr(relative).max()
    if not note and residuals.max() > _NOTABLE_BEND + 3 * scatter:
        note = f"Not a power law: a point is off the line by a factor of {np.exp(residuals.max()):.3g}."
        interval = hull(interval, (near_low, near_high), slope_interval(far))

    # Any bend that the noise allows may go on by as much again. Where the last points are lost, or the seeds
    # agree on the bend, it may die out as slowly as an exact curve's.
    span = abs(t[near].mean() - t[far].mean())
    slowly = 1 / np.expm1(ASSUMED_DECAY * span)
    beyond = near_slope + (max(1, slowly, unseen / span) if unseen else 1) * np.array([low, high])
    limit_interval = hull(interval, (near_low, near_high), tuple(beyond))
    if low * high > 0:
        furthest = near_slope + slowly * (near_slope - far_slope)
        extrapolated = _extrapolated(t, y, relative)
        end = extrapolated.interval[int(high > 0)] if note or extrapolated.note == UNSETTLED else furthest
        limit_interval = hull(limit_interval, (furthest, end))
    return SampledSlope(order, interval, limit_interval, y.mean() - order * t.mean(), note)


def _extrapolated(t: Floats, y: Floats, relative: Floats) -> Limit:
    """As for an exact curve. Noise that moves a seed's whole curve up or down changes no slope."""
    seeds = relative.shape[1]
    noise = seed_stderr(relative - relative.mean(axis=0))
    return limiting_slope(t, y, t_quantile(seeds - 1) * noise)


def line_slope(t: Floats, y: Floats) -> float:
    centred = t - t.mean()
    return float(centred @ y / (centred @ centred))
