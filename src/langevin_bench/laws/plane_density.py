"""Densities on the plane, at the nodes of two rules: a target's, a start's or a chain's."""

import copy
import functools
import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.laws.collocation.region import CHAINS, Region
from langevin_bench.laws.law import NoExactLaw
from langevin_bench.laws.marginal import Grid, Marginal, Regularity, subdivide
from langevin_bench.laws.starts import LineStart
from langevin_bench.quadrature import plane_law
from langevin_bench.targets.structure import Structure

_DEPTH = 31
_ORDER = 6


class Sheet(NamedTuple):
    """A density at all pairs of the nodes of two rules. What it lacks of 1 lies on lines or points."""

    grids: Sequence[Grid]
    density: np.ndarray

    @classmethod
    def of(
        cls, edges: Sequence[np.ndarray], density: Callable[..., np.ndarray], order: int = _ORDER
    ) -> "Sheet":
        grids = [Grid(each, order) for each in edges]
        return cls(grids, density(*(grid.nodes for grid in grids)))

    @property
    def weights(self) -> np.ndarray:
        return np.outer(*(grid.weights for grid in self.grids))

    @property
    def masses(self) -> np.ndarray:
        return np.asarray(self.density * self.weights)

    @property
    def points(self) -> np.ndarray:
        return _pairs(*(grid.nodes for grid in self.grids))

    def marginal(self, axis: int) -> Marginal:
        return Marginal(self.grids[axis], self.masses.sum(axis=1 - axis))


def _pairs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1)


class PlaneTarget:
    """A target in two dimensions, whose mass lies in a box."""

    def __init__(self, form: Structure) -> None:
        try:
            found = plane_law(form)
        except UnsupportedError as reason:
            raise NoExactLaw(str(reason)) from None
        if found is None or not found.error < 1e-3:
            raise NoExactLaw(
                "The target has too many modes, or tails too heavy, for quadrature on the plane."
            )
        draws = found.draw(np.random.default_rng(0), CHAINS)
        region = Region(form, [0, 1], draws, np.array([draws.min(axis=0), draws.max(axis=0)]).T)
        self.region = replace(region, box=self._box(region))
        self.log_z = found.log_z
        self.log_z += math.log(total := self._sheet(0).masses.sum())
        if not abs(total - 1) < 10 * found.error + 1e-4:
            raise NoExactLaw(
                "The target's scales differ too much from place to place for a grid on the plane."
            )

    @staticmethod
    def _box(region: Region) -> np.ndarray:
        if period := region.form.period:
            return np.tile([-period / 2, period / 2], (2, 1))
        level = np.quantile(region.potential(region.draws), 0.1) + _DEPTH
        for reach in (1, 3, 9):
            wide = region.box + reach * np.outer(np.ptp(region.box, axis=1), [-1, 1])
            lines = [np.linspace(low, high, 160) for low, high in wide]
            held = region.potential(_pairs(*lines)) < level
            spans = [np.flatnonzero(held.any(axis=1 - axis)) for axis in range(2)]
            if all(len(span) and span[0] > 0 and span[-1] < 159 for span in spans):
                return np.array(
                    [line[[span[0] - 1, span[-1] + 1]] for line, span in zip(lines, spans, strict=True)]
                )
        raise NoExactLaw("The target's tails are too heavy for a grid on the plane.")

    def edges(self, level: int) -> list[np.ndarray]:
        found = []
        for ends, detail in zip(self.region.box, self.region.detail, strict=True):
            fixed = np.unique(np.clip(np.append(ends, self.region.kinks), *ends))
            width = np.clip(detail / 1.5, np.ptp(ends) / 160, np.ptp(ends) / 48) * 1.3**level
            found.append(subdivide(fixed, np.ceil(np.diff(fixed) / width).astype(int)))
        return found

    def log_density(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.nan_to_num(-self.region.potential(_pairs(x, y)), nan=-np.inf, neginf=-np.inf) - self.log_z

    def density(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.exp(self.log_density(x, y))

    def _sheet(self, level: int) -> Sheet:
        return Sheet.of(self.edges(level), self.density, 8)

    @functools.cached_property
    def laws(self) -> list["PlaneDensity"]:
        """At two resolutions."""
        sheets = [self._sheet(level) for level in range(2)]
        return [
            PlaneDensity(self.edges(level), self.density, [sheet.marginal(axis) for axis in range(2)])
            for level, sheet in enumerate(sheets)
        ]


_TARGETS: weakref.WeakKeyDictionary[Structure, PlaneTarget] = weakref.WeakKeyDictionary()


def plane_target(form: Structure) -> PlaneTarget:
    if form not in _TARGETS:
        _TARGETS[form] = PlaneTarget(copy.copy(form))  # A copy, so that it does not keep its own key alive.
    return _TARGETS[form]


@dataclass(frozen=True, eq=False)
class PlaneDensity:
    """`density` takes the coordinates of a table, and is smooth between `edges`. `singular` is the mass on
    lines and points. `envelopes` are covariances of normal laws, of which the widest bounds the tails."""

    edges: Sequence[np.ndarray]
    density: Callable[[np.ndarray, np.ndarray], np.ndarray]
    marginals: Sequence[Marginal]
    singular: float = 0.0
    envelopes: Callable[[], Sequence[np.ndarray]] = list
    weighted: tuple[np.ndarray, np.ndarray] | None = None
    """Points, (n, 2), and signed masses that give the mean of any smooth function."""
    with_masses: Callable[[np.ndarray], "PlaneDensity"] | None = None
    """The law that has other masses at those points."""
    unsmoothed: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    """The density before it was smoothed, if it was."""
    regularity: Regularity = Regularity.SMOOTH

    @classmethod
    def of_start(cls, starts: Sequence[LineStart]) -> "PlaneDensity":
        marginals, smooth = [start.marginal() for start in starts], all(start.sd for start in starts)
        rules = [
            (law.grid.nodes, law.masses) if start.sd else (start.edges, [1.0])
            for law, start in zip(marginals, starts, strict=True)
        ]
        (x, along_x), (y, along_y) = rules
        return cls(
            [law.grid.edges for law in marginals],
            lambda x, y: np.outer(starts[0].pdf(x), starts[1].pdf(y)),
            marginals,
            float(not smooth),
            lambda: [np.diag([start.sd**2 for start in starts])],
            (_pairs(x, y).reshape(-1, 2), np.outer(along_x, along_y).ravel()),
        )
