"""A claim's config becomes a statement, and the cells that measure what it asks for."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from langevin_bench import syntax
from langevin_bench.claims import Condition, End, Measurement, Order, Point, Statement
from langevin_bench.claims.grid import Grid, points_of
from langevin_bench.claims.statement import unmet
from langevin_bench.config.budget import Budget
from langevin_bench.config.claim import ClaimSchema
from langevin_bench.config.claim_names import CONSTANTS
from langevin_bench.config.compose import Config, validate
from langevin_bench.config.study import Planner, variant
from langevin_bench.errors import InputError, UnsupportedError, suggestion
from langevin_bench.experiments.cell import Cell, Tables, build
from langevin_bench.experiments.declared import CHECKED, check_declared
from langevin_bench.experiments.provenance import code_digest
from langevin_bench.experiments.quantities import Case, Quantity, Reading, quantities
from langevin_bench.formula import Formula
from langevin_bench.kernels import Algorithm
from langevin_bench.targets import Target

_VANISHING_AXES = ("h", "smoothing", "eps")


@dataclass(frozen=True)
class Claim:
    spec: ClaimSchema

    @property
    def quantity(self) -> Quantity:
        if (name := self.spec.quantity) not in quantities():
            raise InputError(f"There is no quantity '{name}'. {suggestion(name, quantities())}")
        return quantities()[name]

    @property
    def statement(self) -> Statement:
        spec, order = self.spec, None
        relation, *texts = spec.condition
        if spec.order:
            axis = "dim" if spec.order.axis == "d" else spec.order.axis
            order = Order(axis, spec.order.end or ("small" if axis in _VANISHING_AXES else "large"))
        condition = Condition(relation, *(Formula(spec.expand(text)) for text in texts))
        requires = tuple(Formula(spec.expand(text)) for text in spec.requires)
        return Statement(spec.quantity, condition, order, requires, self.quantity.limits)

    @property
    def grid(self) -> Grid:
        """The axes within one case, with k last."""
        given = {
            axis: [self.spec.expand(value) if isinstance(value, str) else float(value) for value in values]
            for axis, values in self.spec.grid.items()
            if axis not in ("dim", "start")
        }
        axes = {**self.quantity.axes, **given}
        return {axis: axes[axis] for axis in sorted(axes, key="k".__eq__) if axes[axis] is None or axes[axis]}

    @property
    def variables(self) -> frozenset[str]:
        formulas = [v for values in self.grid.values() for v in values or () if isinstance(v, str)]
        return self.statement.variables.union(*map(syntax.variables, formulas))


def claim_cells(config: Config, planner: Planner) -> Iterator[Cell]:
    """The cells of one claim. A key, axis or name that means nothing is refused here, before any work."""
    claim = Claim(spec := validate(ClaimSchema, config))
    try:
        cases = list(_cases(claim, planner))
        _check(claim, [configs for configs, _ in cases])
    except InputError as error:
        raise InputError(f"{config.source}: {error}") from None
    yield Cell.of(stated).tagged(claim=config.name, text=json.dumps(config.values))
    measured = spec.model_dump(
        by_alias=True, exclude_unset=True, exclude={"expect", "label", "source", "topic"}
    )
    shared = {
        "claim": measured | {"statement": ""},
        "budget": planner.budget.model_dump(),
        # The quantity is found by name, so the cell's own imports do not cover its code.
        "code": code_digest(claim.quantity.measure.__module__),
    }
    for (configs, names), start in itertools.product(cases, spec.starts):
        case = names | ({"start": f"start {start}".replace("'", "")} if len(spec.starts) > 1 else {})
        cell = Cell.of(measure_case, **configs, start=start, names=list(case.items()), **shared)
        yield replace(cell, tags={"claim": config.name})
        if claim.variables & CHECKED & build(configs["target"]).constants.keys():
            cell = Cell.of(check_declared, target=configs["target"])
            yield replace(
                cell, tags={"claim": config.name, "target": names["target"], "dim": cell.tags["dim"]}
            )


def _cases(claim: Claim, planner: Planner) -> Iterator[tuple[dict[str, Config], dict[str, str]]]:
    """The configs of each case, and their names. A target has one name in every dimension."""
    spec = claim.spec
    named = {"algorithm": spec.algorithms, "annealing": spec.annealing}
    for group in claim.quantity.configs:
        if not named[group]:
            raise InputError(f"{spec.quantity} needs `{'algorithms' if group == 'algorithm' else group}`.")
    others = {group: planner.configs(group, choices) for group, choices in named.items() if choices}
    for choice, dim in itertools.product(spec.targets, spec.grid.get("dim", [None])):
        target = base = planner.config("target", choice)
        if dim is not None and dim != base.values.get("dim"):
            overrides = {"name": choice} if isinstance(choice, str) else dict(choice)
            target = variant("target", overrides.pop("name"), overrides | {"dim": dim}, planner.config_dir)
        for chosen in itertools.product(*others.values()):
            configs = dict(zip(others, chosen, strict=True))
            names = {group: config.name for group, config in configs.items()}
            yield {"target": target, **configs}, {"target": base.name, **names}


def _check(claim: Claim, cases: Sequence[Mapping[str, Config]]) -> None:
    spec, quantity, statement = claim.spec, claim.quantity, claim.statement
    for given, known, what in (
        (spec.grid, [*quantity.axes, "dim", "start"], "grid axis"),
        (spec.settings, quantity.settings, "setting"),
        ([statement.order.axis] if statement.order else [], [*claim.grid, "dim"], "axis for an order"),
    ):
        for name in sorted(set(given) - set(known)):
            raise InputError(f"{quantity.name} has no {what} '{name}'. {suggestion(name, known)}")
    exact = {*claim.grid, *CONSTANTS, *(f"{name}_f" for name in CONSTANTS), "d", "dim"}
    for configs in cases:
        exact |= build(configs["target"]).constants.keys()
        exact |= build(configs["algorithm"]).params.keys() if "algorithm" in configs else set()
    for formula in (statement.condition.value, statement.condition.within, *statement.requires):
        syntax.require_names(formula.text, {*exact, *quantity.variables, "smoothing"})
    for value in itertools.chain.from_iterable(filter(None, claim.grid.values())):
        syntax.require_names(str(value), exact)


def stated() -> Tables:
    """A row for a claim's text to travel in, as tags, so that a new wording measures nothing again."""
    return {"stated": pd.DataFrame({"stated": [True]})}


def measure_case(
    target: Target,
    claim: dict[str, Any],
    start: Any,
    names: list[tuple[str, str]],
    budget: dict[str, Any],
    code: str,
    algorithm: Algorithm | None = None,
    **configs: Any,
) -> Tables:
    """Every point of one case's grid, measured where the assumptions are met."""
    parsed = Claim(ClaimSchema.model_validate(claim))
    quantity, statement = parsed.quantity, parsed.statement
    wanted = frozenset({quantity.name} | (statement.variables & quantity.variables.keys()))
    settings = {**quantity.settings, **parsed.spec.settings}
    case = Case(target, algorithm or Algorithm(), start, wanted, Budget(**budget), settings, configs)
    points = list(_points(parsed, case, dict(names), serves=algorithm is not None))
    tested = [{axis: point.at[axis] for axis in parsed.grid} for point in points if not point.left_out]
    try:
        readings: list[Reading] = list(quantity.measure(case, tested)) if tested else []
    except UnsupportedError as reason:
        readings = [dict.fromkeys(wanted, Measurement.unknown(str(reason)))] * len(tested)
    remaining = iter(readings)
    points = [point if point.left_out else _with(point, next(remaining), case, quantity) for point in points]
    return {"points": pd.DataFrame({"point": [point.to_json() for point in points]})}


def _points(claim: Claim, case: Case, names: dict[str, str], serves: bool) -> Iterator[Point]:
    target, statement, grid = case.target, claim.statement, claim.grid
    known = {**case.algorithm.params, **target.constants, "d": target.dim, "dim": target.dim}
    supplied = {
        *known,
        *grid,
        *case.wanted,
        *(["smoothing"] if case.algorithm.scheme.drift == "moreau" else []),
    }
    if missing := sorted(claim.variables - supplied):
        reason = f"{names['target']} has no constant {', '.join(missing)}"
        yield Point(names, {"dim": target.dim}, left_out=reason)
        return
    for at, place in points_of(grid, statement, known):
        here, reason = {name: known[name] for name in sorted(statement.variables & known.keys())}, ""
        try:
            if serves and "h" in at and not unmet(statement.requires, here | at):
                params = case.algorithm_at(at).kernel(target, at["h"]).params
                here |= {"smoothing": float(params["smoothing"])} if "smoothing" in params else {}
        except UnsupportedError as error:
            reason = str(error)
        reason = reason or unmet(statement.requires, here | at)
        yield Point(names, {"dim": target.dim, **at}, {"dim": target.dim, **place}, here, left_out=reason)


def _with(point: Point, reading: Reading, case: Case, quantity: Quantity) -> Point:
    measured = {
        name: value if isinstance(value, Measurement) else Measurement.of(End(value), "closed form")
        for name, value in sorted(reading.items())
        if name in case.wanted
    }
    same = tuple(n for n in measured if n != quantity.name and measured[n] is measured[quantity.name])
    return replace(point, measured=measured, same=same)
