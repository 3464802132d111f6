"""`verify`: put claims to the test."""

import argparse
import sys
from typing import TYPE_CHECKING

from langevin_bench.claims.schema import ClaimSchema
from langevin_bench.cli.commands.study import run_study, take_resources
from langevin_bench.cli.exits import UNEXPECTED_VERDICT
from langevin_bench.cli.overrides import config_overrides, parse_settings
from langevin_bench.config.compose import available, compose, validate
from langevin_bench.config.interpolation import escaped

if TYPE_CHECKING:
    import pandas as pd


def main(arguments: argparse.Namespace) -> int:
    settings = parse_settings(arguments.settings)
    # The whole ledger repays the start of a process many times over, and one claim may not.
    usual_executor = "in_process" if arguments.names else "pool"
    planner, executor = take_resources(settings, arguments.config_dir, usual_executor)
    overrides = config_overrides(settings)
    names = arguments.names or available("claim", arguments.config_dir)
    claims = [{"name": name, **overrides} for name in names]
    for config in planner.configs("claim", claims):
        validate(ClaimSchema, config)
    study = compose("study", "claims", {"claims": escaped(claims)})
    ledger = run_study(study, planner, executor, arguments.out)["claims"]
    for row in ledger.itertuples():
        if arguments.names or row.verdict != row.expect:
            print(f"\n{row.claim}: {row.report}")
    return ledger_status(ledger)


def ledger_status(ledger: "pd.DataFrame") -> int:
    """The exit status, after naming each claim whose verdict differs from its `expect`."""
    differing = ledger[(ledger.expect.fillna("") != "") & (ledger.expect != ledger.verdict)]
    for row in differing.itertuples():
        print(f"{row.claim}: the verdict is {row.verdict}, but it expects {row.expect}.", file=sys.stderr)
    return UNEXPECTED_VERDICT if len(differing) else 0
