"""How fast a density falls beyond any grid, which decides whether an integral against it is finite.

The step is probed at up to 2^40 widths of the target. Moments and W2 include the part of a polynomial tail
that lies beyond the grid. For other integrals that part is extrapolated from the last two decades of the
density, and added to the error. A divergence of which it is over a tenth is given only as a bound.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_PER_OCTAVE = 4
RADII = 2.0 ** np.arange(0, 40.1, 1 / _PER_OCTAVE)
"""Distances from the middle of a law, in units of its width."""
POLYNOMIAL = 200
"""A tail that falls faster than |x| to this power counts as a light one."""
CRITICAL = 1e-5
"""An integrand that falls by less than this in an octave counts as one that does not fall."""


@dataclass(frozen=True, eq=False)
class Tails:
    """A log density, up to a constant, at `middle` -+ `width` RADII: (2, n). NaN where it is not resolved.

    Unless it is `sharp`, the density is only known to fall at least this fast.
    """

    middle: float
    width: float
    log_density: np.ndarray
    sharp: bool = True

    @classmethod
    def of(cls, log_pdf: Callable[[np.ndarray], np.ndarray], middle: float, width: float) -> "Tails":
        with np.errstate(all="ignore"):
            return cls(middle, width, log_pdf(far_points(middle, width).ravel()).reshape(2, -1))

    @property
    def points(self) -> np.ndarray:
        return far_points(self.middle, self.width)

    @property
    def index(self) -> np.ndarray:
        """On each side, b such that the density falls as |x|^-b furthest out. Light tails have a huge b."""
        last = _last(~np.isnan(self.log_density))
        near, far = self.log_density[[0, 1], last - _PER_OCTAVE], self.log_density[[0, 1], last]
        with np.errstate(invalid="ignore"):
            return np.where(np.isfinite(far), (near - far) / np.log(2), np.inf)

    def lacks_moment(self, order: float) -> np.ndarray:
        """On each side, whether |x|^order has no finite mean."""
        return self.index <= order + 1 + CRITICAL

    @np.errstate(all="ignore")
    def diverges(self, log_weight: np.ndarray, power: float = 1.0) -> np.ndarray:
        """Whether weight * density^power has no integral, (..., 2), given the log weight at `points`.

        The two furthest octaves are compared. The weight is taken at its peak so far, so it may oscillate.
        """
        overflows = np.isposinf(log_weight)
        peaks = np.maximum.accumulate(np.where(np.isfinite(log_weight), log_weight, -np.inf), axis=-1)
        terms = peaks + power * self.log_density + np.log(RADII)
        last = _last(~np.isnan(self.log_density) & ~overflows & ~np.isnan(log_weight))
        places = np.maximum(last[..., None] - np.arange(2 * _PER_OCTAVE), 0)
        inward = np.nan_to_num(np.take_along_axis(terms, places, -1), nan=-np.inf, neginf=-np.inf)
        far, near = inward[..., :_PER_OCTAVE].max(axis=-1), inward[..., _PER_OCTAVE:].max(axis=-1)
        # A weight that overflows is cut short, perhaps just past the peak of the integrand.
        turned = overflows.any(axis=-1) & (inward[..., 0] < inward[..., 1])
        walled = np.isneginf(self.log_density[:, -1]) & ~overflows.any(axis=-1)
        return np.asarray((far > near - CRITICAL) & np.isfinite(near) & ~turned & ~walled)

    @np.errstate(all="ignore")
    def divergence(self, values: np.ndarray) -> np.ndarray:
        """What the tails add to the mean of a function with these values at `points`, (..., 2, n): 0 unless
        it is infinite, and NaN if that is so with both signs.
        """
        up, down = (self.diverges(np.log(np.maximum(part, 0))).any(axis=-1) for part in (values, -values))
        return np.select([up & down, up, down], [np.nan, np.inf, -np.inf], 0.0)


def far_points(middle: float, width: float) -> np.ndarray:
    return middle + width * np.outer([-1, 1], RADII)


def _last(mask: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(mask, np.arange(mask.shape[-1]), 0).max(axis=-1))


def beyond_the_ends(density: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """What a sum over a truncated law leaves out. `terms`, (..., n), belong to rising nodes.

    The terms are summed over the last two decades of the density, and continued as a geometric series.
    """
    total, size = np.zeros(terms.shape[:-1]), np.abs(terms)
    for order in (slice(None), slice(None, None, -1)):
        level, outside = np.maximum.accumulate(density[order]), np.cumsum(size[..., order], axis=-1)
        # Mass that leaves a grid is kept on its last node, so the first few say nothing of the tail.
        floor = level[min(np.flatnonzero(level)[0] + 8, len(level) - 1)]
        if floor > 1e-7 * level[-1]:
            continue
        ends = np.searchsorted(level, floor * np.array([1, 10, 100]), side="right")
        outer, inner = np.moveaxis(np.diff(outside[..., ends], axis=-1), -1, 0)
        with np.errstate(all="ignore"):
            series = np.where(outer < inner, outer**2 / (inner - outer), np.inf)
        total += np.where(outer > 1e-12 * outside[..., -1], series, outer)
    return total
