"""Pilot runs choose whatever the caller of `anneal` left open.

- Pilots have 1,024 particles. Above 2,048 dimensions they have 2^21 / dim, and at least 32.
- Each level has 4 moves, and levels are added until a pilot's log R is 0.5, within 8,192 and 2^17 / dim
  oracle calls a particle. With `levels` given, moves are added instead. With a `budget`, the pilots try 1, 4,
  16, 64 and 256 moves a level.
- A Metropolised step is tuned at each level by its acceptance rate. An unadjusted step is shortened while the
  pilot's weights improve.
- The run has 4,096 particles, or up to 65,536 if a standard error of 0.02 needs them, within 2^23 / dim and
  at least 128.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from langevin_bench.annealing.pilots import Pilot, PilotRun, pilot_size
from langevin_bench.annealing.schedules import Plan, Schedule
from langevin_bench.core.errors import InputError
from langevin_bench.sampling.adaptation import least_loss

_DEFAULT_MOVES = 4
GOOD_LOSS = 0.5
_WANTED_ERROR = 0.02
# Limits on work that the caller did not ask for, in coordinates times oracle calls, and in calls.
_MOST_WORK = 2**31
_MOST_WORK_A_PARTICLE = 2**17
_MOST_CALLS_A_PARTICLE = 2**13
_MOST_PARTICLES = 2**16
_MOST_NUMBERS_KEPT = 2**23


@dataclass(frozen=True)
class FixedSettings:
    """What the caller fixed; None is left to the pilots. `step_size` has shape (1,) or (levels,)."""

    schedule: Schedule | np.ndarray
    step_size: np.ndarray | None
    levels: int | None
    moves: int | None
    budget: int | None
    particles: int | None

    @property
    def cost_is_open(self) -> bool:
        return self.levels is None and self.budget is None


def tune(fixed: FixedSettings, pilot: Pilot) -> tuple[Plan, int]:
    """The plan and the number of particles. With nothing left open, no pilot is run."""
    search = _PlanSearch(fixed, pilot)
    levels, moves = search.levels, fixed.moves
    if fixed.budget is not None:
        run = search.best_split(fixed.budget)
    elif levels is None or moves is None:
        run = search.long_enough()
    elif search.step_is_open:
        run = search.best_step(levels, moves)
    else:
        return search.plan(levels, moves), fixed.particles or default_particles(pilot.path.target.dim)
    return run.plan, fixed.particles or _enough_particles(run, pilot)


def default_particles(dim: int) -> int:
    return 4 * pilot_size(dim)


def _enough_particles(run: PilotRun, pilot: Pilot) -> int:
    dim = pilot.path.target.dim
    work, least = dim * pilot.path.oracle_calls(1, run.plan.levels * run.plan.moves), default_particles(dim)
    most = min(_MOST_WORK / work, _MOST_PARTICLES, _MOST_NUMBERS_KEPT / dim)
    wanted = min(math.expm1(min(run.loss, 20)) / _WANTED_ERROR**2, most)
    return least * max(round(wanted / least), 1)


class _PlanSearch:
    def __init__(self, fixed: FixedSettings, pilot: Pilot) -> None:
        self.fixed, self.pilot, schedule = fixed, pilot, fixed.schedule
        self.gradients = pilot.path.cost
        # The rejection rate settles a Metropolis step. An unadjusted one is searched for, by its weights.
        self.step_is_open = fixed.step_size is None and pilot.path.options.backward
        self.step_factor = 1.0
        self.betas = schedule if isinstance(schedule, np.ndarray) else None
        if isinstance(schedule, Schedule) and schedule.share is not None:
            self.betas = pilot.bisection(schedule.share).betas
        self.levels = fixed.levels if self.betas is None else len(self.betas) - 1

    def plan(self, levels: int, moves: int, factor: float = 1.0) -> Plan:
        schedule, step = self.fixed.schedule, self.fixed.step_size
        if self.betas is not None:
            betas = self.betas
        elif isinstance(schedule, Schedule) and schedule.formula is not None:
            betas = schedule.from_formula(levels)
        else:
            betas = self.pilot.pilot_path.adaptive(levels)
        if step is not None:
            return Plan(betas, np.resize(step, levels), moves)
        return Plan(betas, self.step_factor * factor * self.pilot.pilot_path.steps_at(betas), moves)

    def best_step(self, levels: int, moves: int) -> PilotRun:
        """Shorten an unadjusted step, from the best so far, for as long as that helps."""
        run = functools.cache(lambda power: self.pilot.run(self.plan(levels, moves, 2**power)))
        if not self.step_is_open:
            return run(0)
        power, _ = least_loss(lambda power: run(power).loss, (-math.log2(3), 0), 5, only_shorten=True)
        self.step_factor *= 2**power
        return run(power)

    def best_split(self, budget: int) -> PilotRun:
        """The levels and moves with the most even weights, among those that fit the budget."""
        total = int(budget // self.gradients)
        if total < (self.levels or 1) * (self.fixed.moves or 1):
            raise InputError(
                f"A budget of {budget:,} gradient calls is too small for these levels and moves."
            )
        if self.levels is not None:
            return self.best_step(self.levels, total // self.levels)
        choices = [self.fixed.moves] if self.fixed.moves else [4**i for i in range(5) if 4**i <= total]
        return min((self.best_step(total // moves, moves) for moves in choices), key=lambda run: run.loss)

    def long_enough(self) -> PilotRun:
        """Add levels, or moves where the levels are fixed, until the weights are even or work runs out."""
        most = (
            min(_MOST_WORK_A_PARTICLE / self.pilot.path.target.dim, _MOST_CALLS_A_PARTICLE) / self.gradients
        )
        moves = self.fixed.moves or _DEFAULT_MOVES
        # Perfect moves would give log R = length^2 / levels.
        total = min(max(8 * self.pilot.pilot_path.length**2, 128), most)
        runs = []
        while True:
            if self.levels is None:
                run = self.best_step(math.ceil(total / moves), moves)
            else:
                run = self.best_step(self.levels, math.ceil(total / self.levels))
            runs.append(run)
            if run.loss <= GOOD_LOSS or total >= most:
                # Each unadjusted move adds noise to the weights, so the longest plan can be the worst.
                backward = self.pilot.path.options.backward
                return min(runs, key=lambda tried: tried.loss) if backward else run
            total = min(total * float(np.clip(1.5 * run.loss / GOOD_LOSS, 2, 8)), most)
