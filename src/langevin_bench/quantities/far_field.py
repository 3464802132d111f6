"""What a chain and a target do far from the origin, where no sample goes.

Far out, the generator of |x|^p has the sign of p + d - <x, b> for a drift b. So the long run has moments of
every order below <x, b> - d, if that holds in each direction. The directions are probed, not exhausted.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import numpy as np
from jax import Array, lax

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Kernel, Noise
from langevin_bench.laws.heavy import HeavyTails
from langevin_bench.laws.probes import drifts
from langevin_bench.laws.tails import POLYNOMIAL
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

_RADII = np.array([2.0**n for n in range(1, 15)] + [1e6])
_RESOLVED = len(_RADII) - 1
"""At the last radius, a weak drift is lost in the rounding of the position."""
_STEPS, _THROWS = 64, 8


@briefly_compiled
def _stepped(kernel: Kernel, points: Array, normals: Array, uniforms: Array, steps: int) -> Array:
    """Each point after so many steps with its own `normals`, the same at each, and a row of `uniforms`."""

    def run(x: Array, normal: Array) -> Array:
        first = kernel.start(x, Noise(normal, uniforms[0]))
        return lax.fori_loop(
            0, steps, lambda k, state: kernel.step(state, Noise(normal, uniforms[k]), k)[0], first
        ).position

    return jax.vmap(run)(points, normals)


@dataclass(frozen=True, eq=False)
class FarField:
    """Probes at 2 to a million times `scale` from `centre`, along axes, diagonals and random directions."""

    target: Target
    centre: np.ndarray
    scale: float

    @property
    def offsets(self) -> np.ndarray:
        """(radius, direction, dim)."""
        dim, random = self.target.dim, np.random.default_rng(0)
        axes = np.unique(np.linspace(0, dim - 1, 8).astype(int))[:, None] == np.arange(dim)
        rays = (
            np.concatenate([axes, np.ones((1, dim)), random.standard_normal((7, dim))])
            if dim > 1
            else 1.0 * axes
        )
        rays = np.concatenate([rays, -rays]) / np.tile(np.linalg.norm(rays, axis=1, keepdims=True), (2, 1))
        return np.asarray(self.scale * _RADII[:, None, None] * rays)

    def _at_probes(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        points = self.centre + self.offsets
        values = np.asarray(function(points.reshape(-1, self.target.dim)))
        return values.reshape(*points.shape[:2], *values.shape[1:])

    @property
    def _usable(self) -> np.ndarray:
        """Where the gradient neither overflows nor is undefined."""
        return np.asarray((np.abs(self._at_probes(structure(self.target).gradients)) < 1e100).all(axis=-1))

    def _order(self, pull: np.ndarray) -> float:
        """From the pull at the furthest probe of each ray."""
        usable = (self._usable & ~np.isnan(pull))[:_RESOLVED]
        last = np.where(usable, np.arange(_RESOLVED)[:, None], 0).max(axis=0)
        least = pull[last, np.arange(len(last))][usable.any(axis=0)].min(initial=np.inf) - self.target.dim
        return math.inf if least > POLYNOMIAL else float(least) - 1e-3

    @np.errstate(all="ignore")
    def target_order(self) -> float:
        """The target is known to have every moment below this order."""
        constants, form = self.target.constants, structure(self.target)
        if self.target.period or max(constants.get("m", 0), constants.get("dissipativity_a", 0)) > 0:
            return math.inf
        if (heavy := HeavyTails.of_target(self.target)) is not None:
            return heavy.order
        pull = np.sum(self.offsets * self._at_probes(form.gradients), axis=-1)
        return self._order(np.where(np.isfinite(self._at_probes(form.values)), pull, np.inf))

    @in_float64
    @np.errstate(all="ignore")
    def of_chain(self, kernel: Kernel) -> "FarChain":
        if kernel.scheme.metropolis or self.target.period:
            return FarChain(False, self.target_order(), 0.0)
        offsets, usable, random = self.offsets, self._usable, np.random.default_rng(0)

        def squares(steps: int, noise: float) -> np.ndarray:
            shape = (offsets[..., 0].size, kernel.scheme.integrator.normals, self.target.dim)
            draws = noise * random.normal(size=shape), random.random((_STEPS, kernel.scheme.uniforms))
            return np.asarray(
                np.sum(
                    (self._at_probes(lambda x: _stepped(kernel, x, *draws, steps)) - self.centre) ** 2,
                    axis=-1,
                )
            )

        before, after = np.sum(offsets**2, axis=-1), squares(_STEPS, 0)
        inside = np.isfinite(self._at_probes(structure(self.target).smooth_part.values))
        if (usable & inside & ~(after < 100 * before.max())).any():
            return FarChain(True, 0.0, 0.0)
        pull = (before - after) / (2 * _STEPS * float(kernel.h))
        if not kernel.scheme.integrator.takes_prox:
            # An integrator with momentum covers more ground than its step says, and diffuses as much more.
            pull = np.minimum(
                pull, np.sum(offsets * self._at_probes(lambda x: drifts(kernel.unadapted(), x)), -1)
            )
        outward = (usable & (after > before))[:_RESOLVED].any(axis=1)
        # Noise that grows with the distance makes polynomial tails, however strong the drift is.
        thrown = any((usable & (squares(1, 2) > 1.001 * before))[-1].any() for _ in range(_THROWS))
        order = 0.0 if thrown else self._order(pull)
        return FarChain(False, order, self.scale * _RADII[:_RESOLVED][outward].max(initial=0.0))

    @np.errstate(all="ignore")
    def growth(self, function: Callable[[np.ndarray], np.ndarray]) -> tuple[float, bool]:
        """The power of |x| as which a function grows, and whether it stays at or above 0."""
        values = self._at_probes(function)
        peaks = np.maximum.accumulate(np.nan_to_num(np.abs(values), posinf=np.inf).max(axis=1))
        power = np.log(peaks[-1] / peaks[-2]) / math.log(_RADII[-1] / _RADII[-2]) if peaks[-2] else 0.0
        return math.inf if np.isinf(peaks[-1]) else float(power), not (values < 0).any()


@dataclass(frozen=True)
class FarChain:
    """Whether the chain is `transient`; the `order` below which its long run has every moment; and the
    furthest distance at which it drifts `outward`, beyond which another attractor may lie.
    """

    transient: bool
    order: float
    outward: float
