"""Distances between samples, chain diagnostics, scores with noise floors, and rate fits."""

from langevin_bench.metrics.contraction import ContractionFit, fit_contraction
from langevin_bench.metrics.diagnostics import autocorrelation, ess, mean_stderr, rhat, tail_ess
from langevin_bench.metrics.energy import energy_distance
from langevin_bench.metrics.measures import METRICS
from langevin_bench.metrics.rates import RateFit, fit_rate
from langevin_bench.metrics.scorer import Scorer, reference_size, score
from langevin_bench.metrics.scores import Scores, SeedScore, Summary
from langevin_bench.metrics.transport import sliced_wasserstein, wasserstein

__all__ = [
    "METRICS",
    "ContractionFit",
    "RateFit",
    "Scorer",
    "Scores",
    "SeedScore",
    "Summary",
    "autocorrelation",
    "energy_distance",
    "ess",
    "fit_contraction",
    "fit_rate",
    "mean_stderr",
    "reference_size",
    "rhat",
    "score",
    "sliced_wasserstein",
    "tail_ess",
    "wasserstein",
]
