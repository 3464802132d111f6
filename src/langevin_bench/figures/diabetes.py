"""Posterior intervals beside the reference's, and their errors in posterior standard deviations."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from langevin_bench.figures import style
from langevin_bench.figures.render import Figures, Tables


def draw(tables: Tables) -> Figures:
    table = tables["diabetes"]
    height = 0.8 + 0.07 * table.groupby("target").size().max()
    figure, axes = style.panels(table.target.nunique(), 3, height, sharey="row", width_ratios=[2, 1, 1])
    for (intervals, means, spreads), (_, rows) in zip(axes, table.groupby("target", sort=False), strict=True):
        curves = [curve for _, curve in rows.groupby("algorithm", sort=False)]
        draw_intervals(intervals, curves, [curve.algorithm_label.iloc[0] for curve in curves])
        intervals.set_title(f"{rows.target_label.iloc[0]}, $h$ = {rows.step_size.iloc[0]:g}", loc="left")
        for curve, places in zip(curves, _places(curves), strict=True):
            look = style.look(curve.algorithm.iloc[0]) | {"linestyle": "", "markersize": 2.8}
            means.errorbar(
                curve.mean_error_in_sd, places, xerr=2 * curve.mean_error_stderr, elinewidth=0.7, **look
            )
            spreads.plot(curve.sd_ratio, places, **look)
        for panel, truth, label in (
            (means, 0, "Error of the mean, in sd"),
            (spreads, 1, "sd / reference sd"),
        ):
            panel.axvline(truth, color=style.GREY, linewidth=0.6, zorder=0)
            panel.set_xlabel(label)
    style.legend_above(figure, 5)
    yield "diabetes", figure


def draw_intervals(axes: Axes, curves: list[pd.DataFrame], labels: list[str]) -> None:
    """Means and 95% intervals, a row for each coordinate, over the reference's where there is one."""
    first = curves[0]
    rows = np.arange(len(first))
    if "reference" in first and first.reference.notna().all():
        width = first.reference_upper - first.reference_lower
        axes.barh(rows, width, 0.85, first.reference_lower, color=style.FLOOR, linewidth=0, label="Reference")
        axes.vlines(first.reference_mean, rows - 0.42, rows + 0.42, color=style.GREY, linewidth=0.8)
        axes.use_sticky_edges = False
    for curve, label, places in zip(curves, labels, _places(curves), strict=True):
        look, lost = style.look(curve.algorithm.iloc[0]), curve.diverged_share.iloc[0]
        note = f" ({100 * lost:.2g}% diverged)" if lost else ""
        axes.hlines(places, curve.lower, curve.upper, color=look["color"], linewidth=0.9)
        axes.plot(curve["mean"], places, linestyle="", markersize=2.8, label=label + note, **look)
    axes.set_yticks(rows, first.coordinate)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Mean and 95% interval")


def _places(curves: list[pd.DataFrame]) -> np.ndarray:
    offsets = np.linspace(-0.48, 0.48, len(curves) + 2)[1:-1]
    return offsets[:, None] + np.arange(len(curves[0]))
