"""Samplers at equal cost on an image, and on a small copy of it beside a certified reference."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.config.study import Count, Planner
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.diagnosis.images.chains import ImageChains, on_common_smoothing
from langevin_bench.diagnosis.images.directions import NAMES, find_directions
from langevin_bench.diagnosis.images.summary import sample_image
from langevin_bench.diagnosis.images.verdict import diagnose
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.pipeline.study import Study
from langevin_bench.references.record import MARKOV_WORTH
from langevin_bench.targets.deblurring import Deblurring

_DRAWS_OF_A_CHAIN = 60


class ImagingStudy(Study):
    """Samplers at equal cost on an image, each at half of its longest stable step.

    Moreau samplers share the smoothing 1 / L_f, and a subgradient sampler takes the posterior as it is. The
    same samplers run on a small copy of the image, where Gibbs sampling gives a certified reference.
    """

    side: Count
    """The pixels along the longer side. A budget with fewer chains than `paper` takes `check_side`."""
    calls: Count
    """The oracle calls of each chain, burn-in included. There is one chain for each seed."""
    check_side: Count
    """The pixels along the longer side of the small copy."""
    check_chains: Count
    """The chains for each seed on the small copy. Each makes `calls` oracle calls."""
    check_draws: Count
    """The draws of the reference."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        budget = planner.budget
        cost = {"calls": budget.scale_length(self.calls), "seeds": budget.seed_list}
        sizes = {
            "chains": budget.scale_chains(self.check_chains),
            "draws": budget.scale_chains(self.check_draws),
        }
        for choice in self.targets:
            if planner.config("target", choice).values.get("image") is None:
                raise InputError(
                    f"An imaging study takes images, such as deblurring, and {choice} is not one."
                )
            large = planner.config(
                "target", choice, side=self.side if budget.chains >= 1 else self.check_side
            )
            small = planner.config("target", choice, side=self.check_side)
            for algorithm in planner.configs("algorithm", self.algorithms):
                yield Cell.of(measure, target=large, algorithm=algorithm, **cost)
                yield Cell.of(check, target=small, algorithm=algorithm, **cost, **sizes)

    def analyze(self, measured: Tables) -> Tables:
        bulky = {name: measured[name] for name in ("pixels",) if name in measured}
        repeated = ["target_label", "algorithm_label", "dim", "control"]
        return measured | {name: table.drop(columns=repeated) for name, table in bulky.items()}

    def summary(self, tables: Tables) -> pd.DataFrame:
        columns = ["algorithm", "psnr", "ess_slowest", "ess_fastest", "brightness_sd_ratio", "verdict"]
        return tables["imaging"].filter(["target", *columns])


def _request(
    target: Deblurring, algorithm: Algorithm, calls: int, seeds: list[int], **changes: Any
) -> ImageChains:
    if algorithm.scheme.adjusted:
        raise UnsupportedError(
            f"{algorithm.name} is Metropolised, and this study compares steps of known size."
        )
    return ImageChains.at_cost(target, on_common_smoothing(algorithm), calls, seeds, **changes)


def measure(target: Deblurring, algorithm: Algorithm, calls: int, seeds: list[int]) -> Tables:
    request = _request(target, algorithm, calls, seeds)
    facts, tables = sample_image(request, find_directions(target, seeds).vectors)
    row = {"step_size": request.step_size, **facts, "verdict": diagnose(facts).verdict}
    tables.pop("traces", None)
    return {"imaging": pd.DataFrame([row]), **tables}


def check(
    target: Deblurring, algorithm: Algorithm, calls: int, seeds: list[int], chains: int, draws: int
) -> Tables:
    """The chains' mean and sd along each principal axis of the reference, in units of its sd there.

    Half of the reference's draws choose the axes and the other half measure along them, since the axes of a
    sample exaggerate its own spread. Standard errors cover the chains and the reference.
    """
    request, truth = _request(target, algorithm, calls, seeds, chains=chains), shared_reference(target, draws)
    choosing, measuring = np.array_split(truth.draws, 2)
    axes = np.linalg.eigh(np.cov(choosing.T))[1]
    exact, worth = measuring @ axes, MARKOV_WORTH * len(measuring)
    mean, sd = exact.mean(axis=0), exact.std(axis=0, ddof=1)

    run, kept = request.begin(np.zeros((len(NAMES), target.dim))), []
    for stop in np.unique(np.linspace(request.burn_in + 1, request.steps, _DRAWS_OF_A_CHAIN).astype(int)):
        run.advance(int(stop) - run.steps)
        kept.append((run.positions @ axes - mean) / sd)
    scores = np.where(run.diverged[:, None], np.nan, kept)
    errors, count = scores.mean(axis=0), len(run.diverged)
    variances = ((scores - errors.mean(axis=0)) ** 2).mean(axis=0)
    ratio, exact_spread = np.sqrt(variances.mean(axis=0)), (((exact - mean) / sd) ** 2).var(axis=0)
    variance_error = variances.var(axis=0, ddof=1) / count + ratio**4 * exact_spread / worth
    table = {
        "step_size": request.step_size,
        "reference": str(truth.certificate),
        "reference_sd": sd,
        "mean_error_in_sd": errors.mean(axis=0),
        "mean_error_stderr": np.sqrt(errors.var(axis=0, ddof=1) / count + 1 / worth),
        "sd_ratio": ratio,
        "sd_ratio_stderr": np.sqrt(variance_error) / (2 * ratio),
        "diverged_share": run.diverged.mean(),
    }
    return {"check": pd.DataFrame(table).sort_values("reference_sd", ignore_index=True)}
