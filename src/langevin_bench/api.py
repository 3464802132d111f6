"""Targets and algorithms by name."""

from typing import Any

from langevin_bench.config.algorithm import build_algorithm
from langevin_bench.config.compose import PathLike, compose
from langevin_bench.config.target import build_target
from langevin_bench.kernels import Algorithm
from langevin_bench.targets import Target


def load_target(name: str, config_dir: PathLike | None = None, **overrides: Any) -> Target:
    """The target in `target/<name>.yaml`, built in or under `config_dir`. Keywords are merged into its config."""
    return build_target(compose("target", name, overrides, config_dir))


def load_algorithm(name: str, config_dir: PathLike | None = None, **overrides: Any) -> Algorithm:
    """The algorithm in `algorithm/<name>.yaml`, built in or under `config_dir`, with keywords merged in."""
    return build_algorithm(compose("algorithm", name, overrides, config_dir))
