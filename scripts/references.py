"""Remake a stored reference: python scripts/references.py breast_cancer."""

import argparse
import shlex
import sys

import numpy as np

import langevin_bench as lb
from langevin_bench.config.target_reference import STORED_DIR
from langevin_bench.core.precision import in_float64
from langevin_bench.references.choose import markov_reference
from langevin_bench.references.stored import store
from langevin_bench.targets.structure import structure


@in_float64
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("--size", type=int, default=32_768)
    parser.add_argument("--step-share", type=float, default=1.0, help="under 1, shortens the steps of NUTS")
    given = parser.parse_args()
    form = structure(lb.load_target(given.target, reference=None))
    found = markov_reference(form, given.size, np.random.default_rng(0), step_share=given.step_share)
    print(found)
    command = shlex.join(["python", "scripts/references.py", *sys.argv[1:]])
    store(STORED_DIR / f"{given.target}.npz", found, form, command)


if __name__ == "__main__":
    main()
