"""The figures of `run` on an image."""

import pandas as pd
from matplotlib.figure import Figure

from langevin_bench.plotting import style
from langevin_bench.plotting.images import draw_restorations, rows_of
from langevin_bench.plotting.render import Figures, Tables


def draw(tables: Tables) -> Figures:
    if "pixels" not in tables:
        return
    cases = tables["deblurring"].query("diverged_share < 1")
    if cases.target.nunique() > 1:
        cases = cases.assign(label=cases.target_label + "\n" + cases.label)
    yield "images", draw_restorations(cases, tables["pixels"])
    yield "traces", _traces(cases, tables["traces"])


def _traces(cases: pd.DataFrame, traces: pd.DataFrame) -> Figure:
    figure, axes = style.panels(len(cases), 2, 1.35, sharey="col")
    for row, (_, case) in zip(axes, cases.iterrows(), strict=True):
        own = rows_of(traces, case)
        for panel, name in zip(row, ("slowest", "fastest"), strict=True):
            for _, chain in own.groupby("chain"):
                panel.plot(chain.oracle_calls, chain[name], linewidth=0.5)
            panel.axvspan(
                0, case.burn_in * own.oracle_calls.max() / case.steps, label="Burn-in", **style.SHADE
            )
            panel.set_title(f"{case.label}, {name} direction: ESS {case[f'ess_{name}']:,.0f}", loc="left")
            panel.margins(x=0)
            panel.locator_params(axis="x", nbins=4)
            panel.xaxis.set_major_formatter("{x:,.0f}")
        row[0].set_ylabel("Projection")
    # The first steps are far off in the fastest direction, and would flatten the rest.
    if (settled := traces.fastest[traces.iteration > cases.burn_in.min()].abs().max()) > 0:
        axes[0, 1].set_ylim(-1.1 * settled, 1.1 * settled)
    for panel in axes[-1]:
        panel.set_xlabel("Oracle calls of a chain")
    style.legend_above(figure)
    return figure
