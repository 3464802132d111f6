"""Measured points as a tidy table."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from langevin_bench.quantities.measurement import Measurement, Point
from langevin_bench.quantities.quantity import Quantity

RISK = 0.05
"""The chance that sampling noise puts a quantity outside the interval in one row."""

RESULTS = ("value", "low", "high", "method", "kind", "note")


def result_columns(found: Measurement, limits: tuple[float, float] = (-math.inf, math.inf)) -> dict[str, Any]:
    if not (found.low or found.high):
        return dict(zip(RESULTS, (math.nan, math.nan, math.nan, found.method, "", found.doubt), strict=True))
    value, low, high = (min(max(x, limits[0]), limits[1]) for x in (found.value, *found.interval(RISK)))
    return dict(zip(RESULTS, (value, low, high, found.method, found.kind, found.doubt), strict=True))


def point_row(point: Point, quantity: Quantity) -> dict[str, Any]:
    """A point that is left out has the method `skipped`, and the reason as its note."""
    found = (
        Measurement(None, None, "skipped", point.left_out)
        if point.left_out
        else point.measured[quantity.name]
    )
    cost = {"oracle_calls": point.oracle_calls} if point.oracle_calls is not None else {}
    row = {**case_columns(point), **point.at, **cost, **result_columns(found, quantity.limits)}
    return row | {"note": "; ".join(filter(None, [row["note"], point.scale]))} if point.scale else row


def case_columns(point: Point) -> dict[str, str]:
    return {key: name.removeprefix("start ") if key == "start" else name for key, name in point.case.items()}


def tidy(rows: Iterable[Mapping[str, Any]] | pd.DataFrame, last: Sequence[str] = RESULTS) -> pd.DataFrame:
    """The rows as a table that ends with these columns, without a cost that no row has a finite one of."""
    table = pd.DataFrame(rows)
    if "oracle_calls" in table and not table.oracle_calls.lt(math.inf).any():
        del table["oracle_calls"]
    return table[[*table.columns.difference(last, sort=False), *(name for name in last if name in table)]]
