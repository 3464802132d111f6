"""The records that scoring returns, and the rule that says whether a score is at its noise floor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from langevin_bench.metrics.measures import Method
from langevin_bench.metrics.samples import Floats, power_mean

_CONFIDENCE = 0.99
_FLOOR_SKEWNESS = 2.0


@dataclass(frozen=True)
class SeedScore:
    """One metric of one seed's surviving points. `value` is NaN if fewer than 2 survive.

    `floor` and `floor_sd` are the mean and spread of the metric for an exact sample of `effective_size`.
    """

    metric: str
    seed_index: int
    value: float
    diverged_share: float
    effective_size: float
    floor: float
    floor_sd: float
    method: Method
    lower_bound: bool


@dataclass(frozen=True)
class Summary:
    """One metric over the seeds that have a value.

    Attributes:
        metric: Its name.
        mean, sd, stderr: Over the seeds. The last two are NaN for a single seed.
        seeds: The number of those seeds.
        diverged_share: The share of chains left out because they diverged.
        floor, floor_sd: The mean and sd of the metric for an exact sample of the same size.
        at_floor: No chain diverged, and a one-sided test at a nominal 1% finds the mean no higher than the
            floor. In simulations with 200 Gaussian points and 1 to 8 seeds, 0 to 3% of exact samples failed
            it. In high dimension, passing says little.
        method: How the metric was computed.
        lower_bound: Whether the value is only a lower bound on the metric.
    """

    metric: str
    mean: float
    sd: float
    stderr: float
    seeds: int
    diverged_share: float
    floor: float
    floor_sd: float
    at_floor: bool
    method: Method
    lower_bound: bool


@dataclass(frozen=True)
class Scores:
    """Two tidy tables, each ready for `pandas.DataFrame`. `scores["w2"]` is one row of the summary."""

    by_seed: list[SeedScore]
    summary: list[Summary]

    def __getitem__(self, metric: str) -> Summary:
        return {row.metric: row for row in self.summary}[metric]

    def values(self, metric: str) -> Floats:
        """The values of one metric, (seed,)."""
        return np.array([row.value for row in self.by_seed if row.metric == self[metric].metric])


def summarise(rows: Sequence[SeedScore], replicates: int) -> Summary:
    """Summarise one metric over seeds, given how many replicates its floors rest on."""
    scored = [(row.value, row.floor, row.floor_sd) for row in rows if not np.isnan(row.value)]
    count = len(scored)
    share = float(np.mean([row.diverged_share for row in rows]))
    mean = sd = stderr = floor = floor_sd = np.nan
    at_floor = False
    if scored:
        values, floors, spreads = np.array(scored).T
        mean, floor, floor_sd = float(values.mean()), float(floors.mean()), power_mean(spreads, 2)
        if count > 1 and np.isfinite(mean):
            stderr = power_mean(values - mean, 2) / (count - 1) ** 0.5
            sd = stderr * count**0.5
        complete = share == 0 and count == len(rows)
        at_floor = complete and mean <= max(floor + _margin(count, replicates) * floor_sd, 0.0)
    metric, method, lower_bound = rows[0].metric, rows[0].method, rows[0].lower_bound
    return Summary(metric, mean, sd, stderr, count, share, floor, floor_sd, at_floor, method, lower_bound)


def _margin(seeds: int, replicates: int) -> float:
    """How many floor sds the mean of exact samples may lie above the estimated floor.

    Distances between exact samples have a long right tail, so Student's one-sided quantile gets the
    Cornish-Fisher term for the skewness of a mean.
    """
    from scipy.special import stdtrit

    quantile = stdtrit(replicates - 1, _CONFIDENCE)
    skewed = quantile + (quantile**2 - 1) / 6 * _FLOOR_SKEWNESS / np.sqrt(seeds)
    return float(skewed * np.sqrt(1 / seeds + 1 / replicates))
