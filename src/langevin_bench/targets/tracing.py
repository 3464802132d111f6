"""Running a function's traced program one operation at a time, to watch some or to replace them."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal

Intercept = Callable[[str, list[Any]], list[Any] | None]
"""Given an operation's name and inputs, its outputs; or None to let it run."""


def intercepted(function: Callable[[Array], Array], x: Array, intercept: Intercept) -> Array:
    """`function(x)`, with each operation offered to `intercept`. Loops and branches run whole."""

    def run(jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[Any]:
        if equation.primitive.name == "jit":
            return interpret(equation.params["jaxpr"], inputs, run)
        return intercept(equation.primitive.name, inputs) or run_alone(jaxpr, equation, inputs)

    return interpret(jax.make_jaxpr(function)(x), [x], run)[0]


def interpret(
    program: ClosedJaxpr,
    arguments: Sequence[Any],
    run: Callable[[Jaxpr, JaxprEqn, list[Any]], Sequence[Any]],
) -> list[Any]:
    """The program's outputs, where `run` gives those of each equation from its inputs."""
    jaxpr = program.jaxpr
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*program.consts, *arguments], strict=True))

    def read(variables: Sequence[Any]) -> list[Any]:
        return [v.val if isinstance(v, Literal) else known[v] for v in variables]

    for equation in jaxpr.eqns:
        known.update(zip(equation.outvars, run(jaxpr, equation, read(equation.invars)), strict=True))
    return read(jaxpr.outvars)


def carry_span(scan: JaxprEqn) -> tuple[int, int]:
    """Where the carry starts and stops among a scan's inputs, between its constants and its rows.

    It is read from the shapes, as JAX's versions record it in different ways: only rows gain an axis.
    """
    body = scan.params["jaxpr"].jaxpr

    def unstacked(outer: Sequence[Any], inner: Sequence[Any]) -> int:
        return sum(a.aval.ndim == b.aval.ndim for a, b in zip(outer, inner, strict=True))

    stop = unstacked(scan.invars, body.invars)
    return stop - unstacked(scan.outvars, body.outvars), stop


def run_alone(jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> list[Any]:
    """The outputs of one equation of `jaxpr`, as JAX itself computes them."""
    given = {v: value for v, value in zip(equation.invars, inputs, strict=True) if not isinstance(v, Literal)}
    alone = jaxpr.replace(
        constvars=[],
        invars=list(given),
        outvars=equation.outvars,
        eqns=[equation],
        debug_info=jaxpr.debug_info.with_unknown_names(),
    )
    return jax.core.eval_jaxpr(alone, [], *given.values())
