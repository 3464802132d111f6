"""`run` for a whole sampler. Its `steps` are the oracle calls of each chain: 10,000 by default."""

from typing import Any

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.numerics import wrap
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.settings import RunSettings
from langevin_bench.io.draws import LEAST_DRAWS, Draws
from langevin_bench.kernels import Algorithm
from langevin_bench.sampling.warm_up_start import first_points
from langevin_bench.sampling.whole import start_sampler
from langevin_bench.targets import Target

_CALLS, _MOST_DRAWS = 10_000, 2048
_OF_A_STEP = ("step_sizes", "precondition", "checkpoints", "thin")


def require_settings(target: Target, algorithm: Algorithm, settings: RunSettings) -> int:
    """Refuse what only a step has. Returns how many numbers the draws can come to."""
    given = [key for key in _OF_A_STEP if getattr(settings, key) not in (None, False)]
    for key in given + ["dtype"] * (settings.dtype != "float64"):
        raise UnsupportedError(f"{algorithm.name} is a whole sampler, which takes no `{key}`.")
    return len(settings.seeds) * settings.chains * _MOST_DRAWS * target.dim


@in_float64
def whole_draws(target: Target, algorithm: Algorithm, settings: RunSettings) -> tuple[Draws, dict[str, Any]]:
    """As many draws of each chain as the dearest has paid for, thinned evenly; and the facts of the run."""
    assert algorithm.sampler is not None
    budget, burn_in = settings.steps or _CALLS, settings.burn_in or 0
    seeds = np.concatenate(
        [np.random.SeedSequence(s).generate_state(settings.chains) for s in settings.seeds]
    )
    starts = first_points(target, settings.start, settings.seeds, settings.chains)
    chains = start_sampler(algorithm.sampler, target, starts, seeds.tolist(), budget)
    kept, count, thin, warm_up, spent = list[np.ndarray](), 0, 1, chains.spent, chains.spent
    with progress_bar(f"Sampling with {algorithm.label}", budget, shown=True) as advance:
        while (before := chains.spent.max()) < budget:
            block = chains.advance(chains.room, 1, budget)
            for row in np.flatnonzero(((block.spent <= budget) & (block.weights > 0)).all(axis=1)):
                count, spent = count + 1, block.spent[row]
                if count > burn_in and (count - burn_in) % thin == 0:
                    kept.append(block.points[row].copy())
                if len(kept) == _MOST_DRAWS:
                    kept, thin = kept[1::2], 2 * thin
            advance(min(chains.spent.max(), budget) - before)
    if len(kept) < LEAST_DRAWS:
        raise UnsupportedError(
            f"A chain of {algorithm.name} gave {len(kept)} draws after the burn-in within {budget:,} oracle "
            "calls. Raise `steps`, which for a whole sampler is that budget."
        )
    values, iteration = (
        wrap(np.stack(kept, axis=1), target.period),
        burn_in + thin * np.arange(1, len(kept) + 1),
    )
    lost = ~np.isfinite(values).all(axis=2)
    stuck = (values[:, len(kept) // 2 :] == values[:, -1:]).all(axis=(1, 2))
    draws = Draws(
        values,
        np.repeat(settings.seeds, settings.chains),
        iteration,
        np.full(len(kept), 1 / len(kept)),
        np.where(lost.any(axis=1), iteration[lost.argmax(axis=1)], -1),
        stuck,
    )
    facts = {
        "precondition": False,
        "steps": count,
        "burn_in": burn_in,
        "thin": thin,
        "control": algorithm.control,
    }
    return draws, facts | {"oracle_calls": (spent - warm_up).sum(), "pilot_oracle_calls": warm_up.sum()}
