"""The reference for a diagnosis is sized to be quick.

An exact reference has 2^19 / dim draws, but 8,192 to 65,536; above 1,024 dimensions it has 2^23 / dim, and at
least 512. Markov chains give 8,192. NUTS, and Gibbs above 64 dimensions, give only 1,536 for `anneal` and for
a `run` whose algorithms are all Metropolised. Those resolve an sd to about 16%, however long the run is.

Distances use up to 8,192 of the draws, or 32,768 in one dimension. Each seed meets its own share, and its
chains are thinned evenly to fit. The floor is that of an exact sample as large as the ESS of the thinned
draws. Above one dimension, samples of over 128 points are compared along 32 lines, so W1 and W2 are lower
bounds.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from langevin_bench import metrics
from langevin_bench.core.allowance import QUICK_READING, Allowance, WouldRead, limited_to
from langevin_bench.core.errors import InputError
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.goodness_of_fit import FitTests, GoodnessOfFit
from langevin_bench.diagnosis.moment_fit import moment_tests
from langevin_bench.io.draws import Draws
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.quantities.reference_scorer import ReferenceScorer
from langevin_bench.references import Reference, has_exact_draws
from langevin_bench.references.absolute_model import find_absolute_model
from langevin_bench.references.named import on_named_scale, selected
from langevin_bench.references.record import ReferenceMoments
from langevin_bench.references.supplied_moments import MomentReference
from langevin_bench.targets import Target
from langevin_bench.targets.marginal import MarginalTarget
from langevin_bench.targets.structure import structure

_LACKING = "Only the diagnostics that need no reference are reported."


@dataclass(frozen=True)
class ReferenceComparison:
    """`truth` is None without a certified reference. `statement` says which it is, and why."""

    target: Target
    truth: Reference | None
    statement: str

    @classmethod
    def of(cls, target: Target, wanted: bool | None = True, unbiased: bool = False) -> "ReferenceComparison":
        """`unbiased` says that no sampler to be compared has a step bias, so a coarser reference will do.

        With `wanted` None, none is made where the search for hidden modes alone would take minutes.
        """
        if wanted is False:
            return cls(target, None, f"No reference was made (reference=false). {_LACKING}")
        try:
            with progress_bar(f"Reference for {target.label}", 1, shown=True):
                if target.reference is None and (assumption := _assumption(target, wanted)):
                    return cls(target, None, f"There is no certified reference. {assumption} {_LACKING}")
                found = shared_reference(target, reference_size(target, unbiased))
        except WouldRead:
            cause = "as hundreds of terms of U could each hide a mode, and a search for them can take minutes"
            remedy = "Add reference=true for one."
            return cls(target, None, f"No reference was made, {cause}. {remedy} {_LACKING}")
        except InputError as error:
            if target.has_supplied_reference:
                raise
            return cls(target, None, f"There is no certified reference. {error} {_LACKING}")
        if not found.certified:
            reasons = " ".join(found.certificate.failures)
            return cls(target, None, f"There is no certified reference. {reasons} {_LACKING}")
        return cls(target, found, f"The reference is {found.certificate}.")

    def narrowed_to(self, marginal: Target) -> "ReferenceComparison":
        """For draws of only some of the target's variables and deterministic sites, or of the target."""
        if not isinstance(marginal, MarginalTarget):
            return self
        truth = self.reported and selected(self.reported, marginal.columns)
        if truth is not None and not truth.has_draws and np.isnan(truth.mean).any():
            cause = "The supplied moments leave out the deterministic sites. Supply draws to score those."
            return ReferenceComparison(marginal, None, f"{cause} {_LACKING}")
        return ReferenceComparison(marginal, truth, self.statement)

    @property
    def has_draws(self) -> bool:
        """Whether there is a reference, and of more than moments."""
        return self.truth is not None and self.truth.has_draws

    @cached_property
    def on_file_scale(self) -> Reference | None:
        """The reference of a model of data, in the units of its table."""
        if (truth := self.truth) is None or not truth.has_draws or (model := self.target.model) is None:
            return None
        draws, mean = model.to_file_scale(truth.draws), model.to_file_scale(truth.mean)
        error = draws.std(axis=0) * np.max(truth.mean_stderr / truth.sd)
        moments = ReferenceMoments(mean, draws.var(axis=0) + mean**2, error, np.full_like(mean, np.nan))
        return replace(truth, unchecked_draws=draws, unchecked_moments=moments)

    @cached_property
    def reported(self) -> Reference | None:
        """The reference on the named scale, with a column for each of the `reported_coordinates`."""
        return self.truth and on_named_scale(self.truth, self.target, derived=True)

    def test(self, chains: np.ndarray, weights: np.ndarray) -> FitTests | None:
        """The tests of finite chains, (chain, draw, dim). None without a reference, or without any weight."""
        if self.truth is None or not weights.any():
            return None
        if isinstance(self.truth, MomentReference):
            named = self.truth.named(len(self.target.coordinates))
            return moment_tests(self.target, named, chains, weights)
        return self._goodness_of_fit.test(chains, weights)

    def distances(self, draws: Draws) -> dict[str, pd.DataFrame]:
        """Each metric over seeds (`distances`) and for each (`seeds`), with floors that allow for the ESS."""
        if not self.has_draws:
            return {}
        shape = len(draws.seeds), -1
        values = self.target.to_named_scale(draws.values.reshape(*shape, *draws.values.shape[1:]))
        weights = np.broadcast_to(draws.weight, draws.values.shape[:2]).reshape(values.shape[:3])
        tables = self._scorer.score_chains(values, weights, draws.diverged.reshape(shape), draws.seeds)
        if not tables:
            return {}
        return {
            "distances": tables["summary"].assign(stuck_share=draws.stuck.mean()),
            "seeds": tables["seeds"],
        }

    def weighted_distances(self, points: np.ndarray, weights: np.ndarray, worth: float) -> pd.DataFrame:
        """Each metric of weighted points, (n, dim), which count for `worth` times their weights' ESS."""
        points = self.target.to_named_scale(points)
        if not self.has_draws or (scores := self._scorer.score_points(points, weights, worth)) is None:
            return pd.DataFrame()
        table = pd.DataFrame(scores.summary).drop(columns=["sd", "stderr", "seeds", "diverged_share"])
        count = len(self._scorer.fitted(points))
        return table.rename(columns={"mean": "value"}).assign(
            points=count, effective_size=scores.by_seed[0].effective_size
        )

    def ensemble_w1(self, points: np.ndarray) -> metrics.Summary:
        """W1 of at least two independent points, (n, dim)."""
        scores = self._scorer.score_points(self.target.to_named_scale(points), metrics=["w1"])
        assert scores is not None
        return scores["w1"]

    @cached_property
    def _scorer(self) -> ReferenceScorer:
        assert self.truth is not None
        return ReferenceScorer.named(self.truth, self.target, 32_768 if self.target.dim == 1 else 8192)

    @cached_property
    def _goodness_of_fit(self) -> GoodnessOfFit:
        assert self.truth is not None
        return GoodnessOfFit.of(self.target, self.truth)


def _assumption(target: Target, wanted: bool | None) -> str | None:
    """What keeps any reference from being certified, which is known before a chain is run."""
    with limited_to(Allowance(reading=math.inf if wanted else QUICK_READING)):
        return structure(target).assumption


@in_float64
def reference_size(target: Target, unbiased: bool = False) -> int:
    """It takes 8,192 draws from Markov chains to show a variance that is 20% off."""
    if has_exact_draws(target):
        return int(np.clip(2**19 // target.dim, np.clip(2**23 // target.dim, 512, 8192), 65_536))
    return 1536 if unbiased and not has_quick_reference(target) else 8192


@in_float64
def has_quick_reference(target: Target) -> bool:
    """One that comes with the target, exact draws or a small Gibbs sampler, which take seconds at most."""
    return (
        target.reference is not None
        or has_exact_draws(target)
        or (target.dim <= 64 and find_absolute_model(structure(target)) is not None)
    )
