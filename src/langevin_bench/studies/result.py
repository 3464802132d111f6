"""Running one study, and what it gives."""

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from langevin_bench.config.compose import Config
from langevin_bench.config.executor import Executor
from langevin_bench.config.study import Planner
from langevin_bench.pipeline.cache import CellCache
from langevin_bench.pipeline.cell import Tables
from langevin_bench.pipeline.executor import compute_missing, gather
from langevin_bench.pipeline.reports import Files, Report, resolved_config
from langevin_bench.pipeline.study import Study
from langevin_bench.studies.kinds import build_study, figures_of
from langevin_bench.studies.plan import StudyPlan

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class StudyResult:
    """The result of `study`. `computed` is the number of its cells that were not in the cache."""

    plan: StudyPlan
    study: Study
    parts: Tables
    computed: int
    settings: dict[str, object] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"StudyResult({self._report.name}, tables={list(self.tables)})"

    @property
    def _report(self) -> Report:
        return Report(self.plan.config.name, self.study.kind)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table, under the name of its file."""
        return {self._report.stem(part): table for part, table in self.parts.items()}

    @functools.cached_property
    def figures(self) -> "dict[str, Figure]":
        """Each figure, under the name of its files. They are drawn when first asked for."""
        from langevin_bench.plotting.render import drawn

        stored = self._report.tables_in(self._report.table_files(self.parts, {}))
        figures = drawn(figures_of(self.plan.config), stored)
        return {self._report.stem(part): figure for part, figure in figures}

    def files(self) -> Files:
        record = resolved_config(self.plan.configs, self.settings)
        documents = self.study.documents(self.parts)
        return self._report.files(self.parts, figures_of(self.plan.config), record, documents)


def run_study(
    config: Config, planner: Planner, cache: CellCache, executor: Executor | None = None
) -> StudyResult:
    study, plan = build_study(config), StudyPlan.of(config, planner)
    computed = compute_missing(plan.cells, cache, config.name, executor)
    tables = study.tables(gather(plan.cells, cache))
    return StudyResult(plan, study, tables, len(computed), {"budget": planner.budget.model_dump()})
