"""`measure`: from a quantity and a grid to a table of numbers with intervals.

A row has the `target`, `algorithm`, `dim` and each axis, and the `quantity` if several were asked for.
`oracle_calls` is what one chain has cost by a finite step k. `method` says how the number was found, or is
`skipped` where the algorithm cannot serve the target or `requires` fails. `note` says why a number is missing
or in doubt. For a `bracket`, `value` is merely the middle of the interval.

An axis may also be a number among the request's own keys, such as `start.sd`, `settings.chains`,
`params.time` or `quantity.renyi`. Formulas call an axis by its last name. They can read the other axes, the
`params`, the algorithm's params and the target's constants, except that an axis of the target cannot read its
constants. A formula may give several values, which are rounded for a count such as k. Those of a bound or of
`requires` may also read another quantity at the same point.

An algorithm or target that lacks a swept key has the same value all along that axis. A key that none of them
has is refused.

Left out, h takes 4 values, from the largest that `requires` allows down by a factor of 64. With no limit the
largest is 1 / L, 1 / L_f or 0.2. A sweep along k takes 0, 1, the times m k h = 0.1, 0.3, 1, 3 and 10, and
stationarity. A request has at most 20,000 combinations of configs, and a formula gives at most 10,000 values.
"""

import math
from collections.abc import Collection

import pandas as pd

from langevin_bench.config.study import Planner
from langevin_bench.pipeline.cache import CellCache
from langevin_bench.pipeline.executor import compute_missing, gather
from langevin_bench.quantities.cases import changes_the_case
from langevin_bench.quantities.quantity import Quantity
from langevin_bench.quantities.request import Request, points_in
from langevin_bench.quantities.schema import (
    MeasureSchema,
    quantity_text,
)
from langevin_bench.quantities.table import point_row, tidy


def requests(
    spec: MeasureSchema, order_in: str | None = None, along_k: bool = False, optional: Collection[str] = ()
) -> dict[str, Request]:
    """A request for each quantity, with the axes and settings that it has.

    One that no quantity has is refused, unless it is `optional`. Left out, k is stationarity, unless the
    table is to run `along_k`.
    """

    def keys(quantity: Quantity) -> set[str]:
        return {*quantity.axes, *(f"settings.{name}" for name in quantity.settings)}

    def request(alone: Request) -> Request:
        foreign = elsewhere - keys(alone.quantity)
        grid = {axis: values for axis, values in spec.grid.items() if axis not in foreign}
        if alone.quantity.axes.get("k", ()) is None and not along_k and order_in != "k":
            grid.setdefault("k", [math.inf])
        settings = {name: value for name, value in spec.settings.items() if f"settings.{name}" not in foreign}
        return Request(
            spec.model_copy(update={"grid": grid, "settings": settings}), alone.choice, {}, order_in
        )

    each = [Request(spec, choice) for choice in spec.quantity]
    elsewhere = {key for key in optional if key.startswith("settings.") or not changes_the_case(key)}
    elsewhere = elsewhere.union(*(keys(alone.quantity) for alone in each))
    return {quantity_text(alone.choice): request(alone) for alone in each}


def measure(spec: MeasureSchema, planner: Planner, cache: CellCache) -> pd.DataFrame:
    asked = requests(spec)
    cells = [
        request.cell(case, planner).tagged(quantity=name)
        for name, request in asked.items()
        for case in request.cases(planner)
    ]
    compute_missing(cells, cache, "measure")
    measured = gather(cells, cache)
    return tidy(
        ({"quantity": name} if len(asked) > 1 else {}) | point_row(point, request.quantity)
        for name, request in asked.items()
        for point in points_in(measured, quantity=name)
    )
