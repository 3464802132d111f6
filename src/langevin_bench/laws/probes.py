"""A kernel's own functions, evaluated on many points. Each compiles once for a scheme and a target."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.numerics import in_batches
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Kernel, Noise


def _parts(kernel: Kernel, x: Array, normal: Array) -> Array:
    """For a Gaussian step its mean and its finish; for any other the Euler mean and the whole step.

    A step with memory is given `normal` as its memory and no fresh noise.
    """
    if kernel.scheme.has_gaussian_draw:
        return jnp.stack([kernel.mean(x), kernel.finish(x)])
    noise = Noise(jnp.full((1, x.size), normal), jnp.zeros(0))
    memory = kernel.unscheduled().first_memory(x, noise)
    fresh = noise if memory is None else noise._replace(normal=0 * noise.normal)
    return jnp.stack(
        [x - kernel.h * kernel.drift(x), kernel.unscheduled().transition(x, memory, fresh).position]
    )


@briefly_compiled
def _everywhere(kernel: Kernel, points: Array) -> Array:
    return jax.vmap(lambda x: _parts(kernel, x, jnp.asarray(0.7)))(points)


@briefly_compiled
def _on_axis(kernel: Kernel, origin: Array, axis: Array, rows: Array) -> Array:
    def parts(row: Array) -> Array:
        return _parts(kernel, jnp.where(jnp.arange(origin.size) == axis, row[0], origin), row[1])[:, axis]

    return jax.vmap(parts)(rows)


_drifts = jax.jit(jax.vmap(Kernel.drift, (None, 0)))


@in_float64
def drifts(kernel: Kernel, points: np.ndarray) -> np.ndarray:
    return np.asarray(_drifts(kernel, points))


def step_maps(kernel: Kernel) -> list[Callable[[np.ndarray], np.ndarray]]:
    """The two maps of R^dim that make up the step, for tests of their form."""

    @in_float64
    def part(index: int, points: np.ndarray) -> np.ndarray:
        return in_batches(functools.partial(_everywhere, kernel), points, 128)[:, index]

    return [functools.partial(part, index) for index in range(2)]


@dataclass(frozen=True, eq=False)
class Section:
    """A step seen along one axis through `origin`."""

    kernel: Kernel
    origin: np.ndarray
    axis: int

    @property
    def sd(self) -> float:
        return float(np.sqrt(2 * self.kernel.h))

    @in_float64
    def _parts(self, x: np.ndarray, normal: np.ndarray | float) -> np.ndarray:
        x, normal = np.broadcast_arrays(x, normal)
        compiled = functools.partial(_on_axis, self.kernel, self.origin, self.axis)
        batch = int(np.clip(2**14 // self.origin.size, 64, 512))
        return in_batches(compiled, np.column_stack([x.ravel(), normal.ravel()]), batch).T.reshape(
            2, *x.shape
        )

    def mean(self, x: np.ndarray) -> np.ndarray:
        return self._parts(x, 0.0)[0]

    def finish(self, x: np.ndarray, normal: np.ndarray | float = 0.0) -> np.ndarray:
        """What follows a Gaussian draw at x; for another integrator, its step from x with this noise."""
        return self._parts(x, normal)[1]
