"""The form of a target's potential, found numerically: Gaussian, a sum over blocks, or radial.

A form is accepted only if both U and its gradient have it, to near rounding, at probes of many sizes around
the origin, the lowest point found and every landmark. Probes cannot speak for a program that was not all
read, so such a program, like anything else, is reported as having no form.

Near rounding is a relative 1e-10. There are about 500 seeded probes, of sizes from 1e-5 to 1e5, and down to
64 above 5,000 dimensions.
"""

import contextlib
import functools
import sys
import weakref
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.allowance import QUICK_READING, Allowance, WouldRead, limited_to
from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.numerics import diagonal_of, in_batches
from langevin_bench.core.precision import in_float64
from langevin_bench.targets import probing
from langevin_bench.targets.descent import descend
from langevin_bench.targets.energy import Energy
from langevin_bench.targets.landmarks import Landmarks, find_landmarks
from langevin_bench.targets.probing import Affine, agree
from langevin_bench.targets.target import Target


@dataclass(frozen=True)
class Gaussian:
    """A normal law. The precision is (dim, dim), or if it is diagonal, its diagonal, (dim,)."""

    mean: np.ndarray
    precision: np.ndarray


_CHEAP = 512
"""Under this `cost`, U takes longer to compile well than to evaluate at all the points that are probed."""


@jax.jit
def _values_and_gradients(energy: Energy, points: Array) -> tuple[Array, Array]:
    return jax.vmap(jax.value_and_grad(energy.value))(points)


_values_and_gradients_briefly = briefly_compiled(_values_and_gradients)
_values = jax.jit(jax.vmap(Energy.value, (None, 0)))


@briefly_compiled
def _values_on(energy: Energy, origin: Array, axes: Array, coordinates: Array) -> Array:
    def value(point: Array) -> Array:
        x = origin
        for axis, coordinate in zip(axes, point, strict=True):
            x = jnp.where(jnp.arange(origin.size) == axis, coordinate, x)
        return energy.value(x)

    return jax.vmap(value)(coordinates)


class Structure:
    """What probing reveals of one potential. Each property is computed when first read.

    `convex` is declared, not found. `landmarks` spares reading a program that is part of one already read.
    """

    def __init__(
        self,
        energy: Energy,
        dim: int,
        period: float | None = None,
        convex: bool = False,
        landmarks: Landmarks | None = None,
    ) -> None:
        self.energy, self.dim, self.period, self.convex = energy, dim, period, convex
        self._landmarks = landmarks

    @functools.cached_property
    def smooth_part(self) -> "Structure":
        """The structure of U without its penalty."""
        if self.energy.penalty is None:
            return self
        return Structure(Energy(self.energy.smooth), self.dim, self.period, landmarks=self._read())

    @functools.cached_property
    def _on_device(self) -> Energy:
        return jax.device_put(self.energy)

    @functools.cached_property
    def _batch(self) -> int:
        """Where U reads few numbers, a call costs the same for many points as for one."""
        numbers = self.dim + sum(map(np.size, jax.tree.leaves(self.energy)))
        return 128 if numbers <= 32 else int(np.clip(2**17 // self.dim, 1, 32))

    @in_float64
    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """U, (n,), with inf for NaN, and its gradient, (n, dim), at points (n, dim)."""
        is_cheap = (self.cost if self._landmarks else self.dim) < _CHEAP
        compiled = _values_and_gradients_briefly if is_cheap else _values_and_gradients
        oracle = functools.partial(compiled, self._on_device)
        batch = 1 if len(points) == 1 and self.dim > 8 else self._batch
        values, gradients = in_batches(oracle, points, batch)
        return np.where(np.isnan(values), np.inf, values), gradients

    def values(self, points: np.ndarray) -> np.ndarray:
        return self.evaluate(points)[0]

    @in_float64
    def values_in_bulk(self, points: np.ndarray) -> np.ndarray:
        """U, with inf wherever it is not finite. For thousands of points it repays its own compilation."""
        batch = int(np.clip(2**19 // self.dim, 1, 1024))
        values = in_batches(functools.partial(_values, self._on_device), points, batch)
        return np.where(np.isfinite(values), values, np.inf)

    def gradients(self, points: np.ndarray) -> np.ndarray:
        return self.evaluate(points)[1]

    @in_float64
    def gradients_in_bulk(self, points: np.ndarray) -> np.ndarray:
        """For thousands of points it repays its own compilation."""
        oracle = functools.partial(_values_and_gradients, self._on_device)
        return in_batches(oracle, points, int(np.clip(2**17 // self.dim, 1, 1024)))[1]

    @in_float64
    def values_on(self, origin: np.ndarray, axes: list[int], coordinates: np.ndarray) -> np.ndarray:
        """U, (n,), at `origin` with its entries `axes` replaced by each row of `coordinates`, (n, axes)."""
        section = functools.partial(_values_on, self._on_device, np.asarray(origin), np.asarray(axes))
        return in_batches(section, coordinates, int(np.clip(2**18 // self.dim, 16, 4096)))

    def descend(self, starts: np.ndarray) -> np.ndarray:
        """A local minimum of U near each of `starts`, (n, dim), roughly."""
        return descend(lambda points, _: self.evaluate(points), starts)

    def is_noise(self, point: np.ndarray) -> bool:
        """Whether U at `point` is rounding error, as where huge terms cancel: its last digits scatter U.

        A wall or a jump that passes through the point gives only two or three levels.
        """
        nudged = point * (1 + 1e-12 * np.random.default_rng(9).standard_normal((16, self.dim)))
        levels = np.sort(self.values(nudged))
        levels = levels[np.isfinite(levels)]
        return bool(np.count_nonzero(np.diff(levels) > 0.1 + 1e-9 * np.abs(levels[1:])) > 3)

    def _candidates(self) -> np.ndarray:
        """Points of many sizes, of which some should have a finite U."""
        offsets = probing.probes(self.dim)
        levels = np.geomspace(1e-3, 1e3, len(offsets) // 12)[:, None] * np.ones(self.dim)
        return np.concatenate([np.zeros((1, self.dim)), levels, -levels, offsets])

    @in_float64
    def _read(self) -> Landmarks:
        if self._landmarks is None:
            self._landmarks = find_landmarks(self.energy, self.dim, self._generic_point)
        return self._landmarks

    def _generic_point(self) -> np.ndarray:
        """With no two coordinates alike and, if one is found, with a finite U."""
        usual = np.random.default_rng(3).uniform(0.1, 0.9, (1, self.dim))
        if np.isfinite(self.values(usual)[0]):
            return usual[0]
        others = self._candidates()[1:] * (1 + usual / 10)
        others = others[np.isfinite(self.values(others)) & others.all(axis=1)]
        return min(others, key=lambda x: abs(np.log(np.abs(x).max())), default=usual[0])

    @property
    def landmarks(self) -> np.ndarray:
        """Places, (count, dim), where U may hide a mode or a bump."""
        return self._read().points

    @property
    def unread(self) -> tuple[str, ...]:
        """The parts of the traced program that may hide a feature away from the landmarks."""
        return self._read().unread

    @property
    def assumption(self) -> str | None:
        """A sentence on what any account of where the mass lies must assume. A convex U hides no mode."""
        if self.convex or not self.unread:
            return None
        return (
            f"The program of U could not all be read, as it has {' and '.join(self.unread)}. "
            "It is assumed, and not checked, that no mode hides there. If U is convex, declare `m: 0`."
        )

    @functools.cached_property
    def as_assumed(self) -> "Structure":
        """The structure if the `assumption` is true, for results that are labelled as resting on it."""
        if self.assumption is None:
            return self
        return Structure(self.energy, self.dim, self.period, landmarks=replace(self._read(), unread=()))

    @functools.cached_property
    def quickly_read(self) -> "Structure":
        """This structure, or one with no landmarks and an `assumption` if finding them would take minutes."""
        try:
            with limited_to(Allowance(reading=QUICK_READING)):
                self._read()
        except WouldRead as limit:
            unread = (f"{limit.switches:,} switches, which would take minutes to follow",)
            none = Landmarks(np.empty((0, self.dim)), unread, limit.switches)
            return Structure(self.energy, self.dim, self.period, self.convex, none)
        return self

    @property
    def cost(self) -> int:
        """Roughly the work of one evaluation, in coordinates."""
        return self.dim + self._read().switches // 8

    @functools.cached_property
    def anchor(self) -> np.ndarray:
        """A point, (dim,), at which U is finite and low."""
        candidates = np.concatenate([self._candidates(), self.landmarks])
        values = self.values(candidates)
        if not np.isfinite(values).any():  # A narrow constraint can lie between all of them.
            with contextlib.suppress(UnsupportedError):
                candidates = self._projected(candidates)
                values = self.values(candidates)
        if not np.isfinite(values).any():
            raise InputError("The potential is infinite or NaN at every point tried. Check its formula.")
        lowest = candidates[np.isfinite(values)][np.argsort(values[np.isfinite(values)])]
        ends = (self.descend(start[None])[0] for start in lowest[:32] if not self.is_noise(start))
        return next((end for end in ends if not self.is_noise(end)), lowest[0])

    @functools.cached_property
    def points(self) -> np.ndarray:
        """The probes, (n, dim), on which the forms are tested."""
        offsets, landmarks = probing.probes(self.dim), self.landmarks
        count = int(np.clip(2**20 // max(landmarks.size, 1), 2, 16))
        small = offsets[np.linspace(0, 0.625 * len(offsets), count).astype(int)]
        near_landmarks = (landmarks[:, None] + small).reshape(-1, self.dim)
        return np.concatenate([offsets, self.anchor + offsets[::3], landmarks, near_landmarks])

    @functools.cached_property
    def has_walls(self) -> bool:
        """Whether U is infinite or NaN at some probe, other than by overflowing with its gradient."""
        values, gradients = self.evaluate(self.points)
        return not (np.isfinite(values) | np.isinf(gradients).any(axis=1)).all()

    @functools.cached_property
    def quadratic(self) -> Affine | None:
        """The gradient as an affine map, if U is a polynomial of degree at most 2."""
        if self.period or self.unread or self.has_walls:
            return None
        gradient = probing.find_affine(self.gradients, self.points)
        if gradient is None:
            return None
        # The trapezoid rule on the gradient is exact for a quadratic, and shows any jump in U.
        (base,), (slope,) = self.evaluate(self.anchor[None])
        values, slopes = self.evaluate(self.points)
        terms = (self.points - self.anchor) * (slopes + slope) / 2
        fits = agree(values, base + terms.sum(axis=1), 1 + abs(base) + np.abs(terms).sum(axis=1))
        return gradient if fits.all() else None

    @functools.cached_property
    def gaussian(self) -> Gaussian | None:
        """The mean and precision, if U is a positive definite quadratic."""
        if self.quadratic is None:
            return None
        offset, matrix = self.quadratic.offset, self.quadratic.matrix
        diagonal = diagonal_of(matrix)
        if diagonal.min() <= 0:
            return None
        if matrix.ndim == 1:
            return Gaussian(-offset / matrix, matrix)
        matrix = (matrix + matrix.T) / 2
        if np.linalg.eigvalsh(matrix / np.sqrt(np.outer(diagonal, diagonal)))[0] < 1e-12:
            return None
        return Gaussian(np.linalg.solve(matrix, -offset), matrix)

    @functools.cached_property
    def blocks(self) -> list[np.ndarray]:
        """U as a sum over blocks of coordinates: groups of identical blocks, each (copies, block size).

        A potential that does not split has one group of shape (1, dim).
        """
        whole = [np.arange(self.dim)[None]]
        if self.unread:
            return whole
        labels = probing.find_block_labels(self.gradients, self.points)
        if labels.max() == 0 or not self._adds_up(labels):
            return whole
        groups = probing.group_identical(self.gradients, self.points, labels)
        # Gradients do not show where a wall stands. Only a separable penalty's are known to be all alike.
        walled = self.has_walls
        if walled and self.energy.penalty is not None and self.energy.penalty.separable:
            walled = self.smooth_part.has_walls
        if walled or not self._exchangeable(groups):
            return [block[None] for group in groups for block in group]
        return groups

    @property
    def separable(self) -> list[np.ndarray] | None:
        """If U is a sum over coordinates, the groups of identical coordinates, each an array of indices."""
        if any(group.shape[1] > 1 for group in self.blocks):
            return None
        return [group[:, 0] for group in self.blocks]

    @functools.cached_property
    def radial(self) -> bool:
        """Whether U depends on x only through |x|."""
        on_axis = np.linalg.norm(self.points, axis=1, keepdims=True) * np.eye(1, self.dim)
        return (
            not (self.period or self.unread)
            and _same_values(self.values(self.points), self.values(on_axis))
            and probing.is_equivariant(self.gradients, self.points)
        )

    @in_float64
    def _projected(self, points: np.ndarray) -> np.ndarray:
        return np.array(jax.vmap(self.energy.prox, (0, None))(jnp.asarray(points), sys.float_info.min))

    def _adds_up(self, labels: np.ndarray) -> bool:
        """Whether U(x) + U(y) is unchanged when x and y swap blocks."""
        partners, mask = probing.crossings(self.points, labels)
        for others in (partners, np.broadcast_to(self.anchor, partners.shape)):
            swapped = np.where(mask, self.points, others), np.where(mask, others, self.points)
            u = np.array([self.values(points) for points in (self.points, others, *swapped)])
            with np.errstate(invalid="ignore", over="ignore"):
                if not _same_values(u[0] + u[1], u[2] + u[3], np.abs(u).sum(axis=0)):
                    return False
        return True

    def _exchangeable(self, groups: list[np.ndarray]) -> bool:
        shifted = self.points.copy()
        for group in groups:
            shifted[:, group] = self.points[:, np.roll(group, 1, axis=0)]
        return _same_values(self.values(self.points), self.values(shifted))


def _same_values(first: np.ndarray, second: np.ndarray, magnitude: np.ndarray | float = 0.0) -> bool:
    """Whether two sets of values of U agree, in their walls too."""
    same_walls = np.array_equal(np.abs(first) < 1e100, np.abs(second) < 1e100)
    return same_walls and bool(agree(first, second, 1 + magnitude).all())


_KNOWN: weakref.WeakKeyDictionary[Target, Structure] = weakref.WeakKeyDictionary()


def structure(target: Target) -> Structure:
    """The structure of the target's potential. A target is probed once, however often this is called."""
    if target not in _KNOWN or _KNOWN[target].energy is not target.energy:
        convex = target.constants.get("m", -1) >= 0
        _KNOWN[target] = Structure(target.energy, target.dim, target.period, convex)
    return _KNOWN[target]
