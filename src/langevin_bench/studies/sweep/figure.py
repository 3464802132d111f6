"""A sweep's figures: pages of panels, with the axes, titles and legend that they share.

- A filled marker is the quantity, and a bar its interval.
- A hollow marker is the quantity among the chains that have not escaped, under `settings.given_survival`.
- An arrow up or down is only a lower or an upper bound. On a log axis, a number that cannot be told from 0 is
  drawn as an upper bound.
- A shaded band holds the quantity somewhere within it.
- A hollow triangle at the foot of a log axis is exactly 0.
- A cross at the top is infinite, or chains diverged.

On a log x-axis, 0 and infinity stand just beyond the other numbers. More than six rows of panels go on in
`<study>_page_2`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from langevin_bench.plotting import style
from langevin_bench.plotting.direct_labels import CurveLabel, label_row, room_needed
from langevin_bench.plotting.labels import wrapped
from langevin_bench.plotting.render import Figures, Tables
from langevin_bench.plotting.scores import emptiest_corner, key_legend
from langevin_bench.plotting.symbols import axis_symbol
from langevin_bench.studies.sweep.channels import MOST_CURVES, assign, preferred
from langevin_bench.studies.sweep.panel import draw_panel
from langevin_bench.studies.sweep.schema import SweepFile, table_name
from langevin_bench.studies.sweep.titles import panel_title, x_title
from langevin_bench.studies.sweep.view import Facet, View
from langevin_bench.studies.sweep.y_axis import finish_y, set_y_scale, within_reach, y_title

_MOST_COLUMNS = 4
_MOST_COLUMNS_OF_ORDERS = 2
_MOST_ROWS = 8


def draw(tables: Tables, study: SweepFile) -> Figures:
    for name, sweep in study.sweeps.items():
        fits = tables.get(table_name(name, "orders"), tables.get(table_name(name, "fits")))
        for figure_name, plot in sweep.plots(name).items() if name in tables else ():
            table = preferred(tables[name], plot)
            x, channels = assign(table, sweep, plot)
            view = View(table, fits, tables.get(table_name(name, "bounds")), sweep, plot, x, **channels)
            for number, figure in enumerate(_pages(view), 1):
                yield figure_name if number == 1 else f"{figure_name}_page_{number}", figure


def _pages(view: View) -> Iterator[Figure]:
    facets, columns = view.facets, len(view.col.levels)
    most = _MOST_COLUMNS_OF_ORDERS if _has_findings(view) and not view.row.variables else _MOST_COLUMNS
    zeros: list[Facet] = []
    if view.plot.col_wrap or columns > most:
        facets = [facet for facet in facets if len(view.in_facet(view.table, facet))]
        zeros = [facet for facet in facets if _is_all_zero(view.in_facet(view.table, facet))]
        zeros = zeros if len(zeros) < len(facets) else []
        facets = [facet for facet in facets if facet not in zeros]
        columns = min(view.plot.col_wrap or most, columns)
    pages = math.ceil(len(facets) / (columns * _MOST_ROWS))
    each = columns * math.ceil(len(facets) / (columns * pages))
    for first in range(0, len(facets), each):
        yield _page(view, facets[first : first + each], columns, zeros if first == 0 else [])


def _has_findings(view: View) -> bool:
    """Whether each panel has several curves with a fitted number, which take room beside it."""
    return view.is_fitted and len(view.curves) > 1


def _is_all_zero(rows: pd.DataFrame) -> bool:
    return bool(((rows.low == 0) & (rows.high == 0)).all())


def _page(view: View, facets: Sequence[Facet], columns: int, zeros: Sequence[Facet]) -> Figure:
    rows, curves = math.ceil(len(facets) / columns), len(view.curves)
    direct = view.x_axis.is_numeric and curves <= MOST_CURVES + 2
    direct &= columns <= _MOST_COLUMNS_OF_ORDERS or not _has_findings(view)
    height = min(
        (2.6, 2.6 if rows == 1 else 2.1, 2.1, 1.7)[min(columns, 4) - 1], (style.PAGE_HEIGHT - 0.8) / rows
    )
    figure, grid = style.panels(rows, columns)
    for axes in grid.flat[len(facets) :]:
        axes.remove()
    panels = dict(zip(facets, grid.flat, strict=False))
    groups = _sharing_y(view, facets, columns)
    labels: dict[Facet, list[CurveLabel]] = {}
    for group in groups:
        sharing = {facet: panels[facet] for facet in group}
        labels |= _draw_sharing_y(figure, view, sharing, direct, one_title=len(groups) == 1 and rows > 2)
    beside = {facet: [label for label in own if label.name] for facet, own in labels.items()}
    margins = columns if direct and _has_findings(view) else any(beside.values())
    common, titles = _titles(view, panels, columns, (104 - 17 * margins) // columns if columns > 1 else 46)
    for place, (facet, axes) in enumerate(panels.items()):
        nameless = [label for label in labels[facet] if not label.name]
        if curves == 1:
            titles[place] = [*titles[place], *(label.text for label in nameless)]
        elif nameless:
            key_legend(axes, [(label.sample, label.text) for label in nameless], loc=emptiest_corner(axes))
        axes.set_title("\n".join(titles[place]))
        axes.tick_params(labelbottom=place + columns >= len(facets))
    around = 0.2 + 0.14 * max(sum(line.count("\n") + 1 for line in lines) for lines in titles)
    height = max(height, max(map(room_needed, beside.values())) + around)
    width = style.TWO_COLUMNS if columns > 1 else style.ONE_COLUMN_WITH_NAMES if margins else style.ONE_COLUMN
    figure.set_size_inches(width, rows * height + 0.5)
    for first in range(0, len(facets), columns):
        row = facets[first : first + columns]
        label_row([panels[facet] for facet in row], [beside[facet] for facet in row], height - around - 0.1)
    title = (f"{common}. " if common else "") + x_title(view)
    if view.shows_orders and not direct and curves > 1:
        title += f". The numbers are orders in {axis_symbol(view.x)}"
    if zeros:
        names = (", ".join(filter(None, (view.row.text(row), view.col.text(col)))) for row, col in zeros)
        title += f". Exactly 0, and not drawn: {', '.join(names)}"
    if columns > 1:
        figure.supxlabel(wrapped(title, 110))
    else:
        panels[facets[-1]].set_xlabel(wrapped(title, 46))
    style.legend_above(figure)
    return figure


def _sharing_y(view: View, facets: Sequence[Facet], columns: int) -> list[list[Facet]]:
    """By default, the panels that show the same quantities."""
    groups: dict[Any, list[Facet]] = {}
    for place, facet in enumerate(facets):
        quantities = [
            level[channel.variables.index("quantity")]
            for channel, level in zip((view.row, view.col), facet, strict=True)
            if "quantity" in channel.variables
        ]
        keys = {
            None: tuple(quantities),
            True: (),
            False: place,
            "row": place // columns,
            "col": place % columns,
        }
        groups.setdefault(keys[view.plot.sharey], []).append(facet)
    return list(groups.values())


def _draw_sharing_y(
    figure: Figure, view: View, panels: Mapping[Facet, Axes], direct: bool, one_title: bool
) -> dict[Facet, list[CurveLabel]]:
    rows = pd.concat([view.in_facet(view.table, facet) for facet in panels])
    first, *others = panels.values()
    set_y_scale(first, rows, view.plot.yscale, view.shows_orders)
    for axes in others:
        axes.sharey(first)
    rows = within_reach(rows, log := first.get_yscale() == "log")
    labels = {
        facet: draw_panel(axes, view, view.in_facet(rows, facet), facet, direct)
        for facet, axes in panels.items()
    }
    finish_y(first, rows)
    title = y_title(rows, view.plot.ylabel, log)
    leftmost = min(map(_column, panels.values()))
    for axes in panels.values():
        axes.tick_params(labelleft=_column(axes) == leftmost, which="both")
        axes.set_ylabel(title if _column(axes) == leftmost and not one_title else "")
    if one_title:
        figure.supylabel(title)
    return labels


def _titles(view: View, panels: Mapping[Facet, Axes], columns: int, room: int) -> tuple[str, list[list[str]]]:
    """A line that many panels have in common, and the lines of each that the panel above does not give."""
    titles = [panel_title(view, facet, room) if axes.get_visible() else [] for facet, axes in panels.items()]
    common = ""
    if len(titles) > 2 and all(len(lines) > 1 and lines[0] == titles[0][0] for lines in titles):
        common, titles = titles[0][0], [lines[1:] for lines in titles]
    above = [None] * columns + titles
    return common, [[] if lines == last else lines for lines, last in zip(titles, above, strict=False)]


def _column(axes: Axes) -> int:
    spec = axes.get_subplotspec()
    return spec.colspan.start if spec else 0
