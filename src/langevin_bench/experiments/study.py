"""A study: a kind of experiment with its own grid, and the plan of cells that it comes to."""

import importlib
import json
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from langevin_bench.config.compose import CONF_DIR, Config, validate
from langevin_bench.config.study import Planner, StudySchema
from langevin_bench.errors import InputError, suggestion
from langevin_bench.experiments import studies
from langevin_bench.experiments.cell import Cell, Tables
from langevin_bench.experiments.provenance import code_digest


class Study(StudySchema):
    """A kind adds its keys as fields, says which cells it needs, and makes tidy tables of their results."""

    def cells(self, planner: Planner) -> Iterable[Cell]:
        raise NotImplementedError

    def analyze(self, measured: Tables) -> Tables:
        """`measured` holds the cells' tables, joined by name. A table is absent if no cell gave it."""
        return measured

    def summary(self, tables: Tables) -> pd.DataFrame:
        """A short table for the terminal."""
        raise NotImplementedError

    def tables(self, measured: Tables) -> Tables:
        """The results, with a table `skipped` of any cells that could not run, and why."""
        skipped = {name: table for name, table in measured.items() if name == "skipped"}
        rest = {name: table for name, table in measured.items() if name not in skipped}
        return (self.analyze(rest) if rest else {}) | skipped


def build_study(config: Config) -> Study:
    kind, kinds = (
        config.values.get("kind"),
        [module.name for module in pkgutil.iter_modules(studies.__path__)],
    )
    if kind not in kinds:
        raise InputError(
            f"{config.source}: `kind` is {kind!r}. {suggestion(str(kind), kinds)} "
            "A file that starts with `defaults: [bias, _self_]` takes its kind from that study."
        )
    return validate(importlib.import_module(f"{studies.__name__}.{kind}").Kind, config)


@dataclass(frozen=True)
class Plan:
    config: Config
    cells: list[Cell]

    @classmethod
    def of(cls, config: Config, planner: Planner) -> "Plan":
        """Compose and build all that the study names, so that bad input is refused before any work."""
        cells = list(build_study(config).cells(planner))
        if not cells:
            raise InputError(f"{config.source} has nothing to run. Give it `targets` and `algorithms`.")
        return cls(config, cells)

    @property
    def configs(self) -> list[Config]:
        return [self.config, *(config for cell in self.cells for config in cell.configs.values())]

    def to_json(self) -> str:
        """A text that changes whenever a result would. It holds no path, and so only built-in configs."""
        cells = [
            {
                "key": cell.key,
                "measure": cell.measure,
                "configs": {role: config_to_json(config) for role, config in cell.configs.items()},
                "settings": cell.settings,
                "tags": cell.tags,
            }
            for cell in self.cells
        ]
        code = code_digest(type(build_study(self.config)).__module__, "langevin_bench.experiments.executor")
        return json.dumps({"study": config_to_json(self.config), "code": code, "cells": cells}, indent=1)

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        stored = json.loads(text)
        cells = [
            Cell(
                cell["measure"],
                {role: config_from_json(config) for role, config in cell["configs"].items()},
                cell["settings"],
                cell["tags"],
            )
            for cell in stored["cells"]
        ]
        return cls(config_from_json(stored["study"]), cells)


def config_to_json(config: Config) -> dict[str, Any]:
    return {"group": config.group, "name": config.name, "file": config.path.name, "values": config.values}


def config_from_json(stored: dict[str, Any]) -> Config:
    return Config(
        stored["group"], stored["name"], stored["values"], Path(CONF_DIR, stored["group"], stored["file"])
    )
