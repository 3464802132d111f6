"""`run` on an image."""

import argparse
import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from langevin_bench.cli.findings import CommandOutput, Findings, require_known
from langevin_bench.cli.overrides import Settings, single_values, take_configs, with_start
from langevin_bench.cli.terminal import print_table
from langevin_bench.config.algorithm_schema import AlgorithmSchema
from langevin_bench.config.compose import Config, validate, validate_values
from langevin_bench.core.errors import InputError
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.images.settings import DEFAULT_STAGES, ImageRunSettings
from langevin_bench.io.images import WRITTEN_ENDINGS, image_files

if TYPE_CHECKING:
    import pandas as pd

    from langevin_bench.pipeline.cell import Tables

_TABLES = ("pixels", "directions", "convergence", "diagnosis", "skipped")
_MAPS = ("mean", "sd")
_COLUMNS = {
    "algorithm": ("algorithm", ""),
    "step_size": ("h", ".3g"),
    "psnr": ("PSNR", ".2f"),
    "ess_slowest": ("ESS slowest", ".0f"),
    "ess_fastest": ("ESS fastest", ".0f"),
    "prox_error": ("prox error", ".2g"),
    "verdict": ("verdict", ""),
}


def run_on_images(arguments: argparse.Namespace, words: Settings, targets: list[Config]) -> None:
    for config in (config for config in targets if config.values.get("image") is None):
        raise InputError(f"Images have a report of their own. Run {config.name} apart from them.")
    own_smoothing = "algorithm.smoothing" in words
    algorithms = _take_algorithms(words, arguments.config_dir)
    for config in algorithms:
        validate(AlgorithmSchema, config)
    require_known("run", words, [*ImageRunSettings.model_fields, "algorithm", "start.mean", "start.sd"])
    values = with_start(single_values(words, ("step_sizes", "seeds")))
    settings = validate_values(ImageRunSettings, values, "run")
    layout = CommandOutput("deblurring", _TABLES, ("images", "traces"), _print_summary)
    most = len(targets) * len(algorithms) * len(settings.step_sizes or [None])
    names = itertools.product(_MAPS, range(1, most + 1), WRITTEN_ENDINGS)
    findings = Findings.reserve(arguments, itertools.starmap(_map_name, names), layout)
    resolved, maps = [], dict[str, bytes]()

    with progress_bar("Preparing", 1, shown=True):
        import pandas as pd

        from langevin_bench.diagnosis.images.run import ImageSweep
        from langevin_bench.diagnosis.images.verdict import HEADLINES

        sweep = ImageSweep.of(targets, algorithms, settings, own_smoothing)
    for number, (target, summary, diagnosis, tables) in enumerate(sweep.cases(), 1):
        smoothed = summary["smoothing"] > 0 and not summary["metropolis"]
        law = (
            f"the posterior with Moreau smoothing {summary['smoothing']:.3g}" if smoothed else "the posterior"
        )
        cost = "{chains} chains of {steps:,} steps made {oracle_calls:,.0f} oracle calls".format_map(summary)
        headline = f"{summary['label']}: {HEADLINES[diagnosis.verdict]}."
        tables["deblurring"].insert(0, "case", number)
        maps |= _map_files(number, tables.get("pixels"), target.likelihood.shape)
        findings.remark(target, headline, [f"{cost} on {law}.", *diagnosis.lines], tables)
        keys = ("target", "algorithm", "step_size", "smoothing", "steps", "burn_in")
        resolved.append({key: summary[key] for key in keys})
        cells = (
            f"{name} {summary[key]:{form}}" for key, (name, form) in _COLUMNS.items() if _has(summary, key)
        )
        print(f"[{number}/{len(sweep.requests)}]", ", ".join(cells), file=sys.stderr, flush=True)
    if sweep.skipped:
        findings.tables.append({"skipped": pd.DataFrame(sweep.skipped)})
    record = settings.model_dump() | {"cases": resolved}
    findings.publish([*targets, *algorithms], record, maps, progress=True)


def _map_name(quantity: str, case: int, ending: str) -> str:
    return f"{quantity}_{case}.{ending}"


def _map_files(case: int, pixels: "pd.DataFrame | None", shape: tuple[int, int]) -> dict[str, bytes]:
    """There are none if every chain diverged."""
    if pixels is None:
        return {}
    return {
        f"run_{_map_name(quantity, case, ending)}": content
        for quantity in _MAPS
        for ending, content in image_files(pixels[quantity].to_numpy().reshape(shape)).items()
    }


def _take_algorithms(words: Settings, config_dir: Path | None) -> list[Config]:
    """Overrides with no `algorithm` go to the default samplers, and `stages` to SK-ROCK alone."""
    if "algorithm" in words:
        return take_configs(words, "algorithm", config_dir)
    stages = {"algorithm.stages": words.pop("algorithm.stages", [DEFAULT_STAGES])}
    shared = {key: words.pop(key) for key in list(words) if key.startswith("algorithm.")}
    return [
        *take_configs({"algorithm": ["skrock"]} | shared | stages, "algorithm", config_dir),
        *take_configs({"algorithm": ["myula"]} | shared, "algorithm", config_dir),
    ]


def _has(row: dict, key: str) -> bool:
    return key in row and row[key] == row[key]


def _print_summary(command: str, tables: "Tables") -> None:
    rows = tables["deblurring"].to_dict("records")
    columns = {"target": ("target", "")} if len({row["target"] for row in rows}) > 1 else {}
    columns |= {key: look for key, look in _COLUMNS.items() if any(_has(row, key) for row in rows)}
    cells = (
        [f"{row[key]:{form}}" if _has(row, key) else "-" for key, (_, form) in columns.items()]
        for row in rows
    )
    print_table(command, [name for name, _ in columns.values()], cells)
