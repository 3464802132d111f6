"""Wasserstein distances between two samples."""

import numbers

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import whole_number
from langevin_bench.core.errors import InputError
from langevin_bench.metrics.line import line_wasserstein, random_directions, sort_rows
from langevin_bench.metrics.samples import Floats, Sample, as_pair, binary_scale, power_mean

MAX_PAIRS = 5000**2
"""The largest cost matrix that exact transport takes on."""

_PROJECTED_VALUES = 2**19


def wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    p: float = 2,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
) -> float:
    """The exact Wasserstein distance W_p between two samples.

    In one dimension it takes a sort, at any size. Otherwise the transport problem is solved to optimality,
    and n * m may be at most 25 million.

    Args:
        x, y: The samples, (n, dim) and (m, dim). A flat array has one dimension.
        p: The order.
        x_weights, y_weights: A weight for each point. They need not sum to 1.

    Returns:
        The least (E|X - Y|^p)^(1/p) over couplings of the two samples.
    """
    _check_order(p)
    first, second = as_pair(x, y, x_weights, y_weights)
    if first.points.shape[1] > 1:
        return optimal_transport(first, second, p)
    return line_wasserstein(
        sort_rows(first.points.T, first.weights), sort_rows(second.points.T, second.weights), p
    )


def sliced_wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    projections: int = 128,
    p: float = 2,
    seed: int = 0,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
) -> float:
    """A lower bound on W_p, from projections of two samples onto random lines.

    It is loose: a shift of length s scores s / sqrt(dim) at p = 2.

    Args:
        x, y, p, x_weights, y_weights: As in `wasserstein`.
        projections: The number of lines.
        seed: Fixes the lines.

    Returns:
        The p-th root of the mean of W_p^p along the lines.
    """
    _check_order(p)
    projections, seed = whole_number("projections", projections), whole_number("seed", seed, 0, None)
    first, second = as_pair(x, y, x_weights, y_weights)
    dim = first.points.shape[1]
    directions = random_directions(projections, dim, seed) if dim > 1 else np.ones((1, 1))
    a, b = (first.points - second.points[0]).T, (second.points - second.points[0]).T
    batch = max(8, _PROJECTED_VALUES // (a.shape[1] + b.shape[1]))
    batches = [directions[start : start + batch] for start in range(0, len(directions), batch)]
    distances = [
        line_wasserstein(sort_rows(lines @ a, first.weights), sort_rows(lines @ b, second.weights), p)
        for lines in batches
    ]
    return power_mean(np.array(distances), p, np.array([len(lines) / len(directions) for lines in batches]))


def optimal_transport(x: Sample, y: Sample, p: float) -> float:
    """W_p between checked samples, by assignment where that applies and by network simplex elsewhere."""
    n, m = len(x.points), len(y.points)
    if n * m > MAX_PAIRS:
        raise InputError(
            f"Exact transport between {n:,} and {m:,} points is past the limit of {MAX_PAIRS:,} pairs. "
            "Use fewer points, `energy_distance`, or `sliced_wasserstein` for a lower bound."
        )
    scale = binary_scale(x.points, y.points)
    a, b = x.points / scale, y.points / scale
    costs = _costs(a, b, p)
    # Assignment is the faster solver, except for many points in few dimensions.
    if n == m and x.weights is None and y.weights is None and (n <= 1024 or a.shape[1] > 3):
        from scipy.optimize import linear_sum_assignment

        costs -= costs.min(axis=1, keepdims=True)  # these keep the optimum, and start the search nearer it
        costs -= costs.min(axis=0)
        i, j = linear_sum_assignment(costs)
        masses = None
    else:
        i, j, masses = _simplex_plan(x.masses, y.masses, costs)
    return scale * power_mean(np.linalg.norm(a[i] - b[j], axis=1), p, masses)


def _costs(a: Floats, b: Floats, p: float) -> Floats:
    """A cost matrix, at most 1, with the same optimal plan as |a_i - b_j|^p."""
    from scipy.spatial.distance import cdist

    if p == 2:  # shifting or scaling a sample keeps the plan, which is found sooner when the two overlap
        a, b = (centred / (centred.std() or 1.0) for centred in (a - a.mean(axis=0), b - b.mean(axis=0)))
    costs = cdist(a, b, "sqeuclidean")
    costs /= costs.max() or 1.0
    costs **= p / 2
    return costs


def _simplex_plan(supply: Floats, demand: Floats, costs: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
    """The pairs (i, j) that the optimal plan joins, and their masses, for costs of at most 1."""
    import ot

    plan, log = ot.emd(supply, demand, costs, numItermax=2**62, log=True)
    if log["warning"] is not None:
        raise RuntimeError(f"The transport solver did not reach the optimum: {log['warning']}")
    i, j = np.nonzero(plan)
    beyond_rounding = plan[i, j] > 1e-10 * np.minimum(supply[i], demand[j])
    i, j = i[beyond_rounding], j[beyond_rounding]
    # The solver's precision is relative to the largest cost. If the plan has no use for the large ones, as
    # between distant clusters, cap them: a plan that then avoids the capped pairs is optimal without the cap.
    cap = 1e3 * costs[i, j].max()
    if 0 < cap < 1e-3:
        finer = _simplex_plan(supply, demand, np.minimum(costs, cap) / cap)
        if costs[finer[:2]].max() < cap:
            return finer
    return i, j, plan[i, j]


def _check_order(p: float) -> None:
    if not isinstance(p, numbers.Real) or not 1 <= p < np.inf:
        raise InputError(f"p must be a finite number of at least 1, not {p!r}.")
