"""The keys that every study has, and how it names its targets and algorithms."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import NUMBER, Config, Schema, available, compose
from langevin_bench.config.keys import REMOVE, dotted
from langevin_bench.core.errors import InputError

Choice = str | dict[str, Any]
"""A config's name, or `{name: ..., key: value}` with overrides."""

Count = Annotated[int, Field(ge=1), NUMBER]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), NUMBER]
Grid = Annotated[list[Positive], Field(min_length=1), AfterValidator(lambda grid: list(dict.fromkeys(grid)))]


class StudySchema(Schema):
    kind: str
    """The kind of study, which decides its other keys."""
    description: str = ""
    """One line for `langevin-bench list` and the gallery."""
    targets: list[Choice] = Field(default_factory=list)
    """Names of targets, or names with overrides, as in `{name: gaussian, condition: 3}`."""
    algorithms: Literal["all"] | list[Choice] = Field(default_factory=list)
    """Names of algorithms, with or without overrides. `all` includes those of your config folder."""


@dataclass(frozen=True)
class Planner:
    """Turns the names in a study into configs."""

    budget: Budget
    config_dir: Path | None = None
    _composed: dict[str, Config] = field(default_factory=dict)

    def config(self, group: str, choice: Choice, **changes: Any) -> Config:
        if (key := repr((group, choice, changes))) not in self._composed:
            overrides = ({"name": choice} if isinstance(choice, str) else choice) | changes
            if "name" not in overrides:
                raise InputError(f"The {group} {choice} needs a `name`.")
            self._composed[key] = variant(group, overrides.pop("name"), overrides, self.config_dir)
        return self._composed[key]

    def configs(self, group: str, choices: Literal["all"] | Sequence[Choice]) -> list[Config]:
        return [config for _, config in self.named_configs(group, choices)]

    def named_configs(
        self, group: str, choices: Literal["all"] | Sequence[Choice]
    ) -> list[tuple[Choice, Config]]:
        """Each config with the choice that names it. `all` takes in a user's own, unless it opts out."""
        if choices == "all":
            every = {name: self.config(group, name).values for name in available(group, self.config_dir)}
            choices = [name for name, keys in every.items() if keys.get("in_all", not keys.get("alias"))]
        by_name = {self.config(group, choice).name: choice for choice in choices}
        configs = distinct(self.config(group, choice) for choice in choices)
        # Targets may share a label, as figures add their dimension to it.
        configs = labelled_apart(configs) if group == "algorithm" else configs
        return [(by_name[config.name], config) for config in configs]

    def pairs(self, study: StudySchema) -> Iterator[tuple[Config, Config]]:
        """Each (target, algorithm) of a study."""
        return itertools.product(
            self.configs("target", study.targets), self.configs("algorithm", study.algorithms)
        )


def variant(group: str, name: str, overrides: Mapping[str, Any], config_dir: Path | None) -> Config:
    """A config whose name and label show its overrides, so that two variants never share a row or a curve."""
    config = compose(group, name, overrides, config_dir)
    if not (changes := ", ".join(_assignments(overrides, {}))):
        return config
    label = config.values.get("label") or name
    resolved = ", ".join(_assignments(overrides, dict(dotted(config.values))))
    label = label if overrides.get("label") else f"{label}, {resolved}"
    return replace(config, name=f"{name}({changes})", values=config.values | {"label": label})


def _assignments(overrides: Mapping[str, Any], resolved: Mapping[str, Any]) -> Iterator[str]:
    """A key goes by its last name, unless another shares that. A reference shows its `resolved` value."""
    shown = [(key, value) for key, value in dotted(overrides) if key not in ("label", "data")]
    counts = collections.Counter(key.rpartition(".")[2] for key, _ in shown)
    for key, value in shown:
        if "${" in str(value):
            value = resolved.get(key, resolved.get(f"params.{key}", value))
        last = key.rpartition(".")[2]
        short = last if counts[last] == 1 else key
        yield f"{REMOVE}{short.replace(REMOVE, '')}" if REMOVE in key else f"{short}={value}"


def distinct(configs: Iterable[Config]) -> list[Config]:
    """The configs without repeats. Two that differ under one name are refused, as one would be lost."""
    by_name: dict[str, Config] = {}
    for config in configs:
        if by_name.setdefault(config.name, config).values != config.values:
            raise InputError(
                f"Two different {config.group}s would both be named {config.name} in the results. "
                "Give one a config file of its own, or run them apart."
            )
    return list(by_name.values())


def labelled_apart(configs: Sequence[Config]) -> list[Config]:
    """The configs, with its name added to each label that another has too."""
    labels = [str(config.values.get("label") or config.name) for config in configs]
    return [
        replace(config, values=config.values | {"label": f"{label}, {config.name}"})
        if labels.count(label) > 1
        else config
        for config, label in zip(configs, labels, strict=True)
    ]
