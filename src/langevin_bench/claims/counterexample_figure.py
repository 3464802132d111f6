"""A counter-example: its potential, and the quantity beside its bound."""

import re
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from langevin_bench.io.notation import typeset
from langevin_bench.plotting import style
from langevin_bench.plotting.direct_labels import name_curves
from langevin_bench.plotting.symbols import axis_title

_WIDE_RANGE = 9
_HEIGHT = 1.6  # of a panel, in inches


def draw_counterexample(curves: pd.DataFrame) -> Figure:
    figure, ((left, right),) = style.panels(1, 2, height=2.2)
    first = curves.iloc[0]
    where = re.sub(r"\bk = inf\b", "at stationarity", first.point).replace(", dim = ", ", d = ")
    lines = [*textwrap.wrap(f"{first.label}: a counter-example", 100), *textwrap.wrap(where, 100)]
    figure.suptitle("\n".join(map(typeset, lines[:4])))
    sections = curves[curves.panel == "potential"].groupby("axis", sort=False)
    for axis, section in sections:
        left.plot(section.position, section.value, label=f"Along $x_{{{str(axis)[1:]}}}$")
    left.set(xlabel="$x$", ylabel=r"$U - \min U$")
    if len(sections) > 1:
        name_curves([left], _HEIGHT)
    _draw_crossing(right, curves[curves.panel != "potential"])
    if any(right.get_legend_handles_labels()):
        right.legend(frameon=True)  # Without a frame, its markers would pass for data.
    return figure


def _draw_crossing(axes: Axes, rows: pd.DataFrame) -> None:
    first, places = rows.iloc[0], rows.position.to_numpy(copy=True)
    finite, is_order = places[np.isfinite(places)], first.panel == "order"
    wide = _is_wide(finite) or is_order
    # Stationarity is drawn a little to the right of the last step.
    places[np.isinf(places)] = endless = (4 if wide else 1.3) * finite.max(initial=1)
    failed = (rows.status == "violated").to_numpy() & (not is_order)
    look: dict[str, Any] = {"linestyle": "--", "color": style.BLACK}
    if len(rows) == 1:
        axes.axhline(first.bound, label="Bound", **look)
    else:
        axes.plot(places, rows.bound, label="Claimed slope" if is_order else "Bound", **look)
    axes.plot(places, rows.value, "o-", color=style.BLUE, label="Measured")
    if failed.any():
        axes.plot(places[failed], rows.value[failed], "s", color=style.RED, label="Claim fails")
    if (infinite := np.isinf(rows.value.to_numpy())).any():
        top = axes.get_xaxis_transform()
        axes.plot(
            places[infinite],
            [0.96] * infinite.sum(),
            "^",
            color=style.RED,
            transform=top,
            label="Infinite",
            gid="key",
        )
    if wide and finite.min() == 0:
        axes.set_xscale("symlog", linthresh=finite[finite > 0].min(), linscale=0.5)
    elif wide:
        axes.set_xscale("log")
    axes.xaxis.set_minor_formatter(NullFormatter())
    if is_order:
        style.readable_log_ticks(axes.xaxis, sorted(finite))
    heights = np.append(rows.value, rows.bound)
    heights = heights[np.isfinite(heights)]
    if len(heights) and heights.min() > 0 and (is_order or _is_wide(heights)):
        axes.set_yscale("log")
        style.readable_log_ticks(axes.yaxis)
    if len(finite) < len(places) or len(rows) == 1:
        limits, ticks = axes.get_xlim(), axes.get_xticks() if len(rows) > 2 else finite
        ticks = [tick for tick in ticks if len(finite) and finite.min() <= tick <= finite.max()]
        ends = [endless] * (len(finite) < len(places))
        axes.set_xticks([*ticks, *ends], [*(f"{tick:g}" for tick in ticks), *[r"$\infty$"] * len(ends)])
        axes.set_xlim(limits)
    axes.set(xlabel=axis_title(first.axis), ylabel=f"${first.symbol}$")
    name_curves([axes], _HEIGHT)


def _is_wide(values: np.ndarray) -> bool:
    positive = values[values > 0]
    return bool(len(positive) and values.min() >= 0 and positive.max() > _WIDE_RANGE * positive.min())
