"""Penalties: the nonsmooth part of a potential."""

from langevin_bench.targets.penalties.base import Penalty
from langevin_bench.targets.penalties.l1 import L1

__all__ = ["L1", "Penalty"]
