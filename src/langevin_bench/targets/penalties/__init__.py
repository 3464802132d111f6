"""Penalties: the nonsmooth part of a potential."""

from langevin_bench.targets.penalties.base import Penalty
from langevin_bench.targets.penalties.box import Box
from langevin_bench.targets.penalties.group import Group
from langevin_bench.targets.penalties.l1 import L1
from langevin_bench.targets.penalties.leading import Leading
from langevin_bench.targets.penalties.piecewise_linear import PiecewiseLinear
from langevin_bench.targets.penalties.scad import Scad
from langevin_bench.targets.penalties.total_variation import TotalVariation
from langevin_bench.targets.penalties.total_variation_2d import TotalVariation2D

PENALTIES: dict[str, type[Penalty]] = {
    penalty.kind: penalty
    for penalty in (L1, Group, TotalVariation, TotalVariation2D, PiecewiseLinear, Box, Scad)
}

__all__ = [
    "L1",
    "PENALTIES",
    "Box",
    "Group",
    "Leading",
    "Penalty",
    "PiecewiseLinear",
    "Scad",
    "TotalVariation",
    "TotalVariation2D",
]
