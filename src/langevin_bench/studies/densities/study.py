"""Histograms over the true density, and traces, on one-dimensional targets."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.config.study import Count, Planner
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.resumable import sample
from langevin_bench.quadrature import coordinate_law
from langevin_bench.quantities.stationary import AtOneStep, EnsembleSizes, brief, score_row
from langevin_bench.sampling.named import sampled_start
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

_BINS = 61


class DensitiesStudy(AtOneStep):
    trace_steps: Count
    """The length of the one chain whose trace is drawn."""
    trace_start: float
    """Where that chain starts."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        return self.cells_of(measure, planner, trace={"steps": self.trace_steps, "start": self.trace_start})

    def summary(self, tables: Tables) -> pd.DataFrame:
        return brief(tables["distances"])


def measure(
    target: Target,
    algorithm: Algorithm,
    step_size: float,
    seeds: list[int],
    ensemble: dict[str, Any],
    trace: dict[str, Any],
) -> Tables:
    if len(target.coordinates) != 1:
        raise UnsupportedError(
            f"This study draws one dimension, and {target.name} has {len(target.coordinates)}."
        )
    law = coordinate_law(structure(target))
    low, high = law.quantile([1e-4, 1 - 1e-4])
    edges = np.linspace(low - 0.3 * (high - low), high + 0.3 * (high - low), _BINS + 1)
    named = target.to_named_scale(edges[:, None])[:, 0]
    run = EnsembleSizes(**ensemble).sample(target, algorithm, step_size, seeds)
    survivors = run.draws[~run.diverged][..., 0]
    # Dividing by all the draws leaves the mass of diverged chains missing, as it is.
    weights = np.broadcast_to(run.draw_weights / run.diverged.size, survivors.shape)
    ends = np.sort([named[:-1], named[1:]], axis=0)
    histogram = {
        "step_size": step_size,
        "left": ends[0],
        "right": ends[1],
        "density": np.histogram(survivors, edges, weights=weights)[0] / (ends[1] - ends[0]),
        "true_density": np.diff(law.cdf(edges)) / (ends[1] - ends[0]),
    }
    start = sampled_start(trace["start"], target)
    path = sample(target, algorithm, step_sizes=[step_size], chains=1, thin=1, **trace | {"start": start})
    positions = np.append(trace["start"], target.to_named_scale(path.draws).ravel())
    return {
        "densities": pd.DataFrame(histogram),
        "distances": score_row(target, run, 0)["summary"],
        "traces": pd.DataFrame({"iteration": np.arange(len(positions)), "x": positions}),
    }
