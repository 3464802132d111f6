"""A grid of one or two axes, and where a step takes the mass at its nodes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from langevin_bench.laws.collocation.axis import STENCIL, Axis
from langevin_bench.laws.collocation.block import Landing, Map
from langevin_bench.laws.collocation.noise import PIECES, DrawUses, Probes, quadrature
from langevin_bench.laws.law import NoExactLaw

_POINTS_AT_ONCE = 8192
_MOST_POINTS = 8e6


@dataclass(frozen=True, eq=False)
class Mesh:
    """All pairs of the axes' nodes. A rule over the noise has at least `order` nodes for each draw."""

    axes: Sequence[Axis]
    order: int
    most_points: float

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes))

    @functools.cached_property
    def nodes(self) -> np.ndarray:
        return np.stack(np.meshgrid(*(axis.nodes for axis in self.axes), indexing="ij"), -1).reshape(
            -1, len(self.axes)
        )

    def sources(self, step: Map, probes: Probes) -> np.ndarray:
        """The nodes. One that stands for a wall at which the step comes to rest, as a mirror step does, is
        moved off it, or it would hold for ever any mass that interpolation gave it."""
        sources = self.nodes.copy()
        for i, axis in enumerate(self.axes):
            for node, inward in axis.beside_breaks:
                if len(which := np.flatnonzero(sources[:, i] == node)):
                    states = np.repeat(sources[which[len(which) // 2]][None], 16, axis=0)
                    if np.abs(step(states, probes.noises[0, :16]).states[:, i] - node).max() < 1e-3 * abs(
                        inward
                    ):
                        sources[which, i] += inward / 2
        return sources

    def margins(self, masses: np.ndarray) -> list[np.ndarray]:
        table = masses.reshape(self.shape[0], -1)
        return [table.sum(axis=1), table.sum(axis=0)][: len(self.axes)]

    def _spread(
        self, count: int, source: np.ndarray, states: np.ndarray, weights: np.ndarray
    ) -> sparse.csr_array:
        """For each of `count` sources, its points' weights, shared among the nodes around them."""
        columns, shares = self.axes[0].interpolation(states[:, 0])
        rows, shares = columns + source.astype(np.int32) * self.shape[0], shares * weights
        if len(self.axes) == 1:
            return sparse.csr_array(
                np.bincount(rows.ravel(), shares.ravel(), count * self.shape[0]).reshape(count, -1)
            )
        starts = np.arange(0, shares.size + 1, STENCIL, dtype=np.int32)
        first = sparse.csc_array(
            (shares.T.ravel(), rows.T.ravel(), starts), (count * self.shape[0], len(source))
        )
        both = first.tocsr() @ self.axes[1].basis(states[:, 1])
        offsets = np.tile(np.arange(self.shape[0], dtype=np.int32) * self.shape[1], count)
        indices = both.indices + np.repeat(offsets, np.diff(both.indptr))
        return sparse.csr_array((both.data, indices, both.indptr[:: self.shape[0]]), (count, len(self.nodes)))

    def counts(self, draws: DrawUses, sources: int) -> dict[int, int]:
        """The nodes of each draw's rule, for so many sources."""
        spacing = np.array([np.median(np.diff(axis.edges)) for axis in self.axes])
        return draws.counts(spacing, self.order, self.most_points / sources)

    def rows(
        self, step: Map, draws: DrawUses, sources: np.ndarray, counts: dict[int, int] | None = None
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """Where the mass of each source goes before the additive noise, and the share that is rejected."""

        def watched(states: np.ndarray, noise: np.ndarray) -> Landing:
            landed, acceptance, branches = step(states, noise)
            pieces = sum(axis.piece(landed[:, i]) * 251**i for i, axis in enumerate(self.axes))
            return Landing(landed, acceptance, branches * PIECES + pieces % PIECES)

        counts = counts or self.counts(draws, len(sources))
        parts, rejected = [], []
        for run, points in quadrature(watched, sources, draws, counts, self.order + 1):
            if len(points.source) * len(sources) > _MOST_POINTS * len(sources[run]):
                raise NoExactLaw(
                    "The step's noise takes too many points of quadrature on a grid of this size."
                )
            source, noise, weights = points.take(np.argsort(points.source, kind="stable"))
            landed, acceptance, _ = step(sources[run][source], noise)
            count = len(sources[run])
            rejected.append(np.bincount(source, weights * (1 - acceptance), count))
            firsts = np.union1d(source[::_POINTS_AT_ONCE], [0, count])
            cuts = np.searchsorted(source, firsts)
            for first, size, some in zip(firsts, np.diff(firsts), map(slice, cuts, cuts[1:]), strict=False):
                parts.append(
                    self._spread(size, source[some] - first, landed[some], weights[some] * acceptance[some])
                )
        return sparse.vstack(parts, format="csr"), np.concatenate(rejected)
