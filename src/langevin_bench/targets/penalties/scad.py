"""The smoothly clipped absolute deviation of Fan and Li (2001)."""

import math
from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array

from langevin_bench.core.errors import InputError
from langevin_bench.core.numerics import Side, absolute, sign
from langevin_bench.targets.penalties.base import Penalty, require_weight
from langevin_bench.targets.penalties.scaled import Scaled


@dataclass(frozen=True)
class Scad(Penalty):
    """The slope in |x_i| is `weight` up to |x_i| = weight, and falls to 0 at a * weight.

    It is not convex, and has no prox here.
    """

    weight: float
    a: float = 3.7

    kind = "scad"
    convex = False
    separable = True

    def __post_init__(self) -> None:
        require_weight(self.weight)
        if not self.a > 1:
            raise InputError(f"SCAD needs a > 1, not {self.a!r}.")

    def scaled(self, beta: float) -> Penalty:
        return Scaled(self, beta)

    def value(self, x: Array) -> Array:
        r = jnp.minimum(absolute(x), self.a * self.weight)
        return jnp.sum(self.weight * r - jnp.maximum(r - self.weight, 0) ** 2 / (2 * (self.a - 1)))

    def subgradient(self, x: Array, side: Side = "least_norm") -> Array:
        return sign(x, side) * jnp.clip((self.a * self.weight - jnp.abs(x)) / (self.a - 1), 0, self.weight)

    def lipschitz(self, dim: int) -> float:
        return self.weight * math.sqrt(dim)

    def semi_convexity(self) -> float:
        return 1 / (self.a - 1)

    def kinks(self) -> tuple[float, ...]:
        return tuple(float(self.weight * factor) for factor in (-self.a, -1, 0, 1, self.a))
