"""The settings of `run` on an image. Nothing here imports JAX, so refusals are quick."""

from typing import Any, Self

from pydantic import field_validator, model_validator

from langevin_bench.core.arguments import whole_number
from langevin_bench.diagnosis.settings import RunSettings

DEFAULT_STAGES = 15
_NEED_DRAWS = ("thin", "checkpoints", "precondition", "save_draws")


class ImageRunSettings(RunSettings):
    """`run` keeps no draws of an image, and takes no `thin`, `checkpoints`, `precondition` or `save_draws`.

    Left out, `algorithm` is SK-ROCK with 15 stages and MYULA, and each step is half of the longest stable
    one.
    """

    chains: int = 1
    """The number of chains for each seed."""
    calls: int = 15_000
    """The oracle calls of each chain, burn-in included. Give this or `steps`."""

    @field_validator("calls", mode="before")
    @classmethod
    def _whole_calls(cls, value: Any) -> int:
        return whole_number("calls", value)

    @model_validator(mode="after")
    def _fits_an_image(self) -> Self:
        for key in (key for key in _NEED_DRAWS if getattr(self, key)):
            raise ValueError(
                f"on an image it keeps no draws, so it takes no `{key}`. Use lb.sample for draws."
            )
        if self.steps is not None and "calls" in self.model_fields_set:
            raise ValueError("give either `calls` or `steps`, not both.")
        return self
