"""What a density may hide between the nodes of every mesh, and how that enters the errors of distances.

A law from a mesh is smoothed, and all meshes smooth it alike, so the change between them does not show what
was erased. TV and the divergences are therefore also taken before the smoothing. A law on panels is not
smoothed, and is compared with its polynomials of lower degree. Where such detail could change a distance by
half, only bounds on it are given.
"""

import math
from typing import NamedTuple

import numpy as np

from langevin_bench.laws.law import SAFETY, Bounds
from langevin_bench.laws.marginal import Regularity


class Tabulated(NamedTuple):
    """Masses at the nodes of one rule, with and without smoothing. Under the share `deepest` of its peak, a
    density has no digits."""

    smoothed: np.ndarray
    unsmoothed: np.ndarray
    weights: np.ndarray
    log_other: np.ndarray
    deepest: float


_HIDDEN = {
    Regularity.ALIASED: "the grid does not resolve the density",
    Regularity.JUMPS: "the density may jump between the nodes of a grid",
    Regularity.SPIKES: "the step folds or clips its noise, so the density may be unbounded",
    Regularity.SINGULAR: "the step flattens its noise, so some mass may lie on points or curves",
}


def with_detail(
    found: Bounds,
    unsmoothed: float,
    name: str,
    order: float,
    regularity: Regularity,
    table: Tabulated,
) -> Bounds:
    """A distance of the smoothed law, widened to hold the true law's. `unsmoothed` is its value without."""
    gap = abs(unsmoothed - found.low)
    if regularity > Regularity.SMOOTH and name != "fisher":
        gap += _at_stake(table, name, order, found.low)
    if _may_be_infinite(name, order, regularity):
        found = found._replace(high=math.inf, inexact=_HIDDEN[regularity])
    elif regularity > Regularity.SMOOTH and SAFETY * gap > found.low / 2:
        found = found._replace(inexact=found.inexact or _HIDDEN[regularity])
    return found._replace(rounding=found.rounding + SAFETY * gap)


def with_ripples(found: Bounds, ripples: float) -> Bounds:
    """A Wasserstein distance, widened for detail that moves the law by `ripples` in that distance.

    Meshes can agree by chance on how much that adds. It is of second order, as the moves go both ways.
    """
    if not 0 < ripples < math.inf:
        return found
    return found._replace(rounding=found.rounding + SAFETY * ripples**2 / math.hypot(found.low, ripples))


def _may_be_infinite(name: str, order: float, regularity: Regularity) -> bool:
    if name == "tv" or (name == "renyi" and order < 1):
        return False
    least = {"fisher": Regularity.JUMPS, "renyi": Regularity.SPIKES, "kl": Regularity.SINGULAR}
    return regularity >= least[name]


@np.errstate(all="ignore")
def _at_stake(table: Tabulated, name: str, order: float, value: float) -> float:
    """The mass that smoothing moved, times the most that a unit of mass there adds to the distance."""
    moved = np.abs(table.unsmoothed - table.smoothed)
    if name == "tv":
        return float(moved.sum())
    densities = np.maximum(np.abs(table.unsmoothed), np.abs(table.smoothed)) / table.weights
    logs = np.log(densities) - table.log_other
    if name == "renyi":
        slopes = order / abs(order - 1) * np.exp((order - 1) * (logs - value))
    else:
        slopes = 1 + np.abs(logs)
    held = (densities > table.deepest * densities.max()) & np.isfinite(logs)
    return float(moved[held] @ slopes[held])
