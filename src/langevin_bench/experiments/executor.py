"""Computing the cells that a cache lacks, and gathering all into tables."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from langevin_bench.errors import CellsFailedError
from langevin_bench.experiments.cache import CellCache
from langevin_bench.experiments.cell import Cell, Tables, join, lead_with
from langevin_bench.progress import progress_bar

# One cell compiles, on a single core, while another runs.
_CELLS_AT_ONCE = 2


def compute_missing(cells: Sequence[Cell], cache: CellCache, label: str) -> list[Cell]:
    """Compute and store each cell that the cache lacks, and return those. A failure stops no other cell."""
    missing = list({cell.key: cell for cell in cells if cache.load(cell) is None}.values())
    failures = {}
    pool = ThreadPoolExecutor(_CELLS_AT_ONCE)
    try:
        with progress_bar(label, len(missing), shown=True) as advance:
            futures = {
                pool.submit(lambda cell: cache.save(cell, cell.compute()), cell): cell for cell in missing
            }
            for future in as_completed(futures):
                if (error := future.exception()) is not None:
                    failures[str(futures[future])] = error
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise CellsFailedError(failures) from next(iter(failures.values()))
    return missing


def gather(cells: Sequence[Cell], cache: CellCache) -> Tables:
    """The cells' tables, joined by name, with each cell's tags as the leading columns."""

    def tagged(cell: Cell) -> Tables:
        if (tables := cache.load(cell)) is None:
            raise CellsFailedError({str(cell): FileNotFoundError("it has left the cache; run again")})
        return {name: lead_with(table, **cell.tags) for name, table in tables.items()}

    return join(map(tagged, cells))
