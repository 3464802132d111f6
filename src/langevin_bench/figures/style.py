"""One look for every figure: a journal's widths, text of 8 pt or more, and a colour-blind-safe palette."""

import contextlib
import math
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

ONE_COLUMN, TWO_COLUMNS = 3.4, 7.0

# Okabe and Ito's palette, without its yellow.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK = PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#222222"),
)
GREY, FLOOR = "#777777", "#DDDDDD"
KEY: dict[str, Any] = {"color": GREY, "linestyle": "", "gid": "key"}
"""The look of a legend entry that explains a mark."""

# The colour is the family and the marker the member, so that a figure still reads in grey.
_LOOKS = {
    BLACK: ("ula", "leimkuhler_matthews", "randomized_midpoint", "sgula", "baoab", "sgld"),
    BLUE: ("tamed_sgula", "tamed_coordinatewise", "tamed_split", "tamed_decaying"),
    RED: ("tsula_smooth", "tsula_clip", "tsula_adaptive"),
    GREEN: ("mala", "tamed_mala", "prox_mala", "hmc", "random_walk"),
    ORANGE: ("myula", "skrock"),
    PURPLE: ("prox_gradient", "psgla"),
}
_MARKERS = {BLACK: "oP<o*h", BLUE: "sDph", RED: "^vp", GREEN: "d>*H8", ORANGE: "<p", PURPLE: "P>"}
_BUILT_IN = [name for names in _LOOKS.values() for name in names]
# Sky blue, then Tol's indigo, wine and olive, and a brown. Their number is coprime to that of the markers.
_OWN_COLOURS = (SKY, "#332288", "#882255", "#999933", "#8C510A")
_OWN_MARKERS = "osD^vPX*ph<>"

_SETTINGS = {
    **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize", "figure.labelsize"), 8),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"), 8),
    "figure.titlesize": 9,
    "font.family": "DejaVu Sans",  # It ships with Matplotlib, so every machine has it.
    "pdf.fonttype": 42,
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


def look(algorithm: str) -> dict[str, Any]:
    """The colour and marker of an algorithm, the same in every figure. A user's own go by their name."""
    for colour, names in _LOOKS.items():
        if algorithm in names:
            return {"color": colour, "marker": _MARKERS[colour][names.index(algorithm)]}
    number = zlib.crc32(algorithm.encode())
    return {
        "color": _OWN_COLOURS[number % len(_OWN_COLOURS)],
        "marker": _OWN_MARKERS[number % len(_OWN_MARKERS)],
    }


def is_own(algorithm: str) -> bool:
    return algorithm not in _BUILT_IN


def family_order(algorithm: str) -> tuple[int, str]:
    """A sort key that keeps families together, with a user's own last."""
    return len(_BUILT_IN) if is_own(algorithm) else _BUILT_IN.index(algorithm), algorithm


def panels(
    rows: int, columns: int, height: float = 1.9, width: float = TWO_COLUMNS, **sharing: Any
) -> tuple[Figure, np.ndarray]:
    """A figure and its 2-D array of axes. `height` is that of one row, in inches."""
    figure = Figure(figsize=(width, rows * height + 0.5), layout="constrained")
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


def legend_above(figure: Figure, columns: int = 4) -> None:
    """One legend, clear of the data, with each label that the axes use. Those with `gid="key"` go last."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    entries = dict(sorted(entries.items(), key=lambda entry: getattr(entry[1], "get_gid", str)() == "key"))
    if entries:
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns, columnspacing=1.2)


def series(index: int) -> dict[str, Any]:
    """The colour and marker of the index-th curve, where the curves are not algorithms."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": _OWN_MARKERS[index % len(_OWN_MARKERS)]}
