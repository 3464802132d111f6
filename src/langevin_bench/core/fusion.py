"""Keeping XLA from fusing two computations that are quicker apart."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax


def stored(always: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)`, behind a branch on `always`: a truth that XLA cannot see, and no vmap maps.

    XLA otherwise fuses a stencil into the next, and computes it again for each neighbour that reads it. On a
    CPU it does so across `lax.optimization_barrier` too.
    """
    shapes = jax.eval_shape(function, *arguments)

    def blank(*_: Any) -> Any:
        return jax.tree.map(lambda like: jnp.full(like.shape, jnp.nan, like.dtype), shapes)

    return lax.cond(always, function, blank, *arguments)
