"""Score ensembles against exact draws, each metric beside what an exact sample would score."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import positive_numbers, whole_number
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.core.progress import progress_bar
from langevin_bench.metrics.circle import circular_moments
from langevin_bench.metrics.line import random_directions
from langevin_bench.metrics.measures import (
    METRICS,
    MOMENT_ERRORS,
    WASSERSTEIN_ORDERS,
    MeanAndSd,
    Method,
    SummarisedSample,
    choose_method,
    distance,
    moment_error,
)
from langevin_bench.metrics.samples import Floats, Sample, as_floats, as_sample, power_mean
from langevin_bench.metrics.scores import Scores, SeedScore, summarise

_SLOW_NUMBERS = 2**19


def reference_size(size: int, seeds: int) -> int:
    """The reference draws to supply for `seeds` ensembles of `size` points. More would not be compared."""
    return size * max(seeds, 2)


def score(
    samples: ArrayLike,
    reference_draws: ArrayLike,
    weights: ArrayLike | None = None,
    effective_size: ArrayLike | None = None,
    **settings: Any,
) -> Scores:
    """Score (seed, n, dim) samples once. `settings` are those of `Scorer`, which suits repeated use."""
    return Scorer(reference_draws, **settings).score(samples, weights, effective_size)


class Scorer:
    """Scores samples against exact draws, and gives each metric beside what an exact sample would score.

    That score is the noise floor. It is simulated once for each size, so keep one Scorer for each target.
    Each seed meets its own block of the draws, so the spread over seeds includes the reference's noise.

    Args:
        reference_draws: Independent exact draws, (m, dim). Supply `reference_size(n, seeds)` of them. Fewer
            give a higher floor, and under twice the sample's effective size are refused.
        metrics: Any of `w1`, `w2`, `energy`, `mean_error` (in reference sds), `sd_error` and
            `second_moment_error` (both relative). The last three are root mean squares over the coordinates.
        moments: The exact (mean, sd) of each coordinate. Without them, those of the block stand in.
        period: Makes every coordinate an angle on a circle of this length. In one dimension W1 is then exact
            along the circle, and W2 within about 0.1%. In more, both use chords and are lower bounds. Means
            and sds are circular, and `second_moment_error` is left out.
        exact_limit: Above one dimension, larger samples are compared along random lines, so that W1 and W2
            are lower bounds.
        projections: The number of those lines.
        replicates: The number of exact samples behind each floor.
        seed: Fixes the lines, the blocks and the replicates.
    """

    def __init__(
        self,
        reference_draws: ArrayLike,
        metrics: Sequence[str] = METRICS,
        *,
        moments: tuple[ArrayLike, ArrayLike] | None = None,
        period: float | None = None,
        exact_limit: int = 512,
        projections: int = 64,
        replicates: int = 48,
        seed: int = 0,
    ) -> None:
        if isinstance(metrics, str) or not metrics:
            raise InputError(f"metrics must be a list of names from: {', '.join(METRICS)}.")
        for metric in metrics:
            if metric not in METRICS:
                raise InputError(f"Unknown metric '{metric}'. {suggestion(metric, METRICS)}")
        self._exact_limit = whole_number("exact_limit", exact_limit, 0, None)
        self._replicates = whole_number("replicates", replicates, 8)
        self._seed = whole_number("seed", seed, 0, None)
        projections = whole_number("projections", projections)
        self._period = None if period is None else float(positive_numbers("period", period).item(0))
        # E x^2 is not a property of a law on a circle.
        self.metrics = tuple(m for m in dict.fromkeys(metrics) if not (period and m == "second_moment_error"))
        if not self.metrics:
            raise InputError("Angles have no second_moment_error. Use mean_error and sd_error.")
        self._pool = as_sample(reference_draws, None, "The reference").points
        size, dim = self._pool.shape
        constant = np.flatnonzero(np.ptp(self._pool, axis=0) == 0)
        if len(constant) and set(metrics) & set(MOMENT_ERRORS):
            raise InputError(
                f"Coordinate {constant[0]} of the reference is constant: no relative error exists."
            )
        self._truth = None if moments is None else _as_moments(moments, dim)
        self._origin = self._pool[0]
        if self._period is not None:
            self._origin, dim = circular_moments(self._pool, None, self._period)[0], 2 * dim
        self._directions = random_directions(projections, dim, self._seed) if dim > 1 else np.ones((1, 1))
        self._order = np.random.default_rng([self._seed, 0]).permutation(size)
        self._pool_moments = self._summarised(Sample(self._pool)).moments
        self._blocks: dict[int, list[SummarisedSample]] = {}
        self._floors: dict[tuple[int, int, int], Floats] = {}

    def score(
        self, samples: ArrayLike, weights: ArrayLike | None = None, effective_size: ArrayLike | None = None
    ) -> Scores:
        """Score an ensemble of points for each seed.

        Args:
            samples: Shape (seed, n, dim). A row that is not finite is a diverged chain. The metrics describe
                the other rows, and `diverged_share` stands beside them.
            weights: Shape (seed, n). The floor is then that of an exact sample as large as their ESS.
            effective_size: For draws along a chain, their ESS: a number, or one for each seed. Like that for
                weights, this floor is approximate.

        Returns:
            Each metric for each seed, and its summary over the seeds.
        """
        points = self._as_samples(samples)
        seeds, n, _ = points.shape
        masses = None if weights is None else as_floats(weights, "weights")
        if masses is not None and masses.shape != (seeds, n):
            raise InputError(f"weights must have shape {(seeds, n)}, (seed, n); it has {masses.shape}.")
        limits = as_floats(n if effective_size is None else effective_size, "effective_size")
        if limits.shape not in ((), (seeds,)) or not (limits > 0).all():
            raise InputError("effective_size must be a positive number, or one for each seed.")
        limits = np.broadcast_to(np.minimum(limits, n), seeds)
        if (
            len(self._pool) < reference_size(max(2, math.ceil(limits.max())), 2)
            or len(self._pool) < 2 * seeds
        ):
            raise InputError(
                f"{len(self._pool):,} reference draws are too few for a noise floor. Supply at least twice "
                f"the effective size of a sample, and ideally {reference_size(n, seeds):,}."
            )

        blocks = self._reference_blocks(n, seeds)
        rows = [
            row
            for i in range(seeds)
            for row in self._score_seed(
                i, points[i], None if masses is None else masses[i], limits[i], blocks[i]
            )
        ]
        summary = [
            summarise([r for r in rows if r.metric == name], self._replicates) for name in self.metrics
        ]
        return Scores(rows, summary)

    def values(self, samples: ArrayLike) -> dict[str, Floats]:
        """Each metric for each seed, as `score` gives it, without the work of the floors."""
        points = self._as_samples(samples)
        seeds, n, _ = points.shape
        table = np.full((seeds, len(self.metrics)), np.nan)
        for row, sample, block in zip(table, points, self._reference_blocks(n, seeds), strict=False):
            if len(alive := sample[np.isfinite(sample).all(axis=1)]) >= 2:
                row[:] = self._measure(self._summarised(Sample(alive)), block, n, self._truth)
        return dict(zip(self.metrics, table.T, strict=True))

    def _as_samples(self, samples: ArrayLike) -> Floats:
        points, dim = as_floats(samples, "samples"), self._pool.shape[1]
        if points.ndim != 3 or points.shape[2] != dim or len(points) == 0 or points.shape[1] < 2:
            raise InputError(
                f"samples must have shape (seed, n, {dim}), with n at least 2, to match the reference; "
                f"it has {points.shape}. For a single sample, pass samples[None]."
            )
        return points

    def _score_seed(
        self, index: int, points: Floats, weights: Floats | None, limit: float, block: SummarisedSample
    ) -> list[SeedScore]:
        n = len(points)
        alive = np.isfinite(points).all(axis=1)
        sample = Sample(points if alive.all() else points[alive])
        if weights is not None and alive.any():
            sample = as_sample(sample.points, weights[alive], f"seed {index}")
        size = float(
            min(limit, len(sample.points) if sample.weights is None else 1 / np.sum(sample.weights**2))
        )
        table = np.full((3, len(self.metrics)), np.nan)
        if len(sample.points) >= 2:
            table[0] = self._measure(self._summarised(sample), block, n, self._truth)
            table[1:] = self._floor(max(size, 2.0), len(block.sample.points), n)
        share = float(np.mean(~alive))
        rows = []
        for metric, (value, floor, floor_sd) in zip(self.metrics, table.T.tolist(), strict=True):
            method = self._method(metric, n)
            chords = self._period is not None and method == "transport"
            lower_bound = (method == "sliced" or chords) and metric in WASSERSTEIN_ORDERS
            rows.append(SeedScore(metric, index, value, share, size, floor, floor_sd, method, lower_bound))
        return rows

    def _method(self, metric: str, n: int) -> Method:
        # By the nominal size, so that losing chains never changes what a column means.
        return choose_method(metric, n, self._pool.shape[1], self._exact_limit, self._period is not None)

    def _summarised(self, sample: Sample) -> SummarisedSample:
        return SummarisedSample(sample, self._directions, self._origin, self._period)

    def _measure(
        self, own: SummarisedSample, block: SummarisedSample, n: int, truth: MeanAndSd | None
    ) -> list[float]:
        return [
            moment_error(metric, own.moments, truth or block.moments, self._period)
            if metric in MOMENT_ERRORS
            else distance(metric, self._method(metric, n), own, block)
            for metric in self.metrics
        ]

    def _reference_blocks(self, n: int, seeds: int) -> list[SummarisedSample]:
        size = min(n, len(self._pool) // max(seeds, 2))
        if len(self._blocks.get(size, [])) < seeds:
            parts = self._order[: size * seeds].reshape(seeds, size)
            self._blocks = {size: [self._summarised(Sample(self._pool[part])) for part in parts]}
        return self._blocks[size]

    def _floor(self, size: float, block_size: int, n: int) -> Floats:
        """The floors and their sds, (2, metric), interpolated between sizes a factor of sqrt(2) apart."""
        rung = math.floor(2 * math.log2(n / size))
        upper = min(math.ceil(n * 2 ** (-rung / 2)), len(self._pool) - block_size)
        lower = max(2, math.ceil(n * 2 ** (-(rung + 1) / 2)))
        if size >= upper or lower >= upper:
            return self._simulated_floor(upper, block_size, n)
        share = min(1.0, (size**-0.5 - upper**-0.5) / (lower**-0.5 - upper**-0.5))
        above, below = (self._simulated_floor(rung_size, block_size, n) for rung_size in (upper, lower))
        return (1 - share) * above + share * below

    def _simulated_floor(self, size: int, block_size: int, n: int) -> Floats:
        key = size, block_size, n
        if key not in self._floors:
            rng = np.random.default_rng([self._seed, 1, *key])
            values = np.empty((self._replicates, len(self.metrics)))
            is_slow = size * self._pool.shape[1] > _SLOW_NUMBERS
            with progress_bar("Noise floors", self._replicates, is_slow) as advance:
                for row in values:
                    row[:] = self._replicate(rng, *key)
                    advance(1)
            mean = values.mean(axis=0)
            sd = np.array([power_mean(column, 2) for column in (values - mean).T])
            self._floors[key] = np.stack([mean, sd * math.sqrt(len(values) / (len(values) - 1))])
        return self._floors[key]

    def _replicate(self, rng: np.random.Generator, size: int, block_size: int, n: int) -> list[float]:
        """The metrics of one exact sample: two disjoint parts of the pool are independent."""
        chosen = rng.choice(len(self._pool), size + block_size, replace=False)
        own, block = (self._summarised(Sample(self._pool[part])) for part in np.split(chosen, [size]))
        if self._truth is None:
            return self._measure(own, block, n, None)
        # Against the exact moments, the pool's own error would be common to all replicates. A resample
        # stands to the pool as an exact sample does to the truth.
        own.moments = self._summarised(Sample(self._pool[rng.integers(len(self._pool), size=size)])).moments
        return self._measure(own, block, n, self._pool_moments)


def _as_moments(moments: tuple[ArrayLike, ArrayLike], dim: int) -> MeanAndSd:
    parts = [as_floats(part, "moments") for part in moments]
    valid = len(parts) == 2 and all(part.shape in ((), (dim,)) and np.isfinite(part).all() for part in parts)
    if not valid or parts[1].min() <= 0:
        raise InputError(f"moments must be (mean, sd), each a number or of shape ({dim},), with sd positive.")
    return MeanAndSd(*(np.broadcast_to(part, dim) for part in parts))
