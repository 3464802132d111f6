"""The words that say where a sweep's curves were measured: above each panel, and under the x-axis."""

import textwrap

from langevin_bench.plotting.labels import as_text, printed_length
from langevin_bench.plotting.symbols import axis_title
from langevin_bench.quantities.schema import CONFIG_GROUPS
from langevin_bench.studies.sweep.channels import describe, key_column, variables_of
from langevin_bench.studies.sweep.view import Facet, View


def panel_title(view: View, facet: Facet, room: int) -> list[str]:
    """Lines for the facet, and for the algorithm and target where no channel names them."""
    rows, named = view.in_facet(view.table, facet), {*view.hue.variables, *view.style.variables, view.x}
    groups = [group for group in ("algorithm", "target", "annealing") if group in rows and group not in named]
    configs = [describe(rows, group, view.table) for group in groups if rows[group].notna().all()]
    if groups[:1] == ["algorithm"] and len(configs) > 1:
        configs[0] += " on"
    lines = [" ".join(configs)] if printed_length(" ".join(configs)) <= room else configs
    lines = [line if "$" in line else textwrap.fill(line, room) for line in lines]
    # The y-axis names the quantity, unless the panels share one axis among several.
    silent = (*CONFIG_GROUPS, *(["quantity"] if view.plot.sharey in (None, False) else []))
    faceted = [name for name in (*view.row.variables, *view.col.variables) if name not in silent]
    others = ", ".join(filter(None, (describe(rows, name, view.table) for name in faceted)))
    return [line[:1].upper() + line[1:] for line in (*lines, others) if line]


def x_title(view: View) -> str:
    """It also gives the axes that have one value throughout."""
    title = as_text(view.plot.xlabel) if view.plot.xlabel else axis_title(view.x)
    shown = {view.x}.union(*(channel.variables for channel in (view.row, view.col, view.hue, view.style)))
    fixed = [
        describe(view.table.dropna(subset=name), name, view.table)
        for name in variables_of(view.table, view.sweep)
        if name not in {*shown, *CONFIG_GROUPS, "quantity"}
        and view.table[key_column(view.table, name)].nunique() == 1
    ]
    if not fixed:
        return title
    return f"{title}, at {' and '.join(filter(None, (', '.join(fixed[:-1]), fixed[-1])))}"
