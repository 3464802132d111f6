"""Measuring one case over its grid: one target, algorithm and start."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from langevin_bench.config.budget import Budget
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.core.formula import Formula
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Tables
from langevin_bench.quantities.assumptions import unmet
from langevin_bench.quantities.grid import Layout
from langevin_bench.quantities.measurement import Measurement, Point
from langevin_bench.quantities.quantity import Case, Quantity, Reading
from langevin_bench.quantities.registry import companions, quantities
from langevin_bench.targets import Target

_ANY_STEP = 0.01


def measure_case(target: Target, **request: Any) -> Tables:
    """`case_points` as a cell."""
    return as_tables(lambda: case_points(target, **request))


def as_tables(measure: Callable[[], list[Point]]) -> Tables:
    try:
        return {"points": pd.DataFrame({"point": [point.to_json() for point in measure()]})}
    except InputError as error:
        # Requests share cells, so only the caller knows which file to name.
        return {"refused": pd.DataFrame({"reason": [str(error)]})}


def case_points(
    target: Target,
    *,
    quantity: str,
    argument: Any,
    reads: list[str],
    fixed: dict[str, float],
    requires: list[str],
    grid: list[tuple[str, Any]],
    order_in: str | None,
    start: Any,
    settings: dict[str, Any],
    budget: dict[str, Any],
    code: str,
    **configs: Any,
) -> list[Point]:
    """Every point of the grid, measured where the assumptions are met.

    Of a bound it knows only the names that it `reads`, so a new constant in it measures nothing again.
    `fixed` has the axes that are constant in this case. `code` is there for the cell's key: a quantity that
    was added to the package is not among this module's imports.
    """
    entry, algorithm = quantities()[quantity], configs.pop("algorithm", None)
    wanted = frozenset({quantity, *entry.variables.keys() & reads})
    case = Case(
        target, algorithm or Algorithm(), start, wanted, Budget(**budget), settings, configs, argument
    )
    layout = Layout(dict(grid), tuple(map(Formula, requires)), order_in, case.budget.grid_points)
    known = {**case.algorithm.params, **target.constants, "d": target.dim, "dim": target.dim, **fixed}
    others = sorted(companions(entry, layout.grid) & set(reads) - known.keys())
    first = _at_the_start(entry, case, layout)
    exact_reads = set(reads) - {*wanted, *others}
    points = list(_points(case, layout, exact_reads, known, first, algorithm is not None))
    points = _measured(entry, case, layout, points)
    for other in (quantities()[name] for name in others):
        own = replace(case, wanted=frozenset({other.name}), settings={**other.settings, **settings})
        points = _measured(other, own, layout, points)
    if target.has_supplied_reference:
        points = [replace(p, measured={k: _marked(found) for k, found in p.measured.items()}) for p in points]
    if target.is_transformed and not entry.is_named:
        scale = f"on the sampling scale ({', '.join(target.sampled_coordinates):.80})"
        return [replace(point, scale=scale) for point in points]
    return points


def _marked(found: Measurement) -> Measurement:
    """Exact laws owe nothing to a reference, and whatever is sampled may."""
    return replace(found, method=f"with the supplied reference: {found.method}") if found.noisy else found


def _at_the_start(entry: Quantity, case: Case, layout: Layout) -> dict[str, float]:
    """What the grid must follow, as in "for all k >= log(w2_start / eps) / (m h)". NaN if it is unknown."""
    if not (wanted := entry.of_the_start & layout.variables):
        return {}
    with contextlib.suppress(UnsupportedError):
        (reading,) = entry.measure(replace(case, wanted=wanted), [{"h": _ANY_STEP, "k": 0}])
        return {name: _as_measurement(reading[name]).value for name in wanted}
    return dict.fromkeys(wanted, math.nan)


def _measured(entry: Quantity, case: Case, layout: Layout, points: list[Point]) -> list[Point]:
    def values(point: Point) -> tuple[float, ...]:
        return tuple(point.at[axis] for axis in layout.grid)

    distinct = dict.fromkeys(values(point) for point in points if not point.left_out)
    tested = [dict(zip(layout.grid, at, strict=True)) for at in distinct]
    readings: list[Reading] = []
    # A point that cannot be measured must not take the others with it.
    while len(readings) < len(tested):
        try:
            for reading in entry.measure(case, tested[len(readings) :]):
                readings.append(reading)
            break
        except UnsupportedError as reason:
            readings.append(dict.fromkeys(case.wanted, Measurement.unknown(str(reason))))
    found = dict(zip(distinct, readings, strict=True))
    return [
        point if point.left_out else _with(point, found[values(point)], entry.name, case.wanted)
        for point in points
    ]


def _points(
    case: Case,
    layout: Layout,
    reads: set[str],
    known: Mapping[str, float],
    first: Mapping[str, float],
    has_algorithm: bool,
) -> Iterator[Point]:
    target, algorithm = case.target, case.algorithm
    smoothed = ["smoothing"] if algorithm.scheme.drift == "moreau" else []
    if missing := sorted(reads - {*known, *layout.grid, *smoothed}):
        yield Point({}, {"dim": target.dim}, left_out=f"{target.name} has no constant {', '.join(missing)}")
        return
    if has_algorithm and layout.order_in == "smoothing" and not smoothed:
        yield Point({}, {"dim": target.dim}, left_out=f"{algorithm.name} has no smoothing")
        return
    read = {name: known[name] for name in sorted(reads & known.keys())}
    bound: dict[tuple[Any, ...], tuple[dict[str, float], float] | str] = {}
    for at, place in layout.points({**known, **first}):
        here, reason, calls = read, unmet(layout.requires, read | at), None
        if algorithm.scheme.schedule and at.get("k") == math.inf:
            reason = f"{algorithm.name} has a step that changes with k, and so no stationary law"
        if has_algorithm and "h" in at and not reason:
            if (step := (at["h"], at.get("smoothing"))) not in bound:
                bound[step] = _bind(case, at)
            if isinstance(found := bound[step], str):
                reason = found
            else:
                here = read | found[0]
                reason = unmet(layout.requires, here | at)
                steps = at["levels"] * at["moves"] if {"levels", "moves"} <= at.keys() else at.get("k")
                calls = None if steps is None else steps * found[1]
        yield Point({}, {"dim": target.dim, **at}, place, here, left_out=reason, oracle_calls=calls)


def _bind(case: Case, at: dict[str, float]) -> tuple[dict[str, float], float] | str:
    """The algorithm's smoothing, if any, and the cost of its step; or why it cannot serve the target."""
    try:
        kernel = case.algorithm_at(at).kernel(case.target, at["h"])
    except UnsupportedError as reason:
        return str(reason)
    smoothing = {"smoothing": float(kernel.params["smoothing"])} if "smoothing" in kernel.params else {}
    return smoothing, math.nan if kernel.scheme.is_implicit else float(kernel.scheme.gradients)


def _as_measurement(value: Measurement | float) -> Measurement:
    return value if isinstance(value, Measurement) else Measurement.of(Estimate(value), "closed form")


def _with(point: Point, reading: Reading, quantity: str, wanted: frozenset[str]) -> Point:
    measured = {name: _as_measurement(value) for name, value in sorted(reading.items()) if name in wanted}
    same = tuple(name for name in measured if name != quantity and measured[name] is measured[quantity])
    return replace(point, measured={**point.measured, **measured}, same=point.same + same)
