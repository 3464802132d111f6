"""The mean of several laws, as of a chain's laws at steps 1 to k."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from langevin_bench.core.numerics import dense
from langevin_bench.laws.gaussian import Normal
from langevin_bench.laws.law import Bounds, Law, NoExactLaw, Solution
from langevin_bench.laws.marginal import Detail, Grid, Marginal, subdivide
from langevin_bench.laws.plane import Plane
from langevin_bench.laws.rotation import Rotated
from langevin_bench.laws.solutions import MarginalPair, Product, Radial
from langevin_bench.laws.starts import LineStart
from langevin_bench.laws.tails import Tails

_NOT_A_PRODUCT = "the mean of several laws has dependent coordinates"
_MOST_COMPARED = 4096
_MOST_TERMS = 2e8


def mixed(laws: Sequence[Law], weights: np.ndarray, level: int) -> Solution:
    """The mixture at one level of resolution. On a line, or of radii, it is a law like its parts."""
    parts = [law.solutions[min(level, len(law.solutions) - 1)] for law in laws]
    if len(parts) == 1:
        return parts[0]
    parts = [(isinstance(part, Normal) and part.whole()) or part for part in parts]
    first = parts[0]
    if isinstance(first, Rotated):
        along_axes = [replace(law, solutions=[each.inner for each in law.solutions]) for law in laws]  # type: ignore[attr-defined]
        return Rotated(mixed(along_axes, weights, level), first.axes, independent=False)
    if isinstance(first, Radial):
        return replace(first, radii=_mixed_pair([part.radii for part in parts], weights))  # type: ignore[attr-defined]
    if isinstance(first, Plane):
        return _mixed_plane(cast(list[Plane], parts), weights)
    mixture = Mixture(laws, parts, weights, fine=level == 0)
    on_a_line = len(first.moment(0)) == 1 and mixture.marginals is not None
    return mixture.marginals if on_a_line and mixture.marginals else mixture


def _mixed_plane(parts: Sequence[Plane], weights: np.ndarray) -> Plane:
    """The laws share a mesh."""
    first, last = parts[0].law, parts[-1].law
    assert last.with_masses is not None
    law = last.with_masses(weights @ np.array([part.law.weighted[1] for part in parts if part.law.weighted]))
    columns = zip(*(part.marginals.pairs for part in parts), strict=True)
    for marginal, pairs in zip(law.marginals, columns, strict=True):
        marginal.find_tails = _mixed_pair(pairs, weights).law.find_tails
    law = replace(law, envelopes=lambda: [*first.envelopes(), *last.envelopes()])
    return replace(parts[0], law=law)


def _mixed_pair(pairs: Sequence[MarginalPair], weights: np.ndarray) -> MarginalPair:
    """The laws share a grid. Tails grow or shrink from step to step, so the heaviest is at one end."""
    laws, atoms = [pair.law for pair in pairs], dict[float, float]()
    for weight, law in zip(weights, laws, strict=True):
        for place, mass in law.atoms.items():
            atoms[place] = atoms.get(place, 0.0) + weight * mass

    def tails() -> Tails | None:
        first, last = laws[0].tails, laws[-1].tails
        return first and last and replace(last, log_density=np.maximum(first.log_density, last.log_density))

    def detail() -> Detail | None:
        found = [each for law in laws if (each := law.find_detail())]
        return found[0]._replace(masses=weights @ [each.masses for each in found]) if found else None

    masses = weights @ np.array([law.masses for law in laws])
    mean = Marginal(laws[0].grid, masses, atoms, tails)
    mean.deepest, mean.rounding, mean.find_detail = laws[0].deepest, laws[0].rounding, detail
    return pairs[0]._replace(law=mean)


@dataclass(frozen=True, eq=False)
class Mixture(Solution):
    """Normal or product laws, `parts`, with their `weights`. `laws` are the same with their errors."""

    laws: Sequence[Law]
    parts: Sequence[Solution]
    weights: np.ndarray
    fine: bool

    @functools.cached_property
    def marginals(self) -> Product | None:
        """The product of its marginals, if those are at hand."""
        first = self.parts[0]
        if isinstance(first, Product):
            columns = zip(*(part.pairs for part in self.parts), strict=True)  # type: ignore[attr-defined]
            return Product([_mixed_pair(pairs, self.weights) for pairs in columns], first.labels)
        if not (isinstance(first, Normal) and first.gaussian and len(first.mean) == 1):
            return None
        other = LineStart(first.other.mean[0], float(first.other.precision.item()) ** -0.5).marginal()
        return Product([MarginalPair(self.marginal(0), other, None, self.fine)], np.zeros(1, int))

    @functools.cached_property
    def moments(self) -> Normal | None:
        """Its mean and covariance, if its parts are known by theirs."""
        normals = [part for part in self.parts if isinstance(part, Normal)]
        if not normals or len(normals[0].mean) > 2048:
            return None
        means = np.array([part.mean for part in normals])
        offsets = means - self.weights @ means
        within = sum(weight * part.covariance for weight, part in zip(self.weights, normals, strict=True))
        covariance = dense(np.asarray(within)) + (offsets.T * self.weights) @ offsets
        return replace(
            normals[-1],
            mean=self.weights @ means,
            covariance=covariance,
            gaussian=False,
            reach=math.inf,
            whole=lambda: None,
        )

    def distance(self, name: str, order: float = 1.0) -> Bounds:
        """From below by its marginals or its moments, and from above by convexity."""
        low, high, error = 0.0, math.inf, 0.0
        if (simpler := self.marginals or self.moments) is not None:
            # A product target is no further from the product of the marginals, in any of these.
            known = (
                name
                if name in ("w1", "w2", "kl", "tv", "fisher")
                else "kl"
                if name == "renyi" and order > 1
                else None
            )
            if known:
                low, _, error, _ = simpler.distance(known)
        if len(self.laws) <= _MOST_COMPARED:
            each = np.array([law.interval(name, order if name == "renyi" else None) for law in self.laws])
            with np.errstate(over="ignore"):
                if name == "renyi" and order > 1:
                    high = math.log(self.weights @ np.exp((order - 1) * each[:, 1])) / (order - 1)
                    low = max(low, float(np.max(each[:, 0] + np.log(self.weights) * order / (order - 1))))
                else:
                    power = 2 if name == "w2" else 1
                    high = float(self.weights @ each[:, 1] ** power) ** (1 / power)
        return Bounds.exactly(low) if math.isinf(low) else Bounds(low, high, error, _NOT_A_PRODUCT)

    def moment(self, order: int) -> np.ndarray:
        if self.marginals is not None and isinstance(self.parts[0], Product):
            return self.marginals.moment(order)
        return np.asarray(self.weights @ np.array([part.moment(order) for part in self.parts]))

    def marginal(self, coordinate: int) -> Marginal:
        normals = [part for part in self.parts if isinstance(part, Normal) and part.gaussian]
        if not normals:
            return (self.marginals or self.parts[0]).marginal(coordinate)
        means, variances = np.array([(n.mean[coordinate], n.variances[coordinate]) for n in normals]).T
        sds = np.sqrt(variances)
        ends = np.array([(means - 11 * sds).min(), (means + 11 * sds).max()])
        panels = math.ceil(np.ptp(ends) / sds.min() / (1.5 if self.fine else 2.0))
        if not 12 * panels * len(sds) <= _MOST_TERMS:
            raise NoExactLaw("The laws at these steps are too many and too far apart to average on a grid.")
        grid = Grid(subdivide(ends, panels), 12)
        density = sum(
            weight / sd * np.exp(-(((grid.nodes - mean) / sd) ** 2) / 2)
            for weight, mean, sd in zip(self.weights, means, sds, strict=True)
        )
        widest = LineStart(means[sds.argmax()], sds.max())
        return Marginal(grid, grid.weights * density, find_tails=widest.tails)

    def draw(self, random: np.random.Generator, size: int) -> np.ndarray:
        counts = random.multinomial(size, self.weights)
        draws = [part.draw(random, count) for part, count in zip(self.parts, counts, strict=True) if count]
        return random.permutation(np.concatenate(draws))
