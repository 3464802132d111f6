"""The default `run` beside NumPyro's NUTS on real posteriors: the least ESS a second, as whole commands.

    python scripts/benchmark/posteriors.py                        five models of the tables in data/
    python scripts/benchmark/posteriors.py my_conf a b --draws N  the targets a and b of a config folder

Every command starts in a new process with empty caches. `run` also makes a reference, tests its draws against
that, and draws its figures. NUTS has a dense mass matrix, and 4 chains side by side. Each warms up for 500
steps and then makes 2,500 draws, which comes to about the ESS of 10,000 that `run` aims for. It samples the
NumPyro model itself where the target is one, and otherwise the target's U.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from tables import Cells, gain, write_table
from timing import duration

from langevin_bench import metrics

HERE = Path(__file__).resolve().parent
MODELS = HERE / "posterior_models"


def timed(*arguments: object) -> tuple[float, float]:
    """The wall and CPU seconds of a Python command."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache}
        # An installed package has its bytecode, as NumPyro does.
        for name in ("JAX_COMPILATION_CACHE_DIR", "LANGEVIN_BENCH_REFERENCES", "PYTHONDONTWRITEBYTECODE"):
            environment.pop(name, None)
        before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True)
        wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return wall, sum(after[:2]) - sum(before[:2])


def rows(folder: Path, names: list[str], draws: int) -> Iterator[list[object]]:
    for name in names:
        with tempfile.TemporaryDirectory() as out:
            ours = timed(
                "-m", "langevin_bench", "run", f"target={name}", "--config-dir", folder, "--out", out
            )
            run = pd.read_csv(f"{out}/run.csv").iloc[0]
            theirs = timed(HERE / "numpyro_nuts.py", folder, name, draws, f"{out}/nuts.npy")
            chains = np.load(f"{out}/nuts.npy")
        ess, tail = (np.nanmin(estimate(chains)) for estimate in (metrics.ess, metrics.tail_ess))
        gains = [run.ess / ess * theirs[0] / ours[0], run.tail_ess / tail * theirs[0] / ours[0]]
        gains.append(run.ess / ess * theirs[1] / ours[1])
        times = [duration(ours[0]), f"{run.ess:,.0f}", run.verdict, duration(theirs[0]), f"{ess:,.0f}"]
        yield [f"`{name}`", *times, *(f"{ratio:.1f}x" for ratio in gains)]


def summary(cells: list[Cells]) -> str:
    gains = [gain(row["Gain"]) for row in cells]
    return (
        f"The default `run` gives {min(gains):.1f} to {max(gains):.1f} times the least ESS a second of NUTS."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=MODELS)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--draws", type=int, default=2500, help="of each chain of NUTS")
    given = parser.parse_args()
    every = sorted(path.stem for path in given.folder.glob("target/*.yaml"))
    header = ["Posterior", "`run`", "Its ESS", "Verdict", "NUTS", "ESS of NUTS", "Gain"]
    write_table(
        None if sys.argv[1:] else "posteriors",
        [*header, "In tail ESS", "By CPU time"],
        rows(given.folder, given.targets or every, given.draws),
        ["jax", "numpyro"],
        summary,
    )
