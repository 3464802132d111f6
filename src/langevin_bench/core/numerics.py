"""Array functions that the packages share. Some replace textbook forms that overflow, or fail at a kink."""

import math
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Side = Literal["least_norm", "left", "right"]
"""Which subgradient to take at a kink."""

_Points = TypeVar("_Points", Array, np.ndarray)


@jax.custom_jvp
def norm(x: Array) -> Array:
    """The Euclidean norm of all of `x`. Finite whenever the answer is, and with gradient 0 at 0."""
    x = jnp.asarray(x, dtype=jnp.result_type(x, 1.0))
    if x.size == 1:
        return jnp.abs(x).reshape(())
    # Two independent sums are faster than scaling by the largest entry, which takes two passes in a row.
    shrink = 2.0 ** (-5 * jnp.finfo(x.dtype).maxexp // 8)
    plain, shrunk = jnp.sum(x * x), jnp.sum((x * shrink) ** 2)
    fits = jnp.isfinite(plain)
    return jnp.sqrt(jnp.where(fits, plain, shrunk)) * jnp.where(fits, 1, 1 / shrink).astype(x.dtype)


@norm.defjvp
def _norm_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (x,), (dx,) = primals, tangents
    length = norm(x)
    return length, jnp.sum(x * (1 / jnp.where(length > 0, length, 1)) * dx)


@jax.custom_jvp
def logcosh(x: Array) -> Array:
    """log cosh x, finite whenever the answer is."""
    return jnp.abs(x) + jnp.log((1 + jnp.exp(-2 * jnp.abs(x))) / 2)


logcosh.defjvps(lambda dx, _, x: jnp.tanh(x) * dx)


def sign(x: Array, side: Side = "least_norm") -> Array:
    """A subgradient of |x|: at 0 it is 0, -1 or +1 for `least_norm`, `left` and `right`."""
    at_zero = {"least_norm": 0.0, "left": -1.0, "right": 1.0}[side]
    return jnp.where(x == 0, at_zero, jnp.sign(x))


def absolute(x: Array, side: Side = "least_norm") -> Array:
    """|x|, whose derivative at 0 is the chosen subgradient. That of `jnp.abs` is always 1."""
    return x * sign(jax.lax.stop_gradient(x), side)


def wrap(x: _Points, period: float | None) -> _Points:
    """The point of [-period/2, period/2) that is at `x` on the circle; `x` itself with no period."""
    return x if period is None else x - period * x.__array_namespace__().floor(x / period + 0.5)


def log_sphere_area(dim: int) -> float:
    """The log of the area of the unit sphere in R^dim, 2 pi^(dim/2) / Gamma(dim/2)."""
    return math.log(2) + dim / 2 * math.log(math.pi) - math.lgamma(dim / 2)


def dense(matrix: np.ndarray) -> np.ndarray:
    """The (dim, dim) form of a matrix that may be held as its diagonal."""
    return np.diag(matrix) if matrix.ndim == 1 else matrix


def diagonal_of(matrix: np.ndarray) -> np.ndarray:
    """The diagonal, (dim,), of a matrix that may be held as just that."""
    return matrix if matrix.ndim == 1 else np.diag(matrix)


def in_batches(function: Callable[[np.ndarray], Any], rows: np.ndarray, batch: int) -> Any:
    """Apply a compiled function to `rows` in padded batches of one size, so that it compiles once."""
    padded = np.empty((len(rows) + -len(rows) % batch, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)], padded[len(rows) :] = rows, rows[-1:]
    results = [function(padded[start : start + batch]) for start in range(0, len(padded), batch)]
    return jax.tree.map(lambda *parts: np.concatenate(list(map(np.asarray, parts)))[: len(rows)], *results)
