"""Chains too large to keep: each leaves its running moments, and its path along a few directions."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Kernel, Noise, State
from langevin_bench.kernels.algorithm import row_of
from langevin_bench.sampling import engine, tiles
from langevin_bench.sampling.chains import Batch, with_precision
from langevin_bench.sampling.noise import Lanes, NoiseSource, Stream

_MOST_STEPS_IN_A_CALL = 1024


class Sums(NamedTuple):
    """Of 1, x - origin and its square over the steps so far, weighted by their size; and of acceptances."""

    weight: Any
    first: Any
    second: Any
    accepted: Any

    def since(self, earlier: "Sums") -> "Sums":
        return Sums(*(now - then for now, then in zip(self, earlier, strict=True)))


@jax.jit
def _first_state(kernel: Kernel, x: Array, noise: Noise) -> State:
    return kernel.start(x, Noise(*(part[0] for part in noise)))


def _advance(
    source: NoiseSource,
    kernel: Kernel,
    lanes: Lanes,
    frame: tuple[Array, Array],
    chain: tuple[State, Sums],
    span: Array,
) -> tuple[tuple[State, Sums], Array]:
    (origin, directions), (first, stop) = frame, span

    def step(
        k: Array, noise: Noise, carry: tuple[tuple[State, Sums], Array]
    ) -> tuple[tuple[State, Sums], Array]:
        (state, sums), path = carry
        state, info = kernel.step(state, Noise(*(part[0] for part in noise)), k)
        weight, offset = kernel.at(k + 1).h.astype(float), state.position - origin
        accepted = 1 if info.accepted is None else info.accepted
        sums = Sums(*map(jnp.add, sums, (weight, weight * offset, weight * offset**2, accepted)))
        return (state, sums), path.at[k - first].set(directions @ state.position)

    path = jnp.zeros((_MOST_STEPS_IN_A_CALL, len(directions)))
    return source.loop(step, (chain, path), lanes, Stream.STEPS, first, stop)


class StreamedChains:
    """The chains of a `Batch` with one step size and `tile_size=1`. Their paths are those of `Batch.run`.

    `origin`, (dim,), is near the target, so that variances do not cancel. `directions` is (count, dim).
    """

    @in_float64
    def __init__(self, batch: Batch, origin: np.ndarray, directions: np.ndarray) -> None:
        self._batch, self._source, self.steps = batch, batch.program.noise, 0
        self._frame = jax.device_put((origin, directions))
        self.kernel = row_of(batch.kernels, 0)
        self._chains, self._limits, self._paths = (
            [],
            [],
            [[np.empty((0, len(directions)))] for _ in batch.tiles],
        )
        for tile in batch.tiles:
            x = batch.start.draw(batch.target.energy, tile.lanes, tile.seed_index).astype(self._source.dtype)
            state = _first_state(self._kernel(), x[0, 0], _noise_at_start(self._source, tile.lanes))
            sums = Sums(np.zeros(()), np.zeros(origin.size), np.zeros(origin.size), np.zeros((), int))
            self._chains.append(jax.device_put((jax.tree.map(np.asarray, state), sums)))
            self._limits.append(engine.square_limit(x)[0])
        self.diverged = np.zeros(len(batch.tiles), bool)
        """A chain stops once it is found to have diverged."""

    def _kernel(self) -> Kernel:
        return jax.device_put(with_precision(self.kernel, self._source.dtype))

    @in_float64
    def advance(self, steps: int, report: Callable[[float], None] = lambda steps: None) -> None:
        """Take every chain so many steps further. `report` gets the steps made, as a mean over the chains."""
        target, kernel, end = self._batch.target, self._kernel(), self.steps + steps
        advance = tiles.compiled_for_tiles(_advance, target.dim, "source")
        most = min(tiles.steps_per_call(target, kernel.scheme, 1), _MOST_STEPS_IN_A_CALL)

        def work(tile: tiles.Tile, cancelled: threading.Event) -> None:
            index = tile.place.start
            for first in range(self.steps, end, most):
                stop = min(first + most, end)
                if cancelled.is_set():
                    return
                if not self.diverged[index]:
                    span = np.array([first, stop], np.int32)
                    chain, path = advance(
                        self._source, kernel, tile.lanes, self._frame, self._chains[index], span
                    )
                    self._chains[index] = chain
                    self._paths[index].append(np.array(path)[: stop - first])
                    self.diverged[index] = not _is_sound(kernel, chain[0].position, self._limits[index])
                report((stop - first) / len(self._chains))

        tiles.run_tiles(work, self._batch.tiles)
        self.steps = end

    @property
    def positions(self) -> np.ndarray:
        """(chain, dim)."""
        return np.array([state.position for state, _ in self._chains])

    @property
    def sums(self) -> Sums:
        """Each with a leading axis of chains."""
        return Sums(*map(np.array, zip(*(sums for _, sums in self._chains), strict=True)))

    def paths(self, chains: np.ndarray) -> np.ndarray:
        """Of the chains with these indices, none diverged: (chain, step, direction), from step 1."""
        return np.array([np.concatenate(self._paths[index]) for index in chains])


_is_sound = jax.jit(engine.is_sound)
_noise_at_start = jax.jit(lambda source, lanes: source.at(lanes, Stream.MEMORY, 0), static_argnums=0)
