"""The baseline `annealing` is one run with resampling, from its own start, with a particle per 100 calls.

Its own pilot sets the levels and steps, and is paid for. It has no draws before its run ends, so its error is
known at the whole budget alone.
"""

from typing import Any

import numpy as np

from langevin_bench.annealing.path import AnnealingPath
from langevin_bench.annealing.pilots import Pilot
from langevin_bench.annealing.runs import TunedRun
from langevin_bench.annealing.schedules import Plan
from langevin_bench.annealing.weights import systematic
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.pipeline.cell import Tables
from langevin_bench.sampling.budgeted import Block
from langevin_bench.sampling.tuning import stand_in
from langevin_bench.studies.leaderboard.entries import Rules, tables, timed
from langevin_bench.studies.leaderboard.measure import Tally
from langevin_bench.targets import Target

_CALLS_A_PARTICLE = 100
_CALLS_A_PILOT_PARTICLE = 3000
_PILOT_SEEDS = 2**31
_MOVES = 4
_RESAMPLE_BELOW = 0.5


def annealing_entry(target: Target, rules: dict[str, Any]) -> Tables:
    terms = Rules(**rules)
    functions, particles = terms.functions(target), max(terms.calls // _CALLS_A_PARTICLE, 8)
    path = AnnealingPath.of(target, stand_in(target), None, "backward")

    def attempt(seed: int) -> tuple[np.ndarray, float, float]:
        pilot = Pilot(path, _PILOT_SEEDS + seed, max(terms.calls // _CALLS_A_PILOT_PARTICLE, 8))
        pilot_path = pilot.pilot_path
        levels = int(((terms.calls - pilot.oracle_calls) // particles - 1) // _MOVES)
        if levels < 1:
            raise UnsupportedError(f"On {target.name}, the pilot of annealing leaves no calls for a run.")
        betas = pilot_path.adaptive(levels)
        plan = Plan(betas, pilot_path.steps_at(betas), _MOVES)
        tuned = TunedRun(path, plan, path.kernels(plan.step_sizes), particles, _RESAMPLE_BELOW, 0, None, None)
        found = tuned.run(seed, report=lambda share: None)
        draws = found.samples[systematic(found.weights, 0.5, 4 * particles)]
        return draws, pilot.oracle_calls, pilot.oracle_calls + found.oracle_calls

    with timed("yardstick/annealing", target):
        draws, tuning, total = map(np.array, zip(*map(attempt, terms.seeds), strict=True))
    tally, shape = Tally(functions, tuning, terms.calls, terms.draws), (draws.shape[1], terms.repeats)
    tally.add(Block(draws.swapaxes(0, 1), np.ones(shape), np.broadcast_to(total, shape)))
    return tables(tally, terms, ess_per_call=np.nan)
