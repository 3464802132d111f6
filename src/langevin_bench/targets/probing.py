"""Numerical tests of the form of a map from R^dim to itself, such as a gradient or a kernel's mean.

A map takes and returns NumPy arrays of shape (n, dim). Each test holds to near rounding on every probe or
fails. Probes at which the map is not finite say nothing and are passed over.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

BatchMap = Callable[[np.ndarray], np.ndarray]

TOLERANCE = 1e-10
DENSE_LIMIT = 2048
"""The largest dimension in which a test may spend one evaluation on every coordinate."""
_OVERFLOWING = 1e100


def probes(dim: int, count: int | None = None) -> np.ndarray:
    """Seeded points, (count, dim), of sizes from 1e-5 to 1e5: generic, sparse, one-signed and constant.

    In high dimension each probe tests many numbers, and by default there are fewer.
    """
    rng, count = np.random.default_rng(0), count or int(np.clip(2**21 // dim, 48, 384))
    points = rng.standard_normal((count, dim))
    points[1::6] *= rng.random(points[1::6].shape) < max(2 / dim, 0.01)
    points[3::6] = np.abs(points[3::6]) * rng.choice([-1, 1], (len(points[3::6]), 1))
    points[5::12] = points[5::12, :1]
    return points * np.geomspace(1e-5, 1e5, count)[:, None]


def agree(first: np.ndarray, second: np.ndarray, magnitude: np.ndarray | float = 0.0) -> np.ndarray:
    """Where two results differ only by rounding. `magnitude` is the size of terms that may have cancelled."""
    with np.errstate(invalid="ignore", over="ignore"):
        size = np.abs(first) + np.abs(second) + magnitude
        return ~(size < _OVERFLOWING) | (np.abs(first - second) <= TOLERANCE * size)


@dataclass(frozen=True)
class Affine:
    """x -> offset + matrix x. A diagonal matrix is held as its diagonal, of shape (dim,)."""

    offset: np.ndarray
    matrix: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.offset + (points * self.matrix if self.matrix.ndim == 1 else points @ self.matrix.T)


def find_affine(function: BatchMap, points: np.ndarray) -> Affine | None:
    """The map's offset and matrix, if it is affine."""
    dim, lever = points.shape[1], 2.0**24  # a long lever keeps the offset's rounding out of the matrix
    diagonal = is_coordinatewise(function, points)
    if not diagonal and dim > DENSE_LIMIT:
        return None
    offset, images = function(np.zeros((1, dim)))[0], function(points)
    with np.errstate(invalid="ignore"):
        columns = (function(lever * (np.ones((1, dim)) if diagonal else np.eye(dim))) - offset) / lever
    if not (np.isfinite(columns).all() and np.isfinite(images).all()):
        return None
    fit = Affine(offset, columns[0] if diagonal else columns.T)
    terms = Affine(np.abs(offset), np.abs(fit.matrix))(np.abs(points))
    return fit if agree(images, fit(points), terms.max(axis=1, keepdims=True)).all() else None


def crossings(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point a partner, and a mask that picks about half of the blocks that `labels` (dim,) names."""
    rng = np.random.default_rng(1)
    mask = (rng.random((len(points), labels.max() + 1)) < 0.5)[:, labels]
    return points[rng.permutation(len(points))], mask


def acts_by_blocks(function: BatchMap, points: np.ndarray, labels: np.ndarray) -> bool:
    """Whether each output depends only on the inputs with the same label."""
    partners, mask = crossings(points, labels)
    expected = np.where(mask, function(points), function(partners))
    crossed = np.where(mask, points, partners)
    return bool(agree(function(crossed), expected, np.abs(crossed)).all())


def is_coordinatewise(function: BatchMap, points: np.ndarray) -> bool:
    """Whether output i depends on input i alone."""
    return acts_by_blocks(function, points, np.arange(points.shape[1]))


def find_block_labels(function: BatchMap, points: np.ndarray) -> np.ndarray:
    """A label for each coordinate, (dim,), such that the map acts by blocks. All 0 if it does not split."""
    dim = points.shape[1]
    if is_coordinatewise(function, points):
        return np.arange(dim)
    if dim <= DENSE_LIMIT:
        from scipy.sparse.csgraph import connected_components

        base = np.random.default_rng(2).uniform(0.1, 0.9, (1, dim))
        linked = ~agree(function(base + np.eye(dim) / 16), function(base))
        count, labels = connected_components(linked, directed=False)
        if count > 1 and acts_by_blocks(function, points, labels):
            return labels
    return np.zeros(dim, dtype=int)


def group_identical(function: BatchMap, points: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Sort the blocks into groups, each (copies, block size), on which the map is the same."""
    blocks = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    groups = []
    for size in sorted({len(block) for block in blocks}):
        alike = np.array([block for block in blocks if len(block) == size])
        tiled = points.copy()
        tiled[:, alike] = points[:, None, alike[0]]
        images = np.nan_to_num(function(tiled), nan=np.inf, posinf=np.inf, neginf=-np.inf)
        # Sorting by the image of one probe parts most blocks that differ, with no comparison of every pair.
        key = images[len(images) // 2, alike[:, 0]]
        order = np.argsort(key, kind="stable")
        for run in np.split(order, 1 + np.flatnonzero(~agree(key[order[1:]], key[order[:-1]]))):
            left = alike[np.sort(run)]
            while len(left):
                same = np.ones(len(left), dtype=bool)
                for rows in (images[::64], images):  # a few probes rule most blocks out cheaply
                    same[same] = agree(rows[:, left[same]], rows[:, left[:1]]).all(axis=(0, 2))
                groups.append(left[same])
                left = left[~same]
    return sorted(groups, key=lambda group: (group.shape[1], group[0, 0]))


def is_equivariant(function: BatchMap, points: np.ndarray) -> bool:
    """Whether the map commutes with rotations and reflections about 0: f(x) = phi(|x|) x / |x|."""
    points = points[points.any(axis=1)]
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    lengths = function(radii * np.eye(1, points.shape[1]))[:, :1]
    with np.errstate(invalid="ignore", over="ignore"):
        return bool(agree(function(points), lengths * (points / radii), np.abs(lengths) + radii).all())
