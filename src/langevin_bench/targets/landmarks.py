"""Places where a potential may hide a feature, read from its traced program.

A far mode or a narrow bump leaves no trace in floating point outside a small region, so probes miss it.
It can only switch on through an operation that saturates: an exponential, a maximum, a comparison. The
landmarks are the extrema of the operands of those operations, such as the centres of a mixture's components.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.optimize import minimize

from langevin_bench.targets.potentials import Potential
from langevin_bench.targets.regression import LeastSquares, Logistic, Quantile
from langevin_bench.targets.tracing import intercepted

_SATURATING = frozenset(
    (
        *("exp", "exp2", "expm1", "logistic", "tanh", "erf", "erfc", "lt", "le", "gt", "ge"),
        *("max", "min", "reduce_max", "reduce_min", "clamp"),
    )
)
_PER_OPERAND = 64


def descend(objective: Callable[[np.ndarray], tuple[Any, Any]], start: np.ndarray) -> np.ndarray:
    """The lowest point that L-BFGS visits from `start`; `objective` returns a value and its gradient."""
    lowest, best = np.inf, start

    def tracked(x: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal lowest, best
        value, gradient = objective(x)
        if not np.isfinite(value):
            return 1e100, np.zeros_like(x)
        if value < lowest:
            lowest, best = value, x.copy()
        return float(value), np.nan_to_num(np.asarray(gradient))

    options = {"maxfun": 100, "maxiter": 100, "ftol": 1e-14, "gtol": 1e-10}
    minimize(tracked, start, jac=True, method="L-BFGS-B", options=options)
    return best


def _operands(potential: Potential, x: Array) -> Array:
    found: list[Array] = [jnp.zeros(0)]

    def collect(name: str, inputs: list[Any]) -> None:
        if name in _SATURATING:
            traced = [v for v in inputs if isinstance(v, jax.core.Tracer) and v.dtype.kind == "f"]
            found.extend(jnp.ravel(v)[:_PER_OPERAND] for v in traced)

    intercepted(potential.value, x, collect, enter_custom_derivatives=True)
    return jnp.concatenate(found)


@jax.jit
def _operand(potential: Potential, index: int, sign: float, x: Array) -> tuple[Array, Array]:
    return jax.value_and_grad(lambda y: sign * _operands(potential, y)[index])(x)


_all_operands = jax.jit(jax.vmap(_operands, in_axes=(None, 0)))


def find_landmarks(potential: Potential, dim: int) -> np.ndarray:
    """The landmarks, (count, dim). Call with 64-bit types enabled."""
    start, step = np.random.default_rng(3).uniform(0.1, 0.9, (2, dim))
    convex = isinstance(potential, LeastSquares | Logistic | Quantile)
    if convex or jax.eval_shape(_operands, potential, start).size == 0:
        return np.empty((0, dim))
    below, middle, above = np.asarray(_all_operands(potential, start + np.outer([-1, 0, 1], step)))
    with np.errstate(invalid="ignore"):
        bend = below - 2 * middle + above
        curved = np.flatnonzero(np.abs(bend) > 1e-13 * (np.abs(below) + np.abs(above)))
    _, distinct = np.unique(np.abs(middle[curved]), return_index=True)
    found = [
        descend(jax.tree_util.Partial(_operand, potential, index, np.sign(bend[index])), start)
        for index in curved[distinct]
    ]
    points = np.reshape(found, (-1, dim))
    points = points[np.abs(points).max(axis=1) < 1e9]
    return points[np.unique(points.round(7), axis=0, return_index=True)[1]]
