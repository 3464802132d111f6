"""A target that is a sum over coordinates once it is turned to other axes."""

import functools
import weakref
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.precision import in_float64
from langevin_bench.laws.law import Bounds, NoExactLaw, Solution
from langevin_bench.laws.marginal import Marginal
from langevin_bench.targets import Energy, probing
from langevin_bench.targets.potentials import Potential
from langevin_bench.targets.structure import Structure

_LARGEST_DIM = 16
_TURNED = "the law is a product along other axes"


@dataclass(frozen=True)
class AlongAxes(Potential):
    """The sum of the sections of `inner` through `origin`, along the columns of `axes`."""

    inner: Potential
    origin: Array | np.ndarray
    axes: Array | np.ndarray

    def value(self, y: Array) -> Array:
        points = self.origin + ((y - self.origin @ self.axes) * self.axes).T
        return jnp.sum(jax.vmap(self.inner.value)(points)) - (len(y) - 1) * self.inner.value(
            jnp.asarray(self.origin)
        )


class Rotation(NamedTuple):
    """U(axes y) is the separable potential of `form` at y."""

    axes: np.ndarray
    form: Structure


_KNOWN: weakref.WeakKeyDictionary[Structure, Rotation | None] = weakref.WeakKeyDictionary()


def separating_rotation(form: Structure) -> Rotation | None:
    if form not in _KNOWN:
        plain = form.energy.penalty is None and not (form.period or form.assumption or form.has_walls)
        _KNOWN[form] = _find(form) if plain and 1 < form.dim <= _LARGEST_DIM else None
    return _KNOWN[form]


@briefly_compiled
def _hessians(smooth: Potential, points: Array) -> Array:
    return jax.vmap(jax.hessian(smooth.value))(points)


@in_float64
@np.errstate(all="ignore")
def _find(form: Structure) -> Rotation | None:
    """Such a potential has the same principal axes everywhere. Differences rule most others out cheaply."""
    random = np.random.default_rng(0)
    points, steps = form.anchor + random.standard_normal((8, form.dim)), 1e-5 * np.eye(form.dim)
    first, second = (form.gradients(point + steps) - form.gradients(point - steps) for point in points[:2])
    if not np.linalg.norm(first @ second - second @ first) <= 1e-4 * np.linalg.norm(first) * np.linalg.norm(
        second
    ):
        return None
    hessian = np.tensordot(random.random(len(points)), np.asarray(_hessians(form.energy.smooth, points)), 1)
    if not np.isfinite(hessian).all():
        return None
    axes = np.linalg.eigh(hessian)[1]
    turned = Structure(Energy(AlongAxes(form.energy.smooth, form.anchor, axes)), form.dim, convex=form.convex)
    base = abs(form.values(form.anchor[None])[0])
    same_values = probing.agree(form.values(form.points), turned.values(form.points @ axes), 1 + base).all()
    return (
        Rotation(axes, turned)
        if same_values and commutes(form.gradients, turned.gradients, axes, form.points)
        else None
    )


@np.errstate(all="ignore")
def commutes(plain: probing.BatchMap, turned: probing.BatchMap, axes: np.ndarray, points: np.ndarray) -> bool:
    """Whether two maps are one, seen along different axes. Turning spreads rounding over the coordinates."""
    images = plain(points)
    size = 1 + np.linalg.norm(images, axis=1, keepdims=True) + np.linalg.norm(points, axis=1, keepdims=True)
    return bool(probing.agree(images @ axes, turned(points @ axes), size).all())


@dataclass(frozen=True, eq=False)
class Rotated(Solution):
    """The law of `axes` y, where y has the law `inner`. Its coordinates are `independent`, or a mixture's."""

    inner: Solution
    axes: np.ndarray
    independent: bool = True

    def distance(self, name: str, order: float = 1.0) -> Bounds:
        return self.inner.distance(name, order)

    def second_moment(self) -> float:
        return self.inner.second_moment()

    @functools.cached_property
    def covariance(self) -> np.ndarray:
        if not self.independent:
            raise NoExactLaw(f"The covariance is not known: at each step {_TURNED}.")
        return np.asarray((self.axes * (self.inner.moment(2) - self.inner.moment(1) ** 2)) @ self.axes.T)

    def moment(self, order: int) -> np.ndarray:
        if order > 2 or not np.isfinite(self.inner.moment(2)).all():
            raise NoExactLaw(f"Moment {order} of a coordinate is not computed: {_TURNED}.")
        mean = self.axes @ self.inner.moment(1)
        return np.asarray(mean**order + (np.diag(self.covariance) if order == 2 else 0))

    def marginal(self, coordinate: int) -> Marginal:
        raise NoExactLaw(f"The density of a coordinate is not computed: {_TURNED}.")

    def draw(self, random: np.random.Generator, size: int) -> np.ndarray:
        return np.asarray(self.inner.draw(random, size) @ self.axes.T)
