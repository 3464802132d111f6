"""What a penalty g offers to the samplers."""

import math
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.numerics import Side
from langevin_bench.core.pytree import Pytree


def require_weight(weight: Any) -> None:
    if np.ndim(weight) or not 0 <= weight < math.inf:
        raise InputError(f"A penalty's weight must be one finite number of at least 0, not {weight!r:.60}.")


class ProxCertificate(NamedTuple):
    """How far an iterative prox got. It is within sqrt(`gap`), the duality gap, of the true one.

    `error` is that bound in the units of the `tolerance`, which the solver aimed at.
    """

    gap: Array
    error: Array
    tolerance: float
    iterations: Array


class Penalty(Pytree):
    """The nonsmooth part g of a potential. Every method takes one point, of shape (dim,).

    A subclass's attributes are traced, so that another weight needs no new compilation.
    One that lacks an operation leaves it out, and samplers that need it are refused with the reason.
    """

    kind: ClassVar[str] = "custom"
    convex: ClassVar[bool] = True
    separable: ClassVar[bool] = False

    def value(self, x: Array) -> Array:
        """g(x); infinite outside a constraint."""
        raise NotImplementedError

    def subgradient(self, x: Array, side: Side = "least_norm") -> Array:
        """An element of the subdifferential; `side` chooses it at a kink."""
        raise UnsupportedError(f"The {self.kind} penalty has no subgradient. Use a proximal algorithm.")

    def prox(self, x: Array, scale: Array | float) -> Array:
        """argmin over y of g(y) + |y - x|^2 / (2 scale)."""
        raise UnsupportedError(f"The {self.kind} penalty has no prox. Use a subgradient algorithm.")

    def certify_prox(self, x: Array, scale: Array | float) -> ProxCertificate | None:
        """The accuracy of `prox(x, scale)`; None if the prox is exact."""
        return None

    def active_trace(self, x: Array, smoothing: Array | float) -> Array:
        """The trace of the Moreau envelope's Hessian: (dim - trace of the prox's Jacobian) / smoothing."""
        return (x.size - jnp.trace(jax.jacfwd(self.prox)(x, smoothing))) / smoothing

    def lipschitz(self, dim: int) -> float | None:
        """G, the Euclidean Lipschitz constant, if there is one."""
        return None

    def semi_convexity(self) -> float | None:
        """The least k for which g + k |x|^2 / 2 is convex, if that is known."""
        return 0.0 if self.convex else None

    def log_normaliser(self, dim: int) -> float | None:
        """The log of the integral of exp(-g), if g is a proper prior and the integral is known."""
        return None

    def kinks(self) -> tuple[float, ...]:
        """For a separable penalty, the values of a coordinate at which it is not smooth."""
        return ()

    def scaled(self, beta: float) -> "Penalty":
        """beta times this, for a target's `beta`."""
        raise InputError(
            f"With `beta`, {type(self).__name__} must define scaled(beta), to give beta times itself."
        )

    def check_dim(self, dim: int) -> None:
        """Refuse a dimension that the penalty does not fit."""

    def envelope(self, x: Array, smoothing: Array | float) -> Array:
        """The Moreau envelope g_lam(x): the least g(y) + |y - x|^2 / (2 lam), with lam = `smoothing`."""
        # The prox is a minimiser, so holding it fixed gives the right gradient without differentiating it.
        nearest = self.prox(jax.lax.stop_gradient(x), smoothing)
        return self.value(nearest) + jnp.sum((x - nearest) ** 2) / (2 * smoothing)

    def envelope_gradient(self, x: Array, smoothing: Array | float) -> Array:
        return (x - self.prox(x, smoothing)) / smoothing
