"""Compute the cells that the cache lacks, and hand a study's cells to DVC as one file."""

import contextlib
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from stages.analyze import prepare_tables
from stages.work import (
    ORIGINAL_CELLS,
    SAMPLES,
    Files,
    add_cells,
    cell_folder,
    prepared_or,
    stored_plan,
    write_archive,
)

if TYPE_CHECKING:
    from langevin_bench.pipeline.cache import CellCache
    from langevin_bench.pipeline.cell import Cell


def main(study: str) -> None:
    cells = prepared_or(lambda: _computed(study), [study, stored_plan(f"{study}/sample")], {})
    write_archive(samples := SAMPLES / f"{study}.zip", cells)
    add_cells(samples, ORIGINAL_CELLS)  # If this is a copy, the original project gains them too.


def keep_references_with_cells() -> None:
    """So that `reset` forgets them too. Workers that start later inherit this."""
    os.environ["LANGEVIN_BENCH_REFERENCES"] = str(cell_folder().resolve() / "references")


def open_cache() -> "CellCache":
    from langevin_bench.pipeline.cache import CellCache

    return CellCache(cell_folder())


def stored(cells: Iterable["Cell"], cache: "CellCache") -> Files:
    return {path.name: path.read_bytes() for path in map(cache.path, cells)}


def _computed(study: str) -> Files:
    from langevin_bench.pipeline.executor import compute_missing
    from stages.params import read_params
    from stages.planning import plan_study, planner_of

    keep_references_with_cells()
    cache, params = open_cache(), read_params()
    # Planned again, so that after an edit in mid-run DVC still records what was computed.
    cells = plan_study(study, planner_of(params)).cells
    computed = compute_missing(cells, cache, study, params.chosen_executor())
    print(f"{study}: computed {len(computed)} of {len(cells)} cells")
    files = stored(cells, cache)
    # Loading JAX again would take longer than the analysis. If that fails, its own stage will say why.
    with contextlib.suppress(Exception):
        prepare_tables(study, stored_plan(f"{study}/analyze"), files)
    return files
