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
        few, many = sorted([x.values, y.values], key=np.size)
        return _unequal_sizes(few, many, p)
    distances = np.empty(len(x.values))
    for row in range(len(distances)):
        i, j, masses = _monotone_plan(x.levels(row), y.levels(row))
        distances[row] = power_mean(x.values[row].take(i) - y.values[row].take(j), p, masses)
    return power_mean(distances, p)


def _unequal_sizes(few: Floats, many: Floats, p: float) -> float:
    """W_p for equal weights. Each point of the larger sample has one partner, or two if a cut splits it."""
    m, n = few.shape[1], many.shape[1]
    ends = np.arange(n, n * m + 1, n)  # of the smaller sample's points, in units of 1 / (n m)
    last = (ends - 1) // m
    spill = ((last + 1) * m - ends)[:-1] / (n * m)
    gaps = np.repeat(few, np.diff(last, prepend=-1), axis=1)
    gaps -= many
    whole = np.full(n, 1 / n)
    whole[last[:-1]] -= spill
    spilt = (many.take(last[:-1], axis=1) - few[:, 1:]) * (spill > 0)
    parts = [power_mean(gaps, p, whole), power_mean(spilt, p, spill) if m > 1 else 0.0]
    return power_mean(np.array(parts), p, np.ones(2))


def _monotone_plan(x_levels: Floats, y_levels: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
    """The ranks in x and in y that the optimal plan joins, and the mass that it moves between them."""
    levels = np.concatenate([x_levels, y_levels])
    order = np.argsort(levels, kind="stable")  # merges two sorted runs in linear time
    masses = np.diff(levels.take(order), prepend=0.0)
    from_x = order < len(x_levels)
    steps = np.flatnonzero(masses > 0)
    i: np.ndarray = (np.cumsum(from_x) - from_x).take(steps)
    return i, steps - i, masses.take(steps)


def line_energy(x: Sorted, y: Sorted) -> float:
    """The mean over rows of the unbiased energy distance.

    The pairs across the samples are those of the pooled sample less those within each.
    """
    n, m = x.values.shape[1], y.values.shape[1]
    values = np.concatenate([x.values, y.values], axis=1)
    if x.weights is None and y.weights is None:
        values.sort(axis=1)
        pooled = Sorted(values, None)
        x_pairs, y_pairs, cross_pairs = n * (n - 1.0), m * (m - 1.0), float(n * m)
    else:
        x_weights, y_weights = _row_weights(x), _row_weights(y)
        x, y = Sorted(x.values, x_weights), Sorted(y.values, y_weights)
        order = np.argsort(values, axis=1, kind="stable")
        weights = np.concatenate([x_weights, y_weights], axis=1)
        pooled = Sorted(np.take_along_axis(values, order, 1), np.take_along_axis(weights, order, 1))
        x_pairs, y_pairs, cross_pairs = distinct_pairs(x_weights[0]), distinct_pairs(y_weights[0]), 1.0
    x_sum, y_sum = _gap_sum(x), _gap_sum(y)
    return 2 * ((_gap_sum(pooled) - x_sum - y_sum) / cross_pairs - x_sum / x_pairs - y_sum / y_pairs)


def _row_weights(sample: Sorted) -> Floats:
    if sample.weights is None:
        return np.broadcast_to(1 / sample.values.shape[1], sample.values.shape)
    return sample.weights


def _gap_sum(sample: Sorted) -> float:
    """The mean over rows of the sum of w_i w_j |z_i - z_j| over i < j, with w = 1 for equal weights.

    Each gap between neighbours counts with the pairs that straddle it, so an offset does no harm.
    """
    gaps = np.diff(sample.values, axis=1)
    if sample.weights is None:
        below = np.arange(1.0, sample.values.shape[1])
        return float(np.mean(gaps @ (below * below[::-1])))
    below = np.cumsum(sample.weights[:, :-1], axis=1)
    above = np.cumsum(sample.weights[:, :0:-1], axis=1)[:, ::-1]
    return float(np.einsum("ij,ij,ij->", gaps, below, above)) / len(gaps)


def distinct_pairs(weights: Floats) -> float:
    """The sum of w_i w_j over i != j. As 1 - sum(w^2) it would cancel when one weight dominates."""
    return 2 * float(weights[1:] @ np.cumsum(weights[:-1]))
