"""A distribution proportional to exp(-U), and what is known of it."""

from collections.abc import Callable, Mapping, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from langevin_bench.precision import in_float64
from langevin_bench.targets.energy import Energy
from langevin_bench.targets.penalties import Penalty
from langevin_bench.targets.potentials import FunctionPotential, Potential


class Target:
    """The law with density proportional to exp(-smooth(x) - penalty(x)) on R^dim.

    `smooth` is any JAX function from one point, of shape (dim,), to a number. `constants` holds what is known
    of U, such as `m` and `L`. With a `period`, every coordinate lives on a circle of that length.
    """

    def __init__(
        self,
        dim: int,
        smooth: Potential | Callable[[Array], Array],
        penalty: Penalty | None = None,
        *,
        constants: Mapping[str, float] | None = None,
        name: str = "target",
        label: str | None = None,
        coordinates: Sequence[str] | None = None,
        period: float | None = None,
    ) -> None:
        self.dim = dim
        self.energy = Energy(
            smooth if isinstance(smooth, Potential) else FunctionPotential.of(smooth), penalty
        )
        self.constants = dict(constants or {})
        self.name = name
        self.label = label or name
        self.coordinates = tuple(coordinates or (f"x{i + 1}" for i in range(dim)))
        self.period = period

    @in_float64
    def potential(self, x: ArrayLike) -> np.float64:
        """U at one point, of shape (dim,)."""
        return np.float64(self.energy.value(jnp.asarray(x, dtype=float).reshape(self.dim)))
