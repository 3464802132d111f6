"""The ledger: every claim against its measurements."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from langevin_bench.claims.claim import claim_cells
from langevin_bench.claims.counterexample import counterexamples
from langevin_bench.claims.ledger import decided_claims, ledger
from langevin_bench.claims.typesetting import to_latex, to_markdown
from langevin_bench.config.study import Choice, Planner
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.study import Study


class ClaimsStudy(Study):
    claims: Literal["all"] | list[Choice] = "all"
    """The names of the claims, or `all`. The `smoke` budget tests only the first and the last."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        configs = planner.configs("claim", self.claims)
        for config in planner.budget.thin_grid(configs) if self.claims == "all" else configs:
            yield from claim_cells(config, planner)

    def analyze(self, measured: Tables) -> Tables:
        decided = list(decided_claims(measured))
        return ledger(decided) | counterexamples(decided, measured)

    def summary(self, tables: Tables) -> pd.DataFrame:
        return tables["claims"][["claim", "verdict", "expect", "slack", "tested", "left_out"]]

    def documents(self, tables: Tables) -> dict[str, bytes]:
        main = tables.get("claims")
        return {} if main is None else {"md": to_markdown(main), "tex": to_latex(main)}
