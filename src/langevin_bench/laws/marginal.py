"""A law on a line: a polynomial density on each panel of a grid, and atoms."""

import enum
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Legendre, Polynomial, legendre
from scipy.interpolate import PPoly
from scipy.special import xlogy

from langevin_bench.laws.integrals import Density
from langevin_bench.laws.tails import POLYNOMIAL, Tails
from langevin_bench.quadrature import LineLaw

_TABLE_CELLS = 600


@functools.cache
def gauss_rule(order: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


@functools.cache
def to_legendre(order: int) -> np.ndarray:
    """The matrix that takes values at a panel's nodes to Legendre coefficients."""
    return np.linalg.inv(legendre.legvander(2 * gauss_rule(order)[0] - 1, order - 1))


@functools.cache
def _to_powers(order: int) -> np.ndarray:
    columns = [Legendre.basis(n, domain=[0, 1]).convert(kind=Polynomial).coef for n in range(order)]
    return np.array([np.pad(column, (0, order - len(column))) for column in columns]).T


@dataclass(frozen=True, eq=False)
class Grid:
    """Panels between rising `edges`, with `order` Gauss-Legendre nodes in each."""

    edges: np.ndarray
    order: int

    @functools.cached_property
    def nodes(self) -> np.ndarray:
        return (self.edges[:-1, None] + np.diff(self.edges)[:, None] * gauss_rule(self.order)[0]).ravel()

    @functools.cached_property
    def weights(self) -> np.ndarray:
        return (np.diff(self.edges)[:, None] * gauss_rule(self.order)[1]).ravel()


def subdivide(edges: np.ndarray, parts: np.ndarray | int) -> np.ndarray:
    """The edges with each panel cut into its number of equal parts."""
    places = np.append(0, np.cumsum(np.broadcast_to(parts, len(edges) - 1)))
    return np.interp(np.arange(places[-1] + 1), places, edges)


class Regularity(enum.IntEnum):
    """The worst that a law may do, apart from the atoms that its mesh holds."""

    SMOOTH = enum.auto()
    ALIASED = enum.auto()
    """The law is smooth, but the mesh or its rule over the noise is too coarse to show that."""
    JUMPS = enum.auto()
    SPIKES = enum.auto()
    SINGULAR = enum.auto()


class Detail(NamedTuple):
    """A law's `masses` with more detail, or with less. Some of the difference is numerical.

    Unless the law is smooth, its true detail may be finer than any mesh, and the difference shows only how
    much mass is in it.
    """

    masses: np.ndarray
    regularity: Regularity


class Marginal:
    """The law with `masses` at the nodes of `grid`, and `atoms` by position. It is normalised here.

    `find_tails` says how it goes on beyond the grid, and is called when that is first needed.
    """

    deepest = 1e-17
    """The share of its peak down to which the density keeps its digits."""
    rounding = 1e-11
    """The relative error that no change of resolution shows."""

    def __init__(
        self,
        grid: Grid,
        masses: np.ndarray,
        atoms: Mapping[float, float] | None = None,
        find_tails: Callable[[], Tails | None] = lambda: None,
    ) -> None:
        self.find_tails = find_tails
        self.find_detail: Callable[[], Detail | None] = lambda: None
        total = masses.sum() + sum((atoms or {}).values())
        self.grid, self.masses = grid, masses / total
        self.atoms = {float(place): float(mass / total) for place, mass in sorted((atoms or {}).items())}

    @classmethod
    def point(cls, x: float) -> "Marginal":
        return cls(Grid(np.array([x, x + 1 + abs(x)]), 2), np.zeros(2), {x: 1.0})

    @functools.cached_property
    def tails(self) -> Tails | None:
        return self.find_tails()

    @functools.cached_property
    def density(self) -> Density:
        """The law, in the form that integrates any function."""
        masses = np.abs(self.masses).reshape(-1, self.grid.order).sum(axis=1)
        held = np.flatnonzero(masses > 1e-22) if masses.max() > 1e-22 else [0]
        return Density(
            self.grid.edges[held[0] : held[-1] + 2], self.pdf, self.tails, self.atoms, truncated=True
        )

    @functools.cached_property
    def _density(self) -> PPoly:
        order, edges = self.grid.order, self.grid.edges
        values = (self.masses / self.grid.weights).reshape(-1, order).T
        # In two products: Legendre coefficients decay, so the ill-conditioned second one loses nothing.
        powers = _to_powers(order) @ (to_legendre(order) @ values)
        return PPoly((powers / np.diff(edges) ** np.arange(order)[:, None])[::-1], edges)

    @functools.cached_property
    def _integral(self) -> PPoly:
        return self._density.antiderivative()

    @functools.cached_property
    def cuts(self) -> np.ndarray:
        """Points between which the law is smooth and nearly uniform."""
        edges = self.grid.edges
        held = np.flatnonzero(self.masses.reshape(-1, self.grid.order).sum(axis=1) > 1e-22)
        edges = edges[held[0] : held[-1] + 2] if len(held) else edges
        return np.union1d(subdivide(edges, max(_TABLE_CELLS // len(edges), 1)), list(self.atoms))

    def pdf(self, x: np.ndarray) -> np.ndarray:
        inside = np.clip(x, self.grid.edges[0], self.grid.edges[-1])
        return np.where(x == inside, np.maximum(self._density(inside), 0), 0.0)

    def log_pdf(self, x: np.ndarray) -> np.ndarray:
        return xlogy(1, self.pdf(x))

    def cdf(self, x: np.ndarray, strict: bool = False) -> np.ndarray:
        """P(X <= x), or P(X < x) if `strict`."""
        below = self._integral(np.clip(x, self.grid.edges[0], self.grid.edges[-1]))
        for place, mass in self.atoms.items():
            below = below + mass * (x > place if strict else x >= place)
        return below

    @functools.cached_property
    def levels(self) -> np.ndarray:
        """The CDF just below and at each cut, in one rising row."""
        both = np.column_stack([self.cdf(self.cuts, strict=True), self.cdf(self.cuts)])
        return np.maximum.accumulate(both.ravel())

    def quantile(self, u: np.ndarray) -> np.ndarray:
        places = np.repeat(self.cuts, 2)
        cell = np.clip(np.searchsorted(self.levels, u), 1, len(places) - 1)
        low, high, x = places[cell - 1], places[cell], np.interp(u, self.levels, places)
        x, moving = np.clip(x, low, high), np.flatnonzero(low < high)
        for _ in range(40):
            old, excess = x[moving], self.cdf(x[moving]) - u[moving]
            x[moving] = np.clip(
                old - excess / np.maximum(self._density(old), 1e-200), low[moving], high[moving]
            )
            moving = moving[
                (np.abs(x[moving] - old) > 1e-6 * (high - low)[moving]) & (np.abs(excess) > 1e-15)
            ]
            if not len(moving):
                break
        return x

    def moment(self, order: int) -> float:
        """E x^order. If the tails are too heavy it is infinite, or NaN if that is so with both signs."""
        of_atoms = sum(mass * place**order for place, mass in self.atoms.items())
        return float(self.masses @ self.grid.nodes**order + of_atoms) + self._moment_beyond_grid(order)

    def _moment_beyond_grid(self, order: int) -> float:
        """A polynomial tail is continued from a node that is clear of the grid's end."""
        if not order or (tails := self.tails) is None or not tails.sharp:
            return 0.0
        total, inset = 0.0, min(4 * self.grid.order, len(self.masses) // 2)
        for side, end, node in ((0, 0, inset), (1, -1, -1 - inset)):
            sign, index = (2 * side - 1) ** order, float(tails.index[side])
            if tails.lacks_moment(order)[side]:
                total += sign * np.inf
            elif index < POLYNOMIAL:
                near, far = (
                    abs(self.grid.nodes[node] - tails.middle),
                    abs(self.grid.edges[end] - tails.middle),
                )
                density = self.masses[node] / self.grid.weights[node] * (near / far) ** index
                total += sign * density * far ** (order + 1) / (index - order - 1)
        return float(total)


class TargetMarginal(Marginal):
    """A target's law, whose log density and moments stay exact however far out they reach."""

    def __init__(self, line: LineLaw) -> None:
        self._line = line
        edges = np.unique(line.nodes[line.weights > 1e-30])
        grid = Grid(edges[np.append(True, np.diff(edges) > 1e-13 * np.abs(edges[1:]))], 8)
        super().__init__(grid, grid.weights * line.pdf(grid.nodes))

    @functools.cached_property
    def tails(self) -> Tails | None:
        low, middle, high = self._line.quantile([0.25, 0.5, 0.75])
        return Tails.of(self.log_pdf, float(middle), float(high - low))

    @functools.cached_property
    def density(self) -> Density:
        return Density(self._line.edges, self._line.pdf, self.tails)

    def log_pdf(self, x: np.ndarray) -> np.ndarray:
        return self._line.log_pdf(x)

    def moment(self, order: int) -> float:
        return self._line.moment(order)
