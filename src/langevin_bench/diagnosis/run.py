"""A user's sweep of algorithms over targets: checked as a whole, then sampled and assessed pair by pair."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from langevin_bench.config.algorithm import build_algorithm
from langevin_bench.config.compose import Config, compose
from langevin_bench.config.target import build_target
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.diagnosis.assessment import Assessment, assess, plotted_coordinates
from langevin_bench.diagnosis.background import comparison_under_way
from langevin_bench.diagnosis.comparison import ReferenceComparison
from langevin_bench.diagnosis.prox_accuracy import has_inexact_prox, prox_accuracy, prox_notes
from langevin_bench.diagnosis.run_length import Length
from langevin_bench.diagnosis.sampler import Sampler
from langevin_bench.diagnosis.settings import RunSettings
from langevin_bench.diagnosis.verdict import DRAWS_FOR_RHAT
from langevin_bench.diagnosis.whole_run import require_settings, whole_draws
from langevin_bench.io.draws import Draws
from langevin_bench.kernels import Algorithm
from langevin_bench.sampling import Run
from langevin_bench.sampling.device import require_memory
from langevin_bench.sampling.named import sampled_start
from langevin_bench.sampling.preconditioned import preconditioned
from langevin_bench.sampling.whitening import Whitening
from langevin_bench.targets import Target
from langevin_bench.targets.integrability import require_finite_integral
from langevin_bench.targets.structure import structure

# Metropolised, so free of discretisation bias. The first that can serve a target is its default.
_DEFAULT_ALGORITHMS = ("hmc", "prox_mala", "random_walk")
_ANY_STEP = 1e-3


class _Sampled(NamedTuple):
    """One step size's row of a finished run."""

    sampler: Sampler
    run: Run
    length: Length
    capped: bool = False
    row: int = 0

    def notes(self) -> list[str]:
        notes, draws = list(self.sampler.notes), len(self.run.draw_iterations)
        if self.sampler.settings.thin is None and draws < min(DRAWS_FOR_RHAT, self.length.kept):
            notes.append(f"To save memory, only {draws} draws of each chain are kept.")
        return notes + prox_notes(self.prox_accuracy(), self.sampler.algorithm.scheme.adjusted)

    def prox_accuracy(self) -> dict[str, float]:
        target, h = self.sampler.target, self.run.step_sizes[self.row]
        if self.sampler.whitening is not None or not has_inexact_prox(target):
            return {}
        return prox_accuracy(self.sampler.algorithm.kernel(target, h), self.run.final[self.row, :, 0])

    def facts(self) -> dict[str, Any]:
        run, row, algorithm = self.run, self.row, self.sampler.algorithm
        metropolis = algorithm.scheme.adjusted
        return {
            **self.length._asdict(),
            "precondition": self.sampler.whitening is not None,
            "step_tuned": self.sampler.settings.step_sizes is None,
            "metropolis": metropolis,
            "control": algorithm.control,
            "acceptance_rate": run.acceptance_rate[row].mean() if metropolis else np.nan,
            "invalid_proposals": run.invalid_proposals[row].sum(),
            "largest_drift": run.largest_drift[row].max(),
            "oracle_calls": run.oracle_calls[row].sum(),
            "pilot_oracle_calls": self.sampler.pilot_calls,
            "hit_cap": self.capped,
            **self.prox_accuracy(),
        }


@dataclass(frozen=True)
class PlannedRun:
    """One algorithm on one target. With `lengthen`, a warm-up may add to HMC's stages."""

    target: Target
    algorithm: Algorithm
    config: Config
    settings: RunSettings
    lengthen: bool = False

    @classmethod
    def default(cls, target: Target, settings: RunSettings) -> "PlannedRun":
        """What runs when no algorithm is named: preconditioned HMC, wherever it can."""
        hmc, config = default_algorithm(target, ["hmc"])
        # Steps are in the target's own units, and checkpoints follow the chains from their very start.
        given = settings.precondition, settings.step_sizes, settings.checkpoints
        if settings.precondition or (given == (None, None, None) and _can_precondition(hmc, target)):
            return cls(target, hmc, config, settings.model_copy(update={"precondition": True}), lengthen=True)
        return cls(target, *default_algorithm(target, _DEFAULT_ALGORITHMS), settings)

    def check(self) -> int:
        """Refuse what cannot run. Returns how many numbers its draws can come to."""
        target, settings, algorithm, whitening = self.target, self.settings, self.algorithm, None
        if algorithm.sampler is not None:
            return require_settings(target, algorithm, settings)
        if settings.precondition:
            if settings.checkpoints is not None:
                raise InputError(
                    "`checkpoints` follow the chains from their start, and with precondition=true a warm-up "
                    "has already taken them to the target. Leave out one of the two."
                )
            algorithm = preconditioned(algorithm, target)
            whitening = Whitening(np.zeros(target.dim), np.ones(target.dim))
        step_sizes = settings.step_sizes or [_ANY_STEP]
        sampler = Sampler(target, algorithm, settings, step_sizes, settings.start, whitening=whitening)
        sampler.batch(step_sizes, sampler.rule.first())
        return len(step_sizes) * len(settings.seeds) * settings.chains * sampler.rule.most_draws * target.dim

    def cases(
        self, wait_for_comparison: Callable[[], ReferenceComparison], plotted: int
    ) -> Iterator[Assessment]:
        """A case for each step size. `plotted` coordinates get curves to plot."""
        if self.algorithm.sampler is not None:
            draws, facts = whole_draws(self.target, self.algorithm, self.settings)
            own: dict[str, Any] = {"algorithm": self.algorithm.name, "step_size": np.nan}
            yield assess(wait_for_comparison(), draws, own, self.algorithm.label, facts, (), plotted)
            return
        for sampled in self._sampled():
            sampler, run, row = sampled.sampler, sampled.run, sampled.row
            comparison = wait_for_comparison()
            h = float(run.step_sizes[row])
            names = {"algorithm": sampler.algorithm.name, "step_size": h}
            label = f"{sampler.algorithm.label}, h = {h:g}"
            offer = functools.partial(self._offer, sampler)
            case = assess(
                comparison,
                Draws.of_run(run, row),
                names,
                label,
                sampled.facts(),
                sampled.notes(),
                plotted,
                offer,
            )
            if run.checkpoints.size:
                case.add("checkpoints", _checkpoints(comparison, run, row))
            yield case

    def _offer(self, sampler: Sampler, name: str) -> bool:
        if name == "anneal":
            return not structure(self.target).convex
        if name == "precondition":
            hmc = build_algorithm(compose("algorithm", "hmc"))
            return sampler.whitening is None and _can_precondition(hmc, self.target)
        return name != self.config.path.stem and _serves(
            build_algorithm(compose("algorithm", name)), self.target
        )

    def _sampled(self) -> Iterator[_Sampled]:
        target, settings = self.target, self.settings
        if settings.precondition:
            sampler = Sampler.warmed_up(
                target, preconditioned(self.algorithm, target), settings, self.lengthen
            )
        else:
            sampler = Sampler.as_written(target, self.algorithm, settings)
        if settings.steps is None:
            yield from (_Sampled(sampler, *sampler.until_mixed(h)) for h in sampler.step_sizes)
            return
        run = sampler.run(sampler.step_sizes, length := sampler.rule.first())
        yield from (_Sampled(sampler, run, length, row=row) for row in range(len(sampler.step_sizes)))


class Skips(list[dict[str, str]]):
    """The pairs of a sweep that cannot run, with the reasons."""

    @contextlib.contextmanager
    def noting(self, target: Target, algorithm: Algorithm) -> Iterator[None]:
        try:
            yield
        except UnsupportedError as reason:
            if (
                skip := {"target": target.name, "algorithm": algorithm.name, "reason": str(reason)}
            ) not in self:
                self.append(skip)

    def require(self, survivors: Sequence[object]) -> None:
        if not survivors:
            raise UnsupportedError("\n".join(skip["reason"] for skip in self[:4]))


@dataclass(frozen=True)
class RunSweep:
    """The pairs that can run, and a record of those that cannot."""

    pairs: list[PlannedRun]
    skipped: Skips

    @classmethod
    def of(
        cls,
        targets: Sequence[Config],
        algorithms: Sequence[Config],
        settings: RunSettings,
        stages_given: bool = False,
    ) -> "RunSweep":
        """Check everything without sampling. With no `algorithms`, each target gets its default.

        The built-in `hmc` is lengthened by its warm-up as the default is, unless its stages were given.
        """
        stock = None if stages_given or not settings.precondition else compose("algorithm", "hmc").path
        sweep, sizes = cls([], Skips()), []
        built = [(build_algorithm(config), config) for config in algorithms]
        for target in map(build_target, targets):
            require_finite_integral(target)
            own = settings.model_copy(update={"start": sampled_start(settings.start, target)})
            named = [
                PlannedRun(target, algorithm, config, own, config.path == stock)
                for algorithm, config in built
            ]
            for pair in named or [PlannedRun.default(target, own)]:
                with sweep.skipped.noting(pair.target, pair.algorithm):
                    sizes.append(pair.check())
                    sweep.pairs.append(pair)
        sweep.skipped.require(sizes)
        # The diagnostics make two copies of one pair's draws, and saved draws wait until the end.
        numbers = 3 * max(sizes) + 3 * sum(sizes) * settings.save_draws
        require_memory(8 * numbers, "Use fewer chains, seeds or step sizes, or a larger `thin`.")
        return sweep

    @property
    def configs(self) -> list[Config]:
        return [pair.config for pair in self.pairs]

    def cases(self) -> Iterator[Assessment]:
        done, unbiased = [], all(pair.algorithm.scheme.adjusted for pair in self.pairs)
        count = len(self.pairs) * len(self.pairs[0].settings.step_sizes or [None])
        for target, pairs in itertools.groupby(self.pairs, lambda pair: pair.target):
            with comparison_under_way(target, self.pairs[0].settings.reference, unbiased) as comparison:
                for pair in pairs:
                    with self.skipped.noting(target, pair.algorithm):
                        yield from pair.cases(comparison, plotted_coordinates(count))
                        done.append(pair)
        self.skipped.require(done)


def default_algorithm(target: Target, names: Sequence[str]) -> tuple[Algorithm, Config]:
    """The first of these that can serve the target."""
    for name in names:
        algorithm = build_algorithm(config := compose("algorithm", name))
        if _serves(algorithm, target):
            break
    return algorithm, config


def _serves(algorithm: Algorithm, target: Target) -> bool:
    try:
        algorithm.kernels(target, [_ANY_STEP])
    except UnsupportedError:
        return False
    return True


def _can_precondition(algorithm: Algorithm, target: Target) -> bool:
    try:
        preconditioned(algorithm, target)
    except UnsupportedError:
        return False
    return True


def _checkpoints(comparison: ReferenceComparison, run: Run, row: int) -> pd.DataFrame:
    """At each checkpoint, the ensemble of all chains: its size, its losses and its distance."""
    rows = []
    for index, iteration in enumerate(run.checkpoints):
        points = run.snapshots[row][:, :, index].reshape(-1, comparison.target.dim).astype(float)
        alive = np.isfinite(points).all(axis=1)
        square = np.mean(comparison.target.to_named_scale(points[alive]) ** 2) if alive.any() else np.nan
        rows.append({"iteration": iteration, "diverged_share": np.mean(~alive), "mean_square": square})
        if comparison.has_draws and len(points) > 1:
            w1 = comparison.ensemble_w1(points)
            rows[-1] |= {"w1": w1.mean, "w1_floor": w1.floor, "w1_method": w1.method}
    return pd.DataFrame(rows)
