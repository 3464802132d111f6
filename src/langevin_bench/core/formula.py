"""A formula from a config as a JAX function."""

import ast
import functools
import math
import operator
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import simpleeval

from langevin_bench.core import numerics, syntax
from langevin_bench.core.errors import InputError
from langevin_bench.core.numerics import Side
from langevin_bench.core.precision import in_float64


def _counted(value: Any) -> Any:
    """Comparisons as 0 and 1. Between arrays of truth values, + would mean `or`."""
    return value * 1 if getattr(value, "dtype", None) == np.dtype(bool) else value


def _real(value: Any) -> Any:
    """Whole numbers as floats, which do not wrap around and have negative powers."""
    return (
        value * 1.0
        if isinstance(value, int) or np.dtype(getattr(value, "dtype", float)).kind in "biu"
        else value
    )


def _power(base: Any, exponent: Any) -> Any:
    result = _real(base) ** exponent
    if isinstance(result, complex):
        raise ValueError("a negative number has no real fractional power.")
    is_size = isinstance(base, int) and isinstance(exponent, int) and abs(result) < 2**53
    return base**exponent if is_size else result


# simpleeval guards these against huge operands by inspecting them, which a traced array does not allow.
_OPERATORS = simpleeval.DEFAULT_OPERATORS | {
    ast.Add: lambda a, b: _counted(a) + _counted(b),
    ast.Sub: lambda a, b: _counted(a) - _counted(b),
    ast.USub: lambda a: -_counted(a),
    ast.Mult: operator.mul,
    ast.Pow: _power,
    ast.MatMult: lambda a, b: _counted(a) @ _counted(b),
}


@functools.cache
def _functions(side: Side) -> dict[str, Callable[..., Any]]:
    special: dict[str, Callable[..., Any]] = {
        "abs": lambda x: numerics.absolute(jnp.asarray(x), side),
        "norm": numerics.norm,
        "prod": lambda x, *axis, **named: jnp.prod(_real(x), *axis, **named),
        "logcosh": numerics.logcosh,
        "softplus": jax.nn.softplus,
        "sigmoid": jax.nn.sigmoid,
        "logsumexp": jax.nn.logsumexp,
    }
    return {name: special.get(name) or getattr(jnp, name) for name in syntax.FUNCTION_NAMES}


@functools.cache
def _numpy_functions() -> dict[str, Callable[..., Any]]:
    plain = {name: getattr(np, name, function) for name, function in _functions("least_norm").items()}
    return plain | {"prod": lambda x, *axis, **named: np.prod(_real(x), *axis, **named)}


@functools.lru_cache(maxsize=256)
def _evaluator(side: Side | None, thread: int) -> simpleeval.SimpleEval:
    """With NumPy for no `side`. Making one takes longer than most formulas do, so a thread keeps its own."""
    functions = _functions(side) if side else _numpy_functions()
    return simpleeval.EvalWithCompoundTypes(operators=_OPERATORS, functions=dict(functions))


_tree = functools.lru_cache(maxsize=4096)(syntax.parse)


@dataclass(frozen=True)
class Formula:
    """An arithmetic expression over arrays. Equal texts are equal formulas, and share compiled code."""

    text: str

    def __post_init__(self) -> None:
        _tree(self.text)

    @functools.cached_property
    def variables(self) -> frozenset[str]:
        return syntax.variables(self.text)

    def __call__(self, names: Mapping[str, Any], side: Side = "least_norm") -> Any:
        """Evaluate with these `names`; `side` is the derivative that `abs` takes at 0."""
        return self._evaluate(names, side)

    @in_float64
    def numbers(self, names: Mapping[str, Any]) -> np.ndarray:
        """Evaluate with NumPy, which compiles nothing."""
        with np.errstate(all="ignore"):
            return np.asarray(self._evaluate(names, None))

    def number(self, names: Mapping[str, Any]) -> float:
        """Evaluate to one real number."""
        result = self.numbers(names)
        if result.size != 1 or result.dtype.kind not in "biuf":
            raise InputError(f"The formula '{self.text}' must give one real number.")
        return float(result.item())

    def _evaluate(self, names: Mapping[str, Any], side: Side | None) -> Any:
        syntax.require_names(self.text, names)
        evaluator = _evaluator(side, threading.get_ident())
        evaluator.names = {"pi": math.pi, "inf": math.inf, **names}
        try:
            return evaluator.eval(self.text, previously_parsed=_tree(self.text))
        except (TypeError, ValueError, IndexError, ArithmeticError, RecursionError, MemoryError) as error:
            cause = str(error).partition("\n")[0] or "it takes too much memory."
            raise InputError(f"Cannot evaluate the formula '{self.text}': {cause}") from None
        finally:
            evaluator.names = {}
