"""Time `lb.reference` on the built-in targets, with probing and compilation included."""

import time

from tables import write_table
from timing import duration

import langevin_bench as lb
from langevin_bench.config.keys import dotted

CASES = [
    *((name, {}, 4096) for name in ("gaussian", "double_well_l1", "many_well")),
    ("double_well", {"dim": 1000}, 4096),
    *((name, {}, 4096) for name in ("neal_bimodal", "funnel", "mixture_l1")),
    ("diabetes_lasso", {}, 20_000),
    *((name, {}, 4096) for name in ("group_lasso", "tv_denoising", "stack_loss")),
    *(("sparse_regression", {"penalty": {"weight": weight}}, 4096) for weight in (1.2, 10, 50)),
    *((name, {}, 4096) for name in ("ginzburg_landau", "breast_cancer")),
]


def row(name: str, settings: dict, size: int) -> list[str]:
    target = lb.load_target(name, **settings)
    start = time.perf_counter()
    found = lb.reference(target, size=size)
    seconds = time.perf_counter() - start
    changed = "".join(f", {key} = {value}" for key, value in dotted(settings))
    return [f"`{name}`{changed}", f"{size:,}", "yes" if found.certified else "no", duration(seconds)]


if __name__ == "__main__":
    lb.reference(lb.load_target("quartic"))  # pays for the imports
    write_table("references", ["Target", "Draws", "Certified", "Time"], (row(*c) for c in CASES), ["jax"])
