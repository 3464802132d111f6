"""Running a function's traced program one operation at a time, to watch some or to replace them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
from jax import Array
from jax.extend.core import ClosedJaxpr, Literal

Intercept = Callable[[str, list[Any]], list[Any] | None]
"""Given an operation's name and inputs, its outputs; or None to let it run."""


def intercepted(
    function: Callable[[Array], Array], x: Array, intercept: Intercept, enter_custom_derivatives: bool = False
) -> Array:
    """`function(x)`, with each operation offered to `intercept`. Loops and branches run whole."""
    inner = {"jit": "jaxpr"} | ({"custom_jvp_call": "call_jaxpr"} if enter_custom_derivatives else {})
    return _run(jax.make_jaxpr(function)(x), [x], intercept, inner)[0]


def _run(
    program: ClosedJaxpr, arguments: Sequence[Any], intercept: Intercept, inner: Mapping[str, str]
) -> list[Any]:
    jaxpr = program.jaxpr
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*program.consts, *arguments], strict=True))

    def read(variables: Sequence[Any]) -> list[Any]:
        return [v.val if isinstance(v, Literal) else known[v] for v in variables]

    for equation in jaxpr.eqns:
        name, inputs = equation.primitive.name, read(equation.invars)
        if name in inner:
            outputs = _run(equation.params[inner[name]], inputs, intercept, inner)
        elif (replaced := intercept(name, inputs)) is not None:
            outputs = replaced
        else:
            alone = jaxpr.replace(
                constvars=[],
                invars=list(dict.fromkeys(v for v in equation.invars if not isinstance(v, Literal))),
                outvars=equation.outvars,
                eqns=[equation],
                debug_info=jaxpr.debug_info.with_unknown_names(),
            )
            outputs = jax.core.eval_jaxpr(alone, [], *read(alone.invars))
        known.update(zip(equation.outvars, outputs, strict=True))
    return read(jaxpr.outvars)
