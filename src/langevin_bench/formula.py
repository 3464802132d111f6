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
import simpleeval

from langevin_bench import numerics, syntax
from langevin_bench.errors import InputError
from langevin_bench.numerics import Side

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
        "softplus": jax.nn.softplus,
        "sigmoid": jax.nn.sigmoid,
        "logsumexp": jax.nn.logsumexp,
    }
    return {name: special.get(name) or getattr(jnp, name) for name in syntax.FUNCTION_NAMES}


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
        syntax.require_names(self.text, names)
        evaluator = simpleeval.EvalWithCompoundTypes(
            operators=_OPERATORS,
            functions=dict(_functions(side)),
            names={"pi": math.pi, "inf": math.inf, **names},
        )
        try:
            return evaluator.eval(self.text, previously_parsed=syntax.parse(self.text))
        except (TypeError, ValueError, IndexError, ArithmeticError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"Cannot evaluate the formula '{self.text}': {cause}") from None
