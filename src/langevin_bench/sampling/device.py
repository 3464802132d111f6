"""What differs between a CPU and an accelerator: the sizes of work that suit it, and its memory."""

import math
import os
from typing import NamedTuple

import jax
import psutil

from langevin_bench.core.errors import InputError


class TileLimits(NamedTuple):
    """Counts of numbers, such as the coordinates of all chains in a tile. No result depends on them."""

    tile: int
    noise_block: int
    draw_buffer: int
    call: int
    """The work of one call: short enough for Ctrl-C and the progress bar, and long enough to be cheap."""
    smallest_step: int
    """A step on fewer numbers takes as long as on this many."""


_CPU = TileLimits(tile=2**14, noise_block=2**15, draw_buffer=2**18, call=2**24, smallest_step=2**6)
_ACCELERATOR = TileLimits(tile=2**22, noise_block=2**23, draw_buffer=2**24, call=2**34, smallest_step=2**19)


def is_accelerator() -> bool:
    return jax.default_backend() != "cpu"


def sizes() -> TileLimits:
    return _ACCELERATOR if is_accelerator() else _CPU


def free_device_memory() -> float:
    """The bytes that JAX may still take on an accelerator. A CPU has no limit beside the host's."""
    stats = jax.local_devices()[0].memory_stats() or {}
    return stats.get("bytes_limit", math.inf) - stats.get("bytes_in_use", 0)


def _free_host_memory() -> float:
    free = psutil.virtual_memory().available
    # Slurm kills a job that outgrows its share of the node.
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", "0")):
        return max(min(free, megabytes * 2**20 - psutil.Process().memory_info().rss), 0)
    return free


def require_memory(needed_bytes: float, remedy: str, on_device: float = 0) -> None:
    """Refuse results that would take over half of the free memory, or work that would on an accelerator."""
    if needed_bytes > (free := _free_host_memory()) / 2:
        raise InputError(
            f"The results would take {needed_bytes / 1e9:,.1f} GB, and the limit is half of the "
            f"{free / 1e9:.1f} GB of free memory. {remedy}"
        )
    if on_device and on_device > (free := free_device_memory()) / 2:
        raise InputError(
            f"The work would take {on_device / 1e9:,.1f} GB on the {jax.default_backend().upper()}, and the "
            f"limit is half of the {free / 1e9:.1f} GB that are free there. {remedy}"
        )
