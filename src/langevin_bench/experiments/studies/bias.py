"""The distance from a chain's stationary law to the target, against the step size and a taming's constant."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from langevin_bench.config.compose import Schema
from langevin_bench.config.study import Choice, Grid, Planner
from langevin_bench.experiments.cell import Cell, Tables, join, lead_with
from langevin_bench.experiments.stationary import Ensemble, brief, score_row
from langevin_bench.experiments.study import Study
from langevin_bench.kernels import Algorithm
from langevin_bench.targets import Target


class TamingSweep(Schema):
    algorithm: Choice
    parameter: str
    values: Grid
    step_sizes: Grid


class Kind(Study):
    step_sizes: Grid
    ensemble: Ensemble
    taming: TamingSweep | None = None

    def cells(self, planner: Planner) -> Iterator[Cell]:
        budget = planner.budget
        shared = {"seeds": budget.seed_list, "ensemble": self.ensemble.scaled(budget)}
        step_sizes = budget.thin_grid(self.step_sizes)
        for target, algorithm in planner.pairs(self):
            yield Cell.of(over_steps, target=target, algorithm=algorithm, step_sizes=step_sizes, **shared)
        if (sweep := self.taming) is None:
            return
        for target in planner.configs("target", self.targets):
            yield Cell.of(
                over_parameter,
                target=target,
                algorithm=planner.config("algorithm", sweep.algorithm),
                step_sizes=budget.thin_grid(sweep.step_sizes),
                parameter=sweep.parameter,
                values=budget.thin_grid(sweep.values),
                **shared,
            )

    def summary(self, tables: Tables) -> pd.DataFrame:
        table = tables["bias" if "bias" in tables else "taming"]
        return brief(table[table.step_size == table.step_size.min()])


def over_steps(
    target: Target, algorithm: Algorithm, step_sizes: list[float], seeds: list[int], ensemble: dict[str, Any]
) -> Tables:
    runs = (Ensemble(**ensemble).sample(target, algorithm, step_size, seeds) for step_size in step_sizes)
    scores = join(score_row(target, run, 0) for run in runs)
    return {"bias": scores["summary"], "seeds": scores["seeds"]}


def over_parameter(
    target: Target,
    algorithm: Algorithm,
    step_sizes: list[float],
    parameter: str,
    values: list[float],
    seeds: list[int],
    ensemble: dict[str, Any],
) -> Tables:
    runs = (Ensemble(**ensemble).sample(target, algorithm, h, seeds, {parameter: values}) for h in step_sizes)
    return join(
        {"taming": lead_with(score_row(target, run, row)["summary"], parameter=parameter, value=value)}
        for run in runs
        for row, value in enumerate(values)
    )
