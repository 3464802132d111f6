"""Support recovery and intervals, the support size of a chain, and error against gradient calls."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from langevin_bench.plotting import style
from langevin_bench.plotting.algorithms import in_families, looks
from langevin_bench.plotting.direct_labels import name_curves
from langevin_bench.plotting.render import Figures, Tables

_COUNTS = {
    "among_largest": "Among the largest means",
    "selected": "Interval excludes 0",
    "covered": "Interval holds the truth",
    "falsely_selected": "Zeros whose interval excludes 0",
}


def draw(tables: Tables) -> Figures:
    if "sparse" in tables:
        yield "sparse", _errors(tables["sparse"])
    if "recovery" in tables:
        yield "recovery", _recovery(tables["recovery"], tables["intervals"], tables.get("chains"))
    if "support" in tables:
        yield "support", _support(tables["support"], tables["chains"])


def _errors(table: pd.DataFrame) -> Figure:
    figure, panels = style.wrapped_panels(table.target.nunique(), 3, 2.4, sharex=True, sharey=True)
    known = looks(table.algorithm)
    for axes, (_, rows) in zip(panels, table.groupby("target", sort=False), strict=True):
        axes.set(xscale="log", yscale="log", title=rows.target_label.iloc[0])
        style.decimal_ticks(axes)
        for index, name in enumerate(in_families(rows.algorithm)):
            best = rows[(rows.algorithm == name) & rows.best]
            label = rows[rows.algorithm == name].algorithm_label.iloc[0] + " (diverged)" * best.empty
            look = known[name] | style.nested(index)
            axes.errorbar(
                best.gradient_calls, best.error, 2 * best.stderr, elinewidth=0.7, label=label, **look
            )
    foot = min(panels[0].get_ylim()[0], table.floor.max() / 1.5 or np.inf)
    for axes, (_, floor) in zip(panels, table.groupby("target", sort=False).floor, strict=True):
        if floor.max() > 0:
            axes.axhspan(foot, floor.max(), label="Reference's error", **style.SHADE)
        axes.set_ylim(bottom=foot)
    figure.supxlabel("Gradient calls of each chain, at the grid's best step size for that number")
    figure.supylabel("Error of means and sds, in sd")
    for first in range(0, len(panels), 3):
        name_curves(panels[first : first + 3], 2)
    style.legend_above(figure)
    return figure


def _recovery(counts: pd.DataFrame, intervals: pd.DataFrame, chains: pd.DataFrame | None) -> Figure:
    figure = Figure(figsize=(style.TWO_COLUMNS, 5.4), layout="constrained")
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=[1.55, 1])[:, 0]
    panels = upper.subplots(1, len(counts), sharey=True, squeeze=False)[0]
    for axes, (weight, rows) in zip(panels, intervals.groupby("weight", sort=False), strict=True):
        _draw_intervals(axes, rows)
        axes.set_title(f"Weight {weight:g}")
    panels[0].set_ylabel("True value")
    upper.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    upper.supxlabel("Error, on each panel's own scale: the support, then the zeros with the largest means")

    axes = lower.subplots()
    for index, (column, label) in enumerate(_COUNTS.items()):
        look = style.series(index) | style.nested(index)
        axes.plot(counts.weight, counts[column], label=label, **look)
    axes.set(
        xscale="log", xlabel="Weight of the penalty", ylabel=f"Count; {counts.true_size.max()} are non-zero"
    )
    style.tick_at(axes, counts.weight)
    name_curves([axes], 1.5)
    note = f"Every result is from the {counts.reference.iloc[0].replace('gibbs', 'Gibbs')} reference."
    if chains is not None and len(unmixed := chains[~chains.mixed]):
        weights = " or ".join(f"{weight:g}" for weight in unmixed.weight.unique())
        note += f" In {unmixed.steps.iloc[0]:,} steps, Langevin chains do not mix at weight {weights}."
    lower.suptitle(note, fontsize=8)
    return figure


def _draw_intervals(axes: Axes, rows: pd.DataFrame) -> None:
    real = rows[rows.truth != 0].sort_values("truth", ascending=False)
    rows = pd.concat([real, rows[rows.truth == 0]])
    places = np.arange(len(rows)) + 0.7 * (rows.truth == 0)
    axes.axvline(0, color=style.GREY, linewidth=0.5, zorder=0)
    holds = rows.truth.between(rows.lower, rows.upper)
    for own, missed, verb in ((holds, False, "holds"), (~holds, True, "misses")):
        look, part = style.FLAGGED[missed], rows[own]
        spread = (part["mean"] - part.lower).clip(lower=0), (part.upper - part["mean"]).clip(lower=0)
        label = f"Mean, and a 95% interval that {verb} the truth"
        axes.errorbar(part["mean"] - part.truth, places[own], xerr=spread, ms=3, label=label, **look)
    axes.set_yticks(places, [f"{value:.2f}".replace("-", "\N{MINUS SIGN}") for value in rows.truth])
    axes.set_ylim(places.max() + 0.8, -0.8)
    axes.locator_params(axis="x", nbins=3, symmetric=True)


def _support(table: pd.DataFrame, chains: pd.DataFrame) -> Figure:
    figure, ((along, saved, spread),) = style.panels(1, 3, 2.4)
    first = table[table.algorithm == table.algorithm.iloc[0]]
    for index, (weight, rows) in enumerate(first.groupby("weight")):
        # The lightest weights coincide, so their markers take turns.
        line = style.graded(index, first.weight.nunique()) | {"markevery": (index % 4, 4)}
        along.plot(rows.iteration, rows.support, label=f"$w$ = {weight:g}", **line)
    along.set(xscale="log", xlabel="Iteration $k$", ylabel=f"Support size, of $d$ = {first.dim.iloc[0]}")
    along.set(title=f"{first.algorithm_label.iloc[0]}, $h = 1/L_f$", ylim=(0, None))
    known = looks(chains.algorithm)
    for index, (name, rows) in enumerate(chains.groupby("algorithm", sort=False)):
        look = known[str(name)] | {"markersize": 3.5 if index else 6.5, "linewidth": 0.7 if index else 1.5}
        saved.errorbar(rows.weight, rows.saved_share, 2 * rows.saved_share_stderr, **look)
        spread.plot(rows.weight, rows.median_sd_ratio, label=rows.algorithm_label.iloc[0], **look)
        unmixed = rows[~rows.mixed]
        for axes, column in ((saved, "saved_share"), (spread, "median_sd_ratio")):
            axes.plot(
                unmixed.weight, unmixed[column], linestyle="", markerfacecolor="white", zorder=3, **look
            )
    if not chains.mixed.all():
        spread.plot([], [], marker="o", markerfacecolor="white", label="Not mixed", **style.KEY)
    saved.set(xscale="log", yscale="log", xlabel="Weight $w$", title="Work that could be saved")
    saved.set_ylabel(r"1 $-$ mean support size / $d$")
    spread.axhline(1, color=style.GREY, linewidth=0.6, zorder=0)
    spread.set(xscale="log", yscale="log", xlabel="Weight $w$", title="The chain's spread")
    style.decimal_ticks(spread)
    spread.set_ylabel("Median of sd / reference sd")
    name_curves([along], 2)
    style.legend_above(figure)
    return figure
