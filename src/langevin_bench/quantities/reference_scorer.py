"""The one way in which draws are scored against a target's reference: by commands, studies and rankings."""

import functools
import math
import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from langevin_bench.metrics import METRICS, Scorer, Scores, ess, reference_size
from langevin_bench.metrics.circle import embedded
from langevin_bench.metrics.measures import MOMENT_ERRORS
from langevin_bench.pipeline.cell import Tables
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.references import Reference
from langevin_bench.references.named import on_named_scale
from langevin_bench.targets import Target

LINES = 32
# Every floor takes dozens of exact samples, so transport between larger ones would take most of a run.
_EXACT_LIMIT = 128
_LEAST_THINNED_DRAWS = 8
_lock = threading.Lock()


class ReferenceScorer:
    """Each seed meets its own share of the reference `draws`, half at most, and is thinned evenly to fit.

    In more than one dimension, samples above 128 points are compared along 32 lines. `moments` are the exact
    mean and sd; where those do not exist, neither do the errors of moments.
    """

    def __init__(
        self,
        draws: np.ndarray,
        moments: tuple[np.ndarray, np.ndarray] | None = None,
        period: float | None = None,
    ) -> None:
        self._pool_size, self._period = len(draws), period
        self._has_moments = moments is None or bool(np.isfinite(moments).all())
        known = moments if self._has_moments else None
        self._scorer = functools.cache(
            functools.partial(
                Scorer, draws, moments=known, period=period, exact_limit=_EXACT_LIMIT, projections=LINES
            )
        )

    @classmethod
    def of(cls, truth: Reference, period: float | None, size: int | None = None) -> "ReferenceScorer":
        """On the first `size` of the reference's draws."""
        if period is not None:  # Its circular moments are those of its draws, and not exact.
            return cls(truth.draws[:size], period=period)
        moments = truth.mean, truth.sd
        # Moments from quadrature are exact, where those of the draws would add their own noise.
        exact = truth.log_z is not None or not np.isfinite(moments).all()
        return cls(truth.draws[:size], moments if exact else None)

    @classmethod
    def named(cls, truth: Reference, target: Target, size: int | None = None) -> "ReferenceScorer":
        """For draws on the target's named scale, from a reference on its sampling scale."""
        if target.is_transformed:  # Its moments are then those of its draws, even with a known log Z.
            truth = replace(on_named_scale(truth, target), log_z=None)
        return cls.of(truth, target.period, size)

    def scorer(self, metrics: Sequence[str] = METRICS) -> Scorer:
        """For samples that already fit, and whose points are taken as independent."""
        return self._scorer(tuple(name for name in metrics if self._has_moments or name not in MOMENT_ERRORS))

    def room(self, seeds: int = 1) -> int:
        """The most points of one seed."""
        return self._pool_size // max(seeds, 2)

    def fitted(self, rows: np.ndarray) -> np.ndarray:
        """Evenly spaced rows of one sample, as many as fit."""
        return rows[:: math.ceil(len(rows) / self.room())]

    def score_points(
        self,
        points: np.ndarray,
        weights: np.ndarray | None = None,
        worth: float = 1.0,
        metrics: Sequence[str] = METRICS,
    ) -> Scores | None:
        """One sample, (n, dim), that counts for `worth` times its weights' ESS. None if too few have any."""
        masses = self.fitted(np.ones(len(points)) if weights is None else weights)
        if np.count_nonzero(masses) < 2:
            return None
        effective = max(worth * masses.sum() ** 2 / np.sum(masses**2), 1)
        return self.scorer(metrics).score(self.fitted(points)[None], masses[None], effective)

    def score_chains(
        self,
        values: np.ndarray,
        weights: np.ndarray,
        diverged: np.ndarray,
        seeds: Sequence[int],
        metrics: Sequence[str] = METRICS,
    ) -> Tables:
        """Chains (seed, chain, draw, dim), with floors that allow for their ESS; `weights` broadcast to them.

        `summary` has a row for each metric and `seeds` one for each metric and seed, unless fewer than two
        points fit. A chain marked in `diverged`, (seed, chain), is left out whole.
        """
        count, chains, length, dim = values.shape
        chains, picked = _thinned(chains, length, self.room(count))
        masses = np.broadcast_to(weights, values.shape[:3])[:, :chains, picked].reshape(count, -1)
        if np.count_nonzero(masses, axis=1).min() < 2:
            return {}
        lost = diverged[:, :chains]
        values = np.where(lost[..., None, None], np.nan, values[:, :chains, picked])
        effective = float(chains)
        if len(picked) > 1 and not lost.all():
            effective = max(_least_ess(embedded(values[~lost], self._period)) / count, chains)
        masses = masses / masses.max(axis=1, keepdims=True)
        evenness = masses.mean(axis=1) ** 2 / np.mean(masses**2, axis=1)
        scores = self.scorer(metrics).score(values.reshape(count, -1, dim), masses, effective * evenness)
        summary, by_seed = pd.DataFrame(scores.summary), pd.DataFrame(scores.by_seed)
        summary["diverged_share"] = diverged.mean()
        summary["at_floor"] &= not diverged.any()
        by_seed.insert(1, "seed", np.asarray(seeds)[by_seed.pop("seed_index")])
        sizes = {"points": masses.shape[1], "effective_size": by_seed.effective_size.mean()}
        return {"summary": summary.assign(**sizes), "seeds": by_seed}


def shared_scorer(target: Target, size: int, seeds: int) -> ReferenceScorer:
    """With room for `seeds` samples of `size` points. An uncertified reference raises `UnsupportedError`."""
    with _lock:
        return _shared_scorer(target, reference_size(size, seeds))


@functools.lru_cache(maxsize=8)
def _shared_scorer(target: Target, size: int) -> ReferenceScorer:
    return ReferenceScorer.named(shared_reference(target, size), target)


def _thinned(chains: int, count: int, most: int) -> tuple[int, np.ndarray]:
    """How many chains, and which of their draws, make at most `most` points, as far apart as they can be."""
    each = min(count, most // chains)
    if each < min(count, _LEAST_THINNED_DRAWS):
        return min(chains, most), np.array([count - 1])
    return chains, np.arange(count)[:: -math.ceil(count / each)][::-1]


def _least_ess(chains: np.ndarray) -> float:
    """Of position and of spread, since a chain that swings from side to side mixes only the first."""
    spread = np.abs(chains - np.median(chains, axis=(0, 1)))
    return float(min(ess(chains).min(), ess(spread).min()))
