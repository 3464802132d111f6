"""Write paper_figures/README.md and outputs/metrics.json, as conf/gallery.yaml lays them out.

Captions hold no measured number of their own. A `{name}` in one is filled from the results.
"""

import json
import math
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas as pd

from langevin_bench.config.compose import read_alone
from langevin_bench.io.files import write_atomically
from langevin_bench.io.markup import markdown_text
from langevin_bench.io.tables import from_csv
from stages.work import FIGURES, OUTPUTS, read_plan


def select(table: str, where: str | None = None) -> pd.DataFrame:
    """The rows of outputs/<table>.csv that meet a pandas query; none if this budget made no such table."""
    path = OUTPUTS / f"{table}.csv"
    rows = from_csv(path.read_bytes()) if path.exists() else pd.DataFrame()
    return rows.query(where) if where and len(rows) else rows


def headline(table: str, column: str, where: str | None = None, take: str = "item") -> float | None:
    """One number from a column or an expression: its single value, or its `count`, `max`, `min` or `mean`."""
    if not len(rows := select(table, where)):
        return 0 if take == "count" else None
    if take == "item" and len(rows) > 1:  # A changed grid has left no single value.
        return None
    value = getattr(rows.eval(column), take)()
    if take == "count":
        return int(value)
    return None if math.isnan(value) else float(f"{value:.4g}")


def figure_entry(figure: Path, captions: dict[str, Any], numbers: dict[str, str]) -> Iterator[str]:
    study = figure.parent.name
    entry = next((entry for name, entry in captions.items() if fnmatch(figure.stem, name)), {})
    table = Path("..", OUTPUTS, study, f"{entry.get('table', figure.stem)}.csv")
    table = table if (FIGURES / table).exists() else table.parent
    yield f"![{markdown_text(figure.stem)}]({study}/{figure.name})"
    links = f"[PDF]({study}/{figure.stem}.pdf), [table]({table.as_posix()})"
    yield f"{entry.get('caption', '').format_map(numbers)} ({links})".strip()


def study_section(
    study: str, description: str, captions: dict[str, Any], numbers: dict[str, str], leading: Collection[Path]
) -> Iterator[str]:
    yield f"## {markdown_text(study)}"
    yield markdown_text(description).removesuffix(".") + "."
    yield f"Remake it with `dvc repro figures@{study}`, or `langevin-bench study {study} --out results`."
    place = {stem: index for index, stem in enumerate(captions)}
    for figure in sorted(
        (FIGURES / study).glob("*.png"), key=lambda f: (place.get(f.stem, math.inf), f.stem)
    ):
        if figure in leading:
            yield f"Its figure `{figure.stem}` is among the [findings](#findings)."
        else:
            yield from figure_entry(figure, captions, numbers)


def main() -> None:
    layout, plan = read_alone(Path("conf/gallery.yaml")), read_plan("gallery")
    budget, studies = plan["budget"], plan["studies"]

    def is_listed(path: str) -> bool:
        """The files of a study that is not in params.yaml are left from another run."""
        return Path(path).parts[0] in studies

    metrics = {
        name: headline(**source) if is_listed(source["table"]) else None
        for name, source in layout["metrics"].items()
    }
    numbers = {name: "(not measured)" if value is None else f"{value:.3g}" for name, value in metrics.items()}
    parts = [
        "# Gallery",
        f"`dvc repro` wrote this page and all that it shows, at the `{budget}` budget.",
    ]
    if budget != "paper":
        parts.append("The captions' numbers are from this run, but their words describe the `paper` budget.")
    parts.append(", ".join(f"[{markdown_text(study)}](#{study.lower()})" for study in studies))
    findings = {
        FIGURES / f"{name}.png": title
        for name, title in layout.get("findings", {}).items()
        if is_listed(name)
    }
    if leading := list(filter(Path.exists, findings)):
        parts.append("## Findings")
    for figure in leading:
        parts += [f"### {findings[figure]}", *figure_entry(figure, layout["figures"], numbers)]
    for name, study in studies.items():
        parts += study_section(name, study["description"], layout["figures"], numbers, leading)
    for document in filter(Path.exists, (OUTPUTS / name for name in layout["documents"] if is_listed(name))):
        parts.append(re.sub(r"^#", "##", document.read_text("utf-8").strip(), flags=re.MULTILINE))
    write_atomically(FIGURES / "README.md", ("\n\n".join(parts) + "\n").encode())
    measured = {name: value for name, value in metrics.items() if value is not None}
    write_atomically(OUTPUTS / "metrics.json", (json.dumps(measured, indent=2) + "\n").encode())
