"""A constraint to a box."""

import math
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.errors import InputError
from langevin_bench.targets.penalties.base import Penalty


@dataclass(frozen=True)
class Box(Penalty):
    """g(x) = 0 where lower <= x_i <= upper for every i, and infinity elsewhere.

    It has a prox, but no subgradient and no Lipschitz constant.
    """

    lower: float = -math.inf
    upper: float = math.inf

    kind = "box"
    separable = True

    def __post_init__(self) -> None:
        if np.ndim(self.lower) or np.ndim(self.upper) or not self.lower < self.upper:
            raise InputError("A box needs one number for each of lower and upper, with lower < upper.")

    def _outside(self, x: Array) -> Array:
        return (x < self.lower) | (x > self.upper)

    def scaled(self, beta: float) -> Penalty:
        return self

    def value(self, x: Array) -> Array:
        return jnp.where(jnp.any(self._outside(x)), jnp.inf, 0).astype(x.dtype)

    def prox(self, x: Array, scale: Array | float) -> Array:
        return jnp.clip(x, self.lower, self.upper)

    def active_trace(self, x: Array, smoothing: Array | float) -> Array:
        return jnp.sum(self._outside(x)) / smoothing

    def log_normaliser(self, dim: int) -> float | None:
        width = self.upper - self.lower
        return dim * math.log(width) if math.isfinite(width) else None

    def kinks(self) -> tuple[float, ...]:
        return tuple(float(edge) for edge in (self.lower, self.upper) if math.isfinite(edge))
