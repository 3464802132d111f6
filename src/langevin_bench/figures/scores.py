"""Sampled distances, drawn with their intervals and their noise floor."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from langevin_bench.figures import style


def draw_floor(axes: Axes, rows: pd.DataFrame) -> None:
    """Shade what exact samples would score. Call it last, as it fills to the foot of the axes."""
    sound = rows[rows.diverged_share == 0]
    if len(sound):
        limits = axes.get_ylim()
        foot = min(limits[0], sound.floor.median() / 1.5)
        axes.axhspan(
            foot, sound.floor.median(), color=style.FLOOR, zorder=0, linewidth=0, label="Noise floor"
        )
        axes.set_ylim(foot, limits[1])


def draw_scores(
    axes: Axes, rows: pd.DataFrame, x: str, label: str | None, line: str = "-", **look: Any
) -> None:
    """Means over seeds, with two standard errors. A point that does not measure a bias is marked."""
    rows = rows.sort_values(x)
    failed = (rows.diverged_share > 0) | (rows.stuck_share > 0)
    sound = rows[~failed]
    bars = axes.errorbar(sound[x], sound["mean"], 2 * sound.stderr, linestyle=line, elinewidth=0.7, **look)
    bars.set_label(label)
    if len(hollow := sound[sound.at_floor | ~sound.settled]):
        axes.plot(hollow[x], hollow["mean"], linestyle="", markerfacecolor="white", zorder=3, **look)
        key = {"color": style.GREY, "marker": "o", "markerfacecolor": "white", "linestyle": ""}
        axes.plot([], [], label="At the floor, or not settled", **key)
    if failed.any():
        top: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False, "marker": "x"}
        axes.plot(rows[x][failed], [0.98] * failed.sum(), linestyle="", color=look["color"], **top)
        axes.plot([], [], "x", color=style.GREY, label="Chains diverged or stuck")
