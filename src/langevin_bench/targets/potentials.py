"""The part f of a potential that samplers differentiate."""

import functools
import math
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError
from langevin_bench.core.formula import Formula
from langevin_bench.core.numerics import Side, absolute
from langevin_bench.core.pytree import Pytree
from langevin_bench.core.traces import checked_trace
from langevin_bench.targets.tracing import intercepted

Layout = tuple[tuple[str, tuple[int, ...]], ...]
"""Names with their shapes. Their entries lie in one row, in this order."""


def split(layout: Layout, rows: Any) -> dict[str, Any]:
    """An array for each name, from rows of shape (..., entries)."""
    parts, first = {}, 0
    for name, shape in layout:
        stop = first + math.prod(shape)
        parts[name], first = rows[..., first:stop].reshape(rows.shape[:-1] + shape), stop
    return parts


def _zero_at_the_apex(gradient: Array, x: Array) -> Array:
    """Autodiff through a square root, as in a norm, gives 0 / 0 at 0. A NaN anywhere else is kept."""
    return jnp.where((x == 0) & jnp.isnan(gradient), 0, gradient)


def _leaf(value: Any) -> Any:
    return np.array(value, dtype=float) if np.ndim(value) else float(value)


def _is_whole(value: Any) -> bool:
    return np.asarray(value).dtype.kind in "iu"


class Potential(Pytree):
    """A function of one point, of shape (dim,). Subclasses are pytrees whose leaves are their data."""

    def value(self, x: Array) -> Array:
        raise NotImplementedError

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        """The gradient, or at a kink the subgradient on that `side`."""
        return jax.grad(self.value)(x)

    def is_finite(self, x: Array) -> Array:
        # The gradient of log x is finite where log x is not, so the value itself has to be looked at.
        return jnp.abs(self.value(x)) < jnp.inf

    def scaled(self, beta: float) -> "Potential":
        """beta times this. A subclass that others recognise returns its own kind."""
        return _Scaled(self, beta)


@dataclass(frozen=True)
class _Scaled(Potential):
    inner: Potential
    beta: float

    def value(self, x: Array) -> Array:
        return self.beta * self.inner.value(x)

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        return self.beta * self.inner.gradient(x, side)

    def is_finite(self, x: Array) -> Array:
        return self.inner.is_finite(x)


@dataclass(frozen=True)
class FormulaPotential(Potential):
    """A formula in `x`, `dim` and `params`. `shape_params` are whole numbers that set shapes or powers.

    With a `layout`, it reads those names in place of `x`.
    """

    formula: Formula = field(metadata={"static": True})
    params: dict[str, Any] = field(default_factory=dict)
    shape_params: tuple[tuple[str, int], ...] = field(default=(), metadata={"static": True})
    layout: Layout = field(default=(), metadata={"static": True})

    @classmethod
    def of(
        cls, text: str, params: Mapping[str, Any] | None = None, layout: Layout = ()
    ) -> "FormulaPotential":
        """Other values of the `params` need no new compilation, unless they set a shape or a whole power."""
        formula, params = Formula(text), params or {}
        fixed = {name for name in syntax.shape_variables(text) if isinstance(params.get(name), int)}
        free = formula.variables.intersection(params) - fixed
        indices = {name for name in free & syntax.index_variables(text) if _is_whole(params[name])}
        return cls(
            formula,
            {name: np.array(params[name]) if name in indices else _leaf(params[name]) for name in free},
            tuple((name, params[name]) for name in sorted(fixed)),
            layout,
        )

    def point(self, x: Array) -> dict[str, Array]:
        """What the formula reads of x."""
        return split(self.layout, x) if self.layout else {"x": x}

    def value(self, x: Array, side: Side = "least_norm") -> Array:
        names = {**self.params, **dict(self.shape_params), **self.point(x), "dim": x.size}
        return jnp.asarray(self.formula(names, side), dtype=x.dtype)

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        gradient = jax.grad(self.value)(x, side)
        return _zero_at_the_apex(gradient, x) if syntax.takes_root(self.formula.text) else gradient


class _ByIdentity:
    """Keeps a function's compiled code to one target: its globals may change before the next is made."""

    def __init__(self, function: Callable[..., Array]) -> None:
        self.function = function

    def value(self, x: Array) -> Array:
        value = jnp.asarray(self.function(x))
        if jnp.iscomplexobj(value):
            raise InputError("smooth must give a real number, not a complex one.")
        return value.astype(x.dtype)

    def gradient(self, x: Array, side: Side) -> Array:
        def sided_abs(name: str, inputs: list[Array]) -> list[Array] | None:
            is_real_abs = name == "abs" and jnp.result_type(inputs[0]).kind == "f"
            return [absolute(inputs[0], side)] if is_real_abs else None

        return _zero_at_the_apex(jax.grad(lambda y: intercepted(self.value, y, sided_abs))(x), x)

    def traced(self, oracle: Callable[..., Array], x: Array, *settings: Any) -> Array:
        """`oracle(x, *settings)` from a program that is traced once, and shares no data with the caller's."""
        if not jax.enable_x64.value:
            return oracle(x, *settings)
        programs, point = _PROGRAMS.setdefault(self, {}), jax.ShapeDtypeStruct(x.shape, x.dtype)
        if (key := (oracle.__name__, point, *settings)) not in programs:
            programs[key] = checked_trace(lambda y: oracle(y, *settings), point)
        return jaxpr_as_fun(programs[key])(x)[0]


_PROGRAMS: weakref.WeakKeyDictionary[_ByIdentity, dict[Any, ClosedJaxpr]] = weakref.WeakKeyDictionary()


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
        return self.source.traced(self.source.value, x)

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        return self.source.traced(self.source.gradient, x, side)

    def scaled(self, beta: float) -> Potential:
        return FunctionPotential.of(lambda x: beta * jnp.asarray(self.source.function(x)))
