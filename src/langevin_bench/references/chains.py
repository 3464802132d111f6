"""Draws from Markov chains are certified only if they pass these checks.

- The rank-normalised R-hat is under 1.01 in every coordinate. An angle counts by its sine and cosine. A
  failure usually means separate modes, or no finite integral.
- The bulk ESS of each coordinate, and of its distance from the mean, is at least 60% of the kept draws. A
  failure means slow mixing: rescale or reparametrise.
- No trajectory diverges after the warm-up. A failure means a narrow neck, or a wall.
- For NUTS in up to 128 dimensions, the draws in the cores of the 16 heaviest modes agree with the masses that
  importance sampling finds, at a level of 1e-6. A failure means that every chain left a narrow mode.

Thinning rises until the first three pass, up to 256 for Gibbs and 48 for NUTS. The draws are then shuffled,
so that disjoint subsets serve for noise floors.
"""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from langevin_bench import metrics
from langevin_bench.metrics.circle import embedded
from langevin_bench.references.record import Certificate, Reference, ReferenceMoments

RHAT_LIMIT = 1.01
ESS_SHARE = 0.6
"""The least effective sample size, as a share of the draws, in the worst coordinate."""
_AIMED_CORRELATION = 0.15
_DISCARDED = 5
_NUMBERS_AT_ONCE = 2**20


class Chains(Protocol):
    """Several chains past their warm-up, started far apart."""

    method: str
    count: int
    most_thinning: int
    divergences: int

    def advance(self, draws: int, thinning: int) -> np.ndarray:
        """The next draws, (count, draws, dim), with `thinning` steps from one to the next."""
        ...


class GibbsChains:
    """`Chains` whose positions `_x`, (count, dim), are all redrawn by `_sweep`."""

    method = "gibbs"
    most_thinning = 256
    divergences = 0
    count: int
    _x: np.ndarray

    def _sweep(self) -> None:
        raise NotImplementedError

    @np.errstate(all="ignore")
    def advance(self, draws: int, thinning: int) -> np.ndarray:
        result = np.empty((self.count, draws, self._x.shape[1]))
        for index in range(draws):
            for _ in range(thinning):
                self._sweep()
            result[:, index] = self._x
        return result


@np.errstate(over="ignore", invalid="ignore")
def certify(
    chains: Chains,
    dim: int,
    size: int,
    rng: np.random.Generator,
    report: Callable[[float], None] = lambda draws: None,
    period: float | None = None,
) -> Reference:
    """Run the chains at rising thinning until they pass, or until it is plain that they will not."""
    # R-hat is a maximum over coordinates, so its noise needs longer chains in high dimension.
    length = max(math.ceil(size / chains.count), 256 if dim <= 100 else 512)
    thinning, draws, piece = 1, np.empty((chains.count, length, dim)), max(_NUMBERS_AT_ONCE // dim, 1)

    def fill(first: int) -> None:
        for part in np.split(draws[:, first:], range(piece, length - first, piece), axis=1):
            part[:] = chains.advance(part.shape[1], thinning)
            report(size * part.shape[1] / length)

    fill(0)
    while True:
        total = chains.count * length
        finite = bool(np.isfinite(draws).all())
        columns = np.array_split(draws, math.ceil(draws.size / (4 * _NUMBERS_AT_ONCE + total)), axis=2)
        columns = [part for part in columns if part.size]
        ess = min(least_ess(embedded(part, period)) for part in columns) if finite else 0.0
        independent = ess >= ESS_SHARE * total
        factor = _further_thinning(ess / total)
        last = chains.divergences > 0 or thinning * factor > chains.most_thinning
        if independent or last:
            rhats = (metrics.rhat(embedded(part, period)).max() for part in columns)
            rhat = float(np.max(list(rhats))) if finite else math.inf
            if rhat < RHAT_LIMIT or last:
                break
        thinning *= factor
        kept = draws[:, ::-factor][:, ::-1][:, _DISCARDED:]
        draws[:, : kept.shape[1]] = kept
        report(size * (kept.shape[1] / length - 1))
        fill(kept.shape[1])

    failures = []
    if not finite:
        failures.append("The chains ran off to infinity: exp(-U) may have no finite integral.")
    elif not rhat < RHAT_LIMIT:
        failures.append(
            "Chains from different starts disagree: the target may have separate modes, whose weights "
            "they cannot tell, or no finite integral."
        )
    if finite and not independent:
        failures.append(f"The chains mix too slowly: {total} draws are worth {ess:.0f} independent ones.")
    if chains.divergences:
        failures.append("Some trajectories diverged, so a narrow region or a wall may be under-explored.")
    measured = {"chains": chains.count, "thinning": thinning, "rhat": rhat, "ess": round(ess)}
    certificate = Certificate(chains.method, measured | {"divergences": chains.divergences}, tuple(failures))
    flat = draws.reshape(total, dim)
    worth = math.nan if failures else min(ess, total)
    return Reference(
        certificate,
        flat[rng.permutation(total)[:size]],
        ReferenceMoments.of_draws(flat, worth, worth),
        exact=False,
    )


def least_ess(draws: np.ndarray) -> float:
    """Over coordinates, and over position and spread: a chain that jumps from side to side mixes only one."""
    spread = np.abs(draws - draws.mean(axis=(0, 1)))
    return float(np.nan_to_num(np.minimum(metrics.ess(draws), metrics.ess(spread))).min())


def _further_thinning(share: float) -> int:
    """The thinning that makes a first-order autoregression with this ESS share nearly independent."""
    correlation = np.clip((1 - share) / (1 + share), 0.01, 1 - 1e-9)
    return max(2, math.ceil(math.log(_AIMED_CORRELATION) / math.log(correlation)))
