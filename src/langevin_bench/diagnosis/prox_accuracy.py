"""How accurate an iterative prox was, at positions that the chains took."""

from typing import Any

import jax
import numpy as np
from jax import Array

from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Kernel
from langevin_bench.targets import Target
from langevin_bench.targets.penalties import Penalty


@jax.jit
def _certificate(penalty: Penalty, x: Array, scale: float) -> Any:
    return penalty.certify_prox(x, scale)


@in_float64
def has_inexact_prox(target: Target) -> bool:
    penalty = target.energy.penalty
    return penalty is not None and _certificate.eval_shape(penalty, np.zeros(target.dim), 1.0) is not None


@in_float64
def prox_accuracy(kernel: Kernel, positions: np.ndarray) -> dict[str, float]:
    """The worst certificate at these positions, (count, dim). The prox is inexact, or the step takes none."""
    penalty, scheme = kernel.energy.penalty, kernel.scheme
    if penalty is None or not (scheme.drift == "moreau" or scheme.integrator.takes_prox):
        return {}
    scale = float(kernel.params["smoothing"] if scheme.drift == "moreau" else kernel.h)
    positions = positions[np.isfinite(positions).all(axis=1)].astype(float)
    if not len(positions):
        return {}
    found = jax.device_get([_certificate(penalty, x, scale) for x in positions])
    return {
        "prox_error": max(float(each.error) for each in found),
        "prox_tolerance": float(found[0].tolerance),
        "prox_iterations": max(int(each.iterations) for each in found),
    }


def falls_short(accuracy: dict[str, Any]) -> bool:
    return bool(accuracy.get("prox_error", 0) > accuracy.get("prox_tolerance", 0))


def prox_notes(accuracy: dict[str, Any], adjusted: bool) -> list[str]:
    if "prox_error" not in accuracy:
        return []
    text = (
        "Where it was checked, the prox took up to {prox_iterations:,} iterations. Its duality gap bounds "
        "its error by {prox_error:.2g} of its threshold, and the tolerance is {prox_tolerance:g}."
    ).format_map(accuracy)
    if adjusted:
        return [f"{text} Metropolis corrects that error."]
    return [text + " It gave up too soon: raise target.penalty.iterations." * falls_short(accuracy)]
