"""A formula in the position, and what its text shows of its form. Nothing here rests on probing it."""

import ast
import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError
from langevin_bench.core.formula import Formula
from langevin_bench.core.numerics import in_batches
from langevin_bench.core.precision import in_float64
from langevin_bench.targets import Energy, Target
from langevin_bench.targets.potentials import FormulaPotential, split
from langevin_bench.targets.structure import structure
from langevin_bench.targets.variables import Variables

_NONE, _SEVERAL = -1, -2
_LINEAR = ("sum", "mean", "diff", "cumsum")
_REARRANGING = ("roll", "reshape")
_MIXING = ("prod", "max", "min", "norm", "dot", "logsumexp", "arange", "linspace")


@dataclass(frozen=True)
class _OfVariables(FormulaPotential):
    """A formula in a target's variables, at a point of its sampling scale."""

    variables: Variables | None = field(default=None, metadata={"static": True})

    def point(self, x: Array) -> dict[str, Array]:
        return self.variables.readable(x) if self.variables else {"x": x}


def _evaluate(formula: FormulaPotential, energy: Energy | None, x: Array) -> Array:
    params = formula.params if energy is None else {**formula.params, "U": energy.value(x)}
    return replace(formula, params=params).value(x).reshape(())


_at_points = jax.jit(jax.vmap(_evaluate, (None, None, 0)))


@jax.jit
def _along(formula: FormulaPotential, energy: Energy | None, frame: Array, lengths: Array) -> Array:
    def value(row: Array) -> Array:
        return _evaluate(formula, energy, frame[0] + row[0] * frame[1] + row[1] * frame[2])

    return jax.vmap(value)(lengths)


@dataclass(frozen=True)
class Form:
    """Of an array: the coordinate that each entry `follows`, if it is just one, and all that it `reads`.

    Each entry is a polynomial of this `degree` at most; a sum of functions of single coordinates, if
    `additive`; and a function of |x|, if `radial`. `power` is 1 for a multiple of x, and 2 for one of x**2.
    """

    follows: np.ndarray
    reads: np.ndarray
    degree: float
    additive: bool
    radial: bool
    power: int = 0

    @property
    def constant(self) -> bool:
        return not self.reads.size

    @classmethod
    def of_entries(cls, follows: np.ndarray, degree: float) -> "Form":
        return cls(follows, np.unique(follows[follows >= 0]), degree, True, bool((follows == _NONE).all()))


@dataclass(frozen=True, eq=False)
class Observable:
    """A formula in `x`, the target's potential `U`, `dim`, and the numbers in `names`.

    With `variables` it reads those too, and `x` is on their named scale. Points stay on the sampling one.
    """

    text: str
    target: Target
    names: Mapping[str, Any]
    variables: Variables | None = None

    @classmethod
    def of(cls, text: str, target: Target, *groups: Mapping[str, Any], named: bool = False) -> "Observable":
        """The formula may read the target's params and constants, and the names in `groups`."""
        if not isinstance(text, str):
            raise InputError(f"Give a formula as text, such as 'x[0]**2', not {text!r:.60}.")
        variables = target.variables if named else None
        point = {name: np.ones(shape) for name, shape in _shapes(variables, target.dim).items()}
        read, names = Formula(text).variables - {*point, "U", "dim"}, {"d": target.dim}
        known = [{**target.constants, **target.params}, *groups]
        syntax.require_names(text, {*point, "U", "dim", *names, *(name for group in known for name in group)})
        for name in Formula(text).variables & point.keys():
            if variables and any(name in group for group in known):
                raise InputError(
                    f"The formula '{text}' reads '{name}', which is both a variable and a param."
                )
        for name in read:
            values = [group[name] for group in known if name in group]
            if any(not np.array_equal(value, values[0]) for value in values):
                raise InputError(
                    f"The formula '{text}' reads '{name}', which both the target and the algorithm define."
                )
            names[name] = values[0] if values else names[name]
        found = cls(text, target, {name: names[name] for name in names.keys() - point.keys()}, variables)
        # NumPy refuses an index past the end, where JAX would repeat the last entry.
        Formula(text).number({**found._arrays, **point, "U": np.float64(1)})
        return found

    @property
    def _arrays(self) -> dict[str, Any]:
        arrays = {name: np.asarray(value) if np.ndim(value) else value for name, value in self.names.items()}
        return arrays | {"dim": self.target.dim}

    @functools.cached_property
    def _compiled(self) -> tuple[FormulaPotential, Energy | None]:
        energy = self.target.energy if "U" in Formula(self.text).variables else None
        return replace(_OfVariables.of(self.text, self.names), variables=self.variables), energy  # type: ignore[call-arg]

    @property
    def _batch(self) -> int:
        return int(np.clip(2**18 // self.target.dim, 16, 4096))

    @in_float64
    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The values at points (..., dim)."""
        rows = points.reshape(-1, self.target.dim)
        values = in_batches(functools.partial(_at_points, *jax.device_put(self._compiled)), rows, self._batch)
        return np.asarray(values).reshape(points.shape[:-1])

    @in_float64
    def along(self, origin: np.ndarray, directions: np.ndarray, *lengths: np.ndarray) -> np.ndarray:
        """The values at `origin` plus each of one or two `directions` times its `lengths`, (n,)."""
        frame, rows = np.zeros((3, self.target.dim)), np.zeros((len(lengths[0]), 2))
        frame[0], frame[1 : 1 + len(lengths)], rows[:, : len(lengths)] = (
            origin,
            directions,
            np.transpose(lengths),
        )
        compiled = functools.partial(_along, *jax.device_put((*self._compiled, frame)))
        return np.asarray(in_batches(compiled, rows, self._batch))

    @functools.cached_property
    @in_float64
    def form(self) -> Form:
        found = self._form(syntax.parse(self.text))
        return replace(found, additive=True) if len(found.reads) <= 1 else found

    def split(self) -> tuple[str, list["Observable"]] | None:
        """The formula as a sum, "+", or a product, "*", of numbers, if that is how it is written."""
        match syntax.parse(self.text):
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as operation, right):
                pattern = {ast.Sub: "-({})", ast.Div: "1 / ({})"}.get(type(operation), "{}")
                texts = [ast.unparse(left), pattern.format(ast.unparse(right))]
                sign = "+" if isinstance(operation, ast.Add | ast.Sub) else "*"
            case ast.UnaryOp(ast.USub(), operand):
                sign, texts = "*", ["-1", ast.unparse(operand)]
            case ast.Call(ast.Name("prod"), [array], []) if (
                len(shape := self._shape(array)) == 1 and shape[0] <= 16
            ):
                sign, texts = "*", [f"({ast.unparse(array)})[{i}]" for i in range(shape[0])]
            case _:
                return None
        return sign, [replace(self, text=text) for text in texts]

    @in_float64
    def _shape(self, node: ast.expr) -> tuple[int, ...]:
        def value(point: dict[str, Array]) -> Array:
            return jnp.asarray(Formula(ast.unparse(node))(self._arrays | point))

        point = {name: jax.ShapeDtypeStruct(shape, float) for name, shape in self._moving.items()}
        return tuple(jax.eval_shape(value, point).shape)

    @functools.cached_property
    def _moving(self) -> dict[str, tuple[int, ...]]:
        """The shape of each name that changes with the point."""
        return _shapes(self.variables, self.target.dim) | {"U": ()}

    def _is_constant(self, node: ast.expr) -> bool:
        return not any(isinstance(part, ast.Name) and part.id in self._moving for part in ast.walk(node))

    def _variable(self, name: str) -> Form:
        """A bounded one is an increasing function of its own coordinate, where that is known."""
        variables = self.variables
        assert variables is not None
        sources = np.array([_SEVERAL if source is None else source for source in variables.sources])
        follows = (
            ({"x": sources} | split(variables.layout, sources)).get(name) if not variables.fixed else None
        )
        if follows is None or name in dict(variables.derived) or _SEVERAL in follows:
            every = np.arange(self.target.dim)
            return Form(np.full(self._moving[name], _SEVERAL), every, math.inf, False, False)
        is_free = {variables.sampled_coordinates[place] for place in follows.flat} <= {*variables.coordinates}
        return Form.of_entries(follows, 1 if is_free else math.inf)

    def _number(self, node: ast.expr) -> float:
        """The value of a constant number, or else NaN."""
        is_number = self._is_constant(node) and self._shape(node) == ()
        return Formula(ast.unparse(node)).number(self._arrays) if is_number else math.nan

    def _form(self, node: ast.expr) -> Form:
        if self._is_constant(node):
            return Form.of_entries(np.full(self._shape(node), _NONE), 0)
        axes = np.arange(self.target.dim)
        match node:
            case ast.Name(name) if self.variables and name != "U":
                return self._variable(name)
            case ast.Name("x"):
                return replace(Form.of_entries(axes, 1), power=1)
            case ast.Name("U"):
                form = structure(self.target)
                degree = 2 if form.quadratic else math.inf
                return Form(np.array(_SEVERAL), axes, degree, bool(form.separable), form.radial)
            case ast.UnaryOp(_, operand):
                return self._form(operand)
            case ast.Subscript(array, index) if self._is_constant(index):
                return self._rearranged(array, ast.Subscript(ast.Name("x"), index))
            case ast.Call(ast.Name(name), [array, *rest], []) if name in _REARRANGING and all(
                map(self._is_constant, rest)
            ):
                return self._rearranged(array, ast.Call(ast.Name(name), [ast.Name("x"), *rest], []))
            case ast.BinOp(left, ast.MatMult(), right) | ast.Call(ast.Name("dot"), [left, right], []):
                return self._dot(node, self._form(left), self._form(right))
            case ast.BinOp(ast.Call(ast.Name("norm"), [array], []), ast.Pow(), right) if (
                half := self._number(right) / 2
            ).is_integer():
                squares = f"sum(({ast.unparse(array)})**2)"
                return self._form(syntax.parse(squares if half == 1 else f"{squares}**{half:.0f}"))
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Compare(left, _, others):
                return _entrywise([self._form(part) for part in (left, *others)])
            case ast.Call(ast.Name(name), [array], []) if name in (*_LINEAR, "norm"):
                inner = self._form(array)
                radial = inner.radial or (name, inner.power) in (("sum", 2), ("mean", 2), ("norm", 1))
                if name == "norm":
                    return self._mixed(node, [inner], radial=radial)
                return self._mixed(node, [inner], inner.degree, inner.additive, radial)
            case ast.Call(ast.Name(name), arguments, []) if name not in (*_LINEAR, *_REARRANGING, *_MIXING):
                return _entrywise([self._form(part) for part in arguments])
            case ast.Call(_, arguments, []) if not any(isinstance(part, ast.Tuple) for part in arguments):
                return self._mixed(node, [self._form(part) for part in arguments])
        return Form(np.full(self._shape(node), _SEVERAL), axes, math.inf, False, False)

    def _mixed(
        self,
        node: ast.expr,
        parts: list[Form],
        degree: float = math.inf,
        additive: bool = False,
        radial: bool = False,
    ) -> Form:
        reads = functools.reduce(np.union1d, [part.reads for part in parts])
        follows = np.full(self._shape(node), reads[0] if len(reads) == 1 else _SEVERAL)
        return Form(follows, reads, degree, additive or len(reads) == 1, radial)

    def _rearranged(self, array: ast.expr, operation: ast.expr) -> Form:
        inner = self._form(array)
        follows = np.asarray(Formula(ast.unparse(operation))({**self._arrays, "x": inner.follows}))
        if (follows == _SEVERAL).any():
            return replace(inner, follows=follows, power=0)
        return Form.of_entries(follows, inner.degree)

    def _dot(self, node: ast.expr, left: Form, right: Form) -> Form:
        paired = left.follows.ndim == 1 and np.array_equal(left.follows, right.follows)
        linear = (left.constant and right.additive) or (right.constant and left.additive)
        additive = linear or (paired and _SEVERAL not in left.follows)
        return self._mixed(
            node, [left, right], left.degree + right.degree, additive, left.power == right.power == 1
        )

    def _arithmetic(self, node: ast.BinOp) -> Form:
        left, right = self._form(node.left), self._form(node.right)
        found = _entrywise([left, right])
        match node.op:
            case ast.Add() | ast.Sub():
                degree, additive = max(left.degree, right.degree), left.additive and right.additive
                return replace(found, degree=degree, additive=additive)
            case ast.Mult() | ast.Div() if right.constant or (
                left.constant and isinstance(node.op, ast.Mult)
            ):
                factor, rest = (right, left) if right.constant else (left, right)
                power = rest.power if factor.follows.ndim == 0 else 0
                return replace(found, degree=rest.degree, additive=rest.additive, power=power)
            case ast.Mult():
                return replace(
                    found, degree=left.degree + right.degree, power=2 * (left.power == right.power == 1)
                )
            case ast.Pow() if (exponent := self._number(node.right)).is_integer() and exponent > 0:
                return replace(
                    found, degree=left.degree * exponent, power=2 * (left.power == 1 and exponent == 2)
                )
        return found


def _shapes(variables: Variables | None, dim: int) -> dict[str, tuple[int, ...]]:
    if variables is None:
        return {"x": (dim,)}
    return {"x": (len(variables.coordinates),), **dict(variables.layout), **dict(variables.derived)}


def _entrywise(parts: list[Form]) -> Form:
    """Any function of the parts, entry by entry."""
    follows = np.array(_NONE)
    for part in parts:
        shared = np.where((part.follows == _NONE) | (part.follows == follows), follows, _SEVERAL)
        follows = np.where(follows == _NONE, part.follows, shared)
    reads = functools.reduce(np.union1d, [part.reads for part in parts])
    return Form(follows, reads, math.inf, _SEVERAL not in follows, all(part.radial for part in parts))
