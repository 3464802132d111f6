"""Settings for our own processes. A library call never makes them."""

import gc
import os
import platform

import platformdirs


def prepare_process() -> None:
    """Call this before JAX is imported. Workers inherit its cache, and JAX's own variables override it."""
    # Code compiled for one CPU may not run on another that shares the home folder.
    folder = platformdirs.user_cache_path("langevin-bench") / "jax" / platform.node()
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")
    # Imports and tracing make many lasting objects, and searching them for cycles took a seventh of a run.
    gc.set_threshold(20_000)
