"""One step of one chain: drift, taming, integrator, Metropolis correction and step schedule."""

from langevin_bench.kernels import integrators
from langevin_bench.kernels.algorithm import Algorithm
from langevin_bench.kernels.integrators import GaussianStep, Integrator, Move, Noise
from langevin_bench.kernels.kernel import Kernel, Point, Scheme, State
from langevin_bench.kernels.kinetic import BAOAB
from langevin_bench.kernels.minibatch import Minibatch

INTEGRATORS: dict[str, type[Integrator]] = {
    "euler": GaussianStep,
    "prox_before_noise": integrators.ProxBeforeNoise,
    "prox_after_noise": integrators.ProxAfterNoise,
    "leimkuhler_matthews": integrators.LeimkuhlerMatthews,
    "randomized_midpoint": integrators.RandomizedMidpoint,
    "skrock": integrators.SKROCK,
    "leapfrog": integrators.Leapfrog,
    "baoab": BAOAB,
    "minibatch": Minibatch,
}

__all__ = [
    "INTEGRATORS",
    "Algorithm",
    "GaussianStep",
    "Integrator",
    "Kernel",
    "Move",
    "Noise",
    "Point",
    "Scheme",
    "State",
]
