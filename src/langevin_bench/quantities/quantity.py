"""What a quantity is, and the case that it is measured on."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langevin_bench.config.budget import Budget
from langevin_bench.core.formula import Formula
from langevin_bench.kernels import Algorithm
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.targets import Target

At = Mapping[str, float]
"""The value of each axis at one point."""
Reading = Mapping[str, Measurement | float]
"""At one point, each name in `Case.wanted`. A variable that is the quantity itself is the same object."""


@dataclass(frozen=True)
class Case:
    """One target, algorithm and start of a claim.

    `wanted` is the quantity and those of its variables that the claim reads. `settings` are the quantity's
    defaults under the claim's own. `configs` has the claim's other configs by group, such as `annealing`.
    """

    target: Target
    algorithm: Algorithm
    start: Any
    wanted: frozenset[str]
    budget: Budget
    settings: Mapping[str, Any] = field(default_factory=dict)
    configs: Mapping[str, Any] = field(default_factory=dict)
    argument: Any = None
    """What follows the quantity's name, as the formula does in `{mean_of: x[0]**3}`."""

    def algorithm_at(self, at: At) -> Algorithm:
        """The algorithm with the point's smoothing, if the grid has one."""
        if "smoothing" not in at:
            return self.algorithm
        return replace(self.algorithm, smoothing=Formula(repr(float(at["smoothing"]))))


@dataclass(frozen=True)
class Quantity:
    """Something that a claim can be about.

    Attributes:
        measure: One reading for each point, in order. UnsupportedError leaves them all unresolved.
        axes: The grid axes that it reads besides `dim`, with their defaults. `h` and `k` may have
            None, to follow the assumptions. An axis with no values is absent unless the claim sets it.
        variables: What else `measure` can supply to formulas, with a description of each.
        limits: The values that it can take at all. A bound beyond them is vacuous.
        settings: What a claim's `settings` may set, with the defaults.
        configs: The groups of config that a claim must name besides its targets.
        note: A warning to print beside every verdict on it.
        of_the_start: The variables that only the start decides. They are measured first, so that the grid
            can follow them.
        symbol: How an axis names it, as TeX without dollars. `{argument}` stands for its argument.
        argument: For a quantity that takes one, a function that checks it and returns it as plain data.
    """

    name: str
    description: str
    measure: Callable[[Case, Sequence[At]], Iterable[Reading]]
    axes: Mapping[str, Sequence[float | str] | None] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    limits: tuple[float, float] = (0.0, math.inf)
    settings: Mapping[str, Any] = field(default_factory=dict)
    configs: tuple[str, ...] = ("algorithm",)
    note: str = ""
    of_the_start: frozenset[str] = frozenset()
    symbol: str = ""
    argument: Callable[[Any], Any] | None = None

    @property
    def is_named(self) -> bool:
        """A formula reads a target's variables. Any other quantity is of the chain, on the sampling scale."""
        return self.name in ("mean_of", "bias_of", "mse_of")
