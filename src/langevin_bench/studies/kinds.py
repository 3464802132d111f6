"""The kinds of study. Each is a package with a `study.py` and a `figure.py`, imported when it is needed."""

import functools
import importlib
from typing import TYPE_CHECKING

from langevin_bench.config.compose import Config, validate
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.studies.sweep.migration import migrated
from langevin_bench.studies.sweep.schema import SweepFile

if TYPE_CHECKING:
    from langevin_bench.pipeline.study import Study
    from langevin_bench.plotting.render import Draw

_PACKAGES = {
    "claims": "claims",
    **{
        kind: f"studies.{kind}"
        for kind in (
            *("sweep", "annealing", "densities", "diabetes", "ess_bounds", "evidence", "leaderboard"),
            *("imaging", "sharpness", "sparse", "stability"),
        )
    },
}
KINDS = tuple(_PACKAGES)


def build_study(config: Config) -> "Study":
    config = migrated(config)
    if not isinstance(kind := config.values.get("kind"), str) or kind not in _PACKAGES:
        raise InputError(
            f"{config.source}: `kind` is {kind!r}. {suggestion(str(kind), _PACKAGES)} "
            "A file that starts with `defaults: [bias, _self_]` takes its kind from that study."
        )
    return validate(study_class(kind), config)


def study_class(kind: str) -> type["Study"]:
    module = importlib.import_module(f"langevin_bench.{_PACKAGES[kind]}.study")
    return getattr(module, f"{kind.title().replace('_', '')}Study")


def figures_of(config: Config) -> "Draw":
    config = migrated(config)
    draw = importlib.import_module(f"langevin_bench.{_PACKAGES[config.values['kind']]}.figure").draw
    # A sweep's figures are laid out by its config.
    return (
        functools.partial(draw, study=validate(SweepFile, config))
        if config.values["kind"] == "sweep"
        else draw
    )
