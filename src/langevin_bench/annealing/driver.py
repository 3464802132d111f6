"""Annealed importance sampling for several step sizes and seeds."""

import contextlib
import math
import numbers
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench import references
from langevin_bench.annealing.coverage import ModeCoverage
from langevin_bench.annealing.fitting import tune_with_fit
from langevin_bench.annealing.path import AnnealingPath
from langevin_bench.annealing.pilots import Pilot, pilot_size
from langevin_bench.annealing.result import Annealed
from langevin_bench.annealing.runs import TunedRun
from langevin_bench.annealing.schedules import Schedule, checked_betas
from langevin_bench.annealing.tuning import FixedSettings, default_particles, tune
from langevin_bench.core.arguments import positive_numbers, seed_list, whole_number
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.kernels import Algorithm
from langevin_bench.references import Reference
from langevin_bench.references.choose import computed_reference, has_exact_method
from langevin_bench.sampling.chains import require_kinds
from langevin_bench.sampling.device import require_memory
from langevin_bench.sampling.tiles import workers
from langevin_bench.targets import Target
from langevin_bench.targets.deblurring import refuse_annealing_an_image
from langevin_bench.targets.integrability import require_finite_integral
from langevin_bench.targets.supplied import StoredDraws

_MOST_LEVELS = 10**7
_TRUSTED_WIDENING = 2.0


@in_float64
def anneal_batch(
    target: Target,
    algorithm: Algorithm,
    annealing: Schedule | ArrayLike,
    *,
    step_sizes: Sequence[ArrayLike | None] = (None,),
    seeds: int | Sequence[int] = (0,),
    levels: int | None = None,
    moves: int | None = None,
    particles: int | None = None,
    budget: int | None = None,
    start: Any = None,
    resample: bool | float = False,
    weights: Literal["backward", "plain"] = "backward",
    reference: bool | Reference = True,
    pilot_seed: int = 0,
    noise: Literal["float32", "float64"] = "float32",
    progress: bool = True,
) -> list[list[Annealed]]:
    """A result for each step size and seed, in that order. `langevin_bench.anneal` describes the settings."""
    require_kinds(target, algorithm)
    refuse_annealing_an_image(target)
    seed_array, threshold = seed_list(seeds), _threshold(resample)
    pilot_seed = whole_number("pilot_seed", pilot_seed, 0, 2**32 - 1)
    if isinstance(step_sizes, numbers.Real | str | None) or len(step_sizes) == 0:
        raise InputError(f"`step_sizes` must be a list, such as [0.01, 0.1], not {step_sizes!r}.")
    settings = [_fixed_settings(annealing, step, levels, moves, budget, particles) for step in step_sizes]
    path = AnnealingPath.of(target, algorithm, start, weights, noise)
    count = settings[0].particles or default_particles(target.dim)
    path.options.noise.require_addresses(count)
    runs = len(settings) * len(seed_array)
    a_run = 8.0 * count * (target.dim + 2)
    require_memory(a_run * (runs + 6), "Use fewer particles or seeds.", on_device=6 * a_run)
    require_finite_integral(target)
    known_log_z, target_draws = _truth(target, reference, min(count, pilot_size(target.dim)))
    # Without a reference, a caller who has also fixed the cost gets the run alone, and no search beside it.
    checked = reference is not False or settings[0].cost_is_open
    trusted_widening = 0 if checked else math.inf if start is None else _TRUSTED_WIDENING
    start_is_open = start is None and target.start is None
    coverage = ModeCoverage(path, pilot_seed) if checked and ModeCoverage.serves(path) else None

    pool, cancelled = ThreadPoolExecutor(workers()), threading.Event()
    threaded = replace(path, spread=lambda work, tiles: pool.map(in_float64(work), tiles))
    # Threads go to whole runs when there are enough of them, and otherwise to the tiles of one run at a time.
    by_run = runs >= 2 * workers()
    try:
        tuned = []
        for fixed in settings:
            with _pilot_progress(f"Pilot runs on {target.label}", progress) as pilot_report:
                pilot = Pilot(threaded, pilot_seed, report=pilot_report)
                # A step, levels or a budget that the caller chose were chosen for the usual start.
                if coverage and start_is_open and fixed.step_size is None and fixed.cost_is_open:
                    pilot, plan, size = tune_with_fit(fixed, pilot, coverage, known_log_z)
                else:
                    plan, size = tune(fixed, pilot)
            own = replace(pilot.path, spread=map) if by_run else pilot.path
            regions = coverage.regions if coverage and (target_draws is None or own.initial.fitted) else None
            shared = size, threshold, pilot.oracle_calls, known_log_z, target_draws, trusted_widening, regions
            tuned.append(TunedRun(own, plan, path.kernels(plan.step_sizes), *shared))
        with progress_bar(f"{algorithm.label} on {target.label}", runs, progress) as advance_bar:

            def report(share: float) -> None:
                if cancelled.is_set():
                    raise CancelledError
                advance_bar(share)

            work = in_float64(lambda task: task[0].run(task[1], report))
            tasks = [(run, int(seed)) for run in tuned for seed in seed_array]
            results = list(pool.map(work, tasks) if by_run else map(work, tasks))
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
    return [results[first : first + len(seed_array)] for first in range(0, runs, len(seed_array))]


@contextlib.contextmanager
def _pilot_progress(label: str, shown: bool) -> Iterator[Callable[[float], None]]:
    """The number of pilot runs is not known beforehand, so each fills a third of what is left of the bar."""
    with progress_bar(label, 1, shown) as advance:
        left = 1.0

        def report(share: float) -> None:
            nonlocal left
            advance(left - (left := left * (2 / 3) ** share))

        yield report


def _threshold(resample: Any) -> float:
    if not (isinstance(resample, numbers.Real) and 0 <= float(resample) <= 1):
        raise InputError(
            f"`resample` must be true, false or a share of the ESS from 0 to 1, not {resample!r}."
        )
    return 0.5 if resample is True else float(resample)


def _fixed_settings(
    annealing: Any, step: Any, levels: Any, moves: Any, budget: Any, particles: Any
) -> FixedSettings:
    def count(name: str, value: Any, least: int = 1, most: int = _MOST_LEVELS) -> int | None:
        return None if value is None else whole_number(name, value, least, most)

    schedule = annealing if isinstance(annealing, Schedule) else checked_betas(annealing)
    step = None if step is None else positive_numbers("step size", step)
    counts = {"levels": count("levels", levels)}
    counts["the list of b"] = None if isinstance(schedule, Schedule) else len(schedule) - 1
    counts["the list of step sizes"] = None if step is None or step.size == 1 else step.size
    given = {name: value for name, value in counts.items() if value is not None}
    if len(set(given.values())) > 1:
        raise InputError(
            f"The numbers of levels differ: {', '.join(f'{v} in {k}' for k, v in given.items())}."
        )
    levels, moves = next(iter(given.values()), None), count("moves", moves)
    bisecting = isinstance(schedule, Schedule) and schedule.share is not None
    if levels is not None and bisecting:
        raise UnsupportedError(
            "Bisection chooses the levels. Leave `levels` out, and give at most one step size."
        )
    if budget is not None and moves is not None and (levels is not None or bisecting):
        raise InputError("With a `budget`, leave the levels or the moves open.")
    whole_number("levels times moves", (levels or 1) * (moves or 1))
    return FixedSettings(
        schedule, step, levels, moves, count("budget", budget), count("particles", particles, 2, 2**28)
    )


def _truth(
    target: Target, reference: bool | Reference, size: int
) -> tuple[Estimate | None, Callable[[int], np.ndarray] | None]:
    """The known log Z, and the draws that a seed's reverse run starts from."""
    if reference is False:
        return None, None
    stated = Estimate(target.constants["log_z"], stderr=0.0) if "log_z" in target.constants else None
    if isinstance(reference, Reference):
        if (draws := reference.draws).shape[1] != target.dim:
            raise InputError(f"The reference has dim {draws.shape[1]}, but the target has dim {target.dim}.")
        return reference.log_z or stated, lambda seed: draws[:size]
    if reference is not True:
        raise InputError(f"`reference` must be true, false or from lb.reference, not {reference!r:.60}.")
    is_exact = not isinstance(target.reference, StoredDraws) and has_exact_method(target)
    known = (computed_reference(target, 2).log_z if is_exact else None) or stated
    if target.has_supplied_reference and (supplied := references.reference(target, size)).has_draws:
        return known, lambda seed: supplied.draws
    return known, (lambda seed: computed_reference(target, size, seed).draws) if is_exact else None
