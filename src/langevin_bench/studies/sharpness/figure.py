"""Each theorem's least slack; and on one class, the bounds, the worst Gaussian and the worst case found."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from langevin_bench.io.notation import typeset
from langevin_bench.plotting import style
from langevin_bench.plotting.direct_labels import name_curves
from langevin_bench.plotting.render import Figures, Tables

_WORST = {"color": style.RED, "marker": "o", "label": "Worst case found"}
_GAUSSIAN = {"color": style.BLACK, "marker": "D", "markerfacecolor": "white", "label": "Worst Gaussian"}
_DASHES = ("--", "-.", ":", (0, (5, 1)))
_BOUND_COLOURS = (style.BLUE, style.GREEN, style.PURPLE, style.SKY, style.ORANGE)


def draw(tables: Tables) -> Figures:
    if "worst" in tables:
        yield "sharpness", _against_h(tables)
    yield "slack" if "worst" in tables else "sharpness", _slacks(tables["sharpness"])


def _slacks(table: pd.DataFrame) -> Figure:
    figure, ((axes,),) = style.panels(1, 1, 0.19 * len(table) + 0.6)
    places = np.arange(len(table))
    axes.hlines(places, 1, table.slack, color=style.FLOOR, zorder=0)
    axes.plot(table.gaussian_slack, places, linestyle="", markersize=6, **_GAUSSIAN)
    axes.plot(table.slack, places, linestyle="", **_WORST)
    axes.axvline(1, color=style.BLACK, linewidth=0.7)
    axes.set(xscale="log", ylim=(len(table) - 0.5, -0.5))
    axes.set_xlabel("Least slack: the constant could be smaller by at most this factor")
    axes.set_yticks(places, [typeset(label) for label in table.label])
    style.tick_at(axes, [tick for tick in (1, 2, 5, 10, 20, 50, 100, 500) if tick < axes.get_xlim()[1]])
    for place, row in zip(places, table.itertuples(), strict=True):
        text = f"{row.slack:.3g}, on {row.family.replace('_', ' ')}"
        axes.text(1.02, place, text, transform=axes.get_yaxis_transform(), va="center_baseline")
    style.legend_above(figure, 2)
    return figure


def _against_h(tables: Tables) -> Figure:
    figure, ((errors, ratios, shape),) = style.panels(1, 3, 2.9, width_ratios=[1.3, 1, 0.9])
    worst = tables["worst"]
    for index, (label, rows) in enumerate(tables["bounds"].groupby("label", sort=False)):
        look = {"color": _BOUND_COLOURS[index % 5], "linestyle": _DASHES[index % 4]}
        errors.plot(rows.h, rows.bound, label=typeset(str(label)), **look)
    errors.plot(worst.h, worst.gaussian, **_GAUSSIAN)
    errors.plot(worst.h, worst.value, **_WORST)
    errors.set(xscale="log", yscale="log", xlabel="$h$", ylabel=r"$W_2(\pi_h, \pi)$")
    ratios.plot(worst.h, worst.value / worst.gaussian, **_WORST)
    ratios.axhline(1, color=style.BLACK, linewidth=0.7)
    ratios.set(xscale="log", xlabel="$h$", ylabel="Ratio to the worst Gaussian")
    for axes in (errors, ratios):
        style.tick_at(axes, worst.h[:: 2 if len(worst) > 3 else 1])
    _draw_potential(shape, tables["potentials"], worst.h[(worst.value / worst.gaussian).idxmax()])
    name_curves([errors], 2.7, with_slopes=True)
    return figure


def _draw_potential(axes: Axes, potentials: pd.DataFrame, h: float) -> None:
    section = potentials[potentials.h == h]
    axes.plot(section.position, section.value, color=style.RED)
    axes.set(xlabel="$x$", ylabel="$U$", title=f"Worst case,\n$h$ = {h:g}")
