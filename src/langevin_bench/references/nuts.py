"""BlackJAX's No-U-Turn sampler, for targets that allow nothing more exact."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.targets import Energy
from langevin_bench.targets.structure import Structure

_WARM_UP = 400
_DENSE_METRIC_LIMIT = 50
_BLOCK = 128


@jax.jit
def _warm_up(energy: Energy, key: Array, start: Array) -> tuple[Any, dict[str, Array]]:
    import blackjax

    adaptation = blackjax.window_adaptation(
        blackjax.nuts,
        lambda x: -energy.value(x),
        is_mass_matrix_diagonal=start.size > _DENSE_METRIC_LIMIT,
        adaptation_info_fn=lambda *_: None,
    )
    (state, tuning), _ = adaptation.run(key, start, _WARM_UP)
    return state, tuning


@jax.jit
def _advance(
    energy: Energy, tuning: dict[str, Array], state: Any, key: Array, draws: int, thinning: int
) -> tuple[Any, Array, Array]:
    """The new state, a block whose first `draws` rows are draws, and the number of divergences."""
    import blackjax

    kernel = blackjax.nuts(lambda x: -energy.value(x), **tuning)

    def step(index: Array, carry: tuple[Any, Array, Array]) -> tuple[Any, Array, Array]:
        state, block, divergences = carry
        state, info = kernel.step(jax.random.fold_in(key, index), state)
        return state, block.at[index // thinning].set(state.position), divergences + info.is_divergent

    return jax.lax.fori_loop(0, draws * thinning, step, (state, jnp.zeros((_BLOCK, state.position.size)), 0))


def _starts(form: Structure, rng: np.random.Generator) -> np.ndarray:
    """The low points of U that lie farthest apart, and points scattered around the lowest."""
    chosen = [form.anchor]
    for _ in range(3 if form.dim > _DENSE_METRIC_LIMIT else 5):
        distances = np.linalg.norm(form.low_points[:, None] - np.array(chosen), axis=2).min(axis=1)
        chosen.append(form.low_points[distances.argmax()])
    scattered = form.anchor + rng.standard_normal((64, form.dim)) * np.geomspace(3, 1e-3, 64)[:, None]
    return np.concatenate([chosen, scattered[form.values(scattered) < 1e12][:2]])


class Nuts:
    """Chains that are tuned one by one, so that each suits the mode that it starts in."""

    method = "nuts"
    most_thinning = 48

    def __init__(self, form: Structure, rng: np.random.Generator) -> None:
        self._form, self._rng = form, rng
        self._chains = [_warm_up(form.energy, self._key(), start) for start in _starts(form, rng)]
        self.count, self.divergences = len(self._chains), 0

    def _key(self) -> Array:
        return jax.random.key(self._rng.integers(2**62))

    def advance(self, draws: int, thinning: int) -> np.ndarray:
        result = np.empty((self.count, draws, self._form.dim))
        for chain, (state, tuning) in enumerate(self._chains):
            run = functools.partial(_advance, self._form.energy, tuning)
            for first in range(0, draws, _BLOCK):
                wanted = min(_BLOCK, draws - first)
                state, block, divergences = run(state, self._key(), wanted, thinning)
                result[chain, first : first + wanted] = np.asarray(block)[:wanted]
                self.divergences += int(divergences)
            self._chains[chain] = state, tuning
        period = self._form.period
        return (result + period / 2) % period - period / 2 if period else result
