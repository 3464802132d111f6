"""`anneal`: estimate log Z, draw weighted samples, and say whether to trust them."""

import argparse
import itertools
from typing import TYPE_CHECKING, Any

from langevin_bench.cli.findings import CommandOutput, Findings, require_known, take_targets
from langevin_bench.cli.overrides import Settings, parse_settings, single_values, take_configs, with_start
from langevin_bench.cli.process import importing
from langevin_bench.cli.terminal import print_table
from langevin_bench.config.algorithm_schema import AlgorithmSchema
from langevin_bench.config.annealing_schema import AnnealingSchema
from langevin_bench.config.compose import validate, validate_values
from langevin_bench.core.errors import InputError
from langevin_bench.diagnosis.settings import AnnealSettings

if TYPE_CHECKING:
    from langevin_bench.pipeline.cell import Tables

_SWEEPABLE = ("levels", "moves", "particles", "budget", "resample", "weights")
_TABLES = (
    "levels",
    "distances",
    "coordinates",
    "coefficients",
    "flags",
    "log_weights",
    "marginals",
    "samples",
)


def main(arguments: argparse.Namespace) -> None:
    for word in arguments.names:
        raise InputError(f"anneal takes settings as KEY=VALUE, such as target=many_well, not '{word}'.")
    words = parse_settings(arguments.settings)
    targets = take_targets(words, arguments)
    algorithms = take_configs(words, "algorithm", arguments.config_dir)
    if not any(key.startswith("annealing.") for key in words):
        words.setdefault("annealing", ["adaptive"])
    schedules = take_configs(words, "annealing", arguments.config_dir)
    if not schedules:
        raise InputError("Name at least one schedule, such as annealing=adaptive.")
    for config in algorithms:
        validate(AlgorithmSchema, config)
    for config in schedules:
        validate(AnnealingSchema, config)
    variants = _variants(words)
    layout = CommandOutput("anneal", (*_TABLES, "skipped"), ("runs", "log_z"), _print_tables)
    findings = Findings.reserve(arguments, layout=layout)

    with importing():
        import pandas as pd

        from langevin_bench.diagnosis.anneal import AnnealSweep

    sweep, resolved = AnnealSweep.of(targets, algorithms, schedules, variants), []
    for report in sweep.reports():
        findings.record(report.comparison, report.headline, report.lines, report.tables)
        chosen = report.tables["anneal"][["label", "target", "levels", "moves", "particles", "seed"]]
        resolved += chosen.to_dict("records")
    if sweep.skipped:
        findings.tables.append({"skipped": pd.DataFrame(sweep.skipped)})
    settings = variants[0][1].model_dump()
    settings |= {key: list(dict.fromkeys(swept[key] for swept, _ in variants)) for key in variants[0][0]}
    findings.publish([*targets, *sweep.algorithms, *schedules], settings | {"cases": resolved})


def _variants(words: Settings) -> list[tuple[dict[str, Any], AnnealSettings]]:
    """The settings for each combination that is swept, with the values that tell it from the others."""
    for name in ("step_size", "seed"):
        if name in words and f"{name}s" not in words:
            words[f"{name}s"] = words.pop(name)
    known = [*AnnealSettings.model_fields, "algorithm", "annealing", "start.mean", "start.sd"]
    require_known("anneal", words, known)
    values = with_start(single_values(words, ("step_sizes", "seeds", *_SWEEPABLE)))
    axes = {key: values.pop(key) for key in _SWEEPABLE if key in values}
    variants = {}
    for chosen in itertools.product(*axes.values()):
        settings = validate_values(AnnealSettings, values | dict(zip(axes, chosen, strict=True)), "anneal")
        swept = {key: getattr(settings, key) for key in axes if len(axes[key]) > 1}
        variants[repr(swept)] = swept, settings
    if not variants:
        raise InputError(f"{next(key for key in axes if not axes[key])} needs at least one value.")
    return list(variants.values())


def _print_tables(command: str, tables: "Tables") -> None:
    runs = tables["anneal"]

    def with_error(name: str) -> list[str]:
        pairs = zip(runs[name], runs[f"{name}_stderr"], strict=True)
        return [
            f"{value:.{_decimals(error)}f} ± {error:.2g}".replace("nan ± nan", "-") for value, error in pairs
        ]

    sandwiches = zip(runs.sandwich_lower, runs.sandwich_upper, strict=True)
    columns = {
        "target": runs.target if runs.target.nunique() > 1 else None,
        "run": runs.label if len(runs) > runs.target.nunique() else None,
        "log Z": with_error("log_z"),
        "log evidence": with_error("log_evidence") if runs.log_evidence.notna().any() else None,
        "weight ESS": runs.weight_ess.map("{:,.0f}".format),
        "sandwich": [f"{low:.2f} to {high:.2f}".replace("nan to nan", "-") for low, high in sandwiches],
        "verdict": runs.verdict,
    }
    shown = {heading: column for heading, column in columns.items() if column is not None}
    print_table(command, list(shown), zip(*shown.values(), strict=True))


def _decimals(error: float) -> int:
    """Enough to show two digits of the error."""
    return next((places for places in range(1, 8) if not error < 10.0 ** (1 - places)), 8)
