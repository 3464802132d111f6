"""Do the work of `sample`, `analyze` and `figures` ahead of them, for every study whose cells have changed.

DVC runs one stage at a time, each in a new process. Here one pool of workers serves all studies, so code is
loaded and compiled once, and no core waits for the end of a study. The later stages are right without this:
they take only what was made from their own inputs, and do and report whatever failed here.
"""

import functools
import shutil
import zipfile
from typing import TYPE_CHECKING

from langevin_bench.io.files import write_atomically
from stages.analyze import prepare_tables
from stages.figures import prepare_figures
from stages.sample import keep_references_with_cells, open_cache, stored
from stages.work import PREPARED, SAMPLES, WORK, prepare, stored_plan

if TYPE_CHECKING:
    from langevin_bench.pipeline.cell import Cell
    from langevin_bench.pipeline.workers import WorkerPool


def main() -> None:
    shutil.rmtree(PREPARED, ignore_errors=True)
    if studies := [study for study in stored_plan("gallery")["studies"] if not _is_sampled(study)]:
        _work_ahead(studies)
    write_atomically(WORK / "batched", b"This is not in git, so that a fresh clone runs `batch`.\n")


def _is_sampled(study: str) -> bool:
    try:
        with zipfile.ZipFile(SAMPLES / f"{study}.zip") as archive:
            keys = sorted(name.partition(".")[0] for name in archive.namelist())
    except (FileNotFoundError, zipfile.BadZipFile):
        return False
    return keys == stored_plan(f"{study}/sample")["cells"]


def _work_ahead(studies: list[str]) -> None:
    from langevin_bench.pipeline.workers import WorkerPool
    from stages.params import read_params

    if (executor := read_params().chosen_executor()).cluster or not executor.processes:
        return
    keep_references_with_cells()
    with WorkerPool(executor.workers) as pool:
        found = sorted(pool.results([functools.partial(_cells_of, study) for study in studies]))
        planned = {studies[index]: cells for index, cells in found if not isinstance(cells, Exception)}
        # The largest go first, so that no worker is left alone with one at the end.
        whole = sorted(_compute(pool, planned), key=lambda study: -len(planned[study]))
        list(pool.results([functools.partial(_finish, study, planned[study]) for study in whole]))


def _cells_of(study: str) -> list["Cell"]:
    from stages.params import read_params
    from stages.planning import plan_study, planner_of

    return plan_study(study, planner_of(read_params())).cells


def _compute(pool: "WorkerPool", planned: dict[str, list["Cell"]]) -> list[str]:
    """Returns the studies that now have all their cells."""
    from langevin_bench.core.progress import progress_bar
    from langevin_bench.pipeline.executor import compute_in, missing_from

    cache = open_cache()
    wanted = {study: missing_from(cache, cells) for study, cells in planned.items()}
    missing = missing_from(cache, (cell for cells in wanted.values() for cell in cells))
    with progress_bar("cells", len(missing), shown=True) as advance:
        compute_in(pool, missing, cache, advance)
    whole = [study for study, cells in wanted.items() if not missing_from(cache, cells)]
    for study in whole:
        print(f"{study}: computed {len(wanted[study])} of {len(planned[study])} cells")
    return whole


def _finish(study: str, cells: list["Cell"]) -> None:
    files = stored(cells, open_cache())
    prepare([study, stored_plan(f"{study}/sample")], {}, files)
    tables = prepare_tables(study, stored_plan(f"{study}/analyze"), files)
    prepare_figures(study, stored_plan(f"{study}/figures"), tables)
