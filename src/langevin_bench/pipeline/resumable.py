"""`sample` for cells: a long run is stored seed by seed, so that an interruption loses one seed at most."""

import contextlib
import hashlib
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import jax
import numpy as np

from langevin_bench.config.opened_files import has_read_an_edit
from langevin_bench.core.allowance import require_sampling
from langevin_bench.io.files import replacing
from langevin_bench.kernels import Algorithm
from langevin_bench.sampling import Run, prepare
from langevin_bench.targets import Target

LONG_RUN = 2e9
"""Coordinate steps, which take some seconds on a CPU."""

_store: ContextVar[Path | None] = ContextVar("seed_store", default=None)


@contextlib.contextmanager
def saving_seeds_in(folder: Path) -> Iterator[None]:
    """The folder belongs to one cell's key, which covers the code, the configs and the data."""
    token = _store.set(folder)
    try:
        yield
    finally:
        _store.reset(token)


def sample(target: Target, algorithm: Algorithm, **settings: Any) -> Run:
    """`lb.sample` without a progress bar."""
    require_sampling()
    batch, folder = prepare(target, algorithm, **settings), _store.get()
    if folder is None or batch.coordinate_steps < LONG_RUN:
        return batch.run(once=True)
    inputs = jax.tree.leaves(batch.kernels), target.name, algorithm.name, repr(algorithm.scheme), settings
    name = hashlib.sha256(pickle.dumps(inputs)).hexdigest()[:16]

    def one_seed(index: int) -> Run:
        path = folder / f"{name}-seed{batch.seeds[index]}.npz"
        with contextlib.suppress(FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile, zlib.error):
            return Run.from_arrays(np.load(path))
        run = batch.of_seed(index).run()
        if not has_read_an_edit():
            with replacing(path) as temporary:
                np.savez(temporary, allow_pickle=False, **run.to_arrays())
        return run

    return Run.of_seeds([one_seed(index) for index in range(len(batch.seeds))])
