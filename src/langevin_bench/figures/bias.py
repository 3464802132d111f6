"""Distance to the target against the step size, and against a taming's constant."""

import pandas as pd
from matplotlib.figure import Figure

from langevin_bench.figures import style
from langevin_bench.figures.render import Figures, Tables
from langevin_bench.figures.scores import draw_floor, draw_scores

_MOST_CURVES = 6
_HEADLINE = ("ula", "tamed_sgula", "tamed_mala", "tsula_smooth", "tsula_clip", "tsula_adaptive")


def draw(tables: Tables) -> Figures:
    if "bias" in tables:
        table = tables["bias"].query("metric == 'w1'")
        crowded = table.algorithm.nunique() > _MOST_CURVES and table.algorithm.isin(_HEADLINE).any()
        yield "bias", _by_target(table[table.algorithm.isin(_HEADLINE)] if crowded else table)
        yield "algorithms", _by_algorithm(table)
    if "taming" in tables:
        yield "taming", _by_constant(tables["taming"].query("metric == 'w1'"))


def _by_target(table: pd.DataFrame) -> Figure:
    figure, panels = style.wrapped_panels(table.target.nunique(), 3, 2.5)
    for axes, (_, rows) in zip(panels, table.groupby("target", sort=False), strict=True):
        axes.set(xscale="log", yscale="log", title=rows.target_label.iloc[0], xlabel="Step size $h$")
        for name in sorted(rows.algorithm.unique(), key=style.family_order):
            curve = rows[rows.algorithm == name]
            draw_scores(axes, curve, "step_size", curve.algorithm_label.iloc[0], **style.look(name))
        draw_floor(axes, rows)
    figure.supylabel(r"$W_1(\pi_h, \pi)$")
    style.legend_above(figure, 3)
    return figure


def _by_algorithm(table: pd.DataFrame) -> Figure:
    names = sorted(table.algorithm.unique(), key=style.family_order)
    figure, panels = style.wrapped_panels(len(names), 4, 1.3, sharex=True, sharey=True)
    targets = list(table.target.unique())
    for axes, name in zip(panels, names, strict=True):
        rows = table[table.algorithm == name]
        axes.set(xscale="log", yscale="log", title=rows.algorithm_label.iloc[0])
        for target, curve in rows.groupby("target", sort=False):
            look = style.series(targets.index(target))
            draw_scores(axes, curve, "step_size", curve.target_label.iloc[0], **look)
    for axes, name in zip(panels, names, strict=True):
        draw_floor(axes, table[table.algorithm == name])
    figure.supxlabel("Step size $h$")
    figure.supylabel(r"$W_1(\pi_h, \pi)$")
    style.legend_above(figure, 3)
    return figure


def _by_constant(table: pd.DataFrame) -> Figure:
    figure, panels = style.wrapped_panels(table.target.nunique(), 3, 2.3)
    for axes, (_, rows) in zip(panels, table.groupby("target", sort=False), strict=True):
        first = rows.iloc[0]
        axes.set(xscale="log", yscale="log", title=first.target_label)
        axes.set_xlabel(f"Constant {first.parameter} of {first.algorithm_label}")
        for index, (step_size, curve) in enumerate(rows.groupby("step_size")):
            draw_scores(axes, curve, "value", f"$h$ = {step_size:g}", **style.series(index))
        draw_floor(axes, rows)
    figure.supylabel(r"$W_1(\pi_h, \pi)$")
    style.legend_above(figure, 3)
    return figure
