"""The restored images, how fast each sampler reaches them, and the check against the reference."""

import pandas as pd
from matplotlib.figure import Figure

from langevin_bench.plotting import style
from langevin_bench.plotting.algorithms import Looks, looks
from langevin_bench.plotting.direct_labels import CurveLabel, label_row
from langevin_bench.plotting.images import draw_restorations, rows_of
from langevin_bench.plotting.render import Figures, Tables

_HEIGHT = 2.0


def draw(tables: Tables) -> Figures:
    if "pixels" in tables:
        cases = tables["imaging"].query("diverged_share < 1")
        yield "imaging", draw_restorations(cases.assign(label=cases.algorithm_label), tables["pixels"])
        yield "convergence", _convergence(cases, tables["convergence"])
    if "check" in tables:
        yield "check", _check(tables["check"])


def _convergence(cases: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    known = _looks(cases.algorithm)
    figure, axes = style.panels(cases.target.nunique(), 1, _HEIGHT, 1.5 * style.ONE_COLUMN)
    for (panel,), (_, rows) in zip(axes, cases.groupby("target", sort=False), strict=True):
        labels = []
        for case in rows.itertuples():
            curve, look = rows_of(curves, case), known[case.algorithm]
            panel.plot(curve.oracle_calls, curve.psnr, markersize=2.5, **look)
            panel.fill_between(
                curve.oracle_calls,
                curve.psnr_low,
                curve.psnr_high,
                color=look["color"],
                alpha=0.2,
                linewidth=0,
            )
            finding = f"slowest ESS {case.ess_slowest:,.0f}"
            labels.append(CurveLabel(case.algorithm_label, curve.psnr.iloc[-1], look, finding))
        plain = {"color": style.GREY, "linestyle": "--"}
        panel.axhline(case.psnr_observation, linewidth=0.7, **plain)
        labels.append(CurveLabel("Observation", case.psnr_observation, plain))
        panel.set(xscale="log", xlabel="Oracle calls of a chain", ylabel="PSNR of its running mean (dB)")
        panel.set_title(f"{case.rows} \N{MULTIPLICATION SIGN} {case.columns} pixels", loc="left")
        label_row([panel], [labels], _HEIGHT)
    return figure


def _check(table: pd.DataFrame) -> Figure:
    """A column for each sampler, and two rows for each target."""
    known, names = _looks(table.algorithm), list(table.algorithm.unique())
    figure, axes = style.panels(2 * table.target.nunique(), len(names), 1.45, sharex=True, sharey="row")
    for means, spreads, (_, rows) in zip(
        axes[::2], axes[1::2], table.groupby("target", sort=False), strict=True
    ):
        for name, own in rows.groupby("algorithm", sort=False):
            place, look = (
                names.index(name),
                known[name] | {"linestyle": "", "markersize": 2.5, "elinewidth": 0.4},
            )
            means[place].errorbar(own.reference_sd, own.mean_error_in_sd, 2 * own.mean_error_stderr, **look)
            spreads[place].errorbar(own.reference_sd, own.sd_ratio, 2 * own.sd_ratio_stderr, **look)
            lost = " (diverged)" * bool(own.diverged_share.iloc[0])
            means[place].set_title(own.algorithm_label.iloc[0] + lost, loc="left")
        for row, truth, quantity in ((means, 0, "Error of the mean / sd"), (spreads, 1, "sd / reference sd")):
            row[0].set_ylabel(quantity)
            for panel in row:
                panel.axhline(truth, color=style.GREY, linewidth=0.6, zorder=0)
    axes[0, 0].set_xscale("log")
    style.readable_log_ticks(axes[0, 0].xaxis)
    figure.supxlabel(f"The reference's sd along each of its {table.dim.iloc[0]} principal axes")
    return figure


def _looks(algorithms: pd.Series) -> Looks:
    """A built-in sampler keeps its look under overrides, unless two variants of it are drawn."""
    plain = {name: name.partition("(")[0] for name in algorithms}
    plain = plain if len(set(plain.values())) == len(plain) else {name: name for name in plain}
    known = looks(plain.values())
    return {name: known[short] for name, short in plain.items()}
