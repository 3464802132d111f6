"""Direct draws where, given one coordinate, the pivot, the others are Gaussian.

That covers a funnel, a banana, and a normal model with one unknown scale. The pivot's marginal comes from
quadrature. The others may be correlated in up to 32 dimensions, as each value of the pivot then costs `dim`
gradients.
"""

import contextlib
from collections.abc import Iterator

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.quadrature import LineLaw
from langevin_bench.quadrature.sections import axis_hints
from langevin_bench.references.record import DirectSampler, ReferenceMoments
from langevin_bench.targets.probing import agree
from langevin_bench.targets.structure import Structure

_CORRELATED_LIMIT = 32
_LEVER = 2.0**20


class _Independent:
    """The others' law given n `values` of the pivot. The pivot's own column has a precision of 1."""

    width = 1

    def __init__(self, form: Structure, pivot: int, values: np.ndarray) -> None:
        self.others = np.arange(form.dim) != pivot
        at_zero = np.where(self.others, 0.0, values[:, None])
        self.means = np.where(self.others, self._fit(form, at_zero, form.gradients(at_zero)), at_zero)

    def _fit(self, form: Structure, at_zero: np.ndarray, slope: np.ndarray) -> np.ndarray:
        rise = form.gradients(at_zero + _LEVER * self.others) - slope
        self.precisions = np.where(self.others, rise / _LEVER, 1)
        self.variances, self.log_determinant = 1 / self.precisions, np.log(self.precisions).sum(axis=1)
        return -slope / self.precisions

    def squared_distances(self, points: np.ndarray) -> np.ndarray:
        return (self.precisions * (points - self.means) ** 2).sum(axis=1)

    def offsets(self, normals: np.ndarray) -> np.ndarray:
        return normals / np.sqrt(self.precisions)


class _Correlated(_Independent):
    """Here `precisions` are the eigenvalues of the precision once it is scaled to a unit diagonal."""

    width = _CORRELATED_LIMIT

    def _fit(self, form: Structure, at_zero: np.ndarray, slope: np.ndarray) -> np.ndarray:
        identity = np.eye(form.dim)
        moved = at_zero[:, None] + _LEVER * identity * self.others
        rise = form.gradients(moved.reshape(-1, form.dim)).reshape(moved.shape) - slope[:, None]
        self._matrix = np.where(np.outer(self.others, self.others), rise / _LEVER, identity)
        scales = np.sqrt(np.diagonal(self._matrix, axis1=1, axis2=2))
        scaled = self._matrix / scales[:, None] / scales[:, :, None]
        finite = np.isfinite(scaled).all(axis=(1, 2))
        spectrum, axes = np.linalg.eigh(np.where(finite[:, None, None], scaled, identity))
        self.precisions = np.where(finite[:, None], spectrum, np.nan)
        self._root = axes / np.sqrt(self.precisions)[:, None] / scales[:, :, None]
        self.variances = (self._root**2).sum(axis=2)
        self.log_determinant = np.log(self.precisions * scales**2).sum(axis=1)
        return -self.offsets(np.einsum("nij,ni->nj", self._root, np.where(self.others, slope, 0)))

    def squared_distances(self, points: np.ndarray) -> np.ndarray:
        return np.einsum("ni,nij,nj->n", points - self.means, self._matrix, points - self.means)

    def offsets(self, normals: np.ndarray) -> np.ndarray:
        return np.einsum("nij,nj->ni", self._root, normals)


def _fits(form: Structure, given: _Independent, points: np.ndarray) -> bool:
    base, actual = form.values(given.means), form.values(points)
    fitted = base + given.squared_distances(points) / 2
    known = np.abs(fitted) < 1e90
    fits = agree(actual, fitted, 1 + np.abs(base)) & (actual < 1e100)
    return bool(known.mean() > 0.25 and fits[known].all() and not (given.precisions < 0).any())


@np.errstate(all="ignore")
def conditional_sampler(form: Structure) -> DirectSampler | None:
    """For a U that is quadratic in all coordinates but one."""
    if form.period or form.energy.penalty or form.unread:
        return None
    few = np.random.default_rng(0).standard_normal((32, form.dim))

    def pivots(kind: type[_Independent], screen: np.ndarray) -> Iterator[int]:
        for pivot in range(form.dim) if form.dim <= 64 else (0, form.dim - 1):
            if all(_fits(form, kind(form, pivot, x[:, pivot]), x) for x in (screen, form.points)):
                yield pivot

    for pivot in pivots(_Independent, few):
        return _draw_pivot_first(form, pivot, _Independent)
    for pivot in pivots(_Correlated, few[:2]) if form.dim <= _CORRELATED_LIMIT else ():
        # Rounding in a nearly singular precision can keep the quadrature of a proper law from settling.
        with contextlib.suppress(InputError):
            return _draw_pivot_first(form, pivot, _Correlated)
    return None


def _draw_pivot_first(form: Structure, pivot: int, kind: type[_Independent]) -> DirectSampler:
    def in_pieces(values: np.ndarray) -> Iterator[_Independent]:
        count = min(1 + len(values) * form.dim * kind.width // 2**20, len(values))
        return (kind(form, pivot, piece) for piece in np.array_split(values, count))

    def log_marginal(values: np.ndarray) -> np.ndarray:
        logs = [-form.values(given.means) - given.log_determinant / 2 for given in in_pieces(values)]
        return np.concatenate(logs) + (form.dim - 1) * np.log(2 * np.pi) / 2

    law = LineLaw(log_marginal, hints=axis_hints(form, pivot))

    def draw(rng: np.random.Generator, size: int) -> np.ndarray:
        return np.concatenate(
            [
                given.means + given.others * given.offsets(rng.standard_normal(given.means.shape))
                for given in in_pieces(law.quantile(rng.random(size)))
            ]
        )

    pieces = (np.hstack([g.means, g.means**2 + g.others * g.variances]) for g in in_pieces(law.nodes))
    mean, second = law.averages(pieces).reshape(2, -1)
    return DirectSampler(
        "conditional_gaussian", draw, ReferenceMoments.of_law(mean, second, law.error), law.log_z, law.error
    )
