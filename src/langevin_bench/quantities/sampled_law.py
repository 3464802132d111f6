"""Where no exact law applies, distances and moments come from independent chains.

A sampled lower bound always stands. An upper bound is given only if all of the following hold; otherwise the
point carries the reason.

The moment that is averaged must be finite. A standard error for values that grow as |x|^p needs the moment of
order 2p.

- For the target, that follows from a positive `m` or `dissipativity_a`, from the tails of its exact
  marginals, or from <x, grad U> > 2p + d far out.
- For the chain at step k, steps without noise must not blow up from up to a million times the chains' spread.
- At k = inf, <x, drift> - d must also be over 200 far out, which rules out polynomial tails, and the noise
  must not grow in proportion to x. At most 32 directions are probed, so a narrow ridge can be missed.
- The Pareto k of the values must be at most 0.7, which catches a pole in a formula.

At k = inf, the chains must have forgotten their start. After `time` relaxation times 1 / m, their first two
moments must agree with those of chains started from the target, in each mode, and at four times the target's
spread or beyond. They then run half as long again. Under Metropolis, the start from the target is enough. If
the search for modes was incomplete, the result cannot confirm a claim.

The reference must be certified. One from a Markov chain is treated as independent draws.

The setting `sampled` forces sampling. `chains` is divided by sqrt(d), down to 512, and `work` limits the
coordinate steps of one run. A budget can raise these sizes but not lower them.
"""

import functools
import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.laws.heavy import HeavyTails
from langevin_bench.laws.observable import Observable
from langevin_bench.quadrature import coordinate_law
from langevin_bench.quantities import pooled
from langevin_bench.quantities.ensemble import Ensemble
from langevin_bench.quantities.formulas import observable_of, target_mean
from langevin_bench.quantities.measurement import SURVIVAL, Measurement
from langevin_bench.quantities.quantity import At, Case
from langevin_bench.quantities.sampled_mean import (
    difference,
    from_below,
    infinite_mean,
    sampled_mean,
    why_heavy,
)
from langevin_bench.quantities.witnesses import fisher_lower_bound, in_batches, lower_bound, upper_bound
from langevin_bench.targets.structure import structure

SIGNED = ("mean", "mean_of", "bias_of")
_POWERS = {"w1": 1, "w2": 2, "w2_squared": 2}
_FORMULAS = {"mean": "x[0]", "variance": "x[0]**2", "sd": "x[0]**2", "second_moment": "sum(x**2)"}
_FORMULAS["second_moment_bias"] = _FORMULAS["second_moment"]
_REMEDY = "more `chains` in `settings` narrow the noise, but only an exact law closes the bracket"
_FILLING = "in the long run the chain may have polynomial tails, which no run is long enough to fill"
_BY_TAILS = "the tails of the law"


def given_survival(found: Measurement, name: str, case: Case) -> Measurement:
    """Among a transient chain's survivors, a distance or a spread is a lower bound on the chain's own."""
    if case.settings.get("given_survival"):
        return replace(found, method=f"{found.method.removesuffix(SURVIVAL)}{SURVIVAL}")
    doubt = (
        "the chain is transient, and this law is conditional on its survival; "
        "`settings: {given_survival: true}` takes that law"
    )
    is_bound = name not in (*SIGNED, "contraction_rate", "spectral_gap")
    return Measurement(found.low if is_bound else None, None, found.method, doubt)


def after_divergence(name: str, lost: int, chains: int) -> Measurement:
    """A diverged chain counts as infinitely far away: it can refute an upper bound, and confirms nothing."""
    doubt = f"{lost} of {chains} chains diverged"
    if name in SIGNED:
        return Measurement.unknown(doubt)
    least = Estimate(lost / chains, trials=chains) if name == "tv" else Estimate(math.inf)
    return Measurement(least, None, f"sampled; {doubt}", doubt)


class SampledLaws:
    """Any quantity of the law, at each of `steps`."""

    def __init__(self, case: Case, at: At, steps: Collection[float], start: Any) -> None:
        self.case, self.at, self.target = case, at, case.target
        self.ensemble = Ensemble(case, at, steps, start)

    def read(self, name: str, k: float) -> Measurement:
        try:
            return self._read(name, k)
        except UnsupportedError as reason:
            return Measurement.unknown(str(reason))

    def _read(self, name: str, k: float) -> Measurement:
        ensemble = self.ensemble
        if self.target.period and name not in ("mean_of", "bias_of"):
            return Measurement.unknown(f"no exact law applies, and {self.target.name} is on a circle")
        if (endless := self._by_tails(name, k)) is not None:
            return endless
        if obstacle := ensemble.obstacle(k):
            return Measurement.unknown(obstacle)
        draws = ensemble.draws(k)
        if lost := int((~np.isfinite(draws).all(axis=(1, 2))).sum()):
            return after_divergence(name, lost, len(draws))
        if math.isinf(k) and ensemble.memory:
            return Measurement.unknown(f"{ensemble.memory}; raise `settings.time`")
        if math.isinf(k) and math.isfinite(ensemble.orders(k)["chain"]):
            return self._while_filling(name)
        if name in _POWERS:
            found = self._wasserstein(name, k)
        else:
            found = self._moment(name, k) if name in (*_FORMULAS, *SIGNED) else self._divergence(name, k)
        if math.isinf(k):
            found = replace(found, doubt=found.doubt or ensemble.untried_starts)
        return given_survival(found, name, self.case) if ensemble.is_transient(k) else found

    def _while_filling(self, name: str) -> Measurement:
        """A polynomial tail fills at no exponential rate, so a run of any length is too light there."""
        if name not in ("second_moment", "variance", "sd"):
            return Measurement.unknown(_FILLING)
        return from_below(self._moment(name, math.inf), _FILLING)

    def _formula(self, name: str) -> Observable:
        return (
            Observable.of(_FORMULAS[name], self.target)
            if name in _FORMULAS
            else observable_of(self.case, self.at)
        )

    @functools.cached_property
    def _long_run(self) -> HeavyTails | None:
        return HeavyTails.of_long_run(self.target, self.ensemble.algorithm, self.at["h"])

    def _by_tails(self, name: str, k: float) -> Measurement | None:
        """What is infinite because the chain or the target lacks a moment, which no sample would show."""
        chain = self._long_run if math.isinf(k) else None
        if name in _POWERS and (chain or math.isfinite(k)):
            # After finitely many steps a chain has every moment. Two heavy laws may be a finite way apart.
            laws = (chain, HeavyTails.of_target(self.target))
            if sum(law is not None and law.order <= _POWERS[name] for law in laws) == 1:
                return infinite_mean(math.inf, _BY_TAILS)
        if chain is None or name not in (*_FORMULAS, *SIGNED):
            return None
        if (value := chain.infinite_mean(f := self._formula(name))) is None:
            return None
        found = infinite_mean(value, _BY_TAILS)
        return difference(found, target_mean(f)) if "bias" in name else found

    def _wasserstein(self, name: str, k: float) -> Measurement:
        x, draws, truth = self.ensemble.positions[k], self.ensemble.draws(k), self.ensemble.truth
        if draws.shape[1] > 1:
            low, high = pooled.bracket(name, draws[..., 0], coordinate_law(structure(self.target)).quantile)
            method = "sampled, from the quantiles of pooled draws"
        else:
            (low, below), (high, above) = (
                lower_bound(name, x, truth),
                upper_bound(name, x, self.ensemble.partners[k]),
            )
            method = f"sampled, between {below} and {above}"
        lengths = np.linalg.norm(np.concatenate([x, truth]) - truth.mean(axis=0), axis=1)
        doubt = why_heavy(lengths ** _POWERS[name], _POWERS[name], self.ensemble.orders(k))
        return from_below(Measurement(low, high, method, remedy=_REMEDY), doubt)

    def _divergence(self, name: str, k: float) -> Measurement:
        x, form = self.ensemble.positions[k], structure(self.target)
        if name == "fisher":
            if form.has_walls:
                return Measurement.unknown(
                    "no exact law applies, and the sampled bound needs a target without walls"
                )
            return Measurement(
                fisher_lower_bound(x, form.gradients(x)), None, "sampled, by Stein's identity", remedy=_REMEDY
            )
        low, below = lower_bound("tv" if name == "tv" else "kl", x, self.ensemble.truth)
        # KL is at least 2 TV^2, chi-squared 4 TV^2, and Renyi's divergence of order a < 1 is 2 a TV^2.
        factor = 2.0 if name == "chi_squared" else min(self.case.argument, 1.0) if name == "renyi" else 1.0
        scaled = Estimate.of_replicates(factor * np.array(low.replicates))
        return Measurement(scaled, None, f"sampled, by {below}", remedy=_REMEDY)

    def _moment(self, name: str, k: float) -> Measurement:
        f, draws = self._formula(name), self.ensemble.draws(k)
        values = f(draws)
        if name in ("variance", "sd"):
            found = Measurement.of(_spread(name, draws[..., 0]), "sampled")
        else:
            found = sampled_mean(values, "sampled")
        if found.noisy:
            power, nonnegative = self.ensemble.far_field.growth(f)
            found = from_below(
                found,
                why_heavy(values[:, -1], power, self.ensemble.orders(k)),
                nonnegative and values.min() >= 0,
            )
        if "bias" not in name:
            return found
        found = difference(found, target_mean(f))
        return found if name == "bias_of" else _absolute(found)


def _spread(name: str, draws: np.ndarray) -> Estimate:
    """Of draws (chain, draw). The variance of a batch's mean is added back, so the estimate is unbiased."""
    values = in_batches(lambda batch: batch.var() + batch.mean(axis=1).var(ddof=1) / len(batch), draws)
    sd = np.sqrt(values.mean())
    return Estimate.of_replicates((values / sd + sd) / 2 if name == "sd" and sd else values)


def _absolute(found: Measurement) -> Measurement:
    if found.kind != "exact" or found.low is None:
        return replace(found, high=None) if found.low else Measurement.unknown(found.doubt)
    sign = math.copysign(1, found.value)
    flipped = replace(
        found.low, value=abs(found.value), replicates=tuple(sign * v for v in found.low.replicates)
    )
    return Measurement.of(flipped, found.method)
