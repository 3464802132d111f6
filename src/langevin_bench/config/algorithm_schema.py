"""The keys of an algorithm config."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from langevin_bench.config.compose import NUMBER, WHOLE, Schema
from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError, naming

RESERVED_NAMES = ("g", "x", "h", "k", "dim", "quantile", "smoothing", "stages", *syntax.CONSTANT_NAMES)


_Choices = Annotated[list[Annotated[FiniteFloat, NUMBER]], Field(min_length=1, max_length=8)]
_OF_A_SAMPLER = {"label", "description", "control", "alias", "in_all", "params", "sampler"}


def _joined(lines: Any) -> Any:
    return "\n".join(map(str, lines)) if isinstance(lines, list) else lines


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_formula(value: Any) -> Any:
    if value is True:
        raise ValueError("write `diagonal`, `dense`, or a formula for the diagonal.")
    return str(tuple(value)) if isinstance(value, list) else None if value is False else value


def _named(value: Any) -> Any:
    return {"estimator": value} if isinstance(value, str) else value


class RunningQuantileSchema(Schema):
    level: float = Field(ge=0, le=1)
    """Which quantile to take: 0.9 is the 90th percentile."""
    window: int = Field(ge=1, le=10_000)
    """How many of the chain's latest values of |g| to use, the current one included."""
    warm_up: int = Field(ge=0)
    """For this many steps at the start, `quantile` is 1."""


class GradientSchema(Schema):
    estimator: Literal["minibatch", "control_variate", "svrg"] = "minibatch"
    """`minibatch` scales up the gradient of the drawn rows, and costs batch / rows oracle calls.
    `control_variate` adds the estimated change since the mode to the full gradient there, at twice that cost;
    the search for the mode is not counted. `svrg` does the same from a past position of the chain, and adds 1
    / `refresh` calls a step.
    """
    batch: Annotated[int, WHOLE, NUMBER, Field(ge=1, le=100_000)] | None = None
    """The number of rows, drawn with replacement. Left out, it is `settings.batch`, or else 32."""
    refresh: Annotated[int, WHOLE, NUMBER, Field(ge=1, le=10**9)] | None = None
    """For `svrg`: the steps between full gradients. Left out, it is rows / `batch`."""

    @model_validator(mode="after")
    def _check_refresh(self) -> Self:
        if self.refresh is not None and self.estimator != "svrg":
            raise InputError("only svrg has a `refresh`.")
        return self


class AlgorithmSchema(Schema):
    """An algorithm is a step, by default x' = x - h b(x) + sqrt(2h) xi, and options that go with any step.

    Here g is the gradient of U, and b is g after any taming. A combination that would sample the wrong law is
    refused with the reason, and a study skips it. `label`, `description`, `control`, `alias`, `in_all` and
    `tune` are not inherited through `defaults`.
    """

    label: str | None = None
    """The name in figures and tables."""
    description: str = ""
    """One line for `langevin-bench list`."""
    control: bool = False
    """Marks a negative control: an algorithm that is known to sample the wrong law."""
    alias: bool = False
    """Marks another name for an existing algorithm, which `algorithms: all` leaves out."""
    in_all: bool = True
    """Whether `algorithms: all` includes it. A file of yours may replace a built-in algorithm that has
    `in_all: false`.
    """
    params: dict[str, Annotated[FiniteFloat, NUMBER]] = Field(default_factory=dict)
    """Numbers that the formulas read. They can be swept without compiling again. A top-level key with the
    name of a param sets that param.
    """
    requires: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    """Conditions on `h`, `dim`, the params, the settings, the walls and the target's constants, such as `[h
    <= 1 / L]`. A case that fails one is refused.
    """
    drift: Literal["subgradient", "moreau", "smooth", "none"] = "subgradient"
    """What g is. `subgradient`: a subgradient of all of U. `moreau`: the gradient with the penalty replaced
    by its Moreau envelope. `smooth`: the gradient without the penalty, for a step that applies the penalty
    itself. `none`: 0.
    """
    subgradient: Literal["least_norm", "left", "right"] = "least_norm"
    """The slope taken at a kink. `least_norm` is the penalty's own subgradient of least norm, which is 0 for
    l1 at 0; with the smooth part added, it need not be the least-norm subgradient of U. `left` and `right`
    are the one-sided slopes, of the penalty and of `abs`. Inside a `lax` loop or branch, `jnp.abs` keeps
    JAX's slope of 1 at 0.
    """
    smoothing: str | None = None
    """For `drift: moreau`: the parameter of the envelope. It is a number, or a formula in `h`, `dim`, the
    params, the settings and the target's constants. Under a schedule it is set once, from the base h.
    """
    gradient: Annotated[GradientSchema | None, BeforeValidator(_named)] = None
    """Estimates each gradient of the smooth part from a minibatch of its own. It needs a model of data.
    Gradients at different points never share their rows, so a recursive estimator such as SARAH cannot be
    written.
    """
    taming: str | None = None
    """The formula for b, such as `g / (1 + h * norm(g))`. It reads `g`, `x`, `h`, `dim`, the params and the
    target's constants, and `smoothing` and `quantile` where they exist.
    """
    running_quantile: RunningQuantileSchema | None = None
    """Defines the name `quantile`: a running quantile of |g| along the chain."""
    step: Annotated[str | None, BeforeValidator(_joined)] = None
    """The lines of one iteration, each `name = formula`. The last value of `x`, and of each name in `state`,
    goes to the next iteration.
    """
    state: dict[str, str] | None = None
    """What a chain carries besides x, each with a formula for its first value, as in `{v: normal()}`. A
    formula may read `x` and the entries before it.
    """
    log_proposal: str | None = None
    """The formula for log q(y | x), where `metropolis` cannot derive it because the proposal is not Gaussian.
    It reads the incoming `x`, the proposal `y`, and the step's names that depend on no draw. Terms that are
    symmetric in x and y may be left out.
    """
    adjusted: bool = False
    """Declares that the step makes its own accept test, and keeps the target at every h. `run` then expects
    no bias, and `check` tests the declaration.
    """
    integrator: str = "euler"
    """A built-in step in place of `step`: `euler`, `prox_before_noise`, `prox_after_noise`,
    `leimkuhler_matthews`, `randomized_midpoint`, `baoab`, `skrock`, `leapfrog`, or `minibatch`, which is
    `euler` with a `gradient`. It may also be a subclass of `Integrator` in your config folder, such as
    `my_steps.Heun`.
    """
    stages: int | None = None
    """The number of gradients in a step of `skrock` or `leapfrog`. Left out, it is 10."""
    settings: dict[str, bool | int | FiniteFloat | str] = Field(default_factory=dict)
    """Fixed values, such as the length of a loop, an index or a shape. A new value compiles again."""
    metropolis: bool = False
    """Accepts or rejects the step's result with the true U. The step must have a density given x alone, so it
    can have no `state`, `gradient` or `running_quantile`, and cannot end with a prox.
    """
    schedule: str = "h"
    """The step size at iteration k = 0, 1, ..., such as `h / (1 + k)**0.5`. It reads `h`, `k`, `dim`, the
    params and the target's constants. Averages then weight each position by the step taken from it.
    """
    precondition: Annotated[str | None, BeforeValidator(_as_formula)] = None
    """Runs the step in the variables z = M^(-1/2) x, and reports results in x. M is `diagonal` or `dense` (up
    to 1,000 dimensions) to learn it in a warm-up, or a formula or list that gives its diagonal. A prox, a
    Moreau drift and walls need a diagonal M, and the first two a penalty that takes each coordinate alone.
    Constants such as `L` describe the target in x, so the algorithm may not read them.
    """
    tune: Annotated[dict[str, _Choices], Field(max_length=1)] | None = None
    """One param, or the `stages` of `leapfrog`, with the values among which the leaderboard chooses, as in
    `{friction: [0.5, 2]}`. An override of that param fixes it.
    """
    sampler: str | None = None
    """A whole sampler with its own adaptation, such as `my_file.run`, in place of a step. Only `run` and the
    leaderboard take one. It gets the `params` as keywords.
    """

    @property
    def has_plugin(self) -> bool:
        return self.step is None and "." in self.integrator

    @property
    def numbers(self) -> list[str]:
        """The names that this config gives to its step and its taming."""
        return [
            *self.params,
            *["quantile"] * bool(self.running_quantile),
            *["smoothing"] * (self.drift == "moreau"),
        ]

    @model_validator(mode="after")
    def _check_formulas(self) -> Self:
        for name in self.params:
            if name in RESERVED_NAMES:
                raise InputError(f"params: '{name}' already has a meaning in formulas. Choose another name.")
        for key in sorted(self.model_fields_set - _OF_A_SAMPLER) if self.sampler else ():
            raise InputError(f"{key}: a whole `sampler` makes its own steps and tunes itself. Leave it out.")
        if self.smoothing is not None and self.drift != "moreau":
            raise InputError("smoothing: only `drift: moreau` smooths the penalty.")
        for key in ("state", "log_proposal", "adjusted"):
            if self.step is None and getattr(self, key):
                raise InputError(f"{key}: it belongs to a `step`, and there is none.")
        for key in ("taming", "schedule", "smoothing", "precondition"):
            with naming(key):
                syntax.parse(getattr(self, key) or "0")
        return self
