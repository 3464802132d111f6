"""The plans of one study's stages. They hold no absolute path, so that every clone makes the same."""

import functools
from pathlib import Path

from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import compose, validate
from langevin_bench.config.study import Planner
from langevin_bench.core.imports import module_closure
from langevin_bench.pipeline.reports import resolved_config
from langevin_bench.studies.kinds import build_study
from langevin_bench.studies.plan import StudyPlan
from langevin_bench.studies.sweep.migration import migrated
from stages.params import Params
from stages.watch import outside_inputs
from stages.work import checksum, write_plan

_PLACES = {"langevin_bench": Path("src/langevin_bench"), "stages": Path("scripts/stages")}


def planner_of(params: Params) -> Planner:
    return Planner(validate(Budget, compose("budget", params.budget)))


@functools.cache
def code_of(*modules: str) -> dict[str, str]:
    """The checksums of these modules and of all that they import, with uv.lock for the libraries."""
    files = [*sorted(module_closure(modules, _PLACES)), Path("uv.lock")]
    return {file.as_posix(): checksum(file.read_bytes()) for file in files}


def plan_study(name: str, planner: Planner) -> StudyPlan:
    plan = StudyPlan.of(compose("study", name), planner)
    # A config in an earlier form takes keys from a built-in one.
    values = migrated(plan.config).values
    module = type(build_study(plan.config)).__module__
    figure_module = f"{module.rpartition('.')[0]}.figure"
    # A cell's key covers its configs, code, data and libraries.
    write_plan(
        f"{name}/sample", {"cells": sorted({cell.key for cell in plan.cells}), "code": code_of("stages.work")}
    )
    analysis = {
        "study": values,
        "cells": [(cell.key, cell.tags) for cell in plan.cells],
        "record": resolved_config(plan.configs, {"budget": planner.budget.model_dump()}).decode(),
        "code": code_of("stages.analyze", module),
    }
    write_plan(f"{name}/analyze", analysis)
    write_plan(f"{name}/figures", {"study": values, "code": code_of("stages.figures", figure_module)})
    write_plan(f"{name}/watch", outside_inputs(plan.cells))
    return plan
