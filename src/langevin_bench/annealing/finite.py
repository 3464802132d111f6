"""Annealing on finitely many states, where every moment of the weight is a product of matrices."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import exprel, logsumexp

_NEGLIGIBLE = 1e-150  # Products that underflow are slow.


@dataclass(frozen=True, eq=False)
class FinitePath:
    """Masses exp(log_start + b V) on n states, at each of `betas`. `log_ratio` is V.

    `move(t, order)` is the (n, n) matrix of one move at level t = 1, ..., T, dense or sparse, and a level
    makes `moves` of them. With backward weights each entry also holds that weight to the power `order`.
    Without `move` the kernels are perfect. `log_closing` is added to the log weight at the end.
    """

    betas: np.ndarray
    log_start: np.ndarray
    log_ratio: np.ndarray
    move: Callable[[int, float], Any] | None = None
    moves: int = 1
    invariant: bool = True
    backward: bool = False
    log_closing: np.ndarray | float = 0.0

    @property
    def levels(self) -> int:
        return len(self.betas) - 1

    def log_z(self, beta: Any) -> Any:
        """log Z(b), for a number or an array of them."""
        return logsumexp(self.log_start + np.multiply.outer(beta, self.log_ratio), axis=-1)

    @functools.cached_property
    def _log_zs(self) -> np.ndarray:
        return self.log_z(self.betas)

    def masses(self, t: int) -> np.ndarray:
        """pi_t."""
        return np.exp(self.log_start + self.betas[t] * self.log_ratio - self._log_zs[t])

    def log_increment(self, t: int) -> np.ndarray:
        """log r_t = log(pi_t / pi_{t-1}) at each state."""
        return (self.betas[t] - self.betas[t - 1]) * self.log_ratio + self._log_zs[t - 1] - self._log_zs[t]

    def kernel(self, t: int) -> np.ndarray:
        """K_t, all moves of level t together, as a dense matrix."""
        if self.move is None:
            return np.tile(self.masses(t), (len(self.log_start), 1))
        step = self.move(t, 0)
        return np.linalg.matrix_power(step if isinstance(step, np.ndarray) else step.toarray(), self.moves)

    def log_moment(self, order: float) -> float:
        """log E w^order, with w = W Z_0 / Z_T."""
        masses, total = self.masses(0), 0.0
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            for t in range(1, self.levels + 1):
                logs = np.log(masses.clip(0)) + order * self.log_increment(t)
                masses, total = np.exp(logs - logs.max()), total + logs.max()
                if self.move is None:
                    masses = masses.sum() * self.masses(t)
                    continue
                step = self.move(t, order if self.backward else 0)
                for _ in range(self.moves):
                    masses = masses @ step
                    masses, total = masses / masses.sum(), total + np.log(masses.sum())
            closing = self.log_closing - logsumexp(np.log(self.masses(self.levels)) + self.log_closing)
            total += logsumexp(np.log(masses.clip(0)) + order * closing)
        return math.inf if math.isnan(total) else float(total)

    def log_r(self) -> float:
        """log R = log E w^2 - 2 log E w. The ESS tends to N / R."""
        second = self.log_moment(2)
        return second if self.invariant or math.isinf(second) else second - 2 * self.log_moment(1)


def diffusion_matrix(
    nodes: np.ndarray, widths: np.ndarray, log_density: np.ndarray, time: float, period: float | None
) -> np.ndarray:
    """The Langevin diffusion for this `time`, as jumps between cells, to second order in their width.

    The rates are in detailed balance with widths * exp(log_density). The exponential is taken by squaring a
    matrix with no negative entry, so that the tails keep their relative accuracy.
    """
    size = len(nodes)
    left = np.arange(size if period else size - 1)
    right = (left + 1) % size
    gaps = np.diff(nodes, append=nodes[0] + (period or 0))[left]
    rise, rates = log_density[right] - log_density[left], np.zeros((size, size))
    rates[left, right] = 1 / (exprel(-rise) * gaps * widths[left])
    rates[right, left] = 1 / (exprel(rise) * gaps * widths[right])
    squarings = max(math.ceil(math.log2(2 * time * rates.sum(axis=1).max())), 18)
    matrix = rates * (time / 2**squarings)
    np.fill_diagonal(matrix, 1 - matrix.sum(axis=1))
    for _ in range(squarings):
        matrix = matrix @ matrix
        matrix[matrix < _NEGLIGIBLE] = 0
    return matrix / matrix.sum(axis=1, keepdims=True)
