"""An observation beside each sampler's posterior mean, over the maps of the sd."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from langevin_bench.plotting import style

_MOST_IN_A_ROW = 3
_TITLE_HEIGHT = 0.3  # inches
_SD_RANGE = (0.002, 0.998)


def draw_restorations(cases: pd.DataFrame, pixels: pd.DataFrame) -> Figure:
    """Two rows of panels for each few cases of a target. They share a scale for the sd."""
    groups = [
        rows.iloc[first : first + _MOST_IN_A_ROW]
        for _, rows in cases.groupby("target", sort=False)
        for first in range(0, len(rows), _MOST_IN_A_ROW)
    ]
    columns, aspect = 1 + max(map(len, groups)), (cases["rows"] / cases["columns"]).max()
    width = min(style.TWO_COLUMNS, 2.1 * columns + 0.7)
    height = (width - 0.75) / columns * np.clip(aspect, 0.4, 1.5) + _TITLE_HEIGHT - 0.2 / len(groups)
    figure, axes = style.panels(2 * len(groups), columns, height, width)
    for panel in axes.flat:
        panel.set_axis_off()
    for top, bottom, group in zip(axes[::2], axes[1::2], groups, strict=True):
        own = [rows_of(pixels, case) for case in group.itertuples()]
        _show(top[0], own[0], "observation", _titled("Observation", group.psnr_observation.iloc[0]))
        if "clean" in pixels and own[0].clean.notna().all():
            _show(bottom[0], own[0], "clean", "Clean image")
        limits = tuple(np.quantile(np.concatenate([rows.sd for rows in own]), _SD_RANGE))
        for mean_axes, sd_axes, case, rows in zip(top[1:], bottom[1:], group.itertuples(), own, strict=False):
            means = _show(mean_axes, rows, "mean", _titled(f"{case.label}\nMean", case.psnr))
            spreads = _show(sd_axes, rows, "sd", "Standard deviation", "viridis", limits)
        for image, panel, extend in ((means, mean_axes, "neither"), (spreads, sd_axes, "both")):
            bar = figure.colorbar(image, panel.inset_axes((1.04, 0, 0.05, 1)), extend=extend)
            bar.ax.spines["outline"].set_linewidth(0.4)
            bar.ax.set_in_layout(1 + len(group) == columns)  # A short row has an empty panel to stand on.
    return figure


def rows_of(table: pd.DataFrame, case: Any) -> pd.DataFrame:
    """The rows that belong to one case, which is a row of the main table."""
    keys = table.columns.intersection(["target", "algorithm", "step_size"])
    return table[np.all([table[key] == getattr(case, key) for key in keys], axis=0)]


def _titled(name: str, psnr: float) -> str:
    return name if np.isnan(psnr) else f"{name}, {psnr:.1f} dB"


def _show(
    axes: Axes, pixels: pd.DataFrame, name: str, title: str, colours: str = "gray", limits: tuple = (0, 1)
) -> AxesImage:
    axes.set_title(title, pad=3)
    image = pixels[name].to_numpy(float).reshape(pixels.row.max() + 1, -1)
    return axes.imshow(image, cmap=colours, vmin=limits[0], vmax=limits[1], interpolation="none")
