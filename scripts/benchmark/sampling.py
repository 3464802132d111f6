"""Time `lb.sample` beside BlackJAX, on the same chains, steps and float64 state.

Usage: python scripts/benchmark/sampling.py [WORD ...], where the words pick a group or part of a row.
The group `gpu` has rows that fill a GPU, and is left out on a CPU unless it is named.
Only a run of every row on a CPU writes docs/benchmarks/sampling.md.
"""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import geometric_mean

import blackjax_chains
import jax
import jax.numpy as jnp
import numpy as np
from tables import Cells, gain, write_table
from timing import compare

import langevin_bench as lb
from langevin_bench.sampling.device import is_accelerator

LASSO = "sparse_regression"
HEADER = (
    *("Algorithm, target, step sizes x chains", "Ours", "Ours, float64 noise", "BlackJAX as documented"),
    *("BlackJAX at its best", "Gain on documented", "Gain on best", "Share of product rate"),
    *("Our call (ms): whole / of 2 steps", "Compile (s): ours / BlackJAX"),
)
UNROLLS = (4, 16)
CUDA_GRAPHS = {
    "xla_gpu_enable_command_buffer": "FUSION,CUBLAS,CUBLASLT,CUSTOM_CALL,WHILE,CONDITIONAL",
    "xla_gpu_graph_min_graph_size": 1,
}


@dataclass(frozen=True)
class Row:
    algorithm: str
    target: str
    dim: int
    step_sizes: int
    chains: int
    steps: int
    keep: bool = False

    def __str__(self) -> str:
        kept = ", draws kept" if self.keep else ""
        return f"{self.algorithm}, {self.target}, d={self.dim}, {self.step_sizes}h x {self.chains}{kept}"

    def load_target(self):
        if self.target == "python_function":
            return lb.Target(
                self.dim, lambda x: jnp.sum(jnp.logaddexp(x, -2 * x)) + jnp.sum(jnp.diff(x) ** 2)
            )
        target = lb.load_target(self.target)
        return target if target.dim == self.dim else lb.load_target(self.target, dim=self.dim)


PROXIMAL = ("myula", "prox_gradient", "psgla", "prox_mala", "skrock")
OTHERS = (
    *("tamed_sgula", "tamed_coordinatewise", "tamed_split", "tamed_decaying", "tsula_smooth", "tsula_clip"),
    *("leimkuhler_matthews", "randomized_midpoint", "baoab", "tamed_mala", "hmc", "random_walk"),
)
GROUPS = {
    "core": [
        Row("ula", "double_well", 1, 1, 8192, 2000),
        Row("ula", "double_well", 100, 1, 1024, 400),
        Row("ula", LASSO, 300, 1, 512, 200),
        Row("ula", "double_well", 1, 8, 1024, 2000),
        Row("ula", "double_well", 100, 8, 128, 400),
        Row("ula", LASSO, 300, 8, 64, 200),
        Row("mala", "double_well", 1, 1, 8192, 1000),
        Row("mala", "double_well", 100, 1, 1024, 400),
        Row("ula", "double_well", 1, 1, 4, 500_000),
    ],
    "proximal": [
        *(Row(name, "gaussian_l1", 1, 1, 8192, 500) for name in PROXIMAL),
        *(Row(name, "gaussian_l1", 100, 1, 1024, 100) for name in PROXIMAL),
        *(Row(name, LASSO, 300, 1, 512, 40 if name == "skrock" else 150) for name in PROXIMAL),
    ],
    "algorithms": [
        *(Row(name, "quartic", 7, 2, 500, 600) for name in OTHERS),
        Row("tsula_adaptive", "quartic", 7, 2, 100, 200),
        Row("sgld", "diabetes_lasso", 10, 2, 200, 1000),
    ],
    "sizes": [
        Row("tamed_sgula", "double_well", 3, 1, 100_000, 40),
        Row("ula", "quartic", 10_000, 1, 4, 400),
        Row("mala", "gaussian", 10, 1, 4, 50_000),
        Row("ula", "log_cosh", 20, 1, 300, 1000, keep=True),
        Row("mala", "diabetes_lasso", 10, 1, 16, 20_000, keep=True),
        Row("tamed_sgula", "ginzburg_landau", 1000, 3, 24, 150),
        Row("mala", "breast_cancer", 31, 1, 64, 400),
        Row("mala", "python_function", 40, 1, 200, 600),
    ],
    "gpu": [
        Row("ula", "double_well", 1, 1, 2**20, 16_000),
        Row("ula", "double_well", 100, 1, 2**14, 8000),
        Row("ula", "double_well", 100, 8, 2**11, 8000),
        Row("ula", LASSO, 300, 1, 2**13, 2000),
        Row("mala", "double_well", 1, 1, 2**20, 4000),
        Row("mala", "double_well", 100, 1, 2**14, 4000),
        Row("tamed_sgula", "quartic", 7, 1, 2**18, 4000),
        Row("myula", "gaussian_l1", 100, 1, 2**14, 8000),
    ],
}


def matrix_product(size: int = 1024):
    """A contender that measures the machine: a large square float64 product under XLA, and its flops."""
    matrix, product = jnp.asarray(np.random.default_rng(0).normal(size=(size, size))), jax.jit(jnp.matmul)
    return lambda: [product(matrix, matrix).block_until_ready() for _ in range(4)], 8 * size**3


def peers_of(row: Row, arguments) -> dict:
    """BlackJAX's chains. On a GPU, its best is the fastest of both forms, unrolled, in CUDA graphs or not."""
    forms = {"documented": blackjax_chains.as_documented, "best": blackjax_chains.at_its_best}
    peers = {name: build(row.algorithm, row.steps, row.keep) for name, build in forms.items()}
    if not is_accelerator():
        return peers
    with ThreadPoolExecutor() as pool:
        compiling = {("best", 1, False): pool.submit(peers["best"].lower(*arguments).compile)}
        for (name, build), unroll in itertools.product(forms.items(), UNROLLS):
            lowered = build(row.algorithm, row.steps, row.keep, unroll).lower(*arguments)
            for graphs in (False, True):
                compiling[name, unroll, graphs] = pool.submit(
                    lowered.compile, CUDA_GRAPHS if graphs else None
                )
    tuned = {key: future.result() for key, future in compiling.items()}
    times = compare(
        {key: lambda run=run: jax.block_until_ready(run(*arguments)) for key, run in tuned.items()}, 1
    )
    best = min(times, key=lambda key: times[key].fastest)
    print(f"BlackJAX's best (form, unroll, graphs) on {row}: {best}", file=sys.stderr)
    return peers | {"best": tuned[best]}


def measure(row: Row) -> list[str]:
    target, algorithm = row.load_target(), lb.load_algorithm(row.algorithm)
    step_sizes = (0.004 if target.model is None else 0.1 / target.constants["L_f"]) * np.linspace(
        1, 2, row.step_sizes
    )
    starts = np.zeros((row.chains, row.dim))
    settings = {"step_sizes": step_sizes, "chains": row.chains, "steps": row.steps, "start": starts}
    settings["thin"] = 1 if row.keep else None
    arguments = jax.device_put((target.energy, step_sizes, starts))
    peers = peers_of(row, arguments)
    product, product_flops = matrix_product()
    calls = {
        name: lambda run=run: np.asarray(jax.block_until_ready(run(*arguments))[0])
        for name, run in peers.items()
    }
    times = compare(
        {
            "ours": lambda: lb.sample(target, algorithm, progress=False, **settings).final,
            "float64": lambda: (
                lb.sample(target, algorithm, progress=False, noise="float64", **settings).final
            ),
            "fixed": lambda: lb.sample(target, algorithm, progress=False, **settings | {"steps": 2}).final,
            **calls,
            **({"product": product} if row.target == LASSO else {}),
        },
        repeats=9 if row.target == LASSO else 5,
    )
    require_same_law([times[name].result for name in ("ours", "float64", *peers)])
    times["best"] = min((times[name] for name in peers), key=lambda timing: timing.warm)
    work, ours = row.step_sizes * row.chains * row.dim * row.steps, times["ours"].warm
    share = ""
    if "product" in times:
        flops = 4 * len(target.energy.smooth.design) * work * algorithm.cost(target)
        # By medians, a slow spell during the product would flatter us.
        share = f"{flops / times['ours'].fastest / (product_flops / times['product'].fastest):.0%}"
    return [
        str(row),
        *(f"{times[name].warm / work * 1e9:.2f}" for name in ("ours", "float64", *peers)),
        *(f"{times[name].warm / ours:.1f}x" for name in peers),
        share,
        f"{ours * 1e3:.1f} / {times['fixed'].warm * 1e3:.1f}",
        " / ".join(f"{max(times[name].first - times[name].warm, 0):.1f}" for name in ("ours", "documented")),
    ]


def require_same_law(finals: list[np.ndarray]) -> None:
    """A timing means nothing unless every contender ran the same chain."""
    squares = [(final[0] ** 2).mean(axis=-1) for final in finals]
    for other in squares[1:]:
        error = np.sqrt((squares[0].var() + other.var()) / len(other))
        if not abs(other.mean() - squares[0].mean()) <= 6 * error:
            raise RuntimeError(f"The contenders disagree: E x^2 is {squares[0].mean()} and {other.mean()}.")


def summary(rows: list[Cells]) -> str:
    cheap = {str(row) for row in GROUPS["core"] if row.target == "double_well"}
    gains = {row[HEADER[0]]: gain(row["Gain on best"]) for row in rows}
    others = {name: value for name, value in gains.items() if name not in cheap}
    precise = {
        row[HEADER[0]]: float(row["BlackJAX at its best"]) / float(row["Ours, float64 noise"]) for row in rows
    }

    def described(which: str, gains: dict[str, float]) -> str:
        least = min(gains, key=gains.__getitem__)
        mean = geometric_mean(gains.values())
        return f"- {which} ({len(gains)} rows): {mean:.1f}x, and at least {gains[least]:.1f}x ({least})."

    return "\n".join(
        [
            "The geometric mean of the gain on BlackJAX at its best:\n",
            described(
                "ULA and MALA on the double well", {name: gains[name] for name in gains if name in cheap}
            ),
            described("All the others", others),
            described(
                "With float64 noise, at one step size", {k: v for k, v in precise.items() if " 1h " in k}
            ),
            described(
                "With float64 noise, at several", {k: v for k, v in precise.items() if " 1h " not in k}
            ),
        ]
    )


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    chosen = [
        row
        for name, rows in GROUPS.items()
        for row in rows
        if all(word in f"{name} {row}" for word in sys.argv[1:])
        and (name != "gpu" or is_accelerator() or name in sys.argv)
    ]
    print("Times are in ns per coordinate step.\n")
    card = jax.devices()[0].device_kind if is_accelerator() else ""
    table = None if sys.argv[1:] or card else "sampling"
    write_table(table, HEADER, map(measure, chosen), ["jax", "blackjax"], summary, card)
