"""The leaderboard's error: the worst of (mean of f - E f)^2 / Var f over a set of test functions f.

The functions are U, and y and (y - E y)^2 for each coordinate y and for the reference's 4 widest and 4
narrowest principal axes. Where Hill's estimate of the tail index of a function is under 2.2, so that its
variance is infinite or nearly so, its y is first clipped to the reference's central 95%. That applies to
Student's law with 3 degrees, and to the funnel. Bounded variables are taken on their sampling scale, and
angles as their sines and cosines.

The error is read at 16 points in each doubling of the calls. A chain that diverges has an infinite error.

The reference has an error of its own, the column `floor`. A draw from a Markov chain counts as half in it.
A target whose floor is over 0.005 is skipped.
"""

import functools
import math
import threading
from dataclasses import dataclass

import jax
import numpy as np
from scipy.special import ndtri

from langevin_bench import metrics
from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.metrics.circle import circular_moments, embedded, unrolled
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.quantities.reference_scorer import ReferenceScorer
from langevin_bench.references.record import MARKOV_WORTH
from langevin_bench.sampling.budgeted import Block, room_for
from langevin_bench.studies.leaderboard import LOW_ERROR
from langevin_bench.targets import Energy, Target

_AXES = 4
_HEAVY_TAIL, _TAIL_SHARE, _CLIPPED = 2.2, 0.01, 0.025
_FIT_SHARE = 8
_CHEAP_NUMBERS, _MOST_GROWTH = 2**21, 4
_ARRIVED = 0.99
_BATCHES = 64
_POINTS_AN_OCTAVE, _FIRST_CALLS = 16, 50
_DISTANCES = ("w2", "energy", "mean_error", "sd_error")
_lock = threading.Lock()


def worst_of(functions: int) -> float:
    """The median of the largest square of so many independent N(0, 1) numbers."""
    return float(ndtri((1 + 0.5 ** (1 / functions)) / 2) ** 2)


def checkpoints(budget: int) -> np.ndarray:
    """The calls at which the error is read: 16 to each doubling, up to the budget."""
    count = max(math.ceil(_POINTS_AN_OCTAVE * math.log2(budget / _FIRST_CALLS)), 1)
    return np.unique(np.ceil(budget * 2.0 ** (-np.arange(count + 1) / _POINTS_AN_OCTAVE)))


def within_walls(points: np.ndarray, box: np.ndarray | None) -> np.ndarray:
    """Where U is read. A chain that smooths the walls goes beyond them, and has not diverged."""
    return points if box is None else np.clip(points, *box)


_potentials = briefly_compiled(jax.vmap(Energy.value, (None, 0)))


class TestFunctions:
    """The test functions of one target, each scaled to have the mean 0 and the variance 1.

    An eighth of the reference chooses them, and the rest gives their means and variances: an axis along
    which some draws happen to be narrow is not so narrow in truth. `floor` is the error that the reference
    itself is expected to have. Where its draws are independent and cheap, it has up to four times `size`.
    """

    __test__ = False

    def __init__(self, target: Target, size: int, chains: int) -> None:
        self._energy, self._period, self._rows = (
            target.energy,
            target.period,
            chains * room_for(chains, target.dim),
        )
        self._box, reference = target.box, shared_reference(target, size)
        if reference.exact and (growth := min(_CHEAP_NUMBERS // (size * target.dim), _MOST_GROWTH)) > 1:
            reference = shared_reference(target, size * growth)
        fit, self.draws = np.split(reference.draws, [len(reference.draws) // _FIT_SHARE])
        self._origin = (
            circular_moments(fit, None, self._period)[0] if self._period else np.median(fit, axis=0)
        )
        self._choose(fit, reference.draws[:size])
        pieces = np.split(self.draws, range(self._rows, len(self.draws), self._rows))
        sums = sum(
            np.stack([(f := self._raw(piece)).sum(axis=0), np.einsum("ij,ij->j", f, f)]) for piece in pieces
        )
        self._mean, square = np.asarray(sums) / len(self.draws)
        self._sd = np.sqrt(square - self._mean**2)
        self.count = int(np.count_nonzero(self._varies))
        self.floor = worst_of(self.count) / (len(self.draws) * (1 if reference.exact else MARKOV_WORTH))
        if self.floor > LOW_ERROR / 2:
            raise UnsupportedError(
                f"The reference of {target.name} has too few draws: its own error is about {self.floor:.2g}."
            )

    @property
    def _varies(self) -> np.ndarray:
        """U is constant on a uniform law."""
        return self._sd > 1e-9 * np.abs(self._mean)

    def _choose(self, fit: np.ndarray, draws: np.ndarray) -> None:
        values = np.concatenate(
            [self.potentials(p) for p in np.split(draws, range(self._rows, len(draws), self._rows))]
        )
        self._level, self.highest = np.median(values), np.quantile(values, _ARRIVED)
        self._value_limits = _limits((values - self._level)[:, None], power=1)
        self._limits = _limits(self._offsets(draws), power=2)
        self._clips = bool(np.isfinite(self._limits).any())
        offsets = np.clip(self._offsets(fit), *self._limits)
        self._centre, self.scales = offsets.mean(axis=0), offsets.std(axis=0)
        axes = (
            np.linalg.eigh(np.atleast_2d(np.cov(offsets.T)))[1] if len(self._centre) > 1 else np.ones((1, 0))
        )
        self._axes = np.delete(axes, np.s_[_AXES:-_AXES], axis=1)

    def _offsets(self, points: np.ndarray) -> np.ndarray:
        return embedded(points, self._period, self._origin) if self._period else points - self._origin

    def potentials(self, points: np.ndarray) -> np.ndarray:
        """U at points (n, dim), in pieces of one size, so that it is compiled once."""
        points = within_walls(points, self._box)
        padded = np.empty((-(-len(points) // self._rows) * self._rows, points.shape[1]))
        padded[: len(points)], padded[len(points) :] = points, points[0]
        pieces = padded.reshape(-1, self._rows, points.shape[1])
        return np.concatenate([_potentials(self._energy, piece) for piece in pieces])[: len(points)]

    def _parts(self, points: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        offsets = self._offsets(points)
        if self._clips:
            np.clip(offsets, *self._limits, out=offsets)
        offsets -= self._centre
        along = offsets @ self._axes
        return [
            np.clip((values - self._level)[:, None], *self._value_limits),
            offsets,
            offsets**2,
            along,
            along**2,
        ]

    def _raw(self, points: np.ndarray) -> np.ndarray:
        return np.hstack(self._parts(points, self.potentials(points)))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(n, dim) -> (n, count)."""
        return ((self._raw(points) - self._mean) / np.where(self._varies, self._sd, 1))[:, self._varies]

    def sums(self, points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each chain's weighted sums of the functions, (chain, count), and U at the draws, (draw, chain)."""
        flat = points.reshape(-1, points.shape[-1])
        values = self.potentials(flat)
        parts = (part.reshape(*weights.shape, -1).swapaxes(0, 1) for part in self._parts(flat, values))
        sums = np.hstack([(weights.T[:, None] @ part)[:, 0] for part in parts])
        centred = sums - weights.sum(axis=0)[:, None] * self._mean
        return centred[:, self._varies] / self._sd[self._varies], values.reshape(weights.shape)

    def distances(self, kept: np.ndarray) -> dict[str, np.ndarray]:
        """W2, the energy distance and the errors of means and sds of (chain, draw, dim), in sds."""
        scales = self.scales[: kept.shape[-1]]
        own, pool = (
            (unrolled(x, self._origin, self._period) - self._origin) / scales
            for x in (kept, self.draws[: max(len(kept), 2) * kept.shape[1]])
        )
        return ReferenceScorer(pool).scorer(_DISTANCES).values(own)


def _limits(offsets: np.ndarray, power: int) -> np.ndarray:
    """Where to clip each column, (2, columns): nowhere, unless this power of it has a heavy tail."""
    tail = max(int(_TAIL_SHARE * len(offsets)), 2)
    limits = np.tile([[-np.inf], [np.inf]], offsets.shape[1])
    for first in range(0, offsets.shape[1], 64):
        columns = np.ascontiguousarray(offsets[:, first : first + 64].T)
        top = np.partition(np.abs(columns), -tail - 1, axis=1)[:, -tail - 1 :]
        with np.errstate(divide="ignore", invalid="ignore"):
            heavy = power * np.log(top[:, 1:] / top[:, :1]).mean(axis=1) > 1 / _HEAVY_TAIL
        limits[:, first + np.flatnonzero(heavy)] = np.quantile(
            columns[heavy], [_CLIPPED, 1 - _CLIPPED], axis=1
        )
    return limits


_test_functions = functools.lru_cache(maxsize=4)(TestFunctions)


def shared_test_functions(target: Target, size: int, chains: int) -> TestFunctions:
    with _lock:
        return _test_functions(target, size, chains)


@dataclass
class Tally:
    """The running averages of independent chains, which spent `first` calls, (chain,), before any draw.

    A chain that has reached a point where U is not finite has an infinite error from then on.
    """

    functions: TestFunctions
    first: np.ndarray
    budget: int
    draws: int = 0
    """How many draws of each chain to keep, evenly spread over its calls."""

    def __post_init__(self) -> None:
        chains = len(self.first)
        self._spent, self._weights = [np.minimum(self.first, self.budget)], [np.zeros(chains)]
        self._sums, self._delivered = [np.zeros((chains, self.functions.count))], list(self._spent)
        self._kept = np.full((chains, self.draws, self.functions.draws.shape[1]), np.nan)
        self.diverged, self.arrival = np.zeros(chains, bool), np.full(chains, np.inf)

    @np.errstate(all="ignore")
    def add(self, block: Block) -> None:
        points, weights, spent, delivered = block
        delivered = spent if delivered is None else delivered
        if not (used := weights > 0).all():
            points = np.where(used[..., None], points, self.functions.draws[0])
        sums, values = self.functions.sums(points, weights)
        self.diverged |= ~np.isfinite(values).all(axis=0) | ~np.isfinite(sums**2).all(axis=1)
        arrived = np.where(used & (values <= self.functions.highest), delivered, np.inf).min(axis=0)
        self.arrival = np.minimum(self.arrival, arrived)
        before, now = self._spent[-1], np.maximum(np.where(used, spent, 0).max(axis=0), self._spent[-1])
        for chain in np.flatnonzero(used.any(axis=0)) if self.draws else ():
            slots = np.arange(*(int(calls[chain] * self.draws // self.budget) for calls in (before, now)))
            rows = np.linspace(0, used[:, chain].sum() - 1, len(slots)).astype(int)
            self._kept[chain, slots] = points[rows, chain]
        self._spent.append(now)
        self._delivered.append(np.maximum(np.where(used, delivered, 0).max(axis=0), self._delivered[-1]))
        self._weights.append(self._weights[-1] + weights.sum(axis=0))
        self._sums.append(np.where(self.diverged[:, None], np.inf, self._sums[-1] + sums))

    @property
    def spent(self) -> np.ndarray:
        return np.maximum(self._spent[-1], self.first)

    @np.errstate(all="ignore")
    def errors(self) -> np.ndarray:
        """At each of the `checkpoints`, (chain, checkpoint). Before a chain's first block it is infinite."""
        worst = np.array([np.abs(sums).max(axis=1) for sums in self._sums])
        logs, grid = 2 * np.log(worst / self._weights), checkpoints(self.budget)
        errors = np.full((len(self.first), len(grid)), np.inf)
        has_draws = np.transpose(self._weights) > 0
        for chain, calls in enumerate(np.transpose(self._delivered)):
            if (last := has_draws[chain] & (np.diff(calls, append=np.inf) > 0)).any():
                found = np.interp(np.log(grid), np.log(calls[last]), logs[last, chain], left=np.inf)
                errors[chain] = np.where(np.isnan(found), np.inf, np.exp(found))
        return errors

    @property
    def kept(self) -> np.ndarray:
        """(chain, draw, dim). The draws of the warm-up's share of the calls, and of a lost chain, are NaN."""
        return np.where(self.diverged[:, None, None], np.nan, self._kept)

    def stuck(self) -> np.ndarray:
        last = self._kept[:, self.draws // 2 :]
        return (last == last[:, -1:]).all(axis=(1, 2))

    @np.errstate(all="ignore")
    def ess_per_call(self) -> float:
        """The least over the functions, after tuning. Chains that disagree lower it, and a shared bias not.

        It is the chains' own variance of f over that of their mean, which comes from 64 batches of each.
        """
        weights, sums = np.transpose(self._weights), np.stack(self._sums, axis=1)
        sound = np.flatnonzero(~self.diverged & (weights[:, -1] > 0))
        kept = self._kept[sound].reshape(-1, self._kept.shape[-1])
        if len(kept := kept[np.isfinite(kept).all(axis=1)]) < 2:
            return 0.0
        batches = []
        for chain in sound:
            edges = np.interp(
                np.linspace(0, weights[chain, -1], _BATCHES + 1), weights[chain], range(len(self._spent))
            )
            below = np.minimum(edges.astype(int), len(self._spent) - 2)
            totals = sums[chain, below] + (edges - below)[:, None] * (
                sums[chain, below + 1] - sums[chain, below]
            )
            batches.append(np.diff(totals, axis=0) * _BATCHES / weights[chain, -1])
        ess = self.functions(kept).var(axis=0) / metrics.mean_stderr(np.array(batches)) ** 2
        return float(np.nan_to_num(ess).min() / (self.spent - self.first)[sound].sum())


def projected_calls(errors: np.ndarray, calls: np.ndarray) -> np.ndarray:
    """The calls after which curves of errors, (..., checkpoint), stay under 0.01.

    For a curve that ends above, it is where an error that went on falling like 1 / calls would get there.
    That is beyond the budget, and rises with the final error.
    """
    high = ~(errors < LOW_ERROR)
    last = np.where(high.any(axis=-1), len(calls) - 1 - np.argmax(high[..., ::-1], axis=-1), -1)
    crossing = calls[np.minimum(last + 1, len(calls) - 1)]
    with np.errstate(over="ignore"):
        return np.where(high[..., -1], calls[-1] * errors[..., -1] / LOW_ERROR, crossing)
