"""Chains of BlackJAX's No-U-Turn sampler, with one metric and a step size each.

BlackJAX's window adaptation is not used: it does not pool chains, and it would compile NUTS a second time,
which takes longer than most runs of it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.sampling.adaptation import HAMILTONIAN
from langevin_bench.targets import Energy

_DENSE_METRIC_LIMIT = 50


class StoppingRule(NamedTuple):
    """A chain stops after so many draws, which are `thinning` steps apart."""

    draws: int
    thinning: int = 1


def _advance(
    energy: Energy,
    metric: Array,
    step_size: Array,
    x: Array,
    key: Array,
    window: StoppingRule,
    tune: bool,
    room: int,
) -> tuple[Array, Array, Array, Array]:
    """`x` and then the draws, the number of those, the step size to go on with, and the divergences."""
    from blackjax.adaptation.step_size import dual_averaging_adaptation
    from blackjax.mcmc import nuts

    def log_density(x: Array) -> Array:
        return -energy.value(x)

    kernel = nuts.build_kernel()
    start_tuning, update_tuning, tuned = dual_averaging_adaptation(HAMILTONIAN.rate)

    def step(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        (state, tuning, count, divergences), block = carry
        size = jnp.where(tune, jnp.exp(tuning.log_step_size), step_size)
        moved, info = kernel(jax.random.fold_in(key, count), state, log_density, size, metric)
        after = moved, update_tuning(tuning, info.acceptance_rate), count + 1, divergences + info.is_divergent
        return after, block.at[1 + count // window.thinning].set(moved.position)

    def goes_on(carry: tuple[Any, ...]) -> Array:
        (_, _, count, _), _ = carry
        return count < window.draws * window.thinning

    first = (nuts.init(x, log_density), start_tuning(step_size), 0, 0), jnp.tile(x, (room + 1, 1))
    (_, tuning, count, divergences), block = jax.lax.while_loop(goes_on, step, first)
    step_size = jnp.where(tune & (count > 0), tuned(tuning), step_size)
    return block, jnp.asarray(count // window.thinning), step_size, jnp.asarray(divergences)


_COMPILED = {
    brief: (briefly_compiled if brief else jax.jit)(_advance, static_argnames="room")
    for brief in (False, True)
}


class NutsChains:
    """Chains at `positions`, (chain, dim). No window may have more draws than `room`."""

    def __init__(self, energy: Energy, positions: np.ndarray, rng: np.random.Generator, room: int) -> None:
        self._energy, self._rng, self._room = energy, rng, room
        self._advance = _COMPILED[energy.is_cheap(positions.shape[1])]
        self.positions, self.divergences = np.array(positions, float), 0
        self.step_sizes = np.full(len(positions), 0.1)
        dim = positions.shape[1]
        self._metric = np.eye(dim) if dim <= _DENSE_METRIC_LIMIT else np.ones(dim)

    def warm_up(self, windows: Sequence[StoppingRule]) -> None:
        """Adapt the steps in every window, and fit the metric after each but the last."""
        for window in windows[:-1]:
            paths = self.advance(window, tune=True)
            self._fit_metric([path[(len(path) + 2) // 4 :] for path in paths])
        self.advance(windows[-1], tune=True)
        self.divergences = 0

    def advance(self, window: StoppingRule, tune: bool = False) -> list[np.ndarray]:
        """Each chain's path, (1 + draws, dim), which begins where the chain was."""
        paths = []
        for chain, (x, step_size) in enumerate(zip(self.positions, self.step_sizes, strict=True)):
            key = jax.random.key(self._rng.integers(2**62))
            block, count, self.step_sizes[chain], divergences = self._advance(
                self._energy, self._metric, step_size, x, key, window, tune, self._room
            )
            paths.append(np.asarray(block)[: 1 + int(count)])
            self.divergences += int(divergences)
        self.positions = np.array([path[-1] for path in paths])
        return paths

    def _fit_metric(self, paths: Sequence[np.ndarray]) -> None:
        """The covariance within chains, pooled and shrunk to its diagonal. It ignores gaps between modes."""
        centred = np.concatenate([path - path.mean(axis=0) for path in paths])
        variances = (centred**2).mean(axis=0)
        if not (np.isfinite(variances).all() and variances.all()):
            return
        if self._metric.ndim == 1:
            self._metric = variances
            return
        shrinkage = (len(variances) / (len(variances) + len(centred))) ** 2
        self._metric = (1 - shrinkage) * centred.T @ centred / len(centred) + shrinkage * np.diag(variances)
