"""Distance to the target against the step size, and against a taming's constant.

Lines are exact laws and points are sampled.
"""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from langevin_bench.figures import style
from langevin_bench.figures.render import Figures, Tables
from langevin_bench.figures.scores import draw_exact, draw_floor, draw_scores, order_text, select

_MOST_CURVES = 6
_LOWEST_SHOWN = 1e-8
_HEADLINE = ("ula", "tamed_sgula", "tsula_smooth", "tsula_clip", "tsula_adaptive")
_AXIS = r"$W_1(\pi_h, \pi)$: lines exact, points sampled"


def draw(tables: Tables) -> Figures:
    w1 = {name: table[table.metric == "w1"] for name, table in tables.items() if "metric" in table}
    names = sorted(w1["exact"].algorithm.unique(), key=style.family_order)
    headline = [name for name in names if name in _HEADLINE]
    yield "bias", _by_target(w1, headline if headline and len(names) > _MOST_CURVES else names[:_MOST_CURVES])
    yield "algorithms", _by_algorithm(w1, names)
    if "taming" in w1:
        yield "taming", _by_constant(w1["taming"], w1["taming_exact"])


def _select(tables: Tables, **values: str) -> Tables:
    return {name: select(table, **values) for name, table in tables.items()}


def _draw_curve(axes: Axes, curve: Tables, label: str, look: dict[str, Any]) -> str:
    """Draw one algorithm on one target, and return its order as text."""
    exact = curve["exact"]
    draw_exact(axes, exact, "step_size", color=look["color"])
    if "bias" in curve and len(curve["bias"]):
        draw_scores(axes, curve["bias"], "step_size", label, "" if exact.value.notna().any() else ":", **look)
    else:
        axes.plot([], [], color=look["color"], label=label)
    if len(exact) and (exact.value <= 3 * exact.error).all():
        return "no bias"
    fits = curve["orders"].iterrows() if "orders" in curve else ()
    return next(filter(None, (order_text(axes, fit) for _, fit in fits)), "no rate")


def _by_target(tables: Tables, names: list[str]) -> Figure:
    labels = dict(zip(tables["exact"].target, tables["exact"].target_label, strict=True))
    figure, panels = style.wrapped_panels(len(labels), 2, 3.1, sharey=True)
    for axes, (target, title) in zip(panels, labels.items(), strict=True):
        axes.set(xscale="log", yscale="log", title=title, xlabel="Step size $h$")
        keys = []
        for name in names:
            curve, look = _select(tables, target=target, algorithm=name), style.look(name)
            if len(curve["exact"]):
                order = _draw_curve(axes, curve, curve["exact"].algorithm_label.iloc[0], look)
                keys.append((axes.plot([], [], **look)[0], order))
        axes.legend(*zip(*keys, strict=True), title="Order in $h$", loc="lower right", labelspacing=0.2)
    for axes, target in zip(panels, labels, strict=True):
        if "bias" in tables:
            draw_floor(axes, _select(tables, target=target)["bias"])
    panels[0].set_ylabel(_AXIS)
    style.legend_above(figure, 3)
    return figure


def _by_algorithm(tables: Tables, names: list[str]) -> Figure:
    figure, panels = style.wrapped_panels(len(names), 4, 1.55, sharex=True, sharey=True)
    labels = dict(zip(tables["exact"].target, tables["exact"].target_label, strict=True))
    for axes, name in zip(panels, names, strict=True):
        own = _select(tables, algorithm=name)
        axes.set(xscale="log", yscale="log", title=own["exact"].algorithm_label.iloc[0])
        for index, (target, label) in enumerate(labels.items()):
            look = style.series(index)
            order = _draw_curve(axes, _select(own, target=target), label, look)
            place = (0.99, 0.03 + 0.12 * (len(labels) - 1 - index))
            axes.text(*place, order, color=look["color"], ha="right", transform=axes.transAxes)
    for axes, name in zip(panels, names, strict=True):
        if "bias" in tables:
            draw_floor(axes, _select(tables, algorithm=name)["bias"])
    panels[0].set_ylim(bottom=max(panels[0].get_ylim()[0], _LOWEST_SHOWN))
    figure.supxlabel("Step size $h$; the numbers are orders in $h$")
    figure.supylabel(_AXIS)
    style.legend_above(figure, 3)
    return figure


def _by_constant(sampled: pd.DataFrame, exact: pd.DataFrame) -> Figure:
    figure, panels = style.wrapped_panels(sampled.target.nunique(), 2, 2.5, sharey=True)
    for axes, (target, rows) in zip(panels, sampled.groupby("target", sort=False), strict=True):
        first = rows.iloc[0]
        axes.set(xscale="log", yscale="log", title=first.target_label)
        axes.set_xlabel(f"Constant {first.parameter} of {first.algorithm_label}")
        for index, (step_size, curve) in enumerate(rows.groupby("step_size")):
            look = style.series(index)
            known = exact[(exact.target == target) & (exact.step_size == step_size)]
            draw_exact(axes, known, "constant", color=look["color"])
            draw_scores(axes, curve, "constant", f"$h$ = {step_size:g}", "", **look)
    for axes, (_, rows) in zip(panels, sampled.groupby("target", sort=False), strict=True):
        draw_floor(axes, rows)
    panels[0].set_ylabel(_AXIS)
    style.legend_above(figure, 3)
    return figure
