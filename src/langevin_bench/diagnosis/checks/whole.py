"""The check of a whole sampler, which has no step to look into: it runs, and its draws suit the target."""

import numpy as np

from langevin_bench import metrics
from langevin_bench.core.errors import InputError
from langevin_bench.diagnosis.checks.result import CheckResult, Status
from langevin_bench.diagnosis.settings import RunSettings
from langevin_bench.diagnosis.whole_run import whole_draws
from langevin_bench.kernels import Algorithm
from langevin_bench.targets import Target

_STANDARD_ERRORS, _TOLERANCE = 4.5, 0.1


def check_sampler(algorithm: Algorithm, standard: Target, targets: list[Target]) -> list[CheckResult]:
    """On `standard`, which is N(0, I), no mean of x or x^2 may be surely over a tenth of its sd off."""
    results = []
    status: Status
    for target in (standard, *targets):
        try:
            draws, _ = whole_draws(target, algorithm, RunSettings(seeds=[0], chains=4))
        except InputError as error:
            results.append(CheckResult("runs", "fail", str(error), target.name))
            continue
        status, detail = ("fail", "some are not finite") if draws.diverged.any() else ("pass", "all finite")
        results.append(CheckResult("runs", status, f"it gives draws, {detail}", target.name))
        if target is standard and status == "pass":
            x = draws.values[:, draws.values.shape[1] // 4 :]
            moments = np.concatenate([x, (x**2 - 1) / 2**0.5], axis=2)
            errors, margins = (
                np.abs(moments.mean(axis=(0, 1))),
                _STANDARD_ERRORS * metrics.mean_stderr(moments),
            )
            status = "pass" if margins.max() < 3 * _TOLERANCE else "cannot tell"
            status = "fail" if (errors - margins > _TOLERANCE).any() else status
            worst = errors.argmax()
            detail = f"the worst mean of x or x^2 is off by {errors[worst]:.2g} +- {margins[worst]:.2g} sd"
            results.append(CheckResult("bias", status, detail, target.name))
    return results
