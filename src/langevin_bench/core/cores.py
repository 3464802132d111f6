"""The cores that we may use, and how several of our processes share them."""

import math
import os

_SHARE = "PJRT_NPROC"  # XLA sizes its pool of threads by this.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_one_core() -> bool:
    """Leaving out those that other processes of ours keep busy."""
    return usable_cores() == 1 or os.environ.get(_SHARE) == "1"


def shared_by(processes: int) -> dict[str, str]:
    """The environment for each of so many busy processes."""
    return {
        # Threads beyond a process's share would spin or sleep while they wait for a core.
        _SHARE: str(math.ceil(usable_cores() / processes)),
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
        # No core is free to run a call while Python goes on, and handing it over doubles a short one's cost.
        "JAX_CPU_ENABLE_ASYNC_DISPATCH": "false",
        # glibc would give the memory of each large array back to the system, which must then clear it anew.
        "MALLOC_MMAP_MAX_": "0",
        "MALLOC_ARENA_MAX": "1",
        "MALLOC_TRIM_THRESHOLD_": str(2**28),
    }
