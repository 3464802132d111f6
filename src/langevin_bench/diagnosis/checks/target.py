"""`check target=NAME` makes these checks.

- `shapes`, `finite`: each oracle is traced, and U and its gradient are evaluated at the centre of the start
  and at up to 95 points around it.
- `gradient`, `subgradient`: they must match finite differences at 13 widths, to a relative 1e-4. Points that
  a kink or rounding blurs are left out.
- `prox`: (x - prox) / scale must be a subgradient at the prox, judged from the penalty's values alone.
- `constants`: no point may refute a declared constant, and `log_z` must match quadrature.
- `reference`: a warning if no reference can be certified.

An image of over 400 pixels gets no check of its prox or its constants.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.checks.gradients import check_gradient, probe
from langevin_bench.diagnosis.checks.prox import check_prox
from langevin_bench.diagnosis.checks.result import CheckResult, place
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.targets import Target
from langevin_bench.targets.constants import check_constants
from langevin_bench.targets.deblurring import is_large_image, require_no_large_image

_POINTS, _FEWEST_POINTS = 96, 8
_MOST_NUMBERS = 2**20
"""In the points of one check, unless that leaves too few."""
_SEARCHED = {"L", "m", "semi_convexity", "tau", "M", "G", "growth_c", "dissipativity_b"}


@in_float64
def check_target(target: Target, certify: bool = True) -> list[CheckResult]:
    """Shapes, finite values, gradients, the prox, declared constants and, with `certify`, the reference."""
    try:
        oracles = _oracles(target)
    except InputError as error:
        return [CheckResult("shapes", "fail", str(error))]
    points, energy = _points(target), target.energy
    stages = [lambda: _finite(target, points), lambda: check_gradient("gradient", energy.smooth, points)]
    if "subgradient" in oracles:
        stages.append(lambda: check_gradient("subgradient", energy.penalty, points))
    if is_large_image(target):
        stages.append(lambda: CheckResult("prox", "skipped", "on a large image, `run` reports its error"))
    elif energy.penalty and "prox" in oracles:
        stages.append(functools.partial(check_prox, energy.penalty, points))
    results = [CheckResult("shapes", "pass", f"U is a number; {', '.join(oracles)}: shape ({target.dim},)")]
    if target.is_transformed:
        names = ", ".join(target.sampled_coordinates)
        results.append(
            CheckResult("scale", "pass", f"U and its points x are on the sampling scale: {names:.200}")
        )
    with progress_bar(f"Checking {target.label}", len(stages) + 2, shown=True) as advance:
        for stage in stages:
            results.append(stage())
            advance(1)
        if any(result.status == "fail" for result in results):
            reason = "it rests on what failed above"
            return [*results, *(CheckResult(name, "skipped", reason) for name in ("constants", "reference"))]
        results += _constants(target)
        advance(1)
        return [*results, _reference(target)] if certify else results


def _oracles(target: Target) -> list[str]:
    """The names of those that the target has, or an error for one that cannot be traced to a vector."""
    calls = {
        "gradient": lambda energy, x, scale: energy.smooth.gradient(x, "least_norm"),
        "subgradient": lambda energy, x, scale: energy.penalty.subgradient(x, "least_norm"),
        "prox": lambda energy, x, scale: energy.penalty.prox(x, scale),
    }
    present = []
    for name in calls if target.energy.penalty else ["gradient"]:
        try:
            shape = np.shape(jax.eval_shape(calls[name], target.energy, np.zeros(target.dim), 1.0))
        except UnsupportedError:
            continue
        except Exception as error:  # A user's function may raise anything.
            cause = str(error).partition("\n")[0]
            raise InputError(f"JAX cannot trace the {name}. {type(error).__name__}: {cause}") from error
        if shape != (target.dim,):
            raise InputError(f"the {name} has shape {shape}, not ({target.dim},)")
        present.append(name)
    return present


def _points(target: Target) -> np.ndarray:
    """The centre of the start, where a chain is often put, then points on several scales around it."""
    start: dict[str, Any] = target.start or {"mean": 0.0, "sd": 1.0}
    count = int(np.clip(_MOST_NUMBERS // target.dim, _FEWEST_POINTS, _POINTS))
    offsets = np.random.default_rng(0).standard_normal((count, target.dim))
    offsets *= np.append(0, np.geomspace(0.03, 5, count - 1))[:, None]
    # A quarter are on the positive side, where a potential with logarithms lives.
    offsets[::4] = np.abs(offsets[::4])
    return np.asarray(start["mean"]) + np.asarray(start["sd"]) * offsets


@np.errstate(all="ignore")
def _finite(target: Target, points: np.ndarray) -> CheckResult:
    values, gradients, *_ = probe(target.energy.smooth, points)
    with contextlib.suppress(UnsupportedError):
        if target.energy.penalty:
            penalties, slopes, *_ = probe(target.energy.penalty, points)
            values, gradients = values + penalties, gradients + slopes
    inside, count = np.isfinite(values), len(points)
    if not inside.any():
        return CheckResult(
            "finite", "fail", f"U is finite at none of {count} points. Give a `start` where it is"
        )
    for x in points[inside & ~np.isfinite(gradients).all(axis=1)][:1]:
        detail = (
            f"U is finite at {place(x)} but its gradient is not. Look for a root of 0, "
            "or an undefined branch of a `where`"
        )
        return CheckResult("finite", "fail", detail)
    for x, value in zip(points[~inside][:1], values[~inside], strict=False):
        detail = (
            f"U is not finite at {np.sum(~inside)} of {count} points; it is {value} at {place(x)}. "
            "Metropolis rejects such points, and other chains diverge there"
        )
        return CheckResult("finite", "warning", detail)
    return CheckResult(
        "finite", "pass", f"U and its gradient are finite at {count} points, constraints apart"
    )


def _constants(target: Target) -> Iterator[CheckResult]:
    searched = [name for name in target.constants if name.removesuffix("_f") in _SEARCHED]
    if not searched:
        yield CheckResult("constants", "skipped", "it declares none that a search could refute")
        return
    try:
        require_no_large_image(target, "A search for counter-examples")
        findings = check_constants(target)
    except UnsupportedError as reason:
        yield CheckResult("constants", "cannot tell", str(reason))
        return
    yield from (CheckResult("constants", "fail", str(finding)) for finding in findings)
    if not findings:
        names = ", ".join(name for name in searched if name[-2:] != "_f" or name[:-2] not in searched)
        yield CheckResult("constants", "pass", f"a search found no point that refutes {names}")


def _reference(target: Target) -> CheckResult:
    try:
        truth = shared_reference(target, int(np.clip(4 * _MOST_NUMBERS // target.dim, _FEWEST_POINTS, 1024)))
    except InputError as error:
        return CheckResult(
            "reference", "warning" if isinstance(error, UnsupportedError) else "fail", str(error)
        )
    if not truth.certified:
        return CheckResult("reference", "warning", f"{truth.certificate} Runs on it get no distances.")
    if target.has_supplied_reference:
        is_tested = "p_value" in truth.certificate.measured
        return CheckResult("reference", "pass" if is_tested else "warning", f"{truth.certificate}.")
    if truth.log_z and (declared := target.constants.get("log_z")) is not None:
        found, error_bar = truth.log_z.value, truth.log_z.stderr
        if abs(declared - found) > 10 * error_bar + 1e-4 * max(abs(found), 1):
            return CheckResult("constants", "fail", f"log_z = {declared:.6g} is wrong: it is {found:.6g}.")
    return CheckResult("reference", "pass", f"certified ({truth.method})")
