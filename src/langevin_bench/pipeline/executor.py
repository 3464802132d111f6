"""Computing the cells that a cache lacks, and gathering all into tables."""

import functools
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from threadpoolctl import threadpool_limits

from langevin_bench.config.executor import Executor
from langevin_bench.core.errors import CellsFailedError, naming
from langevin_bench.core.progress import progress_bar
from langevin_bench.pipeline.cache import CellCache
from langevin_bench.pipeline.cell import Cell, Tables, build, join, lead_with
from langevin_bench.pipeline.cluster import Failures, run_jobs
from langevin_bench.pipeline.resumable import saving_seeds_in
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.pipeline.workers import WorkerPool
from langevin_bench.references import Reference


def compute_missing(
    cells: Sequence[Cell], cache: CellCache, label: str, executor: Executor | None = None
) -> list[Cell]:
    """Compute and store each cell that the cache lacks, and return those. A failure stops no other cell."""
    executor = executor or Executor()
    missing = missing_from(cache, cells)
    supplied_references(missing)  # A wrong one is refused, even if exact laws would never read it.
    with progress_bar(label, len(missing), shown=True) as advance:
        if executor.cluster and missing:
            failures = run_jobs(compute_here, missing, cache, executor, advance)
        elif executor.processes and len(missing) > 1:
            with WorkerPool(min(executor.workers, len(missing))) as pool:
                failures = compute_in(pool, missing, cache, advance)
        else:
            failures = compute_here(missing, cache, executor.workers, advance)
    if failures:
        raise CellsFailedError(failures) from failures[0][1]
    return missing


def supplied_references(cells: Iterable[Cell]) -> dict[str, Reference]:
    """Those of the cells' targets, by name. Each is tested against its U."""
    configs = {config.name: config for cell in cells if (config := cell.configs.get("target"))}
    found = {}
    for name, config in configs.items():
        if (target := build(config)).has_supplied_reference:
            with naming(name):
                found[name] = shared_reference(target, 2)
    return found


def missing_from(cache: CellCache, cells: Iterable[Cell]) -> list[Cell]:
    """The cells that the cache lacks, each once."""
    return list({cell.key: cell for cell in cells if cache.load(cell) is None}.values())


def compute_in(
    pool: WorkerPool, cells: Sequence[Cell], cache: CellCache, advance: Callable[[float], None]
) -> Failures:
    errors = {}
    for index, error in pool.results([functools.partial(_compute, cell, cache) for cell in cells]):
        if error is not None:
            errors[index] = error
        advance(1)
    return [(str(cells[index]), errors[index]) for index in sorted(errors)]


def _compute(cell: Cell, cache: CellCache) -> None:
    try:
        # Another run on the same folder may have stored it in the meantime.
        if cache.load(cell) is None:
            with saving_seeds_in(cache.seeds_of(cell)):
                cache.save(cell, cell.compute())
            shutil.rmtree(cache.seeds_of(cell), ignore_errors=True)
    except Exception:
        # Another run that finishes the cell first takes away the folder of its seeds.
        if cache.load(cell) is None:
            raise


def compute_here(
    cells: Sequence[Cell], cache: CellCache, threads: int = 1, advance: Callable[[float], None] | None = None
) -> Failures:
    failures: Failures = []

    def compute(cell: Cell) -> None:
        try:
            _compute(cell, cache)
        except Exception as error:
            failures.append((str(cell), error))
        if advance:
            advance(1)

    pool = ThreadPoolExecutor(threads)
    # The cells already fill the cores, and BLAS threads would spin while they wait for one.
    with threadpool_limits(1, user_api="blas"):
        try:
            list(pool.map(compute, cells))
        finally:
            # After Ctrl-C a cell in flight may need minutes. Its finished seeds are stored.
            pool.shutdown(wait=False, cancel_futures=True)
    return failures


def gather(cells: Sequence[Cell], cache: CellCache) -> Tables:
    """The cells' tables, joined by name, with each cell's tags as the leading columns."""

    def stored(cell: Cell) -> Tables:
        if (tables := cache.load(cell)) is None:
            raise CellsFailedError([(str(cell), FileNotFoundError("it has left the cache; run again"))])
        return tables

    return join_tagged((stored(cell), cell.tags) for cell in cells)


def join_tagged(parts: Iterable[tuple[Tables, Mapping[str, Any]]]) -> Tables:
    return join({name: lead_with(table, **tags) for name, table in tables.items()} for tables, tags in parts)
