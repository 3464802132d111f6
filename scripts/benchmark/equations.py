"""Steps written as equations, beside the same steps written by hand against `lb.Integrator`.

python scripts/benchmark/equations.py
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from tables import write_table
from timing import duration

import langevin_bench as lb
from langevin_bench.kernels import Algorithm, Kernel, Move, Noise

CASES = (("gaussian_l1", {"dim": 100}, 0.01), ("double_well", {"dim": 2}, 0.01), ("breast_cancer", {}, 1e-4))
CHAINS, REPEATS, COORDINATE_STEPS = 512, 5, 2e7


class ProxBeforeNoise(lb.GaussianStep):
    takes_prox = True

    def mean(self, kernel: Kernel, x: Array, drift: Array) -> Array:
        return kernel.energy.prox(x - kernel.h * drift, kernel.h)


class LeimkuhlerMatthews(lb.Integrator):
    def start(self, kernel: Kernel, x: Array, noise: Noise) -> Array:
        return noise.normal[0]

    def step(self, kernel: Kernel, x: Array, memory: Array, noise: Noise) -> Move:
        drift, fresh = kernel.drift(x), noise.normal[0]
        return Move(x - kernel.h * drift + kernel.sd * (memory + fresh) / 2, drift, fresh)


class RandomizedMidpoint(lb.Integrator):
    normals, uniforms, gradients = 2, 1, 2

    def step(self, kernel: Kernel, x: Array, memory: None, noise: Noise) -> Move:
        share = noise.uniform[0].astype(x.dtype)
        early = kernel.sd * jnp.sqrt(share) * noise.normal[0]
        late = kernel.sd * jnp.sqrt(1 - share) * noise.normal[1]
        drift = kernel.drift(x - share * kernel.h * kernel.drift(x) + early)
        return Move(x - kernel.h * drift + early + late, drift)


class BAOAB(lb.Integrator):
    """A step's closing half kick is merged with the next one's opening half, so it needs no cache."""

    def start(self, kernel: Kernel, x: Array, noise: Noise) -> Array:
        return noise.normal[0] + kernel.sd / 2 * kernel.drift(x)

    def step(self, kernel: Kernel, x: Array, memory: Array, noise: Noise) -> Move:
        drift, damping = kernel.drift(x), kernel.params["friction"] * kernel.sd
        kicked = memory - kernel.sd * drift
        refreshed = jnp.exp(-damping) * kicked + jnp.sqrt(-jnp.expm1(-2 * damping)) * noise.normal[0]
        return Move(x + kernel.sd / 2 * (kicked + refreshed), drift, refreshed)


BY_HAND = {
    "ula": lb.GaussianStep(),
    "mala": lb.GaussianStep(),
    "prox_mala": ProxBeforeNoise(),
    "leimkuhler_matthews": LeimkuhlerMatthews(),
    "randomized_midpoint": RandomizedMidpoint(),
    "baoab": BAOAB(),
}


def rows() -> Iterator[list[str]]:
    """The least CPU time of several runs in turn, which other work on the machine disturbs least."""
    for target_name, keys, h in CASES:
        target = lb.load_target(target_name, **keys)
        steps = int(COORDINATE_STEPS / (CHAINS * target.dim * (20 if target.model else 1)))

        def timed(algorithm: Algorithm, target: Any = target, h: float = h, steps: int = steps) -> tuple:
            start = time.process_time()
            run = lb.sample(
                target, algorithm, step_sizes=h, chains=CHAINS, steps=steps, start=0.1, progress=False
            )
            return time.process_time() - start, run.final

        for name, integrator in BY_HAND.items():
            equations = lb.load_algorithm(name)
            pair = equations, replace(equations, scheme=replace(equations.scheme, integrator=integrator))
            gap = np.median(np.abs(np.subtract(*(timed(each)[1] for each in pair))))
            ours, theirs = np.min([[timed(each)[0] for each in pair] for _ in range(REPEATS)], axis=0)
            times = [duration(each / (CHAINS * steps)) for each in (ours, theirs)]
            yield [f"{target_name}, d = {target.dim}", name, *times, f"{ours / theirs:.2f}", f"{gap:.0e}"]


if __name__ == "__main__":
    header = ["Target", "Step", "Equations, a step", "By hand", "Ratio", "Median gap in x"]
    write_table("equations", header, rows(), ["jax"])
