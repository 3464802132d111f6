"""What each file of a target's `defaults` chain said, which Hydra forgets once it has composed them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import OmegaConf

from langevin_bench.config.compose import Config, available
from langevin_bench.config.target_schema import TargetSchema


class Layer(NamedTuple):
    """The constants that one file declares, and the whole target as of that file."""

    constants: dict[str, Any]
    target: dict[str, Any]


def file_layers(config: Config) -> list[Layer]:
    """One layer for each file that the config builds on, then one for its own, before any override."""
    layers = _layers(config.path, available(config.group, config.config_dir), {})
    return [Layer(constants, with_params_lifted(target)) for constants, target in layers]


def with_params_lifted(values: Mapping[str, Any]) -> dict[str, Any]:
    params = values.get("params") or {}
    lifted = {key: values[key] for key in params if key in values and key not in TargetSchema.model_fields}
    return {**values, "params": params | lifted}


def _layers(path: Path, paths: Mapping[str, Path], below: dict[str, Any]) -> Iterator[Layer]:
    own: Any = OmegaConf.to_container(OmegaConf.load(path))
    for parent in own.pop("defaults", None) or ():
        if isinstance(parent, str) and (file := paths.get(Path(parent).stem)):
            inherited = list(_layers(file, paths, below))
            yield from inherited
            below = inherited[-1].target
    yield Layer(own.get("constants") or {}, _merged(below, own))


def _merged(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _merged(below.get(key), value) for key, value in above.items()}
    return above
