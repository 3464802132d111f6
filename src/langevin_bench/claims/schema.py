"""The keys of a claim. Nothing here imports JAX, so refusals are quick."""

import ast
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from langevin_bench.config.compose import NUMBER, Schema
from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.quantities.schema import (
    Choices,
    QuantityChoice,
    RequestSchema,
    Text,
    listed,
    quantity_text,
    whole_formulas,
)

RELATIONS = ("at_most", "at_least", "equals")


def _with_tolerance(value: Any) -> Any:
    if value is not None and not isinstance(value, dict | Equals):
        raise InputError(f"give a tolerance too, as in `equals: {{value: {value}, within: 1e-6}}`.")
    return whole_formulas(value)


def _order_keys(value: Any) -> Any:
    if value is not None and not isinstance(value, dict | OrderSchema):
        raise InputError(f"name the axis and the side, as in `{{in: h, at_least: {value}, within: 0.1}}`.")
    for key in whole_formulas(value) if isinstance(value, dict) else ():
        if key not in (known := ("in", "end", *RELATIONS, "within")):
            raise InputError(f"unknown key '{key}'. {suggestion(str(key), known)}")
    return value


def _is_condition(tree: ast.expr) -> bool:
    if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.BitAnd | ast.BitOr):
        return _is_condition(tree.left) and _is_condition(tree.right)
    return isinstance(tree, ast.Compare)


def _amount(text: str) -> str:
    if _is_condition(syntax.parse(text)):
        raise InputError(f"'{text}' is a comparison. Give the side that `quantity` is compared with.")
    return text


def _only(schema: Schema, keys: tuple[str, ...]) -> str:
    given = [key for key in keys if getattr(schema, key) is not None]
    if len(given) != 1:
        raise InputError(f"give exactly one of {', '.join(keys)}; found {' and '.join(given) or 'none'}.")
    return given[0]


Amount = Annotated[Text, AfterValidator(_amount)]


class Equals(Schema):
    value: Amount
    """The value of the quantity: a number or a formula."""
    within: Amount
    """The tolerance: a number or a formula."""


class OrderSchema(Schema):
    axis: str = Field(alias="in")
    """The axis along which the slope is taken, such as `h` or `dim`."""
    end: Literal["small", "large"] | None = None
    """The end of the axis at which the limit is taken. Left out, it is `small` for `h`, `smoothing` and
    `eps`, and `large` for any other.
    """
    at_most: Amount | None = None
    """An upper bound on the order."""
    at_least: Amount | None = None
    """A lower bound on the order. Use it for a theorem without constants, since an error that falls faster
    agrees with the theorem.
    """
    equals: Amount | None = None
    """The order itself."""
    within: Amount = "0"
    """The tolerance. It is needed whenever the true order equals the stated one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if _only(self, RELATIONS) == "equals" and "within" not in self.model_fields_set:
            raise InputError("`equals` needs a tolerance, such as `within: 0.1`.")
        return self


class SearchSchema(Schema):
    families: Annotated[list[str], BeforeValidator(listed)] = Field(default_factory=list)
    """Searches only these families of targets."""
    effort: Annotated[float, Field(gt=0, le=1000), NUMBER] = 1.0
    """A factor on the number of trials."""
    seed: Annotated[int, Field(ge=0), NUMBER] = 0
    """Another seed draws other trials."""


def _search(value: Any) -> Any:
    """As a schema, so that a misspelt key is not reported as a fault of `true`."""
    if isinstance(value, bool | SearchSchema):
        return value
    if not isinstance(value, dict):
        raise InputError(f"give false, or keys such as {{effort: 4}}, not {value!r}.")
    for key in value.keys() - SearchSchema.model_fields.keys():
        raise InputError(f"unknown key '{key}'. {suggestion(str(key), SearchSchema.model_fields)}")
    return value


class ClaimSchema(RequestSchema):
    """A claim states a bound on a quantity, with exactly one of `at_most`, `at_least`, `equals` and `order`.

    What it leaves out, it asserts for all values that `requires` allows: every target, start, step size or
    iteration.
    """

    targets: Choices = Field(default_factory=list)
    """The targets that the claim is about. Each keeps its own dimension unless `grid.dim` gives others. Left
    out, it is about every target, in every dimension and at every scale.
    """
    search: Annotated[SearchSchema | bool, BeforeValidator(_search)] = True
    """Options of the search for a counter-example. `false` tests the named targets on their grid alone."""
    statement: str
    """The claim in words."""
    source: str = ""
    """Where it comes from."""
    label: str | None = None
    """A short name for the ledger and its figure."""
    topic: str = "Other"
    """The heading under which the ledger lists it."""
    quantity: QuantityChoice
    """What is bounded: a name such as `w2`, or one with its argument such as `{renyi: 2}`."""
    at_most: Amount | None = None
    """A formula that bounds the quantity from above."""
    at_least: Amount | None = None
    """A formula that bounds the quantity from below."""
    equals: Annotated[Equals | None, BeforeValidator(_with_tolerance)] = None
    """A value that the quantity takes, to within a tolerance."""
    order: Annotated[OrderSchema | None, BeforeValidator(_order_keys)] = None
    """A statement about the limiting slope of the quantity on log axes, such as `{in: h, at_least: 1, within:
    0.1}`. An order in an axis other than `k` is taken at stationarity.
    """
    expect: Literal["holds", "violated", "unresolved", "vacuous", "not_applicable"] | None = None
    """The verdict that you expect. It has no effect on the verdict, but `verify` exits with status 1 if they
    differ.
    """

    @model_validator(mode="after")
    def _check(self) -> Self:
        _only(self, (*RELATIONS, "order"))
        if not (self.targets or self.search):
            raise InputError("with `search: false` the claim needs `targets`.")
        return self

    @property
    def condition(self) -> tuple[Any, str, str]:
        """The relation, the value and the tolerance."""
        if self.equals:
            return "equals", self.equals.value, self.equals.within
        relation = _only(self.order or self, RELATIONS)
        return relation, getattr(self.order or self, relation), self.order.within if self.order else "0"

    @property
    def condition_keys(self) -> tuple[str, str]:
        """Where the file has the value and the tolerance."""
        relation = self.condition[0]
        if self.order:
            return f"order.{relation}", "order.within"
        return ("equals.value", "equals.within") if self.equals else (relation, relation)

    @property
    def assertion(self) -> str:
        """The assertion as one line of text."""
        relation, value, within = self.condition
        sign = {"at_most": "<=", "at_least": ">=", "equals": "="}[relation]
        quantity = quantity_text(self.quantity)
        subject = f"order of {quantity} in {self.order.axis}" if self.order else quantity
        return f"{subject} {sign} {value}" + (f" within {within}" if within != "0" else "")
