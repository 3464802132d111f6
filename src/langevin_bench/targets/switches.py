"""The program of U is read for places where a mode could hide.

A far mode or a narrow bump leaves no trace in floating point outside a small region, so random probes miss
it. Sums, products, roots, logs and waves cannot hide one. An operation that saturates can: an exponential, a
maximum, a comparison, an absolute value, a reciprocal or a high power. Each entry of such an operation's
operand is called a switch. Switches are read in every call, every branch and every trip of a loop.

These parts of a program cannot be read:

- a table that is indexed by x, as in `jnp.interp`;
- a rounding of x, as in `floor` or `astype(int)`;
- a `while_loop` whose length depends on x, or is over 4,096;
- an operation of unknown kind, such as `pure_callback`;
- over 2^21 switches, or over 4,096 that each need their own descent (2^21 / dim above 512 dimensions).

Such a target has no exact law and no certified reference. `run` and `anneal` are at best `unchecked`, and a
claim that needs its law is `unresolved`. A convex U hides no mode, so declaring `m: 0` restores quadrature
and the certificate.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal

from langevin_bench.core.traces import called_program
from langevin_bench.targets.tracing import carry_span, interpret, run_alone

_PLAIN = frozenset(
    (
        *("add", "add_any", "sub", "mul", "neg", "square", "dot_general", "conv_general_dilated", "fft"),
        *("reduce_sum", "reduce_prod", "reduce_window_sum", "cumsum", "cumprod", "rem", "select_n"),
        *("sqrt", "cbrt", "log", "log1p", "sin", "cos", "tan", "asin", "acos", "atan2", "erf_inv"),
        *("asinh", "acosh", "atanh", "lgamma", "digamma", "eq", "ne", "is_finite", "real", "imag", "conj"),
        *("reshape", "squeeze", "broadcast_in_dim", "transpose", "rev", "slice", "pad", "concatenate"),
        *("split", "stack", "unstack", "tile", "copy", "complex", "device_put", "name", "debug_callback"),
        *("convert_element_type", "reduce_precision", "optimization_barrier", "debug_print"),
        *("cholesky", "triangular_solve", "lu", "qr", "eigh", "svd", "custom_linear_solve"),
    )
)
_COMPARING = frozenset(("lt", "le", "gt", "ge", "max", "min"))
_SATURATING = frozenset(
    (
        *("exp", "exp2", "expm1", "logistic", "tanh", "sinh", "cosh", "atan", "erf", "erfc", "rsqrt", "pow"),
        *("abs", "sign", "clamp", "reduce_max", "reduce_min", "argmax", "argmin", "cummax", "cummin"),
        *("cumlogsumexp", "sort", "top_k", "reduce_window_max", "reduce_window_min", "igamma", "igammac"),
        *("bessel_i0e", "bessel_i1e", "polygamma", "zeta", "regularized_incomplete_beta"),
    )
)
_INDEXING = ("gather", "scatter", "dynamic_slice", "dynamic_update_slice")
_HIGHEST_PLAIN_POWER = 8


class Switches:
    """One pass through `function` at x, which follows each `while` loop for `trips` trips.

    `operands` holds the switches, an array for each operand; `cut_short` says whether a loop had further to
    go; and `unread` names what may hide a feature that no switch shows.
    """

    def __init__(self, function: Callable[[Array], Array], x: Array, trips: int) -> None:
        self.operands: list[Array] = []
        self.cut_short: Any = jnp.array(False)
        self.unread: set[str] = set()
        self._trips = trips
        self._run(jax.make_jaxpr(function)(x), [x], [True])

    def _run(self, program: ClosedJaxpr, arguments: Sequence[Any], varying: Sequence[bool]) -> list[Any]:
        return interpret(program, arguments, functools.partial(self._step, _varying(program.jaxpr, varying)))

    def _step(self, known: set[Any], jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[Any]:
        name, params, varying = equation.primitive.name, equation.params, _among(equation.invars, known)
        if not any(varying):
            return run_alone(jaxpr, equation, inputs)
        if inner := called_program(equation):
            return self._run(inner, inputs, varying)
        if name == "cond":
            branches = [self._run(branch, inputs[1:], varying[1:]) for branch in params["branches"]]
            return [lax.select_n(inputs[0], *outputs) for outputs in zip(*branches, strict=True)]
        if name == "scan":
            return self._scan(equation, inputs, _in_every_trip(equation, varying))
        if name == "while":
            return self._while(equation, inputs, _in_every_trip(equation, varying))
        if name == "stop_gradient":
            return inputs
        real = [i for i, value in enumerate(inputs) if varying[i] and _is_inexact(value)]
        inputs = [_nan_free(value) if i in real else value for i, value in enumerate(inputs)]
        if reason := _why_unread(equation, varying, real):
            self.unread.add(reason)
            inputs = [lax.stop_gradient(value) for value in inputs]
        else:
            self.operands += [jnp.ravel(jnp.real(v)).astype(float) for v in _operands(equation, inputs, real)]
        return run_alone(jaxpr, equation, inputs)

    def _loop(self, trip: Callable[[Any, Any], Any], carry: Any, rows: Any, **options: Any) -> Any:
        """`lax.scan`, keeping the switches of every trip."""
        outer, cut_before = self.operands, self.cut_short

        def recorded(carry: Any, row: Any) -> tuple[Any, Any]:
            self.operands, self.cut_short = [], jnp.array(False)
            carry, output = trip(carry, row)
            return carry, (output, self.operands, self.cut_short)

        carry, (outputs, operands, cut_short) = lax.scan(recorded, carry, rows, **options)
        self.operands, self.cut_short = [*outer, *map(jnp.ravel, operands)], cut_before | cut_short.any()
        return [*carry, *outputs]

    def _scan(self, equation: JaxprEqn, inputs: list[Any], varying: list[bool]) -> list[Any]:
        params = equation.params
        first, stop = carry_span(equation)

        def trip(carry: list[Any], row: list[Any]) -> tuple[list[Any], list[Any]]:
            outputs = self._run(params["jaxpr"], [*inputs[:first], *carry, *row], varying)
            return outputs[: len(carry)], outputs[len(carry) :]

        options = {"length": params["length"], "reverse": params["reverse"]}
        return self._loop(trip, inputs[first:stop], inputs[stop:], **options)

    def _while(self, equation: JaxprEqn, inputs: list[Any], varying: list[bool]) -> list[Any]:
        params = equation.params
        first, stop = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]
        test, test_varying = params["cond_jaxpr"], varying[:first] + varying[stop:]
        if any(_varying_outputs(test, test_varying)):
            self.unread.add("a while loop whose length depends on x")

        def goes_on(carry: list[Any]) -> Any:
            return self._run(test, [*inputs[:first], *carry], test_varying)[0]

        def trip(carry: list[Any], _: None) -> tuple[list[Any], list[Any]]:
            live = goes_on(carry)
            following = self._run(params["body_jaxpr"], [*inputs[first:stop], *carry], varying[first:])
            self.operands = [jnp.where(live, operand, 0) for operand in self.operands]
            self.cut_short &= live
            return [jnp.where(live, new, old) for new, old in zip(following, carry, strict=True)], []

        last = self._loop(trip, inputs[stop:], None, length=self._trips)
        self.cut_short |= goes_on(last)
        return last


def inlined(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """The same values, from a program in which each call outside a loop is replaced by its body."""

    def step(jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[Any]:
        if inner := called_program(equation):
            return interpret(inner, inputs, step)
        return run_alone(jaxpr, equation, inputs)

    return lambda x: interpret(jax.make_jaxpr(function)(x), [x], step)[0]


def _why_unread(equation: JaxprEqn, varying: list[bool], real: list[int]) -> str | None:
    name = equation.primitive.name
    if name.startswith(_INDEXING):
        return "a table that is indexed by x" if sum(varying) > len(real) else None
    if name == "convert_element_type" and real and jnp.issubdtype(equation.params["new_dtype"], jnp.integer):
        return "a rounding of x to whole numbers"
    if name in _PLAIN | _COMPARING | _SATURATING | {"div", "integer_pow"}:
        return None
    # Truth values and counts follow from comparisons, which have been read.
    return f"the operation `{name}`" if real or "callback" in name else None


def _operands(equation: JaxprEqn, inputs: list[Any], real: list[int]) -> list[Any]:
    name, varying = equation.primitive.name, [inputs[i] for i in real]
    if name in _COMPARING and real:
        if len(real) > 1:
            return [inputs[0] - inputs[1], *varying]
        # Nothing crosses an infinite constant, such as the one that the maximum in logsumexp starts from.
        return [jnp.where(jnp.isinf(inputs[1 - real[0]]), 0, inputs[0] - inputs[1])]
    if name == "div":
        return inputs[1:] if 1 in real else []
    if name == "integer_pow":
        return [] if 0 <= equation.params["y"] <= _HIGHEST_PLAIN_POWER else varying
    return varying if name in _SATURATING else []


@jax.custom_vjp
def _nan_free(value: Array) -> Array:
    """The identity. An overflow in one part of the program does not spoil the gradient of another."""
    return value


_nan_free.defvjp(lambda value: (value, None), lambda _, slope: (jnp.where(jnp.isnan(slope), 0, slope),))


def _is_inexact(value: Any) -> bool:
    return jnp.issubdtype(jax.typeof(value).dtype, jnp.inexact)


def _among(variables: Sequence[Any], known: set[Any]) -> list[bool]:
    return [not isinstance(v, Literal) and v in known for v in variables]


def _varying(jaxpr: Jaxpr, arguments: Sequence[bool]) -> set[Any]:
    """The variables that depend on x, given which arguments do. A loop's counter does not."""
    known = {v for v, varies in zip(jaxpr.invars, arguments, strict=True) if varies}
    for equation in jaxpr.eqns:
        name, params, inputs = equation.primitive.name, equation.params, _among(equation.invars, known)
        outputs = [any(inputs)] * len(equation.outvars)
        if any(inputs) and (inner := called_program(equation)):
            outputs = _varying_outputs(inner, inputs)
        elif any(inputs) and name == "scan":
            looped, (first, stop) = _in_every_trip(equation, inputs), carry_span(equation)
            outputs = _varying_outputs(params["jaxpr"], looped)
            outputs[: stop - first] = looped[first:stop]
        known.update(v for v, varies in zip(equation.outvars, outputs, strict=True) if varies)
    return known


def _varying_outputs(program: ClosedJaxpr, arguments: Sequence[bool]) -> list[bool]:
    return _among(program.jaxpr.outvars, _varying(program.jaxpr, arguments))


def _in_every_trip(loop: JaxprEqn, inputs: list[bool]) -> list[bool]:
    """Which inputs of a loop depend on x at some trip: x may reach the carry only after several."""
    params = loop.params
    if loop.primitive.name == "scan":
        first, stop = carry_span(loop)
        body, skipped, count = params["jaxpr"], 0, stop - first
    else:
        body, skipped = params["body_jaxpr"], params["cond_nconsts"]
        first, count = skipped + params["body_nconsts"], len(loop.outvars)
    while True:
        reached = {first + i for i, on in enumerate(_varying_outputs(body, inputs[skipped:])[:count]) if on}
        if all(inputs[i] for i in reached):
            return inputs
        inputs = [varies or i in reached for i, varies in enumerate(inputs)]
