"""HMC on a target in whitened coordinates, which is HMC with a mass matrix. It bounces off a box's walls."""

from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.numerics import Side
from langevin_bench.core.pytree import Pytree
from langevin_bench.kernels import Algorithm, Kernel
from langevin_bench.kernels.integrators import Leapfrog
from langevin_bench.sampling.whitening import Whitening
from langevin_bench.targets import Energy, Target
from langevin_bench.targets.potentials import Potential

_MOST_BOUNCES_PER_WALL = 20


@dataclass(frozen=True)
class Walls(Pytree):
    """The bounds on each coordinate of x, (dim,). They may be infinite."""

    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, target: Target) -> "Walls | None":
        return None if (box := target.box) is None else cls(*box)

    def folded(self, x: Array) -> tuple[Array, Array]:
        """Each coordinate mirrored in its walls until it is inside, and whether that took an odd number."""
        width, beyond = self.upper - self.lower, jnp.maximum(self.lower - x, x - self.upper)
        travel = jnp.fmod(beyond, 2 * width)
        depth = jnp.minimum(travel, 2 * width - travel)
        inside = jnp.where(x < self.lower, self.lower + depth, self.upper - depth)
        return jnp.where(beyond > 0, inside, x), (beyond > 0) & (travel < width)

    def stiffness(self, x: np.ndarray) -> np.ndarray:
        """The squared slope of a potential that would keep draws, (n, dim), as near the walls as they are."""
        return np.minimum(x - self.lower, self.upper - x).mean(axis=0) ** -2.0


@dataclass(frozen=True)
class Whitened(Potential):
    """U(x(z)) / temperature. The Jacobian is constant, so at temperature 1, x(z) has the target's law."""

    energy: Energy
    whitening: Whitening
    temperature: float
    walls: Walls | None
    covariance: np.ndarray | None
    """factor factor', for the bounces under a dense whitening."""
    extra_stages: int
    """Beyond HMC's own. The number is traced, so the warm-up can change it and compile nothing."""

    def value(self, x: Array) -> Array:
        return self.energy.value(self.whitening.position(x)) / self.temperature

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        field = self.energy.subgradient if self.walls is None else self.energy.smooth.gradient
        return self.whitening.pull_back(field(self.whitening.position(x), side)) / self.temperature

    def advance_position(self, z: Array, momentum: Array, time: Array) -> tuple[Array, Array]:
        """Straight motion, mirrored at each wall. It keeps volume and speed, and can be run backwards."""
        walls, covariance, whitening = self.walls, self.covariance, self.whitening
        if walls is None:
            return z + time * momentum, momentum
        if covariance is None:
            x = whitening.position(z := z + time * momentum)
            inside, turned = walls.folded(x)
            return z + (inside - x) / whitening.factor, jnp.where(turned, -momentum, momentum)

        def to_next_wall(state: tuple[Array, ...]) -> tuple[Array, ...]:
            z, momentum, x, velocity, left, count = state
            gaps = jnp.where(velocity > 0, walls.upper - x, x - walls.lower)
            waits = jnp.where(velocity == 0, jnp.inf, jnp.maximum(gaps, 0) / jnp.abs(velocity))
            wall = jnp.argmin(waits)
            span = jnp.minimum(waits[wall], left)
            impulse = jnp.where(span < left, 2 * velocity[wall] / covariance[wall, wall], 0)
            return (
                z + span * momentum,
                momentum - impulse * whitening.factor[wall],
                x + span * velocity,
                velocity - impulse * covariance[wall],
                left - span,
                count + 1,
            )

        velocity = momentum @ whitening.factor.T
        first: tuple[Array, ...] = z, momentum, whitening.position(z), velocity, time, jnp.int32(0)
        most = _MOST_BOUNCES_PER_WALL * (z.size + 1)
        z, momentum, *_, left, _ = lax.while_loop(lambda s: (s[4] > 0) & (s[5] < most), to_next_wall, first)
        # The way back has as many bounces, so rejecting a path that has too many keeps the balance.
        return jnp.where(left > 0, jnp.nan, z), momentum


@dataclass(frozen=True)
class WhitenedLeapfrog(Leapfrog):
    """Leapfrog steps on a `Whitened` potential."""

    def stage_count(self, kernel: Kernel) -> Array:
        return jnp.asarray(self.stages + _potential(kernel).extra_stages)

    def advance_position(self, kernel: Kernel, x: Array, momentum: Array, time: Array) -> tuple[Array, Array]:
        return _potential(kernel).advance_position(x, momentum, time)


def _potential(kernel: Kernel) -> Whitened:
    if not isinstance(potential := kernel.energy.smooth, Whitened):
        raise UnsupportedError("A preconditioned algorithm runs on `whitened(target, whitening)`.")
    return potential


def whitened(target: Target, whitening: Whitening, temperature: float = 1.0, extra_stages: int = 0) -> Target:
    """The target in the variables z of a whitening, with x = centre + factor z.

    Args:
        target: The target in its own variables x.
        whitening: The map, as `warm_up` finds it. `whitening.whiten(x)` gives z, and `whitening.position(z)`
            gives x.
        temperature: Divides U.
        extra_stages: Leapfrog stages to add to those of the algorithm.
    """
    walls = Walls.of(target)
    covariance = whitening.factor @ whitening.factor.T if walls is not None and whitening.is_dense else None
    potential = Whitened(target.energy, whitening, float(temperature), walls, covariance, extra_stages)
    return Target(target.dim, potential, name=target.name, label=target.label)


def preconditioned(algorithm: Algorithm, target: Target) -> Algorithm:
    """The form of this HMC that runs on `whitened(target, ...)`. What cannot be preconditioned is refused."""
    scheme = algorithm.scheme
    refusal = f"{algorithm.name} cannot be preconditioned on {target.name}"
    if scheme.precondition is not None:
        raise UnsupportedError(
            f"{algorithm.name} has a `precondition` of its own. Leave out precondition=true."
        )
    if scheme.form != "hamiltonian" or scheme.drift != "subgradient":
        raise UnsupportedError(f"{refusal}: only HMC can. Any other takes algorithm.precondition=dense.")
    if target.period is not None:
        raise UnsupportedError(f"{refusal}, which is periodic. Leave out `precondition`.")
    if Walls.of(target) is None:
        algorithm.kernels(target, [1.0])
    scheme = replace(scheme, integrator=WhitenedLeapfrog(int(scheme.integrator.gradients)))
    return replace(algorithm, scheme=scheme, label=f"Preconditioned {algorithm.label}")
