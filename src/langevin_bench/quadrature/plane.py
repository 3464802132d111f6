"""A law on a plane, from its unnormalised log density."""

from collections.abc import Callable

import numpy as np

from langevin_bench.quadrature.panel import PanelRule

_RULE = PanelRule(8)
_WEIGHTS = np.outer(_RULE.weights, _RULE.weights)
_TOLERANCE = 1e-9
_MOST_CELLS = 40_000
_FAR = 2.0**26
_OCTAVES = 2.0 ** np.concatenate([np.arange(-6, 8), np.arange(8, 27, 2)])


class PlaneLaw:
    """The law with density proportional to exp(log_density) on the square [-reach, reach]^2.

    `log_density` maps points (n, 2) to values (n,). `hints` holds, for each axis, the coordinates of kinks
    and modes; a mode away from their crossings may be missed. Cells are halved until each is integrated to
    1e-9 of the whole. `error` estimates the error of `log_z` and of any probability, and includes the mass
    at the rim of an unbounded plane, so it is large if the density cannot be normalised.
    """

    def __init__(
        self, log_density: Callable[[np.ndarray], np.ndarray], hints: list[np.ndarray], reach: float = np.inf
    ) -> None:
        self._unnormalised = log_density
        limit = min(reach, _FAR)
        common = np.concatenate([-_OCTAVES, [0.0], _OCTAVES])
        x, y = (np.unique(np.clip(np.append(common, axis), -limit, limit)) for axis in hints)
        corner = np.stack(np.meshgrid(x[:-1], y[:-1]), axis=-1).reshape(-1, 2)
        size = np.stack(np.meshgrid(np.diff(x), np.diff(y)), axis=-1).reshape(-1, 2)
        self._corner, self._size, self._logs, self.error = self._refine(corner, size)
        masses = self._size.prod(axis=1)[:, None, None] * np.exp(self._logs - self._logs.max()) * _WEIGHTS
        self.log_z = float(self._logs.max() + np.log(masses.sum()))
        self._weights = masses / masses.sum()
        self._at_rim = np.abs(self._corner + self._size / 2).max(axis=1) > _FAR / 4
        self.error += float(self._weights[self._at_rim].sum())

    def _log_density(self, points: np.ndarray) -> np.ndarray:
        values = self._unnormalised(points.reshape(-1, 2)).reshape(points.shape[:-1])
        return np.where(np.isfinite(values), values, -np.inf)

    def _logs_in(self, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
        unit = np.stack(np.meshgrid(_RULE.nodes, _RULE.nodes, indexing="ij"), axis=-1)
        return self._log_density(corner[:, None, None] + size[:, None, None] * unit)

    def _refine(
        self, corner: np.ndarray, size: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        logs = self._logs_in(corner, size)
        tops, masses, errors, ceilings = _assess(logs)
        for rounds_left in reversed(range(100)):
            area, peak = size.prod(axis=1), tops.max()
            scale = area * np.exp(tops - peak)
            total = scale @ masses
            shares = scale[:, None] * errors / total
            hidden = area[:, None] * np.exp(np.minimum(ceilings - peak, 0)) / total
            shares = np.maximum(shares, hidden)
            split = np.flatnonzero(shares.max(axis=1) > max(_TOLERANCE, min(shares.max() / 64, 1e-6)))
            if not (len(split) and rounds_left and len(corner) + len(split) <= _MOST_CELLS):
                break
            along_y = np.where(
                shares[split, 0] == shares[split, 1], size[split].argmax(axis=1), shares[split].argmax(axis=1)
            )
            cut = size[split] * np.eye(2)[along_y] / 2
            new_corner, new_size = (
                np.vstack([corner[split], corner[split] + cut]),
                np.tile(size[split] - cut, (2, 1)),
            )
            new_logs = self._logs_in(new_corner, new_size)
            old = (corner, size, logs, tops, masses, errors, ceilings)
            corner, size, logs, tops, masses, errors, ceilings = (
                np.concatenate([np.delete(kept, split, axis=0), added])
                for kept, added in zip(old, (new_corner, new_size, new_logs, *_assess(new_logs)), strict=True)
            )
        return corner, size, logs, float(shares.sum())

    def moment(self, order: int) -> np.ndarray:
        """E X_i^order, (2,). If the tails are too heavy to tell, NaN."""
        powers = (self._corner[..., None] + self._size[..., None] * _RULE.nodes) ** order
        terms = np.stack([self._weights.sum(axis=2), self._weights.sum(axis=1)], axis=1) * powers
        settled = np.abs(terms[self._at_rim]).sum(axis=(0, 2)) <= 1e-6 * np.abs(terms).sum(axis=(0, 2))
        return np.where(settled, terms.sum(axis=(0, 2)), np.nan)

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """Independent draws, (size, 2): a cell by its mass, then a point in it by rejection."""
        cells = rng.choice(len(self._weights), size, p=self._weights.sum(axis=(1, 2)))
        bounds = self._logs[cells].max(axis=(1, 2)) + 0.5
        draws, waiting = np.empty((size, 2)), np.arange(size)
        for _ in range(10_000):
            draws[waiting] = self._corner[cells] + self._size[cells] * rng.random((len(cells), 2))
            refused = self._log_density(draws[waiting]) < bounds - rng.exponential(size=len(cells))
            waiting, cells, bounds = waiting[refused], cells[refused], bounds[refused]
            if not len(waiting):
                return draws
        # Only a cell that touches a wall from outside accepts nothing. Its true mass is 0, so draw again.
        draws[waiting] = self.draw(rng, len(waiting))
        return draws


def _assess(logs: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each cell: its top log density; its mean and its error along each axis, relative to that top; and
    along each axis a log density that a ridge between the nodes could reach."""
    tops = logs.max(axis=(1, 2))
    relative = logs - np.where(np.isfinite(tops), tops, 0)[:, None, None]
    density = np.exp(relative)
    errors = [np.abs(d @ _RULE.remainder).sum(axis=2) @ _RULE.weights for d in (density.mT, density)]
    cells, last = np.arange(len(logs)), len(_RULE.nodes) - 1
    i, j = np.divmod(relative.reshape(len(logs), -1).argmax(axis=1), last + 1)
    beside = np.array([[-1], [1]])
    falls = -np.stack(
        [relative[cells, np.clip(i + beside, 0, last), j], relative[cells, i, np.clip(j + beside, 0, last)]],
        axis=-1,
    )
    # A concave log density rises above its best node by less than it falls to the nodes beside it.
    rise = np.where(np.isfinite(falls), falls, 0).max(axis=0)
    ceilings = np.where(rise > 4, tops[:, None] + rise, -np.inf)
    return tops, (density * _WEIGHTS).sum(axis=(1, 2)), np.stack(errors, axis=1), ceilings
