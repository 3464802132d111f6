"""A Metropolis ratio is right only if the step has the density that the ratio assumes.

Exact laws, verdicts and annealing weights all rest on that ratio, so a wrong one is refused before any work.

A declared `log_proposal` is tested on each target. Metropolis moves from a Gaussian, at seven step sizes,
must balance their reverses within 6 standard errors. That finds a missing term. A constant that is 10% off
can pass, the more easily in high dimension, so run `check` too.
"""

import functools
import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from langevin_bench.core.compilation import quick_jit
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.kernels.integrators import Noise
from langevin_bench.kernels.kernel import Kernel
from langevin_bench.targets import Target

WRONG_DENSITY_HINT = (
    "Keep every term that is not symmetric in x and y, normalising constants that depend on x among them"
)
_STEPS = 2 * 6.0 ** -np.arange(7)
"""In units of the start's variance. A fault shows most at long steps, which high dimensions seldom accept."""
_MOVES, _FEWEST_MOVES, _MOST_NUMBERS = 2**16, 128, 2**18
_LARGEST_RISE = 1e6
"""The ratio comes as a difference with the rise in U, so a larger one would leave too few of its digits."""
_TOO_MANY = 6
"""Standard errors. A sum of terms with random signs passes that with probability under 2 exp(-6^2 / 2)."""
_PASSED: weakref.WeakKeyDictionary[Target, set[tuple]] = weakref.WeakKeyDictionary()


class WrongDensityError(InputError):
    """A `log_proposal` that is not the density of its step."""


class _Moves(NamedTuple):
    """From x to y: log q(x | y) - log q(y | x), and the rises in U, in the log density of x and in sum(x)."""

    h: float
    ratio: np.ndarray
    rise: np.ndarray
    gain: np.ndarray
    shift: np.ndarray


@np.errstate(all="ignore")
def require_density(kernel: Kernel, target: Target) -> None:
    scheme, integrator = kernel.scheme, kernel.scheme.integrator
    if integrator.declares_density and scheme.why_no_density() is None:
        require = _require_balance
    elif scheme.metropolis and integrator.reads is not None and integrator.form is None:
        require = _require_full_rank
    else:
        return
    case = (scheme, *((name, float(value)) for name, value in kernel.params.items()))
    if case not in (passed := _PASSED.setdefault(target, set())):
        require(kernel, target)
        passed.add(case)


@quick_jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0))
def proposals(kernel: Kernel, x: Array, noise: Noise) -> tuple[Array, Array, Array]:
    """From each of x: the proposal, its Metropolis log ratio, and the rise in U."""
    here = kernel.evaluate(x)
    there, _, log_ratio, *_ = kernel.at(0).propose(here, noise)
    return there.position, log_ratio, there.value - here.value


def _moves(kernel: Kernel, target: Target, count: int) -> Iterator[_Moves]:
    """At several steps, from a simple law: uniform on a circle or between walls, and otherwise Gaussian."""
    random, scheme = np.random.default_rng(0), kernel.scheme
    start, shape = target.start or {"mean": 0, "sd": 1}, (count, target.dim)
    mean, sd = np.asarray(start["mean"]), np.asarray(start["sd"])
    box = np.outer([-1, 1], np.full(target.dim, target.period / 2 if target.period else np.inf))
    low, high = box if target.box is None else target.box
    flat = np.isfinite(high - low)
    x = np.where(flat, low + (high - low) * random.random(shape), mean + sd * random.standard_normal(shape))
    noise: Any = (
        random.standard_normal((count, scheme.normals, target.dim)),
        random.random((count, scheme.uniforms)),
    )
    names = {**dict(scheme.settings), **kernel.fixed, **kernel.params, "dim": target.dim}
    allowed = [
        h
        for h in _STEPS * np.mean(sd**2)
        if all(condition.numbers(names | {"h": h}).all() for condition in scheme.requires)
    ]
    for h in allowed or [kernel.h]:
        y, log_ratio, rise = map(np.asarray, proposals(replace(kernel, h=h), x, Noise(*noise)))
        gain = np.sum(~flat * ((x - mean) ** 2 - (y - mean) ** 2) / sd**2, axis=1) / 2
        yield _Moves(h, log_ratio + rise, rise, gain, np.sum(y - x, axis=1) * (target.period is None))


def _require_balance(kernel: Kernel, target: Target) -> None:
    """With the right density Metropolis is reversible for any law, so an accepted move has a random sign."""
    count = min(max(_MOST_NUMBERS // target.dim, _FEWEST_MOVES), _MOVES)
    levels = np.log(np.random.default_rng(1).random(count))
    for h, ratio, rise, gain, shift in _moves(kernel, target, count):
        accepted = (np.abs(rise) < _LARGEST_RISE) & (levels < ratio + gain)
        odd = np.stack([ratio, rise, gain, ratio + gain, ratio - rise, shift])[:, accepted]
        signs = np.tanh(np.where(np.abs(odd) > 1e-6, odd, 0))  # What is 0 but for rounding need not be odd.
        score = np.nan_to_num(np.abs(signs.sum(axis=1)) / np.linalg.norm(signs, axis=1)).max()
        if score > _TOO_MANY:
            raise WrongDensityError(
                f"Its `log_proposal` is not the density of its step: at h = {h:.2g}, accepted moves and "
                f"their reverses differ by {score:.0f} standard errors. {WRONG_DENSITY_HINT}."
            )


def _require_full_rank(kernel: Kernel, target: Target) -> None:
    """A ratio that is NaN at every move would leave each chain at its start."""
    tried = False
    for moves in _moves(kernel, target, 4):
        if not np.isnan(moves.ratio).all():
            return
        tried |= bool(np.isfinite(moves.rise).any())
    if tried:
        raise UnsupportedError(
            "Its noise does not reach every direction, so the step has no density. Give `log_proposal`, "
            "as the density among the directions that it moves in."
        )
