"""The keys of an annealing config. Nothing here imports JAX, so refusals are quick."""

from typing import Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from langevin_bench.config.compose import Schema
from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError


class AnnealingSchema(Schema):
    """An annealing schedule places the levels 0 = b_0 < ... < b_T = 1 between the start and the target."""

    label: str | None = None
    """The name in figures and tables."""
    description: str = ""
    """One line for `langevin-bench list`."""
    params: dict[str, FiniteFloat] = Field(default_factory=dict)
    """Numbers that `b` reads."""
    b: str | None = None
    """The level as a formula in u = t / T and the params. Give this or `pilot`."""
    pilot: Literal["length", "bisection"] | None = None
    """Lets a pilot run place the levels. `length` makes them equally hard, and `bisection` halves each gap
    until its weights are even enough, which also sets their number.
    """
    share: float | None = Field(default=None, gt=0, lt=1)
    """For `pilot: bisection`: the share of the effective sample size that each level must keep."""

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
