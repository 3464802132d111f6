"""NUTS and MCLMC run directly with BlackJAX, beside their entries in the leaderboard.

The direct runs share nothing with the leaderboard but the warm-ups' lengths and the list of test functions:
they have JAX's own keys, BlackJAX's own counts of steps, and the Gaussian's exact moments.
"""

from collections.abc import Iterator
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.util import run_inference_algorithm
from tables import write_table

import langevin_bench as lb
from langevin_bench.studies.leaderboard.baselines import MCLMC_WARM_UP, NUTS_WARM_UP

DIM, CONDITION, CHAINS, CALLS = 10, 100, 32, 20_000
PRECISIONS = np.linspace(1, CONDITION, DIM)


def log_density(x: jax.Array) -> jax.Array:
    return -jnp.sum(PRECISIONS * x**2) / 2


def nuts(start: jax.Array, first: jax.Array, second: jax.Array) -> tuple[Any, Any]:
    """Its draws, and the calls up to each."""
    (state, tuned), warm_up = blackjax.window_adaptation(blackjax.nuts, log_density).run(
        first, start, NUTS_WARM_UP
    )
    kernel = blackjax.nuts(log_density, **tuned)
    _, (states, info) = run_inference_algorithm(second, kernel, CALLS // 4, initial_state=state)
    return states.position, 1 + warm_up.info.num_integration_steps.sum() + info.num_integration_steps.cumsum()


def mclmc(start: jax.Array, first: jax.Array, second: jax.Array) -> tuple[Any, Any]:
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


def direct(sampler: Any) -> tuple[float, float, float]:
    """The calls until the median error stays under 0.01, with a 95% interval from resampling the chains."""
    rng, grid, run, curves = np.random.default_rng(0), np.arange(100, CALLS + 1, 50), jax.jit(sampler), []
    for seed in range(CHAINS):
        draws, calls = run(rng.uniform(-2, 2, DIM), *jax.random.split(jax.random.key(seed)))
        z = np.asarray(draws) * PRECISIONS**0.5
        f = np.column_stack([z, (z**2 - 1) / 2**0.5, (np.sum(z**2, axis=1) - DIM) / (2 * DIM) ** 0.5])
        errors = np.max((f.cumsum(axis=0) / np.arange(1, len(f) + 1)[:, None]) ** 2, axis=1)
        curves.append(np.interp(grid, calls, errors, left=np.inf))

    def crossing(chains: np.ndarray) -> float:
        return float(grid[np.median(np.array(curves)[chains], axis=0) >= 0.01].max() + 50)

    again = [crossing(rng.integers(CHAINS, size=CHAINS)) for _ in range(1000)]
    return crossing(np.arange(CHAINS)), *np.quantile(again, [0.025, 0.975])


def rows() -> Iterator[list[str]]:
    target = {"name": "gaussian", "dim": DIM, "params": {"condition": CONDITION}}
    # That budget has 32 repeats, and doubles the calls.
    board = lb.study(
        "leaderboard", targets=[target], algorithms=[], calls=CALLS // 2, budget="large", cache=False
    )
    table = board.tables["leaderboard"].query("not overall").set_index("algorithm")
    for sampler in (nuts, mclmc):
        row = table.loc[f"yardstick/{sampler.__name__}"]
        with jax.enable_x64(True):
            results = direct(sampler), (row.calls_to_low_error, row.calls_low, row.calls_high)
        yield [row.algorithm_label, *("{:,.0f} ({:,.0f} to {:,.0f})".format(*each) for each in results)]


if __name__ == "__main__":
    header = [
        f"Calls to a low error: Gaussian, d = {DIM}, {CHAINS} chains",
        "Run directly",
        "In the leaderboard",
    ]
    write_table("baselines", header, rows(), ["jax", "blackjax"])
