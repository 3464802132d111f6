"""Draws are tested against a reference, at a known rate of false alarms.

Each value is replaced by 14 bounded scores of its rank among the reference's values:

- for location and spread, the normal score of the rank, cut off at 2.5, and its square;
- for shape, cos(k pi u) at the rank's quantile u, for k = 3 to 6;
- for each tail, whether the value is in the outer 1.2%, 0.4%, 0.13% and 0.04%.

A failed test gives `unmixed` and not `biased` if all of these hold. The reference has a tail that is heavier
than an exponential one, or a small far mode. The draws are autocorrelated in a tail, and have too much mass
in none. No test fails once the outer 4% at each end is left out. That is because a correct sampler with
short moves seldom reaches such a tail, so most of its runs have too little mass there.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from langevin_bench.core.estimate import quantile
from langevin_bench.diagnosis.projections import Projections
from langevin_bench.metrics.rank_tests import ASPECTS, IS_TAIL, LOCATION, SPREAD, RankedReference, ScoreGaps
from langevin_bench.references import Reference
from langevin_bench.references.record import MARKOV_WORTH
from langevin_bench.targets import Target

LEVEL = 0.001
"""The chance that right draws fail any of the tests."""

_IMPORTANCE_DRAWS = 256


@dataclass(frozen=True)
class FitTests:
    """`p_value` allows for the number of tests, and `table` has a row for each function.

    `differences` words the clearest failures. `resolution` is the error of a mean and of an sd, in sds, that
    would show half of the time in a normal law, along the worst coordinate or axis. `slow_tails` says that
    chains of the right law could have made the differences, by visiting a long tail seldom and for long.
    """

    p_value: float
    table: pd.DataFrame
    differences: list[str]
    resolution: tuple[float, float]
    slow_tails: bool
    scope: str = "in a coordinate, along a principal axis or in U"


class GoodnessOfFit:
    """From reference draws in random order, (n, dim), each of which is worth `worth` independent ones."""

    def __init__(self, target: Target, draws: np.ndarray, worth: float = 1.0) -> None:
        fitting, self._held_out = np.split(draws, [min(max(512, 16 * target.dim), len(draws) // 4)])
        self.projections = Projections.fitted(target, fitting)
        self._values = self.projections.values(self._held_out)
        self._ranked = RankedReference.of(self._values, worth * len(self._held_out))
        self._u = sum(self.projections.axes.shape)  # The row of U, after the coordinates and the axes.

    @classmethod
    def of(cls, target: Target, truth: Reference) -> "GoodnessOfFit":
        return cls(target, truth.draws, 1 if truth.exact else MARKOV_WORTH)

    def test(self, chains: np.ndarray, weights: np.ndarray) -> FitTests:
        """Finite draws (chain, draw, dim), with weights that broadcast to (chain, draw)."""
        weights = np.broadcast_to(weights, chains.shape[:2])
        weights = weights / weights.sum()
        values = self.projections.values(chains.reshape(-1, chains.shape[-1]))
        by_chain = values.reshape(len(values), *weights.shape)
        gaps = self._ranked.compare(by_chain, weights)
        count = gaps.p_value.size + 1
        adjusted = np.minimum(count * gaps.p_value, 1)
        has_potential = self.projections.has_potential
        strays = min(count * self._strays_p_value(values, weights.ravel()), 1) if has_potential else 1
        differences = list(self._differences(gaps, adjusted, values, weights.ravel()))
        if strays < LEVEL and not differences:
            highest = values[self._u, weights.ravel() > 0].max()
            differences = [
                f"some draws lie where the target has next to no mass: U reaches {highest:.6g} on them, and "
                f"{self._values[self._u].max():.6g} on the reference"
            ]
        linear = gaps.normal_stderr[: self._u].max(axis=0) * quantile(LEVEL / count)
        p_value = min(float(adjusted.min()), strays)
        slow_tails = (
            p_value < LEVEL <= strays
            and self._may_linger(gaps, adjusted)
            and count * self._ranked.compare(by_chain, weights, bulk=True).p_value.min() >= LEVEL
        )
        fit = FitTests(p_value, self._table(gaps, adjusted), differences, tuple(linear.tolist()), slow_tails)
        return fit if has_potential else replace(fit, scope="in the file's variables, or along their axes")

    def _may_linger(self, gaps: ScoreGaps, adjusted: np.ndarray) -> bool:
        """In a tail heavier than an exponential one, a local chain's rare long visits hold most of the mass.

        A run without such a visit has too little there, and nothing in it shows how large its error is.
        """
        too_much = (adjusted < LEVEL) & (gaps.gap > 0)
        return bool(
            self._ranked.has_long_tail[: self._u].any()
            and gaps.time[:, IS_TAIL].max() > 2
            and not too_much[:, IS_TAIL].any()
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def _table(self, gaps: ScoreGaps, adjusted: np.ndarray) -> pd.DataFrame:
        z = np.nan_to_num(gaps.gap / gaps.stderr)
        columns = {"function": self.projections.names, "kind": self.projections.kinds}
        for aspect in dict.fromkeys(ASPECTS):
            own = z[:, aspect == ASPECTS]
            columns[f"{aspect.replace(' ', '_')}_z"] = own[np.arange(len(z)), np.abs(own).argmax(axis=1)]
        return pd.DataFrame(columns | {"p_value": adjusted.min(axis=1)})

    def _differences(
        self, gaps: ScoreGaps, adjusted: np.ndarray, values: np.ndarray, weights: np.ndarray
    ) -> Iterator[str]:
        """The clearest function of each kind that fails. A slope is named only where nothing plainer is."""
        least, kinds = adjusted.min(axis=1), self.projections.kinds
        clarity = np.abs(gaps.gap / np.maximum(gaps.stderr, 1e-300)).max(axis=1)
        failing = [np.flatnonzero((least < LEVEL) & (kinds == kind)) for kind in dict.fromkeys(kinds)]
        clearest = [rows[clarity[rows].argmax()] for rows in failing if len(rows)]
        for row in [row for row in clearest if kinds[row] != "slope"] or clearest:
            name, worst = self.projections.names[row], adjusted[row].argmin()
            mean, sd = _winsorised_moments(self.projections.as_named(values, row), weights)
            expected_mean, expected_sd = _winsorised_moments(
                self.projections.as_named(self._values, row), None
            )
            if adjusted[row, [LOCATION, SPREAD]].min() < LEVEL and math.isfinite(sd) and expected_sd:
                shift, stretch = (mean - expected_mean) / expected_sd, sd / expected_sd - 1
                if abs(shift) > abs(stretch):
                    yield f"the mean of {name} is off by {shift:+.2g} sd"
                else:
                    yield f"the sd of {name} is off by {stretch:+.1%}"
            elif ASPECTS[worst].endswith("tail"):
                amount = "much" if gaps.gap[row, worst] > 0 else "little"
                yield f"{name} has too {amount} mass in its {ASPECTS[worst]}"
            else:
                yield f"the law of {name} has another shape"

    @np.errstate(all="ignore")
    def _strays_p_value(self, values: np.ndarray, weights: np.ndarray) -> float:
        """Ranks hide a few draws that are far too far out, though those ruin a mean.

        For any density q, the target's mean of q exp(U) Z is at most 1, however the draws are correlated. So
        by Markov's inequality it is above 1 / p with probability p at most, with Z estimated without bias.
        """
        potentials, dim = values[self._u], self.projections.target.dim
        inside = np.isfinite(potentials) & (weights > 0)
        # A draw that was rounded on its way to a file can be just outside a wall.
        outside, seen = values[:dim, ~inside & (weights > 0)], self._values[:dim]
        if (
            outside.size
            and ((seen.min(axis=1) - 0.1 > outside.T) | (seen.max(axis=1) + 0.1 < outside.T)).any()
        ):
            return 0.0
        terms = (self._log_cauchy(values) + potentials + np.log(weights))[inside]
        return float(np.exp(-logsumexp(terms) - self._log_z))

    @functools.cached_property
    @np.errstate(all="ignore")
    def _log_z(self) -> float:
        """By importance sampling from q. On a circle, only the turn around the centre counts."""
        projections, target = self.projections, self.projections.target
        normals = np.random.default_rng([*b"cauchy"]).standard_normal((target.dim + 1, _IMPORTANCE_DRAWS))
        points = projections.position(normals[1:] / normals[0])
        values = projections.values(points)
        terms = -values[self._u] - self._log_cauchy(values)
        within = (np.abs(points - projections.centre) < (target.period or math.inf) / 2).all(axis=1)
        return float(logsumexp(terms[within & np.isfinite(terms)]) - math.log(_IMPORTANCE_DRAWS))

    def _log_cauchy(self, values: np.ndarray) -> np.ndarray:
        """log q, for the Cauchy law with the reference's centre and axes."""
        whitened = self.projections.whitened(values)
        power = (len(whitened) + 1) / 2
        squares = np.minimum(np.einsum("ij,ij->j", whitened, whitened), np.finfo(float).max)
        return (
            math.lgamma(power) - self.projections.log_volume - power * (math.log(math.pi) + np.log1p(squares))
        )


@np.errstate(all="ignore")
def _winsorised_moments(values: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    """The mean and sd, with the outer 0.5% at each end moved in, so that they exist under any tail."""
    clipped = np.clip(values, *np.quantile(values, [0.005, 0.995], weights=weights, method="inverted_cdf"))
    mean = np.average(clipped, weights=weights)
    return float(mean), math.sqrt(np.average((clipped - mean) ** 2, weights=weights))
