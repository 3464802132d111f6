"""Distances on the line, for many projections at once. Nothing here checks its input."""

from typing import NamedTuple

import numpy as np

from langevin_bench.metrics.samples import Floats, power_mean


class Sorted(NamedTuple):
    """Rows of ascending values, (row, n), with the weights in each row's order, or None for equal ones."""

    values: Floats
    weights: Floats | None

    def levels(self, row: int) -> Floats:
        """The distribution function at each value of one row."""
        size = self.values.shape[1]
        if self.weights is None:
            return np.arange(1, size + 1) / size
        levels = np.cumsum(self.weights[row])
        return levels / levels[-1]


def sort_rows(rows: Floats, weights: Floats | None) -> Sorted:
    """Sort each row of a (row, n) array, carrying the n weights along."""
    if weights is None:
        return Sorted(np.sort(rows, axis=1), None)
    order = np.argsort(rows, axis=1)
    return Sorted(np.take_along_axis(rows, order, axis=1), weights[order])


def random_directions(count: int, dim: int, seed: int) -> Floats:
    """Independent uniform unit vectors, (count, dim)."""
    directions = np.random.default_rng(seed).standard_normal((count, dim))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def line_wasserstein(x: Sorted, y: Sorted, p: float) -> float:
    """The p-th root of the mean over rows of W_p^p, the integral of the quantiles' distance to the p."""
    if x.weights is None and y.weights is None:
        if x.values.shape == y.values.shape:
            return power_mean(x.values - y.values, p)
        i, j, masses = _monotone_plan(x.levels(0), y.levels(0))
        return power_mean(x.values.take(i, axis=1) - y.values.take(j, axis=1), p, masses)
    distances = np.empty(len(x.values))
    for row in range(len(distances)):
        i, j, masses = _monotone_plan(x.levels(row), y.levels(row))
        distances[row] = power_mean(x.values[row].take(i) - y.values[row].take(j), p, masses)
    return power_mean(distances, p)


def _monotone_plan(x_levels: Floats, y_levels: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
    """The ranks in x and in y that the optimal plan joins, and the mass that it moves between them."""
    levels = np.concatenate([x_levels, y_levels])
    order = np.argsort(levels, kind="stable")  # merges two sorted runs in linear time
    masses = np.diff(levels.take(order), prepend=0.0)
    from_x = order < len(x_levels)
    steps = np.flatnonzero(masses > 0)
    i = (np.cumsum(from_x) - from_x).take(steps)
    return i, steps - i, masses.take(steps)


def line_energy(x: Sorted, y: Sorted) -> float:
    """The mean over rows of the unbiased energy distance.

    Each gap between neighbours in the pooled sample counts with the share of pairs that straddle it, so
    only differences of the values enter.
    """
    total = 0.0
    n, m = x.values.shape[1], y.values.shape[1]
    for row in range(len(x.values)):
        pooled = np.concatenate([x.values[row], y.values[row]])
        order = np.argsort(pooled, kind="stable")
        i = np.cumsum(order[:-1] < n)
        j = np.arange(1, n + m) - i
        x_below, x_above, x_within = _cuts(x, row)
        y_below, y_above, y_within = _cuts(y, row)
        between = x_below.take(i) * y_above.take(j) + x_above.take(i) * y_below.take(j)
        between /= x_above[0] * y_above[0]
        total += np.diff(pooled.take(order)) @ (between - x_within.take(i) - y_within.take(j))
    return 2 * float(total) / len(x.values)


def _cuts(sample: Sorted, row: int) -> tuple[Floats, Floats, Floats]:
    """For each cut of a row: the mass below, the mass above, and half the share of pairs that it splits."""
    size = sample.values.shape[1]
    if sample.weights is None:
        below = np.arange(size + 1.0)
        above, pairs = below[::-1].copy(), size * (size - 1.0)
    else:
        weights = sample.weights[row]
        below = np.append(0.0, np.cumsum(weights))
        above = np.append(np.cumsum(weights[::-1])[::-1], 0.0)
        pairs = distinct_pairs(weights)
    return below, above, below * above / pairs


def distinct_pairs(weights: Floats) -> float:
    """The sum of w_i w_j over i != j. As 1 - sum(w^2) it would cancel when one weight dominates."""
    return 2 * float(weights[1:] @ np.cumsum(weights[:-1]))
