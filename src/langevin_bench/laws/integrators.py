"""Which integrators each route may follow. One that is not known to fit is refused, never guessed at."""

import jax

from langevin_bench.kernels import GaussianStep, Integrator, Kernel
from langevin_bench.kernels.integrators import (
    SKROCK,
    Leapfrog,
    LeimkuhlerMatthews,
    ProxAfterNoise,
    RandomizedMidpoint,
)
from langevin_bench.kernels.protocol import memory_shape
from langevin_bench.laws.law import NoExactLaw


def require_followable(kernel: Kernel, dim: int) -> None:
    """Refuse a step that not even the Gaussian closed form can describe."""
    integrator, memory = kernel.scheme.integrator, memory_shape(kernel, dim)
    if integrator.uniforms and type(integrator) not in (RandomizedMidpoint, Leapfrog):
        raise NoExactLaw("Its step draws uniform numbers, as a minibatch does, so it is not Gaussian.")
    is_vector = isinstance(memory, jax.ShapeDtypeStruct) and (memory.shape, memory.dtype) == ((dim,), float)
    if memory is not None and not is_vector:
        raise NoExactLaw("Its memory is more than one real vector with the shape of the position.")


def fits_a_grid(integrator: Integrator) -> bool:
    """Whether the transfer operator knows the form of this step. Probes cannot show how noise is used."""
    if isinstance(integrator, GaussianStep):
        return type(integrator).finish in (GaussianStep.finish, ProxAfterNoise.finish)
    return type(integrator) in (LeimkuhlerMatthews, SKROCK)
