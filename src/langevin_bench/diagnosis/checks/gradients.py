"""A gradient against finite differences of its function, with kinks and rounding allowed for."""

from typing import Any

import jax
import numpy as np
from jax import Array

from langevin_bench.core.compilation import quick_jit
from langevin_bench.diagnosis.checks.result import CheckResult, place
from langevin_bench.targets.penalties import Penalty

_WIDTHS = 4.0 ** -np.arange(1, 14)
_TOLERANCE = 1e-4
_USEFUL_ERROR = 0.01


@quick_jit
def _slopes_and_values(part: Any, x: Array, directions: Array, steps: Array) -> tuple[Array, Array]:
    """One point at a time, so that memory does not grow with their number times the widths'."""
    gradient = part.subgradient if isinstance(part, Penalty) else part.gradient

    def along(line: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        point, direction, offsets = line
        return gradient(point), jax.vmap(part.value)(point + offsets[:, None] * direction)

    return jax.lax.map(along, (x, directions, steps))


def probe(part: Any, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For a potential or a penalty at points (n, dim): its value and gradient, then along a random line
    through each point the gradient's slope, (n,), and the one-sided differences, (n, side, width).
    """
    directions = np.random.default_rng(1).standard_normal(points.shape)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    steps = np.abs(points).mean(axis=1, keepdims=True) * np.concatenate([[0], _WIDTHS, -_WIDTHS])
    gradients, values = map(np.asarray, _slopes_and_values(part, points, directions, steps))
    differences = ((values[:, 1:] - values[:, :1]) / steps[:, 1:]).reshape(len(points), 2, -1)
    return values[:, 0], gradients, np.sum(gradients * directions, axis=1), differences


@np.errstate(all="ignore")
def check_gradient(name: str, part: Any, points: np.ndarray) -> CheckResult:
    """Each point is tested at the width whose difference is best known.

    A kink within that width parts the two one-sided differences, and an offset adds rounding. Either widens
    the error, so the point goes undecided and is never held against the gradient.
    """
    values, gradients, slopes, differences = probe(part, points)
    central, widths = differences.mean(axis=1), np.abs(points).mean(axis=1, keepdims=True) * _WIDTHS
    rounding = 8 * np.finfo(float).eps * np.abs(values)[:, None] / widths
    errors = (np.ptp(differences, axis=1) + rounding)[:, 1:] + np.abs(np.diff(central))
    # Differences that are all exactly 0 may only show that the width fell below the function's rounding.
    lost = (differences == 0).any(axis=1) & (differences != 0).any(axis=(1, 2))[:, None]
    errors = np.where(np.isfinite(errors) & ~lost[:, 1:], errors, np.inf)
    error, found = errors.min(axis=1), central[np.arange(len(points)), errors.argmin(axis=1) + 1]
    size = np.maximum(np.sqrt(np.mean(gradients**2, axis=1)), np.abs(found))
    decided = np.isfinite(slopes) & (error <= _USEFUL_ERROR * size) & np.isfinite(error)
    gap, allowed = np.abs(found - slopes), _TOLERANCE * size
    never_agrees = ~(np.abs(central - slopes[:, None]) <= allowed[:, None]).any(axis=1)
    wrong = decided & never_agrees & (gap > 3 * error + allowed)
    if wrong.sum() > 1:
        worst = np.argmax(np.where(wrong, gap / size, 0))
        detail = (
            f"wrong at {wrong.sum()} of {decided.sum()} points: along a line through {place(points[worst])} "
            f"it gives the slope {slopes[worst]:.6g}, and finite differences give {found[worst]:.6g}"
        )
        return CheckResult(name, "fail", detail)
    if decided.sum() < len(points) / 8 or wrong.any():
        detail = (
            f"finite differences confirm it at only {np.sum(decided & ~wrong)} of {len(points)} points"
            if not wrong.any()
            else f"finite differences disagree at one point alone, {place(points[wrong][0])}"
        )
        return CheckResult(name, "cannot tell", detail)
    return CheckResult(name, "pass", f"agrees with finite differences at {decided.sum()} points")
