"""Draw a study's tables."""

from pathlib import Path
from typing import Any

from stages.work import FIGURES, OUTPUTS, Files, prepare, prepared_or, publish, read_plan


def main(study: str) -> None:
    plan = read_plan(f"{study}/figures")
    tables = {path.name: path.read_bytes() for path in sorted((OUTPUTS / study).glob(f"{study}*.csv"))}
    files = prepared_or(lambda: _files(study, plan, tables), [study, plan], tables)
    publish(FIGURES / study, files, f"figures-{study}")


def prepare_figures(study: str, plan: dict[str, Any], results: Files) -> None:
    tables = {name: results[name] for name in sorted(results) if Path(name).match(f"{study}*.csv")}
    prepare([study, plan], tables, _files(study, plan, tables))


def _files(study: str, plan: dict[str, Any], tables: Files) -> Files:
    from langevin_bench.config.compose import CONF_DIR, Config
    from langevin_bench.pipeline.reports import Report
    from langevin_bench.studies.kinds import figures_of
    from langevin_bench.studies.sweep.migration import migrated

    config = Config("study", study, plan["study"], CONF_DIR / "study" / f"{study}.yaml")
    return Report(study, migrated(config).values["kind"]).figure_files(figures_of(config), tables)
