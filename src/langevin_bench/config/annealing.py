"""An annealing config becomes a `Schedule`."""

from typing import Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from langevin_bench import syntax
from langevin_bench.annealing import Schedule
from langevin_bench.config.algorithm_schema import ParamsByName
from langevin_bench.config.compose import Config, validate
from langevin_bench.errors import InputError
from langevin_bench.formula import Formula


class AnnealingSchema(ParamsByName):
    label: str | None = None
    description: str = ""
    params: dict[str, FiniteFloat] = Field(default_factory=dict)
    b: str | None = None
    pilot: Literal["length", "bisection"] | None = None
    share: float | None = Field(default=None, gt=0, lt=1)

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        if (self.b is None) == (self.pilot is None):
            raise InputError("give either `b`, a formula in u, or `pilot`.")
        if (self.share is not None) != (self.pilot == "bisection"):
            raise InputError("`share` and `pilot: bisection` go together.")
        if "u" in self.params:
            raise InputError("params: 'u' already has a meaning in formulas. Choose another name.")
        syntax.require_names(self.b or "0", ["u", *self.params])
        return self


def build_schedule(config: Config) -> Schedule:
    spec = validate(AnnealingSchema, config)
    formula = None if spec.b is None else Formula(spec.b)
    schedule = Schedule(config.name, spec.label or config.name, formula, spec.params, spec.share)
    if formula is not None:
        try:
            schedule.from_formula(levels=8)
        except InputError as error:
            raise InputError(f"{config.source}: {error}") from None
    return schedule
