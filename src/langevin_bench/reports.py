"""A study's results as files. The pipeline and the command line both write them through here."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import yaml

from langevin_bench.config.compose import Config
from langevin_bench.output import ledger, ranking
from langevin_bench.output.tables import from_csv, to_csv

Files = dict[str, bytes]

_TYPESETTERS = {"claims": ledger, "leaderboard": ranking}


def table_files(study: str, kind: str, tables: Mapping[str, pd.DataFrame]) -> Files:
    files = {f"{_stem(study, kind, part)}.csv": to_csv(table) for part, table in tables.items()}
    if (setter := _TYPESETTERS.get(kind)) and kind in tables:
        main = tables[kind]
        files |= {f"{study}.md": setter.to_markdown(main), f"{study}.tex": setter.to_latex(main)}
    return files


def figure_files(study: str, kind: str, files: Files) -> Files:
    """The figures of the study whose CSV is among `files`, so that they show exactly what the tables hold."""
    from langevin_bench.figures.render import render

    stems = {name.removesuffix(".csv"): content for name, content in files.items() if name.endswith(".csv")}
    parts = {
        kind if stem == study else stem.removeprefix(f"{study}_"): from_csv(csv)
        for stem, csv in stems.items()
    }
    return {f"{_stem(study, kind, part)}.{ending}": content for part, ending, content in render(kind, parts)}


def resolved_config(configs: Iterable[Config], settings: Mapping[str, Any]) -> bytes:
    """YAML of all that a result came from: format version, packages, backend, settings and configs."""
    from langevin_bench.experiments.provenance import environment

    record = {**environment(), "settings": dict(settings)}
    for config in configs:
        record.setdefault(config.group, {})[config.name] = config.values
    return yaml.safe_dump(record, sort_keys=False, allow_unicode=True, default_flow_style=None).encode()


def _stem(study: str, kind: str, part: str) -> str:
    """The part that is named after the kind is the main one, and takes the study's name alone."""
    return study if part == kind else f"{study}_{part}"
