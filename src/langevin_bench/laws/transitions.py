"""One step of a chain on a line, as a matrix from any sources to the nodes of a grid."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import sparse

from langevin_bench.laws import spheres
from langevin_bench.laws.law import NoExactLaw
from langevin_bench.laws.marginal import Grid, gauss_rule, to_legendre

Map = Callable[[np.ndarray], np.ndarray]
_MOST_ENTRIES = 2e7


class Rows(NamedTuple):
    """Where the mass of each source goes."""

    moved: sparse.csr_array  # (sources, nodes)
    lost: np.ndarray  # (sources, 2): past the lower and the upper end of the grid
    rejected: np.ndarray  # (sources,)


def _surrounded(
    grid: Grid, margin: float, width: float, period: float | None, floor: float
) -> tuple[Grid, int]:
    """The grid continued by `margin` at both ends, and the number of nodes put before it."""
    edges = grid.edges
    if period:
        turns = int(np.ceil(margin / period))
        copies = (edges[:-1] + period * np.arange(-turns, turns + 1)[:, None]).ravel()
        return Grid(np.append(copies, edges[-1] + period * turns), grid.order), turns * len(grid.nodes)
    beyond = width * np.arange(1, np.ceil(margin / width) + 1)
    before = np.unique(np.maximum(edges[0] - beyond, floor)) if edges[0] > floor else np.empty(0)
    return Grid(np.concatenate([before, edges, edges[-1] + beyond]), grid.order), len(before) * grid.order


def _ranges(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of every entry, where row i has the columns from first[i] to before stop[i]."""
    counts = stop - first
    if counts.sum() > _MOST_ENTRIES:
        raise NoExactLaw("The step is too large, compared with the detail of the law, for a grid.")
    row = np.repeat(np.arange(len(first)), counts)
    return row, np.arange(len(row)) + (stop - np.cumsum(counts))[row]


def _gather(
    row: np.ndarray, column: np.ndarray, mass: np.ndarray, shape: tuple[int, int], circle: bool
) -> tuple[sparse.csr_array, np.ndarray]:
    """The matrix of the entries on the grid, and the sums of those that fall off each end."""
    column = column % shape[1] if circle else column
    under, over = column < 0, column >= shape[1]
    lost = np.column_stack([np.bincount(row[side], mass[side], shape[0]) for side in (under, over)])
    kept = ~(under | over)
    starts = np.append(0, np.cumsum(np.bincount(row[kept], minlength=shape[0])))
    matrix = sparse.csr_array((mass[kept], column[kept], starts), shape)
    matrix.sum_duplicates()
    return matrix, lost.astype(float)


@dataclass(frozen=True)
class GaussianMove:
    """x' = mean(x) + sd xi on a line or a circle, or the radius of that if `dim` > 1.

    With `log_target`, the log density of the target's coordinate or radius, Metropolis follows.
    """

    mean: Map
    sd: float
    period: float | None = None
    dim: int = 1
    log_target: Map | None = None

    def centre(self, mean: np.ndarray) -> np.ndarray:
        """The middle of the draw's law."""
        return mean if self.dim == 1 else np.hypot(mean, self.sd * np.sqrt(self.dim - 1))

    def _log_density(self, mean: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self.dim == 1:
            return -0.5 * ((y - mean) / self.sd) ** 2 - np.log(self.sd * np.sqrt(2 * np.pi))
        return spheres.log_radius_density(self.dim, mean / self.sd, y / self.sd) - np.log(self.sd)

    def rows(self, sources: np.ndarray, grid: Grid, reach: float) -> Rows:
        """The Nystrom matrix, with draws followed for `reach` standard deviations."""
        floor = 0.0 if self.dim > 1 else -np.inf
        if self.dim > 1:
            sources = np.maximum(sources, 1e-100)  # At 0 the Metropolis ratio of radii is a limit.
        outer, offset = _surrounded(grid, 2 * reach * self.sd, 2 * self.sd, self.period, floor)
        mean = np.nan_to_num(self.mean(sources), nan=1e150, posinf=1e150, neginf=-1e150)
        if self.period:
            turns = self.period * np.round(mean / self.period)
            sources, mean = sources - turns, mean - turns
        centre, margin = self.centre(mean), reach * self.sd
        near = (centre > grid.edges[0] - margin) & (centre < grid.edges[-1] + margin)
        first, stop = np.searchsorted(outer.nodes, [centre - margin, centre + margin]) * near
        row, column = _ranges(first, stop)
        forward = self._log_density(mean[row], outer.nodes[column])
        mass = np.exp(forward) * outer.weights[column]
        shape, circle = (len(sources), len(grid.nodes)), bool(self.period)
        if self.log_target is None:
            moved, lost = _gather(row, column - offset, mass / np.bincount(row, mass)[row], shape, circle)
            lost[~near, (centre[~near] > grid.edges[0]).astype(int)] = 1
            return Rows(moved, lost, np.zeros(len(sources)))
        with np.errstate(all="ignore"):
            odds = self.log_target(outer.nodes)[column] - self.log_target(sources)[row]
            ends = sources[row], mean[row], outer.nodes[column], self.mean(outer.nodes)[column]
            mass *= np.nan_to_num(self._acceptance(odds, forward, *ends))
        moved, _ = _gather(row, column - offset, mass, shape, circle)
        return Rows(moved, np.zeros((len(sources), 2)), 1 - moved.sum(axis=1))

    def _acceptance(
        self,
        odds: np.ndarray,
        forward: np.ndarray,
        x: np.ndarray,
        there: np.ndarray,
        y: np.ndarray,
        back: np.ndarray,
    ) -> np.ndarray:
        """The chance of accepting y from x, where the proposals' means are `there` and `back`."""
        log_ratio = odds + self._log_density(back, x) - forward
        if self.dim == 1:
            return np.exp(np.minimum(log_ratio, 0))
        # Between two radii the log ratio is linear in the cosine of the angle: level + slope * t.
        pull, pull_back = there * y / self.sd**2, back * x / self.sd**2
        level = odds - (self.dim - 1) * np.log(y / x) + (y**2 + there**2 - x**2 - back**2) / (2 * self.sd**2)
        slope = pull_back - pull
        even = np.where(slope == 0, -np.sign(level), -level / slope)
        sure, unsure = (
            spheres.cosine_tails(self.dim, pull, even),
            spheres.cosine_tails(self.dim, pull_back, even),
        )
        chance = np.where(slope >= 0, sure[0], sure[1])
        return np.minimum(chance + np.exp(log_ratio + np.log(np.where(slope >= 0, unsure[1], unsure[0]))), 1)

    def turning(self, moved: sparse.csr_array, grid: Grid) -> sparse.csr_array:
        """The radial matrix as it acts on functions that are linear in the direction."""
        entries = moved.tocoo()
        pull = self.mean(grid.nodes)[entries.row] * grid.nodes[entries.col] / self.sd**2
        return sparse.csr_array(
            (entries.data * spheres.mean_cosine(self.dim, pull), entries.coords), moved.shape
        )

    def after(self, finish: Map) -> "GaussianMove":
        """The move between the draws of a chain that applies `finish` to each."""
        return replace(self, mean=lambda y: self.mean(finish(y)))


@dataclass(frozen=True)
class NoiseMove:
    """x' = step(x, xi), for any function of one normal draw that mostly rises with it."""

    step: Callable[[np.ndarray, np.ndarray], np.ndarray]
    sd: float
    period: float | None = None

    def mean(self, x: np.ndarray) -> np.ndarray:
        return self.step(x, np.zeros(1))

    def rows(self, sources: np.ndarray, grid: Grid, reach: float) -> Rows:
        """Each node's Lagrange polynomial, averaged over xi in pieces that end where x' crosses an edge."""
        normals, order = np.linspace(-reach, reach, 65), grid.order
        table = np.maximum.accumulate(self._finite_step(sources[:, None], normals), axis=1)
        margin = min(np.abs(table).max(), 50 * self.period) if self.period else self.sd
        outer, offset = _surrounded(grid, margin, self.sd, self.period, -np.inf)
        crossings = [
            np.interp(outer.edges[slice(*np.searchsorted(outer.edges, line[[0, -1]]))], line, normals)
            for line in table
        ]
        cuts = [np.union1d(found, normals[::16]) for found in crossings]
        row = np.repeat(np.arange(len(sources)), [len(ends) - 1 for ends in cuts])
        if len(row) * order**2 > _MOST_ENTRIES * 4:
            raise NoExactLaw("The step size is too small for a grid with this integrator.")
        left, width = (
            np.concatenate([ends[:-1] for ends in cuts]),
            np.concatenate([np.diff(ends) for ends in cuts]),
        )
        nodes, weights = gauss_rule(order + 4)
        xi = left[:, None] + width[:, None] * nodes
        chance = width[:, None] * weights * np.exp(-(xi**2) / 2)
        chance /= np.bincount(row, chance.sum(axis=1))[row, None]
        landed = self._finite_step(sources[row, None], xi)
        panel = np.clip(np.searchsorted(outer.edges, landed) - 1, 0, len(outer.edges) - 2)
        place = np.clip((landed - outer.edges[panel]) / np.diff(outer.edges)[panel], 0, 1)
        # Points of one source that land in one panel are summed before they are spread over its nodes.
        key = (row[:, None] * len(outer.edges) + panel).ravel()
        runs = np.flatnonzero(np.diff(key, prepend=-1))
        terms = legendre.legvander(2 * place.ravel() - 1, order - 1).T * chance.ravel()
        mass = np.add.reduceat(terms, runs, axis=1).T @ to_legendre(order)
        source, panel = np.divmod(key[runs], len(outer.edges))
        column = (panel[:, None] * order + np.arange(order) - offset).ravel()
        shape = (len(sources), len(grid.nodes))
        moved, lost = _gather(np.repeat(source, order), column, mass.ravel(), shape, bool(self.period))
        return Rows(moved, np.maximum(lost, 0), np.zeros(len(sources)))

    def _finite_step(self, x: np.ndarray, normal: np.ndarray) -> np.ndarray:
        return np.clip(np.nan_to_num(self.step(x, normal), nan=1e150), -1e150, 1e150)
