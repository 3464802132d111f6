"""The law at the start of the path: one that can be drawn from, and whose normalising constant is known.

Under a box constraint, Metropolis moves start from the Gaussian cut off at the box. Unadjusted moves may
leave the box and return: a particle gets weight 0 only if it ends outside.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.annealing.t_mixture import DEGREES, MultivariateT, TMixture
from langevin_bench.core.arguments import positive_numbers, real_numbers
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.numerics import Side
from langevin_bench.references.choose import computed_reference, has_exact_method
from langevin_bench.sampling.starts import gaussian_start
from langevin_bench.targets import Energy, Target
from langevin_bench.targets.potentials import Potential


@dataclass(frozen=True)
class _Gaussian(Potential):
    mean: np.ndarray
    precision: np.ndarray

    def value(self, x: Array) -> Array:
        return jnp.sum(self.precision * (x - self.mean) ** 2) / 2

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        return self.precision * (x - self.mean)


@dataclass(frozen=True)
class InitialDistribution:
    """exp(-energy), the log of its integral, and `draw(rng, n)`, which gives (n, dim) exact draws."""

    energy: Energy
    log_z: float
    draw: Callable[[np.random.Generator, int], np.ndarray]
    fitted: bool = False


def is_constrained(target: Target) -> bool:
    return target.energy.penalty is not None and target.energy.penalty.kind == "box"


def initial_distribution(start: Any, target: Target, keep_inside: bool) -> InitialDistribution:
    """Read a Gaussian `{"mean": ..., "sd": ...}`, another Target, or None for the target's own choice.

    With `keep_inside`, a Gaussian is cut off at the target's box, so that no particle starts with weight 0.
    """
    if isinstance(start, Target):
        return _other_target(start, target)
    if target.period is not None:
        if start is not None:
            raise UnsupportedError("On a circle the start is uniform, or another target on that circle.")
        return _uniform(target.dim, target.period)
    if not isinstance(start, Mapping | None):
        raise InputError("Annealing starts from a law: a Target, or a Gaussian such as {'mean': 0, 'sd': 2}.")
    gaussian = gaussian_start(start, target)
    mean, sd = real_numbers("start's mean", gaussian["mean"]), positive_numbers("start's sd", gaussian["sd"])
    if not {mean.shape, sd.shape} <= {(), (1,), (target.dim,)}:
        raise InputError(f"The start's mean and sd must each be one number, or {target.dim} of them.")
    mean, sd = np.resize(mean, target.dim), np.resize(sd, target.dim)
    energy = Energy(_Gaussian(mean, sd**-2.0))
    if keep_inside and (walls := target.box) is not None:
        from scipy.stats import truncnorm

        law = truncnorm(*(walls - mean) / sd, mean, sd)
        inside = law.median()
        log_z = -np.sum(((inside - mean) / sd) ** 2 / 2 + law.logpdf(inside))
        return InitialDistribution(energy, float(log_z), lambda rng, n: law.rvs((n, target.dim), rng))
    log_z = np.sum(np.log(math.sqrt(2 * math.pi) * sd))
    return InitialDistribution(
        energy, float(log_z), lambda rng, n: mean + sd * rng.standard_normal((n, target.dim))
    )


def fitted_distribution(
    parts: Sequence[MultivariateT], shares: np.ndarray, degrees: float = DEGREES
) -> InitialDistribution:
    def draw(rng: np.random.Generator, count: int) -> np.ndarray:
        sizes = rng.multinomial(count, shares)
        drawn = [part.draw(rng, size, degrees) for part, size in zip(parts, sizes, strict=True)]
        return rng.permutation(np.concatenate(drawn))

    return InitialDistribution(Energy(TMixture.of(parts, shares, degrees)), 0.0, draw, fitted=True)


def _uniform(dim: int, period: float) -> InitialDistribution:
    flat = Energy(_Gaussian(np.zeros(dim), np.zeros(dim)))
    return InitialDistribution(
        flat, dim * math.log(period), lambda rng, n: period * (rng.random((n, dim)) - 0.5)
    )


def _other_target(start: Target, target: Target) -> InitialDistribution:
    if (start.dim, start.period) != (target.dim, target.period):
        raise InputError(
            f"The start has dim {start.dim} and period {start.period}, "
            f"but the target has dim {target.dim} and period {target.period}."
        )
    if is_constrained(start):
        raise UnsupportedError("The start must have mass everywhere, so it cannot have a constraint.")
    log_z = computed_reference(start, 2).log_z if has_exact_method(start) else None
    if log_z is None:
        raise UnsupportedError(
            f"A start needs exact draws and a known log Z, and {start.name} lacks them. Use a Gaussian."
        )
    return InitialDistribution(
        start.energy, log_z.value, lambda rng, n: computed_reference(start, n, int(rng.integers(2**62))).draws
    )
