"""The search for a counter-example varies all that the claim leaves out.

Where the law has a closed form, the ranges are wider than where it needs a grid.

- The least curvature runs from 1e-3 to 1e3.
- The dimension runs from 1 to 1e5 for a product, and otherwise to 1,000.
- The step runs from the largest allowed down to 1e-6 of it; on a grid, to 1e-2 of it and no less than 0.005 /
  m. If the claim sets no limit, the largest is 100 / L, or on a grid 10 / L.
- The iteration takes 0, 1, 2, the first and the last allowed, inf, and up to 20 relaxation times; on a grid
  5, as far as the work allows.
- The start is a point or a Gaussian, up to 1e3 sd away and 1e-3 to 100 sd wide; on a grid, up to 50 sd away
  and 0.1 to 5 sd wide.
- The smoothing runs from 1e-3 / L to 10 / L, the levels from 1 to 12, and the moves from 1 to 8.

An algorithm's params are not searched: list their values in `grid`. Annealing is searched on `circle`,
`gaussian`, `skew`, `l1`, `wells` and `quartic`. `total_variation` is searched only where `search.families`
names it. An order is searched near the plainest member of each family, since an extreme one reaches its limit
too late.

A claim without `targets` cannot have an axis `target.KEY`, an order in a config's key, a start that is a
target, or a `grid.start` that reads the target's constants. `start` and an algorithm's params may read them,
as in `algorithm.friction: [2 * sqrt(m)]`.
"""

import ast
import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from langevin_bench.claims.search.families import Family, Values
from langevin_bench.claims.search.limits import allowed_ends
from langevin_bench.claims.search.members import Member, Named, Scales
from langevin_bench.claims.search.probe import Probe, Trial
from langevin_bench.claims.search.ranges import Choice, Coordinate, Range, rounded
from langevin_bench.claims.statement import Statement
from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError
from langevin_bench.core.formula import Formula
from langevin_bench.quantities.assumptions import evaluate_array, unmet
from langevin_bench.quantities.grid import axis_values
from langevin_bench.quantities.registry import companions, quantities
from langevin_bench.quantities.schema import last_name
from langevin_bench.targets.structure import structure

Cost = Literal["closed", "grid", "dear"]
"""What a trial takes: a closed form, a law on a grid, or many of those or chains."""
Regime = Literal["stationary", "late", "early", "start"]

LARGEST_DIM = 100_000
ASSUMED = ("dim", "curvature", "ratio")
"""The coordinates that assumptions most often restrict."""
NO_CONSTANT = "no constant"
OF_FINITE_K = ("distance", "spread", "towards", "time")
"""The coordinates on which a stationary law does not depend."""

_LARGEST_MEASURED_DIM = 1000
_FURTHER_DIMS = (10_000, LARGEST_DIM)  # Seconds a trial, so only while the slack falls.
_EXTREME_SHAPES = ("barrier", "nu", "weight")
_OF_THE_STEP_ALONE = ("contraction_rate", "spectral_gap")
_OF_THE_NEXT_STEP = ("acceptance_rate",)  # At k = 0 any other quantity is the start's, and tests no chain.
_LATE = 3  # times the relaxation of the widest direction, within one well
_MOST_COMBINATIONS = 400
_LAST_ITERATION = 2.0**50
_RELAXATION_TIMES = {"closed": (0.03, 0.3, 1, 3, 8, 20), "grid": (0.1, 1, 5), "dear": (4,)}
_LONGEST_DEAR_RUN = 200
_FINEST_STEP, _FINEST_ANNEALED_STEP = 0.005, 0.2  # over the least curvature; a grid's panels follow the noise
_UNLIMITED_STEP = {"closed": 100.0, "grid": 10.0, "dear": 3.0}  # over the largest curvature
_WHOLE_AXES = {
    "levels": Range(1, 12, 2, reach=(1, 200), snap=round),
    "moves": Range(1, 8, 1, reach=(1, 130), snap=round),
}
_SMOOTHING = Range(1e-3, 10.0, 0.1, reach=(1e-7, 1e5))  # over the largest curvature


@dataclass(frozen=True)
class Pinned:
    """What the claim itself says: the values of some axes, `dim` among them, and perhaps the start."""

    axes: Mapping[str, Sequence[float | str]]
    start: Any


class Space:
    """`family` is the claim's own target, if it names one."""

    def __init__(self, family: Family | Named, probe: Probe, pinned: Pinned, cost: Cost = "grid") -> None:
        self.family, self.probe, self.pinned, self.cost = family, probe, pinned, cost
        self.sampled, self.limited_step = False, True
        self._statement, self._request = probe.statement, probe.request
        self._quantity = quantities()[self._request["quantity"]]
        self._axes: dict[str, Any] = dict(self._request["grid"])
        self._following = [axis for axis in pinned.axes if axis.startswith("algorithm.")]
        self._annealed = "annealing" in self._quantity.configs

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def repeats(self) -> bool:
        """Whether it reaches any dimension by copies of a block."""
        return isinstance(self.family, Family) and self.family.product and self.probe.powers is not None

    @property
    def reads_the_start(self) -> bool:
        """As a contraction does, whose slack near k = 0 is about 1 on every target."""
        return not self._quantity.of_the_start.isdisjoint(self._request["reads"])

    def regime_of(self, k: float, h: float, scales: Scales) -> Regime:
        """A bound's terms take over from one another as k grows, so each stretch is refined apart."""
        if k == math.inf:
            return "stationary"
        if k == 0 and self._quantity.name not in _OF_THE_NEXT_STEP:
            return "start"
        return "early" if k * h * scales.softness < _LATE else "late"

    def coordinates(self) -> dict[str, Coordinate]:
        found: dict[str, Coordinate] = {}
        if isinstance(self.family, Family):
            found = {"dim": self._dims(self.family), **self.family.shape}
        found |= self._of_the_start() | self._of_the_axes()
        found |= {axis: Choice(range(self._count(axis))) for axis in self._following}
        named = self._named_numbers()
        for name, coordinate in found.items():
            if isinstance(coordinate, Range):
                found[name] = self._narrowed(name, coordinate)
            if isinstance(narrowed := found[name], Range) and name in ("curvature", "ratio"):
                ratios = sorted({n / under for n in named for under in (1, *named) if n > under})
                found[name] = replace(narrowed, named=tuple(named if name == "curvature" else ratios))
        return found

    def _plain(self) -> dict[str, Any]:
        """With the numbers that the assumptions name, if they rule the plain values out."""
        coordinates = self.coordinates()
        plain = {name: axis.plain for name, axis in coordinates.items()}
        options = {
            name: axis.options if isinstance(axis, Choice) else (axis.plain, *axis.named)
            for name, axis in coordinates.items()
            if name in ASSUMED
        }
        for chosen in itertools.islice(itertools.product(*options.values()), _MOST_COMBINATIONS):
            trial = self.trial(values := plain | dict(zip(options, chosen, strict=True)))
            if isinstance(trial, Trial):
                return values
            if trial.startswith(NO_CONSTANT):
                break
        return plain

    def landmarks(self) -> list[Values]:
        """The plain values, and then those with one coordinate changed to where bounds often fail."""
        self._plain()  # A first trial shows whether the step has a limit.
        plain, coordinates = self._plain(), self.coordinates()
        changes: list[tuple[str, Any]] = []
        if isinstance(coordinates.get("h"), Range):
            changes.append(("h", plain["h"] / 10))
        if self.cost != "dear":
            changes += [("distance", 0.0)] * ("distance" in plain)
            kinds = coordinates.get("stiff")
            changes += [("stiff", kind) for kind in kinds.options[1:]] if isinstance(kinds, Choice) else []
        for name, axis in coordinates.items():
            if isinstance(axis, Range) and self.cost == "closed":
                changes += [(name, end) for end in (axis.low, axis.high, *axis.named)]
            elif isinstance(axis, Range) and name in _EXTREME_SHAPES and self.cost == "grid":
                changes.append((name, axis.low if axis.plain == axis.high else axis.high))
            elif name == "dim" and not self._statement.order:
                changes.append((name, axis.high if isinstance(axis, Range) else axis.options[-1]))
        single = (plain | {name: value} for name, value in changes if value != plain[name])
        return [plain, *single, *({**plain, **corner} for corner in self._corners(coordinates))]

    def _corners(self, coordinates: Mapping[str, Coordinate]) -> list[Values]:
        """Changes that show nothing one at a time."""
        corners: list[Values] = []
        dims, centre, spread = (coordinates.get(name) for name in ("dim", "centre", "spread"))
        if self.cost != "dear" and "distance" in coordinates and isinstance(spread, Range) and spread.zero:
            # Chains are commonly started at the mode, where the gradient is 0 and only the noise moves them.
            corners.append({"distance": 0.0, "spread": 0.0})
        if self.cost == "grid" and isinstance(dims, Choice) and dims.further and isinstance(spread, Range):
            # In many dimensions only a centred start has a law, and its width sets how far out it is.
            centred = {"dim": dims.options[-1], **({"distance": 0.0} if "distance" in coordinates else {})}
            corners += [centred | {"spread": width} for width in (0.0, spread.high)]
        if self.cost == "grid" and isinstance(centre, Range) and "place" in coordinates:
            # Far from the origin, the bias of a skew law's mean sets the sign of every moment's.
            corners += [{"centre": centre.high, "side": side} for side in (1, -1)]
        return corners

    def _narrowed(self, name: str, whole: Range) -> Range:
        if self._statement.order and name in getattr(self.family, "shape", ()):
            # An order is a limit, which an extreme member reaches only beyond any curve that can be computed.
            whole = replace(whole, plain=min(whole.plain, 4.0)) if name == "ratio" else whole
            return whole.within((whole.plain or whole.low) / 2, 2 * (whole.plain or 0.5))
        return whole

    def _named_numbers(self) -> list[float]:
        """Those in the assumptions on the target, which may allow no other value."""
        about_target = (f for f in self._statement.requires if f.variables.isdisjoint(self._axes))
        nodes = (node for formula in about_target for node in ast.walk(syntax.parse(formula.text)))
        numbers = (node.value for node in nodes if isinstance(node, ast.Constant))
        return sorted({float(number) for number in numbers if isinstance(number, int | float) and number > 0})

    def _dims(self, family: Family) -> Coordinate:
        least, order = family.dims[0], self._statement.order
        if order and order.axis == "dim":
            return Choice((int(max(self.pinned.axes["dim"])),))
        if "dim" in self.pinned.axes:
            return Choice(sorted(map(int, self.pinned.axes["dim"])))
        reads_dim = any(formula.variables & {"d", "dim"} for formula in self._statement.requires)
        near = (int(n) + offset for n in self._named_numbers() if reads_dim for offset in (-1, 0, 1))
        named = tuple(dim for dim in near if least <= dim <= _LARGEST_MEASURED_DIM)
        if self.repeats:

            def snap(value: float) -> int:
                return least if value < family.block / 2 else max(int(rounded(value, 1)), family.block)

            return Range(least, LARGEST_DIM, least, reach=(least, 1e13), named=named, snap=snap)
        count = 1 if self.probe.powers is not None else 2 if order else None
        dims = sorted({*family.dims[:count], *named})
        return Choice(dims, _FURTHER_DIMS if dims[-1] == _LARGEST_MEASURED_DIM else ())

    def _of_the_start(self) -> dict[str, Coordinate]:
        if self.pinned.start is not None or not reads_start(self._statement, self._request, self.pinned):
            return {}
        if self._annealed and self._period:
            return {}
        if self._annealed:
            spread = Range(0.7, 3.0, 1.5)
            return {"distance": Range(0.1, 3.0, 1.0, zero=True), "towards": Choice((1, -1)), "spread": spread}
        closed = self.cost == "closed"
        found: dict[str, Coordinate] = {
            "distance": Range(0.1, 1e3 if closed else 50.0, 3.0, zero=True, reach=(0.1, 1e7)),
            "towards": Choice((1, -1)),
            "spread": Range(
                1e-3 if closed else 0.1, 100.0 if closed else 5.0, 1.0, zero=True, reach=(1e-9, 1e6)
            ),
        }
        return {"spread": found["spread"]} if self._only_radial else found

    @property
    def _period(self) -> bool:
        return bool(self.family.period if isinstance(self.family, Family) else self.family.given.period)

    @property
    def _only_radial(self) -> bool:
        """There, only a start that is centred on 0 has an exact law."""
        if isinstance(self.family, Family):
            return self.family.radial
        form = structure(self.family.given)
        return form.dim > 1 and form.radial and not (form.gaussian or form.separable)

    def _of_the_axes(self) -> dict[str, Coordinate]:
        if self._statement.order:
            return {}
        found: dict[str, Coordinate] = {}
        for axis, default in self._axes.items():
            if axis == "k":
                found |= {} if "k" in self.pinned.axes else {"time": Range(0.5, 2.0, 1.0)}
            elif axis in self.pinned.axes:
                found[axis] = Choice(range(self._count(axis)))
            elif axis == "h":
                found[axis] = self._steps()
            else:
                found[axis] = {**_WHOLE_AXES, "smoothing": _SMOOTHING}.get(axis) or Choice(default)
        return found

    def _steps(self) -> Range:
        """As shares of the largest."""
        plain = 1.0 if self.limited_step else 0.5 / _UNLIMITED_STEP[self.cost]
        return Range(1e-6 if self.cost == "closed" else plain / 100, 1.0, plain, reach=(1e-14, 1))

    def _count(self, axis: str) -> int:
        """The values of a pinned axis. One formula may give several."""
        ones = dict.fromkeys(self._reads(axis), 1.0)
        entries = self.pinned.axes[axis]
        return sum(evaluate_array(Formula(e), ones).size if isinstance(e, str) else 1 for e in entries)

    def member(self, values: Values) -> Member | Named:
        if isinstance(self.family, Named):
            return self.family
        return Member(self.family, {name: values[name] for name in self.family.shape}, int(values["dim"]))

    @functools.cached_property
    def _measured(self) -> set[str]:
        return {*self._quantity.variables, self._quantity.name, *companions(self._quantity, self._axes)}

    def trial(self, values: Values, only: Regime | None = None) -> Trial | str:
        """The trial at these values of the coordinates, or why the claim says nothing there."""
        member, algorithm = self.member(values), self._request.get("algorithm")
        if isinstance(member, Member) and (member.dim < member.family.dims[0] or not _fits(member)):
            return f"no member has dim = {member.dim}"
        names = {**(algorithm.params if algorithm else {}), **member.constants, **self._request["fixed"]}
        names |= {"d": member.dim, "dim": member.dim}
        reads = set(self._request["reads"]).union(*map(self._reads, self._following))
        if missing := sorted(reads - {*names, *self._axes, *self._measured, "smoothing"}):
            return f"{NO_CONSTANT} {', '.join(missing)}"
        params = {axis: self._listed(axis, values[axis], names) for axis in self._following}
        names |= {last_name(axis): value for axis, value in params.items()}
        if reason := unmet(self._statement.requires, names):
            return reason
        block = member.dim
        if self.repeats and isinstance(member, Member) and member.dim % member.family.block == 0:
            block = member.family.block
        trial = Trial(member, block, self._start(values, member.scales, names), {}, self.sampled, params)
        if self._statement.order:
            return replace(trial, grid={"dim": self.pinned.axes.get("dim")})
        grid = self._grid(values, member.scales, names | self._at_the_start(trial), only)
        return grid if isinstance(grid, str) else replace(trial, grid=grid)

    def _start(self, values: Values, scales: Scales, names: Mapping[str, float]) -> Any:
        if "spread" not in values:
            return _evaluated(self.pinned.start, names)
        sd = scales.softness**-0.5
        offset = values.get("towards", 0) * values.get("distance", 0) * sd
        mean = rounded(scales.centre + offset, 6) if "distance" in values else 0.0
        return {"mean": mean, "sd": rounded(values["spread"] * sd, 6)} if values["spread"] else mean

    def _at_the_start(self, trial: Trial) -> dict[str, float]:
        """What the axes must follow, as in "for all k >= log(w2_start / eps) / (m h)"."""
        read = set().union(*(f.variables for f in self._statement.requires), *map(self._reads, self._axes))
        if not (wanted := read & self._quantity.of_the_start):
            return {}
        grid = {axis: [0.0 if axis == "k" else 0.1 / trial.member.scales.stiffness] for axis in self._axes}
        measured = self.probe.screen(replace(trial, grid=grid))[0].measured
        return {name: measured[name].value if name in measured else math.nan for name in wanted}

    def _reads(self, axis: str) -> set[str]:
        texts = (text for text in self.pinned.axes.get(axis, ()) if isinstance(text, str))
        return set().union(*map(syntax.variables, texts))

    def _grid(
        self, values: Values, scales: Scales, known: Mapping[str, float], only: Regime | None
    ) -> dict[str, list[float]] | str:
        names, requires = dict(known), self._statement.requires
        waiting = sorted((axis for axis in self._axes if axis != "k"), key="h".__eq__)
        while waiting:
            axis = next((axis for axis in waiting if self._reads(axis).isdisjoint(waiting)), None)
            if axis is None:
                raise InputError(f"grid: the formulas for {' and '.join(waiting)} read one another.")
            if (value := self._value(axis, values[axis], scales, names)) is None:
                return f"the assumptions allow no {axis}"
            names[axis] = value
            waiting.remove(axis)
        if reason := unmet(requires, names):
            return reason
        grid = {axis: [names[axis]] for axis in self._axes if axis != "k"}
        if "k" not in self._axes:
            return grid
        steps = [
            k
            for k in self._iterations(values, scales, names)
            if only in (None, self.regime_of(k, names["h"], scales)) and not unmet(requires, names | {"k": k})
        ]
        return grid | {"k": steps} if steps else "the assumptions allow no k"

    def _listed(self, axis: str, index: int, names: Mapping[str, float]) -> float:
        """Entries that agree on this target count once."""
        return axis_values(axis, self.pinned.axes[axis], names)[: index + 1][-1][1]

    def _value(self, axis: str, value: Any, scales: Scales, names: Mapping[str, float]) -> float | None:
        if axis in self.pinned.axes:
            return self._listed(axis, value, names)
        if (ends := allowed_ends(axis, self._statement.requires, names, axis in _WHOLE_AXES)) is None:
            return None
        least, most = ends
        if axis == "smoothing":
            value = rounded(value / scales.stiffness)
        if axis == "h":
            self.limited_step = math.isfinite(most)
            top = most if self.limited_step else max(_UNLIMITED_STEP[self.cost] / scales.stiffness, least)
            finest = _FINEST_ANNEALED_STEP if self._annealed and not self._period else _FINEST_STEP
            finest = 0.0 if self.cost == "closed" else finest / scales.softness
            past_the_range = min(value / self._steps().low, 1)
            value = top if value >= 1 else rounded(max(value * top, past_the_range * finest))
        return float(min(max(value, least), most))

    def _iterations(self, values: Values, scales: Scales, names: Mapping[str, float]) -> list[float]:
        if "k" in self.pinned.axes:
            return sorted(k for _, k in axis_values("k", self.pinned.axes["k"], names))
        if (ends := allowed_ends("k", self._statement.requires, names, whole=True)) is None:
            return [math.inf]
        times = [scales.relaxation * share for share in _RELAXATION_TIMES[self.cost]]
        times += [1 / scales.stiffness, 1 / scales.softness] if self.cost != "dear" else []
        times += [30 / scales.softness] if scales.has_barrier else []
        counts = [rounded(values["time"] * time / names["h"], 2) for time in times]
        last = _LONGEST_DEAR_RUN if self.cost == "dear" else _LAST_ITERATION
        counts = [0, 1, *[2] * (self.cost == "closed"), *(min(math.ceil(k), last) for k in counts)]
        inside = {float(min(max(k, ends[0]), ends[1])) for k in counts}
        inside |= {k for k in ends if k <= last}
        endless = [math.inf] if self._axes["k"] is None else []
        return [*sorted(k for k in inside if k <= _LAST_ITERATION), *endless]


def reads_start(statement: Statement, request: Mapping[str, Any], pinned: Pinned) -> bool:
    """Whether the start can matter to the claim."""
    quantity = quantities()[request["quantity"]]
    if "k" not in quantity.axes:
        return bool(quantity.configs) and quantity.name not in _OF_THE_STEP_ALONE
    if quantity.of_the_start & set(request["reads"]):
        return True
    if "k" in pinned.axes:
        return any(k != math.inf for k in pinned.axes["k"])
    if statement.order and statement.order.axis != "k" and quantity.axes["k"] is None:
        return False
    return allowed_ends("k", statement.requires, {}, whole=True) is not None


def _fits(member: Member) -> bool:
    return member.dim % member.family.penalty.get("size", 1) == 0


def _evaluated(start: Any, names: Mapping[str, float]) -> Any:
    if isinstance(start, dict):
        return {key: _evaluated(value, names) for key, value in start.items()}
    if isinstance(start, str):
        return np.asarray(evaluate_array(Formula(start), names), dtype=float).tolist()
    return start
