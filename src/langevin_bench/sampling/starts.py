"""Where chains start."""

import functools
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from langevin_bench.core.arguments import real_numbers
from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.errors import InputError
from langevin_bench.sampling.noise import Lanes, NoiseSource, Stream
from langevin_bench.targets import Energy, Target

_REDRAWS = 100


@dataclass(frozen=True)
class Start:
    """A law for the first position. `centre` and `spread` have shape (step size, seed, chain, dim)."""

    centre: np.ndarray
    spread: np.ndarray | None = None
    dispersed: bool = False

    @classmethod
    def of(cls, start: Any, target: Target, shape: tuple[int, ...]) -> "Start":
        """Read a number, an array, a Gaussian `{"mean": ..., "sd": ...}`, or None for a dispersed start."""
        if start is not None and not isinstance(start, Mapping):
            return cls(_broadcast("start", start, shape))
        gaussian = gaussian_start(start, target)
        if np.min(real_numbers("start's sd", gaussian["sd"])) < 0:
            raise InputError("The start's sd cannot be negative.")
        mean, sd = (_broadcast(f"start's {key}", gaussian[key], shape) for key in ("mean", "sd"))
        return cls(mean, sd, dispersed=start is None)

    def of_seed(self, index: int) -> "Start":
        own = np.s_[:, index : index + 1]
        return Start(self.centre[own], None if self.spread is None else self.spread[own], self.dispersed)

    def draw(self, energy: Energy, lanes: Lanes, seed_index: np.ndarray) -> np.ndarray:
        """Positions of shape (step size, lane, dim). A chain starts at the same place for every step size."""
        first, last = lanes.chain[[0, -1]].tolist()
        # A slice copies nothing, where the lanes are a range of one seed's chains.
        is_range = seed_index[0] == seed_index[-1] and last - first + 1 == len(seed_index)
        own = np.s_[:, seed_index[0], first : last + 1] if is_range else np.s_[:, seed_index, lanes.chain]
        centre = self.centre[own]
        if self.spread is None:
            return centre
        spread = self.spread[own]
        if self.dispersed:
            return np.broadcast_to(_dispersed(energy, lanes, centre[0], spread[0]), centre.shape)
        return centre + spread * np.asarray(_standard_normals(lanes, centre.shape[-1]))


def gaussian_start(start: Mapping[str, Any] | None, target: Target) -> Mapping[str, Any]:
    """`start` with its keys checked; for None, the target's own start, or else N(0, I)."""
    gaussian = start if start is not None else target.start or {"mean": 0, "sd": 1}
    if set(gaussian) != {"mean", "sd"}:
        raise InputError(f"A Gaussian start has the keys mean and sd, not {list(gaussian)}.")
    return gaussian


def along_first_axis(firsts: Sequence[float], chains: int, dim: int) -> np.ndarray:
    """`chains` starts at each value of the first coordinate, the others 0, as in Brosse et al. (2019)."""
    points = np.zeros((len(firsts) * chains, dim))
    points[:, 0] = np.repeat(firsts, chains)
    return points


def _broadcast(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = real_numbers(name, values)
    chains, dim = shape[-2:]
    if dim == 1 and array.shape == (chains,):
        array = array[:, None]
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(
            f"The {name} has shape {array.shape}. Give one number, a point of shape ({dim},), "
            f"or a point for each chain, ({chains}, {dim})."
        ) from None


@functools.partial(jax.jit, static_argnames="dim")
def _standard_normals(lanes: Lanes, dim: int) -> Array:
    """The N(0, I) draw that each lane's Gaussian start is made from, of shape (lanes, dim)."""
    return NoiseSource(dim, precise=True).at(lanes, Stream.START, 0).normal[:, 0]


@briefly_compiled
def _dispersed(energy: Energy, lanes: Lanes, mean: Array, sd: Array) -> Array:
    """Uniform within 2 sd of the mean, moved inside any constraint, and drawn again where U is not finite."""
    source = NoiseSource(mean.shape[1], uniforms=mean.shape[1], precise=True)

    def project(points: Array) -> Array:
        return jax.vmap(energy.prox, (0, None))(points, sys.float_info.min)

    def attempt(search: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        number, x, settled = search
        share = source.at(lanes, Stream.START, number).uniform
        fresh = mean + sd * (4 * share - 2)
        if energy.penalty is not None and energy.penalty.convex:
            # Not onto a wall: from a corner of k walls, only 2^-k of the proposals are inside at any step.
            high = project(project(mean - 2 * sd) + 4 * sd)
            low = project(high - 4 * sd)
            fresh = project(jnp.where(project(fresh) == fresh, fresh, low + (high - low) * share))
        x = jnp.where(settled[:, None], x, fresh)
        return number + 1, x, jnp.isfinite(jax.vmap(energy.value)(x))

    first = (jnp.int32(0), mean, jnp.zeros(len(mean), bool))
    return lax.while_loop(lambda search: (search[0] < _REDRAWS) & ~search[2].all(), attempt, first)[1]
