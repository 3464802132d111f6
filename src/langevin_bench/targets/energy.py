"""U = smooth + penalty, in the form that compiled code takes as an argument."""

from dataclasses import dataclass

import jax
from jax import Array

from langevin_bench.core.numerics import Side
from langevin_bench.core.precision import in_float64
from langevin_bench.core.pytree import Pytree
from langevin_bench.targets.penalties import Penalty
from langevin_bench.targets.potentials import Potential


@dataclass(frozen=True)
class Energy(Pytree):
    """The oracles of a target, each for one point of shape (dim,)."""

    smooth: Potential
    penalty: Penalty | None = None

    def value(self, x: Array) -> Array:
        smooth = self.smooth.value(x)
        return smooth if self.penalty is None else smooth + self.penalty.value(x)

    def subgradient(self, x: Array, side: Side = "least_norm") -> Array:
        smooth = self.smooth.gradient(x, side)
        return smooth if self.penalty is None else smooth + self.penalty.subgradient(x, side)

    def envelope_gradient(self, x: Array, smoothing: Array | float, side: Side = "least_norm") -> Array:
        """The gradient of U with its penalty replaced by the Moreau envelope."""
        smooth = self.smooth.gradient(x, side)
        return smooth if self.penalty is None else smooth + self.penalty.envelope_gradient(x, smoothing)

    @in_float64
    def operations(self, dim: int) -> float:
        """The arithmetic in one value of U, as XLA counts it. A loop counts once."""
        counts = jax.jit(Energy.value).lower(self, jax.ShapeDtypeStruct((dim,), float)).cost_analysis() or {}
        return max(counts.get("flops", 0), 1)

    def is_cheap(self, dim: int) -> bool:
        """Whether a short run takes less time than compiling it: up to 10,000 operations."""
        return self.operations(dim) <= 10_000

    def scaled(self, beta: float) -> "Energy":
        return Energy(self.smooth.scaled(beta), self.penalty and self.penalty.scaled(beta))

    def prox(self, x: Array, scale: Array | float) -> Array:
        return x if self.penalty is None else self.penalty.prox(x, scale)
