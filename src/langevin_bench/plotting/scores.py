"""Marks that several figures share: failures, doubts about a fit, and a key of fitted numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from langevin_bench.plotting import style


def select(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values."""
    return table[table[list(values)].eq(pd.Series(values)).all(axis=1)]


def mark_failures(
    axes: Axes, positions: pd.Series, colour: str, label: str = "Chains diverged or stuck"
) -> None:
    """Crosses along the top of the axes. Each curve's go under those of the last, so that none is hidden."""
    if len(positions):
        below = 5 * sum(line.get_gid() == "failures" for line in axes.lines) + 2
        top = axes.get_xaxis_transform() + ScaledTranslation(0, -below / 72, axes.figure.dpi_scale_trans)
        # Unlike `plot`, this leaves the limits of the y-axis alone.
        crosses = Line2D(positions, np.ones(len(positions)), color=colour, marker="x", linestyle="")
        axes.add_artist(crosses).set(transform=top, gid="failures", clip_on=False)
        axes.update_datalim(np.column_stack([positions, positions]), updatey=False)
        axes.autoscale_view(scaley=False)
        axes.plot([], [], marker="x", label=label, **style.KEY)


def doubt_mark(axes: Axes, fit: pd.Series) -> str:
    """A dagger for a fit whose `note` is a warning, which the legend then explains."""
    if pd.isna(fit.note):
        return ""
    axes.plot(
        [], [], marker=r"$\dagger$", markersize=7, mew=0, label="Doubtful fit: see its note", **style.KEY
    )
    return "\N{DAGGER}"


def emptiest_corner(axes: Axes) -> str:
    """Where a wide, low key hides the fewest points. Matplotlib's own choice comes before the layout."""
    axes.get_ylim()  # Reading the limits brings them up to date.
    placed = [(line.get_transform() - axes.transAxes).transform(line.get_xydata()) for line in axes.lines]
    x, y = np.concatenate([np.empty((0, 2)), *placed]).T
    heights, sides = {"lower": y < 0.35, "upper": y > 0.65}, {"right": x > 0.2, "left": x < 0.8}
    hidden = {f"{up} {side}": np.sum(heights[up] & sides[side]) for up in heights for side in sides}
    return min(hidden, key=hidden.__getitem__)


def key_legend(axes: Axes, entries: Iterable[tuple[dict[str, Any], str]], **placing: Any) -> None:
    """A fitted number beside the marker of each curve, in black, as coloured text is lost in grey."""
    keys, texts = zip(*((Line2D([], [], **look), text) for look, text in entries), strict=True)
    tight: dict[str, Any] = {
        "handlelength": 0.7,
        "handletextpad": 0.4,
        "labelspacing": 0.2,
        "borderpad": 0.25,
    }
    # Without a frame, its markers would pass for data.
    frame: dict[str, Any] = {"frameon": True, "fancybox": False, "facecolor": "none", "edgecolor": style.GREY}
    legend = axes.legend(keys, texts, borderaxespad=0.3, alignment="left", **tight, **frame, **placing)
    legend.get_frame().set(linewidth=0.4, alpha=None)
