"""What a claim asserts, and under which assumptions."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from langevin_bench.formula import Formula

Relation = Literal["at_most", "at_least", "equals"]


def evaluate(formula: Formula, names: Mapping[str, float]) -> float:
    """With NumPy's numbers, so that 1 / 0 is infinite and a negative number's root is NaN."""
    return formula.number({name: np.float64(names[name]) for name in formula.variables})


@dataclass(frozen=True)
class Condition:
    """The quantity is at most, at least or equal to `value`, give or take `within`."""

    relation: Relation
    value: Formula
    within: Formula

    @property
    def variables(self) -> frozenset[str]:
        return self.value.variables | self.within.variables

    def allowed(self, names: Mapping[str, float]) -> tuple[float, float]:
        value, within = evaluate(self.value, names), evaluate(self.within, names)
        return (
            -math.inf if self.relation == "at_most" else value - within,
            math.inf if self.relation == "at_least" else value + within,
        )


@dataclass(frozen=True)
class Order:
    """The condition is on the limiting slope on log axes, at this end of this axis."""

    axis: str
    end: Literal["small", "large"]


@dataclass(frozen=True)
class Statement:
    """`limits` are the values that the quantity can take at all: a bound beyond them says nothing."""

    quantity: str
    condition: Condition
    order: Order | None = None
    requires: tuple[Formula, ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)

    @property
    def variables(self) -> frozenset[str]:
        return self.condition.variables.union(*(formula.variables for formula in self.requires))


def unmet(requires: Iterable[Formula], names: Mapping[str, float]) -> str:
    """The first assumption that fails, among those whose variables all have values; else nothing."""
    for formula in requires:
        if formula.variables <= names.keys() and not abs(evaluate(formula, names)) > 0:
            return f"the assumption {formula.text} fails"
    return ""
