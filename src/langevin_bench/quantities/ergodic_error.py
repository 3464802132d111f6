"""`mse_of` is the mean squared error of a formula's average along one chain.

It is exact for a polynomial of degree 2 under a linear step on a Gaussian, and on a grid for a sum over
coordinates or a function of the radius, for up to 200,000 steps. Schedules, and Leimkuhler-Matthews off a
Gaussian, are sampled.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from langevin_bench.core.estimate import Estimate
from langevin_bench.laws import NoExactLaw
from langevin_bench.laws.ergodic import Average, averages
from langevin_bench.laws.exact import chain_request
from langevin_bench.laws.observable import Observable
from langevin_bench.quantities.chain_law import CHAIN_AXES, SAMPLING_SETTINGS, read_chain, runs_of, start_of
from langevin_bench.quantities.ensemble import Ensemble
from langevin_bench.quantities.formulas import formula_argument, observable_of, target_mean
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case, Quantity, Reading
from langevin_bench.quantities.sampled_law import after_divergence, given_survival
from langevin_bench.quantities.sampled_mean import from_below, why_heavy
from langevin_bench.quantities.witnesses import in_batches

_RISK = 1e-6
"""With which a sampled mean's interval is taken as certain, to be squared."""


def mse_of(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at, steps in runs_of(points):
        f, finite = observable_of(case, at), sorted({k for k in steps if 0 < k < math.inf})
        found = {0.0: Measurement.unknown("there is no average over 0 steps")}
        if finite:
            found |= _after_steps(case, at, f, finite)
        if math.inf in steps:
            # The average tends to the stationary mean.
            (reading,) = read_chain(replace(case, wanted=frozenset({"bias_of"})), [{**at, "k": math.inf}])
            found[math.inf] = _squared(reading["bias_of"])
        yield from ({"mse_of": found[k]} for k in steps)


def _squared(bias: Measurement) -> Measurement:
    if bias.low is None and bias.high is None:
        return bias
    if not bias.noisy and bias.kind == "exact" and bias.low and bias.low.error_above is None:
        return Measurement.of(bias.low.squared(), bias.method, doubt=bias.doubt)
    low, high = bias.interval(_RISK)
    most = Estimate(max(low**2, high**2)) if bias.low and bias.high else None
    return Measurement(Estimate(max(low, -high, 0.0) ** 2), most, bias.method, bias.doubt)


def _after_steps(case: Case, at: At, f: Observable, steps: list[float]) -> dict[float, Measurement]:
    truth = target_mean(f)
    if truth.kind != "exact" or truth.low is None:
        return dict.fromkeys(steps, Measurement.unknown(f"the target's own mean is not known: {truth.doubt}"))
    if math.isinf(truth.value):
        return dict.fromkeys(steps, Measurement.of(Estimate(math.inf), truth.method))
    low, high = truth.interval(_RISK)
    goal = Estimate(truth.value, max(truth.value - low, high - truth.value))
    if not case.settings["sampled"]:
        with contextlib.suppress(NoExactLaw):
            request = chain_request(case.target, case.algorithm_at(at), at["h"], steps, start_of(case))
            return {k: _exact(each, goal, case) for k, each in zip(steps, averages(request, f), strict=True)}
    return _sampled(Ensemble(case, at, steps, start_of(case)), f, goal)


def _exact(average: Average, goal: Estimate, case: Case) -> Measurement:
    bias = Estimate(average.mean.value - goal.value, average.mean.error + goal.error).squared()
    total = Estimate(bias.value + average.variance.value, bias.error + average.variance.error)
    found = Measurement.of(total, average.method)
    return given_survival(found, "mse_of", case) if average.conditional else found


def _sampled(ensemble: Ensemble, f: Observable, goal: Estimate) -> dict[float, Measurement]:
    found = {k: Measurement.unknown(reason) for k in ensemble.iteration if (reason := ensemble.obstacle(k))}
    if not (steps := [int(k) for k in ensemble.iteration if k not in found]):
        return found
    errors, alive = [], []
    for path in ensemble.paths(ensemble.algorithm, ensemble.start, steps[-1]):
        with np.errstate(invalid="ignore"):
            errors.append(np.cumsum(f(path) - goal.value, axis=1)[:, np.subtract(steps, 1)] / steps)
        alive.append(np.isfinite(path[:, np.subtract(steps, 1)]).all(axis=-1))
    for k, error, kept in zip(steps, np.concatenate(errors).T, np.concatenate(alive).T, strict=True):
        if not kept.all():
            found[k] = after_divergence("mse_of", int((~kept).sum()), len(kept))
        elif not np.isfinite(error).all() or np.ptp(error) == 0:
            found[k] = Measurement.unknown("along the chains the formula is not finite, or never changes")
        else:
            shift = goal.error * (2 * abs(error.mean()) + goal.error)
            each = Measurement.of(Estimate.of_replicates(in_batches(np.mean, error**2), shift), "sampled")
            power = 2 * ensemble.far_field.growth(f)[0]
            each = from_below(each, why_heavy(error**2, power, ensemble.orders(k)))
            found[k] = given_survival(each, "mse_of", ensemble.case) if ensemble.is_transient(k) else each
    return found


QUANTITIES = [
    Quantity(
        "mse_of",
        "The mean squared error of a formula's average over steps 1 to k: {mse_of: 'x[0]'}",
        mse_of,
        CHAIN_AXES,
        settings=SAMPLING_SETTINGS,
        symbol=r"\mathrm{MSE}\ \mathrm{of}\ {argument}",
        argument=formula_argument,
    )
]
