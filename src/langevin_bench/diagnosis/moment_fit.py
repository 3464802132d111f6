"""Whether draws have the means and sds of a reference that has nothing else."""

import numpy as np
import pandas as pd

from langevin_bench.core.estimate import quantile
from langevin_bench.diagnosis.goodness_of_fit import LEVEL, FitTests
from langevin_bench.references.exchange import stray_test
from langevin_bench.references.record import REFUSAL_LEVEL
from langevin_bench.references.supplied_moments import MomentReference, moment_gaps
from langevin_bench.targets import Target
from langevin_bench.targets.marginal import MarginalTarget
from langevin_bench.targets.structure import structure


def moment_tests(target: Target, truth: MomentReference, chains: np.ndarray, weights: np.ndarray) -> FitTests:
    """Finite draws (chain, draw, dim) on the sampling scale, with weights that broadcast to (chain, draw)."""
    gaps = moment_gaps(truth, target.to_named_scale(chains), weights)
    location, spread = gaps.gap / gaps.stderr
    table = pd.DataFrame(
        {
            "function": target.coordinates,
            "kind": "coordinate",
            "location_z": location,
            "spread_z": spread,
            "p_value": gaps.p_value.min(axis=0),
        }
    )
    p_value = float(gaps.p_value.min())
    differences = [gaps.in_words(target.coordinates)] * (p_value < LEVEL)
    # A few draws far out look like a long tail to the moments, but not to U.
    if not differences and not np.ptp(weights) and not isinstance(target, MarginalTarget):
        form, points = structure(target), chains.reshape(-1, target.dim)
        chance, words = stray_test(form, points, form.values_in_bulk(points))
        if chance < REFUSAL_LEVEL:
            p_value, differences = chance, [words]
    mean, sd = gaps.stderr.max(axis=1) * quantile(LEVEL / gaps.gap.size)
    sd = (1 + sd) * gaps.slack.max() - 1
    return FitTests(p_value, table, differences, (mean, sd), False, "in the mean or the sd of a coordinate")
