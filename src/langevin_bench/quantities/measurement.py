"""What is known of a quantity at one point of a grid."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from langevin_bench.core.estimate import Estimate

Kind = Literal["exact", "lower", "upper", "bracket"]
SURVIVAL = ", conditional on survival"
"""The end of a method that describes only the chains that have not escaped."""


@dataclass(frozen=True)
class Measurement:
    """An interval with its method. A side of which nothing is known is None.

    A `doubt` forbids `holds` at this point, and a `remedy` says what would narrow the interval.
    """

    low: Estimate | None
    high: Estimate | None
    method: str
    doubt: str = ""
    remedy: str = ""

    @classmethod
    def of(cls, estimate: Estimate, method: str, kind: Kind = "exact", **notes: str) -> "Measurement":
        """From one estimate: of the quantity itself, or of a `lower` or an `upper` bound on it."""
        return cls(
            None if kind == "upper" else estimate, None if kind == "lower" else estimate, method, **notes
        )

    @classmethod
    def unknown(cls, reason: str) -> "Measurement":
        return cls(None, None, "not measured", reason)

    @property
    def kind(self) -> Kind:
        if self.low is None or self.high is None:
            return "lower" if self.low else "upper" if self.high else "bracket"
        return "exact" if self.low == self.high else "bracket"

    @property
    def value(self) -> float:
        """The estimate, or for a bracket its middle."""
        ends = [end.value for end in (self.low, self.high) if end]
        return sum(ends) / len(ends) if ends else math.nan

    @property
    def noisy(self) -> bool:
        return any(end.noisy for end in (self.low, self.high) if end)

    def interval(self, risk: float) -> tuple[float, float]:
        """It misses the quantity with probability `risk` at most. An end that is NaN says nothing."""
        low = self.low.interval(risk)[0] if self.low else math.nan
        high = self.high.interval(risk)[1] if self.high else math.nan
        return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high


@dataclass(frozen=True)
class Point:
    """One point of a grid.

    `case` names the target, algorithm and start. `at` has the axes' values, and `place` their labels in
    the grid. `known` has the other exact numbers, and `measured` the quantity and the measured variables, of
    which those in `same` are the quantity itself, as `w2_start` is at k = 0. `left_out` says why it is not
    measured. `oracle_calls` is the cost of one chain or particle up to this point. `scale` names the
    coordinates of a quantity that stays on the sampling scale of bounded variables.
    """

    case: Mapping[str, str]
    at: Mapping[str, float]
    place: Mapping[str, str] = field(default_factory=dict)
    known: Mapping[str, float] = field(default_factory=dict)
    measured: Mapping[str, Measurement] = field(default_factory=dict)
    same: tuple[str, ...] = ()
    left_out: str = ""
    oracle_calls: float | None = None
    scale: str = ""

    def describe(self) -> str:
        at = (f"{axis} = {value:.{6 if value % 1 else 15}g}" for axis, value in self.at.items())
        return ", ".join([*self.case.values(), *at, *filter(None, [self.scale])])

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=float)

    @classmethod
    def from_json(cls, text: str) -> "Point":
        stored = json.loads(text)

        def end(found: dict[str, Any] | None) -> Estimate | None:
            return replace(Estimate(**found), replicates=tuple(found["replicates"])) if found else None

        measured = {
            name: Measurement(**found | {"low": end(found["low"]), "high": end(found["high"])})
            for name, found in stored["measured"].items()
        }
        return cls(**stored | {"measured": measured, "same": tuple(stored["same"])})
