"""Tests of whether draws have the law exp(-U), which need no other draws.

A Metropolis chain is reversible. So if x has the law and y is some steps on from x, then f(y) - f(x) is
symmetric about 0 for every f, whatever kinks, walls or tails U has. For n such differences D, the chance that
|sum D| exceeds t sqrt(sum D^2) is at most 2 exp(-t^2 / 2). Up to 8,192 draws each take 6 trajectories of
Hamiltonian Monte Carlo. The functions are the coordinates, the principal axes and U, clipped at 3 sds, and
their squares. Other draws fit the metric and the step, and the bound is widened for autocorrelation.

Those differences hardly notice a few draws that lie far out. But when x is drawn in to y = c + s (x - c), the
mean of s^dim exp(U(x) - U(y)) is at most 1. By Markov's inequality no draw should make it large.
"""

import math
from dataclasses import dataclass

import numpy as np

from langevin_bench.core.numerics import wrap
from langevin_bench.metrics.circle import circular_moments
from langevin_bench.targets.structure import Structure

_MOST_DRAWS, _MOST_NUMBERS = 8192, 2**21
_TRAJECTORIES, _LEAPFROGS = 6, 4
_CLIP = 3
_SHRINKAGES, _HIGHEST_DRAWS = (0.9, 0.3), 256


@dataclass(frozen=True)
class _Frame:
    """Robust centres and scales. The rows of `axes` are the principal axes of the scaled draws, if found."""

    centre: np.ndarray
    scale: np.ndarray
    axes: np.ndarray | None
    widths: np.ndarray
    period: float | None

    @classmethod
    def of(cls, points: np.ndarray, period: float | None) -> "_Frame":
        count, dim = points.shape
        centre = np.median(points, axis=0) if period is None else circular_moments(points, None, period)[0]
        offsets = wrap(points - centre, period)
        scale = np.quantile(np.abs(offsets), 0.9, axis=0) / 1.645
        scale = np.where(scale > 0, scale, 1.0)
        if not 1 < dim <= count / 3:
            return cls(centre, scale, None, np.ones(dim), period)
        lengths = np.linalg.norm(offsets / scale, axis=1, keepdims=True)
        tamed = offsets / scale / np.maximum(lengths / np.quantile(lengths, 0.9), 1)
        _, sizes, axes = np.linalg.svd(tamed, full_matrices=False)
        return cls(centre, scale, axes, np.maximum(sizes / math.sqrt(count), 1e-12), period)

    def velocity(self, momentum: np.ndarray) -> np.ndarray:
        return self.scale * (momentum if self.axes is None else (momentum * self.widths) @ self.axes)

    def force(self, gradient: np.ndarray) -> np.ndarray:
        pull = -gradient * self.scale
        return pull if self.axes is None else pull @ self.axes.T * self.widths

    def standardised(self, points: np.ndarray) -> np.ndarray:
        scaled = wrap(points - self.centre, self.period) / self.scale
        return scaled if self.axes is None else np.hstack([scaled, scaled @ self.axes.T / self.widths])


def _moved(
    form: Structure, frame: _Frame, x: np.ndarray, step: float, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """The points after `count` trajectories, U at them, and the acceptance rate."""
    (value, gradient), rate = form.evaluate(x), 0.0
    for _ in range(count):
        size = step * np.exp(rng.uniform(-1, 0.2, (len(x), 1)))
        y, slope, momentum = x, gradient, rng.standard_normal(x.shape)
        energy = value + (momentum**2).sum(axis=1) / 2
        for _ in range(_LEAPFROGS):
            momentum = momentum + size / 2 * frame.force(slope)
            y = y + size * frame.velocity(momentum)
            there, slope = form.evaluate(y)
            momentum = momentum + size / 2 * frame.force(slope)
        gain = energy - there - (momentum**2).sum(axis=1) / 2
        accepted = np.isfinite(gain) & (np.log(rng.random(len(x))) < gain)
        x, gradient = np.where(accepted[:, None], y, x), np.where(accepted[:, None], slope, gradient)
        value, rate = np.where(accepted, there, value), rate + accepted.mean() / count
    return x, value, rate


def _tuned_step(form: Structure, frame: _Frame, points: np.ndarray, rng: np.random.Generator) -> float:
    step = 1.5 * form.dim**-0.25
    for _ in range(40):
        if (rate := _moved(form, frame, points[:128], step, 1, rng)[2]) > 0.6:
            break
        step /= 1.4 if rate > 0.1 else 3
    return step


@np.errstate(all="ignore")
def exchange_test(
    form: Structure, draws: np.ndarray, worth: float, names: tuple[str, ...], rng: np.random.Generator
) -> tuple[float, str]:
    """A p-value, and the clearest change in words, for shuffled draws that are each `worth` so much."""
    fitting, x = np.split(draws, [min(max(512, 8 * form.dim), len(draws) // 4)])
    x, frame = x[: min(_MOST_DRAWS, max(_MOST_NUMBERS // form.dim, 128))], _Frame.of(fitting, form.period)
    y, after, _ = _moved(form, frame, x, _tuned_step(form, frame, fitting, rng), _TRAJECTORIES, rng)
    low, middle, high = np.quantile(form.values(fitting), [0.16, 0.5, 0.84])
    first, last = (
        np.clip(np.c_[frame.standardised(points), 2 * (u - middle) / (high - low or 1)], -_CLIP, _CLIP)
        for points, u in ((x, form.values(x)), (y, after))
    )
    changes = np.stack([last - first, last**2 - first**2])
    # Half of a difference's variance is that of the draw, and the rest is fresh noise.
    t = np.nan_to_num(changes.sum(axis=1) / np.sqrt((changes**2).sum(axis=1) * (1 + 1 / worth) / 2))
    p_value = min(2 * t.size * math.exp(-np.max(t**2) / 2), 1.0)
    # A coordinate is easier to act on than an axis or U, so one is named if it is about as clear.
    clarity = np.abs(t) * np.where(np.arange(t.shape[1]) < form.dim, 1.5, 1)
    power, column = np.unravel_index(clarity.argmax(), t.shape)
    axes = [f"principal axis {i + 1}" for i in range(t.shape[1] - form.dim - 1)]
    name, rises = [*names, *axes, "U"][column], bool(t[power, column] > 0)
    verb = (("falls", "rises"), ("narrows", "spreads out"))[power][rises]
    return p_value, f"{name} {verb} by {abs(t[power, column]):.1f} standard errors"


@np.errstate(all="ignore")
def stray_test(form: Structure, draws: np.ndarray, values: np.ndarray) -> tuple[float, str]:
    """A p-value, and the draw that lies farthest out in words. `values` are U at the draws."""
    if form.period:
        return 1.0, ""
    centre, rows = np.median(draws, axis=0), np.argsort(values)[-_HIGHEST_DRAWS:]
    drawn_in = [
        form.values(centre + s * (draws[rows] - centre)) - form.dim * math.log(s) for s in _SHRINKAGES
    ]
    logs = np.nan_to_num(values[rows] - np.min(drawn_in, axis=0))
    row = rows[logs.argmax()]
    return float(min(len(_SHRINKAGES) * len(draws) * np.exp(-logs.max()), 1)), (
        f"some draws lie where the target has next to no mass: U is {values[row]:.6g} at draw {row:,} "
        f"(counting from 0), and {np.median(values):.6g} at a typical one"
    )
