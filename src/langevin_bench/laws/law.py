"""A computed law as users see it: every quantity with its numerical error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import positive_number, whole_number
from langevin_bench.core.errors import InputError, UnsupportedError, suggestion
from langevin_bench.core.estimate import Estimate
from langevin_bench.laws.integrals import Density
from langevin_bench.laws.marginal import Marginal

QUANTITIES = (
    *("w1", "w2", "kl", "tv", "chi_squared", "renyi", "fisher", "second_moment"),
    *("contraction_rate", "spectral_gap", "escape_rate"),
)
SAFETY = 2
"""How many times the change between resolutions is taken as the error."""


def resolution_error(values: Sequence[float]) -> float:
    """The error of the first value, from the same quantity at each resolution, with the finest first."""
    return SAFETY * float(np.max([abs(each - values[0]) for each in values if each != values[0]], initial=0))


class NoExactLaw(UnsupportedError):
    """The law, or this quantity of it, cannot be computed without sampling. The message says why."""


class UnstableStep(NoExactLaw):
    """The step throws the chains outward, so the law spreads without limit as k grows."""


class Bounds(NamedTuple):
    """What one resolution says of a quantity. `inexact` is the reason, if it gives only bounds."""

    low: float
    high: float
    rounding: float = 0.0
    inexact: str | None = None

    @classmethod
    def exactly(cls, value: float, rounding: float = 0.0) -> "Bounds":
        return cls(value, value, rounding)


class Solution:
    """A law at one resolution, beside the law that it is compared with."""

    def distance(self, name: str, order: float = 1.0) -> Bounds:
        """`w1`, `w2`, `kl`, `tv`, `fisher`, or `renyi` of an `order` other than 1."""
        raise NotImplementedError

    def moment(self, order: int) -> np.ndarray:
        raise NotImplementedError

    def second_moment(self) -> float:
        return float(self.moment(2).sum())

    def marginal(self, coordinate: int) -> Marginal:
        raise NotImplementedError

    def radius(self) -> Density | None:
        """The law of |x|, if that is known."""
        return None

    def draw(self, random: np.random.Generator, size: int) -> np.ndarray:
        """Independent draws, (size, dim)."""
        raise NotImplementedError

    @property
    def rounding(self) -> float:
        """The relative error that no change of resolution shows."""
        return 1e-11


def _no_rate() -> Sequence[float]:
    raise NoExactLaw("This law does not come from iterating one kernel, so it has no contraction rate.")


def _no_formulas(law: "Law", formula: str) -> Estimate:
    raise NoExactLaw("This law has no target, so it cannot read a formula.")


@dataclass(frozen=True)
class Dynamics:
    """The rates of a chain, each computed on demand, at every resolution with the finest first."""

    contraction: Callable[[], Sequence[float]] = _no_rate
    escape: Callable[[], Sequence[float]] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Law:
    """The law of a chain, as `exact_law` returns it. Distances run from it to the target, or to `against`.

    The methods `value`, `error`, `interval` and `is_exact` take the name of a quantity: `w1`, `w2`, `kl`,
    `tv`, `chi_squared`, `renyi`, `fisher`, `second_moment`, `contraction_rate`, `spectral_gap` or
    `escape_rate`.

    Attributes:
        method: How the law was found.
        steps: The number of steps, which is inf at stationarity.
        survival: The probability that the chain has not escaped to infinity by then.
    """

    method: str
    steps: float
    solutions: Sequence[Solution]
    dynamics: Dynamics = field(default_factory=Dynamics)
    survival: float = 1.0
    read_formula: Callable[["Law", str], Estimate] = _no_formulas
    _known: dict[tuple[str, float | None], Bounds] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"Law({self.method}, steps={self.steps:g})"

    @property
    def conditional(self) -> bool:
        """Whether the chain is transient, so that this is the law of the chains that have not escaped.

        A chain has escaped once its next mean lies further out than it does by 8 sds of the noise.
        """
        return self.dynamics.escape is not None

    @property
    def contraction_rate(self) -> float:
        """The factor by which the slowest mode shrinks in a step: the second eigenvalue's modulus."""
        return self.value("contraction_rate")

    @property
    def spectral_gap(self) -> float:
        """1 - `contraction_rate`."""
        return self.value("spectral_gap")

    @property
    def escape_rate(self) -> float:
        """The share of surviving chains lost in a step, in the long run. 0 unless the law is conditional.

        A rate under 1e-200 is given as 0. For Leimkuhler-Matthews and SK-ROCK that limit is 1e-12, and for
        other steps that are not a mean plus sqrt(2h) xi it is 1e-8.
        """
        return self.value("escape_rate")

    def moment(self, p: int) -> np.ndarray:
        """E x_i^p for each coordinate, (dim,)."""
        return self.solutions[0].moment(whole_number("p", p, 0, 64))

    def moment_error(self, p: int) -> np.ndarray:
        """The numerical error of `moment(p)`, (dim,)."""
        best, finest = self.moment(p), self.solutions[0]
        size = np.abs(best)
        with np.errstate(invalid="ignore"):
            if p % 2:  # An odd moment may cancel to 0, so its rounding follows the size of E |x|^p.
                below, above = finest.moment(p - 1), finest.moment(p + 1)
                size = size + np.where(np.isfinite(above), np.sqrt(below * above), 1e3 * below)
            change = np.max([np.abs(other.moment(p) - best) for other in self.solutions], axis=0)
        return np.where(np.isfinite(best), SAFETY * change + finest.rounding * size, 0.0)

    def mean_of(self, formula: str) -> Estimate:
        """The mean of a formula in `x`, `U`, `dim`, `h` and the params, as a `value` with its `error`.

        It is infinite if the integral diverges, and NaN if it has no value.
        """
        return self.read_formula(self, formula)

    def wasserstein(self, p: int = 2) -> float:
        """W1 or W2, along the circle for a periodic target."""
        return self.value(f"w{whole_number('p', p, 1, 2)}")

    def kl(self) -> float:
        """KL(this law, target). Infinite if this law has an atom, or mass where the target has none."""
        return self.value("kl")

    def chi_squared(self) -> float:
        """The variance under the target of the ratio of the densities. Infinite if this law is too wide."""
        return self.value("chi_squared")

    def renyi(self, order: float) -> float:
        """The Renyi divergence from this law to the target. Order 1 is KL."""
        return self.value("renyi", order)

    def fisher(self) -> float:
        """The relative Fisher information, E |grad log(this law / target)|^2 under this law."""
        return self.value("fisher")

    def total_variation(self) -> float:
        """The largest difference in the probability of an event, from 0 to 1."""
        return self.value("tv")

    def density(self, x: ArrayLike, coordinate: int = 0) -> np.ndarray:
        """The density of one coordinate at the points x, without its atoms."""
        return self._marginal(coordinate).pdf(np.asarray(x, dtype=float))

    def atoms(self, coordinate: int = 0) -> dict[float, float]:
        """The values that one coordinate takes with positive probability, and those probabilities."""
        return dict(self._marginal(coordinate).atoms)

    def _marginal(self, coordinate: int) -> Marginal:
        last = len(self.moment(0)) - 1
        return self.solutions[0].marginal(whole_number("coordinate", coordinate, 0, last))

    def is_exact(self, quantity: str, order: float | None = None) -> bool:
        """Whether the quantity has a value, and not only bounds. `order` is for `renyi`."""
        return self._bounds(quantity, order).inexact is None

    def value(self, quantity: str, order: float | None = None) -> float:
        """The value of the quantity. Where only bounds are known, NoExactLaw says why."""
        found = self._bounds(quantity, order)
        if found.inexact:
            low, high = self.interval(quantity, order)
            raise NoExactLaw(
                f"{quantity} has no exact value: {found.inexact}. It lies between {low:.4g} and {high:.4g}; "
                f"use law.interval('{quantity}')."
            )
        return found.low

    def error(self, quantity: str, order: float | None = None) -> float:
        """The numerical error of the quantity, or of its bounds, from refining and widening the grid."""
        return self._bounds(quantity, order).rounding

    def interval(self, quantity: str, order: float | None = None) -> tuple[float, float]:
        """Bounds on any quantity, exact or not, with the numerical error included."""
        low, high, error, _ = self._bounds(quantity, order)
        least, most = {"tv": (0.0, 1.0), "spectral_gap": (-math.inf, 1.0)}.get(quantity, (0.0, math.inf))
        return (least, most) if math.isinf(error) else (max(low - error, least), min(high + error, most))

    def _bounds(self, quantity: str, order: float | None) -> Bounds:
        if quantity not in QUANTITIES:
            raise InputError(f"A law has no quantity '{quantity}'. {suggestion(quantity, QUANTITIES)}")
        if (order is None) == (quantity == "renyi"):
            raise InputError(
                "`renyi` needs an order, as in law.value('renyi', 2), and no other quantity takes one."
            )
        order = None if order is None else positive_number("order of renyi", order)
        if (quantity, order) not in self._known:
            found = self._at_each_resolution(quantity, order)
            best, inexact = found[0], next((each.inexact for each in found if each.inexact), None)
            high = math.inf if inexact and any(math.isinf(each.high) for each in found) else best.high
            error = resolution_error([each.low for each in found])
            if math.isfinite(high):
                error = max(error, resolution_error([each.high for each in found]))
            error += best.rounding if math.isfinite(best.low) else 0.0
            self._known[quantity, order] = Bounds(float(best.low), float(high), float(error), inexact)
        return self._known[quantity, order]

    def _at_each_resolution(self, quantity: str, order: float | None) -> list[Bounds]:
        match quantity:
            case "renyi" if order is not None:
                return [each.distance("kl" if order == 1 else quantity, order) for each in self.solutions]
            case "chi_squared":
                return [_chi_squared(solution.distance("renyi", 2.0)) for solution in self.solutions]
            case "spectral_gap":
                return [Bounds.exactly(1 - rate, 1e-12) for rate in self.dynamics.contraction()]
            case "contraction_rate":
                return [Bounds.exactly(rate, 1e-12) for rate in self.dynamics.contraction()]
            case "escape_rate":
                rates = self.dynamics.escape() if self.dynamics.escape else [0.0]
                return [Bounds.exactly(rate, 1e-9 * rate) for rate in rates]
            case "second_moment":
                values = [solution.second_moment() for solution in self.solutions]
                return [Bounds.exactly(value, self.solutions[0].rounding * value) for value in values]
        return [solution.distance(quantity) for solution in self.solutions]


@np.errstate(over="ignore", invalid="ignore")
def _chi_squared(renyi: Bounds) -> Bounds:
    low, high = np.expm1(renyi[:2])
    if math.isinf(low) and math.isfinite(renyi.low):
        return Bounds(np.finfo(float).max, math.inf, 0.0, "it is finite, but too large for floating point")
    return Bounds(
        low, high, (1 + (high if math.isfinite(high) else low)) * np.expm1(renyi.rounding), renyi.inexact
    )


def w1_of_parts(parts: np.ndarray, w2: float, rounding: float) -> Bounds:
    """Bounds on W1 from that of orthogonal coordinates: a unit mix of their witnesses is 1-Lipschitz."""
    if len(parts) == 1:
        return Bounds.exactly(parts[0], rounding)
    reason = "W1 does not add over coordinates"
    return Bounds(float(np.linalg.norm(parts)), w2, rounding, reason)


def tv_of_parts(parts: np.ndarray, kl: float, rounding: float) -> Bounds:
    """Bounds on the total variation of a product: its largest factor's, and coupling or Pinsker's."""
    if len(parts) == 1 or parts.max() >= 1:
        return Bounds.exactly(parts.max(), rounding)
    coupled = -math.expm1(np.log1p(-parts).sum())
    reason = "total variation does not add over coordinates"
    return Bounds(parts.max(), min(coupled, math.sqrt(kl / 2)), rounding, reason)
