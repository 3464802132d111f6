"""The noise of each chain at each step, addressed by (seed, stream, chain, coordinate, iteration)."""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import jax.numpy as jnp
from jax import Array, lax

from langevin_bench.core.errors import InputError
from langevin_bench.kernels import Noise, Scheme
from langevin_bench.sampling import device, random

Carry = TypeVar("Carry")

_STREAM_SHIFT = 28


class Stream(enum.IntEnum):
    """Independent uses of one seed. Each takes two of the 16 addresses: its normals, then its uniforms."""

    STEPS = 0
    START = 2
    MEMORY = 4
    PILOT = 10
    REVERSE = 12


class Lanes(NamedTuple):
    """The seed of each chain in a batch, and its number within that seed. Both have shape (lanes,)."""

    seed: Array
    chain: Array


@dataclass(frozen=True)
class NoiseSource:
    """What one step draws. `precise` gives float64 noise, and otherwise it is float32."""

    dim: int
    normals: int = 1
    uniforms: int = 0
    precise: bool = False
    dtype: str = "float64"

    @classmethod
    def of(cls, scheme: Scheme, dim: int, noise: str = "float32", dtype: str = "float64") -> "NoiseSource":
        """The noise of one step of `scheme`. `noise` is its precision, and `dtype` that of the state."""
        names = {
            key: getattr(value, "__name__", str(value)) for key, value in (("noise", noise), ("dtype", dtype))
        }
        for key, name in names.items():
            if name not in ("float32", "float64"):
                raise InputError(f"`{key}` must be float32 or float64, not {name!r}.")
        return cls(
            dim, scheme.normals, scheme.in_dim(dim).uniforms, names["noise"] == "float64", names["dtype"]
        )

    def require_addresses(self, chains: int) -> None:
        if chains * max(self.normals * self.dim, self.uniforms) > 2**_STREAM_SHIFT:
            raise InputError(
                f"One seed gives at most {2**_STREAM_SHIFT:,} random numbers a step. "
                "Use fewer chains and more seeds."
            )

    def at(self, lanes: Lanes, stream: int | Array, k: int | Array) -> Noise:
        """The noise of iteration k, with a leading axis of lanes."""
        k = jnp.asarray(k, jnp.int32)
        return self._read(self._block(lanes, stream, k // self._steps_per_row, rows=1), 0, k)

    def loop(
        self,
        body: Callable[[Array, Noise, Carry], Carry],
        carry: Carry,
        lanes: Lanes,
        stream: int | Array,
        first: Array,
        stop: Array,
        block_numbers: int | None = None,
    ) -> Carry:
        """Apply `body(k, self.at(lanes, stream, k), carry)` for first <= k < stop, drawing in blocks."""
        per_row, block_numbers = self._steps_per_row, block_numbers or device.sizes().noise_block
        rows = min(max(block_numbers // (lanes.seed.size * self.dim * self.normals), 1), 256)

        def run_block(progress: tuple[Array, Carry]) -> tuple[Array, Carry]:
            begin, carry = progress
            top = begin // per_row
            block = self._block(lanes, stream, top, rows)
            end = begin + jnp.minimum(rows * per_row - begin % per_row, stop - begin)

            def step(k: Array, carry: Carry) -> Carry:
                return body(k, self._read(block, (k >> (per_row - 1)) - top, k), carry)

            return end, lax.fori_loop(begin, end, step, carry)

        return lax.while_loop(lambda progress: progress[0] < stop, run_block, (first, carry))[1]

    def unrolled_loop(
        self,
        body: Callable[[Array, Noise, Carry], Carry],
        carry: Carry,
        lanes: Lanes,
        stream: int | Array,
        first: Array,
        stop: Array,
        unroll: int,
    ) -> Carry:
        """`loop`, with an even number of steps written out, so that an accelerator can fuse them.

        `body` is also called for up to `unroll` iterations outside the range, and must then change nothing.
        """
        per_row, base = self._steps_per_row, first - first % 2

        def run_block(number: Array, carry: Carry) -> Carry:
            begin = base + number * unroll
            block = self._block(lanes, stream, begin >> (per_row - 1), unroll // per_row)
            for i in range(unroll):
                carry = body(begin + i, self._read(block, i // per_row, jnp.int32(i)), carry)
            return carry

        return lax.fori_loop(jnp.int32(0), (stop - base - 1) // unroll + 1, run_block, carry)

    @property
    def _steps_per_row(self) -> int:
        return 1 if self.precise else 2

    def _block(self, lanes: Lanes, stream: int | Array, top: Array, rows: int) -> Noise:
        """Each row is flat, as a last axis of a few coordinates would not fill a vector register."""

        def draw(width: int, stream: int | Array, single: Callable, double: Callable) -> Array:
            place = lanes.chain[:, None] * width + jnp.arange(width, dtype=jnp.uint32)
            address = place.ravel() | (jnp.asarray(stream, jnp.uint32) << _STREAM_SHIFT)
            seed = jnp.repeat(lanes.seed, width)

            def generate() -> Array:
                row = (top + jnp.arange(rows, dtype=jnp.int32))[:, None]
                return _join(*random.philox(seed, row, address))

            def blank() -> Array:
                return jnp.zeros((rows, address.size), jnp.uint64)

            if device.is_accelerator():
                bits = generate()
            else:
                # The first branch is always taken. It stops XLA from fusing the generator with what follows,
                # into one loop that is too long to pipeline.
                bits = lax.cond(top >= 0, generate, blank) if width else blank()
            words = bits.astype(jnp.uint32), (bits >> 32).astype(jnp.uint32)
            if self.precise:
                return double(*words)
            return _join(*(lax.bitcast_convert_type(single(word), jnp.uint32) for word in words))

        block = Noise(
            draw(self.normals * self.dim, stream, random.normal32, random.normal64),
            draw(self.uniforms, stream + 1, random.uniform32, random.uniform64),
        )
        # Otherwise each part of each step that reads a number would draw it again.
        return lax.optimization_barrier(block) if device.is_accelerator() else block

    def _read(self, block: Noise, row: int | Array, k: Array) -> Noise:
        def read(rows: Array) -> Array:
            numbers = lax.dynamic_index_in_dim(rows, row, keepdims=False, allow_negative_indices=False)
            if self.precise:
                return numbers
            half = numbers >> ((k & 1) << 5).astype(jnp.uint64)
            return lax.bitcast_convert_type(half.astype(jnp.uint32), jnp.float32)

        normal = read(block.normal).astype(self.dtype).reshape(-1, self.normals, self.dim)
        return Noise(normal, read(block.uniform).reshape(len(normal), self.uniforms))


def _join(low: Array, high: Array) -> Array:
    """Two words as one, because XLA would repeat their shared work for each separate output."""
    return low.astype(jnp.uint64) | (high.astype(jnp.uint64) << 32)
