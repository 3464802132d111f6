"""How far each theorem's constant is from the best possible: the least slack that a search finds."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from langevin_bench.claims.claim import Claim
from langevin_bench.claims.crossing import potential
from langevin_bench.claims.schema import ClaimSchema, SearchSchema
from langevin_bench.claims.search.cell import explored
from langevin_bench.claims.search.conclusion import confirm, in_few_dimensions
from langevin_bench.claims.search.planning import search_cells
from langevin_bench.claims.verdict import FALSE_ALARMS, outcomes_of
from langevin_bench.config.compose import NUMBER, Schema, validate
from langevin_bench.config.study import Choice, Grid, Planner, Positive
from langevin_bench.core.errors import InputError, naming
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.study import Study
from langevin_bench.quantities.assumptions import evaluate, unmet

GAUSSIANS = ("gaussian", "two_level")

_POWERS = {"w2": 1.0, "w2_squared": 0.5}
_ON_A_LINE = ["gaussian", "skew", "smooth"]


class ConvexClass(Schema):
    """The targets on a line whose curvature lies between `m` and `L`, and the steps to try on them."""

    algorithm: str
    """The algorithm whose stationary W2 is measured."""
    m: Positive
    """The least curvature."""
    L: Positive
    """The largest curvature."""
    h: Grid
    """The step sizes."""


class SharpnessStudy(Study):
    claims: list[Choice]
    """The claims whose least slack is sought."""
    effort: Annotated[float, Field(gt=0, le=1000), NUMBER] = 1.0
    """A factor on the number of trials in each search."""
    against_h: ConvexClass | None = None
    """The worst stationary W2 at each step size, over the targets on a line whose curvature lies between `m`
    and `L`.
    """

    def cells(self, planner: Planner) -> Iterator[Cell]:
        specs = {}
        for config in planner.budget.thin_grid(planner.configs("claim", self.claims)):
            specs[config.name] = spec = validate(ClaimSchema, config)
            if spec.targets or spec.order or spec.equals:
                raise InputError(f"{config.source} has no sharpness: that needs a bound over a whole class.")
            # A contraction is nearly attained at k = 0, so it is the floor whose constant can be loose.
            stationary = ["k == inf"] if "k" in Claim(spec).quantity.axes else []
            with naming(config.source):
                for cell in self._searches(spec, planner, requires=[*spec.requires, *stationary]):
                    yield cell.tagged(claim=config.name, label=spec.label or config.name, part="theorem")
        if chosen := self.against_h:
            for h in planner.budget.thin_grid(chosen.h):
                bounds = {spec.label or name: _bound(spec, chosen, h) for name, spec in specs.items()}
                for cell in self._searches(_largest_error(chosen, h), planner):
                    yield cell.tagged(claim="", label="", part="class")
                yield Cell.of(listed_bounds, h=h, bounds={k: v for k, v in bounds.items() if v is not None})

    def _searches(self, spec: ClaimSchema, planner: Planner, **changes: Any) -> Iterator[Cell]:
        search = spec.search if isinstance(spec.search, SearchSchema) else SearchSchema()
        search = search.model_copy(update={"effort": search.effort * self.effort})
        claim = Claim(spec.model_copy(update={"search": search, **changes}))
        for cell in search_cells(claim.spec, claim.request, claim.statement, planner):
            tags = {role: config.name for role, config in cell.configs.items() if role == "algorithm"}
            yield replace(Cell.of(tightest_by_family, **cell.configs, **cell.settings), tags=tags)

    def analyze(self, measured: Tables) -> Tables:
        if "tightest" not in measured:
            return {}
        found = measured["tightest"].sort_values("slack", kind="stable")
        theorems, line = (found[found.part == part].drop(columns="part") for part in ("theorem", "class"))
        gaussian = theorems[theorems.family.isin(GAUSSIANS)].groupby("claim").slack.min()
        least = theorems.drop_duplicates("claim").sort_index()
        tables = {
            "sharpness": least.assign(gaussian_slack=least.claim.map(gaussian)),
            "families": theorems.sort_index(),
        }
        if len(line):
            worst = line.drop_duplicates("h").sort_values("h")
            gaussian = line[line.family.isin(GAUSSIANS)].groupby("h").value.max()
            worst = worst.assign(gaussian=worst.h.map(gaussian))
            tables["worst"] = worst[["algorithm", "h", "value", "gaussian", "family", "target"]]
            sections = measured["potentials"]
            tables["potentials"] = sections[sections.part == "class"].merge(worst[["h", "target"]])[
                ["h", "target", "position", "value"]
            ]
            tables["bounds"] = measured["bounds"]
        return tables

    def summary(self, tables: Tables) -> pd.DataFrame:
        return tables["sharpness"][["claim", "slack", "gaussian_slack", "family", "dim"]]


def tightest_by_family(**arguments: Any) -> Tables:
    """The tightest point of each family, measured again at full accuracy, and its potential."""
    explorer, rows, sections = explored(**arguments, exhaustive=True), [], []
    for space in explorer.spaces:
        if (best := explorer.best("stationary", [space])) is None or math.isinf(best.score):
            continue
        again = confirm(explorer, best := in_few_dimensions(explorer, best))
        (outcome,) = outcomes_of(explorer.probe.statement, again.points, FALSE_ALARMS)
        if outcome.status in ("holds", "violated"):
            where = {"target": again.target, "dim": outcome.point.at["dim"], "h": outcome.point.at.get("h")}
            numbers = {name: getattr(outcome, name) for name in ("slack", "value", "bound", "method")}
            rows.append({"family": space.name, **where, **numbers, "point": outcome.point.describe()})
            if where["dim"] == 1:
                section = potential(best.trial.member.target(1))[["position", "value"]]
                sections.append(section.assign(target=again.target, h=where["h"]))
    tables = {"tightest": pd.DataFrame(rows)} if rows else {}
    return tables | ({"potentials": pd.concat(sections)} if sections else {})


def listed_bounds(h: float, bounds: dict[str, float]) -> Tables:
    return {"bounds": pd.DataFrame({"h": h, "label": list(bounds), "bound": list(bounds.values())})}


def _largest_error(chosen: ConvexClass, h: float) -> ClaimSchema:
    """Against a constant bound, the least slack is the largest error."""
    if not chosen.m < chosen.L:
        raise InputError(f"against_h: m = {chosen.m:g} must be under L = {chosen.L:g}.")
    values = {
        "statement": "The largest stationary W2 of the class",
        "algorithms": [chosen.algorithm],
        "requires": [f"m >= {chosen.m}", f"L <= {chosen.L}"],
        "grid": {"dim": [1], "h": [h], "k": [math.inf]},
        "search": {"families": _ON_A_LINE},
        "quantity": "w2",
        "at_most": chosen.m**-0.5,
    }
    return ClaimSchema.model_validate(values)


def _bound(spec: ClaimSchema, chosen: ConvexClass, h: float) -> float | None:
    """What the theorem promises of the stationary W2 for the whole class, if it says that."""
    if spec.at_most is None or not isinstance(spec.quantity, str) or spec.quantity not in _POWERS:
        return None
    names = dict.fromkeys(("L", "M", "tau"), chosen.L) | dict.fromkeys(("m", "log_sobolev"), chosen.m)
    names |= {"h": h, "k": math.inf, "d": 1, "dim": 1, "smoothness": math.inf, f"{spec.quantity}_start": 1}
    statement = Claim(spec).statement
    speaks = chosen.algorithm in spec.algorithms and statement.variables <= names.keys()
    if not speaks or unmet(statement.requires, names):
        return None
    return float(evaluate(statement.condition.value, names) ** _POWERS[spec.quantity])
