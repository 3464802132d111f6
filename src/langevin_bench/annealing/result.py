"""What a run of annealing produced."""

from dataclasses import dataclass, replace

import numpy as np

from langevin_bench.annealing.schedules import Plan
from langevin_bench.annealing.weights import normalised, weight_ess
from langevin_bench.core.estimate import Estimate
from langevin_bench.targets import Target


@dataclass(frozen=True)
class Flag:
    """A reason not to believe log Z or its error. `levels` is the first and last level at fault."""

    kind: str
    message: str
    levels: tuple[int, int] | None = None

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, repr=False)
class Sandwich:
    """E log W <= log Z <= E log W_rev, from the run itself and a reverse run from draws of the target."""

    lower: Estimate
    upper: Estimate
    reverse_log_weights: np.ndarray
    """log W_rev, on the scale of log Z: 1 / W_rev has mean 1 / Z."""
    increment_variance: np.ndarray
    """That of the reverse run, at each level."""
    unseen: int
    """Reverse paths heavier than every forward one. Their share estimates the share of Z that was missed."""

    def __repr__(self) -> str:
        return f"{self.lower} <= log Z <= {self.upper}"


@dataclass(frozen=True, repr=False)
class Annealed:
    """One run of `anneal`. Read `flags` first: it is empty when no check failed."""

    log_z: Estimate
    """The log of the integral of exp(-U). Its exponential is unbiased."""
    log_evidence: Estimate | None
    """log Z with the constants of the likelihood and the prior, for a model of data with a proper prior."""
    samples: np.ndarray
    """(particles, dim), all finite. A diverged particle has weight 0."""
    log_weights: np.ndarray
    """(particles,). The mean of their exponentials is the estimate of Z."""
    ancestor_ess: float
    """The ESS of the first particles, each weighing as much as its descendants. Without resampling, `ess`."""
    pareto_k: float
    """The tail shape of those same weights."""
    level_ess: np.ndarray
    """The weights' ESS after each level, before any resampling: (levels,)."""
    increment_variance: np.ndarray
    """The weighted variance of what each level adds to the log weights: (levels,)."""
    acceptance_rate: np.ndarray
    """The weighted share of proposals accepted at each level; 1 without Metropolis."""
    resampled: np.ndarray
    """Whether each level ended in resampling."""
    diverged: int
    """Unadjusted particles that ran away or met a U that is not finite. They count in the mean, as 0."""
    outside: int
    """Particles of weight 0 because they began, or under a constraint ended, where the target has no mass."""
    plan: Plan
    """The levels, step sizes and moves of the run."""
    seed: int
    label: str
    oracle_calls: int
    """Of the run itself. A random walk's calls are to U, and all others to its gradient."""
    pilot_oracle_calls: int
    """Of the pilot runs. The search for modes and the jumps of the checks are not counted."""
    reverse_oracle_calls: int = 0
    """Of the reverse run."""
    sandwich: Sandwich | None = None
    """Estimates of a lower and an upper bound on log Z, the second from up to 1,024 reverse paths. With
    resampling, the lower one is `log_z`.
    """
    known_log_z: Estimate | None = None
    """From a closed form or quadrature, where there is one. It is only compared with."""
    modes: np.ndarray | None = None
    """The centres, (count, dim), of the modes that the samples were checked against; None with no search."""
    fitted_start: bool = False
    """Whether the start was fitted to those modes, as a pilot run from N(0, I) fell short."""
    flags: tuple[Flag, ...] = ()
    """Reasons not to believe log Z or its error."""

    def on_named_scale(self, target: Target) -> "Annealed":
        """With its points as values of the target's variables. One that ran away is kept finite."""
        modes = None if self.modes is None else target.to_named_scale(self.modes)
        return replace(self, samples=np.nan_to_num(target.to_named_scale(self.samples)), modes=modes)

    @property
    def weights(self) -> np.ndarray:
        """Weights that sum to 1, as the metrics take them."""
        return normalised(self.log_weights)

    @property
    def ess(self) -> float:
        """The weights' ESS, (sum W)^2 / sum W^2. It is not the autocorrelation ESS of a chain."""
        return weight_ess(self.weights)

    @property
    def notes(self) -> list[str]:
        """What the start was, and what was checked in place of a reverse run from draws of the target."""
        notes = ["N(0, I) did not reach all of the target, so the start was fitted to its modes."]
        notes *= self.fitted_start
        if self.sandwich:
            return notes
        if self.modes is None:
            return [*notes, "With no reference draws and no search for modes, a missed mode would not show."]
        found = f"{len(self.modes)} mode{'s' * (len(self.modes) > 1)}"
        return [*notes, f"Checked against the {found} that a search found. Any other would not show."]

    def __repr__(self) -> str:
        lines = [
            f"{self.label}: {len(self.samples):,} particles, "
            f"{self.plan.levels:,} levels of {self.plan.moves} moves",
            f"log Z = {self.log_z}, weight ESS {self.ess:,.0f}, Pareto k {self.pareto_k:.2f}",
            *([f"log evidence = {self.log_evidence}"] if self.log_evidence else []),
            *([repr(self.sandwich)] if self.sandwich else []),
            *self.notes,
            *(f"Flagged: {flag}" for flag in self.flags),
        ]
        return "\n".join(lines)
