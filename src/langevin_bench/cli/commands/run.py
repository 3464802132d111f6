"""`run`: sample, and say whether to trust the result."""

import argparse

from langevin_bench.cli.findings import Findings, require_known, take_targets
from langevin_bench.cli.overrides import parse_settings, single_values, take_configs, with_start
from langevin_bench.cli.process import importing
from langevin_bench.config.algorithm_schema import AlgorithmSchema
from langevin_bench.config.compose import validate, validate_values
from langevin_bench.core.errors import InputError
from langevin_bench.diagnosis.settings import RunSettings


def main(arguments: argparse.Namespace) -> None:
    for word in arguments.names:
        raise InputError(f"run takes settings as KEY=VALUE, such as target=double_well, not '{word}'.")
    words = parse_settings(arguments.settings)
    targets = take_targets(words, arguments)
    if any(config.values.get("image") is not None for config in targets):
        from langevin_bench.cli.image_run import run_on_images

        run_on_images(arguments, words, targets)
        return
    stages_given = "algorithm.stages" in words
    algorithms = take_configs(words, "algorithm", arguments.config_dir)
    for config in algorithms:
        validate(AlgorithmSchema, config)
    require_known("run", words, [*RunSettings.model_fields, "algorithm", "start.mean", "start.sd"])
    values = single_values(words, ("step_sizes", "seeds"))
    settings = validate_values(RunSettings, with_start(values), "run")
    count = len(targets) * max(len(algorithms), 1) * len(settings.step_sizes or [None])
    endings = ["draws.nc"] if count == 1 else [f"draws_{number + 1}.nc" for number in range(count)]
    findings = Findings.reserve(arguments, endings if settings.save_draws else ())

    with importing():
        import pandas as pd

        from langevin_bench.diagnosis.run import RunSweep
        from langevin_bench.io.netcdf import to_netcdf

    sweep, saved, resolved = RunSweep.of(targets, algorithms, settings, stages_given), {}, []
    for number, case in enumerate(sweep.cases()):
        names = {key: case.names[key] for key in ("target", "algorithm", "step_size")}
        if settings.save_draws:
            case.tables["run"]["draws_file"] = name = f"run_{endings[number]}"
            saved[name] = to_netcdf(case.draws, case.comparison.target, names)
        resolved.append(
            names | {key: case.summary[key] for key in ("precondition", "steps", "burn_in", "thin")}
        )
        findings.add(case)
    if sweep.skipped:
        findings.tables.append({"skipped": pd.DataFrame(sweep.skipped)})
    configs = [*targets, *algorithms, *sweep.configs]
    findings.publish(configs, settings.model_dump() | {"cases": resolved}, saved)
