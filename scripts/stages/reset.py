"""Forget every cell, so that `dvc repro --force` really recomputes."""

import shutil

from langevin_bench.io.files import write_atomically
from stages.work import CELLS, PREPARED, SAMPLES, WORK


def main() -> None:
    for folder in (CELLS, SAMPLES, PREPARED):
        shutil.rmtree(folder, ignore_errors=True)
    CELLS.mkdir(parents=True, exist_ok=True)
    write_atomically(WORK / "start" / "stamp", b"The cell cache was emptied when this file was written.\n")
