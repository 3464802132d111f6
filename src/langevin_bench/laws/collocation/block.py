"""A kernel as a map of one or two numbers and its noise."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import ndtr, ndtri

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.numerics import in_batches, wrap
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Kernel, Noise
from langevin_bench.kernels.protocol import memory_shape
from langevin_bench.laws.collocation.branches import with_branches
from langevin_bench.laws.law import NoExactLaw
from langevin_bench.targets import probing

BATCH = 2048


class Landing(NamedTuple):
    """Where each of n draws leads, (n, size), the chance that it is accepted, and the branches taken."""

    states: np.ndarray
    acceptance: np.ndarray
    branches: np.ndarray


Map = Callable[[np.ndarray, np.ndarray], Landing]
"""From states, (n, size), and noise, (n, draws)."""


class Shape(NamedTuple):
    """A block has `width` coordinates of `dim`, and so many numbers of memory, normals and uniforms."""

    dim: int
    width: int
    memory: int
    normals: int
    uniforms: int


def _advance(kernel: Kernel, shape: Shape, starting: bool, k: Array, inputs: Array) -> Array:
    """From rows of (x, memory, normals, uniforms), each (dim,), to x, the memory and the acceptance.

    A block of the whole space is given as one column instead.
    """
    x, memory, normal, uniform = jnp.split(inputs, np.cumsum(shape[1:4]))
    x, noise = x.ravel(), Noise(normal.reshape(-1, shape.dim), uniform.ravel())
    first = kernel.first_memory(x, noise)
    if starting:
        parts = [x, *jax.tree.leaves(first), jnp.ones(inputs.shape[1])]
    else:
        memory = jax.tree.map(lambda leaf: memory.reshape(leaf.shape), first)
        x, memory, acceptance = kernel.transition(x, memory, noise, k)
        parts = [x, *jax.tree.leaves(memory), jnp.full(inputs.shape[1], acceptance)]
    return jnp.concatenate([part.reshape(-1, inputs.shape[1]) for part in parts])


@functools.partial(jax.jit, static_argnums=(1, 2))
def _on_rows(kernel: Kernel, shape: Shape, starting: bool, axis: Array, k: Array, rows: Array) -> Array:
    copies = shape.dim // shape.width

    def pick(each: Array) -> Array:
        return each[..., axis] if copies > 1 and each.shape[-1:] == (copies,) else each

    def step(row: Array) -> Array:
        return pick(_advance(kernel, shape, starting, k, jnp.tile(row[:, None], copies))).ravel()

    found, codes = jax.vmap(lambda row: with_branches(step, row, pick))(rows)
    return jnp.column_stack([jnp.clip(jnp.nan_to_num(found, nan=1e100), -1e100, 1e100), codes])


@functools.partial(briefly_compiled, static_argnums=1)
def _on_all_coordinates(kernel: Kernel, shape: Shape, inputs: Array) -> Array:
    def both(each: Array) -> Array:
        return jnp.concatenate(
            [_advance(kernel, shape, first, jnp.asarray(1), each) for first in (True, False)]
        )

    return jax.vmap(both)(inputs)


@dataclass(frozen=True, eq=False)
class Block:
    """The whole chain, or coordinate `axis` of one that treats each coordinate alone.

    A state is the positions, then the memory. Noise is the normals, then the uniforms.
    """

    kernel: Kernel
    shape: Shape
    axis: int = 0
    period: float | None = None
    open_ended: tuple[int, ...] = ()
    """Uniforms that the step is unbounded in, as through a log. Each is drawn as Phi of a normal."""

    @classmethod
    def of(cls, kernel: Kernel, dim: int, width: int, period: float | None) -> "Block":
        """NoExactLaw if the state of `width` coordinates is more than two numbers, or they share a part."""
        scheme, copies = kernel.scheme, dim // width
        memory = [math.prod(leaf.shape) for leaf in jax.tree.leaves(memory_shape(kernel, dim))]
        if copies > 1 and scheme.adjusted:
            raise NoExactLaw(
                "Metropolis accepts all coordinates together, so only its stationary law, the target, is "
                "known."
            )
        if copies > 1 and scheme.uniforms != dim * scheme.in_dim(1).uniforms:
            raise NoExactLaw("Its coordinates share a uniform draw, so they are not independent.")
        if any(size % copies for size in memory):
            raise NoExactLaw("Its coordinates share a memory, so they are not independent.")
        if (size := width + sum(memory) // copies) > 2:
            raise NoExactLaw(f"Its state is {size} numbers here, and a grid holds at most two.")
        shape = Shape(dim, width, size - width, scheme.normals * width, scheme.uniforms // copies)
        return cls(kernel, shape, period=period)

    @property
    def size(self) -> int:
        return self.shape.width + self.shape.memory

    @property
    def is_normal(self) -> np.ndarray:
        """For each draw."""
        draws = np.arange(self.shape.normals + self.shape.uniforms)
        return (draws < self.shape.normals) | np.isin(draws, self.open_ended)

    def with_open_ends(self, positions: np.ndarray) -> "Block":
        """A rule for a uniform converges too slowly at a singular end for its error to show."""
        random, positions = np.random.default_rng(0), positions[:64]
        states = self.start(positions, self.noise(random, len(positions))).states
        noise = self.noise(random, len(states))

        def is_open(draw: int) -> bool:
            held = np.arange(noise.shape[1]) == draw
            levels = (1e-14, 1e-7, 0.2, 0.7, 1 - 1e-7, 1 - 1e-14)
            landed = np.array([self.step(states, np.where(held, u, noise)).states for u in levels])
            low, middle, high = np.median(np.abs(landed[1::2] - landed[::2]), axis=1)
            return bool((np.maximum(low, high) > 1e-2 * middle).any())

        return replace(self, open_ended=tuple(filter(is_open, np.flatnonzero(~self.is_normal).tolist())))

    def noise(self, random: np.random.Generator, count: int) -> np.ndarray:
        normals, uniforms = self.shape.normals, self.shape.uniforms
        noise = np.hstack([random.standard_normal((count, normals)), random.random((count, uniforms))])
        noise[:, self.open_ended] = ndtri(noise[:, self.open_ended])
        return noise

    def quiet(self, count: int) -> np.ndarray:
        """Noise with every draw at its median."""
        return np.tile(np.where(self.is_normal, 0.0, 0.5), (count, 1))

    @functools.cached_property
    @in_float64
    def _on_device(self) -> Kernel:
        return jax.device_put(self.kernel)

    @in_float64
    def _land(self, starting: bool, k: int, states: np.ndarray, noise: np.ndarray) -> Landing:
        compiled = functools.partial(_on_rows, self._on_device, self.shape, starting, self.axis, k)
        rows = np.hstack([states, noise])
        for draw in self.open_ended:
            rows[:, states.shape[1] + draw] = np.minimum(ndtr(noise[:, draw]), 1 - 2**-53)
        found = in_batches(compiled, rows, BATCH)
        return Landing(found[:, :-2], found[:, -2], found[:, -1].astype(np.int64))

    def step(self, states: np.ndarray, noise: np.ndarray, k: int = 0) -> Landing:
        """On a circle the positions are not yet wrapped."""
        return self._land(False, k, states, noise)

    def start(self, states: np.ndarray, noise: np.ndarray) -> Landing:
        """The same positions, with the memory that a chain starts with there."""
        if not self.shape.memory:
            return Landing(states, np.ones(len(states)), np.zeros(len(states), np.int64))
        return self._land(True, 0, states[:, [0, 0]], noise)

    def sample(self, states: np.ndarray, random: np.random.Generator, k: int) -> np.ndarray:
        landed, acceptance, _ = self.step(states, self.noise(random, len(states)), k)
        landed[:, : self.shape.width] = wrap(landed[:, : self.shape.width], self.period)
        return np.where((random.random(len(states)) < acceptance)[:, None], landed, states)

    @in_float64
    def coordinate_groups(self, points: np.ndarray) -> np.ndarray | None:
        """A label for each coordinate, equal where the step is the same. None if it couples them."""
        dim, random = self.shape.dim, np.random.default_rng(0)
        points = points[:: len(points) // 96 + 1]
        others = self.noise(random, points.size).reshape(*points.shape, -1).swapaxes(1, 2)
        memory = random.standard_normal((len(points), self.shape.memory, dim))
        inputs = np.concatenate([points[:, None], memory, others], axis=1)

        def images(rows: np.ndarray) -> np.ndarray:
            return in_batches(functools.partial(_on_all_coordinates, self.kernel, self.shape), rows, 32)

        order, mask = random.permutation(len(points)), random.random((len(points), 1, dim)) < 0.5
        plain, crossed = images(inputs), np.where(mask, inputs, inputs[order])
        if not probing.agree(
            images(crossed), np.where(mask, plain, plain[order]), np.abs(crossed[:, :1])
        ).all():
            return None
        alike = np.nan_to_num(images(np.repeat(inputs[..., :1], dim, axis=2))).reshape(-1, dim)
        mantissas, exponents = np.frexp(alike.T)
        return np.unique(np.hstack([mantissas.round(11), exponents]), axis=0, return_inverse=True)[1]
