"""The limit of the local slopes of an exact curve on log axes, with its error.

Here t is the log position, ordered towards the limit, and y is the log error.

The error is wide enough for a factor of log(1/h). If the slopes are not settling, the interval is open on the
side to which they are moving. A floor on which cubics through the last points agree gives the order 0. Where
the numerical error hides any change of slope, the slopes are taken over longer spans.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from langevin_bench.metrics.curves import Interval, hull
from langevin_bench.metrics.samples import Floats

_LEAST_SPACING = 0.3  # on a denser grid the differences between slopes drown in the points' errors
_SLOWEST_DECAY = 0.02
ASSUMED_DECAY = 0.125  # where the slopes do not show how fast they settle
_NEGLIGIBLE_CHANGE = 1e-3
_NOTABLE_MARGIN = 0.25
_ROUNDING = 1e-12
UNSETTLED = "The local slopes do not settle: extend the curve."


class Limit(NamedTuple):
    """A limiting slope, an interval for it, and a warning or nothing."""

    slope: float
    interval: Interval
    note: str = ""


def limiting_slope(t: Floats, y: Floats, y_error: Floats) -> Limit:
    """Extrapolate dy/dt from at least 3 points, supposing that it nears its limit like exp(q t).

    The interval allows for slower approaches, down to the 1 / |t| of a logarithmic factor. It is unbounded
    if the slopes are not settling.
    """
    if t[-1] > t[0]:
        slope, (low, high), note = limiting_slope(-t, y, y_error)
        return Limit(-slope, (-high, -low), note)
    y_error = y_error + _ROUNDING
    kept = _well_spaced(t, min(_LEAST_SPACING, (t[0] - t[-1]) / 8))
    kept = kept if len(kept) >= 3 else list(range(len(t)))
    best, level = _from_slopes(t[kept], y[kept], y_error[kept])
    # Where the errors hide any change of slope they set the interval, and they count less over longer spans.
    spacing = t[kept[-2]] - t[-1]
    while level and len(kept := _well_spaced(t, spacing := 1.25 * spacing)) >= 4:
        wider, level = _from_slopes(t[kept], y[kept], y_error[kept])
        if level and np.ptp(wider.interval) < np.ptp(best.interval):
            best = wider
    return best


def _from_slopes(t: Floats, y: Floats, y_error: Floats) -> tuple[Limit, bool]:
    """The limit, and whether the last two slopes agree within their errors."""
    widths = np.diff(t)
    slopes = np.diff(y) / widths
    noise = (y_error[1:] + y_error[:-1]) / -widths
    changes = np.diff(slopes)
    change_noise = noise[1:] + noise[:-1]
    clear = np.abs(changes) > 2 * change_noise
    last = float(slopes[-1])

    recent = np.max(np.abs(changes[-2:])) + change_noise[-1]
    margin = float(noise[-1] + recent / math.expm1(-ASSUMED_DECAY * (widths[-1] + widths[-2]) / 2))
    cautious = Limit(last, (last - margin, last + margin))
    if not clear[-1]:
        note = "The points' numerical errors widen the interval." if margin > _NOTABLE_MARGIN else ""
        return cautious._replace(note=note), True
    return _from_changes(t, y, y_error, changes, cautious), False


def _from_changes(t: Floats, y: Floats, y_error: Floats, changes: Floats, cautious: Limit) -> Limit:
    last = cautious.slope
    if len(changes) < 2:
        return cautious._replace(note="Three points cannot show whether the local slopes settle.")
    negligible = abs(changes[-1]) < _NEGLIGIBLE_CHANGE
    if changes[-1] * changes[-2] <= 0:
        return cautious if negligible else cautious._replace(note="The local slopes change direction.")

    zigzag = y_error * (-1.0) ** np.arange(len(t))
    limits = [_extrapolate(t, y + sign * zigzag) for sign in (0, 1, -1)]
    settled = [limit for limit in limits if limit is not None]
    if len(settled) == len(limits):
        return Limit(settled[0].slope, hull(*(limit.interval for limit in settled)))
    if negligible:
        return cautious
    interval = hull(cautious.interval, (last, math.copysign(math.inf, changes[-1])))
    if limits[0] is not None:
        return Limit(last, interval, "The numerical error hides whether the local slopes settle: reduce it.")
    return Limit(last, interval, UNSETTLED)


def _well_spaced(t: Floats, spacing: float) -> list[int]:
    kept = [len(t) - 1]
    for i in reversed(range(len(t) - 1)):
        if t[i] - t[kept[0]] >= spacing:
            kept.insert(0, i)
    return kept


def _extrapolate(t: Floats, y: Floats) -> Limit | None:
    slopes = np.diff(y) / np.diff(t)
    change = slopes[-1] - slopes[-2]
    remainders = [_remainder(t[end - 4 : end], slopes[end - 4 : end - 1]) for end in range(4, len(t) + 1)][
        -3:
    ]
    remainder = remainders[-1]
    if remainder is None:
        return None
    # A logarithmic factor leaves twice the remainder that the model finds.
    margin = 1.5 * abs(remainder) + abs(change) / 2
    known = [value for value in remainders if value is not None]
    if len(known) == len(remainders) > 1:
        # Earlier extrapolations show how far the model is off: what is left of their drift bounds the error.
        drift = max(abs(b - a) for a, b in itertools.pairwise(slopes[-len(known) :] + known))
        margin = min(margin, abs(remainder) / 2 + drift * (1 + 3 * remainder / change))
    slope = float(slopes[-1] + remainder)
    low, high = slope - margin, slope + margin
    # Slopes that settle from one side are not expected to fall back by more than their last change.
    fallback = slopes[-1] - change
    return Limit(slope, (max(low, fallback), high) if change > 0 else (low, min(high, fallback)))


def _remainder(t: Floats, slopes: Floats) -> float | None:
    """How far three slopes between four points have yet to go, or None if they do not converge.

    This is Aitken's extrapolation, for points at any spacing.
    """
    from scipy.optimize import brentq

    def shape(q: float) -> Floats:
        return np.diff(np.exp(q * (t - t[0]))) / np.diff(t)

    def ratio(values: Floats) -> float:
        return float((values[2] - values[1]) / (values[1] - values[0]))

    if (slopes[2] - slopes[1]) * (slopes[1] - slopes[0]) <= 0 or ratio(slopes) >= ratio(
        shape(_SLOWEST_DECAY)
    ):
        return None
    decay = 4.0  # anything faster is more likely a chance cancellation
    if ratio(slopes) > ratio(shape(decay)):
        decay = brentq(lambda q: ratio(shape(q)) - ratio(slopes), _SLOWEST_DECAY, decay)
    _, before, last = shape(decay)
    return float((slopes[2] - slopes[1]) * last / (before - last))
