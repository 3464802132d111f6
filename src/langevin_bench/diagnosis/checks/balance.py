"""Two identities that one step from the target must meet. They need no mixing, so they see small faults.

Chains show a wrong ratio or a missing divergence term only as a bias, once it is a few percent of an sd.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import ndtri

from langevin_bench.core.compilation import quick_jit
from langevin_bench.diagnosis.checks.expected import ExpectedMoments
from langevin_bench.diagnosis.checks.result import CheckResult
from langevin_bench.kernels import Algorithm, Kernel, Noise
from langevin_bench.kernels.density import WRONG_DENSITY_HINT, proposals
from langevin_bench.kernels.protocol import memory_shape
from langevin_bench.targets import Target

_FALSE_ALARM = 1e-4
_MOST_NUMBERS = 2**20
_MOST_COORDINATES = 16
_LONG_STEPS, _SHORT_STEPS = (0.8, 0.1), (1e-3, 1e-6)
"""In units of the target's fastest time scale."""
_STALLED = 0.75


def check_balance(target: Target, algorithm: Algorithm, truth: ExpectedMoments) -> Iterator[CheckResult]:
    kernel = algorithm.kernel(target, truth.fast * _SHORT_STEPS[0])
    scheme = kernel.scheme
    if scheme.integrator.declares_density and scheme.why_no_density() is None:
        yield _check_log_proposal(kernel, truth)
    is_open = scheme.form is None and not (scheme.adjusted or scheme.why_not_markov() or scheme.gradient)
    # At a wall the balance rests on a few draws, too few for a standard error.
    if (
        is_open
        and target.box is None
        and scheme.schedule is None
        and memory_shape(kernel, target.dim) is None
    ):
        yield _check_generator(kernel, truth)


@quick_jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0))
def _opposite_moves(kernel: Kernel, x: Array, noise: Noise) -> Array:
    """With the normals and with their negatives, so that the noise itself cancels."""
    return jnp.stack(
        [kernel.transition(x, None, noise._replace(normal=s * noise.normal))[0] for s in (1, -1)]
    )


def _from_target(step: Callable, kernel: Kernel, truth: ExpectedMoments, h: float) -> tuple[np.ndarray, Any]:
    scheme, random = kernel.scheme, np.random.default_rng(0)
    x = truth.draws[: max(_MOST_NUMBERS // (scheme.dim * scheme.normals), 256)]
    noise: Any = (
        random.standard_normal((len(x), scheme.normals, scheme.dim)),
        random.random((len(x), scheme.uniforms)),
    )
    return x, jax.tree.map(np.asarray, step(replace(kernel, h=np.float64(h * truth.fast)), x, Noise(*noise)))


def _waves(truth: ExpectedMoments, x: np.ndarray) -> np.ndarray:
    """Smooth bounded functions of points (..., dim): of some coordinates, and of all at once."""
    z = (x - truth.mean) / truth.sd
    some = z[..., np.unique(np.linspace(0, z.shape[-1] - 1, _MOST_COORDINATES).astype(int))]
    parts = np.concatenate([some, z.sum(axis=-1, keepdims=True) / np.sqrt(z.shape[-1])], axis=-1)
    waves = [wave(frequency * parts) for wave in (np.sin, np.cos) for frequency in (1, 2)]
    return np.concatenate([*waves, *(each[..., :-1].mean(axis=-1, keepdims=True) for each in waves)], axis=-1)


def _scores(terms: np.ndarray, truth: ExpectedMoments) -> tuple[np.ndarray, float]:
    """By how many standard errors each column's mean is from 0, and how many would be too many."""
    errors = terms.std(axis=0) / np.sqrt(len(terms) / (1 if truth.exact else 4))
    scores = np.abs(terms.mean(axis=0)) / np.where(errors > 0, errors, np.inf)
    return scores, float(-ndtri(_FALSE_ALARM / (4 * terms.shape[1])))


@np.errstate(all="ignore")
def _check_log_proposal(kernel: Kernel, truth: ExpectedMoments) -> CheckResult:
    """With the right ratio, an accepted move is as likely as its reverse, so what is odd in it has mean 0."""
    for h in _LONG_STEPS:
        x, (y, log_ratio, rise) = _from_target(proposals, kernel, truth, h)
        odd = np.column_stack([np.tanh(log_ratio), np.tanh(rise), np.tanh(log_ratio + rise)])
        odd = np.column_stack([odd, _waves(truth, y) - _waves(truth, x)])
        scores, most = _scores(np.nan_to_num(np.exp(np.minimum(log_ratio, 0))[:, None] * odd), truth)
        if scores.max() > most:
            detail = (
                f"is not the density of the step: at h = {h * truth.fast:.2g}, accepted moves and their "
                f"reverses differ by {scores.max():.0f} standard errors. {WRONG_DENSITY_HINT}"
            )
            return CheckResult("log_proposal", "fail", detail)
    return CheckResult("log_proposal", "pass", f"{len(x):,} moves from the target balance their reverses")


@np.errstate(all="ignore")
def _check_generator(kernel: Kernel, truth: ExpectedMoments) -> CheckResult:
    """If the step tends to a process that keeps the target, E f(x') - f(x) is small beside |x' - x|^2."""
    changes = []
    for h in _SHORT_STEPS:
        x, moved = _from_target(_opposite_moves, kernel, truth, h)
        square = np.mean(((moved - x[:, None]) / truth.sd) ** 2)
        changes.append((_waves(truth, moved).mean(axis=1) - _waves(truth, x)) / square)
    if not np.isfinite(changes).all():
        return CheckResult("generator", "cannot tell", "a short step from the target is not finite, or is 0")
    (scores, most), (coarse, fine) = _scores(changes[-1], truth), np.abs(np.mean(changes, axis=1))
    if (stays := (scores > most) & (fine > _STALLED * coarse)).any():
        detail = (
            f"as h falls, the drift and the noise do not keep the target ({scores[stays].max():.0f} standard "
            "errors). Noise of covariance 2 h D(x) needs the drift -D grad U + div D"
        )
        return CheckResult("generator", "fail", detail)
    return CheckResult("generator", "pass", "as h falls, the drift and the noise keep the target")
