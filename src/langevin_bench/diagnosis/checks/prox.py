"""A penalty's prox against its optimality condition. Only the penalty's values are trusted."""

import jax
import numpy as np
from jax import Array

from langevin_bench.core.compilation import quick_jit
from langevin_bench.diagnosis.checks.result import CheckResult, place
from langevin_bench.targets.penalties import Penalty
from langevin_bench.targets.penalties.base import ProxCertificate

_REACHES = np.array([1, 0.1, 1e-2, 1e-3, -1e-3, -1e-2, -0.1, -1])
_TOLERANCE = 1e-7


@quick_jit
def _proxes(penalty: Penalty, points: Array, scales: Array) -> tuple[Array, ProxCertificate | None]:
    return jax.vmap(penalty.prox)(points, scales), jax.vmap(penalty.certify_prox)(points, scales)


@quick_jit
def _values(penalty: Penalty, points: Array, directions: Array) -> tuple[Array, Array]:
    """At each point, (n, 1), and at each reach along each of its directions, (n, direction, reach)."""

    def around(pair: tuple[Array, Array]) -> Array:
        point, lines = pair
        return jax.lax.map(lambda line: jax.vmap(penalty.value)(point + _REACHES[:, None] * line), lines)

    return jax.vmap(penalty.value)(points)[:, None], jax.lax.map(around, (points, directions))


@np.errstate(all="ignore")
def check_prox(penalty: Penalty, points: np.ndarray) -> CheckResult:
    """With p = prox(x, s), (x - p) / s must be a subgradient at p: g(y) >= g(p) + <x - p, y - p> / s.

    For a penalty that is not convex, p must only be no worse than y in the prox's objective. An iterative
    prox may fall short by its duality gap over s.
    """
    random, (count, dim) = np.random.default_rng(2), points.shape
    scales = np.exp(random.uniform(np.log(1e-3), np.log(3), count))
    nearest, certificate = jax.device_get(_proxes(penalty, points, scales))
    # Random directions climb out of every kink, so some are chosen to keep the zeros and ties of p.
    axes = np.arange(dim) == random.integers(dim, size=(4, count, 1))
    others = [
        points - nearest,
        nearest,
        np.sign(nearest),
        np.ones_like(points),
        np.roll(nearest, 1, 0) - nearest,
    ]
    directions = np.stack([*others, *axes, random.standard_normal(points.shape)], axis=1)
    here, there = (np.asarray(values).reshape(count, -1) for values in _values(penalty, nearest, directions))
    for index in np.flatnonzero(~np.isfinite(here))[:1]:
        return CheckResult("prox", "fail", f"the penalty is not finite at the prox of {place(points[index])}")
    pull = (points - nearest) / scales[:, None]
    promised = (np.einsum("nmd,nd->nm", directions, pull)[..., None] * _REACHES).reshape(count, -1)
    lengths = np.sqrt(np.einsum("nmd,nmd->nm", directions, directions))
    moves = (lengths[..., None] * np.abs(_REACHES)).reshape(count, -1)
    if not penalty.convex:
        promised -= moves**2 / (2 * scales[:, None])
    if certificate is not None:
        promised -= (certificate.gap / scales)[:, None]
    size = np.abs(here) + moves * np.linalg.norm(pull, axis=1, keepdims=True)
    wrong = (here + promised - there > _TOLERANCE * size + 1e-10).any(axis=1)
    for index in np.flatnonzero(wrong)[:1]:
        other = ", or the penalty is not convex" if penalty.convex else ""
        detail = (
            f"it does not minimise g(y) + |y - x|^2 / (2 scale){other}, at {wrong.sum()} of {count} points "
            f"such as {place(points[index])} with scale {scales[index]:.3g}"
        )
        return CheckResult("prox", "fail", detail)
    within = "" if certificate is None else ", to within its duality gap"
    return CheckResult("prox", "pass", f"meets its optimality condition at {count} points{within}")
