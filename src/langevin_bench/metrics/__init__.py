"""Distances between samples, chain diagnostics, scores with noise floors, and rate fits."""

from langevin_bench.metrics.diagnostics import autocorrelation, ess, mean_stderr, rhat, tail_ess
from langevin_bench.metrics.energy import energy_distance
from langevin_bench.metrics.transport import sliced_wasserstein, wasserstein

__all__ = [
    "autocorrelation",
    "energy_distance",
    "ess",
    "mean_stderr",
    "rhat",
    "sliced_wasserstein",
    "tail_ess",
    "wasserstein",
]
