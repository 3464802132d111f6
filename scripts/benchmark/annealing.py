"""Annealing with resampling beside BlackJAX's tempered SMC, with the same MALA moves, levels and steps."""

import argparse
import itertools
from collections.abc import Callable, Iterator

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from tables import write_table
from timing import compare, duration

import langevin_bench as lb
from langevin_bench.annealing import Plan

# Particles, levels and moves.
CASES = {"many_well": (2048, 64, 10), "double_well_l1": (8192, 32, 10)}


def blackjax_smc(target: lb.Target, plan: Plan, particles: int) -> Callable[[int], float]:
    """log Z for a seed, from one compiled scan over the levels. BlackJAX resamples at every level."""

    def log_start(x: jax.Array) -> jax.Array:
        return -jnp.sum(x**2) / 2 - target.dim * jnp.log(2 * jnp.pi) / 2

    kernel = blackjax.smc.tempered.build_kernel(
        log_start,
        lambda x: -target.energy.value(x) - log_start(x),
        blackjax.mala.build_kernel(),
        blackjax.mala.init,
        blackjax.smc.resampling.systematic,
    )
    # It moves at the level that it is leaving, so each level takes the step tuned for the one before.
    steps = np.append(plan.step_sizes[0], plan.step_sizes[:-1])

    def level(state: object, inputs: tuple) -> tuple:
        key, beta, h = inputs
        state, info = kernel(key, state, plan.moves, beta, {"step_size": h[None]})
        return state, info.log_likelihood_increment

    @jax.jit
    def run(seed: int) -> jax.Array:
        keys = jax.random.split(jax.random.key(seed), plan.levels + 1)
        state = blackjax.smc.tempered.init(jax.random.normal(keys[0], (particles, target.dim)))
        return jax.lax.scan(level, state, (keys[1:], plan.betas[1:], steps))[1].sum()

    return lambda seed: float(run(seed))


def rows(name: str, repeats: int) -> Iterator[list[str]]:
    particles, levels, moves = CASES[name]
    target, mala = lb.load_target(name), lb.load_algorithm("mala")
    truth = lb.reference(target, size=2).log_z.value
    plan = lb.anneal(target, mala, levels=levels, moves=moves, particles=1024, reference=False).plan
    settings = {"step_size": plan.step_sizes, "moves": moves, "particles": particles, "reference": False}

    def ours(threshold: float) -> Callable[[int], float]:
        return lambda seed: (
            lb.anneal(
                target, mala, plan.betas, resample=threshold, seed=seed, progress=False, **settings
            ).log_z.value
        )

    samplers = {
        "BlackJAX, every level": blackjax_smc(target, plan, particles),
        "Ours, every level": ours(1.0),
        "Ours, at ESS < N/2": ours(0.5),
    }
    errors: dict[str, list[float]] = {label: [] for label in samplers}

    def next_seed(label: str) -> Callable[[], None]:
        seeds = itertools.count()
        return lambda: errors[label].append(samplers[label](next(seeds)) - truth)

    timings = compare({label: next_seed(label) for label in samplers}, repeats)
    peer = timings["BlackJAX, every level"].warm
    for label, timing in timings.items():
        rmse = np.sqrt(np.mean(np.square(errors[label])))
        yield [
            f"`{name}`, {particles:,} x {levels} x {moves}",
            label,
            duration(timing.warm),
            f"{peer / timing.warm:.1f}x",
            f"{rmse:.2g} ± {rmse / np.sqrt(2 * len(errors[label])):.1g}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=30, help="timed runs, each with a new seed")
    arguments = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    header = [
        "Particles x levels x moves",
        "Resampling",
        "Time, compiled",
        "Speed-up",
        "RMS error of log Z",
    ]
    table = (row for name in arguments.targets for row in rows(name, arguments.repeats))
    write_table("annealing" if arguments.targets == list(CASES) else None, header, table, ["jax", "blackjax"])


if __name__ == "__main__":
    main()
