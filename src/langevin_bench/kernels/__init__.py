"""One step of one chain: drift, taming, integrator, Metropolis correction and step schedule."""

from langevin_bench.kernels.algorithm import Algorithm
from langevin_bench.kernels.integrators import GaussianStep, Integrator, Move, Noise
from langevin_bench.kernels.kernel import Kernel, Point, Scheme, State

__all__ = ["Algorithm", "GaussianStep", "Integrator", "Kernel", "Move", "Noise", "Point", "Scheme", "State"]
