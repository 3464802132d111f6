"""Where on a line a density has its mass."""

from collections.abc import Callable

import numpy as np

LogDensity = Callable[[np.ndarray], np.ndarray]
"""An unnormalised log density, from points (n,) to values (n,)."""

FAR = 2.0**200
"""Where an unbounded line is cut. A tail like |x|^-1.2 has 1e-12 of its mass left there."""

_OCTAVES = 2.0 ** np.arange(-24, 201)
_SCAN = np.union1d(2.0 ** np.arange(-17, 21, 1 / 96), _OCTAVES)
_MOST_PEAKS = 256


def first_edges(log_density: LogDensity, lower: float, upper: float, hints: np.ndarray) -> np.ndarray:
    """The panel edges to start from: every power of 2, every hint and every peak that a scan finds."""

    def inside(*parts: np.ndarray) -> np.ndarray:
        return np.unique(np.clip(np.concatenate([*parts, hints, [0.0, lower, upper]]), lower, upper))

    around_hints = (hints[:, None] + np.concatenate([-_OCTAVES[:32:2], _OCTAVES[:32:2]])).ravel()
    even = np.linspace(lower, upper, 2049) if upper - lower < FAR / 2 else np.empty(0)
    scan = inside(-_SCAN, _SCAN, around_hints, even)
    values = log_density(scan)
    finite = np.isfinite(values)
    at_walls = np.flatnonzero(finite[1:] != finite[:-1])[:_MOST_PEAKS]
    peaks = _peaks(log_density, scan, values)
    return inside(-_OCTAVES, _OCTAVES, even[::64], peaks, scan[at_walls], scan[at_walls + 1])


def _peaks(log_density: LogDensity, scan: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The scan's local maxima, each magnified until its top is flat. A narrow mode may start far down."""
    left, right = np.append(-np.inf, values[:-1]), np.append(values[1:], -np.inf)
    with np.errstate(invalid="ignore"):
        stands_out = values - np.minimum(left, right) > 1e-9 * (1 + np.abs(values))
    found = np.union1d(np.flatnonzero((values >= np.maximum(left, right)) & stands_out), [values.argmax()])
    found = found[np.argsort(-values[found])[:_MOST_PEAKS]]
    low, high = scan[np.maximum(found - 1, 0)], scan[np.minimum(found + 1, len(scan) - 1)]
    peaks, heights, active = scan[found], values[found], np.arange(len(found))
    for _ in range(12):
        grid = np.linspace(low, high, 33, axis=1)
        seen = log_density(grid.ravel()).reshape(grid.shape)
        rows, best = np.arange(len(grid)), seen.argmax(axis=1)
        higher = seen[rows, best] > heights[active]
        peaks[active[higher]], heights[active[higher]] = grid[rows, best][higher], seen[rows, best][higher]
        steep = seen.min(axis=1) < seen[rows, best] - 1
        low, high = grid[rows, np.maximum(best - 1, 0)][steep], grid[rows, np.minimum(best + 1, 32)][steep]
        active = active[steep]
        if not len(active):
            break
    return peaks
