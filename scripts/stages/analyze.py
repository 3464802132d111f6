"""Turn a study's cells into tables."""

from typing import Any

from stages.work import OUTPUTS, SAMPLES, Files, prepare, prepared_or, publish, read_archive, read_plan


def main(study: str) -> None:
    plan, cells = read_plan(f"{study}/analyze"), read_archive(SAMPLES / f"{study}.zip")
    files = prepared_or(lambda: _files(study, plan, cells), [study, plan], cells)
    publish(OUTPUTS / study, files, f"analyze-{study}")


def prepare_tables(study: str, plan: dict[str, Any], cells: Files) -> Files:
    prepare([study, plan], cells, files := _files(study, plan, cells))
    return files


def _files(study: str, plan: dict[str, Any], cells: Files) -> Files:
    from langevin_bench.config.compose import CONF_DIR, Config
    from langevin_bench.pipeline.cache import decode, file_name
    from langevin_bench.pipeline.executor import join_tagged
    from langevin_bench.pipeline.table_report import TableReport
    from langevin_bench.studies.kinds import build_study

    built = build_study(Config("study", study, plan["study"], CONF_DIR / "study" / f"{study}.yaml"))
    tables = built.tables(
        join_tagged((decode(cells[file_name(key)])[1], tags) for key, tags in plan["cells"])
    )
    files = TableReport(study, built.kind).table_files(tables, built.documents(tables))
    return files | {f"{study}_config.yaml": plan["record"].encode()}
