"""The part f of a potential that samplers differentiate."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench import syntax
from langevin_bench.formula import Formula
from langevin_bench.numerics import Side
from langevin_bench.pytree import Pytree


def _leaf(value: Any) -> Any:
    return np.asarray(value, dtype=float) if np.ndim(value) else float(value)


class Potential(Pytree):
    """A function of one point, of shape (dim,). Subclasses are pytrees whose leaves are their data."""

    def value(self, x: Array) -> Array:
        raise NotImplementedError

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        """The gradient, or at a kink the subgradient on that `side`."""
        return jax.grad(self.value)(x)


@dataclass(frozen=True)
class FormulaPotential(Potential):
    """A formula in `x`, `dim` and `params`. `shape_params` are whole numbers that set shapes or powers."""

    formula: Formula = field(metadata={"static": True})
    params: dict[str, Any] = field(default_factory=dict)
    shape_params: tuple[tuple[str, int], ...] = field(default=(), metadata={"static": True})

    @classmethod
    def of(cls, text: str, params: Mapping[str, Any] | None = None) -> "FormulaPotential":
        """Other values of the `params` need no new compilation, unless they set a shape or a whole power."""
        formula, params = Formula(text), params or {}
        fixed = {name for name in syntax.shape_variables(text) if isinstance(params.get(name), int)}
        free = formula.variables.intersection(params) - fixed
        return cls(
            formula,
            {name: _leaf(params[name]) for name in free},
            tuple((name, params[name]) for name in sorted(fixed)),
        )

    def value(self, x: Array, side: Side = "least_norm") -> Array:
        names = {**self.params, **dict(self.shape_params), "x": x, "dim": x.size}
        return jnp.asarray(self.formula(names, side), dtype=x.dtype)

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        return jax.grad(self.value)(x, side)


class _ByIdentity:
    """Keeps a function's compiled code to one target: its globals may change before the next is made."""

    def __init__(self, function: Callable[..., Array]) -> None:
        self.function = function


@dataclass(frozen=True)
class FunctionPotential(Potential):
    """A user's JAX function, called as `function(x, **params)`."""

    source: _ByIdentity = field(metadata={"static": True})

    @classmethod
    def of(
        cls, function: Callable[..., Array], params: Mapping[str, Any] | None = None
    ) -> "FunctionPotential":
        arguments = {
            name: _leaf(value) if np.ndim(value) else value for name, value in (params or {}).items()
        }
        return cls(_ByIdentity(functools.partial(function, **arguments)))

    def value(self, x: Array) -> Array:
        return jnp.asarray(self.source.function(x), dtype=x.dtype)
