"""Whether a user's step makes a Metropolis test of its own. Such a step must keep the target at every h."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.compilation import quick_jit
from langevin_bench.kernels import Kernel, Noise

_POINTS, _UNIFORMS = 128, 8


@quick_jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0, None))
@functools.partial(jax.vmap, in_axes=(None, None, None, 0))
def _stays(kernel: Kernel, x: Array, normal: Array, uniform: Array) -> Array:
    noise = Noise(normal, uniform)
    state, _ = kernel.step(kernel.start(x, noise), noise, jnp.int32(0))
    return jnp.all(state.position == x)


def rejects_at_random(kernel: Kernel, points: np.ndarray) -> bool:
    """Whether staying put depends both on a uniform number and on the move, from points (n, dim).

    A lazy step, whose pause depends on the uniform alone, does not count. Nor does one that only turns back
    at a wall.
    """
    integrator, random, points = kernel.scheme.integrator, np.random.default_rng(0), points[:_POINTS]
    if not integrator.uniforms:
        return False
    normals = random.standard_normal((len(points), integrator.normals, points.shape[1]))
    levels = np.tile((np.arange(_UNIFORMS)[:, None] + 0.5) / _UNIFORMS, kernel.scheme.uniforms)
    stays = np.asarray(_stays(kernel, points, normals, random.permuted(levels, axis=0)))
    return all((stays.any(axis) & ~stays.all(axis)).any() for axis in (0, 1))
