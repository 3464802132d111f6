"""The keys that say what to measure, for claims, sweeps and `measure`. Nothing here imports JAX."""

import ast
import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from langevin_bench.config.compose import Schema, dotted
from langevin_bench.config.study import Choice
from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError, suggestion

CONFIG_GROUPS = ("target", "algorithm", "annealing")
_AXIS_GROUPS = (*CONFIG_GROUPS, "params", "settings", "start", "quantity")


def last_name(axis: str) -> str:
    """What formulas call an axis: `friction` for `algorithm.friction`."""
    return axis.rpartition(".")[2]


def is_positional(label: str) -> bool:
    """Whether the label only numbers a value: among the defaults, or among those of one formula."""
    return bool(re.fullmatch(r"default \d+|\(.*\)\[\d+\]", label))


def quantity_parts(quantity: str | Mapping[str, Any]) -> tuple[str, Any]:
    """The name, and the argument or None."""
    return (quantity, None) if isinstance(quantity, str) else next(iter(quantity.items()))


def quantity_text(quantity: str | Mapping[str, Any]) -> str:
    name, argument = quantity_parts(quantity)
    return name if argument is None else f"{name}({argument})"


def _readable(text: str) -> str:
    syntax.parse(text)
    return " ".join(text.split())


def _all_readable(values: list[Any]) -> list[Any]:
    return [_readable(value) if isinstance(value, str) else value for value in values]


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _formulas(value: Any) -> list[Any]:
    """YAML cuts `[minimum(a, b)]` in two at the comma. This joins the pieces again."""
    joined: list[Any] = []
    for piece in listed(value):
        if joined and isinstance(joined[-1], str) and joined[-1].count("(") > joined[-1].count(")"):
            joined[-1] += f", {piece}"
        else:
            joined.append(piece)
    return joined


def _assumptions(value: Any) -> list[Any]:
    """`a and b` is two assumptions."""
    parts: list[Any] = []
    for text in _formulas([] if value is None else value):
        splits = isinstance(text, str) and not re.search(r"\b(or|not)\b", text)
        parts += _split_at_and(text) if splits else [text]
    return parts


def _split_at_and(text: str) -> list[str]:
    pieces = re.split(r"\s+and\s+", text)
    return pieces if all(piece.count("(") == piece.count(")") for piece in pieces) else [text]


def whole_formulas(value: Any) -> Any:
    """In `{value: minimum(a, b)}` YAML takes `b)` for a key."""
    for key in value if isinstance(value, dict) else ():
        if ")" in str(key):
            raise InputError(f"YAML has cut a formula at the comma before '{key}'. Put it in quotes.")
    return value


def _one_quantity(value: Any) -> Any:
    if not (isinstance(value, str) or (isinstance(whole_formulas(value), dict) and len(value) == 1)):
        raise InputError(
            f"give a name such as w2, or one with its argument, as in {{renyi: 2}}, not {value!r}."
        )
    return value


def _start(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"give a number, a point or {{mean: 0, sd: 2}}, not {value!r}.")
    return value


def _axes(value: Any) -> Any:
    """Nested keys are dotted ones, `d` and `target.dim` are `dim`, and null removes an axis."""
    if not isinstance(whole_formulas(value), dict):
        return value
    axes: dict[str, Any] = {}
    for key, values in dotted(value):
        if (axis := "dim" if key in ("d", "target.dim") else key) in axes:
            raise InputError(f"give `{'d' if key == 'dim' else key}` or `{axis}`, not both.")
        axes[axis] = values
    return {axis: values for axis, values in axes.items() if values is not None}


def require_on_axis(axis: str, value: Any) -> None:
    """Refuse a value, given or computed, that the axis cannot take."""
    if type(value) not in (int, float) or math.isnan(value):
        raise InputError(f"grid.{axis} takes numbers and formulas, not {value!r}.")
    if "." in axis or axis == "start":
        return
    if axis == "dim" and not (1 <= value < math.inf and value % 1 == 0):
        raise InputError(f"grid.dim takes whole numbers from 1, not {value!r}.")
    if not (value >= 0 if axis == "k" else 0 < value < math.inf):
        raise InputError(f"grid.{axis} takes positive numbers, not {value!r}.")
    if axis == "k" and value % 1 > 0:
        raise InputError(f"grid.k counts steps, so it cannot be {value}. For a time t, write t / h.")


Text = Annotated[str, AfterValidator(_readable)]
Axis = Annotated[list[Any], BeforeValidator(_formulas), Field(min_length=1), AfterValidator(_all_readable)]
Choices = Annotated[list[Choice], BeforeValidator(listed)]
QuantityChoice = Annotated[str | dict[str, Any], BeforeValidator(_one_quantity)]


class RequestSchema(Schema):
    """Where to measure. A subclass adds the `quantity`."""

    targets: Choices = Field(min_length=1)
    """Names of targets, or names with overrides, as in `{name: gaussian, condition: 3}`."""
    algorithms: Literal["all"] | Choices = Field(default_factory=list)
    """Names of algorithms, with or without overrides. `all` includes those of your config folder."""
    annealing: Choices = Field(default_factory=list)
    """Names of annealing schedules, for the quantities that need one."""
    params: Annotated[dict[str, Text], BeforeValidator(whole_formulas)] = Field(default_factory=dict)
    """Names for numbers or formulas. Each may read those before it."""
    requires: Annotated[list[Text], BeforeValidator(_assumptions)] = Field(default_factory=list)
    """Conditions, as a list of formulas or joined by `and`. A point that fails one is left out."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Options of the quantity, such as `chains`."""
    grid: Annotated[dict[str, Axis], BeforeValidator(_axes)] = Field(default_factory=dict)
    """The values of each axis, as numbers or formulas. An axis is `h`, `k`, `dim`, `start`, one that the
    quantity adds, or any number in a config, such as `algorithm.friction`. `k: [.inf]` is stationarity.
    """
    start: Annotated[float | list[float] | dict[str, Any] | str | None, BeforeValidator(_start)] = None
    """Where chains start: a number for every coordinate, a point, or `{mean: 0, sd: 2}`. Formulas are
    allowed. A grid that leaves it out starts from N(3, 1) in each coordinate, or from N(0, 4) on a target
    that is only radial.
    """

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if self.start is not None and "start" in self.grid:
            raise InputError("give `start` or `grid.start`, not both.")
        for place, (name, text) in enumerate(self.params.items()):
            for later in sorted(syntax.variables(text) & set(list(self.params)[place + 1 :])):
                raise InputError(f"params.{name} reads '{later}', so it must come after it.")
        for axis, values in self.grid.items():
            if "." in axis and (group := axis.partition(".")[0]) not in _AXIS_GROUPS:
                raise InputError(
                    f"grid.{axis}: there is no config '{group}'. {suggestion(group, _AXIS_GROUPS)}"
                )
            for value in values:
                if not isinstance(value, str) and not (axis == "start" and isinstance(value, list | dict)):
                    require_on_axis(axis, value)
        return self

    def axis_named(self, name: str) -> str:
        """The whole name of the axis that may be called by its last."""
        if name == "d":
            return "dim"
        return name if name in self.grid else next((a for a in self.grid if last_name(a) == name), name)

    def expand(self, text: str, swept: Mapping[str, float] | None = None) -> str:
        """The formula with each of `params` written out. One that is an axis needs its value in `swept`."""
        params = {name: repr(value) for name, value in (swept or {}).items()}
        params |= {name: value for name, value in self.params.items() if f"params.{name}" not in self.grid}
        if not syntax.variables(text) & params.keys():
            return text
        tree = syntax.parse(text)
        for name, definition in reversed(params.items()):
            tree = _Substitution(name, definition).visit(tree)
        return ast.unparse(tree)


class MeasureSchema(RequestSchema):
    """One quantity or several, on one grid."""

    quantity: Annotated[list[QuantityChoice], BeforeValidator(listed), Field(min_length=1)]
    """What to measure: a name such as `w2`, one with its argument such as `{renyi: 2}`, or a list of them."""


class _Substitution(ast.NodeTransformer):
    def __init__(self, name: str, definition: str) -> None:
        self.name, self.definition = name, definition

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return syntax.parse(self.definition) if node.id == self.name else node
