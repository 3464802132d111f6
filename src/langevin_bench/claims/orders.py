"""The limiting slope of each curve in a grid, as a measurement."""

import collections
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from langevin_bench.claims.measurement import End, Measurement, Point, quantile
from langevin_bench.claims.statement import Order
from langevin_bench.metrics import fit_rate

_FIT_RISK = 0.05


def curves(points: Iterable[Point], order: Order) -> list[list[Point]]:
    """The points that differ only along the order's axis, each curve ending at the limit."""
    grouped = collections.defaultdict(list)
    for point in points:
        others = tuple((axis, position) for axis, position in point.place.items() if axis != order.axis)
        grouped[tuple(point.case.items()), others].append(point)
    return [
        sorted(curve, key=lambda point: point.at[order.axis], reverse=order.end == "small")
        for curve in grouped.values()
    ]


def slope(curve: Sequence[Point], quantity: str, order: Order, risk: float) -> Measurement:
    """The order of the quantity's size.

    A bound on the quantity bounds its order on one side: it vanishes no slower than its upper bound.
    """
    curve = [point for point in curve if 0 < point.at[order.axis] < math.inf]
    positions = [point.at[order.axis] for point in curve]
    found = [point.measured[quantity] for point in curve]
    if len(found) < 3:
        return Measurement.unknown(f"an order needs 3 values of {order.axis}, and there are {len(found)}")
    sizes = [_size(measurement) for measurement in found]
    lower, lower_note = _fit(positions, [low for low, _ in sizes], order, risk)
    upper, upper_note = lower, lower_note
    if any(measurement.kind != "exact" for measurement in found):
        upper, upper_note = _fit(positions, [high for _, high in sizes], order, risk)
    # What is doubted near the limit leaves the order in doubt, whatever is left to fit.
    doubt = next((measurement.doubt for measurement in reversed(found) if measurement.doubt), "")
    ends = (upper, lower) if order.end == "small" else (lower, upper)
    note = (lower_note or upper_note).rstrip(".")
    remedy = f"extend the grid towards {order.end} {order.axis}, or allow more in `within`"
    if lower is None and upper is None:
        doubt = doubt or f"there is no rate. {note}"
    return Measurement(*ends, f"slope of {found[-1].method}", doubt, f"{remedy}. {note}" if note else remedy)


def _size(found: Measurement) -> tuple[End | None, End | None]:
    """The ends for the quantity's size. A lower bound that noise made negative is not turned over."""
    if found.kind != "exact" or found.low is None or not found.low.value < 0:
        return found.low, found.high
    end = replace(found.low, value=-found.low.value, replicates=tuple(-x for x in found.low.replicates))
    return end, end


def _fit(
    positions: Sequence[float], ends: Sequence[End | None], order: Order, risk: float
) -> tuple[End | None, str]:
    """The slope through one end of each interval, and a note on the fit."""
    known = {
        position: end
        for position, end in zip(positions, ends, strict=True)
        if end and math.isfinite(end.value)
    }
    if len(known) < 3 or positions[-1] not in known:
        return None, ""
    seeds = {len(end.replicates) for end in known.values()}
    widening = 1.0
    if len(seeds) == 1 and (count := seeds.pop()):
        values = np.array([end.replicates for end in known.values()])
        fit = fit_rate(list(known), values, limit=order.end)
        widening = quantile(risk, count - 1) / quantile(_FIT_RISK, count - 1)
    else:
        errors = [
            np.nan_to_num(np.ptp(end.interval(risk)) / 2, nan=1e300, posinf=1e300) for end in known.values()
        ]
        sizes = [end.value for end in known.values()]
        fit = fit_rate(list(known), sizes, numerical_error=errors, limit=order.end)
    if fit.order is None or fit.interval is None:
        return None, fit.note
    below, above = (widening * abs(end - fit.order) for end in fit.interval)
    return End(fit.order, below, error_above=above), fit.note


def as_point(curve: Sequence[Point], quantity: str, order: Order, risk: float) -> Point:
    """The curve as one point, whose quantity is its order."""
    last = curve[-1]
    at = {axis: value for axis, value in last.at.items() if axis != order.axis}
    measured = {**last.measured, quantity: slope(curve, quantity, order, risk)}
    return replace(last, at=at, known={**last.known, **last.at}, measured=measured, same=())
