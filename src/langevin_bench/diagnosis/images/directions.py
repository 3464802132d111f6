"""The directions of an image's posterior along which chains are slowest and fastest.

A short pilot chain gives each pixel's mean differences, and from them a Gaussian that stands in for the
posterior. The slowest direction is that Gaussian's widest axis. It is fine detail that the blur hides, along
an edge that the prior hardly holds, and mixes several times more slowly than any Fourier mode. It is an
estimate, so a slower direction may exist.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from scipy.sparse import linalg
from threadpoolctl import threadpool_limits

from langevin_bench.diagnosis.images.chains import COMMON_SMOOTHING, ImageChains, stable_step
from langevin_bench.diagnosis.images.settings import DEFAULT_STAGES
from langevin_bench.kernels import Algorithm, Scheme
from langevin_bench.kernels.integrators import SKROCK
from langevin_bench.sampling.tuning import pilot_seeds
from langevin_bench.targets.deblurring import Deblurring, blur

NAMES = ("slowest", "fastest", "brightness")

PILOT_STEPS, _PILOT_BURN_IN = 160, 40
PILOT = Algorithm(
    Scheme(drift="moreau", integrator=SKROCK(DEFAULT_STAGES)), smoothing=COMMON_SMOOTHING, name="skrock"
)
_EIGENVALUE_TOLERANCE = 0.05


class Directions(NamedTuple):
    """A unit vector for each of `NAMES`, (3, dim), and where the pilot ended. `brightness` is constant."""

    vectors: np.ndarray
    point: np.ndarray


def find_directions(
    target: Deblurring, other_than: Collection[int], report: Callable[[float], None] = lambda steps: None
) -> Directions:
    """The pilot has a seed that is not in `other_than`. `report` gets its steps as they are made."""
    dim, likelihood, differences = target.dim, target.likelihood, target.prior.matrix(target.dim)
    seeds = [next(pilot_seeds(other_than))]
    pilot = ImageChains(target, PILOT, stable_step(target, PILOT), PILOT_STEPS, _PILOT_BURN_IN, seeds)
    (chain := pilot.begin(np.zeros((len(NAMES), dim)))).advance(_PILOT_BURN_IN, report)
    mean, square, count = np.zeros((dim, 2)), np.zeros((dim, 1)), PILOT_STEPS - _PILOT_BURN_IN
    for _ in range(count):
        chain.advance(1, report)
        slopes = (differences @ chain.positions[0]).reshape(dim, 2)
        mean += slopes / count
        square += np.einsum("ij,ij->i", slopes, slopes)[:, None] / count
    # |d| has the Hessian (I - d d' / |d|^2) / |d|. The last pixel has no differences.
    length = np.sqrt(np.where(square > 0, square, np.inf))
    lean, stiffness = mean / length, target.prior.weight / length

    def precision(v: np.ndarray) -> np.ndarray:
        slopes = (differences @ v.ravel()).reshape(dim, 2)
        pull = stiffness * (slopes - lean * np.einsum("ij,ij->i", lean, slopes)[:, None])
        twice = blur(v.reshape(likelihood.shape), likelihood.taps_twice, likelihood.boundary)
        report(0)
        return twice.ravel() / likelihood.noise**2 + differences.T @ pull.ravel()

    operator, first = linalg.LinearOperator((dim, dim), precision, dtype=float), np.cos(np.arange(dim) ** 2)
    with threadpool_limits(1, user_api="blas"):
        slowest = linalg.eigsh(operator, 1, which="SA", v0=first, tol=_EIGENVALUE_TOLERANCE)[1][:, 0]
    # The likelihood is stiffest for a constant image, and the prior for a chequered one.
    constant = np.full(dim, dim**-0.5)
    chequered = constant * (-1.0) ** np.indices(likelihood.shape).sum(axis=0).ravel()
    fastest = max(constant, chequered, key=lambda v: v @ precision(v))
    return Directions(np.array([slowest, fastest, constant]), chain.positions[0])
