"""`acceptance_rate` is the probability that Metropolis accepts the proposal that follows step k.

It is exact on a line, a circle or a radial target at any k. At k = inf it is also exact for a linear proposal
on any Gaussian, and a coordinatewise one on a separable target. HMC is sampled.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.laws import NoExactLaw
from langevin_bench.laws.acceptance import acceptance_rates
from langevin_bench.laws.exact import chain_request
from langevin_bench.quantities.chain_law import SAMPLING_SETTINGS, runs_of, start_of
from langevin_bench.quantities.ensemble import Ensemble
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case, Quantity, Reading
from langevin_bench.quantities.witnesses import in_batches

_STATIONARY_STEPS = 64


def acceptance_rate(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at, steps in runs_of(points):
        if case.algorithm.scheme.metropolis:
            groups = [[k for k in steps if math.isinf(k) == endless] for endless in (False, True)]
            found = {k: rate for group in groups if group for k, rate in _rates(case, at, group).items()}
        else:
            found = dict.fromkeys(steps, Measurement.of(Estimate(1.0), "no Metropolis step"))
        yield from ({"acceptance_rate": found[k]} for k in steps)


def _rates(case: Case, at: At, steps: list[float]) -> dict[float, Measurement]:
    if not case.settings["sampled"]:
        with contextlib.suppress(NoExactLaw):
            # With a start alone there would be no kernel to ask.
            request = chain_request(
                case.target, case.algorithm_at(at), at["h"], steps if any(steps) else [0, 1], start_of(case)
            )
            return {
                k: Measurement.of(*each)
                for k, each in zip(request.steps, acceptance_rates(request), strict=True)
            }
    ensemble = Ensemble(case, at, steps, start_of(case))
    try:
        return {k: _sampled(ensemble, k) for k in steps}
    except UnsupportedError as reason:
        return dict.fromkeys(steps, Measurement.unknown(str(reason)))


def _sampled(ensemble: Ensemble, k: float) -> Measurement:
    if math.isinf(k) and not ensemble.algorithm.scheme.schedule:
        # Chains that start from the target stay there, so no start has to be forgotten.
        run, method = (
            ensemble.run(ensemble.algorithm, ensemble.truth, 0, steps=_STATIONARY_STEPS),
            "sampled from the target",
        )
    elif obstacle := ensemble.obstacle(k):
        return Measurement.unknown(obstacle)
    else:
        run, method = (
            ensemble.run(ensemble.algorithm, ensemble.start, 0, steps=int(k) + 1, burn_in=int(k)),
            "sampled",
        )
    rates = run.acceptance_rate.ravel()
    # With only a few chains off the extremes, batch means are far from normal. Clopper and Pearson's
    # interval is then conservative, since a share varies no more than a single trial does.
    if min(np.count_nonzero(rates), np.count_nonzero(1 - rates)) < len(rates) / 16 or math.isfinite(k):
        return Measurement.of(Estimate(float(rates.mean()), trials=len(rates)), method)
    return Measurement.of(Estimate.of_replicates(in_batches(np.mean, rates)), method)


QUANTITIES = [
    Quantity(
        "acceptance_rate",
        "The probability that the proposal after step k is accepted; 1 without Metropolis",
        acceptance_rate,
        {"h": None, "k": (math.inf,), "smoothing": ()},
        limits=(0.0, 1.0),
        settings=SAMPLING_SETTINGS,
        symbol=r"\mathrm{acceptance\ rate}",
    )
]
