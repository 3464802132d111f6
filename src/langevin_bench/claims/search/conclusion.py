"""A search concludes no more than the points that it saw can support.

Points with no exact law within the allowance, known only between bounds, or lost in rounding or noise are
counted in the report, and alone do not change a verdict. These make it `unresolved`:

- A counter-example that is not confirmed, or that needs over 1e5 dimensions.
- A slack that falls as a steady power to the end of the search. On a grid, that power must take it under 1
  within a further factor of 1e4.
- A point in doubt, such as a transient chain, a bound that is NaN, or an order whose estimate is on the wrong
  side.
- No family on which most points are decided, at a finite k or at stationarity.
- No law on any family at the largest step allowed.
- More sampled estimates on the wrong side, within their noise, than points that hold.

Where the slack is still falling by 3% at the edge of a grid, and `requires` goes on beyond it, the report
says so.
"""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

from langevin_bench.claims.search.coverage import DECIDED, IN_DOUBT, SHOWN, UNMEASURED, why_undecided
from langevin_bench.claims.search.explorer import Candidate, Explorer, tightest
from langevin_bench.claims.search.finding import Confirmed, Finding
from langevin_bench.claims.search.members import Named
from langevin_bench.claims.search.space import LARGEST_DIM, Regime
from langevin_bench.claims.search.trends import trends
from langevin_bench.claims.verdict import FALSE_ALARMS, outcomes_of

_DIM_FOR_A_TIGHT_POINT = 1000
_SAME_SLACK = 1e-3
_TIMES = (0.5, 0.7, 1.0, 1.4, 2.0)
_SWEPT = ("dim", "h", "curvature", "ratio", "distance")


def conclude(explorer: Explorer) -> Finding:
    """A search that has no counter-example yet may still meet one while it looks at its edges."""
    chosen, doubts, remarks = ([], [], []) if explorer.counterexample else _without_a_counterexample(explorer)
    if found := explorer.counterexample:
        chosen, doubts, remarks = [found := explorer.simplest(found)], [], []
        if (member := found.trial.member).dim > LARGEST_DIM:
            where = f"{member.name} would break the bound at d = {member.dim:.0e}"
            chosen, doubts = [], [f"Copies of {where}, which is too large to confirm."]
    coverage = copy.deepcopy(list(explorer.coverage.values()))
    looks = sum(m.noisy for seen in explorer.seen for m in seen.outcome.point.measured.values())
    confirmed, crossing = [], []
    for candidate in chosen:
        again = confirm(explorer, candidate)
        outcomes = outcomes_of(explorer.probe.statement, again.points, FALSE_ALARMS / (looks + len(chosen)))
        statuses = {outcome.status for outcome in outcomes}
        if candidate.violated and "violated" in statuses:
            crossing = _crossing(explorer, candidate)
        elif candidate.violated:
            doubts.append(f"A counter-example on {again.target} was not confirmed at full accuracy.")
        # In its own dimension a point has more rounding, which takes nothing from what the search saw.
        if statuses != {"unresolved"} or candidate.outcome.status == "unresolved":
            confirmed.append(again)
    if chosen and not confirmed and not doubts:
        doubts.append("The tightest points were not confirmed at full accuracy.")
    return Finding(coverage, confirmed, doubts, remarks, looks, crossing)


def _without_a_counterexample(explorer: Explorer) -> tuple[list[Candidate], list[str], list[str]]:
    """The points to confirm, the doubts and the remarks."""
    leaders = list(filter(None, map(explorer.best, get_args(Regime))))
    found = [trend for best in leaders if explorer.tells(best.regime) for trend in trends(explorer, best)]
    doubts = [str(trend) for trend in found if trend.steady]
    # A target that the claim names has its grid, which is sampled where it must be.
    if not isinstance(explorer.spaces[0].family, Named):
        doubts += [_thin(explorer, regime) for regime in explorer.thin_regimes()]
    doubts += _at_the_largest_step(explorer)
    if _sampling_leans_against(explorer):
        doubts.append(
            "Where no exact law applies, most sampled estimates break the bound, but within their noise."
        )
    chosen = [*(in_few_dimensions(explorer, best) for best in leaders), *list(_in_doubt(explorer))[:1]]
    return chosen, doubts, [str(trend) for trend in found if not trend.steady]


def confirm(explorer: Explorer, found: Candidate) -> Confirmed:
    trial, point = found.trial, found.outcome.point
    if "k" in trial.grid:
        trial = replace(trial, grid={**trial.grid, "k": [point.at["k"]]})
    points = explorer.probe.confirm(trial)
    if order := explorer.probe.statement.order:
        others = {axis: label for axis, label in point.place.items() if axis != order.axis}
        points = [other for other in points if others.items() <= other.place.items()]
    reads_start = "spread" in explorer.free(found)
    return Confirmed(
        found.space.name, trial.member.name, trial.member.config, trial.start if reads_start else None, points
    )


def _in_doubt(explorer: Explorer) -> Iterator[Candidate]:
    """Undecided points that speak against the claim, as those of a transient chain do."""
    for found in explorer.seen:
        if found.outcome.status == "unresolved" and found.trial.member.dim <= _DIM_FOR_A_TIGHT_POINT:
            leans_against = explorer.probe.statement.order and found.outcome.slack < 1
            if leans_against or why_undecided(found.outcome) == IN_DOUBT:
                yield found


def _at_the_largest_step(explorer: Explorer) -> list[str]:
    """A step limit that is too wide shows as chains that have no law there, and not as a broken bound."""
    if isinstance(explorer.spaces[0].family, Named) or "h" in explorer.spaces[0].pinned.axes:
        return []
    there = [
        found.outcome for found in explorer.seen if found.values.get("h") == 1 and found.regime != "start"
    ]
    blank = [found for found in there if found.status == "unresolved" and why_undecided(found) == UNMEASURED]
    if not blank or any(found.status in DECIDED for found in there):
        return []
    return [f"Nothing could be decided at the largest step: {blank[0].reason.rstrip('.')}."]


def _sampling_leans_against(explorer: Explorer) -> bool:
    sampled = [
        found.outcome for found in explorer.seen if found.trial.sampled and found.outcome.kind == "exact"
    ]
    against = sum(outcome.status == "unresolved" and outcome.slack < 1 for outcome in sampled)
    return against > sum(outcome.status == "holds" for outcome in sampled)


def _thin(explorer: Explorer, regime: str) -> str:
    undecided = (found.outcome for found in explorer.seen if found.outcome.status == "unresolved")
    reason = min(undecided, key=lambda outcome: math.isnan(outcome.value)).reason.rstrip(".")
    return f"On no family could most points{' at a finite k' * (regime == 'late')} be decided: {reason}."


def in_few_dimensions(explorer: Explorer, best: Candidate) -> Candidate:
    """The slack seldom depends on the dimension, and the cost of confirming it always does."""
    if best.trial.block == best.trial.member.dim:
        return best
    for dim in (best.space.coordinates()["dim"].plain, best.trial.block):
        found = explorer.moved(best, "dim", dim)
        if found and found.score <= best.score * (1 + _SAME_SLACK):
            return found
    if best.trial.member.dim <= _DIM_FOR_A_TIGHT_POINT:
        return best
    explorer.moved(best, "dim", _DIM_FOR_A_TIGHT_POINT)
    few = (found for found in explorer.seen if found.trial.member.dim <= _DIM_FOR_A_TIGHT_POINT)
    return tightest(found for found in few if found.regime == best.regime) or best


def _crossing(explorer: Explorer, found: Candidate) -> list[list[Any]]:
    """The quantity and its bound along the first coordinate on which the claim goes from true to false."""
    rows: list[list[Any]] = []
    for name, along in () if explorer.probe.statement.order else _sweeps(explorer, found):
        outcomes = {other.position(name): other.outcome for other in (*along, found)}
        known = sorted((at, o) for at, o in outcomes.items() if not math.isnan(o.value))
        crosses = any(outcome.status == "holds" for _, outcome in known)
        if crosses or not rows:
            rows = [[SHOWN.get(name, name), at, o.value, o.bound, o.status] for at, o in known]
        if crosses:
            break
    return rows


def _sweeps(explorer: Explorer, found: Candidate) -> Iterator[tuple[str, list[Candidate]]]:
    """Along k, and then along what the counter-example needs to be other than plain."""
    space, values, dear = found.space, found.values, found.space.cost == "dear"
    coordinates, at = space.coordinates(), found.outcome.point.at
    if 0 < at.get("k", 0) < math.inf:
        times = [{}, *({"time": time} for time in _TIMES if "time" in values and not dear)]
        yield "k", [other for time in times for other in explorer.visit(space, {**values, **time})]
    names = [name for name in dict.fromkeys((*_SWEPT, *at)) if name in explorer.free(found)]
    names.sort(key=lambda name: (values[name] == coordinates[name].plain, name != "h"))
    for name in names[: 1 if dear else 3]:
        swept = coordinates[name].sweep(values[name])[:: 3 if dear else 1]
        yield name, list(filter(None, (explorer.moved(found, name, value) for value in swept)))
