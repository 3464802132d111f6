"""Histograms over the true density, and traces."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from langevin_bench.figures import style
from langevin_bench.figures.render import Figures, Tables


def draw(tables: Tables) -> Figures:
    yield "densities", _histograms(tables["densities"], tables["distances"].query("metric == 'w1'"))
    yield "traces", _traces(tables["traces"])


def _grid(
    table: pd.DataFrame, height: float, **sharing: str
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A row of panels for each target, and a column for each algorithm."""
    targets, algorithms = (list(table[role].unique()) for role in ("target", "algorithm"))
    width = max(style.TWO_COLUMNS, 1.5 * len(algorithms))
    figure, axes = style.panels(len(targets), len(algorithms), height, width, **sharing)

    def cells() -> Iterator[tuple[Axes, pd.DataFrame]]:
        for (target, algorithm), rows in table.groupby(["target", "algorithm"], sort=False):
            row, column = targets.index(target), algorithms.index(algorithm)
            axes[0, column].set_title(rows.algorithm_label.iloc[0])
            axes[row, 0].set_ylabel(rows.target_label.iloc[0])
            yield axes[row, column], rows

    return figure, list(cells())


def _histograms(table: pd.DataFrame, distances: pd.DataFrame) -> Figure:
    figure, cells = _grid(table, 1.5, sharex="row", sharey="row")
    for axes, rows in cells:
        first = rows.iloc[0]
        edges = np.append(rows.left, rows.right.iloc[-1])
        axes.stairs(rows.density, edges, fill=True, alpha=0.45, color=style.look(first.algorithm)["color"])
        axes.plot((rows.left + rows.right) / 2, rows.true_density, color=style.BLACK, label="True density")
        score = distances[(distances.target == first.target) & (distances.algorithm == first.algorithm)].iloc[
            0
        ]
        note = f"$W_1$ = {score['mean']:.2g} \nfloor {score.floor:.2g}"
        if score.diverged_share:
            note += f"\n{100 * score.diverged_share:.2g}% diverged"
        axes.text(0.5, 1, note, transform=axes.transAxes, ha="center", va="top")
        axes.set_ylim(0, 1.5 * rows.true_density.max())
    figure.supxlabel(f"$x$, sampled at $h$ = {table.step_size.iloc[0]:g}")
    figure.supylabel("Density")
    style.legend_above(figure)
    return figure


def _traces(table: pd.DataFrame) -> Figure:
    figure, cells = _grid(table, 1.25, sharex="all", sharey="row")
    for axes, rows in cells:
        axes.plot(rows.iteration, rows.x, color=style.look(rows.algorithm.iloc[0])["color"], linewidth=0.6)
        reach = max(1.2 * abs(rows.x.iloc[0]), table.x.abs().quantile(0.95))
        axes.set_ylim(-reach, reach)
        if rows.x.isna().any():
            note = f"diverged at $k$ = {rows.iteration[rows.x.isna()].min()}"
            axes.text(0.55, 0.5, note, transform=axes.transAxes, ha="center", va="center")
    figure.supxlabel("Iteration $k$")
    figure.supylabel("$x_k$")
    return figure
