"""The bounds that a panel of a sweep's figure draws over its curves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from langevin_bench.io.notation import typeset
from langevin_bench.plotting import style
from langevin_bench.plotting.direct_labels import CurveLabel
from langevin_bench.plotting.symbols import formula_tex
from langevin_bench.studies.sweep.channels import Level
from langevin_bench.studies.sweep.view import Facet, View

_COLOURS = (style.SKY, style.ORANGE, style.GREEN, style.PURPLE, style.RED)
_DASHES = ((0, (3, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)), (0, (4, 1, 1, 1, 1, 1)), (0, (8, 1.5)))
_PREFIXES = {"at_most": "Upper bound: ", "at_least": "Lower bound: ", "equals": ""}


def draw_bounds(axes: Axes, view: View, facet: Facet, direct: bool) -> list[CurveLabel]:
    """A bound that is the same for every curve is drawn once; otherwise it takes each curve's colour."""
    if view.bounds is None:
        return []
    labels = []
    taken = {view.hue.look(hue)["color"] for hue in view.hue.levels}
    colours = [colour for colour in _COLOURS if colour not in taken] or [style.GREY]
    for index, (_, whole) in enumerate(view.bounds.groupby(["claim", "relation"], sort=False)):
        if not (lines := _distinct_lines(view, view.in_facet(whole[np.isfinite(whole.bound)], facet))):
            continue
        several, first = _differs_by_hue(view, whole), whole.iloc[0]
        colour = style.GREY if several else colours[index % len(colours)]
        look: dict[str, Any] = {"linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1}
        if all(len(rows) == 1 for _, rows in lines):
            look = {"linestyle": "", "marker": "<", "markersize": 5}
        name = _PREFIXES[first.relation] + _label(first)
        if direct:
            end = np.median([rows.bound.iloc[-1] for _, rows in lines])
            labels.append(CurveLabel(name, float(end), look | {"color": colour}))
        else:
            axes.plot([], [], color=colour, label=name, gid="key", **look)
        for hue, rows in lines:
            own = view.hue.look(hue)["color"] if several else colour
            axes.plot(rows.place, rows.bound, color=own, zorder=1.5, **look)
            if rows.within.any():
                low, high = rows.bound - rows.within, rows.bound + rows.within
                axes.fill_between(rows.place, low, high, color=own, alpha=0.3, linewidth=0)
    return labels


def _label(bound: pd.Series) -> str:
    return f"${formula_tex(str(bound.claim))}$" if pd.isna(bound.label) else typeset(str(bound.label))


def _distinct_lines(view: View, bounds: pd.DataFrame) -> list[tuple[Level, pd.DataFrame]]:
    """Each with the hue of the first curve that has it."""
    distinct: dict[Any, tuple[Level, pd.DataFrame]] = {}
    for curve in view.curves:
        rows = view.on_curve(bounds, curve)
        if len(
            rows := rows.assign(place=view.x_axis.places(rows)).dropna(subset="place").sort_values("place")
        ):
            distinct.setdefault((tuple(rows.place), tuple(rows.bound)), (curve[0], rows))
    return list(distinct.values())


def _differs_by_hue(view: View, bounds: pd.DataFrame) -> bool:
    if not view.hue.variables:
        return False
    others = [
        name for name in (*view.row.columns, *view.col.columns, *view.style.columns, view.x) if name in bounds
    ]
    return bool(bounds.groupby(others, dropna=False).bound.nunique().max() > 1)
