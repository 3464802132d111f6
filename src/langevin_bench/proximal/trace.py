"""The mean active trace B_ref, and the mean curvature of the smoothed potential V = f + g_lam."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.arguments import positive_number, whole_number
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.core.numerics import diagonal_of
from langevin_bench.core.precision import in_float64
from langevin_bench.proximal.averages import Integral, SmoothedDraws, integrate_coordinates
from langevin_bench.proximal.flats import chance_of_flat, flat_intervals
from langevin_bench.targets import Energy, Target
from langevin_bench.targets.structure import structure
from langevin_bench.targets.target import require_target

_SIZE = 8192
_NOISES_PER_DRAW = 16


@in_float64
def active_trace(
    target: Target, smoothing: float, step_size: float, *, size: int = _SIZE, seed: int = 0
) -> Estimate:
    """The mean trace of the Hessian of the penalty's Moreau envelope, B_ref of Xin and Zhang.

    B_ref = E a_lam(X - h grad V(X) + sqrt(2t) xi), with X ~ pi_lam, t ~ U(0, h) and xi ~ N(0, I) (arXiv
    2608.13467). For the l1, piecewise-linear and box penalties, t and xi are integrated out in closed form.
    For any other penalty they are drawn 16 times for each X. X is integrated by quadrature if the target is
    separable, and otherwise ranges over reference draws, never over a chain of MYULA.

    Args:
        target: A target whose penalty has a prox.
        smoothing: The parameter lam of the envelope.
        step_size: The step size h.
        size: The number of reference draws. A mean that fewer than about 100 of them carry is refused.
        seed: Fixes those draws.

    Returns:
        B_ref. Its `stderr` is the standard error, or the error of the quadrature.
    """
    lam, h = _checked_smoothing(target, smoothing), positive_number("step size", step_size)
    size, seed = whole_number("size", size, 2), whole_number("seed", seed, 0)
    penalty, count = target.penalised_part
    if penalty is None or penalty.lipschitz(count) == 0:
        return Integral(0.0, stderr=0.0)
    intervals = flat_intervals(penalty, lam)
    if intervals is not None and _by_quadrature(target):
        hints = intervals.reshape(-1, 1) + math.sqrt(2 * h) * np.arange(-4, 5)
        return integrate_coordinates(
            target, lam, lambda x, slope: chance_of_flat(x - h * slope, intervals, h) / lam, hints.ravel()
        )
    draws = SmoothedDraws.of(target, lam, size, seed)
    centres = draws.points - h * np.asarray(_gradients(target.energy, draws.points, lam))
    if intervals is not None:
        return draws.mean(chance_of_flat(centres[:, :count], intervals, h).sum(axis=1) / lam)
    rng, total = np.random.default_rng([seed, *b"active trace"]), np.zeros(size)
    for stratum in range(_NOISES_PER_DRAW):
        times = h * (stratum + rng.random((size, 1))) / _NOISES_PER_DRAW
        total += _traces(
            target.energy, centres + np.sqrt(2 * times) * rng.standard_normal(centres.shape), lam
        )
    return draws.mean(np.asarray(total) / _NOISES_PER_DRAW)


@in_float64
def mean_square_gradient(target: Target, smoothing: float, *, size: int = _SIZE, seed: int = 0) -> Estimate:
    """E |grad V(X)|^2 for X ~ pi_lam."""
    lam = _checked_smoothing(target, smoothing)
    if _by_quadrature(target):
        edges = np.ravel(flat_intervals(target.energy.penalty, lam))  # type: ignore[arg-type]
        return integrate_coordinates(target, lam, lambda _, slope: slope**2, edges)
    draws = SmoothedDraws.of(target, lam, size, seed)
    return draws.mean(np.sum(np.asarray(_gradients(target.energy, draws.points, lam)) ** 2, axis=1))


@in_float64
def mean_curvature(target: Target, smoothing: float, *, size: int = _SIZE, seed: int = 0) -> Estimate:
    """E (trace Hess f + a_lam)(X) for X ~ pi_lam. By parts, it equals `mean_square_gradient`."""
    lam = _checked_smoothing(target, smoothing)
    if target.constants.get("smoothness_f", 2) < 2:
        raise UnsupportedError(f"The smooth part of {target.name} has kinks, so it has no Hessian.")
    quadratic = structure(target).smooth_part.quadratic
    intervals = flat_intervals(target.energy.penalty, lam)
    if quadratic is not None and intervals is not None and _by_quadrature(target):
        trace = np.sum(diagonal_of(quadratic.matrix))

        def flat(x: np.ndarray, _: np.ndarray) -> np.ndarray:
            return np.sum((intervals[:, :1] < x) & (x < intervals[:, 1:]), axis=0) / lam

        active = integrate_coordinates(target, lam, flat, np.append(intervals, intervals.mean(axis=1)))
        return Integral(float(trace) + active.value, stderr=active.stderr)
    draws = SmoothedDraws.of(target, lam, size, seed)
    return draws.mean(
        np.asarray(_laplacians(target.energy, draws.points) + _traces(target.energy, draws.points, lam))
    )


def _by_quadrature(target: Target) -> bool:
    return flat_intervals(target.energy.penalty, 1.0) is not None and structure(target).separable is not None


def _checked_smoothing(target: Target, smoothing: float) -> float:
    require_target(target)
    lam = positive_number("smoothing", smoothing)
    if (penalty := target.energy.penalty) is not None and not penalty.convex:
        raise UnsupportedError(
            f"The {penalty.kind} penalty is not convex, so it has no prox or active trace."
        )
    return lam


@jax.jit
def _gradients(energy: Energy, points: Array, smoothing: float) -> Array:
    return jax.vmap(lambda x: energy.envelope_gradient(x, smoothing))(points)


@jax.jit
def _traces(energy: Energy, points: Array, smoothing: float) -> Array:
    if (penalty := energy.penalty) is None:
        return jnp.zeros(len(points))
    return jax.vmap(lambda x: penalty.active_trace(x, smoothing))(points)


@jax.jit
def _laplacians(energy: Energy, points: Array) -> Array:
    return jax.lax.map(lambda x: jnp.trace(jax.jacfwd(energy.smooth.gradient)(x)), points, batch_size=32)
