"""The curves in a counter-example's figure: its potential, and the quantity crossing its bound."""

import numpy as np
import pandas as pd

from langevin_bench.claims.edges import line
from langevin_bench.claims.ledger import DecidedClaim
from langevin_bench.claims.search.finding import Finding
from langevin_bench.plotting.symbols import quantity_symbol
from langevin_bench.quantities.schema import quantity_parts, quantity_text
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

_OFFSETS = np.geomspace(1e-7, 1e7, 449)
_HEIGHT = 12.0
_POINTS = 161


def potential(target: Target) -> pd.DataFrame:
    """U along the first axis through a mode, and along the last if that differs."""
    form, parts = structure(target), list[pd.DataFrame]()
    for axis in sorted({0, target.dim - 1}):
        x = form.anchor[axis] + np.concatenate([-_OFFSETS[::-1], [0], _OFFSETS])
        values = form.values_on(form.anchor, [axis], x[:, None])
        low = np.flatnonzero(values < np.nanmin(values) + _HEIGHT)
        ends = x[[max(low[0] - 1, 0), min(low[-1] + 1, len(x) - 1)]]
        left, right = (-target.period / 2, target.period / 2) if target.period else ends
        x = np.linspace(left, right, _POINTS)
        values = form.values_on(form.anchor, [axis], x[:, None])
        section = pd.DataFrame({"position": x, "value": values - np.nanmin(values)})
        if not (parts and np.allclose(parts[0][["position", "value"]], section, 1e-3, 1e-3 * np.ptp(x))):
            parts.append(section.assign(panel="potential", axis=f"x{axis + 1}"))
    return pd.concat(parts)[["panel", "axis", "position", "value"]]


def crossing(decided: DecidedClaim, finding: Finding | None) -> pd.DataFrame:
    """Along the axis on which the claim goes from true to false. An order's bound is a line of its slope."""
    decisive, outcomes = decided.decision.decisive, decided.decision.outcomes
    assert decisive is not None
    if order := decided.claim.order:
        elsewhere = {axis: label for axis, label in decisive.point.place.items() if axis != order.axis}
        curve = sorted(
            (point.at[order.axis], abs(point.measured[decided.claim.quantity.name].value))
            for point in decided.points
            if point.case == decisive.point.case
            and elsewhere.items() <= point.place.items()
            and point.measured
        )
        first, size = curve[-1 if order.end == "small" else 0]
        rows = [
            [order.axis, at, value, size * (at / first) ** decisive.bound, "violated"] for at, value in curve
        ]
    elif finding and finding.crossing:
        rows = finding.crossing
    else:
        lines = {
            axis: [found for found in line(outcomes, decisive, axis) if found.status != "left_out"]
            for axis in decisive.point.at
        }
        axis = max(reversed(lines), key=lambda a: (any(o.status == "holds" for o in lines[a]), len(lines[a])))
        rows = [[axis, found.point.at[axis], found.value, found.bound, found.status] for found in lines[axis]]
    table = pd.DataFrame(rows, columns=["axis", "position", "value", "bound", "status"])
    choice = decided.claim.spec.quantity
    name, argument = quantity_parts(choice)
    return table.assign(
        panel="order" if order else "crossing",
        quantity=quantity_text(choice),
        symbol=quantity_symbol(name, decided.claim.quantity.symbol, argument),
    )
