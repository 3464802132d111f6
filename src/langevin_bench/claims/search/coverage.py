"""What a search covered, and what it left undecided."""

import collections
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from langevin_bench.claims.comparison import Outcome
from langevin_bench.quantities.measurement import Measurement

DECIDED = ("holds", "violated", "vacuous")
UNMEASURED, IN_ROUNDING, IN_DOUBT = "with no exact law within reach", "lost in rounding", "in doubt"
IN_NOISE = "lost in sampling noise"

SHOWN = {
    "dim": "d",
    "curvature": "curvature",
    "ratio": "condition",
    "barrier": "barrier",
    "distance": "start's distance in sd",
    "spread": "start's width in sd",
}
"""The coordinates that reports show besides the axes, each with its name there."""

_NOT_MEASURED = Measurement.unknown("").method


@dataclass
class Coverage:
    """Of one family. `ranges` has the least and the largest value of each axis among the decided points."""

    family: str
    targets: int = 0
    decided: int = 0
    undecided: dict[str, int] = field(default_factory=dict)
    ranges: dict[str, list[float]] = field(default_factory=dict)
    left_out: str = ""

    def add(self, outcome: Outcome, values: Mapping[str, float]) -> None:
        if outcome.status == "left_out":
            self.left_out = self.left_out or outcome.reason
        elif outcome.status == "unresolved":
            reason = why_undecided(outcome)
            self.undecided[reason] = self.undecided.get(reason, 0) + 1
        else:
            self.decided += 1
            shown = {name: values[name] for name in SHOWN if name in values}
            for name, value in {**shown, **outcome.point.at}.items():
                low, high = self.ranges.get(name, (value, value))
                self.ranges[name] = [min(low, value), max(high, value)]


def why_undecided(outcome: Outcome) -> str:
    measured = outcome.point.measured.values()
    if any(found.method == _NOT_MEASURED for found in measured):
        return UNMEASURED
    if any(found.noisy for found in measured):
        return IN_NOISE
    if any(found.doubt for found in measured) or math.isnan(outcome.bound):
        return IN_DOUBT
    return "known only between bounds" if any(found.kind != "exact" for found in measured) else IN_ROUNDING


def described(parts: Sequence[Coverage], unit: str, named: bool) -> str:
    """One or two sentences on the searches of a claim. `unit` is what was tested, a point or a curve."""
    decided, by_family = sum(part.decided for part in parts), collections.Counter[str]()
    for part in parts:
        by_family[part.family] += part.decided
    sentences = []
    if decided:
        families = _listed(name for name, count in by_family.items() if count)
        targets = sum(part.targets for part in parts)
        where = families if named else f"{_count(targets, 'target')} ({families})"
        sentences.append(f"Searched {_count(decided, unit)} on {where}: {_ranges(parts)}.")
    undecided = sum((collections.Counter(part.undecided) for part in parts), collections.Counter[str]())
    if undecided:
        blank = dict.fromkeys(part.family for part in parts if part.undecided and not by_family[part.family])
        if unit == "curve" and IN_ROUNDING in undecided:
            undecided["whose order does not settle"] = undecided.pop(IN_ROUNDING)
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in undecided.most_common())
        nothing = f" Nothing was decided on {_listed(blank)}." if blank else ""
        sentences.append(f"The search left {_count(undecided.total(), unit)} undecided: {reasons}.{nothing}")
    if not sentences and not named:
        reasons = "; ".join(dict.fromkeys(part.left_out.rstrip(".") for part in parts[:8] if part.left_out))
        sentences.append(f"The search found no target of which the claim speaks: {reasons}.")
    return " ".join(sentences)


def _ranges(parts: Sequence[Coverage]) -> str:
    ends: dict[str, list[float]] = {}
    for part in parts:
        for name, values in part.ranges.items():
            ends.setdefault(name, []).extend(values)
    names = sorted(ends, key=lambda name: (name in ("distance", "spread"), name not in SHOWN))
    spans = ((SHOWN.get(name, name), min(ends[name]), max(ends[name])) for name in names)
    return ", ".join(
        f"{name} = {_number(low)}" if low == high else f"{name} from {_number(low)} to {_number(high)}"
        for name, low, high in spans
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e6 else f"{value:.3g}"


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
