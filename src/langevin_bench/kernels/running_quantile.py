"""A quantile of a chain's recent gradient norms, for tamings that adapt to them."""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike


class Window(NamedTuple):
    """The latest values, as a ring and in rising order. Unused places hold infinity.

    The ring has a spare place, so the oldest value can be read after the newest is written. Reading it
    before would make XLA copy the ring at every step.
    """

    ring: Array
    ordered: Array


@dataclass(frozen=True)
class RunningQuantile:
    """The interpolated `level` quantile of the last `window` values; 1 for the first `warm_up` steps."""

    level: float
    window: int
    warm_up: int

    def start(self, dtype: DTypeLike) -> Window:
        return Window(jnp.full(self.window + 1, jnp.inf, dtype), jnp.full(self.window, jnp.inf, dtype))

    def update(self, recent: Window, value: Array, k: Array) -> tuple[Window, Array]:
        """Add the value seen at iteration `k`, and return the quantile with that value included."""
        place = k % len(recent.ring)
        ring = recent.ring.at[place].set(value)
        oldest = ring[(place + 1) % len(ring)]
        # One removal and one insertion keep the order without sorting again.
        ordered = recent.ordered
        above = jnp.pad(ordered[1:], (0, 1), constant_values=jnp.inf)
        below = jnp.pad(ordered[:-1], (1, 0), constant_values=-jnp.inf)
        kept, kept_below = (
            jnp.where(ordered < oldest, ordered, above),
            jnp.where(below < oldest, below, ordered),
        )
        # `minimum` and `maximum` would spend a third of the step on passing NaN along.
        inserted = jnp.where(kept_below > value, kept_below, value)
        ordered = jnp.where(kept < inserted, kept, inserted)

        rank = self.level * jnp.minimum(k, self.window - 1).astype(value.dtype)
        low, high = ordered[jnp.floor(rank).astype(int)], ordered[jnp.ceil(rank).astype(int)]
        quantile = jnp.where(k < self.warm_up, 1, low + (rank - jnp.floor(rank)) * (high - low))
        return Window(ring, ordered), quantile
