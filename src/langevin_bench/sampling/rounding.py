"""Chains whose arithmetic is too coarse mix well, but to the wrong law, so such a run is refused.

That is when most of the chains that move have settled at a place where one of these holds:

- Under Metropolis or annealing, U is rounded by over 0.25. That happens where |U| is over 4 million in
  float32 or 2e15 in float64, or where float32 terms of that size cancel. Use `dtype="float64"`, or subtract a
  constant from U.
- A float32 coordinate is rounded by over a quarter of sqrt(2h). Use `dtype="float64"`.
"""

import jax
import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.precision import in_float64
from langevin_bench.targets import Energy, Target

# On a Gaussian in 10 dimensions, rounding U to multiples of 1 moves an sd by about 1%, and of 8 by 10%.
# Rounding x to this share of a step's sd adds 0.5% to the variance of the step.
_COARSEST_ROUNDING = 0.25
# A chain on its way in from far out changes by more multiples of the rounding than this, which hides it.
_SETTLED_WITHIN = 2**10

_potentials = jax.jit(jax.vmap(Energy.value, (None, 0)))


@in_float64
def _exact_potentials(target: Target, points: np.ndarray) -> np.ndarray:
    return np.asarray(_potentials(target.energy, points.astype(float)))


@np.errstate(all="ignore")
def require_fine_potential(target: Target, ends: np.ndarray, earlier: np.ndarray, points: np.ndarray) -> None:
    """Refuse a U that is rounded too coarsely for a Metropolis ratio or an annealing weight.

    `ends` is U as the chains computed it at `points`, where they end, and `earlier` is U at an earlier step.
    """
    rounding = np.spacing(np.abs(ends))
    if ends.dtype == np.float32 and ends.size:
        # Large terms that cancel leave a small U with their rounding, which only float64 can show.
        error = ends - _exact_potentials(target, points)
        rounding = np.maximum(rounding, 4 * np.abs(error - np.median(error)))
    if _is_coarse(rounding, 1.0, ends - earlier):
        remedy = "Use dtype=float64." if ends.dtype == np.float32 else "Subtract a constant from U."
        raise UnsupportedError(
            f"Where the chains end, {ends.dtype} rounds U of {target.name} to multiples of "
            f"{np.median(rounding):.2g}, which biases whatever compares its values. {remedy}"
        )


def require_fine_weights(target: Target, log_z: float, samples: np.ndarray) -> None:
    """The same for an annealing run, in which a constant in U shows in log Z."""
    if np.spacing(abs(log_z)) > _COARSEST_ROUNDING:
        values = _exact_potentials(target, samples)
        require_fine_potential(target, values, np.roll(values, 1), samples)


@np.errstate(all="ignore")
def require_fine_positions(target: Target, ends: np.ndarray, earlier: np.ndarray, step_size: float) -> None:
    """Refuse float32 positions, (chain, dim), that are rounded too coarsely for the noise of one step."""
    if ends.dtype != np.float32:
        return
    rounding, sd = np.spacing(np.abs(ends)), np.sqrt(2 * step_size)
    if (coarse := _is_coarse(rounding, sd, ends - earlier)).any():
        column = coarse.argmax()
        raise UnsupportedError(
            f"Where the chains end, float32 rounds {target.sampled_coordinates[column]} of {target.name} to "
            f"multiples of {np.median(rounding[:, column]):.2g}, but the noise of a step has an sd of "
            f"{sd:.2g}. Use dtype=float64."
        )


def _is_coarse(rounding: np.ndarray, scale: float, change: np.ndarray) -> np.ndarray:
    """Whether most chains, which lie along the first axis, have settled where the rounding matters."""
    matters = (rounding > _COARSEST_ROUNDING * scale) & (np.abs(change) <= _SETTLED_WITHIN * rounding)
    return 2 * matters.sum(axis=0) > len(matters)
