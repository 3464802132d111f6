"""One panel of a sweep's figure: its curves, with what was fitted to each."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from langevin_bench.plotting import style
from langevin_bench.plotting.curves import draw_curve
from langevin_bench.plotting.direct_labels import CurveLabel
from langevin_bench.plotting.scores import doubt_mark
from langevin_bench.studies.sweep.bounds import draw_bounds
from langevin_bench.studies.sweep.view import Curve, Facet, View

_LINES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 3)))
_MODEL: dict[str, Any] = {"color": style.GREY, "linewidth": 2.6, "alpha": 0.4, "zorder": 1, "gid": "key"}


def draw_panel(axes: Axes, view: View, rows: pd.DataFrame, facet: Facet, direct: bool) -> list[CurveLabel]:
    """Returns the curves' texts. With `direct` these name the curves, and no legend does."""
    labels = []
    view.x_axis.set_up(axes)
    if rows.empty:
        axes.set_visible(False)
        return []
    for place, curve in enumerate(view.curves):
        if (own := view.on_curve(rows, curve)).empty:
            continue
        look, x = _look(view, place), view.x_axis.places(own)
        if not view.x_axis.is_numeric:
            x = x + 0.6 * ((place + 0.5) / len(view.curves) - 0.5)
        last, end = draw_curve(axes, own, x, look)
        if "fitted" in own and view.is_fitted and own.fitted.notna().any():
            model = own.fitted.set_axis(x).sort_index().dropna()
            axes.plot(model.index, model, label=r"Fit of $C(1 - ch)^k$ and a floor", **_MODEL)
        if not direct:
            _legend_entries(axes, view, curve, look)
        names = dict.fromkeys(filter(None, (view.hue.text(curve[0]), view.style.text(curve[1]))))
        found = _finding(axes, view, own, facet, curve, in_words=direct or len(view.curves) == 1)
        label = CurveLabel(", ".join(names) if direct else "", end, look, found, x=last)
        if label.text:
            labels.append(label)
    return labels + draw_bounds(axes, view, facet, direct)


def _look(view: View, place: int) -> dict[str, Any]:
    (hue, line), count = view.curves[place], len(view.curves)
    look, index = view.hue.look(hue), view.style.levels.index(line)
    if not view.x_axis.is_numeric:
        # No line joins names, so the marker shows the style.
        marker = {"marker": style.series(index)["marker"]} if view.style.variables else {}
        return look | {"linestyle": "", "markersize": 4.4} | marker
    # Later markers are smaller, so that curves which coincide all show.
    size = 5 - 2.2 * place / (count - 1) if count > 1 else 3.8
    return look | {"linestyle": _LINES[index % len(_LINES)], "markersize": size}


def _legend_entries(axes: Axes, view: View, curve: Curve, look: dict[str, Any]) -> None:
    both = view.hue.variables == view.style.variables
    if view.hue.variables:
        key: dict[str, Any] = look if both else look | {"linestyle": "-"}
        axes.plot([], [], label=view.hue.text(curve[0]), **key)
    if view.style.variables and not both:
        key = {"linestyle": look["linestyle"], "marker": "" if view.x_axis.is_numeric else look["marker"]}
        axes.plot([], [], label=view.style.text(curve[1]), color=style.GREY, **key)


def _finding(axes: Axes, view: View, rows: pd.DataFrame, facet: Facet, curve: Curve, in_words: bool) -> str:
    if rows.value.isna().all():
        return "not measured"
    if view.fits is None or not view.is_fitted:
        return ""
    if (rows.high == 0).all() and (rows.low == 0).all():
        return "exactly 0"
    if (found := view.on_curve(view.in_facet(view.fits, facet), curve)).empty:
        return ""
    fit = found.iloc[0]
    if "rate" in fit:
        if pd.isna(fit.rate):
            return "no rate"
        slowest = f"\nslowest mode {fit.exact_rate:.2f}" if pd.notna(fit.exact_rate) else ""
        return f"$c$ = {_interval(fit.rate, fit.rate_low, fit.rate_high)}{doubt_mark(axes, fit)}{slowest}"
    if not (np.isfinite(fit.low) or np.isfinite(fit.high) or np.isfinite(fit.order)):
        return "no order"
    return "order " * in_words + _interval(fit.order, fit.low, fit.high) + doubt_mark(axes, fit)


def _interval(value: float, low: float, high: float) -> str:
    middle, least, most = (
        f"{round(x, 2) + 0:.2f}".replace("inf", "∞").replace("-", "\N{MINUS SIGN}")
        for x in (value, low, high)
    )
    if math.isnan(value):
        return f"≥ {least}" if math.isinf(high) else f"≤ {most}" if math.isinf(low) else f"{least} to {most}"
    return middle if least == most else f"{middle} [{least}, {most}]"
