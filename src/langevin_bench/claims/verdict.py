"""The verdict on a whole grid."""

import collections
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from langevin_bench.claims.comparison import Outcome, compare
from langevin_bench.claims.statement import Statement
from langevin_bench.claims.wording import against_the_bound
from langevin_bench.quantities import orders
from langevin_bench.quantities.measurement import Point

Verdict = Literal["holds", "violated", "unresolved", "vacuous", "not_applicable"]

FALSE_ALARMS = 0.01
"""The most probability with which sampling noise misleads anywhere on a claim's grid."""

_PRECEDENCE: tuple[Verdict, ...] = ("violated", "unresolved", "holds", "vacuous")


@dataclass(frozen=True)
class Decision:
    """`decisive` is the tightest point, the worst counter-example, or a point that is unresolved."""

    verdict: Verdict
    report: str
    decisive: Outcome | None
    outcomes: Sequence[Outcome]

    @property
    def slack(self) -> float:
        return math.nan if self.decisive is None else self.decisive.slack


def outcomes_of(statement: Statement, points: Sequence[Point], risk: float) -> list[Outcome]:
    """One for each point, or for an order each curve. Those left out come last."""
    tested = [point for point in points if not point.left_out]
    left_out = [Outcome(point, "left_out", point.left_out) for point in points if point.left_out]
    if order := statement.order:
        curves = orders.curves(tested, order)
        tested = [orders.as_point(curve, statement.quantity, order, risk) for curve in curves]
        statement = replace(statement, limits=(-math.inf, math.inf), order=None)
    return [*(compare(statement, point, risk) for point in tested), *left_out]


def decide(statement: Statement, points: Sequence[Point], looks: int = 0, searched: bool = False) -> Decision:
    """One counter-example refutes; otherwise every point that is tested must hold.

    The risk of a false alarm is divided among the noisy measurements, so their correlation does not matter.
    `looks` are further ones, among which a search chose its points.
    """
    noisy = sum(found.noisy for point in points if not point.left_out for found in point.measured.values())
    outcomes, order = outcomes_of(statement, points, FALSE_ALARMS / max(noisy + looks, 1)), statement.order
    statuses = {outcome.status for outcome in outcomes}
    verdict = next((status for status in _PRECEDENCE if status in statuses), None)
    if verdict is None:
        return Decision("not_applicable", _left_out(outcomes), None, outcomes)
    deciding = [outcome for outcome in outcomes if outcome.status == verdict]
    decisive = min(deciding, key=lambda outcome: (math.isnan(outcome.slack), outcome.slack))
    name = f"the order of {statement.quantity} in {order.axis}" if order else statement.quantity
    count = sum(outcome.status != "left_out" for outcome in outcomes)
    unit = f"{'confirmed ' * searched}{'curve' if order else 'point'}{'s' * (count > 1)}"
    share = f"{len(deciding)} of {count} {unit}"
    found = against_the_bound(decisive, name, statement.condition.relation)
    parts = [_headline(verdict, share, decisive, found), _left_out(outcomes)]
    if verdict != "vacuous" and (vacuous := sum(outcome.status == "vacuous" for outcome in outcomes)):
        parts.append(f"The bound says nothing at {vacuous}.")
    return Decision(verdict, " ".join(filter(None, parts)), decisive, outcomes)


def _headline(verdict: Verdict, share: str, outcome: Outcome, found: str) -> str:
    where = outcome.point.describe()
    reason = outcome.reason.rstrip(".")
    match verdict:
        case "holds":
            loose = " The quantity is only bounded there, so the true slack may be larger."
            return f"Holds at {share}. Tightest at {where}: {found}.{loose * (outcome.kind != 'exact')}"
        case "violated":
            return f"Fails at {share}. Counter-example at {where}: {found}."
        case "vacuous":
            return f"At {share}, {reason}."
    return f"Undecided at {share}. At {where}: {'' if math.isnan(outcome.value) else found + '; '}{reason}."


def _left_out(outcomes: Sequence[Outcome]) -> str:
    reasons = collections.Counter(o.reason.rstrip(".") for o in outcomes if o.status == "left_out")
    return " ".join(f"Left out {count}: {reason}." for reason, count in reasons.items())
