"""Whether Metropolis stops accepting far out, as MALA does on a quartic well. The chain then has no gap."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Kernel, Noise
from langevin_bench.targets.structure import Structure

STICKS = "far out no proposal is accepted"
_RADII = 10.0 ** np.arange(2, 7)
_RAYS, _DRAWS = 4, 8
_HOPELESS = 1e-30


@briefly_compiled
def _ever_moves(kernel: Kernel, points: Array, normals: Array) -> Array:
    uniform = jnp.full(kernel.scheme.uniforms, 0.5).at[-1].set(_HOPELESS)

    def moves(x: Array, normal: Array) -> Array:
        noise = Noise(normal, uniform)
        return (kernel.step(kernel.start(x, noise), noise, jnp.asarray(0))[0].position != x).any()

    return jax.vmap(lambda x: jax.vmap(moves, (None, 0))(x, normals).any())(points)


@in_float64
def sticks_far_out(kernel: Kernel, form: Structure) -> bool:
    """The gap is at most the chance of leaving any one point, here the furthest at which U is finite."""
    if not kernel.scheme.metropolis or form.period or form.has_walls:
        return False
    random = np.random.default_rng(0)
    rays, normals = (
        random.normal(size=(_RAYS, form.dim)),
        random.normal(size=(_DRAWS, kernel.scheme.integrator.normals, form.dim)),
    )
    rays = np.concatenate([rays, -rays]) / np.tile(np.linalg.norm(rays, axis=1, keepdims=True), (2, 1))
    # The smaller the step, the further out it first overshoots.
    unit = max(math.sqrt(2 * kernel.h), 1 / math.sqrt(2 * kernel.h)) * math.sqrt(form.dim)
    points = form.anchor + unit * _RADII[:, None, None] * rays
    usable = (np.abs(form.values(points.reshape(-1, form.dim))) < 1e100).reshape(points.shape[:2])
    furthest = points[np.maximum(usable.sum(axis=0) - 1, 0), np.arange(len(rays))]
    moves = np.asarray(_ever_moves(kernel, furthest, np.concatenate([normals, -normals])))
    return bool((usable[0] & ~moves).any())
