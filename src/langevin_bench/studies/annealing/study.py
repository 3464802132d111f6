"""How to spend a budget on annealing, what its error depends on, and how it weighs modes."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from langevin_bench.annealing import Annealed, Schedule, anneal_batch
from langevin_bench.config.compose import Schema
from langevin_bench.config.study import Choice, Count, Grid, Planner, Positive
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.resumable import sample
from langevin_bench.pipeline.study import Study
from langevin_bench.quantities.annealing_setup import AnnealingProblem, mean_columns, rms_by_batch
from langevin_bench.references import reference
from langevin_bench.targets import Target

_SHAPE_POINTS = 65
_REFERENCE_DRAWS = 2**16


class Sizes(Schema):
    particles: Count
    """The number of particles."""
    levels: Count
    """The number of levels."""
    step_size: Positive
    """The step size."""


class Errors(Schema):
    """Each of the three lists is swept with the others held as in `around`."""

    target: Choice
    """A target with a known log Z."""
    start: dict[str, float] | None = None
    """The Gaussian to start from, as `{mean: 0, sd: 2}`."""
    algorithms: list[Choice]
    """The moves to compare."""
    around: Sizes
    """The values that are held while another is swept."""
    moves: Count
    """The moves at each level."""
    particles: list[Count]
    """The numbers of particles to sweep."""
    levels: list[Count]
    """The numbers of levels to sweep."""
    step_sizes: Grid
    """The step sizes to sweep."""
    runs: Count
    """The number of runs behind each error."""


class Modes(Schema):
    """The mass on which the first coordinate is positive, at several costs for each particle or chain."""

    targets: list[Choice]
    """Targets with several modes."""
    gradient_calls: list[Count]
    """The costs of one particle, or of one chain."""
    particles: Count
    """The number of particles, and of chains."""


class AnnealingStudy(Study):
    annealing: Literal["all"] | list[Choice]
    """The schedules to compare, or `all`."""
    gradient_calls: Count
    """The cost of one particle."""
    moves: Count
    """The moves at each level."""
    splits: list[Count]
    """Other numbers of moves at each level, all tried at the same cost."""
    particles: Count
    """The number of particles."""
    errors: Errors | None = None
    """The error of log Z against the particles, the levels and the step size."""
    modes: Modes | None = None
    """The mass on which the first coordinate is positive, by annealing and by plain chains of the
    same cost.
    """

    def cells(self, planner: Planner) -> Iterator[Cell]:
        budget, adaptive = planner.budget, planner.config("annealing", "adaptive")
        thin, calls = budget.thin_grid, budget.scale_length(self.gradient_calls)
        sizes = {"calls": calls, "particles": budget.scale_chains(self.particles), "seeds": budget.seed_list}
        for target, algorithm in planner.pairs(self):
            pair: dict[str, Any] = {"target": target, "algorithm": algorithm, **sizes}
            for schedule in thin(planner.configs("annealing", self.annealing)):
                yield Cell.of(on_schedule, **pair, annealing=schedule, moves=self.moves)
            if splits := thin([moves for moves in self.splits if moves <= calls]):
                yield Cell.of(over_splits, **pair, annealing=adaptive, splits=splits)
        if errors := self.errors:
            axes: dict[str, list[Any]] = {
                "particles": errors.particles,
                "levels": errors.levels,
                "step_size": errors.step_sizes,
            }
            shared = {"target": planner.config("target", errors.target), "start": errors.start}
            shared |= {"annealing": planner.config("annealing", "linear")}
            for algorithm in planner.configs("algorithm", errors.algorithms):
                yield Cell.of(
                    error_curves,
                    **shared,
                    algorithm=algorithm,
                    axes=[(axis, thin(values)) for axis, values in axes.items()],
                    around=errors.around.model_dump() | {"moves": errors.moves},
                    runs=max(budget.scale_chains(errors.runs), 2),
                )
        if modes := self.modes:
            costs = thin(sorted({budget.scale_length(calls) for calls in modes.gradient_calls}))
            sizes = {"particles": budget.scale_chains(modes.particles), "seeds": budget.seed_list}
            targets = planner.configs("target", modes.targets)
            for target, algorithm in itertools.product(
                targets, planner.configs("algorithm", self.algorithms)
            ):
                pair = {"target": target, "algorithm": algorithm, "annealing": adaptive}
                yield Cell.of(mode_weights, **pair, costs=costs, moves=self.moves, **sizes)

    def summary(self, tables: Tables) -> pd.DataFrame:
        columns = ["target", "algorithm", "annealing", "levels", "moves", "ess_fraction", "sd_log_weight"]
        return tables.get("annealing", pd.DataFrame(columns=columns))[columns]


def _at_cost(
    target: Target, algorithm: Algorithm, annealing: Schedule, calls: int, moves: int, **sizes: Any
) -> list[Annealed]:
    """Bisection fixes the levels, so its moves take up the budget."""
    split: dict[str, Any] = {"budget": calls}
    if annealing.share is None:
        split = {"levels": max(int(calls / algorithm.cost(target) / moves), 1), "moves": moves}
    return anneal_batch(target, algorithm, annealing, reference=False, progress=False, **split, **sizes)[0]


def _evenness(results: list[Annealed]) -> dict[str, Any]:
    """The ESS flatters very uneven weights, so the spread of log W stands beside it."""
    plan, particles = results[0].plan, len(results[0].samples)
    return {
        "levels": plan.levels,
        "moves": plan.moves,
        "particles": particles,
        "oracle_calls": results[0].oracle_calls,
        **mean_columns("ess_fraction", [result.ess / particles for result in results]),
        **mean_columns("sd_log_weight", [np.std(result.log_weights, ddof=1) for result in results]),
        "flagged_share": np.mean([bool(result.flags) for result in results]),
    }


def on_schedule(**settings: Any) -> Tables:
    results = _at_cost(**settings)
    betas, u = results[0].plan.betas, np.linspace(0, 1, _SHAPE_POINTS)
    shape = pd.DataFrame({"u": u, "b": np.interp(u, np.linspace(0, 1, len(betas)), betas)})
    return {"annealing": pd.DataFrame([_evenness(results)]), "shapes": shape}


def over_splits(splits: list[int], **settings: Any) -> Tables:
    return {"split": pd.DataFrame([_evenness(_at_cost(moves=moves, **settings)) for moves in splits])}


def error_curves(
    target: Target,
    algorithm: Algorithm,
    annealing: Schedule,
    start: Any,
    axes: list[tuple[str, list[float]]],
    around: dict[str, float],
    runs: int,
) -> Tables:
    """The bias of Z and the error of log Z. A closed form predicts sqrt((R - 1) / N + (log E w)^2)."""
    rows = []
    kinds: list[Any] = ["backward"] if algorithm.scheme.metropolis else ["backward", "plain"]
    for weights in kinds:
        problem = AnnealingProblem(target, algorithm, annealing, start, weights)
        for axis, at in ((axis, around | {axis: value}) for axis, values in axes for value in values):
            setup = problem.at(at["levels"], at["moves"], at["step_size"])
            errors = setup.replicates(at["particles"], runs).log_z_errors
            row = {"weights": "invariant" if algorithm.scheme.metropolis else weights, "axis": axis, **at}
            row |= mean_columns("mean_weight", np.exp(errors)) | mean_columns("error", rms_by_batch(errors))
            row |= {"exact_mean_weight": math.nan, "predicted_error": math.nan}
            if problem.gaussian:
                bias, log_r = setup.exact.log_moment(1).value, setup.exact.log_r().value
                error = np.sqrt(np.expm1(log_r) / at["particles"] + bias**2)
                row |= {"exact_mean_weight": np.exp(bias), "predicted_error": error}
            rows.append(row)
    return {"errors": pd.DataFrame(rows)}


def mode_weights(
    target: Target,
    algorithm: Algorithm,
    annealing: Schedule,
    costs: list[int],
    moves: int,
    particles: int,
    seeds: list[int],
) -> Tables:
    """As many chains as particles start from the same law, and take the step tuned for the last level."""
    if target.period is not None:
        raise UnsupportedError("Mode weights are compared from a Gaussian start, which a circle lacks.")
    truth = mean_columns("truth", reference(target, _REFERENCE_DRAWS).draws[:, 0] > 0)
    rows, gradients = [], algorithm.cost(target)
    for calls in costs:
        results = _at_cost(target, algorithm, annealing, calls, moves, particles=particles, seeds=seeds)
        run = sample(
            target,
            algorithm,
            step_sizes=results[0].plan.step_sizes[-1:],
            seeds=seeds,
            chains=particles,
            steps=max(int(calls / gradients), 1),
            start=target.start or {"mean": 0, "sd": 1},
        )
        shares: dict[str, Any] = {
            "annealing": [result.weights @ (result.samples[:, 0] > 0) for result in results],
            "chains": np.where(run.diverged[0], np.nan, run.final[0, :, :, 0] > 0).mean(axis=1),
        }
        flagged = {"annealing": np.mean([bool(result.flags) for result in results]), "chains": math.nan}
        for method, values in shares.items():
            row = {"method": method, "gradient_calls": calls, "flagged_share": flagged[method]}
            rows.append(row | mean_columns("mass", values) | truth)
    return {"modes": pd.DataFrame(rows)}
