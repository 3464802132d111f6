"""Which sampler to use for which difficulty and by what factor, and the error against the calls."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator

from langevin_bench.plotting import style
from langevin_bench.plotting.algorithms import font_weight, is_own, looks
from langevin_bench.plotting.direct_labels import CurveLabel, label_row
from langevin_bench.plotting.render import Figures, Tables
from langevin_bench.studies.leaderboard import LOW_ERROR
from langevin_bench.studies.leaderboard.typesetting import caveat, thousands

_HEADLINE = ("yardstick/nuts", "yardstick/mclmc", "mala", "tamed_sgula")
_OF_A_GROUP = {"kinked": "psgla", "steep": "tamed_coordinatewise", "multimodal": "replica_exchange"}
_SHORT = {
    "Tamed per coordinate": "Per coord.",
    "Replica exchange": "Replica",
    "Tamed SGULA": "Tamed",
    "Proximal MALA": "Prox MALA",
}
_COLUMNS, _ROW_HEIGHT, _WIDEST, _MOST_PRINTED = 5, 0.2, 100, 999
_TOP = 3
_MARGINS = 0.55  # of a panel's height, in inches
_HINDSIGHT: dict[str, Any] = {
    "marker": "o",
    "color": style.BLACK,
    "mfc": "w",
    "ms": 3.2,
    "mew": 0.7,
    "ls": "",
}
_SHADES = {"Low error on every target": 1.0, "On some": 0.55, "On none": 0.22}


def draw(tables: Tables) -> Figures:
    yield "leaderboard", _ranking(tables["leaderboard"], tables.get("groups"))
    yield "cost", _cost(tables["cost"], tables["leaderboard"])


def _name(rows: pd.DataFrame) -> str:
    return str(rows.target_label.iloc[0]).removesuffix(" (sampling scale)")


def _ranking(board: pd.DataFrame, groups: pd.DataFrame | None) -> Figure:
    """A bar from the panel's leader to each entry, so that its length is the factor."""
    entries, pairs = board[board.overall], board[~board.overall]
    if groups is None:
        parts = [(_name(rows), rows) for _, rows in pairs.groupby("target", sort=False)]
    else:
        parts = [(name.capitalize(), rows) for name, rows in groups.groupby("group", sort=False)]
    if len(parts) != 1 or groups is not None:
        parts.append(("Overall", entries))
    figure, panels = style.wrapped_panels(len(parts), _COLUMNS, _ROW_HEIGHT * len(entries) + 0.9, sharey=True)
    panels[0].set_yticks(range(len(entries)), list(entries.algorithm_label))
    panels[0].set_ylim(len(entries) - 0.5, -0.5)
    known, widest = (
        looks(board.algorithm),
        max(rows.factor.clip(upper=_WIDEST).fillna(1).max() for _, rows in parts),
    )
    for axes, (title, rows) in zip(panels, parts, strict=True):
        best = rows.projected_calls.min()
        calls = ""
        if math.isfinite(best):
            leader = next(rows[rows.projected_calls == best].itertuples())
            calls = f"\n1\N{MULTIPLICATION SIGN} = {caveat(leader)}{thousands(best)} calls"
        axes.set_title(textwrap.fill(title, 100 // min(len(parts), _COLUMNS)) + calls, loc="left")
        axes.set(xscale="log", xlim=(0.3, max(widest, 4) ** 1.45 * 2))
        axes.xaxis.set(
            major_locator=FixedLocator([1, 10, 100] if widest > 6 else [1, 2, 4]), minor_locator=NullLocator()
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.axvline(1, color=style.GREY, linewidth=0.6)
        for place, row in enumerate(rows.itertuples()):
            _draw_entry(axes, place, row, best, known[str(row.algorithm)]["color"])
        for tick, name in zip(axes.get_yticklabels(), entries.algorithm, strict=False):
            tick.set_fontweight(font_weight(name))
    key = panels[0]
    for label, alpha in _SHADES.items():
        key.barh(np.nan, 0, color=style.GREY, alpha=alpha, label=label)
    key.plot([], [], color=style.BLACK, linewidth=0.7, label="95% interval", gid="key")
    key.plot([], [], label="Best in hindsight", gid="key", **_HINDSIGHT)
    figure.supxlabel(
        "Oracle calls to a low error, tuning included, over the best sampler's. Bold ties for first.\n"
        "~ Projected from the final error, where the budget ran out.   > It failed on some target."
    )
    style.legend_above(figure, 5)
    return figure


def _draw_entry(axes: Axes, place: int, row: Any, best: float, colour: str) -> None:
    if is_own(row.algorithm):
        axes.axhspan(place - 0.5, place + 0.5, color=style.SKY, alpha=0.2, linewidth=0)
    elif place % 2:
        axes.axhspan(place - 0.5, place + 0.5, color=style.BLACK, alpha=0.035, linewidth=0)
    note, is_ranked = row.status, row.status == "ranked"
    if is_ranked and not math.isfinite(row.projected_calls):
        note = "failed"
    elif is_ranked:
        factor, low, high, hindsight = np.clip(
            np.array([row.projected_calls, row.calls_low, row.calls_high, row.hindsight_projected_calls])
            / best,
            0.36,
            _WIDEST,
        )
        shade = list(_SHADES.values())[math.isinf(row.calls_to_low_error) + (row.reached == 0)]
        axes.barh(place, factor - 1, 0.66, 1, color=colour, linewidth=0, alpha=shade)
        axes.plot([low, high], [place, place], color=style.BLACK, linewidth=0.7, solid_capstyle="butt")
        axes.plot(hindsight, place, **_HINDSIGHT)
        digits = f"{row.factor:.1f}" if row.factor < 9.95 else f"{row.factor:.0f}"
        note = caveat(row) + digits if row.factor < _MOST_PRINTED else f">{_MOST_PRINTED}"
    axes.text(
        0.99,
        place,
        note,
        ha="right",
        va="center_baseline",
        color=style.BLACK if is_ranked else style.GREY,
        weight="bold" if is_ranked and row.rank == 1 else "normal",
        transform=axes.get_yaxis_transform(),
    )


def _cost(cost: pd.DataFrame, board: pd.DataFrame) -> Figure:
    """Each panel names its leader, a few samplers beside it, and a user's own. The rest are faint."""
    known, pairs = looks(board.algorithm), board[~board.overall & (board.status == "ranked")]
    targets = pairs.groupby("target", sort=False)
    height = 1.95 if len(targets) > 3 else 2.4
    figure, panels = style.wrapped_panels(len(targets), 3, height, sharex=True, sharey=True)
    budget, good = cost.calls.max() if len(cost) else pairs.total_calls.max(), cost[cost.error < 1]
    in_groups = targets.group.first().tolist()
    first = min(good.calls.min(), budget / 4) if len(good) else budget / 50
    foot = min(max(cost.error.min(), pairs.floor.min()) / 1.3, LOW_ERROR / 3) if len(cost) else LOW_ERROR / 3
    for place, (axes, (target, rows)) in enumerate(zip(panels, targets, strict=True)):
        group = rows.group.iloc[0] if isinstance(rows.group.iloc[0], str) else ""
        title = _name(rows) + f", $d$ = {rows.dim.iloc[0]:,.0f}" * ("$d$" not in _name(rows))
        axes.set_title(textwrap.fill(title, 38), loc="left")
        if place % 3 == 0 and set(in_groups[place : place + 3]) == {group}:
            axes.set_ylabel(group.capitalize(), weight="bold")
        axes.set(xscale="log", yscale="log", xlim=(first, budget), ylim=(foot, _TOP))
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3), numticks=20), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda calls, _: thousands(calls)))
        axes.yaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
        axes.axhline(LOW_ERROR, color=style.BLACK, linewidth=0.6, linestyle=(0, (4, 3)))
        labels: list[CurveLabel] = []
        leaders = rows.algorithm[rows.projected_calls == rows.projected_calls.min()]
        leader = min(leaders, key=lambda name: name not in _HEADLINE)
        wanted = {leader, *_HEADLINE, _OF_A_GROUP.get(group, "ula")}
        for row in rows.itertuples():
            curve = cost[(cost.target == target) & (cost.algorithm == row.algorithm)]
            if not (row.algorithm in wanted or is_own(row.algorithm) or len(rows) <= len(wanted)):
                axes.plot(curve.calls, curve.error, color=style.FLOOR, linewidth=0.7, zorder=1)
            elif len(curve):
                colour, leads = known[row.algorithm]["color"], row.algorithm == leader
                if leads or is_own(row.algorithm) or len(rows) <= len(wanted):
                    axes.fill_between(
                        curve.calls, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0
                    )
                # Members of a family share a colour.
                shared = any(colour == label.look["color"] for label in labels)
                look = {"color": colour, "linestyle": (0, (4, 1.2)) if shared else "-"}
                axes.plot(curve.calls, curve.error, lw=1.7 if leads else 1.0, zorder=3, **look)
                name, end = _short(row.algorithm_label, len(panels)), curve.error.iloc[-1]
                name += " \N{UPWARDS ARROW}" * bool(end > _TOP)
                labels.append(CurveLabel(name, end, look, bold=leads, x=curve.calls.iloc[-1]))
        label_row([axes], [labels], height - _MARGINS)
    figure.supxlabel("Oracle calls, tuning included")
    figure.supylabel("Worst standardised squared error" if len(panels) > 3 else "Worst squared error")
    return figure


def _short(label: str, panels: int) -> str:
    """Beside each of three panels in a row, a long label would leave no room for the curves."""
    label = _SHORT.get(label, label)
    return label if panels < 3 or len(label) <= 14 or "$" in label else f"{label[:13].rstrip()}…"
