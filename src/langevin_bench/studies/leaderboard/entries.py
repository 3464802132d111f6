"""A cell of the leaderboard is one entry on one target, repeated with independent chains.

After the scored run, a search in hindsight uses the reference to find the best setting. Each repeat tries
another step around the tuned one, and then each value under `tune` is tried. The winner runs again with
fresh noise, from where the tuning ended. A `sampler` has no setting to search, so its hindsight is its own
result less its warm-up.
"""

import collections
import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Tables
from langevin_bench.sampling.budgeted import BudgetedChains, blocks
from langevin_bench.sampling.noise import Lanes
from langevin_bench.sampling.starts import Start, gaussian_start
from langevin_bench.sampling.whole import start_sampler
from langevin_bench.studies.leaderboard import baselines
from langevin_bench.studies.leaderboard.chains import Chains, Setting
from langevin_bench.studies.leaderboard.measure import (
    Tally,
    TestFunctions,
    checkpoints,
    projected_calls,
    shared_test_functions,
)
from langevin_bench.studies.leaderboard.tuning import Tuned, tune
from langevin_bench.targets import Target

SECONDS: dict[str, dict[str, float]] = collections.defaultdict(dict)
"""By entry and target, for the cells that this process has computed. They are no part of any result."""

_HINDSIGHT_POWERS = {True: (-2.0, 1.5), False: (-2.5, 4.5)}
"""The range of log2 of the factor on the tuned step, by whether the step is adjusted."""


@dataclass(frozen=True)
class Rules:
    """What all entries on a target share. Each of the `repeats` is one chain, which may spend `calls`."""

    calls: int
    repeats: int
    draws: int
    reference_draws: int
    first_seed: int = 0
    far: float = 1.0

    @property
    def seeds(self) -> list[int]:
        return list(range(self.first_seed, self.first_seed + self.repeats))

    def starts(self, target: Target) -> np.ndarray:
        """Dispersed as `run` disperses its chains, over `far` times the distance."""
        gaussian, shape = gaussian_start(None, target), (1, 1, self.repeats, target.dim)
        mean, sd = (np.broadcast_to(np.asarray(gaussian[key], float), shape) for key in ("mean", "sd"))
        lanes = Lanes(np.array(self.seeds, np.uint32), np.zeros(self.repeats, np.uint32))  # type: ignore[arg-type]
        law = Start(mean, self.far * sd, dispersed=True)
        return np.array(law.draw(target.energy, lanes, np.zeros(self.repeats, int))[0])

    def functions(self, target: Target) -> TestFunctions:
        return shared_test_functions(target, self.reference_draws, self.repeats)


def algorithm_entry(
    target: Target, algorithm: Algorithm, second: dict[str, list[float]], rules: dict[str, Any]
) -> Tables:
    if algorithm.sampler is not None:
        return _sampler_entry(target, algorithm.sampler, algorithm.name, Rules(**rules))
    terms = Rules(**rules)
    chains, functions = Chains(target, algorithm, terms.seeds, second), terms.functions(target)
    with timed(algorithm.name, target):
        chains.spent += algorithm.setup_calls(target)
        tuned = tune(chains, terms.starts(target), terms.calls)
        chains.restart(tuned.x, tuned.setting, anew=True)
        setting, tally = chains.setting, _tally(chains, functions, terms.calls, terms.draws)
    values, calls = np.array(tuned.path).swapaxes(0, 1)
    tally.arrival = np.minimum(
        tally.arrival, np.where(values <= functions.highest, calls, np.inf).min(axis=0)
    )
    facts = {"step_size": setting.h, "second": chains.second or "", "second_value": setting.second}
    return tables(tally, terms, **facts, **_hindsight(chains, tuned, tally))


def baseline_entry(target: Target, name: str, rules: dict[str, Any]) -> Tables:
    return _sampler_entry(target, getattr(baselines, name), f"yardstick/{name}", Rules(**rules))


def _sampler_entry(target: Target, run: Any, name: str, terms: Rules) -> Tables:
    functions = terms.functions(target)
    with timed(name, target):
        chains = start_sampler(run, target, terms.starts(target), terms.seeds, terms.calls)
        tally = _tally(chains, functions, terms.calls, terms.draws)
    return tables(tally, terms)


@contextlib.contextmanager
def timed(name: str, target: Target) -> Iterator[None]:
    began = time.perf_counter()
    yield
    SECONDS[name][target.name] = time.perf_counter() - began


def _tally(chains: BudgetedChains, functions: TestFunctions, budget: int, draws: int = 0) -> Tally:
    tally = Tally(functions, chains.spent, budget, draws)
    for block in blocks(chains, budget):
        tally.add(block)
        if tally.diverged.all():
            break
    return tally


def _untuned_calls(tally: Tally) -> float:
    """The projected calls of the median curve, less those of the tuning if it got there."""
    calls = float(projected_calls(np.median(tally.errors(), axis=0), checkpoints(tally.budget)))
    return calls - float(np.median(tally.first)) * (calls <= tally.budget)


def _hindsight(chains: Chains, tuned: Tuned, scored: Tally) -> dict[str, Any]:
    """The setting that does best against the reference, from where the tuning ended, and its calls.

    Each chain tries another h, and then another second parameter. The winner runs again on fresh noise, so
    its luck in the search does not count. It is kept if it beats the tuned settings.
    """
    own, count, budget = _untuned_calls(scored), len(tuned.x), scored.budget
    if not math.isfinite(step := float(np.median(tuned.setting.h))):
        return {}

    def run(h: Any, second: Any, calls: float) -> Tally:
        chains.spent = np.zeros(count)
        chains.restart(
            tuned.x, Setting(h * np.ones(count), second * np.ones(count), tuned.setting.scales), anew=True
        )
        return _tally(chains, scored.functions, math.ceil(calls))

    def losses(h: Any, second: Any) -> np.ndarray:
        """The mean log error over the last doubling of the calls is less noisy than the last error."""
        tally = run(h, second, min(max(own, 100), budget / 3))
        late = tally.errors()[:, checkpoints(tally.budget) >= tally.budget / 2]
        return np.log(np.clip(late, 1e-9, 1e3)).mean(axis=1)

    second = float(np.quantile(tuned.setting.second, 0.5, method="lower"))
    steps = step * 2 ** np.linspace(*_HINDSIGHT_POWERS[chains.algorithm.scheme.adjusted], count)
    smoothed = np.convolve(np.pad(losses(steps, second), 1, "edge"), [1, 2, 1], "valid")
    best_step, best_second = float(steps[np.argmin(smoothed)]), second
    if len(chains.choices) > 1:
        values = np.resize(np.array(chains.choices, float), count)
        best_second = float(pd.Series(losses(best_step, values)).groupby(values).mean().idxmin())
    found = _untuned_calls(run(best_step, best_second, horizon := min(2 * max(own, 100), budget)))
    if not found < min(own, horizon if horizon < budget else math.inf):
        found, best_step, best_second = own, step, second
    return {"hindsight": found, "hindsight_step_size": best_step, "hindsight_second_value": best_second}


def tables(tally: Tally, terms: Rules, **facts: Any) -> Tables:
    """`repeats` has a row for each chain, and `curves` one for each chain and checkpoint."""
    errors, calls = tally.errors(), checkpoints(terms.calls)
    unknown = ("step_size", "second_value", "hindsight_step_size", "hindsight_second_value")
    repeats = {
        "seed": terms.seeds,
        "error": errors[:, -1],
        "floor": tally.functions.floor,
        "functions": tally.functions.count,
        "ess_per_call": tally.ess_per_call(),
        "hindsight": _untuned_calls(tally),
        "calls_to_arrive": tally.arrival,
        "tuning_calls": tally.first,
        "total_calls": tally.spent,
        "diverged_share": tally.diverged.astype(float),
        "stuck_share": tally.stuck().astype(float),
        "second": "",
        **dict.fromkeys(unknown, math.nan),
        **tally.functions.distances(tally.kept),
    }
    curves = {"seed": np.repeat(terms.seeds, len(calls)), "calls": np.tile(calls, terms.repeats)}
    return {
        "repeats": pd.DataFrame(repeats | facts),
        "curves": pd.DataFrame(curves | {"error": errors.ravel()}),
    }
