"""`score`: judge draws that another tool made."""

import argparse
from pathlib import Path

from langevin_bench.cli.findings import Findings, require_known, take_targets
from langevin_bench.cli.overrides import parse_settings, single_values
from langevin_bench.cli.process import importing
from langevin_bench.config.compose import validate_values
from langevin_bench.core.errors import InputError
from langevin_bench.diagnosis.settings import ScoreSettings


def main(arguments: argparse.Namespace) -> None:
    if not (paths := list(dict.fromkeys(map(Path, arguments.names)))):
        raise InputError("Name a file of draws, as in `langevin-bench score samples.csv target=double_well`.")
    for path in paths:
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
    words = parse_settings(arguments.settings)
    configs = take_targets(words, arguments)
    require_known("score", words, ScoreSettings.model_fields)
    settings = validate_values(ScoreSettings, single_values(words, ("columns",)), "score")
    findings = Findings.reserve(arguments)

    with importing():
        from langevin_bench.config.target import build_target
        from langevin_bench.diagnosis.assessment import assess, plotted_coordinates
        from langevin_bench.diagnosis.comparison import ReferenceComparison
        from langevin_bench.diagnosis.draw_scale import standardised
        from langevin_bench.io.draws import table_model
        from langevin_bench.io.readers import read_held_draws

    targets = list(map(build_target, configs))
    readings = [read_held_draws(paths, target, settings.columns) for target in targets]
    for target, _, _, ours in readings:
        if settings.scale is not None and table_model(target) is None:
            raise InputError(f"{target.name} has no table of data, so `scale` does not apply.")
        if settings.scale == "file" and ours:
            raise InputError(f"{paths[0].name} records its own scale. Leave `scale` out.")
    name = paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    for target, (held, draws, notes, ours) in zip(targets, readings, strict=True):
        comparison = ReferenceComparison.of(target, settings.reference).narrowed_to(held)
        draws, remarks = standardised(draws, comparison, "standardised" if ours else settings.scale)
        plotted = plotted_coordinates(len(targets))
        findings.add(assess(comparison, draws, {"file": name}, name, {}, [*notes, *remarks], plotted))
    findings.publish(configs, {"files": list(map(str, paths)), **settings.model_dump()})
