"""Any quantity against any axis, with fitted orders and bounds.

`<study>.csv` is the table of `lb.measure`, with labels. `<study>_skipped.csv` says what could not be
measured. A part is written as `<study>_<name>`. It takes `grid`, `settings` and `params` from the study entry
by entry, and ignores inherited axes and settings that its quantity lacks.

`<study>_orders.csv` has each curve's `order` between `low` and `high`, the number of `points` used, the one
`nearest` the limit, and a `note` if the fit is doubtful. An exact 0 has an infinite order. A signed quantity
has the order of its size, beyond its last change of sign. Exact bounds on a quantity only bound its order.
Sampled bounds sink to a floor of their own, and are left out.

For a contraction, `<study>_fits.csv` has c as `rate`, with its interval and the `first_k` of the fit.
`exact_rate` is the c of the kernel's second eigenvalue, or of its square for a divergence such as KL. The fit
does not use it.

`<study>_bounds.csv` has each bound at each of the sweep's points where its `requires` are met, with its
`status`. A bound must speak of the sweep's quantity, though one on `w2_squared` is drawn over `w2` as its
root. One written in place, as in `{label: My guess, at_most: h * sqrt(d)}`, may keep to some of the
`targets`.
"""

import collections
import contextlib
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from langevin_bench.claims.drawn_bounds import bound_cells, bound_name, drawn_bounds
from langevin_bench.config.study import Planner
from langevin_bench.core.errors import InputError, naming, suggestion
from langevin_bench.pipeline.cell import Cell, Tables, build
from langevin_bench.pipeline.study import Study
from langevin_bench.plotting.symbols import argument_letter, quantity_symbol
from langevin_bench.quantities.grid import number_label
from langevin_bench.quantities.measure import requests
from langevin_bench.quantities.measurement import Point
from langevin_bench.quantities.orders import Order
from langevin_bench.quantities.request import Request, points_in
from langevin_bench.quantities.schema import CONFIG_GROUPS, is_positional, quantity_parts
from langevin_bench.quantities.table import case_columns, point_row, tidy
from langevin_bench.studies.sweep.fits import fitted_contractions, fitted_orders
from langevin_bench.studies.sweep.schema import MAIN, Sweep, SweepFile, table_name

_SLOWEST_MODE = "slowest mode"
_PRINTED = ("value", "order", "low", "high", "kind", "rate", "rate_low", "rate_high", "exact_rate", "floor")
_MOST_PRINTED = 40


class SweepStudy(SweepFile, Study):
    def cells(self, planner: Planner) -> Iterator[Cell]:
        for name, sweep in self.sweeps.items():
            with contextlib.nullcontext() if name == MAIN else naming(f"parts.{name}"):
                _check_names(sweep, planner)
                for spec in _combinations(sweep, planner):
                    yield from _cells(name, spec, planner)

    def analyze(self, measured: Tables) -> Tables:
        tables: dict[str, pd.DataFrame] = {}
        skipped = []
        for name, sweep in self.sweeps.items():
            rows: dict[str, list[dict[str, Any]]] = collections.defaultdict(list)
            for table, row in _rows(name, sweep, measured):
                rows[table].append(row)
            skipped += rows.pop("skipped", [])
            # A figure matches its curves to their fits and bounds by label, so all keep the same ones.
            needless = _needless_labels(pd.DataFrame(rows.get(name, [])))
            tables |= {table: _tidy(found, needless) for table, found in rows.items()}
        if skipped:
            tables["skipped"] = tidy(skipped, ["reason"]).drop_duplicates(ignore_index=True)
        return tables

    def summary(self, tables: Tables) -> pd.DataFrame:
        """The fits, or the values if nothing could be fitted."""
        fits = (tables[name] for name in ("orders", "fits") if name in tables)
        values = tables.get(MAIN, next(iter(tables.values())))
        table = next((fit for fit in fits if fit.filter(["low", "rate"]).notna().any(axis=None)), values)
        columns = list(table)
        first = next(
            place for place, column in enumerate(columns) if column in ("value", "along", "rate", "bound")
        )
        varying = [
            column for column in columns[:first] if column == "algorithm" or table[column].nunique() > 1
        ]
        shown = table[[*varying, *(column for column in columns[first:] if column in _PRINTED)]]
        if len(shown) <= _MOST_PRINTED:
            return shown
        rest = dict.fromkeys(shown, "") | {shown.columns[0]: f"and {len(shown) - _MOST_PRINTED} more rows"}
        return pd.concat([shown.head(_MOST_PRINTED).astype(object), pd.DataFrame([rest])])


def _combinations(sweep: Sweep, planner: Planner) -> Iterator[Sweep]:
    """The sweep over each target with each algorithm, then over each of its `pairs`."""
    if sweep.only is None:
        yield sweep
    else:
        named = planner.named_configs("algorithm", sweep.algorithms)
        if kept := [choice for choice, config in named if config.path.stem in sweep.only]:
            yield sweep.model_copy(update={"algorithms": kept})
    for pair in sweep.pairs:
        yield sweep.model_copy(update={"targets": [pair.target], "algorithms": [pair.algorithm]})


def _order(sweep: Sweep) -> Order | None:
    fit = sweep.fit
    return Order.along(sweep.axis_named(fit.along), fit.end) if fit and fit.model == "power" else None


def _requests(sweep: Sweep) -> dict[str, Request]:
    order, across = _order(sweep), {plot.x for plot in sweep.plots(MAIN).values()}
    along_k = bool(across & {"k", "oracle_calls"} or (sweep.fit and sweep.fit.along == "k"))
    order_in = order.axis if order and not (along_k and order.axis != "k") else None
    return requests(sweep, order_in, along_k, sweep.inherited)


def _slowest_mode(sweep: Sweep) -> Request:
    spec = sweep.model_copy(update={"quantity": ["contraction_rate"], "requires": []})
    (request,) = requests(spec, optional=["k", *(f"settings.{name}" for name in sweep.settings)]).values()
    return request


def _check_names(sweep: Sweep, planner: Planner) -> None:
    """The axes that the figures and the fit name, and the algorithms that `only` does."""
    with naming("only"):
        if sweep.only and isinstance(sweep, SweepFile) and not list(_combinations(sweep, planner)):
            raise InputError(f"`algorithms` has none of {', '.join(sweep.only)}.")
    asked = _requests(sweep)
    own = [{*request.grid, *request.spec.grid} for request in asked.values()]
    groups = ["target", *["algorithm"] * bool(sweep.algorithms), *["annealing"] * bool(sweep.annealing)]
    known = {"dim", "quantity", *groups}.union(*own)
    if sweep.algorithms and all(axes & {"k", "levels"} for axes in own):
        known.add("oracle_calls")
    if sweep.fit and (axis := sweep.axis_named(sweep.fit.along)) not in (shared := set.intersection(*own)):
        raise InputError(f"fit: the grid has no axis '{axis}'. {suggestion(axis, shared)}")
    if sweep.fit and any(isinstance(value, list | dict) for value in sweep.grid.get(axis, ())):
        raise InputError(f"fit: {axis} must have plain numbers. Sweep start.mean, start.sd or a param.")
    for figure, plot in sweep.plots(MAIN).items():
        with naming("plot" if figure == MAIN else f"figures.{figure}"):
            names = [sweep.axis_named(name) for name in plot.channels.values()]
            for channel, name in zip(plot.channels, names, strict=True):
                if name not in known:
                    raise InputError(
                        f"{channel} is '{name}', which the table lacks. {suggestion(name, known)}"
                    )
            if len(names) > len(set(names)) + (plot.style is not None and plot.style == plot.hue):
                raise InputError("x, hue, col and row must all differ.")
            if plot.y not in (None, "value", *asked, *(request.quantity.name for request in asked.values())):
                raise InputError(f"y is always the quantity. To draw {plot.y}, write `quantity: {plot.y}`.")
            for axes in own if plot.x and names[0] in set.union(*own) else ():
                if names[0] not in axes:
                    raise InputError(f"x is '{names[0]}', and not every quantity has that axis.")


def _cells(name: str, sweep: Sweep, planner: Planner) -> Iterator[Cell]:
    asked = _requests(sweep)
    rates = {_SLOWEST_MODE: _slowest_mode(sweep)} if sweep.fit and sweep.fit.model == "contraction" else {}
    for quantity, request in (asked | rates).items():
        for case in request.cases(planner):
            labels = {
                column: text
                for group, config in case.named.items()
                for column, text in ((group, config.name), (f"{group}_label", build(config).label))
            }
            if not request.quantity.is_named:
                labels["target_label"] = build(case.named["target"]).sampled_label
            yield request.cell(case, planner).tagged(sweep=name, quantity=quantity, **labels)
    with naming("bounds"):
        for choice in sweep.bounds:
            yield from bound_cells(choice, asked, planner, sweep=name)


def _rows(name: str, sweep: Sweep, measured: Tables) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row of the sweep's tables, with the name of its table."""
    labels = _labels(measured)

    def where(quantity: str, point: Point) -> dict[str, Any]:
        names = case_columns(point)
        named = {f"{group}_label": labels[group, names[group]] for group in CONFIG_GROUPS if group in names}
        given = {f"{axis}_label": label for axis, label in point.place.items()}
        cost = {} if point.oracle_calls is None else {"oracle_calls": point.oracle_calls}
        return {"quantity": quantity, **names, **point.at, **cost, **named, **given}

    for quantity, request in _requests(sweep).items():
        bare, fitted = request.quantity.name, dict[int, float]()
        points = list(points_in(measured, sweep=name, quantity=quantity))
        served = [
            p.case for p in points if not p.left_out and (p.measured[bare].low or p.measured[bare].high)
        ]
        for point in points:
            if point.left_out:
                yield "skipped", {**case_columns(point), "reason": point.left_out}
        lost = {
            tuple(p.case.values()): p for p in reversed(points) if not p.left_out and p.case not in served
        }
        for point in reversed(lost.values()):
            yield "skipped", {**case_columns(point), "reason": point.measured[bare].doubt}
        points = [point for point in points if not point.left_out and point.case in served]
        if order := _order(sweep):
            for place, row in fitted_orders(points, bare, order):
                yield table_name(name, "orders"), where(quantity, place) | row
        elif sweep.fit:
            rates = list(points_in(measured, sweep=name, quantity=_SLOWEST_MODE))
            for place, row, values in fitted_contractions(points, bare, rates):
                fitted |= values
                yield table_name(name, "fits"), where(quantity, place) | row
        swept = f"quantity.{bare}"
        argument = argument_letter(swept) if swept in sweep.grid else quantity_parts(request.choice)[1]
        symbol = {"symbol": quantity_symbol(bare, request.quantity.symbol, argument)}
        for point in points:
            model = {"fitted": fitted.get(id(point), math.nan)} if fitted else {}
            yield name, where(quantity, point) | point_row(point, request.quantity) | model | symbol
    drawn = set()
    for point, row in drawn_bounds(measured, sweep=name):
        drawn.add(row.pop("entry"))
        yield table_name(name, "bounds"), where(row["quantity"], point) | row
    for bound in map(bound_name, sweep.bounds):
        if bound not in drawn:
            reason = f"the bound {bound} is not drawn: no point has its algorithm and meets its assumptions"
            yield "skipped", {"reason": reason}


def _labels(measured: Tables) -> dict[tuple[str, str], str]:
    points = measured.get("points", pd.DataFrame())
    return {
        (group, name): label
        for group in CONFIG_GROUPS
        if group in points
        for name, label in points[[group, f"{group}_label"]].dropna().drop_duplicates().to_numpy()
    }


def _needless_labels(table: pd.DataFrame) -> list[str]:
    """Only an axis with formulas needs labels. Those that merely number the same values everywhere go too."""

    def says_no_more(label: str, values: pd.Series) -> bool:
        first = values.iloc[0]
        if label == (first if isinstance(first, str) else number_label(first)):
            return True
        return is_positional(label) and values.nunique() == 1

    return [
        f"{axis}_label"
        for axis in table
        if f"{axis}_label" in table
        and axis not in CONFIG_GROUPS
        and all(says_no_more(str(label), values) for label, values in table.groupby(f"{axis}_label")[axis])
    ]


def _tidy(rows: list[dict[str, Any]], needless: list[str]) -> pd.DataFrame:
    """The axes, the results, and last what only figures need."""
    table = tidy(rows, ()).drop(columns=needless, errors="ignore")
    results = [column for column in rows[0] if column in table]
    results = results[results.index("target_label") :]
    last = [column for column in table if column.endswith("_label") or column == "symbol"]
    return tidy(table, [*(column for column in results if column not in last), *last])
