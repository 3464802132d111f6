"""Proving by interval arithmetic that a potential is finite, so that no step need evaluate it to find out."""

import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Jaxpr, JaxprEqn

from langevin_bench.core.precision import in_float64
from langevin_bench.core.traces import called_program, shape_of
from langevin_bench.targets.potentials import Potential
from langevin_bench.targets.target import Target
from langevin_bench.targets.tracing import interpret

RADIUS = 1e20
"""The proof covers the points with no coordinate larger than this. A polynomial of degree 14 fits."""

_LARGEST = {"float64": 1e290, "int64": 2.0**31, "int32": 2.0**30, "bool": 2.0}
# A bound nearer to a pole than this share of the other bound could be crossed by rounding in another order.
_CLEARANCE = 1e-9


class _Range(NamedTuple):
    """Bounds on every entry of an array."""

    low: float
    high: float


def _around(*values: float) -> _Range:
    return _Range(float(np.min(values)), float(np.max(values)))


def _size(a: _Range) -> _Range:
    return _Range(max(a.low, -a.high, 0), max(-a.low, a.high))


def _product(a: _Range, b: _Range) -> _Range:
    return _around(*(x * y for x in a for y in b))


def _positive(a: _Range) -> _Range:
    if not a.low > _CLEARANCE * min(a.high, 1):
        raise ArithmeticError
    return a


def _power(a: _Range, y: int) -> _Range:
    if y < 0:
        _positive(_size(a))
    return _around(*(end**y for end in (a if y % 2 else _size(a))))


_RULES: dict[str, Callable[..., _Range]] = {
    "add": lambda a, b: _Range(a.low + b.low, a.high + b.high),
    "sub": lambda a, b: _Range(a.low - b.high, a.high - b.low),
    "neg": lambda a: _Range(-a.high, -a.low),
    "abs": _size,
    "square": lambda a: _power(a, 2),
    "mul": _product,
    "div": lambda a, b: _product(a, _power(b, -1)),
    "max": lambda a, b: _Range(*map(max, a, b)),
    "min": lambda a, b: _Range(*map(min, a, b)),
    "exp": lambda a: _Range(*map(math.exp, a)),
    "log": lambda a: _Range(*map(math.log, _positive(a))),
    "log1p": lambda a: _Range(*map(math.log, _positive(_Range(1 + a.low, 1 + a.high)))),
    "sqrt": lambda a: _Range(*map(math.sqrt, _positive(a))),
    "select_n": lambda _, *cases: _around(*(end for case in cases for end in case)),
    **dict.fromkeys(("sin", "cos", "tanh", "sign", "logistic"), lambda a: _Range(-1, 1)),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), lambda a, b: _Range(0, 1)),
    **dict.fromkeys(
        ("broadcast_in_dim", "concatenate", "reshape", "rev", "slice", "squeeze", "transpose", "reduce_max"),
        lambda *parts: _around(*(end for part in parts for end in part)),
    ),
}


def _range_of(value: Any) -> _Range:
    return value if isinstance(value, _Range) else _around(np.min(value), np.max(value))


def _bound(_: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[_Range]:
    name, params = equation.primitive.name, equation.params
    if inner := called_program(equation):
        return interpret(inner, inputs, _bound)
    result: Any = equation.outvars[0].aval
    ranges = [_range_of(value) for value in inputs]
    if not all(math.isfinite(end) for given in ranges for end in given):
        raise ArithmeticError
    if result.dtype.kind != "f" and name in ("div", "convert_element_type"):
        raise ArithmeticError  # Whole numbers are rounded.
    match name:
        case "iota":
            found = _Range(0, result.shape[params["dimension"]] - 1)
        case "convert_element_type":
            found = ranges[0]
        case "integer_pow":
            found = _power(ranges[0], params["y"])
        case "reduce_sum" | "dot_general":
            axes = params["axes"] if name == "reduce_sum" else params["dimension_numbers"][0][0]
            terms = math.prod(shape_of(equation.invars[0])[axis] for axis in axes)
            term = ranges[0] if name == "reduce_sum" else _product(*ranges)
            found = _Range(terms * term.low, terms * term.high)
        case _:
            found = _RULES[name](*ranges)
    if not _size(found).high < _LARGEST[result.dtype.name]:
        raise ArithmeticError
    return [found]


_value = jax.jit(lambda smooth, x: smooth.value(x))
_PROVED: weakref.WeakKeyDictionary[Target, tuple[Potential, bool]] = weakref.WeakKeyDictionary()


def is_surely_finite(target: Target) -> bool:
    """Whether the smooth part is finite in float64 within `RADIUS`. False if that cannot be shown."""
    smooth = target.energy.smooth
    if target not in _PROVED or _PROVED[target][0] is not smooth:
        _PROVED[target] = smooth, type(smooth).is_finite is Potential.is_finite and _prove(smooth, target.dim)
    return _PROVED[target][1]


@in_float64
def _prove(smooth: Potential, dim: int) -> bool:
    program = _value.trace(smooth, jax.ShapeDtypeStruct((dim,), float)).jaxpr
    try:
        (value,) = interpret(program, [*jax.tree.leaves(smooth), _Range(-RADIUS, RADIUS)], _bound)
        return all(map(math.isfinite, _range_of(value)))
    except (ArithmeticError, KeyError, ValueError, TypeError):  # Also an unknown operation, type or shape.
        return False
