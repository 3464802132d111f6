"""Time whole commands and Python programs in new processes: first with empty caches, then with full ones.

Usage: python scripts/benchmark/commands.py [WORD ...], where the words pick rows.
The caches hold compiled code and references. Every run has a new folder, so it computes all its cells.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tables import write_table
from timing import compare, duration

OWN = "--config-dir my_conf"
SMALL = (
    "run target=double_well algorithm=tamed_sgula step_sizes=0.01 chains=64 steps=2000",
    "anneal target=double_well_l1 algorithm=mala",
)
"""These are mostly fixed cost, so they are repeated."""
REFUSED = ("run target=doble_well",)
WORK = (
    *("--help", "list", *REFUSED, *SMALL),
    "run target=diabetes_lasso",
    f"run target=quartic algorithm=aboba step_sizes=0.01 {OWN}",
    f"run target=groups {OWN}",
    "run target=deblurring target.side=32 calls=2000",
    "score draws.npy target=gaussian",
    "anneal target=many_well algorithm=mala",
    f"check algorithm=aboba {OWN}",
    "verify ula_w2_pedrotti_whalley",
    f"study friction {OWN}",
    "lb.exact_law(lb.load_target('double_well'), lb.load_algorithm('tamed_sgula'), 0.01).wasserstein()",
    "lb.measure('w2', targets=['log_cosh'], algorithms=['ula', 'heun'], grid={'h': [0.05, 0.1], 'k': [50]})",
)


def process(arguments: list[str], caches: str, status: int = 0) -> Callable[[], None]:
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": caches, "LANGEVIN_BENCH_REFERENCES": caches}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode, as JAX does.
    draws = np.random.default_rng(0).normal(size=(4, 1000, 10)) / np.sqrt(np.arange(1, 11))

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            np.save(f"{folder}/draws.npy", draws)
            shutil.copytree(Path(__file__).with_name("my_conf"), f"{folder}/my_conf")
            done = subprocess.run(
                [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True
            )
        if done.returncode != status:
            raise RuntimeError(f"{arguments} ended with {done.returncode}: {done.stderr.decode()}")

    return run


def rows(works: list[str]) -> list[list[str]]:
    """`import jax` runs in turn with the small commands, and is the unit for all."""
    with tempfile.TemporaryDirectory() as caches:

        def call(work: str) -> Callable[[], None]:
            is_python = work.startswith("lb.")
            arguments = (
                ["-c", f"import langevin_bench as lb; {work}"]
                if is_python
                else ["-m", "langevin_bench", *work.split()]
            )
            return process(arguments, tempfile.mkdtemp(dir=caches), 2 if work in REFUSED else 0)

        small = {work: call(work) for work in works if work in SMALL}
        times = compare({"import jax": process(["-c", "import jax"], caches), **small}, repeats=7)
        for work in works:
            if work not in SMALL:
                times |= compare({work: call(work)}, repeats=1)
    unit = times["import jax"].warm
    return [
        [
            f"`{work}`",
            duration(times[work].first),
            duration(times[work].warm),
            f"{times[work].warm / unit:.1f}",
        ]
        for work in ("import jax", *works)
    ]


if __name__ == "__main__":
    chosen = [work for work in WORK if all(word in work for word in sys.argv[1:])]
    header = ["Command", "Cold", "With full caches", "In units of `import jax`"]
    write_table(None if sys.argv[1:] else "commands", header, rows(chosen), ["jax"])
