"""Total variation along a line, with an exact prox."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

from langevin_bench.numerics import Side, absolute, sign
from langevin_bench.targets.penalties.base import Penalty


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class TotalVariation(Penalty):
    """g(x) = weight * sum |x_{i+1} - x_i|."""

    weight: float

    kind = "total_variation"

    def value(self, x: Array) -> Array:
        return self.weight * jnp.sum(absolute(jnp.diff(x)))

    def subgradient(self, x: Array, side: Side = "least_norm") -> Array:
        """`side` chooses the sign of each difference that is 0."""
        return -self.weight * jnp.diff(jnp.pad(sign(jnp.diff(x), side), 1))

    def prox(self, x: Array, scale: Array | float) -> Array:
        return _denoise(x, scale * self.weight)[0]

    def active_trace(self, x: Array, smoothing: Array | float) -> Array:
        return jnp.sum(_denoise(x, smoothing * self.weight)[1] == 0) / smoothing

    def lipschitz(self, dim: int) -> float:
        return self.weight * math.sqrt(max(4 * dim - 6, 0))


def _denoise(x: Array, threshold: Array | float) -> tuple[Array, Array]:
    """The minimiser of |y - x|^2 / 2 + threshold * sum |y_{i+1} - y_i|, and the signs of its dim - 1 jumps.

    As the threshold grows from 0, neighbouring pieces fuse and never part, and a jump keeps the sign that it
    has in x until then (Friedman, Hastie, Hoefling and Tibshirani 2007). So each round levels the pieces for
    the jumps still open, and closes every jump whose sign came out wrong. A round that closes none is the
    last, which takes at most dim rounds for any input.
    """

    def close_jumps(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        jumps = state[1]
        levels = _level_pieces(x + threshold * jnp.diff(jnp.pad(jumps, 1)), jumps != 0)
        wrong = (jumps != 0) & (jumps * jnp.diff(levels) <= 0)
        return levels, jnp.where(wrong, 0, jumps), jnp.any(wrong)

    start = (x, jnp.sign(jnp.diff(x)), jnp.array(True))
    return jax.lax.while_loop(lambda state: state[2], close_jumps, start)[:2]


def _level_pieces(values: Array, is_jump: Array) -> Array:
    """Each value replaced by the mean of its piece."""
    piece = jnp.pad(jnp.cumsum(is_jump), (1, 0))
    totals = jax.ops.segment_sum(values, piece, values.size)
    return totals[piece] / jax.ops.segment_sum(jnp.ones_like(values), piece, values.size)[piece]
