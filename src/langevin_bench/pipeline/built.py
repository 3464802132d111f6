"""The object that a config describes, and all that went into it."""

import contextlib
import os
import re
import threading
import types
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langevin_bench.config.algorithm import build_algorithm
from langevin_bench.config.annealing import build_schedule
from langevin_bench.config.compose import DESCRIPTIVE_KEYS, Config
from langevin_bench.config.opened_files import OpenedFiles
from langevin_bench.config.plugins import Plugin, load_plugin, observing_plugins
from langevin_bench.config.target import build_target, target_files
from langevin_bench.core.digests import digest, file_digest
from langevin_bench.core.errors import InputError
from langevin_bench.pipeline.behaviour import (
    is_wholly_traced,
    penalty_digest,
    potential_digest,
    step_digest,
    values_digest,
)
from langevin_bench.pipeline.fingerprint import OpaqueError, data_digest
from langevin_bench.targets import Target

BUILDERS: dict[str, Callable[[Config], Any]] = {
    "target": build_target,
    "algorithm": build_algorithm,
    "annealing": build_schedule,
    "quantity": lambda config: (config.name, load_plugin(config.values["function"], config)),
}


@dataclass(frozen=True)
class LoadedPlugin:
    """A plug-in as it stood when it was loaded. It is the key of whatever cannot be traced."""

    dotted: str
    digest: str

    @classmethod
    def of(cls, plugin: Plugin) -> "LoadedPlugin":
        contents = [*map(file_digest, plugin.files), *map(sorted, plugin.opened.read.values())]
        modules = map(_plain_globals, plugin.modules)
        return cls(plugin.dotted, digest([contents, _named_environment(plugin.files), *modules]))


def _named_environment(files: list[Path]) -> dict[str, str]:
    """The variables that these files name in quotes. A function may read one only when it is called."""
    text = b"".join(file.read_bytes() for file in files)
    names = re.findall(rb"""["'](\w+)(?=["'])""", text) if re.search(rb"environ|getenv", text) else []
    values = {name: os.environ.get(name, "") for name in sorted(map(bytes.decode, names))}
    return {name: value for name, value in values.items() if value and not Path(value).is_absolute()}


def _plain_globals(module: types.ModuleType) -> dict[str, str]:
    """These show what the module took from the environment, or from a reader that Python cannot watch."""
    found = {}
    for name, value in vars(module).items():
        if not name.startswith("__") and not (isinstance(value, str) and Path(value).is_absolute()):
            with contextlib.suppress(OpaqueError, RecursionError):
                found[name] = data_digest(value)
    return found


@dataclass(frozen=True, eq=False)
class Built:
    """`data` has the hash of each file that the config names. Its Python, when traced, `opened` others."""

    name: str
    values: dict[str, Any]
    value: Any
    data: dict[Path, str]
    sources: list[LoadedPlugin]
    opened: OpenedFiles
    _behaviours: dict[Target | None, dict[str, str]] = field(default_factory=dict)

    def identity(self, target: Target | None) -> dict[str, Any]:
        """All that a result on this target takes from it. No label or path is part of that."""
        values = {key: value for key, value in self.values.items() if key not in {*DESCRIPTIVE_KEYS, "data"}}
        identity = {"name": self.name, "values": values, "files": list(self.data.values())}
        if "variables" in values:  # Their order counts, and a digest sorts keys.
            identity["order"] = list(values["variables"] or ())
        if not self.sources:
            return identity
        target = self.value if isinstance(self.value, Target) else target
        if target not in self._behaviours:
            self._behaviours[target] = self._behaviour_now(target)
        return identity | {"python": self._behaviours[target]}

    def require_unchanged(self, target: Target | None) -> None:
        """Python that reads a file whenever it is traced may have been compiled with other content."""
        for path in self.opened.edited():
            raise RuntimeError(f"{path}, which {self.name} reads, was edited during the run")
        if self.sources and self.identity(target)["python"] != self._behaviour_now(target):
            raise RuntimeError(f"what {self.name} computes changed during the run")

    def _behaviour_now(self, target: Target | None) -> dict[str, str]:
        """A hash for each plug-in: of its traced program, or else of its source."""
        with self.opened.watching():
            return {source.dotted: self._behaviour(source, target) for source in self.sources}

    def _behaviour(self, source: LoadedPlugin, target: Target | None) -> str:
        def names(key: str, inner: str) -> bool:
            return isinstance(part := self.values.get(key), dict) and part.get(inner) == source.dotted

        with contextlib.suppress(OpaqueError):
            if names("smooth", "function") or names("smooth", "numpyro"):
                return f"traced {potential_digest(self.value)}"
            if names("penalty", "kind"):
                return f"traced {penalty_digest(self.value)}"
            if self.values.get("integrator") == source.dotted and target:
                step = step_digest(self.value, target)
                return f"traced {step}" if is_wholly_traced(self.value) else f"source {source.digest} {step}"
        values = f" {values_digest(self.value)}" if isinstance(self.value, Target) else ""
        return f"source {source.digest}{values}"


_lock = threading.RLock()
_by_instance: dict[int, Built] = {}
_by_content: dict[str, Built] = {}


def built(config: Config) -> Built:
    """Made once, so that cells share its compiled code.

    What a user's Python will do is known only by running it, so that is run again for each composed config.
    """
    with _lock:
        if id(config) not in _by_instance:
            _by_instance[id(config)] = _build(config)
            weakref.finalize(config, _by_instance.pop, id(config), None)
        return _by_instance[id(config)]


def build(config: Config) -> Any:
    """The object that a config describes. For a group that has no builder, that is the config itself."""
    value = built(config).value
    return config if value is None else value


def _build(config: Config) -> Built:
    name, data, sources = f"{config.group}/{config.name}", _data_of(config), list[LoadedPlugin]()
    key = digest([name, str(config.path), config.values, list(map(str, data)), list(data.values())])
    key += str(config.values.get("variables"))
    if key in _by_content:
        return _by_content[key]
    opened, stack = OpenedFiles(), contextlib.ExitStack()

    def note(plugin: Plugin) -> None:
        sources.append(LoadedPlugin.of(plugin))
        if len(sources) == 1:  # Building goes on to trace it.
            stack.enter_context(opened.watching())

    with stack, observing_plugins(note):
        value = BUILDERS.get(config.group, lambda config: None)(config)
    for path, _ in sorted(data.items() ^ _data_of(config).items()):
        raise InputError(f"{path} changed while it was being read. Run again.")
    result = Built(name, config.values, value, data, sources, opened)
    return result if sources else _by_content.setdefault(key, result)


def _data_of(config: Config) -> dict[Path, str]:
    return {path: file_digest(path) for path in target_files(config)} if config.group == "target" else {}
