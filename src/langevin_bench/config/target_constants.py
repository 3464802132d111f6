"""Which declared constants still hold once a target has been overridden or built upon."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from langevin_bench import syntax
from langevin_bench.config.compose import Config, available
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.errors import InputError
from langevin_bench.formula import Formula
from langevin_bench.targets.derived import NEED_SMOOTHNESS, SMOOTH_SUFFIX, derive_constants, with_implied
from langevin_bench.targets.penalties import Penalty

_DEFINE_SMOOTH_PART = (
    "smooth",
    "period",
    "data",
    "response",
    "ignore",
    "likelihood",
    "noise",
    "quantile",
    "simulate",
)
_GROW_WITH_DIM = ("tau", "G", "log_z")


def target_constants(
    config: Config,
    schema: TargetSchema,
    penalty: Penalty | None,
    names: Mapping[str, Any],
    computed: Mapping[str, float],
) -> dict[str, float]:
    """The constants of the target as composed. `computed` are those of its smooth part that came from data.

    A declared constant describes the target as it stood in the file that declared it. It lapses with the
    smooth part. With another penalty, it survives only if it described the smooth part alone.
    """
    current = _with_params_lifted(config.values)
    layers = list(_layers(config.path, available(config.group, config.config_dir), {}))
    smooth, whole = dict(computed), {}
    for name, declared in schema.constants.items():
        origin = _origin(name, current, layers)
        if declared is None or not _same_smooth_part(name, declared, origin, current):
            continue
        value = Formula(declared).number(names) if isinstance(declared, str) else declared
        if math.isnan(value):
            raise InputError(f"constants.{name} is not a number for these params.")
        if name.endswith(SMOOTH_SUFFIX) or (origin.get("penalty") is None and name != "G"):
            smooth[name.removesuffix(SMOOTH_SUFFIX)] = value
        elif origin.get("penalty") == current.get("penalty") and name not in NEED_SMOOTHNESS:
            whole[name] = value
    return with_implied(derive_constants(smooth, penalty, names["dim"]) | whole)


def _layers(path: Path, paths: Mapping[str, Path], below: dict[str, Any]) -> Iterator[tuple[dict, dict]]:
    """For each file that `path` builds on, then itself: its own constants, and the target as of that file."""
    own: Any = OmegaConf.to_container(OmegaConf.load(path))
    for parent in own.pop("defaults", None) or ():
        if isinstance(parent, str) and (file := paths.get(Path(parent).stem)):
            inherited = list(_layers(file, paths, below))
            yield from inherited
            below = inherited[-1][1]
    yield own.get("constants") or {}, _merged(below, own)


def _merged(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _merged(below.get(key), value) for key, value in above.items()}
    return above


def _with_params_lifted(values: Mapping[str, Any]) -> dict[str, Any]:
    params = values.get("params") or {}
    lifted = {key: values[key] for key in params if key in values and key not in TargetSchema.model_fields}
    return {**values, "params": params | lifted}


def _origin(name: str, current: dict[str, Any], layers: list[tuple[dict, dict]]) -> dict[str, Any]:
    """The target that a constant was written for: the current one, if an override brought it."""
    for constants, target in reversed(layers):
        if name in constants:
            return _with_params_lifted(target) if constants[name] == current["constants"][name] else current
    return current


def _same_smooth_part(
    name: str, declared: float | str, origin: dict[str, Any], current: dict[str, Any]
) -> bool:
    """Whether the function is unchanged, but for values that the file's constants are written to follow."""
    if any(origin.get(key) != current.get(key) for key in _DEFINE_SMOOTH_PART):
        return False
    changed = {key for key, value in origin["params"].items() if value != current["params"].get(key)}
    if origin.get("dim") != current.get("dim") and name.removesuffix(SMOOTH_SUFFIX) in _GROW_WITH_DIM:
        if not isinstance(declared, str) or "dim" not in syntax.variables(declared):
            return False
    formulas = [text for text in [*origin["constants"].values(), origin.get("dim")] if isinstance(text, str)]
    return name.startswith("smoothness") or changed <= set().union(*map(syntax.variables, formulas))
