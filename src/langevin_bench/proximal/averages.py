"""Means under pi_lam, by quadrature where the target is separable and else over reference draws.

Draws from the target, weighted by exp(g - g_lam), serve while 70% of them stay effective. Otherwise pi_lam
gets a reference of its own.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import numpy as np
from jax import Array

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.quadrature import LineLaw, coordinate_law
from langevin_bench.references import Reference, moreau_smoothed, reference
from langevin_bench.references.chains import ESS_SHARE
from langevin_bench.targets import Energy, Target
from langevin_bench.targets.structure import structure

_LEAST_WEIGHT_SHARE = 0.7
_LEAST_CONTRIBUTORS = 100

_reference = functools.lru_cache(maxsize=4)(reference)
shared_smoothed = functools.lru_cache(maxsize=64)(moreau_smoothed)
"""The same pi_lam for every question about it, so that it is probed once."""


class Integral(Estimate):
    """A mean by quadrature: its `stderr` is a numerical error, and no noise."""


def integrate_coordinates(
    target: Target, smoothing: float, term: Callable[[np.ndarray, np.ndarray], np.ndarray], hints: np.ndarray
) -> Integral:
    """The sum over i of E term(x_i, dV/dx_i), for a separable target and a term that is never negative."""
    form, value, error = structure(shared_smoothed(target, smoothing)), 0.0, 0.0
    for group in structure(target).separable or ():
        axis = int(group[0])
        law = coordinate_law(form, axis)

        def log_integrand(x: np.ndarray, law: LineLaw = law, axis: int = axis) -> np.ndarray:
            logs, points = law.log_pdf(x), np.tile(form.anchor, (len(x), 1))
            points[:, axis] = x
            if (held := logs > -745).any():
                logs[held] += np.log(term(x[held], form.gradients_in_bulk(points[held])[:, axis]))
            return np.where(held, logs, -np.inf)

        places = np.append(hints[np.isfinite(hints)], law.quantile([0.01, 0.5, 0.99]))
        with np.errstate(all="ignore"):
            if not np.isfinite(log_integrand(np.append(places, law.nodes))).any():
                continue
        integral = LineLaw(log_integrand, hints=places)
        part = len(group) * math.exp(integral.log_z)
        value, error = value + part, error + part * (integral.error + law.error)
    return Integral(value, stderr=error)


@dataclass(frozen=True)
class SmoothedDraws:
    """Points, (n, dim), whose `weights` sum to 1 and make them a sample of pi_lam."""

    points: np.ndarray
    weights: np.ndarray
    independent: bool

    @classmethod
    def of(cls, target: Target, smoothing: float, size: int, seed: int) -> "SmoothedDraws":
        """pi_lam is pi times exp(g - g_lam), a bounded factor for a Lipschitz g.

        So one reference for pi serves every smoothing at which those weights are nearly even. At any other,
        pi_lam gets a reference of its own.
        """
        if "G" in target.constants and (truth := _reference(target, size, seed)).certified:
            gaps = np.asarray(_envelope_gaps(target.energy, truth.draws, smoothing))
            weights = np.exp(gaps - gaps.max())
            if weights.mean() ** 2 >= _LEAST_WEIGHT_SHARE * np.mean(weights**2):
                return cls(truth.draws, weights / weights.sum(), truth.exact)
        own: Reference = reference(moreau_smoothed(target, smoothing), size, seed)
        return cls(own.draws, np.full(size, 1 / size), own.exact)

    def mean(self, values: np.ndarray) -> Estimate:
        """Of values, (n,), that are never negative. It is refused if a few draws carry all of it."""
        terms = self.weights * values
        mean = float(terms.sum())
        if not mean**2 > _LEAST_CONTRIBUTORS * np.sum(terms**2):
            raise UnsupportedError(
                f"Too few of {len(values):,} draws come near a kink of the penalty for a standard error to "
                "be trusted. Raise `size`, the smoothing or the step size."
            )
        # The certificate of a Markov chain promises only this share of independent draws.
        variance = np.sum((self.weights * (values - mean)) ** 2) / (1 if self.independent else ESS_SHARE)
        # Draws that all agree still leave room for about one that would not.
        return Estimate(mean, stderr=math.hypot(math.sqrt(variance), mean / len(values)))


@jax.jit
def _envelope_gaps(energy: Energy, points: Array, smoothing: float) -> Array:
    penalty = energy.penalty
    assert penalty is not None
    return jax.vmap(lambda x: penalty.value(x) - penalty.envelope(x, smoothing))(points)
