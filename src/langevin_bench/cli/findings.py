"""What `run`, `anneal` and `score` share: their targets, and the files and text that report their cases."""

import argparse
import math
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from langevin_bench.cli.drawers import Drawers
from langevin_bench.cli.overrides import Settings, take_configs
from langevin_bench.cli.terminal import print_table
from langevin_bench.config.compose import Config, validate
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.core.progress import progress_bar
from langevin_bench.io.folder import OutputFolder

if TYPE_CHECKING:
    from langevin_bench.diagnosis.assessment import Assessment
    from langevin_bench.diagnosis.comparison import ReferenceComparison
    from langevin_bench.pipeline.cell import Tables
    from langevin_bench.targets import Target

_DIGITS = 10
_FIGURES = ("marginals", "traces", "autocorrelation", "intervals", "checkpoints")
_TABLES = (
    "coordinates",
    "coefficients",
    "tests",
    "distances",
    "seeds",
    "failed_chains",
    "diagnosis",
    "skipped",
)
_PRINTED_COEFFICIENTS = 40
_COLUMNS = {
    **{name: (name, "") for name in ("target", "algorithm", "file")},
    "step_size": ("h", "g"),
    "diverged_share": ("diverged", ".1%"),
    "stuck_share": ("stuck", ".1%"),
    "acceptance_rate": ("accept", ".0%"),
    "ess": ("ESS", ".0f"),
    "rhat": ("R-hat", ".3f"),
    "w1": ("W1", "#.2g"),
    "w1_floor": ("floor", "#.2g"),
    "verdict": ("verdict", ""),
}


def take_targets(settings: Settings, arguments: argparse.Namespace) -> list[Config]:
    """Remove the targets from the settings, and check their keys. `--data` gives them their table."""
    if "target" not in settings and not any(key.startswith("target.") for key in settings):
        for key in settings:
            if (hint := suggestion(key, ["target"])).startswith("Did"):
                raise InputError(f"There is no setting '{key}'. {hint}")
        example = "regression" if arguments.data else "double_well"
        raise InputError(f"Name a target, such as target={example}. `langevin-bench list` shows them all.")
    table = {}
    if arguments.data is not None:
        if not arguments.data.is_file():
            raise InputError(f"There is no data file {arguments.data}.")
        if "target.data" in settings:
            raise InputError("Give either --data or target.data, not both.")
        table["data"] = arguments.data.resolve()
    configs = take_configs(settings, "target", arguments.config_dir, table)
    if not configs:
        raise InputError("Name at least one target.")
    for config in configs:
        smooth = config.values.get("smooth")
        is_named = config.values.get("variables") or (isinstance(smooth, dict) and "numpyro" in smooth)
        if table and not is_named and (smooth is not None or config.values.get("simulate")):
            raise InputError(f"The target {config.name} takes no --data. For a table, use target=regression.")
        validate(TargetSchema, config)
    return configs


def require_known(command: str, settings: Settings, known: Iterable[str]) -> None:
    for key in sorted(settings.keys() - set(known)):
        raise InputError(f"{command} has no setting '{key}'. {suggestion(key, known)}")


@dataclass(frozen=True)
class CommandOutput:
    """A command's files, and how it prints its tables. `kind` names its main table and its figures."""

    kind: str
    tables: tuple[str, ...]
    figures: tuple[str, ...]
    print_tables: "Callable[[str, Tables], None]"


@dataclass
class Findings:
    """Collects cases without their draws, then writes and prints them."""

    command: str
    folder: OutputFolder
    layout: CommandOutput
    drawers: Drawers
    tables: "list[Tables]" = field(default_factory=list)
    remarks: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def reserve(
        cls, arguments: argparse.Namespace, more: Iterable[str] = (), layout: CommandOutput | None = None
    ) -> "Findings":
        """Refuse a folder in which a file that this command may write is the user's."""
        command, layout = arguments.command, layout or CommandOutput("run", _TABLES, _FIGURES, _print_tables)
        names = [f"{part}.csv" for part in layout.tables + layout.figures] + ["config.yaml", *more]
        names += [f"{part}.{ending}" for part in layout.figures for ending in ("png", "pdf")]
        folder = OutputFolder(arguments.out, command)
        folder.require_free([f"{command}.csv", *(f"{command}_{name}" for name in names)])
        return cls(command, folder, layout, Drawers.start(f"langevin_bench.diagnosis.{layout.kind}_figure"))

    def add(self, case: "Assessment") -> None:
        from langevin_bench.diagnosis.verdict import HEADLINES

        headline = f"{case.names['label']}: {HEADLINES[case.diagnosis.verdict]}."
        self.record(case.comparison, headline, case.diagnosis.lines, case.tables)

    def record(
        self, comparison: "ReferenceComparison", headline: str, details: Iterable[str], tables: "Tables"
    ) -> None:
        self.remark(comparison.target, headline, details, tables, comparison.statement)

    def remark(
        self, target: "Target", headline: str, details: Iterable[str], tables: "Tables", statement: str = ""
    ) -> None:
        lines = self.remarks.setdefault(
            target.name, [_wrapped(line, "") for line in (f"{target.label}:", *target.notes)]
        )
        if (statement := _wrapped(statement, "")) and statement not in lines:
            lines.append(statement)
        lines += ["", headline, *(_wrapped(line, "  - ") for line in details)]
        self.tables.append(tables)

    def publish(
        self,
        configs: Sequence[Config],
        settings: Mapping[str, Any],
        more: Mapping[str, bytes] | None = None,
        progress: bool = False,
    ) -> None:
        from langevin_bench.pipeline.cell import join
        from langevin_bench.pipeline.reports import Report, resolved_config

        tables, command, kind = join(self.tables), self.command, self.layout.kind
        report = Report(command, kind, _DIGITS)
        with progress_bar("Drawing", 2, progress) as advance:
            files = report.table_files(tables, {})
            advance(1)
            files |= self.drawers.figure_files(report, files)
        files[f"{command}_config.yaml"] = resolved_config(configs, settings)
        self.folder.publish(files | dict(more or {}))
        self.layout.print_tables(command, tables)
        for lines in self.remarks.values():
            print(*lines, "", sep="\n")
        for reason in tables["skipped"].reason if "skipped" in tables else ():
            print(f"Skipped: {reason}")
        print(f"The results are in {self.folder.path}.")


def _print_tables(command: str, tables: "Tables") -> None:
    summary = tables["run"]
    # Columns that say nothing are left out, so that the table fits a narrow terminal.
    cells = {
        heading: summary[name].map(f"{{:{form}}}".format).where(summary[name].notna(), "-")
        for name, (heading, form) in _COLUMNS.items()
        if name in summary and (summary[name].fillna(0) != 0).any()
    }
    if summary.target.nunique() == 1 and "skipped" not in tables:
        del cells["target"]
    print_table(command, list(cells), zip(*cells.values(), strict=True))
    title, whole = "Coefficients on the file's own scale", tables.get("coefficients")
    if "scale" in summary:
        title, whole = "Variables", tables["coordinates"]
    if whole is not None and len(summary) == 1 and summary.diverged_share.iloc[0] < 1:
        table, count = whole.head(_PRINTED_COEFFICIENTS), len(whole)
        part = f" (the first {len(table)} of {count})" if count > len(table) else ""
        print_table(
            title + part,
            ["", "mean", "sd", "2.5%", "97.5%", "ESS", "R-hat"],
            map(_coefficient_cells, table.itertuples()),
        )


def _coefficient_cells(row: Any) -> tuple[Any, ...]:
    """With enough digits to show the sd, so that a narrow interval does not print as a point."""
    ratio = abs(row.mean) / row.sd if 0 < row.sd < math.inf else 0
    digits = min(max(math.ceil(math.log10(1 + ratio)) + 2, 4), _DIGITS)
    mean, lower, upper = (f"{value:.{digits}g}" for value in (row.mean, row.lower, row.upper))
    mixing = ("-", "-") if math.isnan(row.ess) else (f"{row.ess:.0f}", f"{row.rhat:.3f}")
    return row.coordinate, mean, row.sd, lower, upper, *mixing


def _wrapped(text: str, bullet: str) -> str:
    if not sys.stdout.isatty():
        return bullet + text
    width = shutil.get_terminal_size().columns
    return textwrap.fill(text, width, initial_indent=bullet, subsequent_indent=" " * len(bullet))
