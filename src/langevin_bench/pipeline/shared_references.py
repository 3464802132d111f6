"""References, made once and shared by the cells and commands that need them.

A reference is keyed by the target's traced program, its constants and the number of draws, and is stored if
it took more than 0.2 s. Commands keep up to 1 GB in `langevin-bench/references` in the user's cache folder,
or in `$LANGEVIN_BENCH_REFERENCES`. Set that to an empty string to keep none. Calls from Python store them
only if it is set. The pipeline keeps its own beside its cells.
"""

import contextlib
import functools
import gzip
import os
import pickle
import threading
import time
import zlib
from pathlib import Path

from langevin_bench.config.opened_files import OpenedFiles
from langevin_bench.core.allowance import require_sampling
from langevin_bench.core.digests import digest
from langevin_bench.core.environment import environment
from langevin_bench.io.files import write_atomically
from langevin_bench.pipeline.behaviour import has_users_python, target_digest
from langevin_bench.pipeline.fingerprint import OpaqueError
from langevin_bench.pipeline.provenance import code_digest
from langevin_bench.references import Reference, reference
from langevin_bench.targets import Target
from langevin_bench.targets.supplied import StoredDraws

FOLDER_VARIABLE = "LANGEVIN_BENCH_REFERENCES"
"""It names the folder that keeps references between processes. Without it none is kept."""

_WORTH_KEEPING = 0.2
"""Seconds. A quicker reference is made again."""
_MOST_BYTES = 10**9

_lock = threading.RLock()


def shared_reference(target: Target, size: int) -> Reference:
    require_sampling()
    with _lock:
        return _reference(target, size)


@functools.lru_cache(maxsize=8)
def _reference(target: Target, size: int) -> Reference:
    opened = OpenedFiles()
    with opened.watching() if has_users_python(target) else contextlib.nullcontext():
        if (path := _path(target, size)) is None:
            return reference(target, size)
        with contextlib.suppress(OSError, EOFError, zlib.error):
            found = pickle.loads(gzip.decompress(path.read_bytes()))
            path.touch()
            return found
        began, made = time.perf_counter(), reference(target, size)
        is_slow = time.perf_counter() - began >= _WORTH_KEEPING
        # A Python potential may read its data whenever it is traced, and that may have changed meanwhile.
        if is_slow and path == _path(target, size) and not opened.edited():
            # A full or read-only cache costs only time.
            with contextlib.suppress(OSError):
                write_atomically(path, gzip.compress(pickle.dumps(made), compresslevel=0))
                _trim(path.parent)
        return made


def _path(target: Target, size: int) -> Path | None:
    if isinstance(target.reference, StoredDraws) or not (folder := os.environ.get(FOLDER_VARIABLE)):
        return None
    try:
        key = digest([target_digest(target), size, code_digest(__name__), environment()])
    except OpaqueError:
        return None
    return Path(folder, f"{key}.reference")


def _trim(folder: Path) -> None:
    """Keep the most recently used."""
    room = _MOST_BYTES
    for path in sorted(folder.glob("[!.]*.reference"), key=lambda path: -path.stat().st_mtime):
        if (room := room - path.stat().st_size) < 0:
            path.unlink()
