"""Formulas and assumptions, evaluated at a point of a grid."""

import functools
import math
from collections.abc import Iterable, Mapping

import numpy as np

from langevin_bench.core import syntax
from langevin_bench.core.errors import naming
from langevin_bench.core.formula import Formula

_LATE, _LATER = 1e30, 1e60
_BEFORE_ROUNDING = 1e10, 1e12  # 1 + 1 / k is not yet 1
_GROWTH = 1e3


def evaluate(formula: Formula, names: Mapping[str, float]) -> float:
    """A formula such as k exp(-k), which has no value at k = inf, is given its limit if that is plain."""
    value = _number(formula, names)
    if math.isnan(value) and "k" in formula.variables and math.isinf(names["k"]):
        late, later = (_number(formula, {**names, "k": k}) for k in (_LATE, _LATER))
        early, settled = (_number(formula, {**names, "k": k}) for k in _BEFORE_ROUNDING)
        # Rounding makes k log(1 + 1 / k) a steady 0, long after it had settled at 1.
        if _agree(early, settled) and not _agree(settled, later):
            return value
        if math.isclose(late, later, abs_tol=1e-9):
            return later
        if abs(later) > _GROWTH * max(abs(late), 1):
            return math.copysign(math.inf, later)
    return value


def _agree(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-2, abs_tol=1e-9)


def _number(formula: Formula, names: Mapping[str, float]) -> float:
    syntax.require_names(formula.text, names)
    # Unlike a float, its text tells 0 from -0.
    return _remembered(formula, tuple(float(names[name]).hex() for name in sorted(formula.variables)))


@functools.lru_cache(2**12)  # A search asks the same of its assumptions at every step count.
def _remembered(formula: Formula, values: tuple[str, ...]) -> float:
    names = dict(zip(sorted(formula.variables), map(float.fromhex, values), strict=True))
    return formula.number(_as_numpy(formula, names))


def _as_numpy(formula: Formula, names: Mapping[str, float]) -> dict[str, np.number]:
    """NumPy's numbers, so that 1 / 0 is infinite and a negative number's root is NaN."""
    syntax.require_names(formula.text, names)
    sizes = _dimensions_as_sizes(formula.text)
    return {name: (np.int64 if name in sizes else np.float64)(names[name]) for name in formula.variables}


@functools.cache
def _dimensions_as_sizes(text: str) -> frozenset[str]:
    return syntax.shape_variables(text) & {"d", "dim"}


def unmet(requires: Iterable[Formula], names: Mapping[str, float]) -> str:
    """The first assumption that fails, among those whose variables all have values; else nothing."""
    with naming("requires"):
        for formula in requires:
            if formula.variables <= names.keys() and not abs(evaluate(formula, names)) > 0:
                return f"outside the assumption {formula.text}"
    return ""


def evaluate_array(formula: Formula, names: Mapping[str, float]) -> np.ndarray:
    return formula.numbers(_as_numpy(formula, names))
