"""If a pilot run from N(0, I) misses modes or tails, a new start is fitted to them.

Only pilots decide, so the estimate of Z stays unbiased.

The new start is a mixture of multivariate t laws, one for each mode, with a tenth of its mass on a standard t
law. They have 6 degrees of freedom, or the target's own if that is less. The better of the two starts is
kept. A polynomial tail always gets new pilots, because weights from a Gaussian have no variance against it.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from langevin_bench.annealing.coverage import ModeCoverage, Regions
from langevin_bench.annealing.initial_distribution import fitted_distribution
from langevin_bench.annealing.pilots import Pilot, PilotRun
from langevin_bench.annealing.schedules import Plan
from langevin_bench.annealing.t_mixture import DEGREES, MultivariateT
from langevin_bench.annealing.tails import tail_index
from langevin_bench.annealing.tuning import GOOD_LOSS, FixedSettings, tune
from langevin_bench.annealing.weights import log_mean, normalised, relative_error
from langevin_bench.core.estimate import Estimate
from langevin_bench.targets.structure import structure

_LEAST_SHORTFALL = 0.003
_LARGE_SHORTFALL = 0.1
_LARGEST_ERROR = 0.25
_LEAST_SHARE = 1e-4
_DEFAULT_SHARE = 0.1
_LEAST_DEGREES = 0.25


def tune_with_fit(
    fixed: FixedSettings, pilot: Pilot, coverage: ModeCoverage, known_log_z: Estimate | None
) -> tuple[Pilot, Plan, int]:
    """As `tune`, with the pilot whose path has the start to use. Its count of calls covers both starts.

    A pilot run that reaches `known_log_z` has missed nothing, which spares the search.
    """
    plan, particles = tune(fixed, pilot)
    first = pilot.run(plan)
    tail = tail_index(structure(pilot.path.target))
    heavy_tailed = tail < DEGREES
    if known_log_z and _reaches(first, known_log_z) and not heavy_tailed:
        return pilot, plan, particles
    # A start that held only some of many modes would hide the others from every check.
    if not coverage.has_every_mode or (regions := coverage.regions) is None:
        return pilot, plan, particles
    shortfall = _shortfall(regions, first)
    out_of_work = first.loss > 2 * GOOD_LOSS
    found, assured = logsumexp(regions.log_masses), logsumexp(regions.log_bounds)
    fits_hold_it = assured > max(found - 0.2, log_mean(first.log_weights) - 1)
    # Rough fits make a poor start, which is worth its pilots only if much is missing.
    is_worth_it = shortfall > _LARGE_SHORTFALL or (
        fits_hold_it and (shortfall > _LEAST_SHORTFALL or out_of_work)
    )
    if not (is_worth_it or heavy_tailed):
        return pilot, plan, particles
    initial = fitted_distribution(*_components(regions), float(np.clip(tail, _LEAST_DEGREES, DEGREES)))
    fitted = Pilot(replace(pilot.path, initial=initial), pilot.seed, report=pilot.report)
    other, size = tune(fixed, fitted)
    second = fitted.run(other)
    pilot.oracle_calls = fitted.oracle_calls = pilot.oracle_calls + fitted.oracle_calls
    better = (_shortfall(regions, second), second.loss) < (shortfall, first.loss)
    # Against a heavy tail, the weights from N(0, I) look even only because they have not met it.
    better |= heavy_tailed and second.loss <= 2 * GOOD_LOSS
    return (fitted, other, size) if better else (pilot, plan, particles)


def _reaches(run: PilotRun, log_z: Estimate) -> bool:
    error = relative_error(normalised(run.log_weights))
    return log_z.value - log_mean(run.log_weights) <= 3 * error and error < _LARGEST_ERROR


def _shortfall(regions: Regions, run: PilotRun) -> float:
    found = regions.shortfall(run.samples, run.log_weights, np.arange(len(run.samples)))
    return max(found.log_ratio, _LEAST_SHORTFALL)


def _components(regions: Regions) -> tuple[list[MultivariateT], np.ndarray]:
    """The fits, with a floor under their shares, and the usual start for whatever only it would find."""
    kept, dim = np.flatnonzero(regions.shares > _LEAST_SHARE), len(regions.fits[0].centre)
    shares = 0.9 * regions.shares[kept] / regions.shares[kept].sum() + 0.1 / len(kept)
    parts = [*(regions.fits[index] for index in kept), MultivariateT(np.zeros(dim), np.eye(dim))]
    return parts, np.append((1 - _DEFAULT_SHARE) * shares, _DEFAULT_SHARE)
