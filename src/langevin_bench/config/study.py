"""The keys that every study has, and how it names its targets and algorithms."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import Config, Schema, available, compose
from langevin_bench.errors import InputError

Choice = str | dict[str, Any]
"""A config's name, or `{name: ..., key: value}` with overrides."""

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Grid = Annotated[list[Positive], Field(min_length=1)]


class StudySchema(Schema):
    kind: str
    description: str = ""
    targets: list[Choice] = Field(default_factory=list)
    algorithms: Literal["all"] | list[Choice] = Field(default_factory=list)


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
        """`all` is every config of the group, a user's own included, but for aliases."""
        if choices == "all":
            every = [self.config(group, name) for name in available(group, self.config_dir)]
            return [config for config in every if not config.values.get("alias")]
        return list({(config := self.config(group, choice)).name: config for choice in choices}.values())

    def pairs(self, study: StudySchema) -> Iterator[tuple[Config, Config]]:
        """Each (target, algorithm) of a study."""
        return itertools.product(
            self.configs("target", study.targets), self.configs("algorithm", study.algorithms)
        )


def variant(group: str, name: str, overrides: Mapping[str, Any], config_dir: Path | None) -> Config:
    """A config whose name and label show its overrides, so that two variants never share a row or a curve."""
    config = compose(group, name, overrides, config_dir)
    if not (changes := ", ".join(_assignments(overrides))):
        return config
    label = overrides.get("label") or f"{config.values.get('label') or name}, {changes}"
    return replace(config, name=f"{name}({changes})", values=config.values | {"label": label})


def _assignments(overrides: Mapping[str, Any]) -> Iterator[str]:
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            yield from _assignments(value)
        elif key not in ("label", "data"):
            yield f"{key.rpartition('.')[2]}={value}"
