"""Drivers over any kernel, and their noise."""

from langevin_bench.sampling.chains import Batch, prepare, sample
from langevin_bench.sampling.run import Run

__all__ = ["Batch", "Run", "prepare", "sample"]
