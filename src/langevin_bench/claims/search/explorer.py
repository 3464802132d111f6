"""The search draws trials, refines the tightest, follows them past the ranges, and simplifies them.

A stationary slack under 3 earns three times the trials, and one under 1.3 six times. A coordinate at the end
of its range is followed past it while the slack falls and a law is in reach: the curvature to 1e-9 and 1e9, a
penalty's weight to 1e-6 and 1e4, and the dimension to 1e13 for a product and to 1e5 otherwise.

Each trial has a fixed allowance of work, counted in grid points and not in time, so the result depends only
on the seed. Chains are sampled, on three families, only if exact laws reach no family but the Gaussians, or
no finite k, or no stationary law.
"""

import collections
import contextlib
import itertools
import json
import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from langevin_bench.claims.comparison import Outcome
from langevin_bench.claims.search.coverage import (
    DECIDED,
    IN_NOISE,
    IN_ROUNDING,
    UNMEASURED,
    Coverage,
    why_undecided,
)
from langevin_bench.claims.search.families import Family, Values
from langevin_bench.claims.search.probe import NO_LAW, Probe, Trial
from langevin_bench.claims.search.space import ASSUMED, NO_CONSTANT, OF_FINITE_K, Regime, Space
from langevin_bench.claims.verdict import FALSE_ALARMS, outcomes_of
from langevin_bench.core.errors import InputError, UnsupportedError

_STRIDES = {"closed": 100.0, "grid": 4.0, "dear": 4.0}  # by which a coordinate is taken past its range
_DRAWS = {"closed": 24, "grid": 5, "dear": 2}
_REFINEMENTS = {"closed": 12, "grid": 10, "dear": 3}
_ATTEMPTS, _PATIENCE = 20, 5  # for each draw, as the assumptions may rule most out
_FIRST_DRAWS = 4  # after which a family that has given no law is left
_SAMPLED_FAMILIES = 3
_RISK = FALSE_ALARMS / 1000
_SHARP = 0.01
_CLEAR = 0.9
_CLOSE, _VERY_CLOSE, _PERSISTENCE = 3.0, 1.3, 3
_RIVAL, _MOST_RIVALS = 2.0, 3
_GAIN, _FLAT = 1e-4, 1e-6
_FINEST_MOVE = 0.004


@dataclass(frozen=True)
class Candidate:
    """One point of a trial, or for an order one curve."""

    space: Space
    values: Values
    trial: Trial
    outcome: Outcome

    @property
    def regime(self) -> Regime:
        at = self.outcome.point.at
        if "k" not in at or "h" not in at:
            return "stationary"
        return self.space.regime_of(at["k"], at["h"], self.trial.member.scales)

    def position(self, name: str) -> float:
        """On an axis, or else on a coordinate."""
        return float({**self.values, **self.outcome.point.at}[name])

    @property
    def violated(self) -> bool:
        return self.outcome.status == "violated"

    @property
    def score(self) -> float:
        """The slack, where its error is too small to steer the search, and else infinite."""
        found = self.outcome
        if self.violated:
            return min(float(np.nan_to_num(found.slack)), math.nextafter(1, 0))
        measured = found.point.measured.values()
        blurred = found.high - found.low > _SHARP * abs(found.value) and found.kind == "exact"
        is_rounding = blurred and not self.space.probe.statement.order and not any(m.noisy for m in measured)
        return math.inf if found.status != "holds" or is_rounding or math.isnan(found.slack) else found.slack


def tightest(candidates: Iterable[Candidate]) -> Candidate | None:
    decided = (candidate for candidate in candidates if candidate.outcome.status in DECIDED)
    return min(decided, key=lambda found: (found.score, found.outcome.status == "vacuous"), default=None)


class Explorer:
    """`effort` multiplies the number of trials. With `exhaustive` it goes on after a counter-example."""

    def __init__(
        self, probe: Probe, spaces: Sequence[Space], seed: int, effort: float, exhaustive: bool = False
    ) -> None:
        self.probe, self.spaces, self.seed, self.effort = probe, spaces, seed, effort
        self.exhaustive = exhaustive
        self.coverage = {space.name: Coverage(space.name) for space in spaces}
        self.seen: list[Candidate] = []
        self.faults: list[InputError] = []
        self._visited: dict[str, list[Candidate]] = {}
        self._targets: set[tuple[str, int]] = set()
        self._knows_powers = probe.statement.order is not None

    @property
    def counterexample(self) -> Candidate | None:
        return tightest(candidate for candidate in self.seen if candidate.violated)

    @property
    def _done(self) -> bool:
        return not self.exhaustive and self.counterexample is not None

    def run(self) -> None:
        lawless = [space for space in self.spaces if not self._done and not self._explore(space)]
        for space in self._in_need_of_chains(lawless)[:_SAMPLED_FAMILIES]:
            if not self._done:
                space.sampled, space.cost = True, "dear"
                self.seen = [found for found in self.seen if found.space is not space or _is_measured(found)]
                self.coverage[space.name].undecided.pop(UNMEASURED, None)
                self._explore(space)
        # An order hardly moves with the shape of a target.
        for regime in () if self.probe.statement.order else ("stationary", "late", "early"):
            for leader in self._leaders(regime) if self.tells(regime) or not self.best("stationary") else []:
                if not self._done:
                    self.follow(self.refine(leader))

    def tells(self, regime: Regime) -> bool:
        """Whether the slack there says anything of the shape of a target."""
        return regime != "early" or not self.spaces[0].reads_the_start

    def _in_need_of_chains(self, lawless: list[Space]) -> list[Space]:
        """Chains are slow and seldom decide much, so they serve only where exact laws leave a wide gap."""
        measured = list(filter(_is_measured, self.seen))
        tried = [
            found for found in self.seen if found.regime != "start" and found.outcome.status != "left_out"
        ]
        if {found.regime == "stationary" for found in tried} > {f.regime == "stationary" for f in measured}:
            lawless = list(dict.fromkeys(f.space for f in self.seen if f.outcome.status == "unresolved"))
        elif any(found.space.cost != "closed" for found in measured):
            return []
        return sorted(lawless, key=lambda space: space.name == "two_level")

    def _leaders(self, regime: Regime) -> list[Candidate]:
        """Each kind of shape has a worst case of its own, which no small move leads to from another."""
        kinds = collections.defaultdict(list)
        for found in self.seen:
            if found.regime == regime and found.space.cost != "closed":
                kinds[found.space.name, regime == "stationary" and found.values.get("stiff")].append(found)
        ranked = sorted(filter(None, map(tightest, kinds.values())), key=lambda leader: leader.score)
        if regime == "late":
            return [
                *ranked[:1],
                *[found for found in ranked[1:] if found.trial.member.scales.has_barrier][:1],
            ]
        rivals = [
            found
            for found in ranked[1:]
            if self._is_close(ranked[0]) and found.score < _RIVAL * ranked[0].score
        ]
        return [*ranked[:1], *rivals[:_MOST_RIVALS]]

    def best(self, regime: Regime, spaces: Sequence[Space] | None = None) -> Candidate | None:
        among = self.spaces if spaces is None else spaces
        return tightest(found for found in self.seen if found.regime == regime and found.space in among)

    def _explore(self, space: Space) -> bool:
        """False if the claim speaks of this family, and no exact law reaches it."""
        rng = np.random.default_rng([self.seed, zlib.crc32(space.name.encode())])
        first: list[Candidate] = []
        for values in itertools.islice(self._draws(space, rng, _FIRST_DRAWS), _FIRST_DRAWS):
            if any(map(_is_measured, first := self.visit(space, values))) or self._done:
                break
        if not any(map(_is_measured, first)):
            return not any(found.outcome.status == "unresolved" for found in first)
        if self._done:
            return True
        self._learn(space, first)
        for values in self._draws(space, rng, math.ceil(self.effort * _DRAWS[space.cost])):
            if not self._done:
                self.visit(space, values)
        for regime in ("stationary", "late", "early") if space.cost == "closed" else ():
            if not self._done and (leader := self.best(regime, [space])):
                self.follow(self.refine(leader))
        if space.cost == "grid" and not self._done:
            self._follow_shapes(space)
        return True

    def _draws(self, space: Space, rng: np.random.Generator, count: int) -> Iterable[Values]:
        """The landmarks and then `count` random values, of those that the assumptions allow."""
        landmarks, coordinates = space.landmarks(), space.coordinates()
        allowed = {name: value for name, value in landmarks[0].items() if name in ASSUMED}
        wanted = count
        drawn = ({n: axis.draw(rng) for n, axis in coordinates.items()} for _ in range(_ATTEMPTS * count))
        for place, values in enumerate(itertools.chain(landmarks, drawn)):
            # Assumptions such as m == 1 leave too little room for chance.
            if place >= len(landmarks) + _PATIENCE * wanted and isinstance(space.trial(values), str):
                values = {**values, **allowed}
            if isinstance(trial := space.trial(values), str):
                self.coverage[space.name].left_out = trial
                if trial.startswith(NO_CONSTANT):
                    return
                continue
            yield values
            if (count := count - (place >= len(landmarks))) == 0:
                return

    def _learn(self, space: Space, first: Sequence[Candidate]) -> None:
        """What a trial of this family costs, and whether its blocks can be repeated."""
        measured = [m for found in filter(_is_measured, first) for m in found.outcome.point.measured.values()]
        algorithm = self.probe.request.get("algorithm")
        if self.probe.statement.order or (algorithm and algorithm.scheme.schedule) or space.sampled:
            space.cost = "dear"
        elif all("closed form" in found.method for found in measured):
            space.cost = "closed"
        elif any(found.noisy for found in measured) or "annealing" in self.probe.request:
            space.cost = "dear"
        family = space.family
        if isinstance(family, Family) and family.radial and self.probe.powers is not None:
            space.cost = "dear"  # Products already reach every dimension, and for less.
        if not (self._knows_powers or space.sampled) and isinstance(family, Family) and family.product:
            trial = first[0].trial
            with contextlib.suppress(InputError):
                self._knows_powers = self.probe.learn_powers(replace(trial, block=family.dims[0]))

    def visit(self, space: Space, values: Values, only: Regime | None = None) -> list[Candidate]:
        """The points at these values. There are none where the claim says nothing."""
        if isinstance(trial := space.trial(values, only), str):
            return []
        member = trial.member
        if (key := _key(trial)) not in self._visited:
            self._visited[key] = [
                Candidate(space, values, trial, found) for found in self._test(space, trial)
            ]
            self.seen += self._visited[key]
            coverage = self.coverage[space.name]
            for found in self._visited[key]:
                coverage.add(found.outcome, values)
                if found.outcome.status in DECIDED and (member.name, member.dim) not in self._targets:
                    self._targets.add((member.name, member.dim))
                    coverage.targets += 1
        return [replace(found, values=values) for found in self._visited[key]]

    def _test(self, space: Space, trial: Trial) -> list[Outcome]:
        try:
            points = self.probe.screen(trial)
        except InputError as error:
            # A formula in x[1] is at fault on a line, and sound on other members.
            self.faults += [] if isinstance(error, UnsupportedError) else [error]
            self.coverage[space.name].left_out = str(error)
            return []
        outcomes = outcomes_of(self.probe.statement, points, _RISK)
        return [
            replace(found, status="unresolved") if found.reason == NO_LAW else found for found in outcomes
        ]

    def moved(self, start: Candidate, name: str, value: object) -> Candidate | None:
        """The tightest point of the same regime, with one coordinate changed."""
        return tightest(self.visit(start.space, {**start.values, name: value}, start.regime))

    def free(self, found: Candidate) -> list[str]:
        """The coordinates that can matter at this point."""
        names = [name for name in found.space.coordinates() if name in found.values]
        point, condition = found.outcome.point, self.probe.statement.condition
        if point.at.get("k") != math.inf:
            return names
        here = {**point.known, **point.at, **{name: m.value for name, m in point.measured.items()}}
        further = {name: 2 * value + 1 for name, value in here.items() if name.endswith("_start")}
        if further and condition.allowed(here) != condition.allowed(here | further):
            return names
        return [name for name in names if name not in OF_FINITE_K]

    def _is_close(self, best: Candidate) -> bool:
        """At a finite k, a contraction has a slack near 1 on every convex target, which tells nothing."""
        telling = best.regime == "stationary" or best.trial.member.scales.has_barrier
        return telling and (self.exhaustive or best.score < _CLOSE)

    def _persistence(self, best: Candidate) -> int:
        """The nearer the slack is to 1, the more trials it earns, unless the bound is simply attained."""
        if not self._is_close(best):
            return 1
        return _PERSISTENCE * (2 if 1 + _SHARP < best.score < _VERY_CLOSE and not self.exhaustive else 1)

    def refine(self, best: Candidate) -> Candidate:
        """A compass search, which drops a coordinate once it has made no difference."""
        coordinates, first, step = best.space.coordinates(), len(self._visited), 0.25
        names = sorted((name for name in self.free(best) if name != "stiff"), key=lambda name: name != "h")

        def is_spent() -> bool:
            trials = self.effort * _REFINEMENTS[best.space.cost] * self._persistence(best)
            return len(self._visited) - first >= trials or (best.score < _CLEAR and not self.exhaustive)

        while names and step > _FINEST_MOVE and math.isfinite(best.score):
            before = best
            for name in list(names):
                waiting = coordinates[name].neighbours(best.values[name], step)
                while waiting and not is_spent():
                    if (found := self.moved(best, name, waiting.pop(0))) is None:
                        continue
                    if found.score < best.score * (1 - _GAIN):
                        best, waiting = found, coordinates[name].neighbours(found.values[name], step)
                    elif name != "h" and math.isclose(found.score, best.score, rel_tol=_FLAT):
                        names.remove(name)
                        break
            step /= 2 if best is before else 1
        return best

    def follow(self, best: Candidate) -> Candidate:
        """Take each coordinate past the end of its range for as long as the slack falls."""
        coordinates = best.space.coordinates()
        for name in () if best.space.sampled else self.free(best):
            for end in coordinates[name].open_ends():
                if not best.violated and self._is_at(best, name, end):
                    best = self._along(best, name, coordinates[name].beyond(end, _STRIDES[best.space.cost]))
        return best

    def _along(self, best: Candidate, name: str, values: Iterable[float]) -> Candidate:
        for value in values:
            found = None if best.violated else self.moved(best, name, value)
            if found is None or not found.score < best.score * (1 - _SHARP):
                break
            best = found
        return best

    def _follow_shapes(self, space: Space) -> None:
        """From the plain member, since the tightest one may sit in a hollow from which no edge is seen."""
        plain, *others = space.landmarks()
        coordinates, first = space.coordinates(), tightest(self.visit(space, plain, "stationary"))
        for values, name in itertools.product(others, getattr(space.family, "shape", ())):
            if first and not self._done and values[name] in coordinates[name].open_ends():
                end = tightest(self.visit(space, values, "stationary"))
                if end and values[name] != plain[name] and end.score < first.score * (1 - _SHARP):
                    self._along(end, name, coordinates[name].beyond(values[name], _STRIDES[space.cost]))

    def _is_at(self, found: Candidate, name: str, end: float) -> bool:
        """The finest step of a grid, or an assumption, can make several values of a coordinate one."""
        there = found.space.trial({**found.values, name: end}, found.regime)
        return isinstance(there, Trial) and _key(there) == _key(found.space.trial(found.values, found.regime))

    def simplest(self, found: Candidate) -> Candidate:
        """The counter-example with each coordinate as plain as leaves it clearly one, the dimension last."""
        found = found if found.space.sampled or self.probe.statement.order else self.refine(found)
        enough = max(_CLEAR, (1 + found.score) / 2)
        coordinates = found.space.coordinates()
        for name in [*sorted(found.values, key=lambda name: name == "dim"), "h"]:
            if name not in coordinates:
                continue
            options = coordinates[name].simpler(found.values[name])
            for value in options[: 1 if found.space.cost == "dear" and name != "dim" else None]:
                tried = self.visit(found.space, {**found.values, name: value})
                if clear := [other for other in tried if other.violated and other.score <= enough]:
                    found = min(clear, key=lambda other: (other.regime != "stationary", other.score))
                    break
        return found

    def thin_regimes(self) -> list[Regime]:
        """Those in which no family had most of its points decided. A near tie counts for neither side."""
        counts: dict[Regime, collections.Counter[str]] = collections.defaultdict(collections.Counter)
        for found in self.seen:
            status, regime = found.outcome.status, "late" if found.regime == "early" else found.regime
            if status == "left_out" or regime == "start":
                continue
            lenient = status == "unresolved" and not self.probe.statement.order
            if not (
                lenient
                and why_undecided(found.outcome) in (IN_ROUNDING, IN_NOISE)
                and found.outcome.kind == "exact"
            ):
                counts[regime][found.space.name] += 1 if status in DECIDED else -1
        return [regime for regime, balance in counts.items() if max(balance.values()) <= 0]


def _key(trial: Trial | str) -> str:
    if isinstance(trial, str):
        return trial
    member = trial.member
    return json.dumps([member.name, member.dim, repr(trial.start), trial.grid, trial.sampled, trial.params])


def _is_measured(found: Candidate) -> bool:
    if found.outcome.status == "left_out" or found.regime == "start":
        return False
    return why_undecided(found.outcome) != UNMEASURED
