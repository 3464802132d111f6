"""Whether a taming fades as h falls. This needs no chain, so it reaches gradients that no probe visits."""

import functools
from dataclasses import replace

import jax
import numpy as np
from jax import Array

from langevin_bench.core.compilation import quick_jit
from langevin_bench.diagnosis.checks.result import CheckResult
from langevin_bench.kernels import Kernel
from langevin_bench.kernels.built_in import is_built_in

_VANISHING_STEP = 1e-100
_TOLERANCE = 1e-4


@quick_jit
@functools.partial(jax.vmap, in_axes=(None, 0))
def _field_and_drift(kernel: Kernel, x: Array) -> tuple[Array, Array]:
    return kernel.field(x), kernel.drift(x)


@np.errstate(all="ignore")
def _kept(kernel: Kernel, points: np.ndarray, h: float) -> tuple[np.ndarray, np.ndarray]:
    """<b, g> / |g|^2, and |g|. A part of b across g is ignored, as a rotation can keep the law."""
    g, b = map(np.asarray, _field_and_drift(replace(kernel.unadapted(), h=np.float64(h)), points))
    squares = np.sum(g * g, axis=1)
    return np.sum(b * g, axis=1) / squares, np.sqrt(squares)


def check_taming(kernel: Kernel, points: np.ndarray) -> CheckResult:
    kept, lengths = _kept(kernel, points, _VANISHING_STEP)
    if not (wrong := np.abs(kept - 1) > _TOLERANCE).any():
        return CheckResult("taming", "pass", f"fades as h falls, for |g| up to {lengths.max():.2g}")
    worst = np.argmax(np.where(wrong, lengths, 0))
    detail = (
        f"does not fade as h falls: at |g| = {lengths[worst]:.2g} it keeps {kept[worst]:.2g} of the drift. "
        "Scale it with h, as in g / (1 + h * norm(g))"
    )
    # A user's step may make up for it.
    return CheckResult("taming", "fail" if is_built_in(kernel.scheme.integrator) else "warning", detail)


def fades_later(kernel: Kernel, points: np.ndarray) -> bool:
    """Whether the taming still bites at the kernel's own step, but is gone in the limit."""
    if kernel.scheme.taming is None:
        return False
    now, limit = (np.abs(_kept(kernel, points, h)[0] - 1) for h in (kernel.h, _VANISHING_STEP))
    return bool(np.nanmedian(now) > 0.1 and np.nanmax(limit) < _TOLERANCE)
