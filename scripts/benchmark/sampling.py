"""Time `lb.sample` beside BlackJAX, on the same chains, steps and float64 state.

Usage: python scripts/benchmark/sampling.py [WORD ...], where the words pick the rows that contain them all.
"""

import sys
from dataclasses import dataclass

import blackjax_chains
import jax
import jax.numpy as jnp
import numpy as np
from timing import compare, print_table

import langevin_bench as lb

LASSO = "sparse_regression"


@dataclass(frozen=True)
class Row:
    algorithm: str
    target: str
    dim: int
    step_sizes: int
    chains: int
    steps: int

    def __str__(self) -> str:
        return f"{self.algorithm}, {self.target}, d={self.dim}, {self.step_sizes}h x {self.chains}"


PROXIMAL = ("myula", "prox_gradient", "psgla", "prox_mala", "skrock")
ROWS = [
    Row("ula", "double_well", 1, 1, 8192, 2000),
    Row("ula", "double_well", 100, 1, 1024, 400),
    Row("ula", LASSO, 300, 1, 512, 200),
    Row("ula", "double_well", 1, 8, 1024, 2000),
    Row("ula", "double_well", 100, 8, 128, 400),
    Row("ula", LASSO, 300, 8, 64, 200),
    Row("mala", "double_well", 1, 1, 8192, 1000),
    Row("mala", "double_well", 100, 1, 1024, 400),
    Row("ula", "double_well", 1, 1, 4, 500_000),
    Row("tamed_sgula", "double_well", 3, 1, 3000, 1000),
    Row("tamed_sgula", "ginzburg_landau", 1000, 3, 24, 300),
    *(Row(name, "gaussian_l1", 1, 1, 8192, 1000) for name in PROXIMAL),
    *(Row(name, "gaussian_l1", 100, 1, 1024, 200) for name in PROXIMAL),
    *(Row(name, LASSO, 300, 1, 512, 40 if name == "skrock" else 150) for name in PROXIMAL),
]


def matrix_product(size: int = 1024):
    """A contender that measures the machine: a large square float64 product under XLA, and its flops."""
    matrix, product = jnp.asarray(np.random.default_rng(0).normal(size=(size, size))), jax.jit(jnp.matmul)
    return lambda: [product(matrix, matrix).block_until_ready() for _ in range(4)], 8 * size**3


def measure(row: Row) -> list[str]:
    resizable = row.target not in (LASSO, "ginzburg_landau")
    target = lb.load_target(row.target, **({"dim": row.dim} if resizable else {}))
    algorithm = lb.load_algorithm(row.algorithm)
    step_sizes = (1e-6 if row.target == LASSO else 0.004) * np.linspace(1, 2, row.step_sizes)
    starts = np.zeros((row.chains, row.dim))
    settings = {"step_sizes": step_sizes, "chains": row.chains, "steps": row.steps, "start": starts}
    peers = {"documented": blackjax_chains.as_documented, "best": blackjax_chains.at_its_best}
    compiled = {name: build(row.algorithm, row.steps) for name, build in peers.items()}
    arguments = jax.device_put((target.energy, step_sizes, starts))
    product, product_flops = matrix_product()
    times = compare(
        {
            "ours": lambda: lb.sample(target, algorithm, progress=False, **settings).final,
            "float64": lambda: (
                lb.sample(target, algorithm, progress=False, noise="float64", **settings).final
            ),
            **{name: lambda run=run: np.asarray(run(*arguments)) for name, run in compiled.items()},
            **({"product": product} if row.target == LASSO else {}),
        },
        repeats=3,
    )
    require_same_law([times[name].result for name in ("ours", "float64", *peers)])
    work, ours = row.step_sizes * row.chains * row.dim * row.steps, times["ours"].warm
    share = ""
    if "product" in times:
        flops = 4 * len(target.energy.smooth.design) * work * algorithm.scheme.gradients
        share = f"{flops / ours / (product_flops / times['product'].warm):.0%}"
    return [
        str(row),
        *(f"{times[name].warm / work * 1e9:.2f}" for name in ("ours", "float64", *peers)),
        *(f"{times[name].warm / ours:.1f}x" for name in peers),
        share,
        " / ".join(f"{max(times[name].first - times[name].warm, 0):.1f}" for name in ("ours", "documented")),
    ]


def require_same_law(finals: list[np.ndarray]) -> None:
    """A timing means nothing unless every contender ran the same chain."""
    squares = [(final[0] ** 2).mean(axis=-1) for final in finals]
    for other in squares[1:]:
        error = np.sqrt((squares[0].var() + other.var()) / len(other))
        if not abs(other.mean() - squares[0].mean()) <= 6 * error:
            raise RuntimeError(f"The contenders disagree: E x^2 is {squares[0].mean()} and {other.mean()}.")


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    header = [
        "Algorithm, target, step sizes x chains",
        "Ours",
        "Ours, float64 noise",
        "BlackJAX as documented",
    ]
    header += ["BlackJAX at its best", "Gain on documented", "Gain on best", "Share of product rate"]
    chosen = [row for row in ROWS if all(word in f" {row}" for word in sys.argv[1:])]
    print("Times are in ns per coordinate step.\n")
    print_table([*header, "Compile (s): ours / BlackJAX"], map(measure, chosen), ["jax", "blackjax"])
