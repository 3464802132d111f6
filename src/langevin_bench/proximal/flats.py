"""Where the prox of a separable penalty is flat, and the chance that a step's noise lands there."""

import math

import numpy as np
from scipy.special import ndtr

from langevin_bench.targets.penalties import L1, Box, Penalty, PiecewiseLinear


def flat_intervals(penalty: Penalty | None, smoothing: float) -> np.ndarray | None:
    """Intervals, (count, 2), on which a coordinate adds 1 / smoothing to a_lam, if it adds 0 elsewhere."""
    match penalty:
        case L1(weight=weight):
            return smoothing * weight * np.array([[-1.0, 1.0]])
        case PiecewiseLinear(breaks=breaks, slopes=slopes, weight=weight):
            return np.array(breaks)[:, None] + smoothing * weight * np.column_stack([slopes[:-1], slopes[1:]])
        case Box(lower=lower, upper=upper):
            return np.array([[-math.inf, lower], [upper, math.inf]])
    return None


def chance_of_flat(centres: np.ndarray, intervals: np.ndarray, step_size: float) -> np.ndarray:
    """P(centre + sqrt(2t) xi lies in an interval), over t ~ U(0, h) and xi ~ N(0, 1), for each centre."""
    ends = np.clip((intervals - centres[..., None, None]) / math.sqrt(2 * step_size), -40, 40)
    # Mirroring an interval to the right of its centre keeps two chances near 1 from cancelling.
    low, high = np.moveaxis(np.where(ends[..., 1:] < 0, -ends[..., ::-1], ends), -1, 0)
    return np.maximum(np.where(low < 0, 1 - _tail(-low), _tail(low)) - _tail(high), 0).sum(axis=-1)


def _tail(z: np.ndarray) -> np.ndarray:
    """P(sqrt(u) xi > z) for z >= 0, with u uniform on (0, 1)."""
    return (1 + z**2) * ndtr(-z) - z * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
