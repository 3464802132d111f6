"""Laws in any dimension that are made of laws on a line: products, and laws given by their radius."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from langevin_bench.laws import divergences
from langevin_bench.laws.detail import Tabulated, with_detail, with_ripples
from langevin_bench.laws.distances import distance
from langevin_bench.laws.integrals import Density
from langevin_bench.laws.law import Bounds, NoExactLaw, Solution, tv_of_parts, w1_of_parts
from langevin_bench.laws.marginal import Marginal


class MarginalPair(NamedTuple):
    """A law on a line, and the one that it is compared with."""

    law: Marginal
    other: Marginal
    period: float | None
    fine: bool
    dim: int = 1
    """Above 1 for the laws of a radius."""

    def distance(self, name: str, order: float = 1.0) -> Bounds:
        if self.law is self.other:
            return Bounds.exactly(0.0)
        found = self._distance(name, order)
        if not (self.fine and math.isfinite(found.low)):
            return found
        if (detail := self.law.find_detail()) is None:
            return found
        rough = Marginal(self.law.grid, detail.masses, self.law.atoms, self.law.find_tails)
        rough.deepest = self.law.deepest
        if name[0] == "w":
            return with_ripples(found, distance(name, self.law, rough, self.period, fine=False))
        grid, unsmoothed = self.law.grid, self._replace(law=rough)._distance(name, order).low
        log_other = self.other.log_pdf(grid.nodes)
        table = Tabulated(self.law.masses, rough.masses, grid.weights, log_other, rough.deepest)
        return with_detail(found, unsmoothed, name, order, detail.regularity, table)

    def _distance(self, name: str, order: float) -> Bounds:
        if name == "renyi":
            return divergences.renyi(self.law, self.other, order, self.dim, self.fine)
        if name == "fisher":
            return divergences.fisher(self.law, self.other, self.dim, self.fine)
        value = distance(name, self.law, self.other, self.period, self.fine)
        if math.isnan(value):
            return Bounds(0.0, math.inf, 0.0, "neither law has a finite moment of that order")
        size = float(np.ptp(self.other.quantile(np.array([0.1, 0.9])))) if name[0] == "w" else 1.0
        # Two resolutions can agree by chance, so the error is never taken for less than this.
        floor = {"w1": 1e-11, "w2": 1e-10, "kl": 2e-13, "tv": 1e-11}[name]
        return Bounds.exactly(
            value, max(floor, self.law.rounding * (name != "kl")) * size + (1e-7 + self.law.rounding) * value
        )


@dataclass(frozen=True)
class Product(Solution):
    """Independent coordinates. Coordinate i has the law `pairs[labels[i]]`."""

    pairs: Sequence[MarginalPair]
    labels: np.ndarray

    @property
    def rounding(self) -> float:
        return max(pair.law.rounding for pair in self.pairs)

    def distance(self, name: str, order: float = 1.0) -> Bounds:
        each = [pair.distance(name, order) for pair in self.pairs]
        lows, parts, rounding = np.array([found[:3] for found in each])[self.labels].T
        inexact = next((found.inexact for found in each if found.inexact and np.isfinite(lows).all()), None)
        if name == "w2":
            return Bounds(math.hypot(*lows), math.hypot(*parts), math.hypot(*rounding), inexact)
        if name not in ("w1", "tv") or len(parts) == 1 or not parts.any() or np.isinf(parts).any():
            return Bounds(lows.sum(), parts.sum(), rounding.sum(), inexact)
        _, squared, error, _ = self.distance("w2" if name == "w1" else "kl")
        if name == "w1":
            return w1_of_parts(parts, min(squared + error, parts.sum()), rounding.sum())
        return tv_of_parts(parts, squared + error, rounding.sum())

    def moment(self, order: int) -> np.ndarray:
        return np.array([pair.law.moment(order) for pair in self.pairs])[self.labels]

    def marginal(self, coordinate: int) -> Marginal:
        return self.pairs[self.labels[coordinate]].law

    def draw(self, random: np.random.Generator, size: int) -> np.ndarray:
        draws = random.random((size, len(self.labels)))
        for label, pair in enumerate(self.pairs):
            group = self.labels == label
            draws[:, group] = pair.law.quantile(draws[:, group].ravel()).reshape(size, -1)
        return draws


_NOT_INVARIANT = "the start is not rotation invariant, so only the law of the radius is known"


@dataclass(frozen=True)
class Radial(Solution):
    """A law of which the radius is known. If it is rotation `invariant`, that is all there is to know."""

    radii: MarginalPair
    dim: int
    invariant: bool = True

    def distance(self, name: str, order: float = 1.0) -> Bounds:
        found = self.radii.distance(name, order)
        if self.invariant or math.isinf(found.low):
            return found
        # The radius is a 1-Lipschitz statistic, and an independent coupling gives the upper bound.
        independent = math.sqrt(self.radii.law.moment(2) + self.radii.other.moment(2))
        return found._replace(
            high={"w1": independent, "w2": independent, "tv": 1.0}.get(name, math.inf), inexact=_NOT_INVARIANT
        )

    def moment(self, order: int) -> np.ndarray:
        if order and not self.invariant:
            raise NoExactLaw(f"There are no moments by coordinate: {_NOT_INVARIANT}. Use 'second_moment'.")
        on_sphere = math.prod((j + 1) / (self.dim + j) for j in range(0, order, 2))
        return np.full(self.dim, (0.0 if order % 2 else on_sphere) * self.radii.law.moment(order))

    def second_moment(self) -> float:
        return self.radii.law.moment(2)

    def marginal(self, coordinate: int) -> Marginal:
        raise NoExactLaw("A radial law is held as the law of its radius, not of a coordinate.")

    def radius(self) -> Density:
        return self.radii.law.density

    def draw(self, random: np.random.Generator, size: int) -> np.ndarray:
        if not self.invariant:
            raise NoExactLaw(f"There are no draws: {_NOT_INVARIANT}.")
        directions = random.standard_normal((size, self.dim))
        lengths = self.radii.law.quantile(random.random(size)) / np.linalg.norm(directions, axis=1)
        return np.asarray(directions * lengths[:, None])
