"""Sampling a chain's stationary law, at equal time k h for every step size, and scoring it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import Schema
from langevin_bench.config.study import Count, Planner, Positive
from langevin_bench.kernels import Algorithm
from langevin_bench.metrics import METRICS
from langevin_bench.metrics.circle import embedded
from langevin_bench.pipeline.cell import Cell, Measure, Tables, build, lead_with
from langevin_bench.pipeline.resumable import sample
from langevin_bench.pipeline.study import Study
from langevin_bench.quantities.reference_scorer import shared_scorer
from langevin_bench.sampling import Run
from langevin_bench.targets import Target

_SETTLED_Z = 4.5


class EnsembleSizes(Schema):
    """Each chain gives `draws` draws, `spacing` apart in time k h, after a time `burn_in`."""

    chains: Count
    """The number of chains for each seed."""
    burn_in: Positive
    """The time k h before the first draw."""
    spacing: Positive
    """The time k h between draws."""
    draws: Count
    """The number of draws from each chain."""

    def scaled(self, budget: Budget) -> dict[str, float]:
        return {
            "chains": budget.scale_chains(self.chains),
            "burn_in": self.burn_in * budget.length,
            "spacing": self.spacing,
            "draws": max(budget.scale_length(self.draws), 4),
        }

    def sample(
        self,
        target: Target,
        algorithm: Algorithm,
        step_size: float,
        seeds: Sequence[int],
    ) -> Run:
        burn_in, thin = (max(round(time / step_size), 1) for time in (self.burn_in, self.spacing))
        return sample(
            target,
            algorithm,
            step_sizes=[step_size],
            seeds=seeds,
            chains=self.chains,
            steps=burn_in + thin * self.draws,
            burn_in=burn_in,
            thin=thin,
            moments=False,
        )


class AtOneStep(Study):
    """A study that samples each of its pairs at a single step size, and reports on the named scale."""

    step_size: Positive
    """The step size of every algorithm."""
    ensemble: EnsembleSizes
    """How much to sample. Lengths are in time k h, so that a small step is not mistaken for a biased one."""

    def cells_of(self, measure: Measure, planner: Planner, **settings: Any) -> Iterator[Cell]:
        sizes = {"seeds": planner.budget.seed_list, "ensemble": self.ensemble.scaled(planner.budget)}
        for target, algorithm in planner.pairs(self):
            yield Cell.of(
                measure, target=target, algorithm=algorithm, step_size=self.step_size, **sizes, **settings
            ).tagged(target_label=build(target).label)


def has_settled(draws: np.ndarray, period: float | None = None) -> bool:
    """False if, across the chains of (chain, draw, dim), x or x^2 still drifts between the two halves.

    An angle counts by its sine and cosine.
    """
    half, draws = draws.shape[1] // 2, embedded(draws, period)
    centred = draws - draws.mean(axis=(0, 1))
    with np.errstate(all="ignore"):
        powers = np.concatenate([centred, centred**2, np.mean(centred**2, -1, keepdims=True)], axis=-1)
        change = powers[:, half:].mean(axis=1) - powers[:, :half].mean(axis=1)
        return bool(
            np.all(np.abs(change.mean(axis=0)) <= _SETTLED_Z * change.std(axis=0) / len(change) ** 0.5)
        )


def score_row(target: Target, run: Run, row: int, metrics: Sequence[str] = METRICS) -> Tables:
    """Score the pooled draws of one step size: `summary` by metric, and `seeds` by metric and seed.

    A chain that diverges is left out whole, and its share stands beside every metric.
    """
    draws, diverged = target.to_named_scale(run.draws[row].astype(float, copy=False)), run.diverged[row]
    seeds, chains, count, _ = draws.shape
    scorer, alive = shared_scorer(target, chains * count, seeds), draws[~diverged]
    tables = scorer.score_chains(draws, run.draw_weights[row], diverged, run.seeds.tolist(), metrics)
    facts = {
        "stuck_share": run.stuck[row].mean(),
        "settled": len(alive) > 1 and has_settled(alive, target.period),
    }
    tables["summary"] = tables["summary"].assign(**facts)
    return {name: lead_with(table, step_size=run.step_sizes[row]) for name, table in tables.items()}


def brief(summary: pd.DataFrame) -> pd.DataFrame:
    """The W1 rows of a summary, in few enough columns for a terminal."""
    columns = ["target", "algorithm", "step_size", "mean", "stderr", "floor", "at_floor", "diverged_share"]
    return summary[summary.metric == "w1"][columns].rename(columns={"mean": "w1"})
