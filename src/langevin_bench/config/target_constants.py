"""A declared constant is dropped when a change to the target may have made it false.

The target's `notes` then say so. The change may be an override, or a file that builds on another.

- If a penalty is added, changed or removed, the constants of U are derived again from those of the smooth
  part.
- If `smooth`, `period` or the data changes, all earlier constants are dropped. So is an override that only
  repeats the file's value: declare it in a file.
- If a param changes, the formulas follow it. If no constant's formula reads that param, all are dropped.
- If `dim` changes, the formulas follow it. `tau`, `G` and `log_z` are dropped unless they read `dim`.
- With `beta`, the constants are multiplied by it, except that `growth_p`, `smoothness` and
  `convex_at_infinity` stay, and `log_z`, a declared `log_sobolev` and names of your own are dropped.
"""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from langevin_bench.config.compose import CONF_DIR, Config, compose_path
from langevin_bench.config.defaults import compose_file
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError
from langevin_bench.core.formula import Formula
from langevin_bench.targets.derived import NEED_SMOOTHNESS, SMOOTH_SUFFIX, derive_constants, with_implied
from langevin_bench.targets.penalties import Penalty

_DEFINE_SMOOTH_PART = (
    "smooth",
    "variables",
    "period",
    "data",
    "response",
    "ignore",
    "likelihood",
    "noise",
    "quantile",
    "simulate",
    "image",
)
_GROW_WITH_DIM = ("tau", "G", "log_z")
_BUILT_IN = CONF_DIR / "target"
_PARAM = re.compile(r"\$\{(?:target\.)?(?:params\.)?(\w+)\}")


def target_constants(
    config: Config,
    schema: TargetSchema,
    penalty: Penalty | None,
    names: Mapping[str, Any],
    computed: Mapping[str, float],
) -> tuple[dict[str, float], list[str]]:
    """The constants of the target as composed, and a note on any that lapsed. `computed` came from data.

    A declared constant describes the target as it stood in the file that declared it. It lapses with the
    smooth part. With another penalty, it survives only if it described the smooth part alone.
    """
    current, files = _symbolic(config), whole_targets(config)
    smooth, lapsed = dict(computed), []
    whole: dict[str, float] = {}
    for name, declared in schema.constants.items():
        if declared is None:
            continue
        origin = _symbolic(_origin(name, config, files))
        of_smooth_part = name.endswith(SMOOTH_SUFFIX) or (origin.get("penalty") is None and name != "G")
        same_penalty = origin.get("penalty") == current.get("penalty") and name not in NEED_SMOOTHNESS
        if not _same_smooth_part(name, origin, current) or not (of_smooth_part or same_penalty):
            lapsed.append(name)
            continue
        value = Formula(declared).number(names) if isinstance(declared, str) else declared
        if math.isnan(value):
            raise InputError(f"constants.{name} is not a number for these params.")
        (smooth if of_smooth_part else whole)[name.removesuffix(SMOOTH_SUFFIX)] = value
    constants = with_implied(derive_constants(smooth, penalty, names["dim"]) | whole)
    lost = ", ".join(name for name in lapsed if name not in constants)
    note = f"Left out, as they were declared for another potential or need one without a kink: {lost}."
    return constants, [note] if lost else []


def whole_targets(config: Config) -> dict[Path, Config]:
    """The config's file and those that it builds on, each composed alone, but for mere fragments."""
    targets = {}
    for path in (config.path, *compose_file(config.path, _BUILT_IN).ancestors):
        file = compose_file(path, _BUILT_IN)
        # What a file says itself is what its constants mean, even where `_self_` comes first.
        stated = {key: file.own[key] for key in _DEFINE_SMOOTH_PART if key in file.own}
        try:
            target = compose_path("target", path, stated, config.config_dir)
        except InputError:  # It may refer to keys that only its child has.
            target = Config("target", path.stem, file.values, path)
        if path == config.path or any(target.values.get(key) for key in ("smooth", "data", "simulate")):
            targets[path] = target
    return targets


def _origin(name: str, config: Config, files: Mapping[Path, Config]) -> Config:
    """The target that a constant was written for: the current one, if an override brought it."""
    origin, declared = config, _declared(name, config.written or config.values)
    candidates: tuple[Path, ...] = (config.path,)
    while path := next(
        (
            path
            for path in candidates
            if path in files and _declared(name, files[path].written or files[path].values) == declared
        ),
        None,
    ):
        origin, file = files[path], compose_file(path, _BUILT_IN)
        candidates = () if _declared(name, file.own) == declared else file.ancestors
    return origin


def _declared(name: str, values: Mapping[str, Any]) -> Any:
    constants = values.get("constants")
    return constants.get(name) if isinstance(constants, dict) else None


def _symbolic(config: Config) -> dict[str, Any]:
    """The values, with a formula's reference to a param or to `dim` read as that name in the formula."""
    values = config.values | {key: config.values.get(key) or {} for key in ("params", "constants")}
    written, names = config.written or values, {"dim", *values["params"]}

    def symbolic(text: Any, value: Any) -> Any:
        if not isinstance(text, str):
            return value
        formula = _PARAM.sub(lambda param: param[1] if param[1] in names else param[0], text)
        return value if "${" in formula else formula

    constants = {
        name: symbolic(_declared(name, written), value) for name, value in values["constants"].items()
    }
    formulas = {key: symbolic(written.get(key), values.get(key)) for key in ("smooth", "period", "dim")}
    return values | formulas | {"constants": constants}


def _same_smooth_part(name: str, origin: dict[str, Any], current: dict[str, Any]) -> bool:
    """Whether the function is unchanged, but for values that the file's constants are written to follow."""
    if any(origin.get(key) != current.get(key) for key in _DEFINE_SMOOTH_PART):
        return False
    declared = current["constants"][name]
    follows_dim = isinstance(declared, str) and "dim" in syntax.variables(declared)
    grows_with_dim = name.removesuffix(SMOOTH_SUFFIX) in _GROW_WITH_DIM
    if origin.get("dim") != current.get("dim") and grows_with_dim and not follows_dim:
        return False
    changed = {key for key, value in origin["params"].items() if value != current["params"].get(key)}
    formulas = [text for text in [*origin["constants"].values(), origin.get("dim")] if isinstance(text, str)]
    return changed <= set().union(*(syntax.variables(text) for text in formulas if "${" not in text))
