"""`prox_u` is solved to rounding, by proximal gradient steps with Barzilai-Borwein lengths.

Where U is not convex, the result is the minimum that a descent from y reaches. If 5,000 iterations do not
solve it, the chain is marked diverged or the proposal is rejected. That happens with a kink inside `smooth`,
or with t L well above 10,000.

The cost depends on h and on the point. `Run.oracle_calls` and the leaderboard count every call of the solver.
`Algorithm.cost` and annealing count one, and a sweep's `oracle_calls` is left empty.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from langevin_bench.core.numerics import norm
from langevin_bench.targets import Energy

MOST_ITERATIONS = 5000


class _Iterate(NamedTuple):
    point: Array
    slope: Array
    length: Array
    ceiling: Array
    """The value that a trial must not exceed: a running mean of the last values, so that some may rise."""
    solved: Array
    calls: Array


def prox_of_potential(energy: Energy, y: Array, scale: Any) -> tuple[Array, Array]:
    """The z that minimises U(z) + |z - y|^2 / (2 scale), to rounding, or else NaN; and the calls taken.

    Proximal gradient steps with Barzilai-Borwein lengths, which on a line is the secant method. Where U is
    not convex, z is the minimum that a descent from y reaches.
    """
    t, eps = jnp.where(scale > 0, scale, 1).astype(y.dtype), float(jnp.finfo(y.dtype).eps)

    def objective(z: Array) -> tuple[Array, Array]:
        return energy.value(z) + jnp.sum((z - y) ** 2) / (2 * t), energy.smooth.gradient(z) + (z - y) / t

    def improve(now: _Iterate) -> _Iterate:
        z = energy.prox(now.point - now.length * now.slope, now.length)
        (value, slope), move = objective(z), z - now.point
        bend = jnp.sum(move * (slope - now.slope))
        # This is a subgradient of the objective at z, so for a convex U, t times it bounds the error.
        residual = norm(slope - now.slope - move / now.length)
        rounding = 16 * eps * (norm(z) + norm(y) + jnp.sqrt(t)) * jnp.minimum(1 + t / now.length, eps**-0.4)
        solved = t * residual <= rounding
        better = _Iterate(
            z,
            slope,
            jnp.where(bend > 0, jnp.sum(move * move) / bend, 2 * now.length),
            now.ceiling + 0.1 * (value - now.ceiling),
            solved,
            now.calls + 1,
        )
        shorter = now._replace(length=now.length / 4, calls=now.calls + 1)
        kept = (value <= now.ceiling + jnp.sqrt(eps) * (1 + jnp.abs(now.ceiling))) & jnp.isfinite(residual)
        return jax.tree.map(lambda new, old: jnp.where(kept, new, old), better, shorter)

    def unfinished(now: _Iterate) -> Array:
        return ~now.solved & (now.calls < MOST_ITERATIONS) & jnp.isfinite(now.ceiling) & (scale > 0)

    inside = energy.prox(y, eps * t)
    value, slope = objective(inside)
    last = lax.while_loop(
        unfinished, improve, _Iterate(inside, slope, t, value, jnp.bool_(False), jnp.int32(1))
    )
    return jnp.where(scale == 0, y, jnp.where(last.solved, last.point, jnp.nan)), last.calls
