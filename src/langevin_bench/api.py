"""Targets and algorithms by name."""

from typing import Any

from langevin_bench.config.compose import PathLike, compose
from langevin_bench.config.target import build_target
from langevin_bench.targets import Target


def load_target(name: str, config_dir: PathLike | None = None, **overrides: Any) -> Target:
    """The target in `target/<name>.yaml`, built in or under `config_dir`. Keywords are merged into its config."""
    return build_target(compose("target", name, overrides, config_dir))
