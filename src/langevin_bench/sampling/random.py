"""Random numbers as a pure function of an address.

`jax.random` numbers its draws by their place in an array, so a result would change with the batch around it.
Here the address is the counter of Philox-2x32-10 (Salmon, Moraes, Dror and Shaw 2011), and the seed its key.
"""

import functools

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy.special import ndtri

_LOW = np.uint64(0xFFFFFFFF)
_MULTIPLIER = np.uint64(0xD256D193)
_KEY_INCREMENT = np.uint64(0x9E3779B9)

# The quantile table has 2^10 cells in each halving of the tail probability, from 2^-33 up to 1/2.
_CELL_BITS = 10
_SPARE_BITS = 23 - _CELL_BITS
_FIRST_CELL = int(np.float32(2.0**-33).view(np.int32)) >> _SPARE_BITS

# For float64 there are 2^8 nodes in each halving, from 2^-53 up to 1/2.
_NODE_BITS = 8
_BITS_PAST_NODE = 52 - _NODE_BITS
_FIRST_NODE = int(np.float64(2.0**-53).view(np.int64)) >> _BITS_PAST_NODE


def philox(key: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """Two random 32-bit words from a 32-bit key and two 32-bit counter words; arguments broadcast."""
    # Staying in 64-bit lanes saves a conversion in each round.
    key, first, second = (jnp.asarray(word, jnp.uint64) for word in (key, first, second))
    for _ in range(10):
        product = (first & _LOW) * _MULTIPLIER
        first, second = (product >> 32) ^ key ^ second, product
        key = key + _KEY_INCREMENT
    return first.astype(jnp.uint32), second.astype(jnp.uint32)


@functools.cache
def _quantile_table() -> np.ndarray:
    """The quantile at the left of each cell, and its change over the cell, as one word to read at once."""
    cells = np.arange(_FIRST_CELL, _FIRST_CELL + (32 << _CELL_BITS) + 2, dtype=np.int32)
    edges = -ndtri((cells << _SPARE_BITS).view(np.float32).astype(float)).astype(np.float32)
    left, rise = (part.view(np.uint32).astype(np.uint64) for part in (edges[:-1], np.diff(edges)))
    return left | (rise << np.uint64(32))


def normal32(word: Array) -> Array:
    """A float32 normal by inverse CDF: within 1e-6 of the exact quantile, and at most 6.34 in size.

    The bits of the tail probability, as a float, index a table that is finer where the quantile is steeper.
    """
    tail = ((word >> 1).astype(jnp.int32).astype(jnp.float32) + 0.5) * np.float32(2.0**-32)
    bits = lax.bitcast_convert_type(tail, jnp.int32)
    cell = ((bits >> _SPARE_BITS) - _FIRST_CELL).astype(jnp.uint32)
    within = (bits & (2**_SPARE_BITS - 1)).astype(jnp.float32) * np.float32(2.0**-_SPARE_BITS)
    entry = jnp.asarray(_quantile_table()).at[cell].get(mode="promise_in_bounds")
    left, rise = (
        lax.bitcast_convert_type(half.astype(jnp.uint32), jnp.float32) for half in (entry, entry >> 32)
    )
    size = left + within * rise
    return jnp.where(word & 1 == 1, size, -size)


def uniform32(word: Array) -> Array:
    """A float32 uniform strictly inside (0, 1)."""
    uniform = ((word >> 1).astype(jnp.int32).astype(jnp.float32) + 0.5) * np.float32(2.0**-31)
    return jnp.minimum(uniform, np.float32(1 - 2.0**-24))


def uniform64(high: Array, low: Array) -> Array:
    """A float64 uniform strictly inside (0, 1), from 52 bits."""
    return (high.astype(float) * 2.0**20 + (low >> 12).astype(float) + 0.5) * 2.0**-52


@functools.cache
def _node_table() -> tuple[np.ndarray, np.ndarray]:
    """The quantile at each node, and its slope."""
    nodes = np.arange(_FIRST_NODE, _FIRST_NODE + (52 << _NODE_BITS) + 1, dtype=np.int64)
    quantiles = ndtri((nodes << _BITS_PAST_NODE).view(float))
    return quantiles, np.sqrt(2 * np.pi) * np.exp(quantiles**2 / 2)


def normal64(high: Array, low: Array) -> Array:
    """The normal quantile of `uniform64`, to its last few bits. It is at most 8.2 in size.

    It is the quantile's Taylor series about the nearest node of a table, and so needs no logarithm. The first
    term that is left out is under 1e-17 of the result.
    """
    uniform = uniform64(high, low)
    tail = jnp.minimum(uniform, 1 - uniform)
    node = (lax.bitcast_convert_type(tail, jnp.int64) + (1 << _BITS_PAST_NODE - 1)) >> _BITS_PAST_NODE
    row = (node - _FIRST_NODE).astype(jnp.uint64)
    x, slope = (jnp.asarray(column).at[row].get(mode="promise_in_bounds") for column in _node_table())
    t = slope * (tail - lax.bitcast_convert_type(node << _BITS_PAST_NODE, jnp.float64))
    square = x * x
    series = 7 / 120 + square * (46 / 120 + square * (24 / 120))
    for coefficient in (x * (7 / 24 + square * (6 / 24)), 1 / 6 + square * (2 / 6), x / 2, 1):
        series = coefficient + t * series
    return jnp.where(uniform < 0.5, 1, -1) * (x + t * series)
