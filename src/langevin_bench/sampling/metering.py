"""The oracle calls that a user's code makes are counted, whatever it declares.

A call gives U, its gradient and a prox at one point. So the calls are the larger of the number of values and
the number of gradients. A product with the Hessian is one more gradient, and a minibatch is its share of the
rows. A class pays its declared cost if that is more. Code that reads a model's data itself, and not through
the oracle, is charged only what it declares.

An oracle marks its argument with `tick`. `counted` runs a traced program with a counter added to its loops
and branches, so a loop whose length depends on the data is counted exactly, at the speed of compiled code.
"""

import copy
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive, jaxprs_in_params
from jax.interpreters import ad, batching, mlir

from langevin_bench.core.compilation import quick_jit
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.numerics import Side
from langevin_bench.core.traces import called_program
from langevin_bench.kernels import Kernel, Noise
from langevin_bench.targets import Energy
from langevin_bench.targets.potentials import Potential
from langevin_bench.targets.tracing import carry_span, interpret, run_alone

Kind = tuple[int, int]
VALUE, GRADIENT = (1, 0), (0, 1)


class Meter:
    """The values and the gradients that were taken outside `counted`: by NumPy, or under a user's `jit`."""

    def __init__(self) -> None:
        self.counts = np.zeros(2, int)

    def add(self, x: Any, kind: Kind) -> Any:
        self.counts += _charge(x, kind)
        return x


def _charge(x: Any, kind: Kind) -> np.ndarray:
    return np.array(kind) * (x.size // x.shape[-1])


_tick = Primitive("oracle_call")


def tick(x: Array, kind: Kind, meter: Meter | None = None) -> Array:
    """The points x, (..., dim), marked as given to an oracle. Outside `counted`, the `meter` counts them."""
    return _tick.bind(x, kind=kind, meter=meter)


def _on_host(x: Array, kind: Kind, meter: Meter | None) -> Array:
    if meter is None:
        return x
    return jax.pure_callback(lambda y: meter.add(y, kind), jax.ShapeDtypeStruct(x.shape, x.dtype), x)


def _differentiated(points: Sequence[Array], tangents: Sequence[Any], kind: Kind, meter: Any) -> tuple:
    (x,), (tangent,) = points, tangents
    if kind == VALUE:
        return tick(x, (1, 1), meter), tangent
    return tick(x, kind, meter), tick(ad.instantiate_zeros(tangent), GRADIENT, meter)


_tick.def_impl(lambda x, kind, meter: x if meter is None else meter.add(x, kind))
_tick.def_abstract_eval(lambda x, **_: x)
ad.primitive_jvps[_tick] = _differentiated
ad.primitive_transposes[_tick] = lambda back, _, kind, meter: [tick(ad.instantiate_zeros(back), kind, meter)]
batching.primitive_batchers[_tick] = lambda xs, axes, **how: (tick(jnp.moveaxis(xs[0], axes[0], 0), **how), 0)
mlir.register_lowering(_tick, mlir.lower_fun(_on_host, multiple_results=False))


def counted(function: Callable[[], Any], most: float = math.inf) -> tuple[Any, Array]:
    """The result of `function()`, and the numbers of values and of gradients that it took, (2,)."""
    program, shape = jax.make_jaxpr(function, return_shape=True)()
    outputs, counts = run_counted(program, [], most=most)
    return jax.tree.unflatten(jax.tree.structure(shape), outputs), counts


def run_counted(
    program: ClosedJaxpr, arguments: Sequence[Any], counts: Any = (0, 0), *, most: float
) -> tuple[list, Array]:
    """The outputs of a traced program, and `counts` with its calls added.

    Once the calls are over `most`, every `while` loop that makes any ends, and the outputs mean nothing.
    """
    counts = jnp.asarray(counts, int)

    def run(jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[Any]:
        nonlocal counts
        name, params = equation.primitive.name, equation.params
        if equation.primitive is _tick:
            counts += _charge(jnp.asarray(inputs[0]), params["kind"])
            return inputs
        if not _has_ticks(equation):
            return run_alone(jaxpr, equation, inputs)
        if inner := called_program(equation):
            outputs, counts = run_counted(inner, inputs, counts, most=most)
        elif name in _CONTROL_FLOW:
            outputs, counts = _CONTROL_FLOW[name](equation, inputs, counts, most)
        else:
            raise UnsupportedError(f"Oracle calls inside JAX's `{name}` cannot be counted.")
        return outputs

    outputs = interpret(program, arguments, run)
    return outputs, counts


def _has_ticks(equation: JaxprEqn) -> bool:
    inner = (each for jaxpr in jaxprs_in_params(equation.params) for each in jaxpr.eqns)
    return equation.primitive is _tick or any(map(_has_ticks, inner))


def _scan(equation: JaxprEqn, inputs: list[Any], counts: Array, most: float) -> tuple[list, Array]:
    params, (first, last) = equation.params, carry_span(equation)

    def body(carry: tuple[list, Array], row: list) -> tuple[tuple[list, Array], list]:
        outputs, counts = run_counted(
            params["jaxpr"], [*inputs[:first], *carry[0], *row], carry[1], most=most
        )
        return (outputs[: last - first], counts), outputs[last - first :]

    (carry, counts), rows = lax.scan(
        body, (inputs[first:last], counts), inputs[last:], params["length"], params["reverse"]
    )
    return [*carry, *rows], counts


def _while(equation: JaxprEqn, inputs: list[Any], counts: Array, most: float) -> tuple[list, Array]:
    params = equation.params
    first, last = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]

    def tested(carry: list, counts: Array) -> tuple[Array, list, Array]:
        (goes_on,), counts = run_counted(params["cond_jaxpr"], [*inputs[:first], *carry], counts, most=most)
        return jnp.asarray(goes_on) & (counts.max() <= most), carry, counts

    def body(state: tuple[Array, list, Array]) -> tuple[Array, list, Array]:
        goes_on, old, counts = state
        new, counts = run_counted(params["body_jaxpr"], [*inputs[first:last], *old], counts, most=most)
        if goes_on.ndim:  # Under `vmap`, the members that have finished stay as they are.
            masks = (goes_on.reshape(goes_on.shape + (1,) * (jnp.ndim(x) - goes_on.ndim)) for x in old)
            new = list(map(jnp.where, masks, new, old))
        return tested(new, counts)

    return lax.while_loop(lambda state: state[0].any(), body, tested(inputs[last:], counts))[1:]


def _cond(equation: JaxprEqn, inputs: list[Any], counts: Array, most: float) -> tuple[list, Array]:
    branches = [functools.partial(run_counted, branch, most=most) for branch in equation.params["branches"]]
    return lax.switch(inputs[0], branches, inputs[1:], counts)


_CONTROL_FLOW = {"scan": _scan, "while": _while, "cond": _cond}


def metered(energy: Energy) -> Energy:
    """This energy, with each value and gradient marked. Its smooth part keeps its class and its data."""
    smooth = copy.copy(energy.smooth)
    plain: type = type(smooth)
    object.__setattr__(smooth, "__class__", _metered_class(plain))
    return replace(energy, smooth=smooth)


def understatement(kernel: Kernel) -> float:
    """The calls in a step from near the origin, over the `gradients` that its integrator declares."""
    scheme, random = replace(kernel.scheme, gradient=None), np.random.default_rng(0)
    noise = Noise(random.standard_normal((scheme.normals, scheme.dim)), random.random(scheme.uniforms))  # type: ignore[arg-type]
    return float(_step_calls(replace(kernel, scheme=scheme), noise)) / scheme.integrator.gradients


@quick_jit
def _step_calls(kernel: Kernel, noise: Noise) -> Array:
    state, marked = kernel.start(noise.normal[0] / 10, noise), replace(kernel, energy=metered(kernel.energy))
    return counted(lambda: marked.step(state, noise, jnp.int32(0)))[1].max()


@functools.cache
def _metered_class(plain: type[Potential]) -> type[Potential]:
    def unmarked(smooth: Potential) -> Potential:
        object.__setattr__(twin := copy.copy(smooth), "__class__", plain)
        return twin

    def value(self: Potential, x: Array, *side: Side) -> Array:
        return unmarked(self).value(tick(x, VALUE), *side)

    def gradient(self: Potential, x: Array, side: Side = "least_norm") -> Array:
        return unmarked(self).gradient(tick(x, GRADIENT), side)

    return type(plain.__name__, (plain,), {"value": value, "gradient": gradient})
