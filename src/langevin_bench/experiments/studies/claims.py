"""The ledger: every claim against its measurements."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from langevin_bench.config.study import Choice, Planner
from langevin_bench.experiments.cell import Cell, Tables
from langevin_bench.experiments.study import Study
from langevin_bench.experiments.verdicts.claim import claim_cells
from langevin_bench.experiments.verdicts.ledger import ledger


class Kind(Study):
    claims: Literal["all"] | list[Choice] = "all"

    def cells(self, planner: Planner) -> Iterator[Cell]:
        configs = planner.configs("claim", self.claims)
        for config in planner.budget.thin_grid(configs) if self.claims == "all" else configs:
            yield from claim_cells(config, planner)

    def analyze(self, measured: Tables) -> Tables:
        return ledger(measured)

    def summary(self, tables: Tables) -> pd.DataFrame:
        return tables["claims"][["claim", "verdict", "expect", "slack", "tested", "left_out"]]
