"""How the time of `lb.sample` grows with ten times the chains, steps, dimension or rows of data."""

from tables import write_table
from timing import compare, duration

import langevin_bench as lb

USUAL = {"chains": 512, "steps": 500, "dim": 30, "rows": 50}


def job(grown: str, factor: int):
    sizes = USUAL | {grown: factor * USUAL[grown]}
    if grown == "rows":
        target = lb.load_target("sparse_regression", dim=2000, rows=sizes["rows"])
        sizes |= {"chains": 64, "steps": 100}
    else:
        target = lb.load_target("quartic", dim=sizes["dim"])
    algorithm, settings = lb.load_algorithm("tamed_mala"), {key: sizes[key] for key in ("chains", "steps")}
    return lambda: lb.sample(target, algorithm, step_sizes=[1e-6], progress=False, **settings)


def row(grown: str) -> list[str]:
    usual, large = compare({"usual": job(grown, 1), "large": job(grown, 10)}, repeats=3).values()
    return [grown, duration(usual.warm), duration(large.warm), f"{large.warm / usual.warm:.1f}x"]


if __name__ == "__main__":
    write_table("scaling", ["Ten times the", "Usual", "Large", "Growth"], map(row, USUAL), ["jax"])
