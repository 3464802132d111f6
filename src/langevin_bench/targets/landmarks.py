"""Places where a potential may hide a feature, such as the centres of a mixture's components.

A curved switch is most on, or most off, at its extremum. An affine one changes along a whole hyperplane,
which probes cross; several of them can enclose a small region, which lies where all are nearest to 0.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.allowance import WouldRead, allowance
from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.numerics import in_batches
from langevin_bench.core.pytree import Pytree
from langevin_bench.targets.convex_terms import without_convex_terms
from langevin_bench.targets.descent import FAR, descend
from langevin_bench.targets.energy import Energy
from langevin_bench.targets.penalties import Penalty
from langevin_bench.targets.potentials import FunctionPotential
from langevin_bench.targets.regression import LeastSquares, Logistic, Quantile
from langevin_bench.targets.switches import Switches

_TRIPS = (16, 256, 4096)
_MOST_SWITCHES = 2**21
_MOST_DESCENTS = 4096
_MOST_NUMBERS = 2**21
_MANY_ROWS = 512
# Switches are compared along short lines about multiples of one point, and along one long line through it.
_LINE_CENTRES, _LINE_LENGTHS = np.array([[1, -3, 100, -100, 1], [0.05, 1, 10, 10, 1e6]])


@dataclass(frozen=True)
class Landmarks:
    """`points` is (count, dim). `unread` names the parts of the program that may hide a feature elsewhere."""

    points: np.ndarray
    unread: tuple[str, ...] = ()
    switches: int = 0


def find_landmarks(energy: Energy, dim: int, generic_point: Callable[[], np.ndarray]) -> Landmarks:
    """`generic_point()` is one at which U is finite. Call with 64-bit types enabled."""
    parts, many = _unknown_parts(energy), max(dim, _MANY_ROWS)
    count = _SwitchVector(parts, dim, _TRIPS[0]).count
    if count > many and (rest := without_convex_terms(functools.partial(_total, parts), dim, many)):
        parts = (FunctionPotential.of(rest),)
    found = _read(parts, dim, generic_point)
    return replace(found, switches=max(found.switches, count))


def _read(parts: tuple[Any, ...], dim: int, generic_point: Callable[[], np.ndarray]) -> Landmarks:
    rng = np.random.default_rng(5)
    along = np.outer(_LINE_LENGTHS, rng.uniform(-1, 1, dim))
    for trips in _TRIPS:
        reader = _SwitchVector(parts, dim, trips)
        if not 0 < reader.count <= _MOST_SWITCHES:
            return Landmarks(
                np.empty((0, dim)), (*reader.unread, *_too_many(reader.count, _MOST_SWITCHES)), reader.count
            )
        centres = np.outer(_LINE_CENTRES, generic_point())
        values, cut_short = reader.switches(np.concatenate([centres - along, centres, centres + along]))
        if not cut_short:
            break
    unread = [*reader.unread, *[f"a while loop of over {trips:,} trips"] * cut_short]
    bends, rounding = _bends(values)
    if (np.isnan(bends).all(axis=0) & np.isnan(values).any(axis=0)).any():
        unread.append("a term that is undefined at the points tried")
    bent = np.abs(bends) > rounding
    first_line = bent.argmax(axis=0)
    signs = np.where(bent.any(axis=0), np.sign(np.take_along_axis(bends, first_line[None], axis=0)[0]), 0)

    # One descent serves a whole operand if its switches do not pull against each other, as in a separable U.
    most = min(_MOST_DESCENTS, max(_MOST_NUMBERS // dim, 32))
    spans = reader.joint_spans(signs != 0, (signs == 0) & (values != values[0]).any(axis=0))
    found = [reader.extrema(np.tile(centres[0], (len(spans[:most]), 1)), spans[:most], signs)]
    waiting = (signs != 0) & ~_at_an_extremum(reader, found[0], signs, values, rng)
    origin = np.zeros((1, dim))  # Exactly the zero of switches such as x_i - x_j, which a descent only nears.
    if (served := waiting & _at_an_extremum(reader, origin, signs, values, rng)).any():
        found.append(origin)
        waiting &= ~served
    for first, stop, _ in spans[:most][spans[:most, 2] == 1]:
        for layer in _layers(np.arange(first, stop), dim):
            if waiting[layer].sum() > most // 16:
                point, served = reader.coordinatewise_extrema(centres[0], layer, signs)
                found.append(point[None])
                waiting[served] = False
    pending = np.flatnonzero(waiting)
    pending = pending[_distinct(values[:, pending])]
    if len(pending) * reader.count > allowance().reading:
        raise WouldRead(reader.count)
    unread += _too_many(len(spans) + len(pending), most)
    pending = pending if len(pending) <= most else pending[: most // 16]
    found.append(reader.extrema(centres[first_line[pending]], _each(pending, np.ones(len(pending))), signs))

    # A switch that is no quadratic may have further extrema, of either kind.
    curvatures = bends / _LINE_LENGTHS[:, None] ** 2
    line, index = np.nonzero(bent & ~np.isclose(curvatures, curvatures[0], rtol=1e-4, atol=0).all(axis=0))
    line, index = line[: most // 16], index[: most // 16]
    found.append(
        reader.extrema(centres[line], _each(index, np.sign(bends[line, index]) * signs[index]), signs)
    )
    points = np.concatenate(found)
    points = points[np.abs(points).max(axis=1) < FAR / 1e3]
    return Landmarks(points[_first_of_each(points.round(6))], tuple(unread), reader.count)


def _unknown_parts(energy: Energy) -> tuple[Any, ...]:
    """The built-in likelihoods and penalties hide nothing, and need not be read."""

    def is_built_in(penalty: Pytree) -> bool:
        wrapped = [part for part in vars(penalty).values() if isinstance(part, Penalty)]
        return type(penalty).__module__.startswith("langevin_bench.") and all(map(is_built_in, wrapped))

    smooth = () if type(energy.smooth) in (LeastSquares, Logistic, Quantile) else (energy.smooth,)
    return smooth if energy.penalty is None or is_built_in(energy.penalty) else (*smooth, energy.penalty)


def _total(parts: tuple[Any, ...], x: Array) -> Array:
    return sum((part.value(x) for part in parts), jnp.zeros(()))


def _pass(parts: tuple[Any, ...], x: Array, trips: int) -> Switches:
    return Switches(functools.partial(_total, parts), x, trips)


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Outline:
    """The size of each operand, and what is unread."""

    sizes: tuple[int, ...]
    unread: tuple[str, ...]


@functools.partial(jax.jit, static_argnames="trips")
def _outline(parts: tuple[Any, ...], x: Array, trips: int) -> _Outline:
    """It is never compiled. JAX keeps its trace, which serves all values of a formula's params."""
    found = _pass(parts, x, trips)
    return _Outline(tuple(operand.size for operand in found.operands), tuple(sorted(found.unread)))


@functools.partial(briefly_compiled, static_argnames="trips")
def _evaluate(parts: tuple[Any, ...], signs: Array, rows: Array, trips: int) -> Any:
    """Each row is a span and a point. Gives ((objective, (switches, cut short)), gradient) for each."""

    def objective(x: Array, span: Array) -> tuple[Array, tuple[Array, Array]]:
        found, (first, stop, sign) = _pass(parts, x, trips), span
        values = jnp.concatenate(found.operands)
        index = jnp.arange(values.size)
        chosen = (first <= index) & (index < stop) & ((signs == 0) == (sign == 0))
        kept = jnp.where(chosen & (jnp.isfinite(values) | (stop - first == 1)), values, 0)
        return jnp.sum(jnp.where(sign == 0, kept**2, sign * signs * kept)), (values, found.cut_short)

    return jax.vmap(jax.value_and_grad(objective, has_aux=True))(rows[:, 3:], rows[:, :3])


class _SwitchVector:
    """The switches as one vector.

    A span (first, stop, sign) is an objective in the switches first <= i < stop: the sum of the curved ones,
    each turned so that it bends upwards, times the sign; or with sign 0, the sum of squares of the others.
    """

    def __init__(self, parts: tuple[Any, ...], dim: int, trips: int) -> None:
        self._parts, self._trips = jax.device_put(parts), trips
        outline = _outline.eval_shape(parts, np.zeros(dim), trips)
        self.unread, self._edges = outline.unread, np.cumsum([0, *outline.sizes])
        self.count = int(self._edges[-1])
        self._batch = int(np.clip(2**18 // (self.count + dim), 1, 32))

    def switches(self, points: np.ndarray) -> tuple[np.ndarray, bool]:
        """Their values, (n, count), and whether a loop was cut short."""
        rows, signs = np.pad(points, ((0, 0), (3, 0))), np.zeros(self.count)
        values, cut_short = in_batches(
            lambda batch: _evaluate(self._parts, signs, batch, self._trips)[0][1], rows, self._batch
        )
        return values, bool(cut_short.any())

    def joint_spans(self, curved: np.ndarray, affine: np.ndarray) -> np.ndarray:
        """For the curved and the affine switches of each operand, and for all the affine ones together."""
        operands = list(zip(self._edges[:-1], self._edges[1:], strict=True))
        spans = [(first, stop, 0) for first, stop in [(0, self.count), *operands] if affine[first:stop].any()]
        spans += [(first, stop, 1) for first, stop in operands if curved[first:stop].sum() > 1]
        return np.reshape(spans, (-1, 3))

    def extrema(self, starts: np.ndarray, spans: np.ndarray, signs: np.ndarray) -> np.ndarray:
        on_device = jnp.asarray(signs)

        def evaluate(batch: np.ndarray) -> tuple[Array, Array]:
            (value, _), gradient = _evaluate(self._parts, on_device, batch, self._trips)
            return value, gradient

        return descend(lambda x, rows: in_batches(evaluate, np.hstack([spans[rows], x]), self._batch), starts)

    @np.errstate(all="ignore")
    def coordinatewise_extrema(
        self, start: np.ndarray, chosen: np.ndarray, signs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Descents side by side for the `chosen` switches, if each has one coordinate to itself.

        Returns `start` with those coordinates at their extrema, and the numbers of those switches.
        """

        def evaluate(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rows = np.tile(np.append([0, self.count, 1], x), (self._batch, 1))
            (_, (values, _)), gradients = _evaluate(self._parts, weights, rows, self._trips)
            return np.asarray(values)[0], np.asarray(gradients)[0]

        # Weighting each switch by its number multiplies a coordinate's slope by that of its only switch.
        signs = np.where(np.isin(np.arange(self.count), chosen), signs, 0)
        slopes = evaluate(start, signs)[1]
        numbers = evaluate(start, signs * np.arange(1, self.count + 1))[1] / slopes - 1
        axes, point = np.flatnonzero(slopes), start.copy()
        served = np.nan_to_num(numbers[axes]).round().astype(int)
        if not np.allclose(numbers[axes], served, rtol=0, atol=1e-7) or len(set(served)) < len(served):
            return start, np.empty(0, int)

        def objective(coordinates: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            point[axes[rows]] = coordinates[:, 0]
            values, gradient = evaluate(point, signs)
            return (signs * values)[served[rows]], gradient[axes[rows], None]

        ends = descend(objective, start[axes, None])[:, 0]
        point[axes] = np.where(np.abs(ends) < FAR / 1e3, ends, start[axes])
        return point, served


def _layers(operand: np.ndarray, dim: int) -> list[np.ndarray]:
    """The ways in which an operand may be a stack of arrays with an entry for each coordinate."""
    if len(operand) % dim or not 1 < len(operand) // dim <= 64:
        return [operand]
    return [*operand.reshape(-1, dim), *operand.reshape(dim, -1).T]


def _each(indices: np.ndarray, signs: np.ndarray) -> np.ndarray:
    return np.column_stack([indices, indices + 1, signs])


def _too_many(count: int, most: int) -> list[str]:
    return [f"{count:,} switches, where at most {most:,} are followed"] * (count > most)


@np.errstate(all="ignore")
def _bends(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The second difference of each switch on each line, or NaN, and the size of its rounding error."""
    below, middle, above = values.reshape(3, len(_LINE_CENTRES), -1)
    bends = below - 2 * middle + above
    # An affine switch may be a small difference of large terms, whose rounding grows faster than it does.
    rounding = 1e-13 * (np.abs(below) + np.abs(above)) + 1e-7 * np.abs(above - below)
    return np.where(np.isfinite(bends), bends, np.nan), rounding


@np.errstate(all="ignore")
def _at_an_extremum(
    reader: _SwitchVector, points: np.ndarray, signs: np.ndarray, seen: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Which switches are, at one of `points`, as low as at its neighbours and at any point `seen` so far."""
    settled, lowest = np.zeros(reader.count, bool), np.fmin.reduce(signs * seen)
    for point in points:
        nudges = 1e-4 * rng.standard_normal((2, len(point)))
        here, *around = signs * reader.switches(point + np.array([0 * point, *nudges, *-nudges]))[0]
        settled |= (here <= np.min(around, axis=0)) & (here <= lowest) & (np.abs(point).max() < 1e9)
    return settled


@np.errstate(all="ignore")
def _distinct(values: np.ndarray) -> list[int]:
    """The first of each set of switches that differ by a factor and a shift, and so share their extrema."""
    return _first_of_each(np.arcsinh((values - values[0]) / (values[1] - values[0])).T.round(9))


def _first_of_each(rows: np.ndarray) -> list[int]:
    """A row that is not finite is like no other."""
    keys = [(row + 0.0).tobytes() if np.isfinite(row).all() else index for index, row in enumerate(rows)]
    return sorted({key: index for index, key in reversed(list(enumerate(keys)))}.values())
