"""The convex sums over rows of data in a potential, such as a Huber or a probit likelihood.

Such a term is a sum of f_i(r_i), for an array r that is affine in x. It hides no mode, so its switches need
no descent each. Every f_i is a function of one number, and so all of them are read side by side.

The array must have more than 512 and more than dim entries. Each f_i must be finite and convex at 123
distances of up to 1e9 from 0, and from the extrema and zeros of its own switches.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal

from langevin_bench.targets.switches import Switches, inlined
from langevin_bench.targets.tracing import interpret, run_alone

Function = Callable[[Array], Array]

_ENTRYWISE = frozenset(
    (
        *("add", "sub", "mul", "div", "neg", "square", "integer_pow", "pow", "sqrt", "rsqrt", "abs", "sign"),
        *("exp", "expm1", "log", "log1p", "logistic", "tanh", "sinh", "cosh", "atan", "erf", "erfc"),
        *("max", "min", "clamp", "lt", "le", "gt", "ge", "eq", "ne", "and", "or", "not", "is_finite"),
        *("select_n", "convert_element_type", "copy"),
    )
)
_LINEAR = frozenset(
    (
        *("add", "sub", "neg", "reduce_sum", "cumsum", "copy", "reshape", "squeeze", "broadcast_in_dim"),
        *("transpose", "rev", "slice", "pad", "concatenate", "split", "stack", "unstack"),
    )
)
_SIZES = np.geomspace(1e-9, 1e9, 61)
_OFFSETS = np.concatenate([-_SIZES[::-1], [0], _SIZES])
_HALVINGS = 50
_ROUNDING = 1e-9


def without_convex_terms(function: Function, dim: int, least_rows: int) -> Function | None:
    """`function` less its convex sums over more than `least_rows` rows; None if it has none.

    Call with 64-bit types enabled.
    """
    origin = np.zeros(dim)
    flow = _Flow(jax.make_jaxpr(inlined(function))(origin))
    convex = [
        root
        for root in flow.additive_roots()
        if root.aval.size > least_rows and jax.jit(functools.partial(flow.is_convex, root))(origin)
    ]
    return functools.partial(flow.without, set(convex)) if convex else None


class _Flow:
    """How each variable of a program with no calls depends on x.

    A *root* is affine in x, and is the root of whatever is computed from it alone, entry by entry. Its
    *results* are those of these variables that are not affine and that the rest of the program reads.
    """

    def __init__(self, program: ClosedJaxpr) -> None:
        self._program, (x,) = program, program.jaxpr.invars
        self._root: dict[Any, Any] = {x: x}
        self._linear: set[JaxprEqn] = set()
        self._results: dict[Any, list[Any]] = {}
        self._affine = affine = {x}
        varying = {x}
        for equation in program.jaxpr.eqns:
            if not (inputs := [v for v in _variables(equation) if v in varying]):
                continue
            outputs, roots = equation.outvars, {self._root.get(v) for v in inputs}
            varying.update(outputs)
            if _is_linear(equation, [not isinstance(v, Literal) and v in varying for v in equation.invars]):
                self._linear.add(equation)
                affine.update(outputs if affine.issuperset(inputs) else ())
            if len(roots) == 1 and _is_entrywise(equation, root := roots.pop()):
                self._root[outputs[0]] = root
                continue
            self._root |= {v: v for v in outputs if v in affine}
            for v in inputs:
                if v in self._root and v not in affine:
                    self._results.setdefault(self._root[v], []).append(v)

    def additive_roots(self) -> list[Any]:
        """Those whose results are only weighted by constants and added to the rest."""
        entangled: set[Any] = set()
        spoilt: set[Any] = set()
        for equation in reversed(self._program.jaxpr.eqns):
            if equation not in self._linear or entangled.intersection(equation.outvars):
                entangled.update(_variables(equation))
                spoilt.update(_variables(equation) if self._inside(equation) is None else ())
        return [root for root, results in self._results.items() if spoilt.isdisjoint(results)]

    def without(self, roots: set[Any], x: Array) -> Array:
        def step(jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[Any]:
            if self._inside(equation) in roots and equation.outvars[0] not in self._affine:
                return [_zeros(equation.outvars[0])]
            return run_alone(jaxpr, equation, inputs)

        return interpret(self._program, [x], step)[0]

    def _run(self, x: Array, results: Mapping[Any, Any]) -> tuple[Array, dict[Any, Any]]:
        """The value at x, were the rest of the program to read these `results`; and every input read."""
        seen = {}

        def step(jaxpr: Jaxpr, equation: JaxprEqn, inputs: list[Any]) -> Sequence[Any]:
            seen[equation] = inputs
            if self._inside(equation) is None:
                inputs = _replaced(equation, inputs, results)
            return run_alone(jaxpr, equation, inputs)

        return interpret(self._program, [x], step)[0], seen

    def is_convex(self, root: Any, x: Array) -> Array:
        results = list(dict.fromkeys(self._results[root]))
        slopes = jax.grad(lambda given: self._run(x, dict(zip(results, given, strict=True)))[0])
        weights, seen = slopes([*map(_zeros, results)]), self._run(x, {})[1]

        def rows(r: Array) -> Array:
            known = {root: r}
            for equation in self._program.jaxpr.eqns:
                if self._inside(equation) is root:
                    inputs = _replaced(equation, seen[equation], known)
                    known[equation.outvars[0]] = run_alone(self._program.jaxpr, equation, inputs)[0]
            return sum((w * known[v] for v, w in zip(results, weights, strict=True)), jnp.zeros(r.shape))

        return _all_convex(lambda r: rows(r.reshape(root.aval.shape)).ravel(), root.aval.size)

    def _inside(self, equation: JaxprEqn) -> Any:
        """The root on which the equation works entry by entry, or None."""
        root = self._root.get(equation.outvars[0]) if equation.outvars else None
        return None if root is None or root is equation.outvars[0] else root


def _zeros(variable: Any) -> Array:
    return jnp.zeros(variable.aval.shape, variable.aval.dtype)


def _variables(equation: JaxprEqn) -> list[Any]:
    return [v for v in equation.invars if not isinstance(v, Literal)]


def _replaced(equation: JaxprEqn, inputs: list[Any], values: Mapping[Any, Any]) -> list[Any]:
    pairs = zip(equation.invars, inputs, strict=True)
    return [value if isinstance(v, Literal) else values.get(v, value) for v, value in pairs]


def _is_entrywise(equation: JaxprEqn, root: Any) -> bool:
    output: Any = equation.outvars[0] if equation.outvars else None
    return root is not None and equation.primitive.name in _ENTRYWISE and output.aval.shape == root.aval.shape


def _is_linear(equation: JaxprEqn, varying: list[bool]) -> bool:
    name = equation.primitive.name
    if name in ("mul", "dot_general"):
        return sum(varying) == 1
    if name in ("div", "gather", "dynamic_slice"):
        return not any(varying[1:])
    if name == "select_n":
        return not varying[0]
    if name == "convert_element_type":
        ends: list[Any] = [*equation.invars, *equation.outvars]
        return all(v.aval.dtype == np.float64 for v in ends)
    return name in _LINEAR


def _all_convex(rows: Function, count: int) -> Array:
    """Whether every entry of `rows` is finite and convex in its own entry of the argument.

    Each is tested at distances of all sizes from 0, and from where each of its switches is least, greatest
    and nearest to 0.
    """
    origin = jnp.zeros(count)
    if Switches(rows, origin, 0).unread:
        return jnp.array(False)

    def objectives(r: Array) -> Array:
        switches = jnp.reshape(jnp.array(Switches(rows, r, 0).operands), (-1, count))
        return jnp.concatenate([switches, -switches, jnp.abs(switches)])

    def is_convex_about(centres: Array) -> Array:
        def around(three: Array) -> Array:
            (left, middle, right), (a, b, c) = (r := centres + three[:, None]), jax.vmap(rows)(r)
            chord = a + (c - a) * jnp.where(right > left, (middle - left) / (right - left), 0)
            return jnp.all(jnp.isfinite(chord) & (b <= chord + _ROUNDING * (1 + abs(a) + abs(c))))

        return lax.map(around, np.lib.stride_tricks.sliding_window_view(_OFFSETS, 3)).all()

    return lax.map(is_convex_about, jnp.vstack([origin, _lowest(objectives, origin)])).all()


def _lowest(objectives: Function, origin: Array) -> Array:
    """Where each entry of `objectives`, (kind, row), is least, by a grid and then by halving."""
    grid, shape = jnp.asarray(_OFFSETS), jax.eval_shape(objectives, origin).shape

    def lower(index: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        values, (least, best) = objectives(origin + grid[index]), state
        return jnp.fmin(values, least), jnp.where(values < least, index, best)

    _, best = lax.fori_loop(0, len(grid), lower, (jnp.full(shape, jnp.inf), jnp.zeros(shape, int)))

    def refined(row: tuple[Array, Array]) -> Array:
        kind, best = row

        def halved(_: Array, ends: tuple[Array, Array]) -> tuple[Array, Array]:
            middle = (ends[0] + ends[1]) / 2
            rising = jax.grad(lambda r: objectives(r)[kind].sum())(middle) > 0
            return jnp.where(rising, ends[0], middle), jnp.where(rising, middle, ends[1])

        ends = grid[jnp.maximum(best - 1, 0)], grid[jnp.minimum(best + 1, len(grid) - 1)]
        return lax.fori_loop(0, _HALVINGS, halved, ends)[0]

    return lax.map(refined, (jnp.arange(shape[0]), best))
