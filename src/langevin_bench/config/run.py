"""The settings of `run` and `score`. Nothing here imports JAX, so refusals are quick."""

from typing import Any, Literal

from pydantic import StrictBool, field_validator

from langevin_bench.arguments import positive_numbers, seed_list, whole_number
from langevin_bench.config.compose import Schema


class RunSettings(Schema):
    """What is None is chosen for each target and algorithm."""

    step_sizes: list[float] | None = None
    seeds: list[int] = [0, 1, 2, 3]  # noqa: RUF012
    chains: int = 8
    steps: int | None = None
    burn_in: int | None = None
    thin: int | None = None
    start: Any = None
    checkpoints: Any = None
    dtype: Literal["float32", "float64"] = "float64"
    noise: Literal["float32", "float64"] = "float32"
    reference: StrictBool = True
    save_draws: StrictBool = False

    @field_validator("step_sizes", mode="before")
    @classmethod
    def _positive(cls, values: Any) -> list[float]:
        return list(dict.fromkeys(positive_numbers("step sizes", values).tolist()))

    @field_validator("seeds", mode="before")
    @classmethod
    def _distinct(cls, values: Any) -> list[int]:
        return seed_list(values).tolist()

    @field_validator("chains", "steps", "burn_in", "thin", mode="before")
    @classmethod
    def _whole(cls, value: Any, about: Any) -> int:
        return whole_number(about.field_name, value, least=int(about.field_name != "burn_in"))


class ScoreSettings(Schema):
    columns: list[str] | None = None
    scale: Literal["standardised", "file"] | None = None
    reference: StrictBool = True
