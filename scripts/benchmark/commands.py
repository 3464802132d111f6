"""Time whole commands in new processes: first with no compiled code in the cache, then with it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
from tables import write_table
from timing import compare, duration

IMPORTS = "import langevin_bench.diagnosis.run, langevin_bench.diagnosis.run_figure"
COMMANDS = {
    "--help": 0,
    "list": 0,
    "run target=doble_well": 2,
    "run target=double_well algorithm=ula stepsizes=0.1": 2,
    "run target=double_well algorithm=tamed_sgula step_sizes=0.01 chains=64 steps=2000": 0,
    "run target=double_well_l1 algorithm=ula,tamed_sgula step_sizes=[0.01,0.05]": 0,
    "run target=diabetes_lasso": 0,
    "score draws.npy target=gaussian": 0,
    "anneal target=double_well_l1 algorithm=mala": 0,
    "anneal target=many_well algorithm=mala": 0,
    "check algorithm=tamed_sgula": 0,
    "verify ula_w2_pedrotti_whalley": 0,
}


def timed(label: str, arguments: list[str], status: int = 0) -> list[str]:
    with tempfile.TemporaryDirectory() as compiled:

        def run() -> None:
            with tempfile.TemporaryDirectory() as folder:
                draws = np.random.default_rng(0).normal(size=(4, 1000, 10)) / np.sqrt(np.arange(1, 11))
                np.save(f"{folder}/draws.npy", draws)
                environment = {**os.environ, "JAX_COMPILATION_CACHE_DIR": compiled}
                done = subprocess.run(
                    [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True
                )
            if done.returncode != status:
                raise RuntimeError(f"{label} ended with {done.returncode}: {done.stderr.decode()}")

        timing = compare({label: run}, repeats=1)[label]
    return [label, duration(timing.first), duration(timing.warm)]


def rows() -> Iterator[list[str]]:
    yield timed("The imports of `run` alone", ["-c", IMPORTS])
    for command, status in COMMANDS.items():
        yield timed(f"`{command}`", ["-m", "langevin_bench", *command.split()], status)


if __name__ == "__main__":
    write_table("commands", ["Command", "Cold", "With compiled code cached"], rows(), ["jax"])
