"""The part f of a potential that samplers differentiate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from langevin_bench.formula import Formula
from langevin_bench.numerics import Side


class Potential:
    """A function of one point, of shape (dim,). Subclasses are pytrees whose leaves are their data."""

    def value(self, x: Array) -> Array:
        raise NotImplementedError

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        """The gradient, or at a kink the subgradient on that `side`."""
        return jax.grad(self.value)(x)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class FormulaPotential(Potential):
    """A formula in `x`, `dim` and `params`. `shape_params` are whole numbers that set shapes or powers."""

    formula: Formula = field(metadata={"static": True})
    params: dict[str, Any] = field(default_factory=dict)
    shape_params: tuple[tuple[str, int], ...] = field(default=(), metadata={"static": True})

    def value(self, x: Array, side: Side = "least_norm") -> Array:
        names = {**self.params, **dict(self.shape_params), "x": x, "dim": x.size}
        return jnp.asarray(self.formula(names, side), dtype=x.dtype)

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        return jax.grad(self.value)(x, side)


class _ByIdentity:
    """Keeps a function's compiled code to one target: its globals may have changed before the next is made."""

    def __init__(self, function: Callable[..., Array]) -> None:
        self.function = function


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class FunctionPotential(Potential):
    """A user's JAX function, called as `function(x, **params)`."""

    source: _ByIdentity = field(metadata={"static": True})
    params: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, function: Callable[..., Array], params: dict[str, Any] | None = None) -> "FunctionPotential":
        return cls(_ByIdentity(function), params or {})

    def value(self, x: Array) -> Array:
        return jnp.asarray(self.source.function(x, **self.params), dtype=x.dtype)
