"""The weights' ESS over its lower bounds, the folklore bound's failure, and what lowers the ESS."""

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
_BOUNDS = {
    "no_worse": ("Bound: one level", style.GREY, (1, 1.5)),
    "range": ("Bound: range", style.PURPLE, (6, 2, 1, 2)),
    "perfect": ("Bound: perfect moves", style.RED, (2, 1)),
    "smoothing": ("Bound: smoothing", style.SKY, (7, 2)),
    "mixing": ("Bound: mixing", style.ORANGE, (4, 2)),
}
_IDEAL: dict[str, dict[str, Any]] = {
    "perfect": {"color": style.GREY, "linestyle": ":"},
    "diffusion": {"color": style.PURPLE, "linestyle": "-."},
}
_GROWTH = {"temperature": ("Inverse temperature", r"\beta"), "dimension": ("Dimension", "d")}


def draw(tables: Tables) -> Figures:
    sweeps = dict(list(tables["ess_bounds"].groupby("sweep", sort=False)))
    limits = tables.get("bounds", pd.DataFrame(columns=["sweep", "target", "algorithm", "bound"]))
    if "levels" in sweeps:
        yield "ess_bounds", _over_bounds(sweeps["levels"], limits[limits.sweep == "levels"])
    if "folklore" in sweeps:
        yield "folklore", _folklore(sweeps["folklore"], limits[limits.sweep == "folklore"])
    if growing := [name for name in _GROWTH if name in sweeps]:
        yield "scaling", _scaling({name: sweeps[name] for name in growing})
    if "inexactness" in sweeps:
        yield "inexactness", _inexactness(sweeps["inexactness"])


def _over_bounds(rows: pd.DataFrame, limits: pd.DataFrame) -> Figure:
    cases = list(rows.groupby(["target", "algorithm"], sort=False))
    figure, panels = style.wrapped_panels(len(cases), 2, 2.4, sharey=True)
    known = looks(set(rows.algorithm) - set(_IDEAL))
    for axes, ((target, algorithm), curve) in zip(panels, cases, strict=True):
        own = limits[(limits.target == target) & (limits.algorithm == algorithm)]
        axes.plot(curve.levels, curve.exact, color=style.BLACK, linewidth=1.6, label="Exact, $1/R$")
        for name, (label, colour, dashes) in _BOUNDS.items():
            if len(bound := own[own.bound == name]) and (bound.ess_fraction > 0).any():
                axes.plot(bound.levels, bound.ess_fraction, color=colour, dashes=dashes, label=label)
        first = curve.iloc[0]
        _measured(
            axes, curve, "levels", f"Measured, {first.algorithm_label}", **known.get(first.algorithm, {})
        )
        axes.set(xscale="log", ylim=(0, 1.03), xlabel="Levels $T$", ylabel=_ESS)
        axes.set_title(f"{first.target_label}: {first.algorithm_label}")
        style.tick_at(axes, curve.levels)
        name_curves([axes], 2.2)
    return figure


def _measured(axes: Axes, curve: pd.DataFrame, x: str, label: str, **look: Any) -> None:
    if curve.measured.notna().any():
        axes.errorbar(
            curve[x], curve.measured, 2 * curve.measured_stderr, linestyle="none", label=label, **look
        )


def _folklore(rows: pd.DataFrame, limits: pd.DataFrame) -> Figure:
    figure, ((axes,),) = style.panels(1, 1, 2.3, style.ONE_COLUMN_WITH_NAMES)
    if len(bound := limits[(limits.bound == "folklore") & (limits.algorithm == "diffusion")]):
        axes.plot(bound.levels, bound.log_r, "--", color=style.RED, label=r"Folklore bound, $\Sigma_t B_t^2$")
    for name, curve in rows.groupby("algorithm", sort=False):
        look = _IDEAL[str(name)] | {"marker": "o" if name == "diffusion" else "s"}
        axes.plot(curve.levels, curve.log_r, label=curve.algorithm_label.iloc[0], **look)
    axes.set(xscale="log", yscale="log", xlabel="Levels $T$", title=rows.target_label.iloc[0])
    axes.set_ylabel(r"$\log R$, the loss in log ESS")
    style.tick_at(axes, rows.levels.unique())
    name_curves([axes], 2.1)
    return figure


def _scaling(sweeps: dict[str, pd.DataFrame]) -> Figure:
    figure, (panels,) = style.panels(1, len(sweeps), 2.2, sharey=True)
    for axes, (name, rows) in zip(panels, sweeps.items(), strict=True):
        words, symbol = _GROWTH[name]
        for index, (rule, curve) in enumerate(rows.groupby("rule", sort=False)):
            each = curve.levels.iloc[0] / curve.value.iloc[0]
            factor = "" if each == 1 else f"{each:g}"
            label = f"$T = {curve.levels.iloc[0]}$" if rule == "fixed" else f"$T = {factor}{symbol}$"
            axes.plot(curve.value, curve.exact, label=label, **style.series(1 - index))
        title = rows.target_label.iloc[0].partition(",")[0]
        axes.set(xscale="log", ylim=(-0.03, 1.03), xlabel=f"{words} ${symbol}$", title=title)
        style.tick_at(axes, np.unique(rows.value))
        name_curves([axes], 2)
    panels[0].set_ylabel(f"{_ESS}, exact")
    return figure


def _inexactness(rows: pd.DataFrame) -> Figure:
    figure, ((axes,),) = style.panels(1, 1, 2.3, style.ONE_COLUMN_WITH_NAMES)
    known = looks(set(rows.algorithm) - set(_IDEAL))
    for name, curve in rows.groupby("algorithm", sort=False):
        label = curve.algorithm_label.iloc[0]
        if name in _IDEAL:
            axes.plot(curve.step_size, curve.exact, label=label, **_IDEAL[str(name)])
        else:
            look = known[str(name)]
            axes.plot(curve.step_size, curve.exact, color=look["color"])
            _measured(axes, curve, "step_size", label, **look)
    first = rows.iloc[0]
    axes.set(xscale="log", ylim=(-0.03, 1.03), ylabel=f"{_ESS}: lines exact", title=first.target_label)
    axes.set_xlabel(f"Step size $h$, with $T$ = {first.levels} and $L$ = {first.moves}")
    name_curves([axes], 2.1)
    return figure
