"""At each point, the measured interval is compared with the bound.

Two computed numbers count as equal if their intervals overlap, and span no more than 1e-9 plus 1e-6 of their
size. Unless the bound is 0, the span must also be under 1% of it. Sampled numbers never count as equal. A
bound that reads measured variables is evaluated at every combination of the ends of their intervals.

- If the bound has no value at k = inf, as with k exp(-k), its limit is used, provided that it agrees at k =
  1e30 and 1e60 or grows a thousandfold between them. If it had settled elsewhere by k = 1e12, the point is
  unresolved.
- A bound that is NaN is unresolved. The exception is 0 times an infinite variable, such as `kl_start` from a
  point, which is vacuous.
- A law that is conditional on survival can refute an upper bound. It confirms nothing, unless the claim sets
  `given_survival`.
- Under an unstable linear step, every stationary distance is infinite and TV is 1. Sampled chains that
  diverged count as infinitely far away. Both refute an upper bound, and confirm nothing.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from langevin_bench.claims.statement import Condition, Statement
from langevin_bench.quantities.assumptions import unmet
from langevin_bench.quantities.measurement import Measurement, Point

Status = Literal["holds", "violated", "unresolved", "vacuous", "left_out"]

_ROUNDING = 1e-12
# Two computed numbers that overlap and are both known this well are taken to be equal.
_TIE_RELATIVE, _TIE_ABSOLUTE = 1e-6, 1e-9
_TIE_WIDEST = 0.01  # of the bound, unless that is 0: a tiny bound is not equal to every other tiny number


@dataclass(frozen=True)
class Outcome:
    """The test of one point, or of one curve for an order. `slack` is above 1 where it holds."""

    point: Point
    status: Status
    reason: str = ""
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    bound: float = math.nan
    slack: float = math.nan
    method: str = ""
    kind: str = ""


def compare(statement: Statement, point: Point, risk: float) -> Outcome:
    """Test the point at every corner of the intervals of the quantity and of the measured variables."""
    found, condition = point.measured[statement.quantity], statement.condition
    least, most = statement.limits
    low, high = (min(max(end, least), most) for end in found.interval(risk))
    others = {
        name: point.measured[name]
        for name in sorted(statement.variables & point.measured.keys())
        if name not in point.same
    }
    exact = {**point.known, **point.at}
    middle = exact | {name: measurement.value for name, measurement in point.measured.items()}
    if reason := unmet(statement.requires, middle):
        return Outcome(point, "left_out", reason)
    condition.require_tolerance(middle)

    def corners() -> Iterator[tuple[float, dict[str, float]]]:
        for value, *values in itertools.product((low, high), *(m.interval(risk) for m in others.values())):
            yield value, exact | dict(zip(others, values, strict=True)) | dict.fromkeys(point.same, value)

    tested = [(value, *condition.allowed(names)) for value, names in corners()]
    status, reason = _status(tested, statement.limits, certain=not found.noisy)
    if status == "unresolved" and _is_zero_times_infinity(condition, middle, others):
        status, reason = "vacuous", "the bound has an infinite term"
    doubts = [measurement.doubt for measurement in (found, *others.values()) if measurement.doubt]
    if status == "violated" and any(unmet(statement.requires, names) for _, names in corners()):
        status, reason = "unresolved", "an assumption is not certain to be met"
    elif doubts and status in ("holds", "unresolved"):
        status, reason = "unresolved", doubts[0]
    elif status == "unresolved" and not reason:
        reason = _remedy(found, condition, middle, (low, high))
    value = _deciding_value(found, condition, status)
    bound, slack = _slack_of(condition, value, middle)
    return Outcome(point, status, reason, value, low, high, bound, slack, found.method, found.kind)


def _status(
    tested: list[tuple[float, float, float]], limits: tuple[float, float], certain: bool
) -> tuple[Status, str]:
    """`tested` has (value, least allowed, most allowed) for each corner."""
    if any(math.isnan(least) or math.isnan(most) for _, least, most in tested):
        return "unresolved", "the bound is not a number; rule this point out with `requires`"
    if all(least <= limits[0] and most >= limits[1] for _, least, most in tested):
        return "vacuous", "the bound allows every value that the quantity can take"
    above = [_exceeds(value, most) for value, _, most in tested]
    below = [_exceeds(least, value) for value, least, _ in tested]
    if all(above) or all(below):
        return "violated", ""
    if not any(above + below):
        return "holds", ""
    bounds = [most if any(above) else least for _, least, most in tested]
    if certain and _is_tie([value for value, _, _ in tested], bounds):
        return "holds", "equal to the bound, within numerical error"
    return "unresolved", ""


def _is_tie(values: list[float], bounds: list[float]) -> bool:
    spread, size = max(*values, *bounds) - min(*values, *bounds), abs(bounds[0])
    if not (math.isfinite(spread) and spread <= _TIE_ABSOLUTE + _TIE_RELATIVE * size):
        return False
    return min(bounds) <= 0 <= max(bounds) or spread <= _TIE_WIDEST * size


def _is_zero_times_infinity(
    condition: Condition, names: Mapping[str, float], measured: Iterable[str]
) -> bool:
    """As in exp(-k) KL_0 at k = inf from a point: the bound is infinite at every k, and so in the limit."""
    finite = {**names, **{name: 1.0 for name in measured if math.isinf(names[name])}}
    undefined, if_finite = (any(map(math.isnan, condition.allowed(values))) for values in (names, finite))
    return undefined and not if_finite


def _exceeds(larger: float, smaller: float) -> bool:
    return larger > smaller and not math.isclose(larger, smaller, rel_tol=_ROUNDING)


def _deciding_value(found: Measurement, condition: Condition, status: Status) -> float:
    """Of a bracket, the end that the status rests on."""
    if found.low is None or found.high is None or condition.relation == "equals":
        return found.value
    return (found.low if (condition.relation == "at_most") == (status == "violated") else found.high).value


def _slack_of(condition: Condition, value: float, names: Mapping[str, float]) -> tuple[float, float]:
    """The bound, and the factor by which it, or for `equals` the tolerance, could be tightened."""
    least, most = condition.allowed(names)
    if condition.relation == "equals":
        centre = (least + most) / 2
        return centre, _ratio(abs(value - centre), most - centre)
    return (most, _ratio(value, most)) if condition.relation == "at_most" else (least, _ratio(least, value))


def _ratio(small: float, large: float) -> float:
    if math.isnan(small) or math.isnan(large):
        return math.nan
    if small == large:
        return 1.0
    if small > 0:
        return max(large, 0) / small
    return math.inf if large >= 0 else abs(small / large)


def _remedy(
    found: Measurement, condition: Condition, names: Mapping[str, float], interval: tuple[float, float]
) -> str:
    if found.kind != "exact":
        known = {"lower": "a lower bound", "upper": "an upper bound", "bracket": "a bracket"}[found.kind]
        advice = found.remedy or "test it on a target with an exact law"
        return f"the method gives only {known}, which does not decide it; {advice}"
    distance = min(abs(found.value - limit) for limit in condition.allowed(names))
    excess = (interval[1] - interval[0]) / 2 / distance if distance else math.inf
    if found.noisy and 1 < excess < 1e3:
        return f"about {math.ceil(2 * excess**2)} times as many samples would settle it; try budget=large"
    return found.remedy or "it lies within its error of the bound; allow a tolerance, or move the grid"
