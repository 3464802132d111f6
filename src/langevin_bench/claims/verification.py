"""One claim, verified from Python."""

from dataclasses import dataclass, field

import pandas as pd

from langevin_bench.claims.claim import claim_cells
from langevin_bench.claims.ledger import decided_claims, ledger
from langevin_bench.config.compose import Config
from langevin_bench.config.study import Planner
from langevin_bench.pipeline.cache import CellCache
from langevin_bench.pipeline.cell import Tables
from langevin_bench.pipeline.executor import compute_missing, gather


@dataclass(frozen=True)
class Verification:
    """The result of `verify`.

    Attributes:
        claim: The name of the claim.
        verdict: `holds`, `violated`, `unresolved`, `vacuous` or `not_applicable`.
        slack: The factor to spare at the tightest point. It is under 1 at a counter-example.
        report: The deciding point, in words.
        points: A row for each point of the grid, and for each that a search confirmed. For an order, a row is
            a curve.
        searched: The families and ranges that the search covered.
    """

    claim: str
    verdict: str
    slack: float
    report: str
    points: pd.DataFrame = field(repr=False)
    searched: str = ""

    def __str__(self) -> str:
        return f"{self.claim}: {self.verdict}. {self.report}"


def measure_claim(config: Config, planner: Planner, cache: CellCache) -> Tables:
    cells = list(claim_cells(config, planner))
    compute_missing(cells, cache, config.name)
    return gather(cells, cache)


def verify_claim(config: Config, planner: Planner, cache: CellCache) -> Verification:
    tables = ledger(list(decided_claims(measure_claim(config, planner, cache))))
    row = tables["claims"].iloc[0]
    return Verification(
        config.name, row.verdict, float(row.slack), row.report, tables["points"], row.searched
    )
