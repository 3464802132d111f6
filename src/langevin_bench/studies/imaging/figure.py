"""The restored images, how fast each sampler reaches them, and the check against the reference."""

import pandas as pd
from matplotlib.figure import Figure

from langevin_bench.plotting import style
from langevin_bench.plotting.algorithms import looks
from langevin_bench.plotting.direct_labels import CurveLabel, label_row, name_curves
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
    known = looks(cases.algorithm)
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
    known = looks(table.algorithm)
    figure, axes = style.panels(table.target.nunique(), 2, _HEIGHT)
    for (means, spreads), (_, rows) in zip(axes, table.groupby("target", sort=False), strict=True):
        for name, own in rows.groupby("algorithm", sort=False):
            look = known[name] | {"linestyle": "", "markersize": 2.5, "elinewidth": 0.4}
            label = own.algorithm_label.iloc[0] + " (diverged)" * bool(own.diverged_share.iloc[0])
            means.errorbar(own.reference_sd, own.mean_error_in_sd, 2 * own.mean_error_stderr, **look)
            spreads.errorbar(own.reference_sd, own.sd_ratio, 2 * own.sd_ratio_stderr, label=label, **look)
        for panel, truth, quantity in (
            (means, 0, "Error of the mean / sd"),
            (spreads, 1, "sd / reference sd"),
        ):
            panel.axhline(truth, color=style.GREY, linewidth=0.6, zorder=0)
            panel.set(xscale="log", xlabel="Reference sd along a principal axis", ylabel=quantity)
            style.readable_log_ticks(panel.xaxis)
        means.set_title(f"{rows.dim.iloc[0]} pixels, beside a certified reference", loc="left")
        name_curves([means, spreads], _HEIGHT)
    return figure
