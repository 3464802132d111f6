"""JAX's persistent cache, for our own processes. A library call never turns it on."""

import os
import platform

import platformdirs


def keep_compiled_code() -> None:
    """Call this before JAX is imported. Worker processes inherit it, and JAX's own variables override it."""
    # Code compiled for one CPU may not run on another that shares the home folder.
    folder = platformdirs.user_cache_path("langevin-bench") / "jax" / platform.node()
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")
