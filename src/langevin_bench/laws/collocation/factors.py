"""The linear maps of a mesh's masses whose product is a step.

Additive noise moves every node alike, so on two axes it is a short sum of Kronecker products. That takes a
fraction of the time and memory of its matrix, which has hundreds of entries in each row.
"""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dgemm

from langevin_bench.laws.collocation.block import Landing
from langevin_bench.laws.collocation.mesh import Mesh
from langevin_bench.laws.collocation.noise import REACH, DrawUses, quadrature

# What a multiplication costs, over that of an entry of a sparse matrix: along a row, and in a dense product.
_ALONG_A_ROW, _DENSE = 0.35, 0.05


class SparseFactor:
    """A sparse matrix, whose rows are sources. `work` is the cost of `forward`, in entries."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix, self._transposed = matrix, matrix.T
        self.work, self.bandwidth = float(matrix.nnz), bandwidth(matrix)

    def forward(self, masses: np.ndarray) -> np.ndarray:
        return np.asarray(self._transposed @ masses)


class KroneckerSum:
    """The sum of kron(first[q], second[q]), but for the sources that have a row in `apart`."""

    def __init__(
        self,
        first: list[sparse.csr_array],
        second: list[sparse.csr_array],
        apart: sparse.csr_array,
        is_apart: np.ndarray,
        whole: Callable[[], sparse.csr_array],
    ) -> None:
        self._apart = SparseFactor(apart)
        rows, columns = first[0].shape[0], second[0].shape[0]
        self._whole, self._shared = whole, ~is_apart.reshape(rows, columns)
        by_landing = np.arange(len(first) * rows).reshape(-1, rows).T.ravel()
        self._first = sparse.hstack(first, format="csc").T[by_landing]
        self._second = sparse.vstack(second).toarray(order="C")
        shared_work = _ALONG_A_ROW * self._first.nnz * columns + _DENSE * rows * self._second.size
        shared_band = max(map(bandwidth, first)) * columns + max(map(bandwidth, second))
        self.work, self.bandwidth = self._apart.work + shared_work, max(self._apart.bandwidth, shared_band)

    @property
    def matrix(self) -> sparse.csr_array:
        """It is built anew, as it is too large to keep beside the operator's own."""
        return self._whole()

    def forward(self, masses: np.ndarray) -> np.ndarray:
        table = masses.reshape(self._shared.shape) * self._shared
        # NumPy's product would wake a second pool of threads, to compete with that of SciPy's eigensolver.
        shared = dgemm(1.0, self._second.T, (self._first @ table).reshape(len(table), -1).T).T
        return np.asarray(shared.ravel() + self._apart.forward(masses))


Factor = SparseFactor | KroneckerSum


def through(factors: list[Factor], masses: np.ndarray) -> np.ndarray:
    return functools.reduce(lambda moved, factor: factor.forward(moved), factors, masses)


def blurs(mesh: Mesh, draws: DrawUses) -> list[Factor]:
    """The additive noise, as at most one factor for each axis."""
    shifts = np.linalg.qr(draws.spread[draws.additive], mode="r") if draws.additive else []
    return [_blur(mesh, shift) for shift in shifts if shift.any()]


def _blur(mesh: Mesh, shift: np.ndarray) -> Factor:
    """The step that adds a normal multiple of `shift`."""
    size = len(mesh.nodes)
    nothing, is_apart = sparse.csr_array((size, size)), np.zeros(size, bool)
    if len(mesh.axes) == 2 and not shift.all():
        first, second = (
            _blur(replace(mesh, axes=[axis]), shift[[i]]).matrix
            if shift[i]
            else sparse.eye_array(len(axis), format="csr")
            for i, axis in enumerate(mesh.axes)
        )
        whole = functools.partial(sparse.kron, first, second, format="csr")
        return KroneckerSum([first], [second], nothing, is_apart, whole)

    def step(states: np.ndarray, noise: np.ndarray) -> Landing:
        return Landing(states + noise * shift, np.ones(len(states)), np.zeros(len(states), np.int64))

    def rows(sources: np.ndarray = mesh.nodes) -> sparse.csr_array:
        return mesh.rows(step, draws, sources, counts)[0]

    draws = DrawUses(np.ones(1, bool), np.abs(shift)[None], [], [], [], [0])
    counts = mesh.counts(draws, size)
    if len(mesh.axes) == 1:
        return SparseFactor(rows())
    # Noise that can cross a break takes a rule of its own, which is split there.
    for axis, places, reach in zip(mesh.axes, mesh.nodes.T, REACH * shift, strict=True):
        is_apart |= axis.piece(places - reach) != axis.piece(places + reach)
    if is_apart.mean() > 0.5:
        return SparseFactor(rows())
    apart = nothing
    if is_apart.any():
        some = rows(mesh.nodes[is_apart])
        starts = some.indptr[np.append(0, is_apart.cumsum())]
        apart = sparse.csr_array((some.data, some.indices, starts), nothing.shape)
    _, (_, noise, weights) = next(quadrature(step, np.zeros((1, 2)), draws, counts, mesh.order + 1))
    first, second = (
        [axis.basis(axis.nodes + move) for move in noise.ravel() * length]
        for axis, length in zip(mesh.axes, shift, strict=True)
    )
    second = [weight * each for weight, each in zip(weights, second, strict=True)]
    return KroneckerSum(first, second, apart, is_apart, rows)


def bandwidth(matrix: sparse.csr_array) -> int:
    rows = np.flatnonzero(np.diff(matrix.indptr))
    ends = [reduce.reduceat(matrix.indices, matrix.indptr[rows]) for reduce in (np.minimum, np.maximum)]
    return int(np.abs(ends - rows).max(initial=0))
