"""A formula from a config as a JAX function."""

import ast
import functools
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import simpleeval

from langevin_bench import numerics, syntax
from langevin_bench.errors import InputError
from langevin_bench.numerics import Side
from langevin_bench.precision import in_float64

# simpleeval guards these against huge operands by inspecting them, which a traced array does not allow.
_OPERATORS = simpleeval.DEFAULT_OPERATORS | {
    ast.Add: operator.add,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
}


@functools.cache
def _functions(side: Side) -> dict[str, Callable[..., Any]]:
    special: dict[str, Callable[..., Any]] = {
        "abs": lambda x: numerics.absolute(jnp.asarray(x), side),
        "norm": numerics.norm,
        "logcosh": numerics.logcosh,
        "softplus": jax.nn.softplus,
        "sigmoid": jax.nn.sigmoid,
        "logsumexp": jax.nn.logsumexp,
    }
    return {name: special.get(name) or getattr(jnp, name) for name in syntax.FUNCTION_NAMES}


@functools.cache
def _numpy_functions() -> dict[str, Callable[..., Any]]:
    return {name: getattr(np, name, function) for name, function in _functions("least_norm").items()}


@dataclass(frozen=True)
class Formula:
    """An arithmetic expression over arrays. Equal texts are equal formulas, and share compiled code."""

    text: str

    def __post_init__(self) -> None:
        syntax.parse(self.text)

    @functools.cached_property
    def variables(self) -> frozenset[str]:
        return syntax.variables(self.text)

    def __call__(self, names: Mapping[str, Any], side: Side = "least_norm") -> Any:
        """Evaluate with these `names`; `side` is the derivative that `abs` takes at 0."""
        return self._evaluate(names, _functions(side))

    @in_float64
    def number(self, names: Mapping[str, Any]) -> float:
        """Evaluate to one real number, with NumPy, which compiles nothing."""
        with np.errstate(all="ignore"):
            result = np.asarray(self._evaluate(names, _numpy_functions()))
        if result.size != 1 or result.dtype.kind not in "biuf":
            raise InputError(f"The formula '{self.text}' must give one real number.")
        return float(result.item())

    def _evaluate(self, names: Mapping[str, Any], functions: Mapping[str, Callable[..., Any]]) -> Any:
        syntax.require_names(self.text, names)
        evaluator = simpleeval.EvalWithCompoundTypes(
            operators=_OPERATORS,
            functions=dict(functions),
            names={"pi": math.pi, "inf": math.inf, **names},
        )
        try:
            return evaluator.eval(self.text, previously_parsed=syntax.parse(self.text))
        except (TypeError, ValueError, IndexError, ArithmeticError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"Cannot evaluate the formula '{self.text}': {cause}") from None
