"""The keys of a claim. Nothing here imports JAX, so refusals are quick."""

import ast
import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from langevin_bench import syntax
from langevin_bench.config.compose import Schema
from langevin_bench.config.study import Choice
from langevin_bench.errors import InputError

RELATIONS = ("at_most", "at_least", "equals")


def _readable(text: str) -> str:
    syntax.parse(text)
    return " ".join(text.split())


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _only(schema: Schema, keys: tuple[str, ...]) -> str:
    given = [key for key in keys if getattr(schema, key) is not None]
    if len(given) != 1:
        raise InputError(f"give exactly one of {', '.join(keys)}; found {' and '.join(given) or 'none'}.")
    return given[0]


Text = Annotated[str, AfterValidator(_readable)]
Choices = Annotated[list[Choice], BeforeValidator(_listed)]


class Equals(Schema):
    value: Text
    within: Text


class OrderSchema(Schema):
    axis: str = Field(alias="in")
    end: Literal["small", "large"] | None = None
    at_most: Text | None = None
    at_least: Text | None = None
    equals: Text | None = None
    within: Text = "0"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if _only(self, RELATIONS) == "equals" and "within" not in self.model_fields_set:
            raise InputError("`equals` needs a tolerance, such as `within: 0.1`.")
        return self


class ClaimSchema(Schema):
    statement: str
    source: str = ""
    label: str | None = None
    topic: str = "Other"
    targets: Choices = Field(min_length=1)
    algorithms: Choices = Field(default_factory=list)
    annealing: Choices = Field(default_factory=list)
    params: dict[str, Text] = Field(default_factory=dict)
    requires: Annotated[list[Text], BeforeValidator(_listed)] = Field(default_factory=list)
    quantity: str
    settings: dict[str, Any] = Field(default_factory=dict)
    at_most: Text | None = None
    at_least: Text | None = None
    equals: Equals | None = None
    order: OrderSchema | None = None
    grid: dict[str, Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1)]] = Field(
        default_factory=dict
    )
    start: float | list[float] | dict[str, Any] | None = None
    expect: Literal["holds", "violated", "unresolved", "vacuous", "not_applicable"] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _only(self, (*RELATIONS, "order"))
        if self.start is not None and "start" in self.grid:
            raise InputError("give `start` or `grid.start`, not both.")
        for axis, values in self.grid.items():
            for value in values if axis != "start" else ():
                if axis == "dim" and (type(value) is not int or value < 1):
                    raise InputError(f"grid.dim takes whole numbers from 1, not {value!r}.")
                if type(value) not in (int, float, str):
                    raise InputError(f"grid.{axis} takes numbers and formulas, not {value!r}.")
                if not isinstance(value, str) and not (value >= 0 if axis == "k" else 0 < value < math.inf):
                    raise InputError(f"grid.{axis} takes positive numbers, not {value!r}.")
                if axis == "k" and isinstance(value, float) and value % 1 > 0:
                    raise InputError(
                        f"grid.k counts steps, so it cannot be {value}. For a time t, write t / h."
                    )
                syntax.parse(str(value))
        return self

    @property
    def condition(self) -> tuple[Any, str, str]:
        """The relation, the value and the tolerance."""
        if self.equals:
            return "equals", self.equals.value, self.equals.within
        relation = _only(self.order or self, RELATIONS)
        return relation, getattr(self.order or self, relation), self.order.within if self.order else "0"

    @property
    def assertion(self) -> str:
        """The assertion as one line of text."""
        relation, value, within = self.condition
        sign = {"at_most": "<=", "at_least": ">=", "equals": "="}[relation]
        subject = f"order of {self.quantity} in {self.order.axis}" if self.order else self.quantity
        return f"{subject} {sign} {value}" + (f" within {within}" if within != "0" else "")

    @property
    def starts(self) -> list[Any]:
        return self.grid.get("start", [self.start])

    def expand(self, text: str) -> str:
        """The formula with each of `params` written out. A param may read those before it."""
        if not syntax.variables(text) & self.params.keys():
            return text
        tree = syntax.parse(text)
        for name, definition in reversed(self.params.items()):
            tree = _Substitution(name, definition).visit(tree)
        return ast.unparse(tree)


class _Substitution(ast.NodeTransformer):
    def __init__(self, name: str, definition: str) -> None:
        self.name, self.definition = name, definition

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return syntax.parse(self.definition) if node.id == self.name else node
