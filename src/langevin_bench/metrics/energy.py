"""The energy distance between two samples."""

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.errors import InputError
from langevin_bench.metrics.line import distinct_pairs, line_energy, sort_rows
from langevin_bench.metrics.samples import Floats, Sample, as_pair, binary_scale

_TILE = 256
# A squared distance below this share of the squared norm has lost too many digits to inner products.
_CANCELLATION = 1e-6


def energy_distance(
    x: ArrayLike, y: ArrayLike, x_weights: ArrayLike | None = None, y_weights: ArrayLike | None = None
) -> float:
    """The unbiased estimate of 2 E|X - Y| - E|X - X'| - E|Y - Y'| from samples (n, dim) and (m, dim).

    The means within a sample run over distinct points, a pair counting with the product of its weights. So
    the estimate has mean 0 for two samples of one law, and is then often negative. It takes O(n log n) time
    in one dimension and O(n^2 dim) otherwise, in memory proportional to the input.

    No root is taken, whereas `scipy.stats.energy_distance` is the root of the biased estimate.

    Args:
        x, y: The samples, (n, dim) and (m, dim).
        x_weights, y_weights: A weight for each point. They need not sum to 1.
    """
    first, second = as_pair(x, y, x_weights, y_weights)
    if min(len(first.points), len(second.points)) < 2:
        raise InputError("The energy distance needs at least 2 points of positive weight in each sample.")
    if first.points.shape[1] > 1:
        return pairwise_energy(first, second)
    return line_energy(sort_rows(first.points.T, first.weights), sort_rows(second.points.T, second.weights))


def pairwise_energy(x: Sample, y: Sample) -> float:
    """The unbiased energy distance between checked samples, from all their pairs."""
    scale = binary_scale(x.points, y.points)
    a, b = Sample(x.points / scale, x.masses), Sample(y.points / scale, y.masses)
    within = sum(_distance_sum(sample, sample) / distinct_pairs(sample.masses) for sample in (a, b))
    return scale * (2 * _distance_sum(a, b) - within)


def _distance_sum(x: Sample, y: Sample) -> float:
    """The sum of w_i v_j |x_i - y_j|, by one matrix product for each tile that fits the cache."""
    centre = np.median(y.points[:: 1 + len(y.points) // 16], axis=0)
    a, b = x.points - centre, y.points - centre
    a_norms, b_norms = np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b)
    left = np.column_stack([a, a_norms, np.ones(len(a))])
    right = np.column_stack([-2 * b, np.ones(len(b)), b_norms])
    x_masses, y_masses = x.masses, y.masses
    buffer = np.empty(_TILE * _TILE)
    total = 0.0
    for i in range(0, len(a), _TILE):
        rows = slice(i, i + _TILE)
        limits = _CANCELLATION * a_norms[rows]
        for j in range(i if x is y else 0, len(b), _TILE):
            columns = slice(j, j + _TILE)
            shape = len(limits), len(y_masses[columns])
            squares = buffer[: shape[0] * shape[1]].reshape(shape)
            np.matmul(left[rows], right[columns].T, out=squares)
            on_diagonal = x is y and i == j
            if on_diagonal:
                np.fill_diagonal(squares, np.inf)
            if squares.min() < limits.max():
                _redo_close_rows(squares, limits, x.points[rows], y.points[columns])
            if on_diagonal:
                np.fill_diagonal(squares, 0.0)
            tile_sum = float(x_masses[rows] @ np.sqrt(squares, out=squares) @ y_masses[columns])
            total += 2 * tile_sum if x is y and not on_diagonal else tile_sum
    return total


def _redo_close_rows(squares: Floats, limits: Floats, x: Floats, y: Floats) -> None:
    """Recompute, from differences, each row of squared distances that has an entry below its limit."""
    from scipy.spatial.distance import cdist

    close = squares.min(axis=1) < limits
    squares[close] = cdist(x[close], y, "sqeuclidean")
