"""A Gaussian fitted to one mode of a potential, which may have kinks or walls there."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from langevin_bench.targets.structure import Structure

CORRELATED_LIMIT = 128
"""The largest dimension in which a fit has correlations."""
_NEWTON_STEPS = 6
_WIDEST = 1e12


@dataclass(frozen=True, eq=False)
class Mode:
    """A local minimum of U at `centre`, (dim,), with the `value` of U there.

    Near it the target is roughly the law of `mean + offsets(z)` for z from N(0, I), and has roughly the mass
    exp(`log_mass`). `axes` is (dim, dim), or if it is diagonal, its diagonal.
    """

    centre: np.ndarray
    value: float
    mean: np.ndarray
    axes: np.ndarray
    log_mass: float

    def offsets(self, standard: np.ndarray) -> np.ndarray:
        return standard * self.axes if self.axes.ndim == 1 else standard @ self.axes

    def standardised(self, offsets: np.ndarray) -> np.ndarray:
        return offsets / self.axes if self.axes.ndim == 1 else offsets @ np.linalg.inv(self.axes)

    @property
    def log_volume(self) -> float:
        return float(np.log(self.axes).sum() if self.axes.ndim == 1 else np.linalg.slogdet(self.axes)[1])

    @functools.cached_property
    def scales(self) -> np.ndarray:
        """The sd of each coordinate under the fit, (dim,)."""
        return self.axes if self.axes.ndim == 1 else np.linalg.norm(self.axes, axis=0)


def fit_mode(form: Structure, centre: np.ndarray) -> Mode:
    """Widths along the axes, then Newton steps for as long as they keep up a lower bound on the mass."""
    value, dim = float(form.values(centre[None])[0]), form.dim
    if dim <= CORRELATED_LIMIT:
        up, down = _widths(form, centre, value, np.vstack([np.eye(dim), -np.eye(dim)])).reshape(2, dim)
    else:
        up = down = _widths_at_once(form, centre, value)
    mean, axes = centre + (up - down) / 2, (up + down) / 2
    log_volume = float(np.log(axes).sum())
    if 1 < dim <= CORRELATED_LIMIT:
        fits = [(mean, np.diag(axes))]
        while len(fits) <= _NEWTON_STEPS and (following := _newton_step(form, *fits[-1])):
            fits.append(following)
        normals = np.random.default_rng(0).standard_normal((32, dim))
        normals = np.vstack([normals, -normals])
        volumes = [float(np.linalg.slogdet(root)[1]) for _, root in fits]
        # The median in place of the mean lets a few draws meet a wall.
        typical = [np.median(form.values(middle + normals @ root)) for middle, root in fits]
        bounds = np.subtract(volumes, typical)
        best = np.flatnonzero(bounds >= bounds.max() - 0.1)[-1] if np.isfinite(bounds.max()) else 0
        (mean, axes), log_volume = fits[best], volumes[best]
    return Mode(centre, value, mean, axes, log_volume + dim * math.log(2 * math.pi) / 2 - value)


def most_log_mass(value: float, dim: int) -> float:
    """That a fit can give a mode at which U has this value, however wide it is."""
    return dim * math.log(math.sqrt(math.tau) * _WIDEST) - value


def _widths(form: Structure, centre: np.ndarray, value: float, directions: np.ndarray) -> np.ndarray:
    """How far U first takes to rise by 1/2 in each direction: a scan outwards, then bisection."""

    def risen(radii: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return ~(form.values(centre + radii[rows, None] * directions[rows]) <= value + 0.5)

    reach = form.period / 2 if form.period else _WIDEST
    radii, rows = np.full(len(directions), 1e-8), np.arange(len(directions))
    while len(rows := rows[~risen(radii, rows) & (radii[rows] < reach)]):
        radii[rows] *= 4
    rows = np.arange(len(directions))
    for factor in 4 ** (0.5 ** np.arange(1, 8)):
        radii = np.where(risen(radii / factor, rows), radii / factor, radii)
    return np.minimum(radii, reach)


def _widths_at_once(form: Structure, centre: np.ndarray, value: float) -> np.ndarray:
    """One width for all axes, then each one's from gradients at corners, where cross terms average out."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (8, form.dim))
    widths = np.full(form.dim, _widths(form, centre, value, signs[:2] / math.sqrt(form.dim)).mean())
    for _ in range(2):
        rises = form.gradients(centre + widths * signs) - form.gradients(centre - widths * signs)
        curvatures = (rises * signs).mean(axis=0) * widths / 2
        widths = np.where((curvatures > 0) & (curvatures < np.inf), widths / np.sqrt(curvatures), widths)
    return widths


def _newton_step(form: Structure, mean: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """From the gradients one width away along each axis, so that kinks are averaged over."""
    up, down = (form.gradients(mean + side * axes) @ axes.T for side in (1, -1))
    if not np.isfinite(hessian := (up - down + (up - down).T) / 4).all():
        return None
    curvatures, directions = np.linalg.eigh(hessian)
    slope = (up + down).mean(axis=0) / 2
    if not curvatures[-1] > 0 or np.abs([*(curvatures - 1), *slope]).max() < 1e-3:
        return None
    change = (directions / np.sqrt(np.maximum(np.abs(curvatures), 1e-4 * curvatures[-1]))).T
    return mean - (change @ slope) @ change @ axes, change @ axes
