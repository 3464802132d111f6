"""The ledger has a row for each claim, and a row for each point tested. `verify` writes these files.

- `claims.csv`: each claim's verdict and slack, the deciding point with its interval and method, what was
  `searched`, and the report. `tested` counts the points that set the verdict, which for a search are only
  the tightest. `left_out` counts those that do not meet the assumptions or cannot be run.
- `claims_points.csv`: every point of a grid, including those left out, and the points that a search
  confirmed. For an order, a row is a curve.
- `claims.md`, `claims.tex`: the ledger as a table. The LaTeX needs `array`, `longtable` and T1 font encoding.
- `claims`, a figure: the slack of every claim. A long ledger goes on in `claims_page_2`.
- `counterexamples/`: a config folder with `claim/NAME_counterexample.yaml` for each violated claim, its
  target, and copies of the files of your own that it needs.
- `claims_counterexample_NAME`, a figure: the potential, and the quantity crossing its bound. The curves are
  in `claims_counterexamples.csv`.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from langevin_bench.claims.claim import Claim, target_variant
from langevin_bench.claims.comparison import Outcome
from langevin_bench.claims.edges import falling_edges
from langevin_bench.claims.schema import ClaimSchema
from langevin_bench.claims.search.coverage import described
from langevin_bench.claims.search.finding import Confirmed, Finding
from langevin_bench.claims.verdict import Decision, decide
from langevin_bench.core.errors import naming
from langevin_bench.pipeline.cell import Tables
from langevin_bench.quantities.measurement import Point
from langevin_bench.quantities.request import points_in
from langevin_bench.quantities.schema import quantity_text


@dataclass(frozen=True)
class DecidedClaim:
    """A claim with its verdict. `found` has each confirmed point's origin, under its place `search`."""

    name: str
    claim: Claim
    decision: Decision
    searched: str
    points: list[Point]
    found: dict[str, tuple[Finding, Confirmed]]


def measured_claims(measured: Tables) -> Iterator[tuple[str, Claim, list[Point]]]:
    """Each claim with the points of its grid."""
    for name, text in zip(measured["stated"].claim, measured["stated"].text, strict=True):
        claim = Claim(ClaimSchema.model_validate(json.loads(text)))
        with naming(_file_of(name, measured)):
            points = claim_points(claim, measured, name)
        yield name, claim, points


def claim_points(claim: Claim, measured: Tables, name: str) -> list[Point]:
    """The points of the cells tagged with this name, left out where the claim reads a false constant."""
    reasons = _false_constants(claim, measured, name)
    return [
        replace(point, left_out=reasons.get(target_variant(point.case["target"], point.at), point.left_out))
        for point in points_in(measured, claim=name)
    ]


def _false_constants(claim: Claim, measured: Tables, name: str) -> dict[str, str]:
    refuted = measured.get("refuted", pd.DataFrame(columns=["claim", "constant"]))
    false = refuted[(refuted.claim == name) & refuted.constant.isin(claim.variables)]
    return {row.variant: f"on {row.target}, {row.finding}" for row in false.itertuples()}


def findings(claim: Claim, measured: Tables, name: str) -> Iterator[Finding]:
    """Those of the claim's searches, with their points named in full. A false constant voids a search."""
    table, false = measured.get("findings"), _false_constants(claim, measured, name)
    for number, row in enumerate(() if table is None else table[table.claim == name].itertuples()):
        finding, tag = Finding.from_json(row.finding), json.loads(row.case)
        confirmed = []
        for index, one in enumerate(finding.confirmed):
            case = {"target": one.target, **tag["case"], **_start_label(one.start)}
            place = {**tag["place"], "search": f"{number}.{index}"}
            points = [
                replace(
                    p, case=case, at={"dim": p.at["dim"], **tag["at"], **p.at}, place={**p.place, **place}
                )
                for p in one.points
            ]
            confirmed.append(replace(one, points=points))
        if not any(target_variant(one.target, p.at) in false for one in confirmed for p in one.points):
            yield replace(finding, confirmed=confirmed)


def _start_label(start: Any) -> dict[str, str]:
    if isinstance(start, dict):
        return {"start": f"start {{mean: {start['mean']:g}, sd: {start['sd']:g}}}"}
    return {} if start is None else {"start": f"start {start:g}"}


def decided_claims(measured: Tables) -> Iterator[DecidedClaim]:
    unchecked = measured.get("unchecked", pd.DataFrame(columns=["claim"])).drop_duplicates()
    for name, claim, points in measured_claims(measured):
        with naming(_file_of(name, measured)):
            decided = _decided(name, claim, points, list(findings(claim, measured, name)))
        rows = unchecked[unchecked.claim == name].itertuples()
        cautions = (f"The constants of {row.target} were not checked at dim = {row.dim}." for row in rows)
        report = " ".join(filter(None, [decided.decision.report, *cautions, claim.quantity.note]))
        yield replace(decided, decision=replace(decided.decision, report=report))


def _decided(name: str, claim: Claim, grid: list[Point], searches: list[Finding]) -> DecidedClaim:
    spec, statement = claim.spec, claim.statement
    found = {one.points[0].place["search"]: (s, one) for s in searches for one in s.confirmed if one.points}
    points = [*grid, *(point for _, one in found.values() for point in one.points)]
    decision = decide(statement, points, sum(s.looks for s in searches), searched=not spec.targets)
    coverage = [part for search in searches for part in search.coverage]
    searched = described(coverage, "curve" if spec.order else "point", named=bool(spec.targets))
    searched = searched or f"Not searched: tested only on its own grid, on {_names_of_targets(grid)}."
    verdict, notes = decision.verdict, list[str]()
    if verdict != "violated" and (doubts := [doubt for search in searches for doubt in search.doubts]):
        verdict, notes = "unresolved", doubts
    elif verdict == "holds":
        notes = [*_at_stationarity(decision), *falling_edges(statement, decision.outcomes, spec.grid)]
        notes += [remark for search in searches for remark in search.remarks]
    notes = list(dict.fromkeys(notes))
    parts = [*notes, decision.report] if verdict != decision.verdict else [decision.report, *notes]
    report = " ".join(filter(None, [*parts, searched]))
    return DecidedClaim(
        name, claim, replace(decision, verdict=verdict, report=report), searched, points, found
    )


def _names_of_targets(grid: Sequence[Point]) -> str:
    return ", ".join(dict.fromkeys(point.case["target"] for point in grid)) or "no target"


def _at_stationarity(decision: Decision) -> Iterator[str]:
    """A contraction is nearly attained at first, so the tightest point says little of its floor."""
    held = (found for found in decision.outcomes if found.status == "holds" and math.isfinite(found.slack))
    settled = [found for found in held if found.point.at.get("k") == math.inf]
    if (best := min(settled, key=lambda found: found.slack, default=None)) and best is not decision.decisive:
        yield f"At stationarity the least slack is {best.slack:.3g}, at {best.point.describe()}."


def ledger(decided: Sequence[DecidedClaim]) -> Tables:
    """The tables `claims` and `points`."""
    points = [
        {"claim": one.name, **_point_row(outcome)} for one in decided for outcome in one.decision.outcomes
    ]
    table = pd.DataFrame(points, columns=None if points else ["claim", "status", "slack"])
    last = [name for name in Outcome.__dataclass_fields__ if name in table]
    return {
        "claims": pd.DataFrame(map(_claim_row, decided)).sort_values(
            "topic", kind="stable", key=_folklore_last
        ),
        "points": table[[*table.columns.difference(last, sort=False), *last]],
    }


def _file_of(claim: object, measured: Tables) -> str:
    return str(measured["stated"].file[measured["stated"].claim == claim].iloc[0])


def _folklore_last(topics: pd.Series) -> pd.Series:
    return topics.map(lambda topic: (topic.startswith("Folklore"), topic))


def _claim_row(decided: DecidedClaim) -> dict[str, Any]:
    name, spec, decision = decided.name, decided.claim.spec, decided.decision
    decisive = decision.decisive
    tested = [outcome for outcome in decision.outcomes if outcome.status != "left_out"]
    settled = [] if spec.order else [outcome for outcome in tested if outcome.status in ("holds", "violated")]
    stationary = [outcome.slack for outcome in settled if outcome.point.at.get("k") == math.inf]
    return {
        "claim": name,
        "verdict": decision.verdict,
        "expect": spec.expect or "",
        "slack": decision.slack,
        "stationary_slack": min(stationary, default=math.nan),
        "tested": len(tested),
        "left_out": len(decision.outcomes) - len(tested),
        "point": decisive.point.describe() if decisive else "",
        **{key: getattr(decisive, key, None) for key in ("value", "low", "high", "bound", "method", "kind")},
        "label": spec.label or name,
        "topic": spec.topic,
        "statement": spec.statement,
        "quantity": quantity_text(spec.quantity),
        "assertion": spec.assertion,
        "source": spec.source,
        "searched": decided.searched,
        "report": decision.report,
    }


def _point_row(outcome: Outcome) -> dict[str, Any]:
    found = {key: value for key, value in vars(outcome).items() if key != "point"}
    return {**outcome.point.case, **outcome.point.at, **found}
