"""The weights' ESS, exact and measured, against its lower bounds and against what makes annealing hard."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.annealing import Schedule, bounds
from langevin_bench.config.compose import Config, Schema
from langevin_bench.config.study import Choice, Count, Grid, Planner, Positive
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.study import Study
from langevin_bench.quantities.annealing_setup import IDEAL_KERNELS, AnnealingProblem, Moves, mean_columns
from langevin_bench.targets import Target

_BOUNDS = {name: bound for name, bound in bounds.UPPER_BOUNDS.items() if name != "identity"}
_BOUNDS |= {"folklore": bounds.sum_of_squared_sups}


class Folklore(Schema):
    """The diffusion runs for `time` at each level."""

    target: Choice
    """The end of the path."""
    start: Choice
    """The target at which the path begins."""
    levels: list[Count]
    """The numbers of levels."""
    time: Positive
    """The time for which the diffusion runs at each level."""


class Growth(Schema):
    """A target that gets harder with `key`: at fixed `levels`, and at `levels_each` times its value."""

    target: Choice
    """The target that gets harder."""
    key: str
    """The key of the target that makes it harder."""
    values: list[Count]
    """The values of that key."""
    levels: Count
    """The number of levels that stays fixed."""
    levels_each: Count
    """For comparison, levels in proportion to the value: so many for each unit."""
    time: Positive
    """The time for which the diffusion runs at each level."""
    start: dict[str, float] | None = None
    """The Gaussian to start from, as `{mean: 0, sd: 2}`."""


class Inexactness(Schema):
    target: Choice
    """The end of the path."""
    start: dict[str, float]
    """The Gaussian to start from, as `{mean: 0, sd: 2}`."""
    algorithms: list[Choice]
    """The moves to compare."""
    step_sizes: Grid
    """The step sizes to sweep."""
    levels: Count
    """The number of levels."""
    moves: Count
    """The moves at each level."""


class EssBoundsStudy(Study):
    annealing: Choice = "linear"
    """The schedule."""
    levels: list[Count]
    """The numbers of levels."""
    moves: Count
    """The moves at each level."""
    step_size: Positive
    """The step size of the moves."""
    particles: Count
    """The number of particles in a run that measures the ESS."""
    runs: Count
    """The number of such runs."""
    folklore: Folklore | None = None
    """A path on which slow moves keep the ESS low, however many levels there are."""
    temperature: Growth | None = None
    """The ESS as the inverse temperature grows."""
    dimension: Growth | None = None
    """The ESS as the dimension grows."""
    inexactness: Inexactness | None = None
    """The ESS against the step size, beside that of ideal moves."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        thin, linear = planner.budget.thin_grid, planner.config("annealing", "linear")
        sizes = {"particles": self.particles, "runs": max(planner.budget.scale_chains(self.runs), 2)}

        def cell(sweep: str, kernel: Config | str, points: list[Any], **path: Any) -> Cell:
            path = {"annealing": linear, "start": None, "with_bounds": sweep in ("levels", "folklore")} | path
            made = Cell.of(ess_curve, algorithm=kernel, points=points, **sizes, **path).tagged(sweep=sweep)
            if isinstance(kernel, str):
                return made.tagged(algorithm=kernel, algorithm_label=IDEAL_KERNELS[kernel])
            return made

        schedule = planner.config("annealing", self.annealing)
        points: list[Any] = [[levels, self.moves, self.step_size] for levels in thin(self.levels)]
        kernels: list[Config | str] = ["perfect", *planner.configs("algorithm", self.algorithms)]
        for target in planner.configs("target", self.targets):
            yield from (cell("levels", each, points, target=target, annealing=schedule) for each in kernels)
        if folk := self.folklore:
            ends = {role: planner.config("target", getattr(folk, role)) for role in ("target", "start")}
            points = [[levels, 1, folk.time] for levels in thin(folk.levels)]
            yield from (cell("folklore", kernel, points, **ends) for kernel in IDEAL_KERNELS)
        for sweep, growth in (("temperature", self.temperature), ("dimension", self.dimension)):
            for value, rule, point, path in _growing(sweep, growth, planner) if growth else ():
                yield cell(sweep, "diffusion", [point], **path).tagged(value=value, rule=rule)
        if rough := self.inexactness:
            points = [[rough.levels, rough.moves, h] for h in thin(rough.step_sizes)]
            path = {"target": planner.config("target", rough.target), "start": rough.start}
            kernels = ["perfect", "diffusion", *planner.configs("algorithm", rough.algorithms)]
            yield from (cell("inexactness", kernel, points, **path) for kernel in kernels)

    def summary(self, tables: Tables) -> pd.DataFrame:
        rows = tables["ess_bounds"].query("sweep in ['levels', 'folklore']")
        last = rows.drop_duplicates(["sweep", "target", "algorithm"], keep="last")
        return last[["sweep", "target", "algorithm", "levels", "log_r", "exact", "measured"]]


def _growing(sweep: str, growth: Growth, planner: Planner) -> Iterator[tuple[int, str, Any, dict[str, Any]]]:
    """Cooling starts at inverse temperature 1, and keeps the drift's speed: its noise is what shrinks."""
    for value in planner.budget.thin_grid(growth.values):
        changes: dict[str, Any] = {growth.key: value}
        path = {"target": planner.config("target", growth.target, **changes), "start": growth.start}
        for rule, levels in (("fixed", growth.levels), ("proportional", growth.levels_each * value)):
            time: Any = growth.time
            if sweep == "temperature":
                path["start"] = planner.config("target", growth.target, **{growth.key: 1})
                time = (growth.time / np.linspace(1, value, levels + 1)[1:]).tolist()
            yield value, rule, [levels, 1, time], path


def ess_curve(
    target: Target,
    algorithm: Moves,
    annealing: Schedule,
    start: Any,
    points: Sequence[Sequence[Any]],
    with_bounds: bool,
    particles: int,
    runs: int,
) -> Tables:
    """ESS / N at each (levels, moves, step): its exact limit 1 / R, and its mean over runs of N particles."""
    problem, rows, limits = AnnealingProblem(target, algorithm, annealing, start), [], []
    for levels, moves, h in points:
        setup, place = problem.at(levels, moves, h), {"levels": levels, "moves": moves}
        row = dict.fromkeys(("log_r", "log_r_error", "exact", "measured", "measured_stderr"), math.nan)
        ideal = isinstance(algorithm, str)
        if not ideal:
            row |= mean_columns("measured", setup.replicates(particles, runs).ess_fractions)
        with contextlib.nullcontext() if ideal else contextlib.suppress(UnsupportedError):
            log_r = setup.exact.log_r()
            row |= {"log_r": log_r.value, "log_r_error": log_r.stderr, "exact": math.exp(-log_r.value)}
        rows.append(place | {"step_size": np.mean(h), "particles": math.nan if ideal else particles} | row)
        for name, bound in _BOUNDS.items() if with_bounds else ():
            with contextlib.suppress(UnsupportedError):
                most = setup.line.evaluate(bound).value
                limits.append(place | {"bound": name, "log_r": most, "ess_fraction": math.exp(-most)})
    return {"ess_bounds": pd.DataFrame(rows)} | ({"bounds": pd.DataFrame(limits)} if limits else {})
