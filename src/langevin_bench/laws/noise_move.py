"""One step that is a nonlinear function of one normal draw, as a matrix on a grid."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from langevin_bench.laws.law import NoExactLaw
from langevin_bench.laws.marginal import Grid, gauss_rule, to_legendre
from langevin_bench.laws.transitions import MOST_ENTRIES, Rows, gather, ranges, surrounded

_SECANT_STEPS = 5


def _crossings(miss: Callable[[np.ndarray], np.ndarray], ends: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """The roots of `miss` between `ends`, (2, n), by the Illinois method. `misses` are its values there."""
    (far, near), (at_far, at_near) = ends, misses
    for _ in range(_SECANT_STEPS):
        root = near - (near - far) * at_near / np.where(at_near == at_far, np.inf, at_near - at_far)
        at_root = miss(root)
        passed = np.sign(at_root) != np.sign(at_near)
        far, at_far = np.where(passed, near, far), np.where(passed, at_near, at_far / 2)
        near, at_near = root, at_root
    return near


def _pieces(
    land: Callable[[np.ndarray, np.ndarray], np.ndarray],
    table: np.ndarray,
    normals: np.ndarray,
    edges: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut `normals` where each row of x' crosses an edge: the row, start and width of every piece.

    `land` gives x' from a row and a draw. A piece that overshot its edge would leave ripples in the density.
    """
    before, after = table[:, :-1].ravel(), table[:, 1:].ravel()
    segment, edge = ranges(*np.searchsorted(edges, [np.minimum(before, after), np.maximum(before, after)]))
    row, column = np.divmod(segment, len(normals) - 1)
    ends, misses = normals[[column, column + 1]], np.array([before[segment], after[segment]]) - edges[edge]
    crossings = _crossings(lambda xi: land(row, xi) - edges[edge], ends, misses)
    regular = normals[::16]
    cuts = np.append(crossings, np.tile(regular, len(table)))
    row = np.append(row, np.repeat(np.arange(len(table)), len(regular)))
    order = np.lexsort((cuts, row))
    row, cuts = row[order], cuts[order]
    rising = np.diff(cuts) > 0
    return row[:-1][rising], cuts[:-1][rising], np.diff(cuts)[rising]


@dataclass(frozen=True)
class NoiseMove:
    """x' = step(x, xi), for any function of one normal draw."""

    step: Callable[[np.ndarray, np.ndarray], np.ndarray]
    sd: float
    period: float | None = None

    def mean(self, x: np.ndarray) -> np.ndarray:
        return self.step(x, np.zeros(1))

    def spread(self, x: np.ndarray) -> np.ndarray:
        """The sd of a step from each x, where the step is nearly linear in its noise."""
        return np.asarray(np.abs(self.step(x, np.ones(1)) - self.mean(x)))

    def folds(self, sources: np.ndarray, reach: float) -> bool:
        """Whether from some source x' stalls or turns back as the draw rises, which leaves a spike."""
        rises = np.diff(self._finite_step(sources[:, None], np.linspace(-reach, reach, 257)))
        return not (rises * np.sign(rises[:, :1]) > 0).all()

    def rows(self, sources: np.ndarray, grid: Grid, reach: float) -> Rows:
        """Each node's Lagrange polynomial, averaged over xi in pieces that end where x' crosses an edge."""
        normals, order = np.linspace(-reach, reach, 65), grid.order
        table = self._finite_step(sources[:, None], normals)
        margin = min(np.abs(table).max(), 50 * self.period) if self.period else self.sd
        outer, offset = surrounded(grid, margin, self.sd, self.period, -np.inf)
        row, left, width = _pieces(
            lambda row, xi: self._finite_step(sources[row], xi), table, normals, outer.edges
        )
        if len(row) * order**2 > 4 * MOST_ENTRIES:
            raise NoExactLaw("The grid that this integrator needs is too large.")
        row, chance, landed = self._integrate(sources, row, left, width, order + 4)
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
        moved, lost = gather(np.repeat(source, order), column, mass.ravel(), shape, bool(self.period))
        return Rows(moved, np.maximum(lost, 0), np.zeros(len(sources)))

    def _integrate(
        self, sources: np.ndarray, row: np.ndarray, left: np.ndarray, width: np.ndarray, order: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A rule over pieces of xi, which are split where the step has a kink: source, chance and x'."""
        (nodes, weights), done = gauss_rule(order), []
        to_ends = legendre.legvander(np.array([-1, 1]), order - 1) @ to_legendre(order)
        most_splits = 16 * len(row)  # Past this the step is rough all over, and not at a few kinks.
        for rounds_left in reversed(range(16)):
            xi = left[:, None] + width[:, None] * nodes
            chance = width[:, None] * weights * np.exp(-(xi**2) / 2)
            ends = np.column_stack([left, left + width])
            landed, at_ends = np.hsplit(self._finite_step(sources[row, None], np.hstack([xi, ends])), [order])
            # The ends show any kink, even one that lies outside all the nodes.
            gaps = np.abs(landed @ to_ends.T - at_ends) - 1e-13 * np.abs(at_ends)
            roughness = gaps.sum(axis=1) * chance.sum(axis=1)
            split = (roughness > 1e-10 * self.sd) & (np.ptp(landed, axis=1) < 20 * self.sd)
            split &= rounds_left > 0 and split.sum() <= most_splits
            done.append((row[~split], chance[~split], landed[~split]))
            if not split.any():
                break
            left = (left[split, None] + width[split, None] * np.arange(4) / 4).ravel()
            row, width = np.repeat(row[split], 4), np.repeat(width[split] / 4, 4)
        row, chance, landed = (np.concatenate(part) for part in zip(*done, strict=True))
        by_source = np.argsort(row, kind="stable")
        chance /= np.bincount(row, chance.sum(axis=1))[row, None]
        return row[by_source], chance[by_source], landed[by_source]

    def _finite_step(self, x: np.ndarray, normal: np.ndarray) -> np.ndarray:
        return np.clip(np.nan_to_num(self.step(x, normal), nan=1e150), -1e150, 1e150)
