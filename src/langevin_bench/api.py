"""What users call from Python, with configs given by name."""

import contextlib
import inspect
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
from numpy.typing import ArrayLike

from langevin_bench.annealing import Annealed, Schedule, driver
from langevin_bench.config.algorithm import build_algorithm
from langevin_bench.config.annealing import build_schedule
from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import PathLike, compose, plain, validate, validate_values
from langevin_bench.config.study import Choice, Planner
from langevin_bench.config.target import build_target
from langevin_bench.core.arguments import whole_number
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.kernels import Algorithm
from langevin_bench.references import Reference
from langevin_bench.targets import Target
from langevin_bench.targets.target import require_target

if TYPE_CHECKING:
    import pandas as pd

    from langevin_bench.claims.verification import Verification
    from langevin_bench.pipeline.cache import CellCache
    from langevin_bench.studies.result import StudyResult


def load_target(name: str, config_dir: PathLike | None = None, **overrides: Any) -> Target:
    """Build a target from its config.

    Args:
        name: The name of a file `target/<name>.yaml`, built in or under `config_dir`.
        config_dir: A folder of your own configs.
        overrides: Keys or params to change, as in `dim=5` or `penalty={"weight": 0.5}`.

    Returns:
        The target, as `sample`, `exact_law`, `anneal` and `reference` take it.
    """
    return build_target(compose("target", name, overrides, config_dir))


def load_algorithm(name: str, config_dir: PathLike | None = None, **overrides: Any) -> Algorithm:
    """Build an algorithm from its config.

    Args:
        name: The name of a file `algorithm/<name>.yaml`, built in or under `config_dir`.
        config_dir: A folder of your own configs.
        overrides: Keys or params to change, as in `friction=1` or `metropolis=True`.

    Returns:
        The algorithm. It has no step size yet, and serves any target that has what it needs.
    """
    return build_algorithm(compose("algorithm", name, overrides, config_dir))


def load_annealing(name: str, config_dir: PathLike | None = None, **overrides: Any) -> Schedule:
    """Build an annealing schedule from its config.

    Args:
        name: The name of a file `annealing/<name>.yaml`, built in or under `config_dir`.
        config_dir: A folder of your own configs.
        overrides: Keys or params to change, as in `a=3`.

    Returns:
        The schedule, as `anneal` takes it.
    """
    return build_schedule(compose("annealing", name, overrides, config_dir))


def anneal(
    target: Target,
    algorithm: Algorithm,
    annealing: str | Schedule | ArrayLike = "adaptive",
    *,
    step_size: ArrayLike | None = None,
    seed: int = 0,
    **settings: Any,
) -> Annealed:
    """Estimate log Z and draw weighted samples, by annealed importance sampling.

    What you leave out is tuned on pilot runs with noise of their own, and is then fixed, so the estimate of Z
    stays unbiased.

    Args:
        target: The law to reach.
        algorithm: The moves at each level. Its step must have a density, or be Metropolised.
        annealing: A schedule's name, one from `load_annealing`, or the list b_0 = 0, ..., b_T = 1.
        step_size: One h, or one for each level.
        seed: The seed of the run.

    Settings:
        levels, moves: The number of levels T, and the moves at each.
        budget: Gradient calls for each particle. Pilot runs divide them between levels and moves.
        particles: 4,096, or more where a pilot run shows that a standard error of 0.02 needs more.
        start: A Gaussian `{"mean": 0, "sd": 2}`, or a Target with exact draws and a known log Z. By default
            it is the target's own start, else N(0, I), or the uniform law on a circle. If the step, levels
            and budget are also left out, a default start that misses mass is replaced by one fitted to the
            modes.
        resample: Resample when the ESS falls under this share of the particles. True is 0.5.
        weights: "plain" drops the backward weights of unadjusted moves. It is biased, and a negative control.
        reference: Check against a known log Z, and by a reverse run where the target has exact draws. A
            certified `reference(target)` supplies the draws for any other target. False skips both checks;
            with levels, a list of b or a budget, it also skips the search for modes.
        pilot_seed: The seed of the pilot runs. Runs that share it have the same levels and steps.
        noise, progress: As in `sample`.

    Returns:
        The estimate and the weighted samples. Read its `flags` first.
    """
    for name in settings.keys() & {"step_sizes", "seeds"}:
        raise InputError(f"anneal takes one `{name[:-1]}`. For several, call anneal_batch.")
    seeds = [whole_number("seed", seed, 0, 2**32 - 1)]
    return anneal_batch(target, algorithm, annealing, step_sizes=[step_size], seeds=seeds, **settings)[0][0]


def anneal_batch(
    target: Target, algorithm: Algorithm, annealing: str | Schedule | ArrayLike = "adaptive", **settings: Any
) -> list[list[Annealed]]:
    """Run `anneal` for several step sizes and seeds, with one compiled program.

    Args:
        target, algorithm, annealing: As in `anneal`.
        settings: The lists `step_sizes` and `seeds`, and any setting of `anneal`.

    Returns:
        A list of lists, whose entry [i][j] is what `anneal` gives for step size i and seed j alone.
    """
    known = inspect.signature(driver.anneal_batch).parameters
    for name in settings.keys() - known.keys():
        raise InputError(f"Annealing has no setting '{name}'. {suggestion(name, known)}")
    schedule = load_annealing(annealing) if isinstance(annealing, str) else annealing
    require_target(target)
    if not target.is_transformed:
        return driver.anneal_batch(target, algorithm, schedule, **settings)
    if isinstance(given := settings.get("reference"), Reference) and given.certified and not given.has_draws:
        settings["reference"] = True
    elif isinstance(given, Reference) and given.certified:
        draws = target.to_sampling_scale(given.draws, "The reference", rounded=True)
        settings["reference"] = replace(given, unchecked_draws=draws)
    rows = driver.anneal_batch(target, algorithm, schedule, **settings)
    return [[result.on_named_scale(target) for result in row] for row in rows]


def measure(
    quantity: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]],
    targets: Choice | Sequence[Choice],
    algorithms: Choice | Sequence[Choice] = (),
    grid: Mapping[str, Any] | None = None,
    *,
    config_dir: PathLike | None = None,
    budget: str = "paper",
    cache: PathLike | bool = True,
    **keys: Any,
) -> "pd.DataFrame":
    """Measure a quantity over a grid, exactly where the chain has an exact law and otherwise by sampling.

    Args:
        quantity: A name such as "w2", one with its argument such as `{"mean_of": "x[0]**3"}`, or a list.
        targets, algorithms: Names, or names with overrides, as in `{"name": "gaussian", "condition": 3}`.
        grid: The values of each axis, as numbers or formulas. An axis is "h", "k", "dim", "start", or any
            number in a config, such as "algorithm.friction". Left out, k is stationarity.
        config_dir: A folder of your own configs.
        budget: The name of a budget, which scales any sampling.
        cache: The folder that keeps measurements. True is the user's cache folder, and False keeps none.
        keys: `settings`, `start`, `params`, `requires` and `annealing`, as in a claim.

    Returns:
        A table with a row for each point. It has the target, the algorithm and a column for each axis, then
        the `value` between `low` and `high`, its `method`, its `kind` (exact, lower, upper or bracket) and a
        `note`.
    """
    from langevin_bench.quantities.measure import measure
    from langevin_bench.quantities.schema import MeasureSchema

    given = {"quantity": quantity, "targets": targets, "algorithms": algorithms, "grid": grid or {}, **keys}
    spec = validate_values(MeasureSchema, plain(given), "measure")
    with _cell_cache(cache) as cells:
        return measure(spec, _planner(budget, config_dir), cells)


def study(
    name: str,
    config_dir: PathLike | None = None,
    *,
    budget: str = "paper",
    cache: PathLike | bool = True,
    **overrides: Any,
) -> "StudyResult":
    """Run a study.

    Args:
        name: The name of a file `study/<name>.yaml`, built in or under `config_dir`.
        config_dir, budget, cache: As in `measure`.
        overrides: Keys of the study to change, as in `quantity="kl"`.

    Returns:
        Its `tables` and `figures`, each under the name of the file that the command would write.
    """
    from langevin_bench.studies.result import run_study

    with _cell_cache(cache) as cells:
        return run_study(compose("study", name, overrides, config_dir), _planner(budget, config_dir), cells)


def verify(
    name: str,
    config_dir: PathLike | None = None,
    *,
    budget: str = "paper",
    cache: PathLike | bool = True,
    **overrides: Any,
) -> "Verification":
    """Test a claim, and search for a counter-example to it.

    Args:
        name: The name of a file `claim/<name>.yaml`, built in or under `config_dir`.
        config_dir, budget, cache: As in `measure`.
        overrides: Keys of the claim to change, as in `targets=["gaussian"]`.

    Returns:
        The `verdict`, the `slack`, a `report` in words, and the table of `points`.
    """
    from langevin_bench.claims.verification import verify_claim

    with _cell_cache(cache) as cells:
        return verify_claim(
            compose("claim", name, overrides, config_dir), _planner(budget, config_dir), cells
        )


def _planner(budget: str, config_dir: PathLike | None) -> Planner:
    sizes = validate(Budget, compose("budget", budget, config_dir=config_dir))
    return Planner(sizes, None if config_dir is None else Path(config_dir))


@contextlib.contextmanager
def _cell_cache(cache: PathLike | bool) -> Iterator["CellCache"]:
    from langevin_bench.pipeline.cache import CellCache

    if cache is False:
        with tempfile.TemporaryDirectory(prefix="langevin-bench-") as folder:
            yield CellCache(Path(folder))
    else:
        yield CellCache(
            platformdirs.user_cache_path("langevin-bench") / "cells" if cache is True else Path(cache)
        )
