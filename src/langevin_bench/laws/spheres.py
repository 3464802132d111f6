"""The radius and the direction of a Gaussian draw in R^dim, in units of its standard deviation."""

import functools

import numpy as np
from numpy.polynomial import Polynomial
from numpy.polynomial.polynomial import polyval
from scipy.special import gammaln, hyp0f1, ive, xlogy

from langevin_bench.laws.marginal import gauss_rule

_DEBYE_ORDER, _DEBYE_ARGUMENT = 25, 40
"""From either of these on, the expansion has 13 digits."""
_CHUNK = 4096


def _debye_polynomials(count: int) -> list[Polynomial]:
    """The terms of the uniform expansion of I_v(v z), from their recurrence."""
    terms, t = [Polynomial([1.0])], Polynomial([0.0, 1.0])
    for _ in range(count):
        terms.append(t**2 * (1 - t**2) * terms[-1].deriv() / 2 + ((1 - 5 * t**2) * terms[-1]).integ() / 8)
    return terms


_DEBYE = _debye_polynomials(8)


@functools.cache
def _debye_series(order: float) -> np.ndarray:
    """The sum of the terms, as a polynomial in 1 / hypot(order, z). In this form it also holds at order 0."""
    series = np.zeros(len(_DEBYE[-1]))
    for n, term in enumerate(_DEBYE):
        series[n : len(term)] += term.coef[n:].astype(float) * float(order) ** np.arange(len(term) - n)
    return series


def log_bessel(order: float, z: np.ndarray) -> np.ndarray:
    """log(I_order(z) exp(-z) / z^order), for z >= 0, without the underflow of the textbook form."""
    result, large = np.empty_like(z), (z >= _DEBYE_ARGUMENT) | (order >= _DEBYE_ORDER)
    root = np.hypot(order, z[large])
    series = polyval(1 / root, _debye_series(order)) / np.sqrt(2 * np.pi * root)
    result[large] = order**2 / (root + z[large]) - order * np.log(order + root) + np.log(series)
    small, middling = ~large & (z < 1), ~large & ~(z < 1)
    near, far = z[small], z[middling]
    result[small] = np.log(hyp0f1(order + 1, near**2 / 4)) - near - order * np.log(2) - gammaln(order + 1)
    result[middling] = np.log(ive(order, far)) - order * np.log(far)
    return result


def log_radius_density(dim: int, centre: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """The log density of |centre e + xi| at `radius`: the noncentral chi law."""
    centre = np.abs(centre)
    return xlogy(dim - 1, radius) - (radius - centre) ** 2 / 2 + log_bessel(dim / 2 - 1, centre * radius)


def mean_cosine(dim: int, pull: np.ndarray) -> np.ndarray:
    """E t, for the cosine t of a direction with density proportional to exp(pull t) on the sphere."""
    return pull * np.exp(log_bessel(dim / 2, np.abs(pull)) - log_bessel(dim / 2 - 1, np.abs(pull)))


def cosine_tails(dim: int, pull: np.ndarray, cosine: np.ndarray) -> np.ndarray:
    """P(t > cosine) and P(t < cosine), (2, n), under the same law."""
    strength, limit = np.abs(pull), np.arccos(np.clip(np.where(pull < 0, -cosine, cosine), -1, 1))
    half = (dim - 2) / 2
    mode = np.arccos(strength / np.maximum(half + np.hypot(half, strength), 1e-300))
    reach = 7 / np.sqrt(np.hypot(half, strength) + half + 1e-300)
    low, high = np.maximum(mode - reach, 0), np.minimum(mode + reach, np.pi)
    tails = np.array([limit >= high, limit <= low], dtype=float)
    nodes, weights = gauss_rule(20)
    split = np.flatnonzero((low < limit) & (limit < high))
    for rows in np.array_split(split, len(split) // _CHUNK + 1):
        ends = np.array([low[rows], limit[rows], high[rows]])
        width = np.diff(ends, axis=0)
        t = np.cos(ends[:2, :, None] + width[..., None] * nodes)
        logs = strength[rows, None] * t + half * np.log(np.maximum(1 - t * t, 1e-300))
        masses = width * (np.exp(logs - logs.max(axis=(0, 2), keepdims=True)) @ weights)
        tails[:, rows] = masses / masses.sum(axis=0)
    return np.where(pull < 0, tails[::-1], tails)
