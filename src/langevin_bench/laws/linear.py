"""Steps that are linear in the position, the memory and the noise, found by probing the integrator."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.numerics import dense, in_batches
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Kernel, Noise
from langevin_bench.kernels.protocol import memory_shape
from langevin_bench.laws.law import NoExactLaw, UnstableStep
from langevin_bench.laws.marginal import gauss_rule
from langevin_bench.targets import probing
from langevin_bench.targets.structure import Gaussian

_LEVER = 2.0**24


@briefly_compiled
def _steps(kernel: Kernel, uniform: Array, k: Array, inputs: Array) -> Array:
    """From rows of (position, memory, normals) to rows of (position, memory, the memory of a start).

    The memory is flattened, and padded to whole vectors.
    """
    slots, dim = inputs.shape[1] - 1 - kernel.scheme.normals, inputs.shape[2]

    def padded(memory: Any) -> Array:
        flat = ravel_pytree(memory)[0]
        return jnp.pad(flat, (0, slots * dim - flat.size)).reshape(slots, dim)

    def step(row: Array) -> Array:
        x, noise = row[0], Noise(row[1 + slots :], jnp.full(kernel.scheme.uniforms, uniform))
        first = kernel.first_memory(x, noise)
        flat, unflatten = ravel_pytree(first)
        move = kernel.transition(x, unflatten(row[1:].ravel()[: flat.size].astype(flat.dtype)), noise, k)
        return jnp.concatenate([move.position[None], padded(move.memory), padded(first)])

    return jax.vmap(step)(inputs)


class AffineStep(NamedTuple):
    """z -> matrix z + offset + N(0, noise), on independent blocks.

    The shapes are (blocks, n, n), (blocks, n, 1) and (blocks, n, n).
    A block's state is its positions, then its memory. With matrix = 0 this is a normal law.
    """

    matrix: np.ndarray
    offset: np.ndarray
    noise: np.ndarray

    def then(self, later: "AffineStep") -> "AffineStep":
        matrix = later.matrix
        with np.errstate(all="ignore"):
            noise = matrix @ self.noise @ matrix.mT + later.noise
            return AffineStep(matrix @ self.matrix, matrix @ self.offset + later.offset, noise)

    def moments(self, dim: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the position. A diagonal covariance is held as its diagonal."""
        width = dim // len(self.matrix)
        return self.offset[:, :width].ravel(), self.noise[:, 0, 0] if width == 1 else self.noise[
            0, :width, :width
        ]


@dataclass(frozen=True, eq=False)
class LinearStep:
    """`response`, (blocks, outputs, inputs), and `offset`, (blocks, outputs, 1), of a probed step.

    A block has `width` positions.
    """

    response: np.ndarray
    offset: np.ndarray
    width: int

    @property
    def _size(self) -> int:
        """The numbers in a block's state."""
        return (self.response.shape[1] + self.width) // 2

    @functools.cached_property
    def move(self) -> AffineStep:
        state = self._size
        kick = self.response[:, :state, state:]
        return AffineStep(self.response[:, :state, :state], self.offset[:, :state], kick @ kick.mT)

    @functools.cached_property
    def _doublings(self) -> list[AffineStep]:
        return [self.move]

    @functools.cached_property
    def rate(self) -> float:
        return float(np.abs(np.linalg.eigvals(self.move.matrix)).max())

    @property
    def _spreads(self) -> bool:
        """At a factor of exactly -1 the noise piles up too, unless a memory cancels it."""
        matrix = self.move.matrix
        flips = np.linalg.eigvals(matrix).real.min() <= -1 + 1e-14 and not matrix[..., self.width :].any()
        return bool(self.rate > 1 + 1e-12 or flips)

    def start(self, mean: np.ndarray, sd: np.ndarray) -> AffineStep:
        """The law of the position and of the memory that the integrator draws for it."""
        width, size, blocks = self.width, self._size, len(self.response)
        rows = self.response[:, size:]
        copy = np.broadcast_to(np.eye(width, rows.shape[2]), (blocks, width, rows.shape[2]))
        both = np.concatenate([copy, rows], axis=1)
        root = np.concatenate([both[..., :width] * sd.reshape(blocks, 1, width), both[..., size:]], axis=2)
        centre = both[..., :width] @ mean.reshape(blocks, width, 1)
        centre[:, width:] += self.offset[:, size:]
        return AffineStep(np.zeros((blocks, size, size)), centre, root @ root.mT)

    def advance(self, law: AffineStep, steps: float) -> AffineStep:
        """The law so many steps later, by repeated squaring."""
        if math.isinf(steps):
            steps = 2 ** math.ceil(math.log2(steps_to_forget(self.rate, spreads=self._spreads)))
        count = int(steps)
        powers = self._doublings
        for bit in range(count.bit_length()):
            if bit == len(powers):
                powers.append(powers[-1].then(powers[-1]))
            law = law.then(powers[bit]) if count >> bit & 1 else law
        return law


def steps_to_forget(rate: float, spreads: bool = False) -> float:
    """The steps after which nothing of the start is left in floating point."""
    if rate >= 1 - 1e-14:
        raise (UnstableStep if spreads else NoExactLaw)(
            f"The step is unstable: it multiplies a mode by {rate:.6g}, so there is no stationary law. "
            "Use a smaller step size."
        )
    return 100 / (1 - rate)


@in_float64
def find_linear_step(kernel: Kernel, dim: int, uniform: float = 0.5, k: int = 0) -> LinearStep | None:
    """Iteration k, at this value of its uniform draw, if it is affine at probes of all sizes."""
    memory = sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(memory_shape(kernel, dim)))
    slots = 1 + max(math.ceil(memory / dim), 1) + kernel.scheme.normals

    def step(inputs: np.ndarray) -> np.ndarray:
        return in_batches(functools.partial(_steps, kernel, uniform, k), inputs, 64)

    probes = probing.probes(slots * dim, 128).reshape(-1, slots, dim)
    images, origin = step(probes), step(np.zeros((1, slots, dim)))
    if not np.isfinite(origin).all():
        return None
    if not probing.agree(step(-probes / 2), 1.5 * origin - images / 2, _size(probes, images, origin)).all():
        return None
    by_slot = (step(_LEVER * np.eye(slots)[:, :, None] * np.ones(dim)) - origin) / _LEVER
    fits = origin + np.einsum("nsd,sod->nod", probes, by_slot)
    if probing.agree(images, fits, _size(probes, images, origin) * 1e-3).all():
        return LinearStep(by_slot.transpose(2, 1, 0), origin[0].T[:, :, None], 1)
    columns = (step(_LEVER * np.eye(slots * dim).reshape(-1, slots, dim)) - origin).reshape(
        slots * dim, -1
    ) / _LEVER
    fits = origin + (probes.reshape(len(probes), -1) @ columns).reshape(images.shape)
    if not probing.agree(images, fits, _size(probes, images, origin)).all():
        return None
    return LinearStep(columns.T[None], origin.reshape(1, -1, 1), dim)


def _size(*arrays: np.ndarray) -> np.ndarray:
    return sum((np.abs(array).max(axis=(1, 2), keepdims=True) for array in arrays), np.zeros(1))


def _reach(squares: np.ndarray, noises: np.ndarray, weights: np.ndarray, curvatures: np.ndarray) -> float:
    """An upper bound on the stationary W2 to the target.

    Given its random times the chain is normal, and along each axis its variance is 1 + D times the target's.
    D' = square * D + residual gives two moments of D, and the squared distance is at most E D^2 there.
    """
    residuals = squares + noises - 1
    if (weights @ squares**2).max() >= 1:
        return math.inf
    first = weights @ residuals / (1 - weights @ squares)
    second = weights @ (residuals**2 + 2 * squares * residuals * first) / (1 - weights @ squares**2)
    return math.sqrt(max(np.sum(second / curvatures), 0.0))


class RandomLinearStep:
    """Two moments of a step that is linear for each value of one uniform draw, and polynomial in it.

    Along the target's axes, x - mean is multiplied by a random factor and gains independent noise.
    """

    def __init__(self, kernel: Kernel, target: Gaussian) -> None:
        dim, (nodes, weights) = len(target.mean), gauss_rule(4)
        self._centre, (curvatures, self._axes) = target.mean, np.linalg.eigh(dense(target.precision))
        factors, noises = [], []
        for uniform in nodes:
            step = find_linear_step(kernel, dim, float(uniform))
            if step is None:
                raise NoExactLaw("The step is not linear for every value of its random time.")
            blocks = len(step.response)
            once = step.advance(step.start(target.mean, np.zeros(dim)), 1)
            matrix = step.response[:, 0, 0] if blocks == dim else step.response[0, :dim, :dim]
            mean, noise = once.moments(dim)
            factor = self._axes.T @ dense(matrix) @ self._axes
            if not (
                np.allclose(factor, np.diag(np.diag(factor)), 0, 1e-11)
                and np.allclose(mean, target.mean, 1e-11, 1e-11)
            ):
                raise NoExactLaw("The step has a random time, and does not act along the target's axes.")
            factors.append(np.diag(factor))
            noises.append(np.diag(self._axes.T @ dense(noise) @ self._axes))
        self._factor, self._noise = weights @ factors, weights @ noises
        self._products = (np.transpose(factors) * weights) @ factors
        self.rate = float(max(np.abs(self._factor).max(), np.diag(self._products).max()))
        self.stationary_reach = _reach(np.square(factors), np.array(noises) * curvatures, weights, curvatures)

    def moments(self, mean: np.ndarray, sd: np.ndarray, steps: float) -> tuple[np.ndarray, np.ndarray]:
        count = math.ceil(steps_to_forget(self.rate)) if math.isinf(steps) else steps
        offset, squares = (mean - self._centre) @ self._axes, np.diag(self._products)
        second = (self._axes.T * sd**2) @ self._axes + np.outer(offset, offset)
        with np.errstate(all="ignore"):
            gained = self._noise * np.where(squares == 1, count, (1 - squares**count) / (1 - squares))
            offset = self._factor**count * offset
            covariance = self._products**count * second + np.diag(gained) - np.outer(offset, offset)
            return self._centre + self._axes @ offset, self._axes @ covariance @ self._axes.T
