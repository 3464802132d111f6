"""Keys for `jax.random` whose generator is SplitMix64 (Steele, Lea and Flood 2014).

A sampler that splits its key at every step spends most of its compilation, and much of its run, on JAX's own
Threefry. This generator is two multiplications.
"""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend.random import define_prng_impl

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SPLITS, _FOLDS = np.uint64(1 << 62), np.uint64(1 << 63)


def key_of(seed: Array) -> Array:
    """It needs 64-bit types."""
    return jax.random.key(seed, impl=_generator())


def _mixed(z: Array) -> Array:
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> 31)


def _numbers(key: Array, places: Array) -> Array:
    """Draws, splits and folds read far-apart stretches of the sequence that starts at the key."""
    low, high = key.astype(jnp.uint64)
    return _mixed((low | (high << 32)) + (places + np.uint64(1)) * _GOLDEN)


def _places(shape: tuple[int, ...]) -> Array:
    return jnp.arange(math.prod(shape), dtype=jnp.uint64).reshape(shape)


def _as_key(number: Array) -> Array:
    return (number[..., None] >> np.array([0, 32], np.uint64)).astype(jnp.uint32)


@functools.cache
def _generator() -> str:
    return define_prng_impl(  # type: ignore[return-value]
        key_shape=(2,),
        seed=lambda seed: _as_key(_mixed((seed.astype(jnp.uint64) + np.uint64(1)) * _GOLDEN)),
        split=lambda key, shape: _as_key(_numbers(key, _SPLITS + _places(shape))),
        random_bits=lambda key, width, shape: _numbers(key, _places(shape)).astype(f"uint{width}"),
        fold_in=lambda key, data: _as_key(_numbers(key, _FOLDS + jnp.asarray(data, jnp.uint64))),
        name="splitmix64",
        tag="smx",
    )
