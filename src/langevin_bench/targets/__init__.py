"""Targets: potentials, penalties and models of data."""

from langevin_bench.targets.energy import Energy
from langevin_bench.targets.target import Target

__all__ = ["Energy", "Target"]
