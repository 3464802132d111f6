"""Schedules and splits at a fixed cost, the bias and error of log Z, and the weights of modes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from langevin_bench.plotting import style
from langevin_bench.plotting.algorithms import looks
from langevin_bench.plotting.direct_labels import name_curves
from langevin_bench.plotting.render import Figures, Tables

_ESS = "Weight ESS / $N$"
_AXES = {"particles": "Particles $N$", "levels": "Levels $T$", "step_size": "Step size $h$"}
_WEIGHTS: dict[str, tuple[str, dict[str, Any]]] = {
    "invariant": ("", {"markersize": 6.5}),
    "backward": (", backward weights", {}),
    "plain": (", plain weights", {"markerfacecolor": "white", "linestyle": "--"}),
}


def draw(tables: Tables) -> Figures:
    if "annealing" in tables:
        yield "annealing", _schedules(tables["annealing"], tables["shapes"])
    if "split" in tables:
        yield "split", _split(tables["split"])
    if "errors" in tables:
        errors = tables["errors"]
        yield "bias", _over_axes(errors[errors.axis != "particles"], "mean_weight", "exact_mean_weight")
        yield "errors", _over_axes(errors, "error", "predicted_error")
    if "modes" in tables:
        yield "modes", _modes(tables["modes"])


def _cases(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    groups = [rows for _, rows in table.groupby(["target", "algorithm"], sort=False)]
    several = table.algorithm.nunique() > 1
    return [(g.target_label.iloc[0] + f": {g.algorithm_label.iloc[0]}" * several, g) for g in groups]


def _points(axes: Axes, rows: pd.DataFrame, x: str, y: str, **look: Any) -> None:
    """With two standard errors."""
    axes.errorbar(rows[x], rows[y], 2 * rows[f"{y}_stderr"], **look)


def _schedules(table: pd.DataFrame, shapes: pd.DataFrame) -> Figure:
    cases, names = _cases(table), list(table.annealing.unique())
    figure, rows = style.panels(len(cases), 2, 1.8)
    for (left, right), (title, runs), (_, curves) in zip(rows, cases, _cases(shapes), strict=True):
        runs = runs.sort_values("ess_fraction")
        for place, (_, run) in enumerate(runs.iterrows()):
            look, curve = style.series(names.index(run.annealing)), curves[curves.annealing == run.annealing]
            left.plot(curve.u, curve.b, markevery=(4 + 2 * names.index(run.annealing), 16), **look)
            right.errorbar(run.ess_fraction, place, xerr=2 * run.ess_fraction_stderr, **look)
        labels = [
            f"{run.annealing_label}, {run.levels} \N{MULTIPLICATION SIGN} {run.moves}"
            for run in runs.itertuples()
        ]
        right.set_yticks(np.arange(len(runs)), labels)
        right.set(
            xlim=(0, 1),
            ylim=(-0.5, len(runs) - 0.5),
            title="Levels \N{MULTIPLICATION SIGN} moves, at one cost",
        )
        right.grid(axis="y", color=style.FLOOR, linewidth=0.4)
        left.set(title=title, ylabel="Schedule $b_t$")
    left.set_xlabel("Level $t / T$")
    right.set_xlabel(_ESS)
    return figure


def _split(table: pd.DataFrame) -> Figure:
    figure, ((axes,),) = style.panels(1, 1, 2.1, style.ONE_COLUMN_WITH_NAMES)
    for index, (title, rows) in enumerate(_cases(table)):
        _points(axes, rows, "moves", "ess_fraction", label=title, **style.series(index))
    total = (table.levels * table.moves).max()
    axes.set(xscale="log", ylim=(0, 1), ylabel=_ESS, xlabel=f"Moves a level $L$, with $TL$ = {total:,}")
    style.tick_at(axes, table.moves.unique())
    name_curves([axes], 2.1)
    return figure


def _over_axes(table: pd.DataFrame, measured: str, exact: str) -> Figure:
    groups = list(table.groupby("axis", sort=False))
    figure, (panels,) = style.panels(1, len(groups), 2.4, sharey=True)
    known = looks(table.algorithm)
    for axes, (axis, rows) in zip(panels, groups, strict=True):
        for _, curve in rows.groupby(["algorithm", "weights"], sort=False):
            first = curve.iloc[0]
            suffix, changes = _WEIGHTS[first.weights]
            look = known[first.algorithm] | {"linestyle": "-" if curve[exact].notna().any() else ""} | changes
            axes.plot(curve[axis], curve[exact], **look | {"marker": ""})
            marks = look | {"linestyle": "", "label": first.algorithm_label + suffix}
            _points(axes, curve, str(axis), measured, elinewidth=0.7, **marks)
        axes.set(xscale="log", xlabel=_AXES[str(axis)], yscale="log" if measured == "error" else "linear")
        if measured == "error":
            style.decimal_ticks(axes)
        places = np.unique(rows[axis])
        style.tick_at(axes, places if len(places) < 6 else places[1::2])
    subject = r"RMS error of $\log Z$" if measured == "error" else r"Mean of $\hat{Z} / Z$"
    panels[0].set_ylabel(subject)
    figure.supxlabel(f"On {', '.join(table.target_label.unique())}. Points are measured, and lines predicted")
    name_curves(panels, 2.2)
    return figure


def _modes(table: pd.DataFrame) -> Figure:
    cases = _cases(table)
    figure, panels = style.wrapped_panels(len(cases), 2, 2.2)
    for axes, (title, rows) in zip(panels, cases, strict=True):
        axes.axhline(rows.truth.iloc[0], color=style.BLACK, linestyle=":", label="Truth")
        for index, (method, label) in enumerate({"annealing": "Annealing", "chains": "Plain chains"}.items()):
            _points(
                axes,
                rows[rows.method == method],
                "gradient_calls",
                "mass",
                label=label,
                **style.series(index),
            )
        axes.set(xscale="log", title=title, ylabel="Mass on $x_1 > 0$")
        axes.set_xlabel("Gradient calls a particle or chain")
        style.tick_at(axes, rows.gradient_calls.unique())
        name_curves([axes], 2)
    return figure
