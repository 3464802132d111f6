"""The keys of a target config. Nothing here imports JAX, so refusals are quick."""

import itertools
import math
from collections.abc import Container
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    StrictBool,
    StrictInt,
    field_validator,
    model_validator,
)

from langevin_bench.config.compose import WHOLE, Schema
from langevin_bench.core import syntax
from langevin_bench.core.arguments import as_whole
from langevin_bench.core.errors import naming, suggestion

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]

# For each kind, the keys that it needs and those that it may have.
_PENALTY_KEYS = {
    "l1": ({"weight"}, set()),
    "group": ({"weight", "size"}, set()),
    "total_variation": ({"weight"}, set()),
    "total_variation_2d": ({"weight"}, {"columns", "tolerance", "iterations"}),
    "piecewise_linear": ({"kinks", "slopes"}, {"weight"}),
    "box": (set(), {"lower", "upper"}),
    "scad": ({"weight"}, {"a"}),
}
_SIMULATION_PARAMS = {
    "sparse": ({"rows", "nonzero", "seed"}, {"block"}),
    "steps": ({"pieces", "seed"}, set()),
    "intensities": ({"rows", "seed"}, set()),
}
_IMAGE_KEYS = {
    "label",
    "description",
    "image",
    "data",
    "params",
    "noise",
    "penalty",
    "constants",
    "beta",
    "start",
}
_IMAGE_PARAMS = {"side": range(2, 1025), "seed": range(2**32)}
_DATA_KEYS = ("response", "ignore", "likelihood", "quantile")


def _number_or_array(value: Any) -> Any:
    if isinstance(value, list):
        return [_number_or_array(item) for item in value]
    try:
        number = value if isinstance(value, int) else float(value)  # OmegaConf leaves -.5 a string.
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"must be a finite number or a list of them, not {value!r}.")
    return number


Numbers = Annotated[Any, BeforeValidator(_number_or_array)]


class _Section(Schema):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggestion(str(key), cls.model_fields)}")
        return values


class PenaltySchema(_Section):
    """The part of U that may have kinks or walls."""

    kind: str = "l1"
    """A built-in penalty, or a subclass of `Penalty` in a Python file of your config folder, such as
    `my_model.Huber`.
    """
    weight: Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)] | None = None
    """The factor w in front of the penalty. A box has none, and for `piecewise_linear` it defaults to 1."""
    size: Annotated[StrictInt, Field(ge=1), WHOLE] | None = None
    """For `group`: the number of consecutive coordinates in each block."""
    columns: Annotated[StrictInt, Field(ge=1), WHOLE] | None = None
    """For `total_variation_2d`: the pixels in each row of the image. Left out, the image is square."""
    tolerance: Positive | None = None
    """For `total_variation_2d`: the root mean square error that the prox may have, as a share of its
    threshold, scale x weight. The duality gap certifies it. Left out, it is 0.01.
    """
    iterations: Annotated[StrictInt, Field(ge=1, le=10**9), WHOLE] | None = None
    """For `total_variation_2d`: where the prox gives up on the tolerance. Left out, it is 1,000."""
    kinks: Annotated[tuple[FiniteFloat, ...], Field(min_length=1)] | None = None
    """For `piecewise_linear`: the points at which the slope changes, in increasing order."""
    slopes: tuple[FiniteFloat, ...] | None = None
    """For `piecewise_linear`: the slopes from left to right, one more than the kinks. The hinge has `kinks:
    [1]` and `slopes: [-1, 0]`.
    """
    lower: float | None = None
    """For `box`: the lower wall of every coordinate. Give this, `upper` or both."""
    upper: float | None = None
    """For `box`: the upper wall of every coordinate."""
    a: Annotated[FiniteFloat, Field(gt=1)] | None = None
    """For `scad`: the slope falls to 0 at `a` times the weight. Left out, it is 3.7."""
    params: dict[str, Numbers] = Field(default_factory=dict)
    """Further arguments for a penalty class of your own."""

    @property
    def is_plugin(self) -> bool:
        return "." in self.kind

    @property
    def arguments(self) -> dict[str, Any]:
        unused = {"kind", "params", *(["weight"] if self.kind == "box" else [])}  # No weight changes a box.
        return self.model_dump(exclude=unused, exclude_none=True) | self.params

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.is_plugin:
            return self
        if self.kind not in _PENALTY_KEYS:
            raise ValueError(f"unknown kind '{self.kind}'. {suggestion(self.kind, _PENALTY_KEYS)}")
        needed, optional = _PENALTY_KEYS[self.kind]
        for key in sorted(needed - set(self.arguments)):
            raise ValueError(f"the {self.kind} penalty needs a value for penalty.{key}.")
        for key in sorted(set(self.arguments) - needed - optional | set(self.params)):
            raise ValueError(f"the {self.kind} penalty takes no {key}. Set penalty.{key} to null.")
        if self.kind == "box":
            edges = (self.arguments.get("lower", -math.inf), self.arguments.get("upper", math.inf))
            if not edges[0] < edges[1] or not any(map(math.isfinite, edges)):
                raise ValueError("a box needs lower, upper or both, with lower < upper.")
        if self.kinks is not None and self.slopes is not None:
            if len(self.slopes) != len(self.kinks) + 1:
                raise ValueError(f"{len(self.kinks)} kinks need {len(self.kinks) + 1} slopes.")
            if any(a >= b for values in (self.kinks, self.slopes) for a, b in itertools.pairwise(values)):
                raise ValueError("kinks and slopes must both increase, so that the penalty is convex.")
        return self


class FunctionSchema(_Section):
    function: str
    """A JAX function in a Python file of your config folder, such as `my_model.potential`. It is called as
    `potential(x, **params)` on one point. With `variables`, each of its arguments is a variable, a param or a
    name in `data`.
    """


class NumPyroSchema(_Section):
    numpyro: str
    """A NumPyro model in a Python file of your config folder, such as `my_model.model`. Each of its arguments
    is a param or a name in `data`. Its latent sites are the variables. It needs the extra `numpyro`.
    """


class VariableSchema(_Section):
    """One named variable."""

    shape: list[Annotated[StrictInt, Field(ge=1), WHOLE] | str] = Field(default_factory=list)
    """A length or a list of them: whole numbers, or formulas in the params and data. Left out, a number."""
    lower: Any = None
    """The lower bound: a number, a list, or a formula in the params, the data and the variables before it."""
    upper: Any = None
    """The upper bound, written as `lower` is."""

    @field_validator("shape", mode="before")
    @classmethod
    def _one_or_several(cls, shape: Any) -> Any:
        sizes = [] if shape is None else shape if isinstance(shape, list) else [shape]
        for size in map(as_whole, sizes):
            if not isinstance(size, str) and (type(size) is not int or size < 1):
                raise ValueError(f"must be a whole number of at least 1, or a list of them, not {shape!r}.")
        return sizes


class ImageSchema(_Section):
    """How an image was blurred. The blur is the same along both axes."""

    observed: StrictBool = False
    """Whether `data` is the observation itself. Otherwise it is the clean image, which is blurred and given
    noise with the param `seed`.
    """
    blur: Literal["uniform", "gaussian"] = "uniform"
    """The shape of the blur."""
    width: Annotated[float, Field(ge=0.1, le=32, strict=True)] = 5
    """The blur's full width at half maximum, in pixels. That of a Gaussian is 2.355 sd."""
    boundary: Literal["reflect", "periodic"] = "reflect"
    """What the blur sees past the edge: the image's mirror image, or its opposite side."""


class StartSchema(_Section):
    mean: Numbers = 0.0
    """The centre: one number, or one for each coordinate."""
    sd: Numbers = 1.0
    """The standard deviation: one number, or one for each coordinate."""


class ReferenceSchema(_Section):
    """The target's ground truth, in place of the one that would be computed."""

    draws: str | list[str] | None = None
    """A file of draws on the named scale, or several, in any form that `score` reads."""
    columns: str | list[str] | None = None
    """The columns of `draws` to use, where their names do not settle it."""
    mean: Any = None
    """The mean of each coordinate: a list in their order, or a mapping from their names. It needs `sd`."""
    sd: Any = None
    """The sd of each coordinate, in the same form."""
    count: float | None = None
    """How many independent draws the moments are worth; `.inf` if they are exact. Left out, 1,000."""
    mean_stderr: Any = None
    """The standard errors of the means, in place of `count`."""
    sd_stderr: Any = None
    """The standard errors of the sds. Left out, they follow from those of the means."""
    stored: str | None = None
    """The name of a built-in target's reference in `data/references`. Any other key here replaces it."""


class TargetSchema(Schema):
    """A target is the law with density proportional to exp(-U), where U = smooth part + penalty.

    The smooth part comes from one of three keys: `smooth`, `data` or `simulate`.
    """

    label: str | None = None
    """The name in figures and tables."""
    description: str = ""
    """One line for `langevin-bench list`."""
    dim: Annotated[StrictInt, Field(ge=1)] | str | None = None
    """The dimension: a whole number, or a formula in the params. With `data`, leave it out."""
    params: dict[str, Numbers] = Field(default_factory=dict)
    """Numbers, or lists of numbers, that the formulas read. A top-level key with the name of a param sets
    that param.
    """
    requires: list[str] = Field(default_factory=list)
    """Conditions on `dim` and the params, such as `[a > 0]`. A target that fails one is refused."""
    variables: dict[str, VariableSchema] | None = None
    """Names with their shapes and bounds, such as `{mu: {}, sigma: {lower: 0}}`, in place of `x` and `dim`.
    `smooth` is then minus their log density. Samplers move without constraints, the Jacobian is added, and
    results are on the named scale.
    """
    smooth: str | FunctionSchema | NumPyroSchema | None = None
    """The smooth part of U: a formula in `x` (or the `variables`), `dim` and the params; a Python function;
    or a NumPyro model.
    """
    penalty: PenaltySchema | None = None
    """The part of U that may have kinks or walls. `null` removes it."""
    constants: dict[str, float | str | None] = Field(default_factory=dict)
    """What is known of the target, such as `m` and `L`: numbers, or formulas in `dim` and the params. Claims
    and algorithms read them.
    """
    beta: Positive = 1.0
    """The inverse temperature: the density is proportional to exp(-beta U), penalty included. Declare the
    constants for beta = 1, and they are rescaled. Below 1, `start.sd` is divided by sqrt(beta). A tempered
    model of data has no evidence.
    """
    period: Positive | str | None = None
    """Makes every coordinate an angle on a circle of this length. Such a target takes no penalty."""
    start: StartSchema | None = None
    """A Gaussian that covers the target, from which chains and annealing start."""
    reference: ReferenceSchema | None = None
    """Ground truth that comes with the target. It lapses if an override changes the law."""

    data: str | None = None
    """A table for a regression: a file, or a built-in data set such as `diabetes`. Every column but the
    response is a predictor, standardised to mean 0 and variance 1. With `variables` or a NumPyro model, it is
    a table or a JSON file whose columns or keys the model reads by name, as they are.
    """
    response: str | None = None
    """The column of `data` to predict."""
    ignore: list[str] = Field(default_factory=list)
    """Columns of `data` to leave out, such as an identifier."""
    likelihood: Literal["gaussian", "logistic", "quantile"] | None = None
    """The model of `data`; left out, it is `gaussian`. `gaussian` is least squares on the standardised
    response, with no intercept. `logistic` needs a response with two values, of which the larger number or
    later word counts as 1. `quantile` is the check loss on the standardised response. The last two add an
    intercept, which is the last coordinate and is not penalised.
    """
    noise: Positive | None = None
    """The scale of the errors, in units of the standardised response. With `data`, it is estimated from the
    unpenalised fit if left out.
    """
    quantile: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For `likelihood: quantile`: the quantile to fit. 0.5 is the median."""
    simulate: Literal["sparse", "steps", "intensities"] | None = None
    """Simulates data from a known truth, which is kept in `target.model.truth`. `sparse` is a regression,
    with the params `rows`, `nonzero`, `seed` and optionally `block`. `steps` is a noisy step signal, with the
    params `pieces` and `seed`.
    """

    image: ImageSchema | None = None
    """Makes `data` an image, from 0 for black to 1 for white, that is seen through a blur with errors of sd
    `noise`. The penalty is `total_variation_2d`. The param `side`, at most 1,024, limits the pixels along the
    longer side: a larger clean image is shrunk, and a larger observation refused.
    """

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        values = {key: value for key, value in values.items() if value is not None}
        params = values.get("params", {})
        if not isinstance(params, dict):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggestion(str(key), [*cls.model_fields, *params])}")
        sizes: Container[str] = params if values.keys() & {"simulate", "image"} else ()
        if isinstance(formula := values.get("smooth"), str):
            with naming("smooth"):
                sizes = syntax.shape_variables(formula)
        return values | {
            "params": {name: as_whole(value) if name in sizes else value for name, value in params.items()}
        }

    @field_validator("ignore", "requires", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    @field_validator("dim", mode="before")
    @classmethod
    def _whole_or_formula(cls, dim: Any) -> Any:
        dim = as_whole(dim)
        if not isinstance(dim, str) and (type(dim) is not int or dim < 1):
            raise ValueError(f"must be a whole number of at least 1, not {dim!r}.")
        return dim

    @field_validator("smooth", mode="before")
    @classmethod
    def _formula_or_function(cls, smooth: Any) -> Any:
        is_python = isinstance(smooth, dict) and set(smooth) in ({"function"}, {"numpyro"})
        if isinstance(smooth, list | dict) and not is_python:
            raise ValueError(
                "must be a formula, {function: my_model.potential} or {numpyro: my_model.model}."
            )
        return smooth

    @field_validator("variables", mode="before")
    @classmethod
    def _named(cls, variables: Any) -> Any:
        if not isinstance(variables, dict) or not variables:
            raise ValueError(
                f"must be a mapping such as {{mu: {{}}, sigma: {{lower: 0}}}}, not {variables!r}."
            )
        for name in (name for name in variables if not isinstance(name, str)):
            raise ValueError(f"YAML reads one of the names as {name}. Put it in quotes.")
        return {name: {} if keys is None else keys for name, keys in variables.items()}

    @property
    def is_named(self) -> bool:
        """Whether the target has named variables, in place of `x`."""
        return self.variables is not None or isinstance(self.smooth, NumPyroSchema)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.image is not None:
            self._check_image()
            return self
        if self.is_named:
            self._check_named()
            return self
        sources = [key for key in ("smooth", "data", "simulate") if getattr(self, key) is not None]
        if len(sources) > 1:
            raise ValueError(f"give either {sources[0]} or {sources[1]}, not both.")
        if not sources:
            raise ValueError(
                "needs a table: give --data FILE, or the key `data`."
                if self.likelihood
                else "the key 'smooth' is required."
            )
        if self.data is not None:
            self._check_regression()
        elif self.dim is None:
            raise ValueError("the key 'dim' is required.")
        elif stray := [
            key for key in (*_DATA_KEYS, *(() if self.simulate else ("noise",))) if getattr(self, key)
        ]:
            raise ValueError(f"the key '{stray[0]}' applies only to a target with `data`.")
        if self.simulate is not None:
            self._check_simulation(*_SIMULATION_PARAMS[self.simulate])
        self._check_formulas()
        return self

    def _check_image(self) -> None:
        for key in (key for key in ("data", "noise", "penalty") if getattr(self, key) is None):
            raise ValueError(f"an image needs the key '{key}'.")
        for key in sorted(key for key in self.model_fields_set - _IMAGE_KEYS if getattr(self, key)):
            raise ValueError(f"the key '{key}' does not apply to an image.")
        assert self.penalty is not None
        if self.penalty.kind != "total_variation_2d" or not self.penalty.weight or self.penalty.columns:
            raise ValueError(
                "an image takes the penalty total_variation_2d, with a weight above 0 and no columns."
            )
        if set(self.params) != set(_IMAGE_PARAMS):
            raise ValueError(f"an image takes the params {' and '.join(_IMAGE_PARAMS)}.")
        for name, allowed in _IMAGE_PARAMS.items():
            if type(value := self.params[name]) is not int or value not in allowed:
                raise ValueError(
                    f"{name} must be a whole number from {allowed[0]} to {allowed[-1]:,}, not {value!r}."
                )

    def _check_named(self) -> None:
        if self.smooth is None:
            raise ValueError("`variables` needs the key 'smooth': minus their log density.")
        if self.variables is not None and isinstance(self.smooth, NumPyroSchema):
            raise ValueError("a NumPyro model names its own variables. Leave out `variables`.")
        for key in (key for key in (*_DATA_KEYS, "noise", "simulate") if getattr(self, key)):
            raise ValueError(f"the key '{key}' does not apply to a model with named variables.")
        for name in {"dim", *syntax.CONSTANT_NAMES}.intersection(self.params):
            raise ValueError(f"params.{name}: formulas already use that name. Choose another.")

    def _check_regression(self) -> None:
        if self.response is None:
            raise ValueError("the key 'response' is required: the name of the column to predict.")
        if self.dim is not None:
            raise ValueError("dim follows from the table's columns. Leave columns out with `ignore`.")
        if (self.likelihood == "quantile") != (self.quantile is not None):
            raise ValueError("likelihood=quantile and the key 'quantile' (0.5 for the median) go together.")
        if self.likelihood == "logistic" and self.noise is not None:
            raise ValueError("a logistic likelihood has no noise. Set noise to null.")

    def _check_simulation(self, needed: set[str], optional: set[str]) -> None:
        if self.noise is None:
            raise ValueError("the key 'noise' is required to simulate data.")
        if not needed <= set(self.params) <= needed | optional:
            raise ValueError(f"simulate={self.simulate} takes the params {', '.join(sorted(needed))}.")
        for name, value in self.params.items():
            least = 0 if name in ("seed", "nonzero") else 1
            if not isinstance(value, int) or not least <= value < 2**32:
                raise ValueError(f"params.{name} must be a whole number of at least {least}, not {value!r}.")

    def _check_formulas(self) -> None:
        for name in {"x", "dim", *syntax.CONSTANT_NAMES}.intersection(self.params):
            raise ValueError(f"params.{name}: formulas already use that name. Choose another.")
        known = {"dim", *self.params}
        formulas: list[tuple[str, Any, set[str]]] = [
            ("smooth", self.smooth, known | {"x"}),
            ("dim", self.dim, known - {"dim"}),
        ]
        formulas += [("period", self.period, known), *(("requires", text, known) for text in self.requires)]
        formulas += [(f"constants.{name}", text, known) for name, text in self.constants.items()]
        for key, text, names in formulas:
            try:
                if isinstance(text, str):
                    syntax.require_names(text, names)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
