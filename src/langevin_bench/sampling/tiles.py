"""Splitting a batch of chains into tiles that fit the cache, and running the tiles on every core."""

import functools
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from langevin_bench.core.compilation import older_code_generator, on_one_core
from langevin_bench.core.cores import has_one_core, usable_cores
from langevin_bench.core.errors import InputError
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Scheme
from langevin_bench.sampling import device
from langevin_bench.sampling.device import require_memory
from langevin_bench.sampling.noise import Lanes
from langevin_bench.targets import Target

_SMALLEST_USEFUL_TILE = 2**8
_LARGE_MATRIX = 2**12
_MATRIX_PRODUCT_ROWS = 256  # A product with a large matrix runs near its peak rate from this many rows.
_SHORTEST_LIBRARY_SUM = 12  # XLA's library call for a sum costs more than it saves on fewer terms.
_PRODUCTS_IN_A_COORDINATE_STEP = 32  # About as many multiplications by data take the time of one update.
_BYTES_OF_WORK_FOR_A_NUMBER = 256  # The state, its moments, the noise of a block, and what a step makes.
_UNROLL = 4  # A GPU's host waits for each test of a loop. Compiling takes longer with each step written out.
CPU_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # The tiles already fill the cores, and XLA's own threads would only compete with them.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}


@dataclass(frozen=True)
class Tile:
    """Chains that run together. The tiles of a batch have one size, so the last may be padded."""

    lanes: Lanes
    seed_index: np.ndarray
    place: slice

    @property
    def count(self) -> int:
        """The number of chains that are not padding."""
        return self.place.stop - self.place.start


def workers() -> int:
    return 1 if device.is_accelerator() else usable_cores()


def split(seeds: np.ndarray, chains: int, size: int) -> list[Tile]:
    """Tiles of `size` over all (seed, chain) pairs, in order."""
    total = len(seeds) * chains
    tiles = []
    for first in range(0, total, size):
        seed_index, chain = np.divmod(np.minimum(np.arange(first, first + size), total - 1), chains)
        lanes = Lanes(seeds[seed_index], chain.astype(np.uint32))  # type: ignore[arg-type]
        tiles.append(Tile(lanes, seed_index, slice(first, min(first + size, total))))
    return tiles


def best_size(target: Target, total: int, rows: int, window: int = 0) -> int:
    """The size of tile for `total` chains that each run at `rows` step sizes, and keep `window` numbers."""
    dim, data = target.dim, jax.tree.leaves(target.energy)
    has_matrix = any(np.ndim(leaf) == 2 and np.size(leaf) >= _LARGE_MATRIX for leaf in data)
    largest = max(
        device.sizes().tile // (rows * (dim + window)),
        math.ceil(_MATRIX_PRODUCT_ROWS / rows) if has_matrix else 1,
    )
    if device.is_accelerator():
        # A step makes a number for each row of the data, which may be many more than there are coordinates.
        a_chain = (
            _BYTES_OF_WORK_FOR_A_NUMBER * rows * max(dim, *(max(np.shape(x), default=1) for x in data), 1)
        )
        fixed = 8 * sum(map(np.size, data))
        require_memory(0, "Use fewer step sizes or less data, or JAX_PLATFORMS=cpu.", fixed + a_chain)
        largest = int(min(largest, (device.free_device_memory() / 2 - fixed) / a_chain))
    # A worker with a smaller share of the cores splits alike, as a tile's size can change the last digits.
    useful = min(workers(), max(total * rows * dim // _SMALLEST_USEFUL_TILE, 1))
    return math.ceil(total / (useful * math.ceil(total / largest / useful)))


def steps_per_call(target: Target, scheme: Scheme, chains: int) -> int:
    """How many steps of a tile of `chains`, counted over all step sizes, one compiled call should make."""
    data, sizes = sum(map(np.size, jax.tree.leaves(target.energy))), device.sizes()
    numbers = chains * (target.dim + window_of(scheme) + data / _PRODUCTS_IN_A_COORDINATE_STEP)
    return max(int(sizes.call / (numbers + sizes.smallest_step) / max(scheme.gradients, 1)), 1)


def window_of(scheme: Scheme) -> int:
    """The recent values that each chain keeps, and rewrites at every step."""
    return scheme.running_quantile.window if scheme.running_quantile else 0


def unroll() -> int:
    return _UNROLL if device.is_accelerator() else 1


def run_tiles(work: Callable[[Tile, threading.Event], None], tiles: Sequence[Tile]) -> None:
    """Call `work(tile, cancelled)` for each tile. It should return soon after `cancelled` is set."""
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(workers())
    try:
        for future in [pool.submit(in_float64(work), tile, cancelled) for tile in tiles]:
            future.result()
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(
            f"The {jax.default_backend().upper()} ran out of memory on a tile of "
            f"{len(tiles[0].seed_index):,} chains. Use a smaller `tile_size`, or fewer chains."
        ) from error
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


@functools.cache
def compiled_for_tiles(
    function: Callable[..., Any], dim: int, static: str, brief: bool = False
) -> Callable[..., Any]:
    """`jax.jit(function)`, tuned for one tile on one core or device. `static` names its static argument.

    `brief` suits a program that will run for less time than it compiles.
    """
    if device.is_accelerator():
        return jax.jit(function, static_argnames=static)
    options = (
        CPU_OPTIONS | (older_code_generator() if brief else {}) | (on_one_core() if has_one_core() else {})
    )
    if dim < _SHORTEST_LIBRARY_SUM:
        options["xla_cpu_experimental_ynn_fusion_type"] = ""
    return jax.jit(function, static_argnames=static, compiler_options=options)
