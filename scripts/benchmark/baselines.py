"""NUTS and MCLMC run directly with BlackJAX, beside their entries in the leaderboard.

The direct runs share nothing with the leaderboard but the warm-ups' lengths. They have JAX's own keys,
BlackJAX's own counts of steps, and moments from quadrature. Their test functions lack the principal axes.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.util import run_inference_algorithm
from tables import write_table

import langevin_bench as lb
from langevin_bench.studies.leaderboard.baselines import MCLMC_WARM_UP, NUTS_WARM_UP

DIM, CHAINS, CALLS = 10, 32, 40_000
PRECISIONS = np.linspace(1, 100, DIM)
Terms = Callable[[Any], Any]
TARGETS: list[tuple[dict[str, Any], Terms]] = [
    ({"name": "gaussian", "condition": 100, "label": "Gaussian"}, lambda x: PRECISIONS * x**2 / 2),
    ({"name": "quartic", "label": "Quartic"}, lambda x: x**4 / 4 + x**2 / 2),
    (
        {"name": "gaussian_l1", "penalty": {"weight": 5}, "label": "Kinked Gaussian"},
        lambda x: x**2 / 2 + 5 * abs(x),
    ),
]
"""Each with the terms of its U, one for each coordinate."""


def nuts(log_density: Any, start: jax.Array, first: jax.Array, second: jax.Array) -> tuple[Any, Any]:
    """Its draws, and the calls up to each."""
    (state, tuned), warm_up = blackjax.window_adaptation(blackjax.nuts, log_density).run(
        first, start, NUTS_WARM_UP
    )
    kernel = blackjax.nuts(log_density, **tuned)
    _, (states, info) = run_inference_algorithm(second, kernel, CALLS // 4, initial_state=state)
    return states.position, 1 + warm_up.info.num_integration_steps.sum() + info.num_integration_steps.cumsum()


def mclmc(log_density: Any, start: jax.Array, first: jax.Array, second: jax.Array) -> tuple[Any, Any]:
    first, fresh = jax.random.split(first)
    state, tuned, steps = blackjax.mclmc_find_L_and_step_size(
        blackjax.mcmc.mclmc.build_kernel(),
        MCLMC_WARM_UP,
        blackjax.mcmc.mclmc.init(start, log_density, fresh),
        first,
        log_density,
    )
    kernel = blackjax.mclmc(log_density, **tuned._asdict())
    _, (states, _) = run_inference_algorithm(second, kernel, CALLS // 2, initial_state=state)
    return states.position, 1 + 2 * (steps + jnp.arange(1, CALLS // 2 + 1))


def standardiser(terms: Terms) -> Callable[[np.ndarray], np.ndarray]:
    """From draws to x, x^2 and U, each with the mean 0 and the variance 1."""
    grid = np.tile(np.linspace(-8, 8, 32_001)[:, None], DIM)
    weights, parts = np.exp(-terms(grid)), np.array([grid, grid**2, terms(grid)])
    mean, square = ((weights * parts**power).sum(axis=1) / weights.sum(axis=0) for power in (1, 2))
    means, variances = (np.append(each[:2], each[2].sum()) for each in (mean, square - mean**2))
    return lambda x: (np.column_stack([x, x**2, terms(x).sum(axis=1)]) - means) / variances**0.5


def direct(sampler: Any, terms: Terms) -> tuple[float, float, float]:
    """The calls until the median error stays under 0.01, with a 95% interval from resampling the chains."""
    rng, grid, curves = np.random.default_rng(0), np.arange(100, CALLS + 1, 50), []
    run, functions = jax.jit(functools.partial(sampler, lambda x: -terms(x).sum())), standardiser(terms)
    for seed in range(CHAINS):
        draws, calls = run(rng.uniform(-2, 2, DIM), *jax.random.split(jax.random.key(seed)))
        f = functions(np.asarray(draws))
        errors = np.max((f.cumsum(axis=0) / np.arange(1, len(f) + 1)[:, None]) ** 2, axis=1)
        curves.append(np.interp(grid, calls, errors, left=np.inf))

    def crossing(chains: np.ndarray) -> float:
        last = grid[np.median(np.array(curves)[chains], axis=0) >= 0.01].max()
        return float(last + 50) if last < CALLS else np.inf

    again = [crossing(rng.integers(CHAINS, size=CHAINS)) for _ in range(1000)]
    return crossing(np.arange(CHAINS)), *np.quantile(again, [0.025, 0.975], method="inverted_cdf")


def shown(calls: float) -> str:
    return f"{calls:,.0f}" if calls <= CALLS else f"over {CALLS:,}"


def rows() -> Iterator[list[str]]:
    for target, terms in TARGETS:
        # That budget has 32 repeats, and doubles the calls.
        settings: dict[str, Any] = {"algorithms": [], "calls": CALLS // 2, "budget": "large", "cache": False}
        board = lb.study("leaderboard", targets=[target | {"dim": DIM}], **settings)
        table = board.tables["leaderboard"].query("not overall").set_index("algorithm")
        for sampler in (nuts, mclmc):
            row = table.loc[f"yardstick/{sampler.__name__}"]
            with jax.enable_x64(True):
                results = direct(sampler, terms), (row.calls_to_low_error, row.calls_low, row.calls_high)
            cells = ("{} ({} to {})".format(*map(shown, each)) for each in results)
            yield [f"{row.algorithm_label}, {target['label']}", *cells]


if __name__ == "__main__":
    header = [f"Calls to a low error: d = {DIM}, {CHAINS} chains", "Run directly", "In the leaderboard"]
    write_table("baselines", header, rows(), ["jax", "blackjax"])
