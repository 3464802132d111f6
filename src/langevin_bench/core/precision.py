"""The work is done in float64 whatever `jax_enable_x64` says, and no JAX setting is left changed.

`jax_debug_nans`, `jax_debug_infs` and strict promotion are lifted for the package's own threads alone.
Products of float32 matrices use full precision, where a GPU's default would round them to 10 bits.

JAX keeps one converted copy of a NumPy array, whatever the precision. If a compiled function of yours holds a
float32 copy of a potential's data, the package calls `jax.clear_caches()`, and your function compiles again
on its next call. A penalty should keep its data in attributes, and a step in `params`.
"""

import functools
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import jax

P = ParamSpec("P")
R = TypeVar("R")

_thread = threading.local()


def in_float64(function: Callable[P, R]) -> Callable[P, R]:
    """Run `function` with 64-bit types enabled. The settings are local to the calling thread.

    A caller's stricter checks are lifted too: we broadcast, and NaN is how a chain shows that it has failed.
    Products in float32 keep all their bits, where a GPU would round them to 10 and bias a Metropolis ratio.
    """

    @functools.wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> R:
        # Setting it all takes longer than many a compiled call. A user's code may have left float64 since.
        if (was_set := getattr(_thread, "is_set", False)) and jax.enable_x64.value:
            return function(*args, **kwargs)
        with (
            jax.enable_x64(True),
            jax.debug_nans(False),
            jax.debug_infs(False),
            jax.numpy_rank_promotion("allow"),
            jax.numpy_dtype_promotion("standard"),
            jax.default_matmul_precision("highest"),
        ):
            try:
                _thread.is_set = True
                return function(*args, **kwargs)
            finally:
                _thread.is_set = was_set

    return wrapped
