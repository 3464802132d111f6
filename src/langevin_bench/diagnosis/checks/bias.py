"""The check `bias` asks whether the stationary bias vanishes as h falls.

Steps are in units of the target's fastest time scale, and biases in units of its sd.

- With an exact law, in up to 16,384 dimensions, W2 is taken at h = 1e-2, 1e-3 and 1e-4. It passes if the last
  order is at least 0.45, or at least 0.15 and steady, or if no bias is left. It fails if the last order is
  within 0.05 of 0, or the bias grows.
- Otherwise, in up to 1,024 dimensions, 4,096 chains start from reference draws, at h = 0.04 and then eighths
  of it. The bias is the largest error of a mean or an sd, with a 99.99% interval. It passes if the chains
  forgot their starts, and the interval ends under 0.1 and holds 0 or is falling. It fails if an eighth of the
  step keeps over 3/4 of the bias, by 3 standard errors, or if most chains diverge.
- A step with an accept test is sampled at h = 0.8 and 0.2, and passes if both intervals hold 0.

Anything between is `cannot tell`. A pass is evidence, not proof: sampling can miss a bias of a few percent of
an sd. Where the reference comes from Markov chains, or chains seldom leave a well, expect `cannot tell`
unless the bias is gross.
"""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.diagnosis.checks.balance import check_balance
from langevin_bench.diagnosis.checks.expected import ExpectedMoments
from langevin_bench.diagnosis.checks.own_accept import rejects_at_random
from langevin_bench.diagnosis.checks.result import CheckResult
from langevin_bench.diagnosis.checks.sampled_bias import check_sampled_bias
from langevin_bench.diagnosis.checks.taming import fades_later
from langevin_bench.kernels import Algorithm
from langevin_bench.laws import NoExactLaw, exact_law
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

_STEPS = np.array([1e-2, 1e-3, 1e-4])
"""In units of the target's fastest time scale."""
_LARGEST_DIM = 2**14
"""Finding the form of a step takes hundreds of points at once."""
_NEGLIGIBLE = 1e-7
_FLAT, _SLOW, _CLEAR = 0.05, 0.15, 0.45

_truth = functools.lru_cache(maxsize=4)(ExpectedMoments.of)


def check_bias(target: Target, algorithm: Algorithm) -> Iterator[CheckResult]:
    """By exact laws where there are some, and otherwise by sampling."""
    if target.dim > _LARGEST_DIM:
        yield CheckResult("bias", "cannot tell", f"it is measured only up to dim = {_LARGEST_DIM:,}")
        return
    try:
        truth = _truth(target)
    except InputError as reason:
        yield CheckResult("bias", "cannot tell", f"there is nothing to compare with. {reason}")
        return
    scheme, (least, largest) = algorithm.scheme, algorithm.metric_range(target)
    truth = replace(truth, fast=truth.fast / least, slow=truth.slow / largest)
    yield from check_balance(target, algorithm, truth)
    adjusted = scheme.adjusted or rejects_at_random(algorithm.kernel(target, truth.fast), truth.draws)
    # The exact law of a Metropolis chain is the target by assumption, which would test nothing.
    # For other integrators than a Gaussian step, a grid at these steps costs more than sampling.
    if not adjusted and (scheme.has_gaussian_draw or structure(target).gaussian):
        with contextlib.suppress(NoExactLaw):
            yield _check_exact_bias(target, algorithm, truth)
            return
    yield (result := check_sampled_bias(target, algorithm, truth, adjusted))
    if adjusted and not scheme.adjusted and result.status == "pass":
        detail = (
            "it accepts or rejects by itself, and keeps the target. Set `adjusted: true`, or "
            "`adjusted = True` in a class, or `run` takes it for unadjusted and gives it a far smaller step"
        )
        yield CheckResult("adjusted", "warning", detail)


def _check_exact_bias(target: Target, algorithm: Algorithm, truth: ExpectedMoments) -> CheckResult:
    steps = _STEPS * truth.fast
    laws = [exact_law(target, algorithm, float(h)) for h in steps]
    size = np.linalg.norm(truth.sd)
    bias, error = np.transpose([(law.value("w2"), law.error("w2")) for law in laws]) / size
    if laws[-1].conditional and laws[-1].escape_rate > 1e-3 * steps[-1] / truth.slow:
        raise NoExactLaw("The law describes only the chains that survive.")
    values = (
        f"exact W2 / sd is {', '.join(f'{b:.2g}' for b in bias)} at h = {steps[0]:.2g} to {steps[-1]:.2g}"
    )
    if bias[-1] + error[-1] < _NEGLIGIBLE:
        return CheckResult("bias", "pass", f"it becomes negligible: {values}")
    if np.any(error > 0.05 * bias):
        raise NoExactLaw("The numerical error hides the bias.")
    earlier, order = -np.diff(np.log10(bias))
    # A bias that is nearing a floor above 0 shows as an order that falls away.
    if order >= _CLEAR or order >= max(_SLOW, 0.9 * earlier):
        return CheckResult("bias", "pass", f"falls with order {order:.2f}: {values}")
    if fades_later(algorithm.kernel(target, steps[-1]), truth.draws[:32]):
        return CheckResult("bias", "cannot tell", f"the taming fades only at still smaller steps: {values}")
    if (abs(order) < _FLAT and order < earlier + 0.01) or max(earlier, order) < 0:
        return CheckResult("bias", "fail", f"does not vanish, so it samples another law: {values}")
    return CheckResult("bias", "cannot tell", f"its order moves from {earlier:.2f} to {order:.2f}: {values}")
