"""One target of a search: a member of a family, or one that the claim names."""

import copy
import functools
import math
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from langevin_bench.claims.search.families import FAMILIES, Family, Values
from langevin_bench.claims.search.ranges import rounded
from langevin_bench.config.compose import compose
from langevin_bench.config.target import build_target
from langevin_bench.core.formula import Formula
from langevin_bench.targets import Target
from langevin_bench.targets.derived import SMOOTH_SUFFIX, derive_constants, with_implied
from langevin_bench.targets.penalties import Penalty
from langevin_bench.targets.structure import structure

_USUAL_STIFFNESS = 5.0
_Numbers = tuple[tuple[str, float], ...]


class Scales(NamedTuple):
    """Roughly: where the mass is, the least and the largest curvature, and the relaxation time."""

    centre: float
    softness: float
    stiffness: float
    relaxation: float

    @property
    def has_barrier(self) -> bool:
        return self.relaxation * self.softness > 2


@dataclass(frozen=True, eq=False)
class Member:
    family: Family
    shape: Values
    dim: int

    @functools.cached_property
    def params(self) -> dict[str, float]:
        """Rounded before any constant is derived, so that the config is short and its constants exact."""
        found = self.family.params({**self.shape, "dim": self.dim})
        return {name: rounded(value, 6) + 0.0 for name, value in found.items()}

    @property
    def name(self) -> str:
        return f"{self.family.name}({', '.join(f'{key}={value:g}' for key, value in self.params.items())})"

    @property
    def scales(self) -> Scales:
        if self.family.period:
            return Scales(0.0, 1.0, 1 + 4 * self.shape["barrier"], math.exp(self.shape["barrier"]))
        softness = self.shape["curvature"]
        relaxation = math.exp(self.shape.get("barrier", 0)) / softness
        return Scales(
            self.params.get("centre", 0.0), softness, softness * self.shape.get("ratio", 1), relaxation
        )

    @functools.cached_property
    def constants(self) -> dict[str, float]:
        names = {name: np.float64(value) for name, value in {**self.params, "dim": self.dim}.items()}
        smooth = {name: Formula(str(text)).number(names) for name, text in self.family.constants.items()}
        return with_implied(derive_constants(smooth, _penalty(self.family, self.params), self.dim))

    @property
    def config(self) -> dict[str, Any]:
        """The content of its YAML file."""
        family, suffix = self.family, SMOOTH_SUFFIX * bool(self.family.penalty)
        weight = {"weight": self.params["weight"]} if "weight" in self.params else {}
        values = {
            "description": family.description,
            "dim": self.dim,
            "params": _of_the_smooth_part(self.params),
            "smooth": family.smooth,
            "penalty": {**family.penalty, **weight},
            "period": family.period,
            "constants": {name + suffix: value for name, value in family.constants.items()},
        }
        return {key: value for key, value in values.items() if value}

    def target(self, dim: int) -> Target:
        """The same params in `dim` dimensions. It skips a config's checks, which cost more than a law."""
        constants = (self if dim == self.dim else replace(self, dim=dim)).constants
        return _quick_target(self.family.name, dim, tuple(self.params.items()), tuple(constants.items()))

    def built(self) -> Target:
        """As a user who has its file gets it."""
        return target_from(self.config, self.family.name)


@dataclass(frozen=True, eq=False)
class Named:
    """A target of the claim's own."""

    given: Target

    config = None

    @property
    def name(self) -> str:
        return self.given.name

    @property
    def dim(self) -> int:
        return self.given.dim

    @property
    def constants(self) -> dict[str, float]:
        return self.given.constants

    @functools.cached_property
    def scales(self) -> Scales:
        softness = m if (m := self.constants.get("m", 0)) > 0 else 1.0
        stiffness = self.constants.get("L") or self.constants.get("L_f") or _USUAL_STIFFNESS
        centre = round(float(np.median(structure(self.given).anchor)) * softness**0.5, 2) / softness**0.5
        return Scales(centre, min(softness, stiffness), stiffness, 1 / softness)

    def target(self, dim: int) -> Target:
        return self.given

    def built(self) -> Target:
        return self.given


def target_from(config: Values, name: str) -> Target:
    with tempfile.TemporaryDirectory(prefix="langevin-bench-") as folder:
        (path := Path(folder, "target", f"{name}_member.yaml")).parent.mkdir()
        path.write_text(yaml.safe_dump(dict(config)))
        return build_target(replace(compose("target", path.stem, config_dir=folder), name=name))


@functools.cache
def _prototype(family: str, dim: int) -> Target:
    plain = {name: coordinate.plain for name, coordinate in FAMILIES[family].shape.items()}
    return Member(FAMILIES[family], plain, dim).built()


@functools.lru_cache(maxsize=512)  # Claims draw the same members, and a probed one takes about 1 MB.
def _quick_target(family: str, dim: int, params: _Numbers, constants: _Numbers) -> Target:
    target = copy.copy(_prototype(family, dim))
    smooth: Any = target.energy.smooth
    smooth = replace(smooth, params=_of_the_smooth_part(dict(params)))
    target.energy = replace(target.energy, smooth=smooth, penalty=_penalty(FAMILIES[family], dict(params)))
    target.constants = dict(constants)
    return target


def _of_the_smooth_part(params: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in params.items() if name != "weight"}


def _penalty(family: Family, params: dict[str, float]) -> Penalty | None:
    if not family.penalty:
        return None
    penalty: Any = _prototype(family.name, family.dims[0]).energy.penalty
    return replace(penalty, weight=params["weight"]) if "weight" in params else penalty
