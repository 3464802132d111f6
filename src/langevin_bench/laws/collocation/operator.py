"""A step as a product of linear maps on a mesh, and what follows from that."""

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from operator import add, matmul

import numpy as np
from scipy import linalg, sparse
from scipy.linalg.lapack import dgbtrf, dgbtrs
from scipy.ndimage import maximum_filter1d
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from langevin_bench.core.allowance import allowance
from langevin_bench.laws import markov
from langevin_bench.laws.collocation.block import Map
from langevin_bench.laws.collocation.factors import Factor, SparseFactor, bandwidth, blurs, through
from langevin_bench.laws.collocation.mesh import Mesh
from langevin_bench.laws.collocation.noise import Probes, as_mixture
from langevin_bench.laws.law import NoExactLaw

_MOST_SECONDS = 20.0
_SMALL = 1200
# Rough costs in seconds, which only choose between methods.
_ENTRY, _FLOP = 1e-9, 4e-11


class MeshOperator:
    """One step on a mesh. Rows are sources, and may lose mass. Entries can be negative."""

    def __init__(self, mesh: Mesh, step: Map, probes: Probes) -> None:
        self.mesh, self.size = mesh, len(mesh.nodes)
        self._terms: list[list[Factor]] = []
        self.rejected = np.zeros(self.size)
        mixture = as_mixture(step, probes, mesh.order - 1, any(len(axis.breaks) for axis in mesh.axes))
        sources = mesh.sources(step, probes)
        for weight, part, draws in mixture:
            moved, rejected = mesh.rows(part, draws, sources)
            if rejected.any():
                moved = sparse.csr_array(moved + sparse.diags_array(rejected))
            self._terms.append([SparseFactor(weight * moved), *blurs(mesh, draws)])
            self.rejected += weight * rejected
        self._step_cost = 5e-5 + _ENTRY * sum(factor.work for term in self._terms for factor in term)

    def forward(self, masses: np.ndarray) -> np.ndarray:
        return functools.reduce(add, (through(term, masses) for term in self._terms))

    @functools.cached_property
    def matrix(self) -> sparse.csr_array:
        terms = ([factor.matrix for factor in term] for term in self._terms)
        if self.size <= _SMALL:
            return sparse.csr_array(
                sum(functools.reduce(matmul, [f.toarray() for f in term]) for term in terms)
            )
        return functools.reduce(add, (functools.reduce(matmul, term) for term in terms))

    def _leading(self, count: int, guess: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """The largest eigenvalues of the step, by Arnoldi's method, and their left vectors."""
        # A restart throws away much of what was learnt of crowded eigenvalues, so they get a long basis.
        basis, tolerance = (40, 3e-15) if count == 1 else (60, 3e-11)
        restarts = math.ceil(min(seconds, allowance().seconds) / (basis / 2 * self._step_cost))
        operator = LinearOperator((self.size, self.size), self.forward, dtype=float)
        return eigs(operator, count, v0=guess, ncv=basis, maxiter=restarts, tol=tolerance)

    def long_run(self, guess: np.ndarray) -> tuple[np.ndarray, float]:
        """The stationary masses given survival, and the share that is lost in a step.

        Arnoldi's method suits a long step, which mixes fast. A short one has a narrow band to eliminate.
        """
        band = min(max(sum(factor.bandwidth for factor in term) for term in self._terms), self.size)
        seconds = _FLOP * 4 * self.size * band * min(band, self.size / 3) + 2e-8 * self.size * band
        masses = None
        if self.size > _SMALL and seconds > 150 * self._step_cost:
            with contextlib.suppress(ArpackError):
                (value,), vectors = self._leading(1, guess, min(seconds, _MOST_SECONDS))
                masses = vectors[:, 0].real if not value.imag and 0 < value.real < 1 + 1e-6 else None
        if masses is None or any(map(_has_barrier, self.mesh.margins(masses))):
            if seconds > min(_MOST_SECONDS, allowance().seconds):
                raise NoExactLaw("The chain mixes too slowly for a grid of this size.")
            masses = self._inverse_iteration(guess)
        # One more step leaves exact zeros wherever no chain lands.
        masses = self.forward(masses / masses.sum())
        return masses / masses.sum(), float(1 - masses.sum())

    def _inverse_iteration(self, guess: np.ndarray) -> np.ndarray:
        entries = self.matrix.tocoo()
        band = max(bandwidth(self.matrix), 1)
        if 3 * band < self.size:
            packed = np.zeros((3 * band + 1, self.size), order="F")
            packed[2 * band + entries.col - entries.row, entries.row] = -entries.data
            packed[2 * band] += 1 + 1e-14
            packed, pivots, _ = dgbtrf(packed, band, band, overwrite_ab=True)
            solve = lambda b: dgbtrs(packed, band, band, b, pivots)[0]  # noqa: E731
        else:
            factors = linalg.lu_factor((1 + 1e-14) * np.eye(self.size) - entries.toarray().T)
            solve = functools.partial(linalg.lu_solve, factors, check_finite=False)
        masses = guess
        for _ in range(100):
            before, masses = masses, solve(masses)
            masses /= masses.sum()
            if np.abs(masses - before).sum() < 1e-13:
                break
        # What is left of the guess grows by the chain's longest memory. The weights of wells mean nothing
        # if chains pass between them hardly more often than they are lost to rounding or to the mesh's ends.
        rest, memory = guess - masses * guess.sum(), 0.0
        for _ in range(2):
            rest = solve(rest / np.abs(rest).sum())
            rest -= masses * rest.sum()
            memory = np.abs(rest).sum()
        leak = abs(1 - self.forward(masses).sum())
        if not memory * (1e-14 + leak * (leak < 1e-7)) < 1e-2:
            raise NoExactLaw(
                "The chain passes between its wells too rarely for a grid to give their weights."
            )
        return masses

    def contraction_rate(self) -> float:
        if self.size <= 500:
            moduli = np.abs(np.linalg.eigvals(self.matrix.toarray()))
        else:
            try:
                guess = np.random.default_rng(0).random(self.size)
                moduli = np.abs(self._leading(4, guess, _MOST_SECONDS)[0])
            except ArpackError:
                raise NoExactLaw(
                    "The chain's eigenvalues are too crowded to give a contraction rate."
                ) from None
        second, first = np.sort(moduli)[-2:]
        return float(second / first)

    def evolve(self, masses: np.ndarray, steps: Sequence[int]) -> Iterator[tuple[np.ndarray, float]]:
        """After each of the rising `steps`: the masses given survival, and the log of the survival."""
        if self.size <= _SMALL and steps[-1] > 200:
            yield from markov.evolve(self.matrix, masses, steps, np.ones(self.size, bool))
            return
        taken, log_kept, kept, settled = 0, 0.0, 0.0, False
        for k in steps:
            while taken < k and not settled:
                before, (masses, log) = masses, markov.normalised(self.forward(masses))
                taken, kept = taken + 1, float(log)
                log_kept, settled = log_kept + kept, np.abs(masses - before).sum() < 1e-14
                if taken * self._step_cost > min(_MOST_SECONDS, allowance().seconds):
                    raise NoExactLaw(
                        f"The law is still changing after {taken:,} steps on a grid of {self.size:,} nodes."
                    )
            yield masses, log_kept + (k - taken) * kept


def _has_barrier(masses: np.ndarray) -> bool:
    level = maximum_filter1d(np.abs(masses), 3)
    rim = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])
    return bool((level < 1e-6 * rim)[rim > 1e-4 * level.max()].any())
