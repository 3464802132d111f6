"""A command makes settings for its own process. A call from Python never makes them.

Commands keep JAX's compiled programs in the user's cache folder, `~/.cache/langevin-bench/` on Linux, which
is safe to delete. `JAX_COMPILATION_CACHE_DIR` moves them, and `JAX_ENABLE_COMPILATION_CACHE=false` turns
this off.
"""

import atexit
import contextlib
import gc
import glob
import os
import platform
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

_DAMAGED_ENTRY = re.compile(r"Error reading persistent compilation cache entry for '([^']+)'")


def prepare_process() -> None:
    """Call this before JAX is imported. Workers inherit its cache, and JAX's own variables override it."""
    folder = platformdirs.user_cache_path("langevin-bench")
    os.environ.setdefault("LANGEVIN_BENCH_REFERENCES", str(folder / "references"))
    # Code compiled for one CPU may not run on another that shares the home folder.
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder / "jax" / platform.node()))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.01")
    # JAX would take three quarters of a GPU at once, and leave too little for our workers or other commands.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Idle BLAS threads would spin for 2^26 cycles, on cores that draw our figures or run our chains.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Imports and tracing make many lasting objects, and searching them for cycles took a seventh of a run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # And so would the last search, as Python shuts down.
    _heal_compiled_code(Path(os.environ["JAX_COMPILATION_CACHE_DIR"]))


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """For a command's first import of JAX: what that makes lasts, so it is never searched for cycles."""
    if "jax" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _heal_compiled_code(folder: Path) -> None:
    """JAX warns of an entry that was cut short, but writes a new one only once the old one is gone."""
    show = warnings.showwarning

    def heal_or_show(message: Warning | str, *arguments: Any, **keywords: Any) -> None:
        if damaged := _DAMAGED_ENTRY.match(str(message)):
            # The warning names the function, and not which of its entries.
            with contextlib.suppress(OSError):
                for entry in folder.glob(f"{glob.escape(damaged[1])}-*-cache"):
                    entry.unlink(missing_ok=True)
                return
        show(message, *arguments, **keywords)

    warnings.filterwarnings("always", _DAMAGED_ENTRY.pattern)
    warnings.showwarning = heal_or_show
