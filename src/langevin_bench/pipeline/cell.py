"""A cell is the unit of work and of caching: one measurement, usually of one algorithm on one target.

A cell's key covers its resolved configs and settings, the content of its data files, what a user's Python
computes, the modules of this package that the measurement imports, the versions of the numerical libraries,
and the backend. It omits labels, paths and the executor.

A user's potential, penalty or step is keyed by the programs that JAX traces for it, with all their constants.
So the key follows its data, its helpers and the environment, and ignores comments and names. Constants count
to the last bit. If NumPy computes them, another CPU may get another key, and a cluster's node then refuses
the cell: store such constants in a file.

Code that cannot be traced is keyed by its Python files and those that they import, the files that they read
when imported, their global numbers, strings and arrays, and the environment variables that they name in
quotes. That applies to a quantity, to a step's `require` or `cost`, and to anything that calls out of JAX. A
cell fails if such a function opens a file when called. An environment variable is missed only if it is read
during the call, by a computed name.

If data or Python is edited during a run, the run goes on with what it had loaded, or fails the cells that
read the edit. Nothing wrong is stored.
"""

import collections
import contextlib
import functools
import importlib
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from langevin_bench.config.compose import Config
from langevin_bench.config.opened_files import OpenedFiles
from langevin_bench.core.digests import digest
from langevin_bench.core.environment import environment
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.precision import in_float64
from langevin_bench.pipeline.built import build as build
from langevin_bench.pipeline.built import built
from langevin_bench.pipeline.provenance import code_digest

Tables = dict[str, pd.DataFrame]
Measure = Callable[..., Tables]


@dataclass(frozen=True)
class Cell:
    """A call of `measure`, which is named as `module:function`, on built configs and plain settings.

    `tags` are the columns that its tables gain afterwards. The key omits them, so a new label is free.
    """

    measure: str
    configs: Mapping[str, Config]
    settings: Mapping[str, Any]
    tags: Mapping[str, Any]

    @classmethod
    def of(cls, measure: Measure, /, **arguments: Any) -> "Cell":
        """A cell for `measure(**arguments)`, which receives each `Config` as the object that it describes.

        `measure` must read nothing but its arguments: the key would not notice a change in anything else.
        """
        configs = {role: value for role, value in arguments.items() if isinstance(value, Config)}
        settings = {name: value for name, value in arguments.items() if name not in configs}
        described = {
            key: value for role, config in configs.items() for key, value in _describe(role, config).items()
        }
        return cls(f"{measure.__module__}:{measure.__name__}", configs, settings, described)

    def tagged(self, **tags: Any) -> "Cell":
        return replace(self, tags={**self.tags, **tags})

    def __str__(self) -> str:
        return " / ".join(
            [*(config.name for config in self.configs.values()), self.measure.partition(":")[2]]
        )

    @functools.cached_property
    def identity(self) -> dict[str, Any]:
        """Everything that the result depends on."""
        return {
            "measure": self.measure,
            "configs": identities(self.configs),
            "settings": self.settings,
            "code": code_digest(__name__, self.measure.partition(":")[0]),
            **environment(),
        }

    @property
    def key(self) -> str:
        return digest(self.identity)

    @in_float64
    def compute(self) -> Tables:
        """The measurement's tables. Parts that do not go together give a table `skipped`, with the reason."""
        module, _, name = self.measure.partition(":")
        measure = getattr(importlib.import_module(module), name)
        objects = {role: build(config) for role, config in self.configs.items()}
        self._require_as_planned()
        # The sets of contents are shared, so that an edit also fails the cells that reuse this one's code.
        keyed = {
            path: seen for c in self.configs.values() for path, seen in built(c).opened.read.copy().items()
        }
        opened = OpenedFiles(dict(keyed))
        try:
            with opened.watching() if self.has_users_python else contextlib.nullcontext():
                tables = measure(**objects, **self.settings)
        except UnsupportedError as reason:
            tables = {"skipped": pd.DataFrame({"reason": [str(reason)]})}
        self._require_covered(opened.read.keys() - keyed.keys())
        return tables

    @property
    def has_users_python(self) -> bool:
        return any(built(config).sources for config in self.configs.values())

    def _require_covered(self, unkeyed: Set[Path]) -> None:
        """The key must describe all that the user's Python read while the cell ran."""
        for config in self.configs.values():
            built(config).require_unchanged(_target(self.configs))
        for path in sorted(unkeyed):
            raise InputError(
                f"Your Python reads {path} inside a function that JAX does not trace, so a change to it "
                "would go unnoticed. Read it at the top of the file."
            )

    def _require_as_planned(self) -> None:
        """A worker builds the configs anew, from files that may have been edited since the key was fixed."""
        now = replace(self).identity
        if changed := [
            part for part, planned in self.identity.items() if digest(planned) != digest(now[part])
        ]:
            raise RuntimeError(
                f"its {' and '.join(changed)} changed after the run began, by an edit or on another machine"
            )


def join(parts: Iterable[Tables]) -> Tables:
    """Stack the tables that have the same name."""
    by_name = collections.defaultdict(list)
    for tables in parts:
        for name, table in tables.items():
            by_name[name].append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in by_name.items()}


def lead_with(table: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """The table with these constant columns in front, but for any that it already has."""
    new = {name: value for name, value in columns.items() if name not in table}
    return table.assign(**new)[[*new, *table.columns]]


def identities(configs: Mapping[str, Config]) -> dict[str, Any]:
    """All that a cell takes from its configs, by role."""
    return {role: built(config).identity(_target(configs)) for role, config in configs.items()}


def _target(configs: Mapping[str, Config]) -> Any:
    return build(configs["target"]) if "target" in configs else None


def _describe(role: str, config: Config) -> dict[str, Any]:
    value = build(config)
    # A study that maps its results to a target's named scale puts the plain label back.
    label = getattr(value, "label", config.values.get("label", config.name))
    tags = {role: config.name, f"{role}_label": getattr(value, "sampled_label", label)}
    return tags | {name: getattr(value, name) for name in ("dim", "control") if hasattr(value, name)}
