"""A user's sweep of annealing runs over targets, algorithms, schedules and settings."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langevin_bench.annealing import Schedule, anneal_batch
from langevin_bench.annealing.path import AnnealingPath
from langevin_bench.config.algorithm import build_algorithm
from langevin_bench.config.annealing import build_schedule
from langevin_bench.config.compose import Config
from langevin_bench.config.target import build_target
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.anneal_report import AnnealAssessment, report
from langevin_bench.diagnosis.comparison import ReferenceComparison, has_quick_reference
from langevin_bench.diagnosis.run import Skips, default_algorithm
from langevin_bench.diagnosis.settings import AnnealSettings
from langevin_bench.kernels import Algorithm
from langevin_bench.references import Reference
from langevin_bench.targets import Target
from langevin_bench.targets.deblurring import refuse_annealing_an_image
from langevin_bench.targets.integrability import require_finite_integral
from langevin_bench.targets.structure import structure

_DEFAULT_ALGORITHMS = ("mala", "prox_mala", "random_walk")

Variant = tuple[Mapping[str, Any], AnnealSettings]
"""The values that are swept, and all of the settings."""


@dataclass(frozen=True)
class AnnealSweep:
    """The pairs that can anneal, and a record of those that cannot."""

    pairs: list[tuple[Target, Algorithm]]
    algorithms: list[Config]
    schedules: Sequence[Schedule]
    variants: Sequence[Variant]
    skipped: Skips

    @classmethod
    @in_float64
    def of(
        cls,
        targets: Sequence[Config],
        algorithms: Sequence[Config],
        schedules: Sequence[Config],
        variants: Sequence[Variant],
    ) -> "AnnealSweep":
        """Check each pair without sampling. With no `algorithms`, each target gets its default."""
        sweep, settings = cls([], [], list(map(build_schedule, schedules)), variants, Skips()), variants[0][1]
        built = [(build_algorithm(config), config) for config in algorithms]
        for target in map(build_target, targets):
            refuse_annealing_an_image(target)
            require_finite_integral(target)
            for algorithm, config in built or [default_algorithm(target, _DEFAULT_ALGORITHMS)]:
                with sweep.skipped.noting(target, algorithm):
                    AnnealingPath.of(target, algorithm, settings.start, settings.weights)
                    sweep.pairs.append((target, algorithm))
                    sweep.algorithms.append(config)
        sweep.skipped.require(sweep.pairs)
        return sweep

    def reports(self) -> Iterator[AnnealAssessment]:
        comparison, done = None, []
        for (target, algorithm), schedule, variant in itertools.product(
            self.pairs, self.schedules, self.variants
        ):
            if comparison is None or comparison.target is not target:
                comparison = _comparison(target, variant[1].reference)
            with self.skipped.noting(target, algorithm):
                yield from _reports(comparison, algorithm, schedule, *variant)
                done.append(target)
        self.skipped.require(done)


def _comparison(target: Target, wanted: bool | None) -> ReferenceComparison:
    if (
        wanted is not False
        and not target.has_supplied_reference
        and (assumption := structure(target).assumption)
    ):
        return ReferenceComparison(target, None, f"There is no certified reference. {assumption}")
    if wanted is None and not has_quick_reference(target):
        statement = "No reference was made, as it takes a long run of NUTS. Add reference=true for one."
        return ReferenceComparison(target, None, statement)
    return ReferenceComparison.of(target, wanted is not False, unbiased=True)


def _reports(
    comparison: ReferenceComparison,
    algorithm: Algorithm,
    schedule: Schedule,
    swept: Mapping[str, Any],
    settings: AnnealSettings,
) -> Iterator[AnnealAssessment]:
    target, truth = comparison.target, comparison.truth
    # Exact draws are made afresh for each seed's reverse run. A chain's are shared.
    is_shared = truth and not (truth.exact or target.has_supplied_reference)
    reference: bool | Reference = truth if truth and is_shared else settings.reference is not False
    steps: Sequence[float | None] = settings.step_sizes or [None]
    given = settings.model_dump(exclude={"step_sizes", "reference", "save_samples"})
    rows = anneal_batch(target, algorithm, schedule, step_sizes=steps, reference=reference, **given)
    for step, results in zip(steps, rows, strict=True):
        for result in results:
            parts = [algorithm.label, schedule.label, *(f"{key} {value}" for key, value in swept.items())]
            parts += [f"h = {step:g}"] if step else []
            parts += [f"seed {result.seed}"] if len(results) > 1 else []
            names = {
                "target": target.name,
                "algorithm": algorithm.name,
                "annealing": schedule.name,
                "label": ", ".join(parts),
                "seed": result.seed,
            }
            facts = {"step_size": step, "resample": settings.resample, "weights": settings.weights}
            with progress_bar(f"Scoring {names['label']}", 1, shown=True):
                assessment = report(comparison, result, names, facts, settings.save_samples)
            yield assessment
