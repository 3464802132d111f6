"""A reference from the user's means and sds, and the comparison of draws with it.

The moments are tested against the reference that would otherwise be used: exact draws, or a short run of
Gibbs or NUTS, at a level of 1e-4. Chains that agree with each other but get no
certificate are taken to cover a quarter of the mass or more, so their mean square about a right mean is at
most four variances. Nothing tests the moments where the chains disagree, or above 4,096 dimensions without
exact draws, and the certificate then says so.

A sample seldom shows all the variance of a long tail. So variances may also differ by the factor by which the
share of the inner 99% of the draws falls short of that in a normal law.
"""

import math
from dataclasses import astuple, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from langevin_bench import metrics
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.references.record import (
    MARKOV_WORTH,
    REFUSAL_LEVEL,
    ContradictionError,
    Reference,
    ReferenceMoments,
    SuppliedCertificate,
)
from langevin_bench.targets import Target
from langevin_bench.targets.supplied import ASSUMED_COUNT, SuppliedMoments

_NORMAL_INNER_SHARE = 0.9155
_LEAST_COVERED, _AGREEING_RHAT = 0.25, 1.05


@dataclass(frozen=True, repr=False, kw_only=True)
class MomentReference(Reference):
    """A reference with no draws. Its moments are on the named scale, and `is_named` allows reading them."""

    given_sd: np.ndarray
    sd_stderr: np.ndarray
    is_named: bool

    has_draws = False

    def __repr__(self) -> str:
        return f"<Reference of moments: {self.certificate}>"

    def _checked(self) -> Reference:
        if not self.is_named:
            raise UnsupportedError("The supplied moments are of the named variables. Supply draws for this.")
        return self

    @property
    def draws(self) -> np.ndarray:
        raise UnsupportedError(
            "This needs reference draws, and the supplied reference has only means and sds. Supply "
            "reference.draws, or set the target's reference to null to have one made."
        )

    @property
    def sd(self) -> np.ndarray:
        self._checked()
        return self.given_sd

    def named(self, width: int) -> "MomentReference":
        """Readable, and with NaN for the entries from the last coordinate up to `width`."""
        rows = [*astuple(self.unchecked_moments), self.given_sd, self.sd_stderr]
        *moments, sd, error = np.pad(rows, [(0, 0), (0, width - len(self.given_sd))], constant_values=np.nan)
        return replace(
            self, unchecked_moments=ReferenceMoments(*moments), given_sd=sd, sd_stderr=error, is_named=True
        )


class MomentGaps(NamedTuple):
    """Each is (2, coordinate): the draws' mean minus the reference's, and likewise the sd, in sds.

    The p-values allow for the number of tests. `slack` is the factor that a long tail allows in each sd.
    """

    gap: np.ndarray
    stderr: np.ndarray
    p_value: np.ndarray
    slack: np.ndarray

    def in_words(self, names: tuple[str, ...]) -> str:
        """The clearest."""
        row, column = min(
            np.ndindex(self.gap.shape),
            key=lambda at: (self.p_value[at], -abs(self.gap[at] / self.stderr[at])),
        )
        if row:
            return f"the sd of {names[column]} is off by {self.gap[row, column]:+.1%}"
        return f"the mean of {names[column]} is off by {self.gap[row, column]:+.2g} sd"


@np.errstate(all="ignore")
def moment_gaps(
    found: MomentReference, chains: np.ndarray, weights: Any = 1.0, worth: float = 1.0
) -> MomentGaps:
    """For chains (chain, draw, coordinate). `worth` discounts draws whose order was lost."""
    weights = np.broadcast_to(weights, chains.shape[:2])[..., None]
    weights = weights / weights.mean()
    z = (chains - found.mean) / found.sd
    shift = (weights * z).mean(axis=(0, 1))
    squares = (z - shift) ** 2
    variance = (weights * squares).mean(axis=(0, 1))
    ratio, count = np.sqrt(variance), z[..., 0].size
    terms = (z - shift) / ratio, (squares / variance - 1) / 2
    noise = np.array([metrics.mean_stderr(np.nan_to_num(weights * term)) for term in terms]) / math.sqrt(
        worth
    )
    # A sample that falls short has a small error too, so the larger sd serves both.
    own = noise * np.maximum(ratio, 1)
    stderr = np.hypot(own, np.array([found.mean_stderr, found.sd_stderr]) / found.sd)
    inner = (weights * squares * (squares <= np.quantile(squares, 0.99, axis=(0, 1)))).mean(axis=(0, 1))
    slack = np.sqrt(np.maximum(_NORMAL_INNER_SHARE * variance / inner, 1))
    excess = np.maximum(np.maximum(ratio / slack - 1, 1 - ratio * slack), 0)
    # An ESS is about as noisy as a variance from a quarter of the effective draws.
    degrees = np.minimum(np.array([term.var(axis=(0, 1)) for term in terms]) / noise**2, count) / 4
    p_value = 2 * stdtr(degrees * (stderr / own) ** 4, -np.array([np.abs(shift), excess]) / stderr)
    adjusted = np.minimum(p_value.size * np.nan_to_num(p_value, nan=1), 1)
    return MomentGaps(np.array([shift, ratio - 1]), stderr, adjusted, slack)


def quantile_gaps(chains: np.ndarray, exact: np.ndarray, worth: float) -> MomentGaps:
    """`moment_gaps` of the chains' normal scores among `exact` draws, which have moments under any tail."""
    count, dim = exact.shape
    ranks = [np.searchsorted(np.sort(exact[:, i]), chains[..., i]) for i in range(dim)]
    scores = ndtri((np.stack(ranks, axis=-1) + 0.5) / (count + 1))
    zero, one = np.zeros(dim), np.ones(dim)
    normal = SuppliedMoments(zero, one, one / math.sqrt(count), None, zero, zero, error_is_assumed=False)
    return moment_gaps(_with_errors(normal, None), scores, worth=worth)


def reference_from_moments(target: Target, given: SuppliedMoments, own: Reference | None) -> MomentReference:
    """`own` is a computed reference. Moments that contradict it raise ContradictionError."""
    draws = np.empty(0) if own is None else target.to_named_scale(own.unchecked_draws)
    found = _with_errors(given, draws if own and own.certified else None)
    assumed = f", taken to be as precise as {ASSUMED_COUNT:,} independent draws" * given.error_is_assumed
    measured, outcome = (
        {},
        "No certified run of the target was at hand, so they could not be tested against U",
    )
    if own and own.certified:
        measured, outcome = {"p_value": _tested(found, own, draws, target)}, "They passed the test against U"
    elif own and own.certificate.measured.get("rhat", 1) < _AGREEING_RHAT:
        _require_room(found, draws, target.coordinates)
        outcome = "No run of the target could be certified, so only a gross error in them would have shown"
    account = f"means and sds{assumed}. What needs reference draws, such as distances, is left out. {outcome}"
    certificate = SuppliedCertificate("supplied moments", measured, account=account)
    return replace(found, certificate=certificate, is_named=not target.is_transformed)


def _with_errors(given: SuppliedMoments, draws: np.ndarray | None) -> MomentReference:
    """The error of an sd follows from that of the mean, given the kurtosis. Rounding errors are uniform."""
    mean, sd, sd_stderr = given.mean, given.sd, given.sd_stderr
    if sd_stderr is None:
        kurtosis = (
            3 if draws is None else (((draws - draws.mean(axis=0)) / draws.std(axis=0)) ** 4).mean(axis=0)
        )
        sd_stderr = given.mean_stderr * np.sqrt(kurtosis - 1) / 2
    mean_stderr = np.hypot(given.mean_stderr, given.mean_rounding / math.sqrt(3))
    sd_stderr = np.hypot(sd_stderr, given.sd_rounding / math.sqrt(3))
    # The two errors may be correlated, so they add.
    second_stderr = 2 * (np.abs(mean) * mean_stderr + sd * sd_stderr)
    return MomentReference(
        SuppliedCertificate("supplied moments"),
        np.empty((0, len(mean))),
        ReferenceMoments(mean, mean**2 + sd**2, mean_stderr, second_stderr),
        exact=False,
        given_sd=sd,
        sd_stderr=sd_stderr,
        is_named=True,
    )


def _tested(found: MomentReference, own: Reference, draws: np.ndarray, target: Target) -> float:
    for column in np.flatnonzero(~np.isfinite(own.second_moment)):
        raise ContradictionError(
            f"The supplied moments contradict U, under which {target.sampled_coordinates[column]} has no "
            "finite sd. Supply draws."
        )
    gaps = moment_gaps(found, draws[None], worth=1 if own.exact else MARKOV_WORTH)
    if (p_value := float(gaps.p_value.min())) < REFUSAL_LEVEL:
        raise ContradictionError(
            f"The supplied moments contradict U: in the target's own draws ({own.method}), "
            f"{gaps.in_words(target.coordinates)}. {_ADVICE}"
        )
    return p_value


def _require_room(found: MomentReference, draws: np.ndarray, names: tuple[str, ...]) -> None:
    """The outer 1% count as 0, so that a chance visit to a tail refuses nothing."""
    squares = ((draws - found.mean) / (found.sd + 4 * np.hypot(found.mean_stderr, found.sd_stderr))) ** 2
    spread = (squares * (squares <= np.quantile(squares, 0.99, axis=0))).mean(axis=0)
    if spread.max() > 1 / _LEAST_COVERED:
        raise ContradictionError(
            f"The supplied moments contradict U: in Metropolised chains, {names[spread.argmax()]} typically "
            f"lies {math.sqrt(spread.max()):.3g} of their sds from their mean. {_ADVICE}"
        )


_ADVICE = (
    "Check their order, their scale and the model. If they are rough, give more digits, or say how rough "
    "with reference.count or reference.mean_stderr. Under very heavy tails a sample's sd can be far off, so "
    "supply the draws."
)
