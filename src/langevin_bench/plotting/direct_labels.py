"""Names written beside the curves, in place of a legend."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox, DrawingArea, HPacker, TextArea
from matplotlib.patches import Polygon
from scipy.optimize import isotonic_regression

from langevin_bench.plotting import style
from langevin_bench.plotting.labels import wrapped

_ROOM = 24  # characters in a line
_LINE_HEIGHT, _GAP = 0.13, 0.04  # inches
_ANY_SPACE = re.compile(" ")
_LOOK = ("color", "marker", "markerfacecolor", "linestyle")
_SAMPLE = 10  # points
_NEAR_THE_EDGE = 0.85  # of the panel's width


class CurveLabel(NamedTuple):
    """The curve that ends at the height y, which is NaN if none of it shows, and what was fitted to it."""

    name: str
    y: float
    look: dict[str, Any]
    finding: str = ""
    bold: bool = False
    x: float | None = None
    """Where the curve ends, unless it spans the panel."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (wrapped(self.name, _ROOM, _ANY_SPACE), self.finding)))

    @property
    def sample(self) -> dict[str, Any]:
        return {key: self.look[key] for key in _LOOK if key in self.look}


def room_needed(labels: Sequence[CurveLabel]) -> float:
    """In inches."""
    return sum(_LINE_HEIGHT * (label.text.count("\n") + 1) + _GAP for label in labels)


def name_curves(row: Sequence[Axes], height: float, with_slopes: bool = False) -> None:
    """Name the labelled curves of a row of panels that are `height` inches tall. Keys stay in the legend.

    A slope is taken on log axes, from end to end.
    """
    label_row(row, [_take_labels(axes, with_slopes) for axes in row], height)


def label_row(row: Sequence[Axes], labels: Sequence[Sequence[CurveLabel]], height: float) -> None:
    """A bare name is written once, beside the last panel that has it. A finding goes beside its own."""
    written: set[str] = set()
    for axes, own in reversed(list(zip(row, labels, strict=True))):
        if new := [label for label in own if label.finding or label.name not in written]:
            _write_beside(axes, new, height)
        written |= {label.name for label in own}


def _take_labels(axes: Axes, with_slopes: bool) -> list[CurveLabel]:
    labels = []
    for handle, name in zip(*axes.get_legend_handles_labels(), strict=True):
        line = handle.lines[0] if isinstance(handle, ErrorbarContainer) else handle
        if isinstance(line, Line2D) and line.get_gid() != "key":
            points = np.asarray(line.get_xydata(), float)
            x, y = next((point for point in points[::-1] if math.isfinite(point[1])), (None, math.nan))
            look = {key: getattr(line, f"get_{key}")() for key in _LOOK}
            label = CurveLabel(name, y, look, _slope(line) if with_slopes else "")
            labels.append(label._replace(x=x) if line.get_transform() is axes.transData else label)
            handle.set_label("_named")
    return labels


def _slope(line: Line2D) -> str:
    points = np.asarray(line.get_xydata(), float)
    logs = np.log(points[(np.isfinite(points) & (points > 0)).all(axis=1)])
    if len(logs) < 2:
        return ""
    run, rise = logs[-1] - logs[0]
    return f"slope {rise / run:.2f}"


def _reaches_the_edge(axes: Axes, label: CurveLabel) -> bool:
    """If not, a leader would point at nothing."""
    if math.isnan(label.y) or label.x is None:
        return not math.isnan(label.y)
    left, right, end = axes.xaxis.get_transform().transform([*axes.get_xlim(), label.x])
    return bool((end - left) / (right - left) > _NEAR_THE_EDGE)


def _write_beside(axes: Axes, labels: Sequence[CurveLabel], height: float) -> None:
    """Each text goes as near its curve's end as the others allow."""
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(axes.get_ylim())
    ends = [(scale.transform([label.y])[0] - low) / (high - low) for label in labels]
    ordered = sorted(zip(np.nan_to_num(ends).clip(0, 1), labels, strict=True), key=lambda pair: pair[0])
    sizes = np.array([room_needed([label]) / height for _, label in ordered])
    # Less the room that the texts below it take, the places must merely rise: an isotonic regression.
    room = np.cumsum(sizes) - sizes / 2
    places = isotonic_regression(np.array([end for end, _ in ordered]) - room).x
    for place, (end, label) in zip(places.clip(0, max(1.02 - sizes.sum(), 0)) + room, ordered, strict=True):
        if _reaches_the_edge(axes, label):
            leader = Polygon([(0.975, end), (1.03, place)], closed=False, color=style.GREY, linewidth=0.3)
            axes.add_artist(leader).set(transform=axes.transAxes, clip_on=False)
        # A sample of the curve tells those that coincide apart, also in grey.
        sample = DrawingArea(_SAMPLE, 0)
        look: dict[str, Any] = {"markevery": [1], "markersize": 3.6, "linewidth": 1}
        sample.add_artist(Line2D([0, _SAMPLE / 2, _SAMPLE], [0, 0, 0], **label.sample, **look))
        text = TextArea(
            label.text, textprops={"weight": "bold"} if label.bold else None, multilinebaseline=True
        )
        entry = HPacker(children=[sample, text], sep=3, align="center")
        placing: dict[str, Any] = {"box_alignment": (0, 0.5), "frameon": False, "pad": 0}
        axes.add_artist(AnnotationBbox(entry, (1.045, place), xycoords="axes fraction", **placing))
