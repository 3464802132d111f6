"""A penalty that spares the last coordinates, such as an intercept."""

from dataclasses import dataclass, field

import jax.numpy as jnp
from jax import Array

from langevin_bench.core.numerics import Side
from langevin_bench.targets.penalties.base import Penalty, ProxCertificate


@dataclass(frozen=True)
class Leading(Penalty):
    """g(x) = inner(x[:count]). It is not `separable`, which promises the same term for every coordinate."""

    inner: Penalty
    count: int = field(metadata={"static": True})

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.inner.kind

    @property
    def convex(self) -> bool:  # type: ignore[override]
        return self.inner.convex

    def scaled(self, beta: float) -> Penalty:
        return Leading(self.inner.scaled(beta), self.count)

    def value(self, x: Array) -> Array:
        return self.inner.value(x[: self.count])

    def subgradient(self, x: Array, side: Side = "least_norm") -> Array:
        return jnp.pad(self.inner.subgradient(x[: self.count], side), (0, x.size - self.count))

    def prox(self, x: Array, scale: Array | float) -> Array:
        return jnp.concatenate([self.inner.prox(x[: self.count], scale), x[self.count :]])

    def certify_prox(self, x: Array, scale: Array | float) -> ProxCertificate | None:
        return self.inner.certify_prox(x[: self.count], scale)

    def active_trace(self, x: Array, smoothing: Array | float) -> Array:
        return self.inner.active_trace(x[: self.count], smoothing)

    def lipschitz(self, dim: int) -> float | None:
        return self.inner.lipschitz(self.count)

    def semi_convexity(self) -> float | None:
        return self.inner.semi_convexity()

    def check_dim(self, dim: int) -> None:
        self.inner.check_dim(self.count)
