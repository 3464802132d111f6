"""The keys of a sweep. Nothing here imports JAX, so a figure is drawn without it."""

import functools
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from langevin_bench.config.compose import Schema, validate_values
from langevin_bench.config.keys import dotted
from langevin_bench.config.study import Choice, Count
from langevin_bench.core.errors import InputError
from langevin_bench.quantities.schema import Choices, MeasureSchema, listed

MAIN = "sweep"
_DERIVED = ("orders", "fits", "bounds")
_MERGED = ("grid", "settings", "params")
_INHERITED = ("targets", "algorithms", "annealing", "quantity", "requires", "start")


class Plot(Schema):
    """seaborn's words. Whatever else varies takes the next free one of hue, col, row and style."""

    x: str | None = None
    """An axis, `oracle_calls`, `algorithm` or `target`. Left out, it is the axis of `fit`, or else the
    longest.
    """
    y: str | None = None
    """Always the quantity, so it may be left out."""
    hue: str | None = None
    """What colour distinguishes: an axis, `algorithm`, `target`, `annealing` or `quantity`. Nothing is
    averaged: a variable that you leave out takes the next free one of `hue`, `col`, `row` and `style`.
    """
    style: str | None = None
    """What the style of line distinguishes."""
    col: str | None = None
    """What the columns of panels distinguish."""
    row: str | None = None
    """What the rows of panels distinguish."""
    col_wrap: Count | None = None
    """The number of panels in a row."""
    xscale: Literal["linear", "log"] | None = None
    """Left out, it is `log` for numbers that have an order, or are positive and span a wide range."""
    yscale: Literal["linear", "log"] | None = None
    """The same for the y-axis. With negative numbers, `log` runs both ways from 0."""
    sharey: bool | Literal["row", "col"] | None = None
    """Which panels share their y-axis. Left out, those of one quantity do."""
    xlabel: str | None = None
    """The label of the x-axis, as plain text."""
    ylabel: str | None = None
    """The label of the y-axis, as plain text."""
    prefer: Annotated[list[str], BeforeValidator(listed)] = Field(default_factory=list)
    """With more than seven algorithms, only these and your own are drawn."""

    @property
    def channels(self) -> dict[str, str]:
        named = {channel: getattr(self, channel) for channel in ("x", "hue", "style", "col", "row")}
        return {channel: name for channel, name in named.items() if name}


def _plot(value: Any) -> Any:
    return None if value is False else {} if value is None or value is True else value


def _fit(value: Any) -> Any:
    if isinstance(value, list):
        raise InputError(f"give one axis, as in `fit: h`, not {value!r}. Another needs a part of its own.")
    return {"along": value} if isinstance(value, str) else value


class Fit(Schema):
    along: str
    """The axis along which each curve is fitted."""
    end: Literal["small", "large"] | None = None
    """The end at which the order is taken. Left out, it is `small` for `h`, `smoothing` and `eps`, and
    `large` for any other axis.
    """
    model: Literal["power", "contraction"] = "power"
    """`power` fits an order. `contraction` fits C (1 - c h)^k and a floor, along `k`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model == "contraction" and self.along != "k":
            raise InputError("a contraction is fitted along k.")
        return self


class TargetAndAlgorithm(Schema):
    target: Choice
    """The target of this case."""
    algorithm: Choice
    """The algorithm of this case."""


class Sweep(MeasureSchema):
    """One table, with its fits, bounds and figures."""

    pairs: list[TargetAndAlgorithm] = Field(default_factory=list)
    """Further cases, besides every combination of `targets` and `algorithms`."""
    only: Annotated[list[str], BeforeValidator(listed)] | None = None
    """Keeps only these of the algorithms. A part that is left with none is dropped."""
    plot: Annotated[Plot | None, BeforeValidator(_plot)] = Plot()
    """The layout of the figure. `false` draws none."""
    figures: dict[str, Plot | None] = Field(default_factory=dict)
    """Further figures of the same table, each a name with the keys of `plot`."""
    fit: Annotated[Fit | None, BeforeValidator(_fit)] = None
    """The axis along which to fit each curve's order, or a section with options."""
    bounds: Choices = Field(default_factory=list)
    """Claims to draw over the curves: their names, or their keys written in place."""
    inherited: frozenset[str] = Field(default=frozenset(), exclude=True)
    """The axes and `settings.<name>` that a part has from its study, and may have no use for."""

    def plots(self, name: str) -> dict[str, Plot]:
        """Each figure of the sweep that has this name."""
        others = {table_name(name, key): plot for key, plot in self.figures.items() if plot}
        return ({name: self.plot} if self.plot else {}) | others


class SweepFile(Sweep):
    """A sweep, and further ones in `parts`, which take what they leave out from it."""

    kind: str
    """The kind of study, which decides its other keys."""
    description: str = ""
    """One line for `langevin-bench list` and the gallery."""
    parts: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    """Further sweeps in the same study, each a name with its keys. A part has its own `plot`, `figures`,
    `fit`, `bounds` and `pairs`, and takes any other key that it leaves out from the study. `null` removes a
    part.
    """

    @functools.cached_property
    def sweeps(self) -> dict[str, Sweep]:
        return {MAIN: self} | {
            name: self._part(name, keys) for name, keys in self.parts.items() if keys is not None
        }

    def _part(self, name: str, keys: Mapping[str, Any]) -> Sweep:
        values = self.model_dump(include={*_INHERITED, *_MERGED})
        own = {key: dict(dotted(keys[key])) for key in _MERGED if isinstance(keys.get(key), dict)}
        own["grid"] = {"dim" if axis == "d" else axis: given for axis, given in own.get("grid", {}).items()}
        inherited = {*self.grid.keys() - own["grid"].keys()}
        inherited |= {f"settings.{key}" for key in self.settings.keys() - own.get("settings", {}).keys()}
        if "start" in own["grid"]:
            del values["start"]
        if "start" in keys:
            values["grid"].pop("start", None)
        values |= {**keys, **{key: values[key] | given for key, given in own.items()}}
        return validate_values(Sweep, values | {"inherited": inherited}, f"parts.{name}")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        taken = {"skipped", "config", *_DERIVED}
        for part, sweep in self.sweeps.items():
            tables = [table_name(part, table) for table in _DERIVED if part != MAIN]
            for name in (part, *(table_name(part, figure) for figure in sweep.figures), *tables):
                if name in taken or not re.fullmatch(r"\w+", name, re.ASCII):
                    raise InputError(
                        f"'{name}' cannot name a part or a figure. Take a new word of letters and _."
                    )
                taken.add(name)
        return self


def table_name(sweep: str, table: str) -> str:
    return table if sweep == MAIN else f"{sweep}_{table}"
