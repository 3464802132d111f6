"""`study`: run one study into a folder."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from langevin_bench.cli.overrides import Settings, config_overrides, parse_settings, single_values
from langevin_bench.cli.process import importing
from langevin_bench.cli.terminal import print_table
from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import Config, available, compose, validate
from langevin_bench.config.executor import Executor
from langevin_bench.config.study import Planner
from langevin_bench.core.errors import InputError
from langevin_bench.io.folder import OutputFolder

if TYPE_CHECKING:
    from langevin_bench.pipeline.cell import Tables


def main(arguments: argparse.Namespace) -> None:
    if len(arguments.names) != 1:
        raise InputError(f"Name one study: {', '.join(available('study', arguments.config_dir))}.")
    typed = parse_settings(arguments.settings)
    planner, executor = take_resources(typed, arguments.config_dir)
    config = compose("study", arguments.names[0], config_overrides(typed), arguments.config_dir)
    run_study(config, planner, executor, arguments.out)


def take_resources(
    settings: Settings, config_dir: Path | None, usual_executor: str = "in_process"
) -> tuple[Planner, Executor]:
    """Remove `budget`, `executor` and their dotted keys from the settings."""

    def take(group: str, default: str) -> Config:
        own = single_values({key: settings.pop(key) for key in list(settings) if key.split(".")[0] == group})
        name = own.pop(group, default)
        return compose(group, name, {key.partition(".")[2]: value for key, value in own.items()}, config_dir)

    budget, executor = (
        validate(Budget, take("budget", "paper")),
        validate(Executor, take("executor", usual_executor)),
    )
    return Planner(budget, config_dir), executor


def run_study(config: Config, planner: Planner, executor: Executor, out: Path) -> "Tables":
    """Compute the cells that the folder's cache lacks, write the results, and print their summary."""
    with importing():
        from langevin_bench.pipeline.cache import CellCache
        from langevin_bench.pipeline.executor import supplied_references
        from langevin_bench.studies import result

    folder = OutputFolder(out, f"study {config.name}")
    folder.require_free([f"{config.name}.csv", f"{config.name}_config.yaml"])
    done = result.run_study(config, planner, CellCache(folder.cache), executor)
    _publish(done.files(), folder, planner.config_dir)
    study, tables = done.study, done.parts
    if tables.keys() - {"skipped"}:
        summary = study.summary(tables)
        print_table(config.name, summary.columns, summary.itertuples(index=False))
    for name, found in supplied_references(done.plan.cells).items():
        print(f"Where no exact law serves, the reference of {name} is {found.certificate}.")
    for reason in tables["skipped"].reason.unique() if "skipped" in tables else ():
        print(f"Skipped: {reason}")
    print(f"Computed {done.computed} of {len(done.plan.cells)} cells. The results are in {out}.")
    return tables


def _publish(files: dict[str, bytes], folder: OutputFolder, config_dir: Path | None) -> None:
    """A config folder among the results, as `counterexamples` is, stays as it is while it is the input."""
    attached = {name: content for name, content in files.items() if "/" in name}
    folder.publish({name: content for name, content in files.items() if name not in attached})
    if config_dir is None or config_dir.resolve() != (folder.path / "counterexamples").resolve():
        OutputFolder(folder.path, f"{folder.owner}, attachments").publish(attached)
