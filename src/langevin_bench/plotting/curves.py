"""One curve of measurements. Its marks show whether each number is the quantity, or only a bound on it."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation

from langevin_bench.plotting import style
from langevin_bench.plotting.scores import mark_failures

_MOST_MARKERS = 14
_SURVIVAL = "conditional on survival"


def shown_as(rows: pd.DataFrame, log: bool) -> pd.Series:
    """How each row can be drawn: `value`, `lower`, `upper`, `bracket`, `infinite`, `zero`, or not at all.

    On a log axis an interval that reaches 0 shows only how large the quantity can be.
    """
    kind = (
        rows.kind.fillna("")
        .replace("exact", "value")
        .mask(np.isinf(rows.value) & (rows.kind != "bracket"), "infinite")
    )
    kind = kind.mask((kind == "bracket") & np.isinf(rows.high), "lower")
    kind = kind.mask((rows.kind == "upper") & np.isinf(rows.high), "")
    if log:
        kind = kind.mask(kind.isin(["value", "bracket"]) & (rows.low <= 0), "upper")
        kind = kind.mask((kind == "lower") & (rows.low <= 0), "").mask(
            (kind == "upper") & (rows.high <= 0), "zero"
        )
    return kind


def draw_curve(axes: Axes, rows: pd.DataFrame, x: pd.Series, look: dict[str, Any]) -> tuple[float, float]:
    """Draw the rows at the places x. Return the place and the height of the last that shows."""
    rows, colour = rows.assign(x=x).sort_values("x"), look["color"]
    kind = shown_as(rows, axes.get_yscale() == "log")
    heights = pd.Series(math.nan, rows.index)
    if (known := kind == "value").any():
        heights = rows.value.where(known)
        look = look | {"markersize": 2.2} if len(rows) > _MOST_MARKERS else look
        axes.plot(rows.x, heights, **look)
        noisy = rows[known & (rows.high - rows.low > 1e-3 * rows.value.abs())]
        axes.vlines(noisy.x, noisy.low, noisy.high, color=colour, linewidth=0.7)
        if (hollow := known & rows.method.str.contains(_SURVIVAL)).any():
            emptied: dict[str, Any] = look | {"linestyle": "", "markerfacecolor": "white"}
            axes.plot(rows.x[hollow], heights[hollow], **emptied)
            _key(axes, "Of the chains that survive", marker="o", markerfacecolor="white")
    for name, side, marker, text in (
        ("lower", "low", _arrow(1), "At least"),
        ("upper", "high", _arrow(-1), "At most"),
    ):
        if (own := kind == name).any():
            heights = heights.mask(own, rows[side])
            line = ":" if look.get("linestyle") != "" else ""
            axes.plot(
                rows.x,
                rows[side].where(own),
                color=colour,
                marker=marker,
                linestyle=line,
                linewidth=0.7,
                markersize=11,
                mew=0.7,
            )
            _key(axes, text, marker=marker, markersize=11, mew=0.7)
    if (own := kind == "bracket").any():
        heights = heights.mask(own, rows.value)
        if look.get("linestyle") != "":
            axes.fill_between(
                rows.x, rows.low.where(own), rows.high.where(own), color=colour, alpha=0.18, linewidth=0
            )
        spans = rows[own]
        axes.errorbar(
            spans.x,
            spans.low,
            [0 * spans.low, spans.high - spans.low],
            color=colour,
            fmt="none",
            elinewidth=0.8,
            capsize=2,
        )
        _key(axes, "Between two bounds", marker="$\\mathsf{I}$", markersize=8, mew=0)
    mark_failures(axes, rows.x[kind == "infinite"], colour, "Infinite, or chains diverged")
    if len(zeros := rows.x[kind == "zero"]):
        _mark_zeros(axes, zeros, colour)
    if heights.isna().all():
        heights = heights.mask(kind == "infinite", math.inf).mask(kind == "zero", 0.0)
    last = heights.last_valid_index()
    return (math.nan, math.nan) if last is None else (rows.x[last], heights[last])


def _mark_zeros(axes: Axes, places: pd.Series, colour: str) -> None:
    """A log axis has no place for 0, so these stand along its foot, each curve's above those of the last."""
    above = 5 * sum(line.get_gid() == "zeros" for line in axes.lines) + 4
    foot = axes.get_xaxis_transform() + ScaledTranslation(0, above / 72, axes.figure.dpi_scale_trans)
    look: dict[str, Any] = {"marker": "v", "markerfacecolor": "none", "markeredgewidth": 0.7}
    marks = Line2D(places, np.zeros(len(places)), color=colour, linestyle="", **look)
    axes.add_artist(marks).set(transform=foot, gid="zeros", clip_on=False)
    _key(axes, "Exactly 0", **look)


def _arrow(direction: int) -> Path:
    """A limit, as astronomers draw one: a bar at the bound, and an arrow towards the quantity."""
    strokes = [(-0.4, 0), (0.4, 0), (0, 0), (0, 1), (-0.28, 0.62), (0, 1), (0.28, 0.62), (0, 1)]
    return Path(np.array(strokes) * (1, direction), [Path.MOVETO, Path.LINETO] * 4)


def _key(axes: Axes, label: str, **look: Any) -> None:
    axes.plot([], [], label=label, **style.KEY | look)
