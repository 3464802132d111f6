"""Kinetic Langevin chains with Diffrax's solvers, and their exact law on a Gaussian target."""

import functools
from collections.abc import Callable

import diffrax
import jax
import jax.numpy as jnp
import numpy as np

# Each solver's weak order with additive noise, and the least that it needs of the Brownian path.
SOLVERS = {
    "Euler": (1, diffrax.BrownianIncrement),
    "Heun": (2, diffrax.BrownianIncrement),
    "ALIGN": (2, diffrax.SpaceTimeLevyArea),
    "ShOULD": (3, diffrax.SpaceTimeTimeLevyArea),
    "QUICSORT": (3, diffrax.SpaceTimeTimeLevyArea),
}


def terms(gradient: Callable, friction: float, path: diffrax.AbstractBrownianPath) -> diffrax.MultiTerm:
    return diffrax.MultiTerm(
        diffrax.UnderdampedLangevinDriftTerm(friction, 1.0, lambda x, _: gradient(x)),
        diffrax.UnderdampedLangevinDiffusionTerm(friction, 1.0, path),
    )


def chains(name: str, friction: float, time: float, steps: int, one_array: bool) -> Callable:
    """The last positions. The path is Diffrax's quickest, with Philox keys, and nothing else is saved.

    With `one_array` all the chains are one state. Otherwise there is a `vmap` over them.
    """

    def solve(gradient: Callable, key: jax.Array, x: jax.Array) -> jax.Array:
        first, later = jax.random.split(key)
        path = diffrax.UnsafeBrownianPath(x.shape, later, levy_area=SOLVERS[name][1])
        solution = diffrax.diffeqsolve(
            terms(gradient, friction, path),
            getattr(diffrax, name)(),
            *(0.0, time, time / steps, (x, jax.random.normal(first, x.shape))),
            adjoint=diffrax.ForwardMode(),
            max_steps=None,
            throw=False,
        )
        return solution.ys[0][0]

    def run(energy, starts: jax.Array) -> jax.Array:
        key = jax.random.key(0, impl="philox4x32")
        if one_array:
            return solve(jax.vmap(energy.subgradient), key, starts)
        return jax.vmap(functools.partial(solve, energy.subgradient))(
            jax.random.split(key, len(starts)), starts
        )

    return jax.jit(run)


class GivenPath(diffrax.AbstractBrownianPath):
    """One step's increment and areas, from three standard normals."""

    normals: jax.Array
    levy_area = diffrax.SpaceTimeTimeLevyArea
    t0, t1 = 0.0, jnp.inf

    def evaluate(self, t0, t1=None, left=True, use_levy=False):
        w, h, k = self.normals * jnp.sqrt((t1 - t0) / jnp.array([1, 12, 720]))
        return diffrax.SpaceTimeTimeLevyArea(dt=t1 - t0, W=w, H=h, K=k) if use_levy else w


@functools.partial(jax.jit, static_argnames=("name", "friction"))
def _step_matrices(name: str, friction: float, precisions: jax.Array, dt: jax.Array) -> jax.Array:
    def step(precision: jax.Array, inputs: jax.Array) -> jax.Array:
        solver, state = getattr(diffrax, name)(), (inputs[0], inputs[1])
        arguments = terms(lambda x: precision * x, friction, GivenPath(inputs[2:])), 0.0, dt, state, None
        return jnp.stack(solver.step(*arguments, solver.init(*arguments), False)[0])

    return jax.vmap(jax.vmap(step, (None, 0), 1), (0, None))(precisions, jnp.eye(5))


def law(
    name: str, friction: float, time: float, steps: int, precisions: np.ndarray, start: float
) -> np.ndarray:
    """The mean and sd of each position. The solver's step is linear in (x, v) and in the noise."""
    move, noise = np.split(np.asarray(_step_matrices(name, friction, precisions, time / steps)), [2], axis=-1)
    mean, covariance, added = np.array([[start], [0.0]]), np.diag([0.0, 1.0]), noise @ noise.mT
    for _ in range(steps):
        mean, covariance = move @ mean, move @ covariance @ move.mT + added
    return np.array([mean[:, 0, 0], np.sqrt(covariance[:, 0, 0])])
