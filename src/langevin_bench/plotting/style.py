"""One look for every figure: a journal's widths, text of 8 pt or more, and a colour-blind-safe palette."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import matplotlib.colors
import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

ONE_COLUMN, TWO_COLUMNS, PAGE_HEIGHT = 3.4, 7.0, 9.0
ONE_COLUMN_WITH_NAMES = 4.8

# Okabe and Ito's palette, without its yellow.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK = PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#222222"),
)
GREY, FLOOR = "#777777", "#DDDDDD"
KEY: dict[str, Any] = {"color": GREY, "linestyle": "", "gid": "key"}
"""The look of a legend entry that explains a mark."""
SHADE: dict[str, Any] = {"color": FLOOR, "alpha": 0.75, "linewidth": 0, "zorder": 0, "gid": "key"}
"""The look of the region under a noise floor."""
FLAGGED: dict[bool, dict[str, Any]] = {
    False: {"color": BLUE, "marker": "o", "linestyle": ""},
    True: {"color": RED, "marker": "s", "linestyle": "", "markerfacecolor": "white"},
}
"""The look of an estimate, by whether its run flagged it."""

_MARKERS = "osD^vPX*ph<>"

_SETTINGS = {
    **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize", "figure.labelsize"), 8),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"), 8),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 3.5),
    **dict.fromkeys(("xtick.minor.size", "ytick.minor.size"), 1.8),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.7),
    **dict.fromkeys(("xtick.minor.width", "ytick.minor.width"), 0.4),
    "figure.titlesize": 9,
    "font.family": "DejaVu Sans",  # It ships with Matplotlib, so every machine has it.
    "pdf.fonttype": 42,
    "text.hinting": "no_hinting",  # The PNG shares the layout of the PDF, so its text must be as wide.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.8,
    "savefig.dpi": 170,
}


@contextlib.contextmanager
def paper_style() -> Iterator[None]:
    """Starts from Matplotlib's defaults, so that a stray matplotlibrc changes nothing."""
    with matplotlib.style.context(
        ["default", sns.axes_style("ticks"), sns.plotting_context("paper"), _SETTINGS]
    ):
        yield


class _PaperFigure(Figure):
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """In the paper's style wherever it is saved. Matplotlib's own would embed Type 3 fonts."""
        with paper_style():
            super().savefig(*args, **kwargs)


def panels(
    rows: int, columns: int, height: float = 1.9, width: float = TWO_COLUMNS, **sharing: Any
) -> tuple[Figure, np.ndarray]:
    """A figure and its 2-D array of axes. `height` is that of one row, in inches."""
    figure = _PaperFigure(figsize=(width, rows * height + 0.5), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def wrapped_panels(
    count: int, columns: int, height: float = 1.4, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """`count` axes, in rows of at most `columns`."""
    columns = min(count, columns)
    figure, axes = panels(math.ceil(count / columns), columns, height, **sharing)
    for place in range(count, axes.size):
        axes.flat[place].remove()
        axes.flat[place - columns].xaxis.set_tick_params(labelbottom=True)
    return figure, list(axes.flat[:count])


def tick_at(axes: Axes, values: Iterable[float]) -> None:
    """Label these places on a log x-axis, whose own labels collide where it spans little."""
    axes.set_xticks(places := list(values), [f"{place:g}" for place in places])
    axes.set_xticks([], minor=True)


def decimal_ticks(axes: Axes, multiples: tuple[int, ...] = (1, 2, 5)) -> None:
    """Label a log y-axis that spans few powers of ten as 0.1, 0.2, 0.5 and so on."""
    axes.yaxis.set(major_locator=LogLocator(subs=multiples, numticks=12), minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter("{x:g}")


def readable_log_ticks(axis: Axis, values: Sequence[float] = ()) -> None:
    """Plain numbers on a log axis that spans under two powers of ten: a few `values`, or else 1, 2 and 5."""
    low, high = (values[0], values[-1]) if values else axis.get_view_interval()
    if high >= 100 * low:
        return
    if (
        1 < len(values) <= 5
        and all(len(f"{value:g}") <= 5 for value in values)
        and min(np.diff(np.log(values))) > math.log(high / low) / 6
    ):
        axis.set_ticks(values)
    else:
        wide = high > 12 * low
        axis.set_major_locator(
            LogLocator(subs=(1, 3) if wide else (1, 2, 5)) if high > 4 * low else MaxNLocator(4)
        )
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def legend_above(figure: Figure, columns: int = 4) -> None:
    """One legend, clear of the data, with each label that the axes use. Those with `gid="key"` go last.

    It has `columns` columns, or as many as fit the figure.
    """
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    entries = dict(sorted(entries.items(), key=lambda entry: getattr(entry[1], "get_gid", str)() == "key"))
    for count in range(min(columns, len(entries)), 0, -1):
        legend = figure.legend(
            entries.values(), entries, loc="outside upper center", ncols=count, columnspacing=1.2
        )
        if count == 1 or legend.get_window_extent().width <= figure.bbox.width:
            break
        legend.remove()


def series(index: int) -> dict[str, Any]:
    """The colour and marker of the index-th curve, where the curves are not algorithms."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": _MARKERS[index % len(_MARKERS)]}


def graded(index: int, count: int) -> dict[str, Any]:
    """Like `series`, for `count` rising values of one parameter. They go from light to dark, also in grey."""
    colour = matplotlib.colormaps["viridis"](0.82 * (1 - index / max(count - 1, 1)))
    return series(index) | {"color": matplotlib.colors.to_hex(colour)}


def nested(index: int) -> dict[str, Any]:
    """Hollow markers that shrink from curve to curve, so that curves which coincide all show."""
    return {"markerfacecolor": "none", "markersize": max(8.5 * 0.62**index, 3.5), "markeredgewidth": 0.7}
