"""Bounds on log R, where R = E[W^2] / E[W]^2 and the ESS of N particles tends to N / R.

The bounds were derived for this project; docs/maths/annealing.md gives the arguments. With r_t = pi_t /
pi_{t-1}, B_t = sup |log r_t| and O_t = sup log r_t - inf log r_t. Pass a bound to `LinePath.evaluate` to get
it with its numerical error. Each refuses kernels that it does not cover.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.integrate import quad
from scipy.spatial.distance import pdist
from scipy.special import logsumexp

from langevin_bench.annealing.finite import FinitePath
from langevin_bench.core.errors import UnsupportedError


def _require(covered: bool, bound: str, kernels: str) -> None:
    if not covered:
        raise UnsupportedError(f"The {bound} bound is for {kernels} only.")


def _oscillations(path: FinitePath) -> np.ndarray:
    return np.diff(path.betas) * np.ptp(path.log_ratio)


def sum_of_squared_sups(path: FinitePath) -> float:
    """sum B_t^2, for any kernels. Folklore bounds log R by a multiple of it, wrongly."""
    return float(sum(np.abs(path.log_increment(t)).max() ** 2 for t in range(1, path.levels + 1)))


def identity(path: FinitePath) -> float:
    """log R itself under perfect kernels: the sum of log Z(2 b_t - b_{t-1}) Z(b_{t-1}) / Z(b_t)^2."""
    _require(path.move is None, "identity", "perfect kernels")
    old, new = path.betas[:-1], path.betas[1:]
    return float(np.sum(path.log_z(2 * new - old) + path.log_z(old) - 2 * path.log_z(new)))


def perfect(path: FinitePath) -> float:
    """log R <= sum B_t^2 under perfect kernels."""
    _require(path.move is None, "perfect", "perfect kernels")
    return sum_of_squared_sups(path)


def no_worse(path: FinitePath) -> float:
    """R <= Z(2) Z(0) / Z(1)^2 under invariant kernels: annealing never loses to plain importance sampling."""
    _require(path.invariant, "no-worse", "invariant kernels")
    return float(path.log_z(2.0) + path.log_z(0.0) - 2 * path.log_z(1.0))


def weight_range(path: FinitePath) -> float:
    """log(N / ESS) <= 2 log cosh(S / 2) in every sample, with S = sum O_t, under plain weights."""
    _require(not (path.backward or np.any(path.log_closing)), "range", "plain weights")
    half = _oscillations(path).sum() / 2
    return float(2 * (np.logaddexp(half, -half) - math.log(2)))


def smoothing(path: FinitePath) -> float:
    """R <= pi_0(r_1^2) prod_{t >= 2} sup_x (K_{t-1} r_t^2)(x) under invariant kernels."""
    _require(path.invariant, "smoothing", "invariant kernels")
    total = logsumexp(2 * path.log_increment(1), b=path.masses(0))
    for t in range(2, path.levels + 1):
        total += logsumexp(2 * path.log_increment(t), b=path.kernel(t - 1), axis=1).max()
    return float(total)


def mixing(path: FinitePath) -> float:
    """log R <= sum c_t^2 / 2 under invariant kernels, where c_t = O_t + d_t c_{t+1} and c_{T+1} = 0.

    d_t is the largest total variation between two rows of K_t.
    """
    _require(path.invariant, "mixing", "invariant kernels")
    total = reach = 0.0
    for t, oscillation in reversed(list(enumerate(_oscillations(path), start=1))):
        remembered = min(pdist(path.kernel(t), "cityblock").max() / 2, 1) if reach and path.move else 0
        reach = oscillation + remembered * reach
        total += reach**2 / 2
    return float(total)


def least_possible(path: FinitePath) -> float:
    """log R >= arccos(integral of sqrt(pi_0 pi_T))^2 / T under perfect kernels, whatever the schedule."""
    _require(path.move is None, "least-possible", "perfect kernels")
    overlap = math.exp(path.log_z(0.5) - (path.log_z(0.0) + path.log_z(1.0)) / 2)
    return math.acos(min(overlap, 1)) ** 2 / path.levels


def squared_length(path: FinitePath) -> float:
    """Lambda(1)^2, the limit of T log R under perfect kernels on the adaptive schedule."""

    def spread(beta: float) -> float:
        masses = np.exp(path.log_start + beta * path.log_ratio - path.log_z(beta))
        return math.sqrt(masses @ (path.log_ratio - masses @ path.log_ratio) ** 2)

    return float(quad(spread, 0, 1, epsabs=0, epsrel=1e-10, limit=200)[0] ** 2)


UPPER_BOUNDS: dict[str, Callable[[FinitePath], float]] = {
    "identity": identity,
    "perfect": perfect,
    "no_worse": no_worse,
    "range": weight_range,
    "smoothing": smoothing,
    "mixing": mixing,
}
