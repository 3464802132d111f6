"""Declared variables each have a shape and bounds. Their entries are reported as `beta[0]` or `w[0,1]`.

A Python function gets an array of whole numbers as floats if an entry is above both 32,768 and the array's
size. It is then unlikely to hold indices, and its powers could overflow.
"""

import functools
import inspect
import keyword
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core import syntax
from langevin_bench.core.arguments import as_whole, whole_number
from langevin_bench.core.errors import InputError, naming, suggestion
from langevin_bench.core.formula import Formula
from langevin_bench.targets.potentials import FormulaPotential, FunctionPotential, Layout, Potential, split
from langevin_bench.targets.variables import LARGEST_DIM, ROUNDING, Unconstrained, Variables, entry_names

_KEYS = ("shape", "lower", "upper")
_LARGEST_SPARSE_INDEX = 2**15


class _Frozen(NamedTuple):
    """An array that can be hashed, so that equal variables share compiled code."""

    shape: tuple[int, ...]
    entries: tuple[float, ...]

    @classmethod
    def of(cls, values: Any) -> "_Frozen":
        return cls(np.shape(values), tuple(np.ravel(values).tolist()))

    def thawed(self) -> Any:
        return np.reshape(self.entries, self.shape) if self.shape else self.entries[0]


@dataclass(frozen=True)
class _Bound:
    """A formula in the variables before it and the `constants`, or else fixed `numbers`."""

    text: str
    numbers: _Frozen | None
    constants: tuple[tuple[str, _Frozen], ...] = ()

    def at(self, earlier: Mapping[str, Any]) -> Any:
        if self.numbers is not None:
            return self.numbers.thawed()
        return Formula(self.text)({name: value.thawed() for name, value in self.constants} | dict(earlier))


@dataclass(frozen=True)
class _Variable:
    name: str
    shape: tuple[int, ...]
    lower: _Bound | None
    upper: _Bound | None

    def limits(self, earlier: Mapping[str, Any], dtype: Any) -> list[Any]:
        return [bound and jnp.asarray(bound.at(earlier), dtype) for bound in (self.lower, self.upper)]

    def sampled_name(self, entry: str) -> str:
        if self.lower and self.upper:
            return f"logit({entry})"
        if self.lower:
            return f"log({entry})" if self.lower.text == "0" else f"log({entry} - lower)"
        return f"-log(upper - {entry})" if self.upper else entry


@dataclass(frozen=True)
class DeclaredVariables(Variables):
    """Each map rises with z: lower + exp(z), upper - exp(-z), or lower + (upper - lower) sigmoid(z)."""

    parts: tuple[_Variable, ...]

    @classmethod
    def of(cls, declared: Mapping[str, Any], params: Mapping[str, Any]) -> "DeclaredVariables":
        """`declared` has the `shape`, `lower` and `upper` of each name: numbers, or formulas in `params`."""
        if not isinstance(declared, Mapping) or not declared:
            example = {"mu": {}, "sigma": {"lower": 0}}
            raise InputError(f"variables must be a mapping such as {example}, not {declared!r:.60}.")
        parts: list[_Variable] = []
        for name, keys in declared.items():
            with naming(f"variables.{name}"):
                parts.append(_variable(name, {} if keys is None else keys, _arrays(params), parts))
        return cls(tuple(parts))

    @functools.cached_property
    def layout(self) -> Layout:  # type: ignore[override]
        return tuple((part.name, part.shape) for part in self.parts)

    @functools.cached_property
    def sampled_coordinates(self) -> tuple[str, ...]:
        return tuple(
            part.sampled_name(entry)
            for part in self.parts
            for entry in entry_names(((part.name, part.shape),))
        )

    @functools.cached_property
    def sources(self) -> tuple[int | None, ...]:
        moves = [
            any(bound and bound.numbers is None for bound in (part.lower, part.upper))
            for part in self.parts
            for _ in range(math.prod(part.shape))
        ]
        return tuple(None if has_moving_bound else place for place, has_moving_bound in enumerate(moves))

    def support(self, name: str) -> str:
        part = next(part for part in self.parts if part.name == name)
        bounds = {"lower": part.lower, "upper": part.upper}
        return ", ".join(f"{key}: {bound.text:.40}" for key, bound in bounds.items() if bound)

    def constrained(self, z: Array) -> tuple[Array, Array]:
        values: dict[str, Array] = {}
        log_jacobian = jnp.zeros((), z.dtype)
        for part, free in zip(self.parts, split(self.layout, z).values(), strict=True):
            lower, upper = part.limits(values, z.dtype)
            if part.lower and part.upper:
                values[part.name] = lower + (upper - lower) * jax.nn.sigmoid(free)
                log_jacobian += jnp.sum(jnp.log(upper - lower) + free - 2 * jax.nn.softplus(free))
            elif part.lower:
                values[part.name], log_jacobian = lower + jnp.exp(free), log_jacobian + free.sum()
            elif part.upper:
                values[part.name], log_jacobian = upper - jnp.exp(-free), log_jacobian - free.sum()
            else:
                values[part.name] = free
        return jnp.concatenate([value.ravel() for value in values.values()]), log_jacobian

    def unconstrained(self, entries: Array) -> tuple[Array, Array]:
        values, points, checks = split(self.layout, entries), [], []
        for part in self.parts:
            x, inside = values[part.name], jnp.ones(part.shape, bool)
            z = jnp.zeros_like(x) if part.lower or part.upper else x
            for sign, bound in zip((1, -1), part.limits(values, entries.dtype), strict=True):
                if bound is not None:
                    gap = sign * (x - bound)
                    z += sign * jnp.log(jnp.maximum(gap, 0))
                    inside &= gap >= -ROUNDING * jnp.abs(bound)
            points.append(z.ravel())
            checks.append(inside.ravel())
        return jnp.concatenate(points), jnp.concatenate(checks)

    def potential(self, smooth: Any, params: Mapping[str, Any]) -> Potential:
        density: Potential
        if isinstance(smooth, str):
            density = FormulaPotential.of(smooth, params, self.layout)
            # NumPy refuses an array of indices that runs past the end, where JAX would repeat the last entry.
            Formula(smooth).number(
                _arrays(params) | split(self.layout, np.ones(self.dim)) | {"dim": self.dim}
            )
            for name in (name for name, _ in self.layout if name not in self._read_by(smooth)):
                if not all(bound for part in self.parts if part.name == name for bound in _ends(part)):
                    raise InputError(f"smooth does not read the variable '{name}', so nothing confines it.")
        elif callable(smooth):
            names = [name for name, _ in self.layout]
            given = arguments_of(smooth, params, names)
            density = FunctionPotential.of(lambda x: smooth(**split(self.layout, x), **given))
        else:
            raise InputError(f"smooth must be a formula or a function of the variables, not {smooth!r:.60}.")
        return Unconstrained(density, self) if self.transforms else density

    def _read_by(self, smooth: str) -> set[str]:
        bounds = [bound for part in self.parts for bound in _ends(part) if bound and bound.numbers is None]
        return set().union(*map(syntax.variables, [smooth, *(bound.text for bound in bounds)]))


def arguments_of(function: Callable[..., Any], params: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    """The params that a function takes. It must take the `names` too, and need nothing else."""
    signature = inspect.signature(function)
    takes_any = any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values())
    given = {name: value for name, value in params.items() if takes_any or name in signature.parameters}
    try:
        signature.bind(**dict.fromkeys(names), **given)
    except TypeError as error:
        offered = ", ".join([*names, *params]) or "none"
        raise InputError(
            f"Cannot call {getattr(function, '__name__', 'the function')}: {error}. Its arguments are passed "
            f"by name, from the variables, the params and the data ({offered:.200})."
        ) from None
    return {name: _overflow_free(value) for name, value in _arrays(given).items()}


def _overflow_free(value: Any) -> Any:
    """NumPy's integers wrap round in silence, so those too large to be likely indices become floats."""
    is_whole = isinstance(value, np.ndarray) and value.dtype.kind in "iu"
    is_large = is_whole and np.abs(value).max(initial=0) > max(value.size, _LARGEST_SPARSE_INDEX)
    return value.astype(float) if is_large else value


def _ends(part: _Variable) -> tuple[_Bound | None, _Bound | None]:
    return part.lower, part.upper


def _arrays(params: Mapping[str, Any]) -> dict[str, Any]:
    """Lists and a table's columns as arrays of their own. Whole numbers stay so, to serve as indices."""
    return {
        name: np.array(value) if isinstance(value, list) or getattr(value, "ndim", 0) == 1 else value
        for name, value in params.items()
    }


def _variable(name: Any, keys: Any, params: Mapping[str, Any], earlier: list[_Variable]) -> _Variable:
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
        raise InputError("a name is letters, digits and underscores, and no keyword of Python's.")
    if name in ("dim", "U", *syntax.CONSTANT_NAMES):
        raise InputError("formulas already use that name. Choose another.")
    if name in params:
        raise InputError("a param or the data has that name too. Rename one of them.")
    if not isinstance(keys, Mapping):
        raise InputError(
            f"give its shape and bounds, as in {{lower: 0}}, or {{}} for none, not {keys!r:.60}."
        )
    for key in (key for key in keys if key not in _KEYS):
        raise InputError(f"unknown key '{key}'. {suggestion(str(key), _KEYS)}")
    shape = _shape(keys.get("shape"), params)
    if math.prod(shape) + sum(math.prod(part.shape) for part in earlier) > LARGEST_DIM:
        raise InputError(f"the shape {shape} would not fit in memory. The limit is {LARGEST_DIM:,} numbers.")
    trial = {part.name: np.ones(part.shape) for part in earlier}
    lower, upper = (_bound(key, keys.get(key), shape, params, trial) for key in ("lower", "upper"))
    if lower and upper and lower.numbers and upper.numbers and not np.all(lower.at({}) < upper.at({})):
        raise InputError("lower must be less than upper.")
    return _Variable(name, shape, lower, upper)


def _shape(sizes: Any, params: Mapping[str, Any]) -> tuple[int, ...]:
    listed = [] if sizes is None else sizes if isinstance(sizes, list | tuple) else [sizes]
    numbers = [as_whole(Formula(size).number(params)) if isinstance(size, str) else size for size in listed]
    return tuple(whole_number("shape", size, most=None) for size in numbers)


def _bound(
    key: str, given: Any, shape: tuple[int, ...], params: Mapping[str, Any], trial: Mapping[str, Any]
) -> _Bound | None:
    if given is None:
        return None
    values = (
        Formula(given).numbers({**params, **trial}) if isinstance(given, str) else np.array(given, object)
    )
    if values.shape != shape[len(shape) - values.ndim :]:
        raise InputError(f"{key} has shape {values.shape}, and the variable {shape}.")
    if isinstance(given, str) and not (read := syntax.variables(given)).isdisjoint(trial):
        return _Bound(
            given, None, tuple((name, _Frozen.of(params[name])) for name in sorted(read - {*trial}))
        )
    values = np.array(values.tolist())
    if values.dtype.kind in "iuf" and np.all(values == (-np.inf if key == "lower" else np.inf)):
        return None
    if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise InputError(f"{key} must be finite in every entry, or be left out, not {given!r:.60}.")
    return _Bound(str(values.tolist()) if values.ndim else f"{values:g}", _Frozen.of(values.astype(float)))
