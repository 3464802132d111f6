"""Finding configs and composing them with Hydra. Nothing here imports JAX, so refusals are quick.

The order is: the files in `defaults`, which are of the same group; the file's own keys; overrides; short
forms, where a top-level key with the name of a param or a setting sets it; and references.

`~key=1` removes a key only if it has that value, and an absent key is refused. `1e3` is 1,000 where a whole
number is needed. A key that holds dots is set whole, as in `grid.algorithm.friction=[3,4]`. `--cfg` prints a
document for each combination of a sweep, `--package target` prints one part, and neither tests the keys as
`check` does.

These limits give a quick refusal:

- 10,000 values in a range, seeds, or combinations in a sweep of one group;
- 20,000 values repeated by YAML anchors or references in one config;
- 32 levels of nesting in a file, and 400 in a formula;
- 10 million chains, particles or draws for each seed of a study, and what fits in memory.
"""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pydantic
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from langevin_bench.config.defaults import DESCRIPTIVE_KEYS as DESCRIPTIVE_KEYS
from langevin_bench.config.defaults import compose_file
from langevin_bench.config.interpolation import checked_references, escaped, resolved
from langevin_bench.config.keys import dotted, override
from langevin_bench.config.layout import configs_in, require_no_strays
from langevin_bench.config.yaml_file import read_alone as read_alone
from langevin_bench.core.arguments import as_whole, require_listable
from langevin_bench.core.errors import InputError, naming, suggestion

_PACKAGE = Path(__file__).parents[1]
# A wheel carries conf/ and data/ inside the package; a checkout has them at its top level.
_ROOT = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1]
CONF_DIR = _ROOT / "conf"
DATA_DIR = _ROOT / "data"

_SECTIONS = ("params", "settings")
"""A top-level key that is named as a member of one of these sets that member."""
_ALSO_PARAM_NAMES = ("beta", "step", "state", "gradient", "precondition")
"""Keys that are likely names of a user's params too. Where there is such a param, a number sets it."""

PathLike = str | Path


@dataclass(frozen=True)
class Config:
    """One composed config: its plain values, and where they came from."""

    group: str
    name: str
    values: dict[str, Any]
    path: Path
    config_dir: Path | None = None
    written: dict[str, Any] | None = field(default=None, compare=False)
    """The values before their references were resolved, if they had any."""

    @property
    def source(self) -> str:
        """How messages name it."""
        return f"{self.group}/{self.path.name}"


class Schema(pydantic.BaseModel):
    """The keys that a config may have. Any other key is an error."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )


def _refuse_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {value}.")
    return value


NUMBER = pydantic.BeforeValidator(_refuse_truth_value)
"""Keeps YAML's `true`, `yes` and `on` from being read as 1."""

WHOLE = pydantic.BeforeValidator(as_whole)
"""Lets 1e3 stand for 1000 where a key takes only integers."""

S = TypeVar("S", bound=pydantic.BaseModel)


def available(group: str, config_dir: PathLike | None = None) -> dict[str, Path]:
    """The configs of a group by name: the built-in ones, then those in `config_dir`."""
    found = {path.stem: path for path in configs_in(CONF_DIR / group)}
    if config_dir is None:
        return found
    if not Path(str(config_dir)).is_dir():
        raise InputError(f"The config folder '{config_dir}' does not exist.")
    require_no_strays(Path(config_dir))
    for path in configs_in(Path(config_dir) / group):
        built_in = found.get(path.stem, path)
        # A paper's algorithm is the likeliest name for a user's own, and no default depends on those.
        if not path.samefile(built_in) and read_alone(built_in).get("in_all", True):
            raise InputError(
                f"{path} has the name of a built-in {group}. Rename it; "
                f"to build on the built-in, start the file with `defaults: [{path.stem}, _self_]`."
            )
        found[path.stem] = path
    return found


def compose(
    group: str, name: str, overrides: Mapping[str, Any] | None = None, config_dir: PathLike | None = None
) -> Config:
    """Compose `group/name.yaml` with its `defaults`, then merge `overrides`, whose keys may be dotted."""
    paths = available(group, config_dir)
    if not isinstance(name, str) or name not in paths:
        raise InputError(f"There is no {group} named '{name}'. {suggestion(str(name), paths)}")
    folder = None if config_dir is None else Path(config_dir).resolve()
    config = compose_path(group, paths[name], overrides or {}, folder)
    for key in (key for key, value in dotted(config.values) if value == "???"):
        raise InputError(f"{config.source}: {key} is ???, so it needs a value. Set it as KEY=VALUE.")
    return config


def compose_path(group: str, path: Path, overrides: Mapping[str, Any], config_dir: Path | None) -> Config:
    """The file, then the overrides, then the short forms of params, and last the references."""
    file = compose_file(path, CONF_DIR / group)
    with naming(f"{group}/{path.name}"):
        changes = checked_references(plain(overrides))
        values = _overridden(file.values, changes) if changes else file.values
        short = _short_forms(group, values)
        _refuse_overruled(short, file.own, file.values.keys() - file.own.keys())
        _refuse_overruled(short, changes, values)
        aliased = _with_members(values, {name: f"${{{name}}}" for name in short}, short)
        final = {key: value for key, value in resolved(aliased, group).items() if key not in short}
    written = {key: value for key, value in _with_members(values, values, short).items() if key not in short}
    return Config(group, path.stem, final, path, config_dir, None if written == final else written)


def _overridden(values: dict[str, Any], overrides: Mapping[str, Any]) -> Any:
    config = OmegaConf.create(values)
    for key, value in overrides.items():
        try:
            override(config, str(key), value)
        except InputError:
            raise
        except (OmegaConfBaseException, ValueError, TypeError) as error:
            raise InputError(f"cannot set {key}: {str(error).splitlines()[0]}") from None
    return OmegaConf.to_container(config)


def _short_forms(group: str, values: Mapping[str, Any]) -> dict[str, str]:
    """Each top-level key that stands for a member of a section, with that section."""
    sections = [section for section in reversed(_SECTIONS) if isinstance(values.get(section), dict)]
    short = {name: section for section in sections for name in values[section] if name in values}
    if not short:
        return {}
    # The schemas build on this module.
    from langevin_bench.config.algorithm_schema import AlgorithmSchema
    from langevin_bench.config.annealing_schema import AnnealingSchema
    from langevin_bench.config.target_schema import TargetSchema

    schemas: dict[str, type[Schema]] = {
        "algorithm": AlgorithmSchema,
        "annealing": AnnealingSchema,
        "target": TargetSchema,
    }
    own_keys = schemas[group].model_fields if group in schemas else values
    taken = {name for name in _ALSO_PARAM_NAMES if type(values.get(name)) in (int, float)}
    return {name: section for name, section in short.items() if name not in own_keys or name in taken}


def _with_members(values: dict[str, Any], new: Mapping[str, Any], short: Mapping[str, str]) -> dict[str, Any]:
    for name, section in short.items():
        values = values | {section: values[section] | {name: new[name]}}
    return values


def _refuse_overruled(short: Mapping[str, str], later: Mapping[str, Any], top_level: Container[str]) -> None:
    keys = {key for key, _ in dotted(later)}
    for name, section in short.items():
        if f"{section}.{name}" in keys and name in top_level:
            raise InputError(f"{section}.{name} would be overruled by its short form. Set {name} alone.")


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, range):
        require_listable(str(value), value)
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, Path):
        return escaped(str(value))
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


def validate(schema: type[S], config: Config) -> S:
    """The config's values as a `schema`, or an error that names the file and each faulty key."""
    return _validated(schema, config.values, config.source)


def validate_values(schema: type[S], values: Mapping[str, Any], source: str) -> S:
    """A command's settings as a `schema`. They may refer to each other."""
    with naming(source):
        values = resolved(values)
    return _validated(schema, values, source)


def _validated(schema: type[S], values: Mapping[str, Any], source: str) -> S:
    try:
        return schema.model_validate(values)
    except pydantic.ValidationError as error:
        faults: dict[str, str] = {}
        for fault in error.errors():
            faults.setdefault(str(fault["loc"][:1]), _describe(fault, schema))
        raise InputError("\n".join(f"{source}: {fault}" for fault in list(faults.values())[:4])) from None


def _describe(fault: Any, schema: type[pydantic.BaseModel]) -> str:
    key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
    if fault["type"] == "extra_forbidden":
        hint = suggestion(key, schema.model_fields) if len(fault["loc"]) == 1 else ""
        return f"unknown key '{key}'. {hint}"
    if fault["type"] == "missing":
        return f"the key '{key}' is required."
    if fault["type"] == "value_error":
        return f"{key + ': ' if key else ''}{fault['ctx']['error']}"
    return f"{key}: {fault['msg'][0].lower()}{fault['msg'][1:]}, not {fault['input']!r:.200}."
