"""Nodes along one number of the state, with local Lagrange interpolation between them."""

import functools
import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import legendre
from scipy import sparse
from scipy.integrate import cumulative_trapezoid
from scipy.sparse.linalg import SuperLU, splu

from langevin_bench.laws.marginal import Grid, Marginal

STENCIL = 10
_HALF, _STEEP = 8, 3.0
"""A local fit reads so many nodes on each side, and serves while the log density changes by under so much."""
_GROWTH = 0.16
"""Away from a focus, the spacing may be this share of the distance."""
_CROWDING = 3.0
"""Towards a break, where stencils are one-sided, about so many nodes crowd together as Chebyshev's do."""


@dataclass(frozen=True)
class Spacing:
    """Where an axis needs nodes: at most `widest` apart, and closer at each (place, spacing) of `foci`.

    No stencil crosses one of the `breaks`, and each of the `atoms` is a state of its own. Beyond the ends
    mass is lost, unless they are the ends of a circle. `blur` is the sd of a step's noise along it.
    """

    low: float
    high: float
    widest: float
    foci: tuple[tuple[float, float], ...] = ()
    breaks: tuple[float, ...] = ()
    atoms: tuple[float, ...] = ()
    circle: bool = False
    blur: float = 0.0
    fineness: float = 1.0

    def finer(self, factor: float) -> "Spacing":
        return replace(self, blur=self.blur / factor, fineness=self.fineness * factor)

    def widened(self, shares: np.ndarray, limits: np.ndarray) -> "Spacing":
        ends = np.array([self.low, self.high]) + np.array([-1, 1]) * shares * (self.high - self.low)
        low, high = np.clip(ends, *limits)
        return self if self.circle else replace(self, low=low, high=high)

    @functools.cached_property
    def segments(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Between breaks: places, the count of nodes up to each, and the nodes that crowd each end."""
        margin = 2 * self.widest * (not self.circle) + 1e-9 * self.widest
        ends = [self.low, *(b for b in self.breaks if self.low + margin < b < self.high - margin), self.high]
        found = []
        for low, high in itertools.pairwise(ends):
            near = [place + spacing * np.sinh(np.linspace(-9, 9, 241)) for place, spacing in self.foci]
            x = np.unique(np.clip(np.concatenate([np.linspace(low, high, 400), *near]), low, high))
            squares = [1 / (spacing**2 + (_GROWTH * (x - place)) ** 2) for place, spacing in self.foci]
            density = (self.widest**-4.0 + sum(each**2 for each in squares) + 0 * x) ** 0.25
            crowds = _CROWDING * (np.array([low > self.low, high < self.high]) | self.circle)
            found.append((x, self.fineness * cumulative_trapezoid(density, x, initial=0), crowds))
        return found

    @property
    def count(self) -> float:
        """About how many nodes it makes."""
        return sum(max(counts[-1] + crowds.sum(), STENCIL) for _, counts, crowds in self.segments)


def _nodes(x: np.ndarray, counts: np.ndarray, crowds: np.ndarray) -> np.ndarray:
    cells = max(int(np.ceil(counts[-1] + crowds.sum())), STENCIL - 1)
    index = np.linspace(0, cells, 8 * cells + 1)
    speed = np.prod(
        [
            np.tanh(d / (1.5 * c)) if c else 1 + 0 * d
            for d, c in zip((index, cells - index), crowds, strict=True)
        ],
        0,
    )
    reached = cumulative_trapezoid(speed, initial=0)[::8]
    return np.interp(reached * counts[-1] / reached[-1], counts, x)


class Axis:
    """A break has a node on each side. Past an open end, stencils read zeros at nodes that are not kept."""

    def __init__(self, spacing: Spacing, stencil: int = STENCIL) -> None:
        self.spacing, self.stencil, half = spacing, stencil, stencil // 2
        parts = [_nodes(*segment) for segment in spacing.segments]
        self.breaks = np.array([part[0] for part in parts[1:]])
        self.edges = np.concatenate([parts[0][:1], *(part[1:] for part in parts)])
        starts = np.cumsum([0, *map(len, parts)])
        ghosts = np.arange(1, half) * np.diff(self.edges)[[0, -1], None]
        places = np.concatenate([self.edges[0] - ghosts[0, ::-1], *parts, self.edges[-1] + ghosts[1]])
        firsts = []
        for number, (start, stop) in enumerate(itertools.pairwise(starts)):
            least = start if number or spacing.circle else -half
            most = stop - stencil + (0 if number < len(parts) - 1 or spacing.circle else half)
            firsts.append(np.clip(np.arange(start, stop - 1) - half + 1, least, most))
        columns = np.concatenate(firsts) + np.arange(stencil)[:, None]
        self._places = places[columns + half - 1]
        gaps = self._places[:, None] - self._places + np.eye(stencil)[..., None]
        self._scales = ((columns >= 0) & (columns < starts[-1])) / gaps.prod(axis=1)
        self.atoms = np.array([atom for atom in spacing.atoms if spacing.low <= atom <= spacing.high])
        inner = np.concatenate(parts)
        inner[starts[:-1]] += 1e-7 * np.diff(inner)[starts[:-1]]
        inner[starts[1:] - 1] -= 1e-7 * np.diff(inner)[starts[1:] - 2]
        pairs = [(stop + side, stop + 3 * side + 1) for stop in starts[1:-1] for side in (-1, 0)]
        self.beside_breaks = [(inner[node], inner[other] - inner[node]) for node, other in pairs]
        """Each node at a break, and the way from it to the next one."""
        self._segment = np.repeat(np.arange(len(parts)), np.diff(starts))
        both = np.append(inner, self.atoms)
        ranks = np.argsort(np.argsort(both, kind="stable"))
        self.nodes = np.sort(both)
        self._plain, self.atom_nodes = ranks[: len(inner)], ranks[len(inner) :]
        self._columns = self._plain[np.clip(columns, 0, len(inner) - 1)].astype(np.int32)

    def __len__(self) -> int:
        return len(self.nodes)

    def piece(self, x: np.ndarray) -> np.ndarray:
        """A number that changes wherever an interpolated function may jump."""
        found = np.zeros(len(x), np.int64)
        if self.spacing.circle:
            turns, x = self._wrapped(x)
            found += 1000 * np.clip(turns, -1e6, 1e6).astype(np.int64)
        for place in self.breaks:
            found += x > place
            found += x >= place
        return found

    def _wrapped(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        period = self.spacing.high - self.spacing.low
        turns = np.floor((x - self.spacing.low) / period)
        return turns, np.clip(x - period * turns, self.spacing.low, self.spacing.high)

    def interpolation(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes and the weights that give a function's value at each x, each (stencil, n)."""
        x = self._wrapped(x)[1] if self.spacing.circle else x
        inside = np.clip(x, self.edges[0], self.edges[-1])
        cells = np.searchsorted(self.edges[1:-1], inside)
        gaps = inside - self._places.take(cells, axis=1)
        gaps += 1e-60 * (self.edges[-1] - self.edges[0])
        weights = self._scales.take(cells, axis=1)
        weights *= gaps.prod(axis=0) * (x == inside)
        weights /= gaps
        columns = self._columns.take(cells, axis=1)
        for place, node in zip(self.atoms, self.atom_nodes, strict=True):
            hit = x == place
            columns[:, hit], weights[:, hit] = node, np.eye(self.stencil, 1)
        return columns, weights

    def basis(self, x: np.ndarray) -> sparse.csr_array:
        """The matrix that takes values at the nodes to values at x."""
        columns, weights = self.interpolation(x)
        starts = np.arange(0, weights.size + 1, self.stencil, dtype=np.int32)
        return sparse.csr_array((weights.T.ravel(), columns.T.ravel(), starts), (len(x), len(self)))

    @functools.cached_property
    def grid(self) -> Grid:
        """A rule that is exact for the product of two interpolants."""
        return Grid(self.edges, self.stencil)

    @functools.cached_property
    def on_grid(self) -> sparse.csr_array:
        return self.basis(self.grid.nodes)

    @functools.cached_property
    def _lengths(self) -> np.ndarray:
        return np.asarray(self.grid.weights @ self.on_grid)

    @functools.cached_property
    def _gram(self) -> SuperLU:
        plain = self.on_grid[:, self._plain]
        return splu(sparse.csc_array(plain.T @ (plain * self.grid.weights[:, None])))

    @functools.cached_property
    def _local_fits(self) -> tuple[np.ndarray, sparse.csr_array, sparse.csr_array]:
        """For each plain node: the ends of a window around it, the row that gives its density from the masses
        there, and one that spreads a unit of mass over it.

        The rule over the noise leaves ripples on the masses, from node to node. A polynomial that has the
        law's moments under a smooth window does not see them. The window is as wide as the noise allows.
        """
        x, spacing = self.nodes[self._plain], self.spacing
        ends = [np.searchsorted(self._segment, self._segment, side) for side in ("left", "right")]
        inner = np.clip(np.arange(len(x)), ends[0] + _HALF, ends[1] - 1 - _HALF)
        spans = [np.abs(x[np.clip(inner + side * _HALF, ends[0], ends[1] - 1)] - x) for side in (-1, 1)]
        reach = np.maximum(
            1.15 * np.max(spans, axis=0), min(2.5 * spacing.blur, 14 * spacing.widest / spacing.fineness)
        )
        first = np.maximum(np.searchsorted(x, x - reach), ends[0])
        stop = np.minimum(np.searchsorted(x, x + reach), ends[1])
        window = first[:, None] + np.arange((stop - first).max())
        held, window = window < stop[:, None], np.minimum(window, stop[:, None] - 1)
        taper = held * (1 - ((x[window] - x[:, None]) / reach[:, None]) ** 2) ** 5
        place = 2 * (np.column_stack([x[window], x]) - x[first, None]) / (x[stop - 1] - x[first])[:, None] - 1
        basis, lengths = legendre.legvander(place, STENCIL - 1), self._lengths[self._plain][window]
        tests = basis[:, :-1] * taper[..., None]
        rows = tests @ np.linalg.solve(tests.mT @ (basis[:, :-1] * lengths[..., None]), basis[:, -1:].mT)
        starts = np.arange(len(x) + 1) * window.shape[1]
        fit, spread = (
            sparse.csr_array((each.ravel(), self._plain[window].ravel(), starts), (len(x), len(self)))
            for each in (rows, taper / (taper * lengths).sum(axis=1, keepdims=True))
        )
        return self._plain[[first, stop - 1]], fit, spread

    def density(self, masses: np.ndarray, fitted: bool = True) -> np.ndarray:
        """At the nodes, without the atoms. A mass is its integral against that node's interpolant."""
        values = np.zeros_like(masses)
        values[self._plain] = self._gram.solve(masses[self._plain])
        if not (fitted and self.spacing.blur):
            return values
        ends, fit, spread = self._local_fits
        # No polynomial follows a density that falls steeply over the window, so there the fit fades out.
        sizes = np.abs(values).reshape(len(self), -1).sum(axis=1)
        with np.errstate(all="ignore"):
            fall = np.abs(np.log(sizes[ends] / sizes[self._plain])).max(axis=0)
        share = np.nan_to_num(np.clip(2 - fall / _STEEP, 0, 1)) * (np.diff(ends, axis=0)[0] > STENCIL + 2)
        removed = (share * (values[self._plain] - fit @ masses).T).T
        values[self._plain] -= removed
        return values + spread.T @ (self._lengths[self._plain] * removed.T).T

    def on_panels(self, masses: np.ndarray, fitted: bool = True) -> np.ndarray:
        """The masses that the density gives the nodes of `grid`."""
        return np.asarray(self.grid.weights * (self.on_grid @ self.density(masses, fitted)))

    def marginal(self, masses: np.ndarray) -> Marginal:
        atoms = {x: mass for x, mass in zip(self.atoms, masses[self.atom_nodes], strict=True) if mass > 0}
        return _OnAxis(self, masses, atoms)

    def roughness(self, masses: np.ndarray) -> float:
        """The mass that a shorter stencil would misplace."""
        middles, values = (self.edges[1:] + self.edges[:-1]) / 2, self.density(masses)
        gaps = (self.basis(middles) - Axis(self.spacing, self.stencil - 2).basis(middles)) @ values
        return float(np.abs(gaps) @ np.diff(self.edges))

    def ripple(self, masses: np.ndarray) -> float:
        """The most by which the mass up to a node differs from the density's."""
        smooth = self.on_panels(masses) @ self.on_grid
        return float(np.abs(np.cumsum((masses - smooth)[self._plain])).max())


class _OnAxis(Marginal):
    """Its moments come from the masses themselves, which are more accurate than the density."""

    def __init__(self, axis: Axis, masses: np.ndarray, atoms: dict[float, float]) -> None:
        super().__init__(axis.grid, axis.on_panels(masses), atoms)
        self._axis, self._masses = axis, masses / masses.sum()

    def moment(self, order: int) -> float:
        return float(self._masses @ self._axis.nodes**order)
