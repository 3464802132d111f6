"""Time an exact law with its W2 and error: python scripts/benchmark/laws.py"""

import numpy as np
from tables import write_table
from timing import compare, duration

import langevin_bench as lb

MANY = [*np.unique(np.geomspace(1, 1e6, 20).astype(int)).tolist(), np.inf]
CASES = [
    ("gaussian", 1000, "ula", 0.01, [np.inf], None),
    ("double_well", 1, "tamed_sgula", 0.05, [np.inf], None),
    ("double_well", 1, "tamed_sgula", 0.002, [np.inf], None),
    ("double_well", 1, "tamed_sgula", 1e-4, [np.inf], None),
    ("double_well", 1, "tamed_sgula", 0.01, MANY, 3.0),
    ("double_well", 1, "tamed_sgula", 0.01, MANY, 100.0),
    ("double_well", 1, "tsula_smooth", 0.01, [np.inf], None),
    ("double_well", 1, "mala", 0.1, [50], 2.0),
    ("double_well", 1000, "tamed_sgula", 0.001, [np.inf], None),
    ("gaussian_l1", 100, "myula", 0.01, [np.inf], None),
    ("log_cosh", 1, "leimkuhler_matthews", 0.01, [np.inf], None),
    ("log_cosh", 1, "heun", 0.05, [np.inf], None),
    ("log_cosh", 1, "randomized_midpoint", 0.05, [np.inf], None),
    ("double_well_l1", 1, "randomized_midpoint", 0.002, [np.inf], None),
    ("log_cosh", 1, "baoab", 0.02, [np.inf], None),
    ("log_cosh", 1, "obabo", 0.02, [50], 2.0),
    ("double_well_l1", 1, "baoab", 0.0005, [np.inf], None),
    ("double_well_l1", 100, "ubu", 0.02, [np.inf], None),
    ("log_cosh", 1, "replica_exchange", 0.1, [np.inf], None),
    ("mixture_l1", 2, "sgula", 0.05, [np.inf], None),
]


def row(name: str, dim: int, sampler: str, h: float, steps: list[float], start: float | None) -> list[object]:
    target, algorithm = lb.load_target(name, dim=dim), lb.load_algorithm(sampler)

    def measure() -> list[tuple[float, float]]:
        return [law.interval("w2") for law in lb.exact_laws(target, algorithm, h, steps, start)]

    timing = compare({"law": measure}, repeats=3)["law"]
    which = f"{steps[0]}" if len(steps) == 1 else f"{len(steps)} values to 1e6 and inf"
    which += "" if start is None else f", from {start:g}"
    low, high = timing.result[-1]
    w2, error = (low + high) / 2, (high - low) / 2
    times = duration(timing.first), duration(timing.warm)
    return [f"`{name}`", dim, f"`{sampler}`", h, which, f"{w2:.6g}", f"{error:.0e}", *times]


if __name__ == "__main__":
    header = ["Target", "d", "Algorithm", "h", "Steps", "Last W2", "Error", "First call", "Later"]
    write_table("laws", header, (row(*case) for case in CASES), ["jax", "numpy", "scipy"])
