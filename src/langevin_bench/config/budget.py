"""How much work the studies do."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from pydantic import Field

from langevin_bench.config.compose import Schema
from langevin_bench.core.arguments import MOST_LISTED
from langevin_bench.core.errors import InputError

T = TypeVar("T")

MOST_CHAINS = 10_000_000


class Budget(Schema):
    """A study states its sizes at the `paper` budget, and this scales them."""

    description: str = ""
    """One line for `langevin-bench list`."""
    seeds: int = Field(ge=2, le=MOST_LISTED)
    """The number of seeds."""
    chains: float = Field(gt=0, allow_inf_nan=False)
    """A factor on every number of chains, particles or draws."""
    length: float = Field(gt=0, allow_inf_nan=False)
    """A factor on every number of steps, and on the trials of a claim's search."""
    grid_points: int | None = Field(default=None, ge=2)
    """The most values kept of each grid, evenly spread and with both ends. Left out, all are kept."""

    @property
    def seed_list(self) -> list[int]:
        return list(range(self.seeds))

    def scale_chains(self, chains: int) -> int:
        """For a number of chains, particles or draws."""
        if chains * self.chains > MOST_CHAINS:
            raise InputError(
                f"{chains * self.chains:.3g} chains, particles or draws for each seed are over the "
                f"limit of {MOST_CHAINS:,}. Use fewer, and more seeds with budget.seeds."
            )
        return max(round(chains * self.chains), min(chains, 4))

    def scale_length(self, steps: int) -> int:
        """For a number of steps, or of draws along a chain."""
        return max(round(steps * self.length), min(steps, 8))

    def thin_grid(self, values: Sequence[T]) -> list[T]:
        return thinned(values, self.grid_points)


def thinned(values: Sequence[T], most: int | None) -> list[T]:
    """At most so many of the values, evenly spread, with both ends."""
    count = min(len(values), most or len(values))
    return [values[round(place)] for place in np.linspace(0, len(values) - 1, count)]
