"""Isotropic total variation of an image, with a prox that its duality gap certifies.

D takes an image to its differences down and across, which are 0 past the last row and column. With the
threshold t = scale * weight, the prox of x is y = x - t D'p, for the field p of vectors no longer than 1 that
makes y shortest (Chambolle 2004). Any such field has the duality gap t * sum(|Dy| - <Dy, p>), and its y is
within sqrt(gap) of the true prox, because the primal and the dual objective are both 1-strongly convex in y.

The solver stops when that bound, as a root mean square over pixels, is under `tolerance` * t. The gradient of
the Moreau envelope is then right to `tolerance` * weight. It starts afresh at every call, so the prox is a
function of x alone, and a Metropolis step that proposes with it is exact at any tolerance.
"""

import functools
import math
import numbers
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.fusion import stored
from langevin_bench.core.numerics import Side, sign
from langevin_bench.targets.penalties.base import Penalty, ProxCertificate, require_weight

if TYPE_CHECKING:
    from scipy import sparse

Field = tuple[Array, Array]
"""A vector at each pixel: its parts down and across, each of the image's shape."""

_SQUARED_NORM = 8
"""A bound on that of D."""
_FIRST_STEP = 1 / 3
"""Where t is small beside the differences, as in most sampling, two such steps suffice."""
_CYCLE, _MOST_LONG_STEPS = (1 / 1.6, 1 / 6.6), 22
"""Damped Chebyshev steps: together they shrink every eigenvector of D D'."""
_BETWEEN_CHECKS = 8


@dataclass(frozen=True)
class TotalVariation2D(Penalty):
    """g(x) = weight * sum over pixels of the length of (difference down, difference across).

    x is an image row by row, with `columns` pixels in each; left out, it is square. The prox stops within
    `tolerance`, or at about `iterations`, and `certify_prox` says how far it got.
    """

    weight: float
    columns: int | None = field(default=None, metadata={"static": True})
    tolerance: float = 0.01
    iterations: int = 1000

    kind = "total_variation_2d"

    def __post_init__(self) -> None:
        require_weight(self.weight)
        for name, count in (("columns", self.columns), ("iterations", self.iterations)):
            if count is not None and not (isinstance(count, numbers.Integral) and count >= 1):
                raise InputError(f"penalty.{name} must be a whole number of at least 1, not {count!r}.")
        if not (isinstance(self.tolerance, numbers.Real) and 0 < float(self.tolerance) < math.inf):
            raise InputError(f"penalty.tolerance must be a positive number, not {self.tolerance!r}.")

    def shape(self, dim: int) -> tuple[int, int]:
        columns = self.columns or math.isqrt(dim)
        return dim // columns, columns

    def check_dim(self, dim: int) -> None:
        rows, columns = self.shape(dim)
        if rows * columns != dim or (self.columns is None and rows != columns):
            image = f"rows of {columns} pixels" if self.columns else "a square image"
            raise InputError(f"{dim} coordinates do not make {image}. Set penalty.columns.")

    def scaled(self, beta: float) -> Penalty:
        return replace(self, weight=beta * self.weight)

    def value(self, x: Array) -> Array:
        squares = _squares(_differences(x.reshape(self.shape(x.size))))
        # The inner `where` keeps the derivative of a root of 0 out of autodiff.
        return self.weight * jnp.sum(
            jnp.where(squares == 0, 0, jnp.sqrt(jnp.where(squares == 0, 1, squares)))
        )

    def subgradient(self, x: Array, side: Side = "least_norm") -> Array:
        """Where both differences of a pixel are 0, `side` chooses their sign."""

        def directions(image: Array) -> Field:
            down, across = _differences(image)
            tie = jnp.where(_squares((down, across)) == 0, sign(jnp.zeros((), x.dtype), side), 0)
            down, across = _inside(down[:-1] + tie[:-1], across[:, :-1] + tie[:, :-1])
            return _divided((down, across), 0)

        dual = stored(self.weight >= 0, directions, x.reshape(self.shape(x.size)))
        return self.weight * _adjoint(dual).ravel()

    def prox(self, x: Array, scale: Array | float) -> Array:
        return x - scale * self.weight * self._solve(x, scale).pull.ravel()

    def envelope_gradient(self, x: Array, smoothing: Array | float) -> Array:
        """From the dual field, as x - prox(x) would cancel in float32."""
        return self.weight * self._solve(x, smoothing).pull.ravel()

    def certify_prox(self, x: Array, scale: Array | float) -> ProxCertificate:
        found, t = self._solve(x, scale), scale * self.weight
        error = jnp.sqrt(found.excess / jnp.where(t > 0, x.size * t, jnp.inf))
        return ProxCertificate(t * found.excess, error, self.tolerance, found.iterations)

    def active_trace(self, x: Array, smoothing: Array | float) -> Array:
        raise UnsupportedError(f"The prox of {self.kind} is inexact, so its active trace is not known.")

    def lipschitz(self, dim: int) -> float:
        return self.weight * math.sqrt(_SQUARED_NORM * (dim - 1))

    def matrix(self, dim: int) -> "sparse.csr_array":
        """D, (2 dim, dim), with the two differences of each pixel in consecutive rows."""
        from scipy import sparse

        rows, columns = self.shape(dim)

        def along(count: int) -> sparse.csr_array:
            return sparse.eye_array(count, k=1) - sparse.diags_array(1.0 * (np.arange(count) < count - 1))

        down = sparse.kron(along(rows), sparse.eye_array(columns))
        across = sparse.kron(sparse.eye_array(rows), along(columns))
        return sparse.csr_array(sparse.kron(down, [[1], [0]]) + sparse.kron(across, [[0], [1]]))

    def _solve(self, x: Array, scale: Array | float) -> "_Iterate":
        """Projected gradient steps on the dual: long ones, then safe ones with momentum if those fall short.

        The long steps need no memory and are quicker, but only the safe ones are known to converge (Beck and
        Teboulle 2009). The gap certifies either.
        """
        noisy, t = x.reshape(self.shape(x.size)), jnp.asarray(scale * self.weight, x.dtype)
        keep, allowed = functools.partial(stored, self.weight >= 0), x.size * t * self.tolerance**2

        def ascend(dual: Field, step: float) -> Field:
            down, across = _differences(keep(lambda dual: noisy - t * _adjoint(dual), dual))
            radius = t / step
            return _divided((radius * dual[0] + down, radius * dual[1] + across), radius)

        def checked(dual: Field, iterations: Array) -> _Iterate:
            pull = keep(_adjoint, dual)
            excess = jnp.sum(keep(lambda dual, pull: _excesses(dual, noisy - t * pull), dual, pull))
            return _Iterate(dual, pull, jnp.maximum(excess, 0), iterations)

        def is_short(found: _Iterate, most: int = self.iterations) -> Array:
            return (found.excess > allowed) & (found.iterations < jnp.minimum(most, self.iterations))

        def cycle(found: _Iterate) -> _Iterate:
            return checked(functools.reduce(ascend, _CYCLE, found.dual), found.iterations + len(_CYCLE))

        def with_momentum(carry: tuple[_Iterate, Field]) -> tuple[_Iterate, Field]:
            found, before = carry

            def step(i: Array, pair: tuple[Field, Field]) -> tuple[Field, Field]:
                k = (found.iterations - _MOST_LONG_STEPS + i).astype(x.dtype)
                ahead = jax.tree.map(lambda now, before: now + k / (k + 4) * (now - before), *pair)
                return ascend(ahead, 1 / _SQUARED_NORM), pair[0]

            dual, before = lax.fori_loop(0, _BETWEEN_CHECKS, step, (found.dual, before))
            return checked(dual, found.iterations + _BETWEEN_CHECKS), before

        first = keep(lambda image: _divided(_differences(image), t / _FIRST_STEP), noisy)
        found = checked(keep(lambda dual: ascend(dual, _FIRST_STEP), first), jnp.int32(2))
        found = lax.while_loop(lambda found: is_short(found, _MOST_LONG_STEPS), cycle, found)
        return lax.while_loop(lambda carry: is_short(carry[0]), with_momentum, (found, first))[0]


class _Iterate(NamedTuple):
    dual: Field
    pull: Array
    """D' of the dual."""
    excess: Array
    """The duality gap over t."""
    iterations: Array


def _inside(down: Array, across: Array) -> Field:
    return jnp.pad(down, ((0, 1), (0, 0))), jnp.pad(across, ((0, 0), (0, 1)))


def _differences(image: Array) -> Field:
    return _inside(image[1:] - image[:-1], image[:, 1:] - image[:, :-1])


def _adjoint(vectors: Field) -> Array:
    """D' of a field that is 0 wherever D is."""
    down, across = vectors
    return jnp.pad(down[:-1], ((1, 0), (0, 0))) - down + jnp.pad(across[:, :-1], ((0, 0), (1, 0))) - across


def _squares(vectors: Field) -> Array:
    return vectors[0] ** 2 + vectors[1] ** 2


def _divided(vectors: Field, least: Array | float) -> Field:
    """Each vector over the larger of its length and `least`."""
    floor = jnp.maximum(least**2, jnp.finfo(vectors[0].dtype).tiny ** 0.5)
    factor = lax.rsqrt(jnp.maximum(_squares(vectors), floor))
    return vectors[0] * factor, vectors[1] * factor


def _excesses(dual: Field, image: Array) -> Array:
    """|d| - <d, p> at each pixel, as |d| (|p - d / |d||^2 + 1 - |p|^2) / 2, which does not cancel.

    A p within rounding of the unit circle counts as on it: moving it there changes y by rounding only.
    """
    slopes, rounding = _differences(image), 8 * jnp.finfo(image.dtype).eps
    unit, slack = _divided(slopes, 0), 1 - _squares(dual)
    turn = _squares((dual[0] - unit[0], dual[1] - unit[1])) - rounding**2
    length = slopes[0] * unit[0] + slopes[1] * unit[1]
    return length * (turn + jnp.where(slack > rounding, slack, 0)) / 2
