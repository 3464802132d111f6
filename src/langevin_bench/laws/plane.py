"""A law on the plane that is no product, beside a target there."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import legendre
from scipy.ndimage import minimum_filter
from scipy.special import logsumexp

from langevin_bench.laws.detail import Tabulated, with_detail
from langevin_bench.laws.law import Bounds, NoExactLaw, Solution
from langevin_bench.laws.marginal import Grid, Marginal, Regularity, gauss_rule, subdivide, to_legendre
from langevin_bench.laws.plane_density import PlaneDensity, PlaneTarget, Sheet
from langevin_bench.laws.solutions import MarginalPair, Product

_CUTS = (1e-7, 1e-6)
"""Divergences leave out a density under the first share of its peak. The second gives the error."""
_RIPPLE = 25
_NOT_SOLVED = "on the plane the best coupling is not computed"
_RIPPLED = "the grid does not resolve the density"
_PAST_THE_GRID = "the integral may reach further into the tails than the law is known"


@dataclass(frozen=True, eq=False)
class Plane(Solution):
    """`law`, beside the target `other` at the resolution `level`."""

    law: PlaneDensity
    other: PlaneTarget
    level: int

    @property
    def rounding(self) -> float:
        return max(self.marginals.rounding, 1e-9)

    @property
    def _beside(self) -> PlaneDensity:
        return self.other.laws[min(self.level, 1)]

    @functools.cached_property
    def marginals(self) -> Product:
        pairs = zip(self.law.marginals, self._beside.marginals, strict=True)
        return Product(
            [MarginalPair(*pair, self.other.region.form.period, self.level == 0) for pair in pairs],
            np.arange(2),
        )

    @functools.cached_property
    def sheet(self) -> Sheet:
        return Sheet.of(self.law.edges, self.law.density)

    @functools.cached_property
    def _shared(self) -> tuple[Sheet, np.ndarray]:
        """The law on a rule that also suits the target, and the target's log density there."""

        def rule(edges: Iterable[np.ndarray], density: Callable[..., np.ndarray]) -> Sheet:
            distinct = [each[np.append(True, np.diff(each) > 1e-9 * np.ptp(each))] for each in edges]
            return Sheet.of(distinct, density, 4)

        both = [np.union1d(*pair) for pair in zip(self.law.edges, self._beside.edges, strict=True)]
        within = (np.clip(each, own[0], own[-1]) for each, own in zip(both, self.law.edges, strict=True))
        sheet = rule(within, self.law.density)
        # A kink across the panels costs any rule some digits. They cancel if one rule normalises both laws.
        log_mass = math.log(rule(both, self.other.density).masses.sum())
        return sheet, self.other.log_density(*(grid.nodes for grid in sheet.grids)) - log_mass

    def distance(self, name: str, order: float = 1.0) -> Bounds:
        if any(self.law is each for each in self.other.laws):
            return Bounds.exactly(0.0)
        if name in ("w1", "w2"):
            return self._wasserstein(name)
        found = self._distance(name, order)
        if self.law.regularity is Regularity.SMOOTH or math.isinf(found.low):
            return found
        if name == "fisher":  # It weighs ripples by their slopes, so it is not even bounded from below.
            return Bounds(0.0, math.inf, 0.0, _RIPPLED)
        if self.level:
            return found
        (sheet, log_other), rough = self._shared, self._unsmoothed
        table = Tabulated(sheet.masses, rough._shared[0].masses, sheet.weights, log_other, _CUTS[0])
        return with_detail(found, rough._distance(name, order).low, name, order, self.law.regularity, table)

    @functools.cached_property
    def _unsmoothed(self) -> "Plane":
        assert self.law.unsmoothed is not None
        return replace(self, law=replace(self.law, density=self.law.unsmoothed))

    def _distance(self, name: str, order: float) -> Bounds:
        if self.law.singular > 0 and name != "tv" and not (name == "renyi" and order < 1):
            return Bounds.exactly(math.inf)
        if self.law.singular > 1 - 1e-12:
            return Bounds.exactly(1.0 if name == "tv" else math.inf)
        sheet, log_other = self._shared
        other = sheet._replace(density=np.exp(log_other)).masses
        if name == "tv":
            return Bounds.exactly(
                min(np.maximum(sheet.masses - other, 0).sum() + self.law.singular, 1.0), self.rounding
            )
        value, shallow = (self._divergence(name, order, cut) for cut in _CUTS)
        if math.isnan(value + shallow):
            return Bounds(0.0, math.inf, 0.0, _RIPPLED)
        if math.isinf(shallow):
            return Bounds.exactly(math.inf)
        rest = 2 * abs(value - shallow)
        if name == "fisher":
            # Ripples, and a kink across the panels, only ever add to it, on every mesh alike.
            rest += 0.03 * value
        # If it falls as the cut deepens, the cut itself is what shows, and not mass beyond the grid.
        settles = value <= shallow or rest <= 0.1 * value + 1e-6
        if not settles or (name != "kl" and order >= 1 and not self._converges(order)):
            return Bounds(
                *((shallow, math.inf) if order >= 1 else (0.0, value)), 1e-7 * shallow, _PAST_THE_GRID
            )
        return Bounds.exactly(value, rest + 1e-9 + self.rounding * (value + math.sqrt(value)))

    @np.errstate(all="ignore")
    def _divergence(self, name: str, order: float, cut: float) -> float:
        sheet, log_other = self._shared
        # Where the density dips below 0, it is ripples that stand above it.
        ripples = -minimum_filter(sheet.density, _RIPPLE)
        held = sheet.density > np.maximum(cut * sheet.density.max(), ripples * cut / _CUTS[0])
        if not held.any():
            return math.nan
        logs, masses = np.log(sheet.density) - log_other, sheet.masses[held]
        if name == "kl":
            return max(float(masses @ logs[held] / masses.sum()) - math.log(masses.sum()), 0.0)
        if name == "renyi":
            mass = masses.sum() + self.law.singular
            return max(float(logsumexp((order - 1) * logs[held], b=masses / mass)) / (order - 1), 0.0)
        if np.isposinf(logs[held]).any():
            return math.inf
        squares = _slopes(logs, sheet.grids[0]) ** 2 + _slopes(logs.T, sheet.grids[1]).T ** 2
        return float(masses @ np.nan_to_num(squares[held], posinf=0))

    def _converges(self, order: float) -> bool:
        """Whether law^order / target^(order - 1) is known to fall along every ray."""
        if self.other.region.form.period:
            return True
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        rays = 1e3 * self.other.region.sd.max() * np.column_stack([np.cos(angles), np.sin(angles)])
        falls = [np.sum(rays @ np.linalg.pinv(each) * rays, axis=1) / 2 for each in self.law.envelopes()]
        rises = self.other.region.potential(self.other.region.middle + rays)
        return bool(falls) and bool((order * np.min(falls, axis=0) > 1.01 * (order - 1) * rises).all())

    @functools.cached_property
    def _coupled(self) -> np.ndarray:
        cells = 400 if self.level else 800
        return np.asarray(
            np.min([_knothe(self.law, self._beside, first, cells) for first in range(2)], axis=0)
        )

    def _wasserstein(self, name: str) -> Bounds:
        each = [pair.distance(name) for pair in self.marginals.pairs]
        low, rounding = math.hypot(*(part.low for part in each)), sum(part.rounding for part in each)
        # No distance is known better than the target is, which shows between its own two rules.
        twice = zip(*(law.marginals for law in self.other.laws), strict=True)
        period = self.other.region.form.period
        rounding += 2 * sum(MarginalPair(a, b, period, False).distance(name).low for a, b in twice)
        laws = self.law.marginals, self._beside.marginals
        apart = math.sqrt(
            sum(a.moment(2) + b.moment(2) - 2 * a.moment(1) * b.moment(1) for a, b in zip(*laws, strict=True))
        )
        if name == "w2" and all(len(a.atoms) == 1 and not a.masses.any() for a in laws[0]):
            return Bounds.exactly(low, rounding)
        if self.law.singular or self.other.region.form.period:
            return Bounds(low, apart, rounding, _NOT_SOLVED)
        return Bounds(low, max(min(self._coupled[int(name[1]) - 1], apart), low), rounding, _NOT_SOLVED)

    def moment(self, order: int) -> np.ndarray:
        return self.marginals.moment(order)

    def marginal(self, coordinate: int) -> Marginal:
        return self.law.marginals[coordinate]

    def means(self, function: Callable[[np.ndarray], np.ndarray], polynomial: bool) -> tuple[float, float]:
        """The mean of a function of points, and its error, from another rule and from the grid's rim."""
        if polynomial and self.law.weighted is not None:
            points, masses = self.law.weighted
            return float(masses @ function(points)), self.rounding * float(
                np.abs(masses) @ np.abs(function(points))
            )
        if self.law.singular:
            raise NoExactLaw(
                "The law has mass on lines or points, so only polynomials and sums are averaged."
            )
        grids = [Grid(edges, order) for edges, order in zip(self.law.edges, (5, 4), strict=True)]
        sheets = self.sheet, Sheet(grids, self.law.density(*(grid.nodes for grid in grids)))
        with np.errstate(all="ignore"):
            terms = [np.where(each.density != 0, each.masses * function(each.points), 0) for each in sheets]
            size, rim = (
                np.abs(terms[0]).sum(),
                np.abs(terms[0][self.sheet.density < 1e-9 * self.sheet.density.max()]).sum(),
            )
            error = 2 * abs(terms[0].sum() - terms[1].sum()) + rim + self.rounding * size
        resolved = error < 0.05 * size or size == 0
        return (float(terms[0].sum()), float(error)) if resolved else (0.0, math.inf)

    def draw(self, random: np.random.Generator, size: int) -> np.ndarray:
        if self.law.singular:
            raise NoExactLaw("There are no draws from a law with mass on lines or points.")
        masses = np.maximum(self.sheet.masses, 0)
        cells = np.unravel_index(
            random.choice(masses.size, size, p=masses.ravel() / masses.sum()), masses.shape
        )
        ends = [grid.edges[0] + np.cumsum(grid.weights) for grid in self.sheet.grids]
        return np.column_stack(
            [
                end[cell] - grid.weights[cell] * random.random(size)
                for end, cell, grid in zip(ends, cells, self.sheet.grids, strict=True)
            ]
        )


def _knothe(law: PlaneDensity, other: PlaneDensity, first: int, cells: int) -> np.ndarray:
    """The mean distance and its root mean square, if coordinate `first` moves to its quantile of the other
    law, and then the second does, given the first."""
    own = law.edges[first]
    x = Grid(own, 2).nodes
    moved = other.marginals[first].quantile(np.clip(law.marginals[first].cdf(x), 1e-13, 1 - 1e-13))
    ends = np.concatenate([each.edges[1 - first][[0, -1]] for each in (law, other)])
    cuts = np.union1d(subdivide(np.array([ends.min(), ends.max()]), cells), law.edges[1 - first])
    grid, tables = Grid(cuts, 2), []
    for each, places in ((law, x), (other, moved)):
        density = each.density(grid.nodes, places).T if first else each.density(places, grid.nodes)
        tables.append(np.maximum(density * grid.weights, 0).reshape(len(x), -1, 2).sum(axis=2) + 1e-300)
    levels = [
        np.pad(table.cumsum(axis=1) / table.sum(axis=1, keepdims=True), ((0, 0), (1, 0))) for table in tables
    ]
    costs = np.zeros(2)
    for weight, shift, here, there in zip(
        tables[0].sum(axis=1) * Grid(own, 2).weights, moved - x, *levels, strict=True
    ):
        rule = Grid(np.union1d(here, there), 2)
        lengths = np.hypot(shift, np.interp(rule.nodes, here, cuts) - np.interp(rule.nodes, there, cuts))
        costs += weight * np.array([lengths, lengths**2]) @ rule.weights
    return costs ** [1, 0.5]


def _slopes(values: np.ndarray, grid: Grid) -> np.ndarray:
    """Along the first axis, from the polynomial on each panel."""
    order = grid.order
    derivative = legendre.legvander(2 * gauss_rule(order)[0] - 1, order - 2) @ legendre.legder(
        to_legendre(order)
    )
    panels = derivative @ values.reshape(-1, order, values.shape[1])
    return np.asarray((2 * panels / np.diff(grid.edges)[:, None, None]).reshape(values.shape))
