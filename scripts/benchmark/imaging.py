"""A MYULA step on 256 x 256 total-variation deblurring, beside deepinv's.

    python scripts/benchmark/imaging.py PYTHON

PYTHON belongs to an environment with deepinv. Both sides have the same posterior, step and precision. Each
prox is measured against a converged one, and deepinv gets the settings that reach our error in the fewest
iterations, and the quickest way to use the cores.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from tables import gain, write_table
from timing import duration

import langevin_bench as lb
from langevin_bench.core.precision import in_float64

# The precision of the state, that of the normals, and the smoothing in units of 1 / L_f.
CASES = [
    ("float64", "float64", 1),
    ("float64", "float32", 1),
    ("float32", "float32", 1),
    ("float64", "float32", 10),
]
OUR_STEPS, PEER_STEPS, REPEATS = 500, 25, 3
# For each number of chains: Python threads, chains in a batch, and torch's threads.
PEER_LAYOUTS = {1: [(1, 1, 1), (1, 1, 2)], 2: [(1, 2, 2), (2, 1, 1)]}
CONVERGED, SAME_DRIFT = 1e-5, 1e-3


@jax.jit
def _prox(penalty: Any, x: np.ndarray, scale: float) -> tuple:
    return penalty.prox(x, scale), penalty.certify_prox(x, scale)


@in_float64
def _describe(target: Any, states: np.ndarray, h: float, smoothing: float, dtype: str, path: Path) -> float:
    """Write the problem for the peer, and return the error of our prox, as a share of its threshold."""
    prior, likelihood, x = target.prior, target.likelihood, states[1]
    exact, certificate = _prox(replace(prior, tolerance=CONVERGED, iterations=10**5), x, smoothing)
    assert certificate.error <= CONVERGED
    threshold, drift = (
        smoothing * prior.weight,
        likelihood.gradient(jax.numpy.asarray(x)) + (x - exact) / smoothing,
    )
    images = {"observation": target.observation, "before": states[0], "x": x, "exact": exact, "drift": drift}
    np.savez(
        path,
        kernel=np.outer(likelihood.taps, likelihood.taps),
        numbers=[h, smoothing, threshold, likelihood.noise],
        **{name: np.reshape(image, likelihood.shape) for name, image in images.items()},
    )
    return float(np.sqrt(np.mean((_prox(prior, x.astype(dtype), smoothing)[0] - exact) ** 2)) / threshold)


def _rows(ask: Callable[..., Any], path: Path, clock: str) -> Iterator[list[str]]:
    target = lb.load_target("deblurring", image={"boundary": "periodic"})
    unit = target.likelihood.noise**2
    skrock = lb.load_algorithm("skrock", stages=15, smoothing=unit)
    start = lb.sample(target, skrock, step_sizes=100 * unit, chains=1, steps=80, progress=False).final.ravel()
    for dtype, noise, multiple in CASES:
        smoothing, h = multiple * unit, unit / (1 + 1 / multiple)
        myula = lb.load_algorithm("myula", smoothing=smoothing)

        def sample(
            chains: int, steps: int, start: np.ndarray, case: tuple = (myula, h, dtype, noise)
        ) -> tuple:
            settings = dict(zip(("step_sizes", "dtype", "noise"), case[1:], strict=True))
            began = getattr(time, clock)()
            run = lb.sample(
                target, case[0], chains=chains, steps=steps, start=start, progress=False, **settings
            )
            return getattr(time, clock)() - began, run.final[0, 0, 0].astype(float)

        before = sample(1, OUR_STEPS, start)[1]
        states = np.array([before, sample(1, 1, before)[1]])
        error = _describe(target, states, h, smoothing, dtype, path)
        ask("load", str(path), dtype, noise)
        best = ask("tune", error)
        assert (apart := ask("drift_error")) < SAME_DRIFT, f"The two drifts differ by {apart:.2g}."
        for chains, layouts in PEER_LAYOUTS.items() if clock == "perf_counter" else [(1, [(1, 1, 1)])]:
            times = [
                [sample(chains, OUR_STEPS, states[1])[0] / OUR_STEPS]
                + [ask("run", PEER_STEPS, *layout, clock) / PEER_STEPS for layout in layouts]
                for _ in range(REPEATS)
            ]
            ours, *theirs = (statistics.median(column) / chains for column in zip(*times, strict=True))
            yield [
                *(dtype, noise, f"{multiple} / L_f", chains),
                *(f"{error:.2g}", f"{best['error']:.2g}", best["iterations"]),
                *(duration(ours), duration(min(theirs)), f"{min(theirs) / ours:.1f}x"),
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python of an environment with deepinv")
    parser.add_argument("--cpu-time", action="store_true", help="one chain on one thread, for a busy machine")
    arguments = parser.parse_args()
    command = [arguments.python, "-I", Path(__file__).with_name("imaging_deepinv.py")]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
        tempfile.TemporaryDirectory() as folder,
    ):

        def ask(*request: Any) -> Any:
            print(json.dumps(request), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        versions = json.loads(peer.stdout.readline())

        def summary(rows: list[dict[str, str]]) -> str:
            gains = [gain(row["Gain"]) for row in rows]
            clock = "In CPU time on one thread" if arguments.cpu_time else "On two cores"
            return f"{clock}, a MYULA step is {min(gains)} to {max(gains)} times as fast as in {versions}."

        header = ["State", "Normals", "Smoothing", "Chains", "Our prox's error", "deepinv's error"]
        header += ["deepinv's iterations", "Our step", "deepinv's step", "Gain"]
        rows = _rows(
            ask, Path(folder, "problem.npz"), "process_time" if arguments.cpu_time else "perf_counter"
        )
        write_table("imaging", header, rows, ["jax"], summary)


if __name__ == "__main__":
    main()
