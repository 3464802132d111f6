"""`precondition: diagonal` and `dense`: the scales that a warm-up finds, once for each target.

The warm-up has seeds of its own, and M then stays fixed, so runs, exact laws and claims all describe one
chain. Its calls count as tuning.
"""

import threading
import weakref
from dataclasses import dataclass

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.kernels import Algorithm, Scheme
from langevin_bench.kernels.integrators import Leapfrog
from langevin_bench.kernels.preconditioning import FittedCovariance
from langevin_bench.sampling.preconditioned import preconditioned
from langevin_bench.sampling.warm_up import warm_up
from langevin_bench.sampling.whitening import DENSE_LIMIT
from langevin_bench.targets import Target

_HMC = Algorithm(Scheme(integrator=Leapfrog(), metropolis=True), name="The warm-up's HMC")
_FITS: weakref.WeakKeyDictionary[Target, dict[bool, FittedCovariance]] = weakref.WeakKeyDictionary()
_LOCK = threading.RLock()


@dataclass(frozen=True)
class WarmUpMetric:
    """Its chains have seeds of their own, so an algorithm is one Markov kernel in every run and law."""

    dense: bool

    def fit(self, target: Target) -> FittedCovariance:
        if self.dense and target.dim > DENSE_LIMIT:
            raise UnsupportedError(f"A dense `precondition` is limited to {DENSE_LIMIT:,} dimensions.")
        with _LOCK:
            fits = _FITS.setdefault(target, {})
            if self.dense not in fits:
                found = warm_up(target, preconditioned(_HMC, target), dense=self.dense)
                fits[self.dense] = FittedCovariance(self._factor(found.whitening.factor), found.oracle_calls)
            return fits[self.dense]

    def _factor(self, found: np.ndarray) -> np.ndarray:
        if not self.dense:
            return found if found.ndim == 1 else np.linalg.norm(found, axis=1)
        # Of all roots of M, the symmetric one turns the coordinates least.
        axes, lengths, _ = np.linalg.svd(found)
        return (axes * lengths) @ axes.T
