"""The tests look at each coordinate of a draw, and at a few other functions of it.

Coordinates miss an error across a narrow valley, so the principal axes are among them. Those cannot be
estimated in high dimension, where U and its slopes along the stiffest directions still serve.

The slopes are along the 4 leading axes of the gradient. Up to a quarter of the reference's draws choose the
axes, and the rest serve the tests. Principal axes need twice as many draws as dimensions, so they stop at
1,024 dimensions, or at 192 with a reference of 1,536 draws.

Draws of only some variables have no U and no slopes. Their entries may be tied, as those of a simplex are, so
an axis with under a thousandth of a coordinate's sd is left out: the file's rounding is all that it shows.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from langevin_bench.metrics.circle import circular_moments, unrolled
from langevin_bench.targets import Target
from langevin_bench.targets.marginal import MarginalTarget
from langevin_bench.targets.structure import structure

_STIFF_DIRECTIONS = 4
_POWER_ITERATIONS = 6
_NAMED_TERMS = 3
_TIED_WIDTH = 1e-3


@dataclass(frozen=True)
class Projections:
    """In coordinates scaled by `scale`, the columns of `axes` run from the widest to the narrowest.

    `widths` are the sds along them, and the columns of `stiff` are the leading axes of U's gradient.
    """

    target: Target
    centre: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    widths: np.ndarray
    stiff: np.ndarray

    @classmethod
    def fitted(cls, target: Target, points: np.ndarray) -> "Projections":
        """From reference draws, (n, dim), which no test may use: an axis looks narrower on its own draws."""
        count, dim = points.shape
        period = target.period
        centre = np.median(points, axis=0) if period is None else circular_moments(points, None, period)[0]
        offsets = unrolled(points, centre, period) - centre
        scale = np.quantile(np.abs(offsets), math.erf(0.5**0.5), axis=0)
        scale = np.where(scale > 0, scale, 1)  # A deterministic site can be flat where the mass is.
        axes, widths = np.empty((dim, 0)), np.empty(0)
        if 1 < dim <= count / 2:
            _, lengths, rows = np.linalg.svd(_winsorised(offsets / scale), full_matrices=False)
            axes, widths = rows.T, lengths / math.sqrt(count)
        stiff = np.empty((dim, 0))
        if isinstance(target, MarginalTarget):
            axes, widths = axes[:, widths > _TIED_WIDTH], widths[widths > _TIED_WIDTH]
        elif dim > 1:
            gradients = _winsorised(np.nan_to_num(_evaluate(target, points)[1] * scale, posinf=0, neginf=0))
            stiff = np.random.default_rng(0).standard_normal((dim, min(_STIFF_DIRECTIONS, dim)))
            for _ in range(_POWER_ITERATIONS):
                stiff = np.linalg.qr(gradients.T @ (gradients @ stiff)).Q
        return cls(target, centre, scale, axes, widths, stiff)

    @property
    def has_potential(self) -> bool:
        return not isinstance(self.target, MarginalTarget)

    @functools.cached_property
    def kinds(self) -> np.ndarray:
        """Of each function, in the order of `values`."""
        counts = {
            "coordinate": self.target.dim,
            "axis": len(self.widths),
            "U": int(self.has_potential),
            "slope": self.stiff.shape[1],
        }
        return np.repeat(list(counts), list(counts.values()))

    @functools.cached_property
    def names(self) -> list[str]:
        axes = [f"principal axis {i + 1} ({self._terms(axis)})" for i, axis in enumerate(self.axes.T)]
        slopes = [f"U's slope along stiff direction {i + 1}" for i in range(self.stiff.shape[1])]
        own = list(self.target.sampled_coordinates)
        for row, place in self._named_places.items():
            own[row] = self.target.coordinates[place]
        return [*own, *axes, *["U"] * self.has_potential, *slopes]

    @functools.cached_property
    def _named_places(self) -> dict[int, int]:
        """A test of ranks is the same on any increasing function of a row, such as a named coordinate."""
        sources = (
            self.target.variables.sources if self.target.variables and self.target.is_transformed else ()
        )
        return {row: place for place, row in enumerate(sources) if row is not None}

    def as_named(self, values: np.ndarray, row: int) -> np.ndarray:
        """One row of `values` as the function that `names` calls it, up to a shift and a factor."""
        if row not in self._named_places:
            return values[row]
        points = self.centre + self.scale * values[: self.target.dim].T
        return self.target.to_named_scale(points)[:, self._named_places[row]]

    @np.errstate(over="ignore", invalid="ignore")
    def values(self, points: np.ndarray) -> np.ndarray:
        """(function, n) at points (n, dim). The coordinates are centred and scaled, and the axes whitened."""
        dim, axes = self.axes.shape
        values = np.empty((len(self.kinds), len(points)))
        values[:dim] = ((unrolled(points, self.centre, self.target.period) - self.centre) / self.scale).T
        np.matmul((self.axes / self.widths).T, values[:dim], out=values[dim : dim + axes])
        if self.has_potential:
            potentials, slopes = _evaluate(self.target, points, self.scale[:, None] * self.stiff)
            values[dim + axes], values[dim + axes + 1 :] = potentials, slopes.T
        return values

    def whitened(self, values: np.ndarray) -> np.ndarray:
        """The rows of `values`, (dim, n), that are nearest to being uncorrelated, with sd 1."""
        first = len(self.widths)
        return values[first : first + self.target.dim]

    def position(self, whitened: np.ndarray) -> np.ndarray:
        """The points, (n, dim), with these `whitened` values."""
        scaled = (self.axes * self.widths) @ whitened if len(self.widths) else whitened
        return self.centre + self.scale * scaled.T

    @property
    def log_volume(self) -> float:
        """Of the unit cube of the whitened values."""
        return float(np.log(self.scale).sum() + np.log(self.widths).sum())

    def _terms(self, axis: np.ndarray) -> str:
        largest = np.argsort(-np.abs(axis))[:_NAMED_TERMS]
        weights = axis[largest] * np.sign(axis[largest[0]])
        terms = [
            f"{w:+.2f} {self.target.sampled_coordinates[i]}" for w, i in zip(weights, largest, strict=True)
        ]
        return " ".join([*terms, "..."][: len(axis)]).removeprefix("+")


def _winsorised(rows: np.ndarray) -> np.ndarray:
    """The longest tenth of the rows are shortened, so that a heavy tail does not choose the axes."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    longest = np.quantile(lengths, 0.9)
    return rows * np.divide(longest, lengths, out=np.ones_like(lengths), where=lengths > longest)


def _evaluate(
    target: Target, points: np.ndarray, directions: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """U, with inf for NaN, and its gradient or its slopes along the columns of `directions`."""
    count, values, slopes = max(2**20 // target.dim, 1), [], []
    for first in range(0, len(points), count):
        potentials, gradients = structure(target).evaluate(points[first : first + count])
        values.append(potentials)
        slopes.append(gradients if directions is None else gradients @ directions)
    return np.concatenate(values), np.concatenate(slopes)
