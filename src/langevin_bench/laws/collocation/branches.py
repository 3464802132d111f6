"""Which way every comparison in a traced program goes. Between changes of that, the program is smooth."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn

from langevin_bench.core.traces import called_program
from langevin_bench.targets.tracing import carry_span, interpret, run_alone

_SIDES: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(("lt", "ge", "min", "max"), jnp.less),
    **dict.fromkeys(("gt", "le"), jnp.greater),
    **dict.fromkeys(("abs", "sign"), lambda x: x < 0),
    **{"floor": jnp.floor, "ceil": jnp.ceil, "round": jnp.round},
    "rem": lambda x, y: jnp.trunc(x / y),
    "clamp": lambda low, x, high: 1 * (x > low) + (x > high),
}
_MIXER = 1_000_003


def with_branches(
    function: Callable[[Array], Array], argument: Array, pick: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """The result, and a hash of the branches taken. `pick` keeps the entries of a comparison that count.

    A `while` loop or a `cond` runs whole, so what it decides within is not seen.
    """

    def run(program: ClosedJaxpr, arguments: Sequence[Any], code: Array) -> tuple[list[Any], Array]:
        def step(jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[Any]:
            nonlocal code
            name = equation.primitive.name
            if (inner := called_program(equation)) or name == "scan":
                outputs, code = run(inner, inputs, code) if inner else scan(equation, inputs, code)
                return outputs
            if name in _SIDES and jnp.issubdtype(jnp.result_type(inputs[0]), jnp.floating):
                sides = jnp.ravel(pick(jnp.asarray(_SIDES[name](*inputs)))).astype(jnp.int32)
                code = code * _MIXER + jnp.sum(sides * jnp.arange(1, len(sides) + 1) ** 2, dtype=jnp.int32)
            return run_alone(jaxpr, equation, inputs)

        return interpret(program, arguments, step), code

    def scan(equation: JaxprEqn, inputs: list[Any], code: Array) -> tuple[list[Any], Array]:
        params = equation.params
        first, stop = carry_span(equation)

        def trip(carry: tuple[list[Any], Array], row: list[Any]) -> tuple[Any, list[Any]]:
            outputs, code = run(params["jaxpr"], [*inputs[:first], *carry[0], *row], carry[1])
            return (outputs[: stop - first], code), outputs[stop - first :]

        (carry, code), rows = lax.scan(
            trip, (inputs[first:stop], code), inputs[stop:], params["length"], params["reverse"]
        )
        return [*carry, *rows], code

    (result,), code = run(jax.make_jaxpr(function)(argument), [argument], jnp.zeros((), jnp.int32))
    return result, code
