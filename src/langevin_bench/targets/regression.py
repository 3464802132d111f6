"""Negative log-likelihoods of linear models. `design` is (rows, dim) and `response` is (rows,)."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.numerics import Side, logcosh, sign
from langevin_bench.core.pytree import Pytree
from langevin_bench.targets.potentials import Potential


@dataclass(frozen=True)
class Likelihood(Potential):
    """A sum of one term per row. An intercept is a last column of ones in the design."""

    design: np.ndarray
    response: np.ndarray

    def row_losses(self, predicted: Array, response: Array | np.ndarray) -> Array:
        """Each row's term, given its linear predictor."""
        raise NotImplementedError

    def row_slopes(self, predicted: Array, response: Array | np.ndarray, side: Side = "least_norm") -> Array:
        """The derivative of each row's term in its linear predictor."""
        raise NotImplementedError

    def constants(self) -> dict[str, float]:
        """What is known of this function, named as if it were all of U."""
        raise NotImplementedError

    def log_constant(self) -> float:
        """The log-likelihood is this constant minus `value`."""
        return 0.0

    def value(self, x: Array) -> Array:
        return jnp.sum(self.row_losses(jnp.dot(x, self.design.T), self.response))

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        return jnp.dot(self.row_slopes(jnp.dot(x, self.design.T), self.response, side), self.design)

    def is_finite(self, x: Array) -> Array:
        """A likelihood is defined everywhere, so no pass over the rows is needed."""
        return jnp.sum(x * x) < jnp.inf

    def _curvatures(self, row_curvature: float) -> dict[str, float]:
        """The constants that follow from a bound on the second derivative of each row's term."""
        trace = row_curvature * float(np.sum(self.design**2))
        largest = row_curvature * float(np.linalg.norm(self.design, 2)) ** 2
        return {"L": largest, "tau": trace, "M": trace / self.design.shape[1], "smoothness": math.inf}

    def _bounded_gradient(self, row_slope: float) -> dict[str, float]:
        bound = row_slope * math.sqrt(len(self.response)) * float(np.linalg.norm(self.design, 2))
        return {"m": 0.0, "growth_c": bound, "growth_p": 0.0}


@dataclass(frozen=True)
class Quadratic(Pytree):
    """A quadratic as its Taylor series at `centre`. Near the minimum, large terms do not cancel in it."""

    centre: np.ndarray
    value: float
    gradient: np.ndarray
    hessian: np.ndarray


@dataclass(frozen=True)
class LeastSquares(Likelihood):
    """|response - design x|^2 / (2 noise^2). Build it with `of`, which picks the cheaper form."""

    noise: float
    expansion: Quadratic | None = None

    @classmethod
    def of(cls, design: np.ndarray, response: np.ndarray, noise: float) -> "LeastSquares":
        rows, dim = design.shape
        if dim >= 2 * rows:  # Two products with the design then cost less than one with the Gram matrix.
            return cls(design, response, noise)
        # The cut-off keeps the centre moderate when columns are nearly collinear; any centre is exact.
        centre = np.linalg.lstsq(design, response, rcond=1e-4)[0]
        scaled, residual = design / noise, (design @ centre - response) / noise
        expansion = Quadratic(centre, float(residual @ residual / 2), residual @ scaled, scaled.T @ scaled)
        return cls(design, response, noise, expansion)

    def scaled(self, beta: float) -> Likelihood:
        return LeastSquares.of(self.design, self.response, self.noise / math.sqrt(beta))

    def row_losses(self, predicted: Array, response: Array | np.ndarray) -> Array:
        return (predicted - response) ** 2 * (0.5 / self.noise**2)

    def row_slopes(self, predicted: Array, response: Array | np.ndarray, side: Side = "least_norm") -> Array:
        return (predicted - response) * (1 / self.noise**2)

    def value(self, x: Array) -> Array:
        if (series := self.expansion) is None:
            return super().value(x)
        return series.value + jnp.sum((x - series.centre) * (series.gradient + self.gradient(x))) / 2

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        if (series := self.expansion) is None:
            return super().gradient(x)
        return jnp.dot(x - series.centre, series.hessian) + series.gradient

    def constants(self) -> dict[str, float]:
        dim = self.design.shape[1]
        known = self._curvatures(1 / self.noise**2)
        pull = float(np.linalg.norm(self.response @ self.design)) / self.noise**2
        known |= {"m": 0.0, "growth_c": max(known["L"], pull), "growth_p": 1.0}
        if np.linalg.matrix_rank(self.design) < dim:
            return known
        singular = np.linalg.svd(self.design / self.noise, compute_uv=False)
        residual = self.response - self.design @ np.linalg.lstsq(self.design, self.response)[0]
        least = residual @ residual / (2 * self.noise**2)
        log_z = float(dim / 2 * math.log(2 * math.pi) - np.sum(np.log(singular)) - least)
        m = float(singular[-1] ** 2)
        return known | {
            "m": m,
            "dissipativity_a": m / 2,
            "dissipativity_b": pull**2 / (2 * m),
            "log_z": log_z,
        }

    def log_constant(self) -> float:
        return -len(self.response) / 2 * math.log(2 * math.pi * self.noise**2)


@dataclass(frozen=True)
class Logistic(Likelihood):
    """sum log(1 + exp(z)) - response z, with z = design x and a response of 0 or 1."""

    def row_losses(self, predicted: Array, response: Array | np.ndarray) -> Array:
        # The same as softplus(z) - response z, whose log1p takes several times as long on a CPU.
        return logcosh(predicted / 2) + math.log(2) + (0.5 - response) * predicted

    def row_slopes(self, predicted: Array, response: Array | np.ndarray, side: Side = "least_norm") -> Array:
        return jnp.tanh(predicted / 2) / 2 + (0.5 - response)

    def constants(self) -> dict[str, float]:
        return self._curvatures(1 / 4) | self._bounded_gradient(1)

    def scaled(self, beta: float) -> Likelihood:
        return _WeightedRows(self.design, self.response, self, beta)


@dataclass(frozen=True)
class _WeightedRows(Likelihood):
    inner: Likelihood
    beta: float

    def row_losses(self, predicted: Array, response: Array | np.ndarray) -> Array:
        return self.beta * self.inner.row_losses(predicted, response)

    def row_slopes(self, predicted: Array, response: Array | np.ndarray, side: Side = "least_norm") -> Array:
        return self.beta * self.inner.row_slopes(predicted, response, side)


@dataclass(frozen=True)
class Quantile(Likelihood):
    """sum r (quantile - [r < 0]) / noise, with r = response - design x: the asymmetric Laplace likelihood."""

    noise: float
    quantile: float

    def scaled(self, beta: float) -> Likelihood:
        return Quantile(self.design, self.response, self.noise / beta, self.quantile)

    def row_losses(self, predicted: Array, response: Array | np.ndarray) -> Array:
        return (predicted - response) * self.row_slopes(jax.lax.stop_gradient(predicted), response)

    def row_slopes(self, predicted: Array, response: Array | np.ndarray, side: Side = "least_norm") -> Array:
        direction = sign(predicted - response, side)
        return direction * jnp.where(direction > 0, 1 - self.quantile, self.quantile) / self.noise

    def constants(self) -> dict[str, float]:
        return self._bounded_gradient(max(self.quantile, 1 - self.quantile) / self.noise) | {
            "smoothness": 0.0
        }

    def log_constant(self) -> float:
        return len(self.response) * math.log(self.quantile * (1 - self.quantile) / self.noise)


@dataclass(frozen=True)
class Intensities(Likelihood):
    """|response - (design x)^2|^2 / (2 noise^2): the quartic loss of phase retrieval."""

    noise: float

    def scaled(self, beta: float) -> Likelihood:
        return Intensities(self.design, self.response, self.noise / math.sqrt(beta))

    def row_losses(self, predicted: Array, response: Array | np.ndarray) -> Array:
        return (predicted**2 - response) ** 2 * (0.5 / self.noise**2)

    def row_slopes(self, predicted: Array, response: Array | np.ndarray, side: Side = "least_norm") -> Array:
        return (predicted**2 - response) * predicted * (2 / self.noise**2)

    def constants(self) -> dict[str, float]:
        """The loss is a convex quartic plus a quadratic, whose Hessian is that of the loss at 0."""
        (rows, dim), weight = self.design.shape, 2 / self.noise**2
        at_zero = np.linalg.eigvalsh(-weight * (self.design.T * self.response) @ self.design)
        concavity = max(-float(at_zero[0]), 0.0)
        cubic = weight * np.linalg.norm(self.design, 2) ** 2 * np.sum(self.design**2, axis=1).max()
        known = {"semi_convexity": concavity, "smoothness": math.inf}
        known |= {"growth_c": float(cubic + np.abs(at_zero).max()), "growth_p": 3.0}
        if np.linalg.matrix_rank(self.design) < dim:
            return known
        # <gradient, x> >= quartic |x|^4 - concavity |x|^2, by Cauchy-Schwarz over the rows.
        quartic = weight * float(np.linalg.norm(self.design, -2)) ** 4 / rows
        far = {"dissipativity_a": 1.0, "dissipativity_b": (concavity + 1) ** 2 / (4 * quartic)}
        return known | far | {"convex_at_infinity": 1.0}

    def log_constant(self) -> float:
        return -len(self.response) / 2 * math.log(2 * math.pi * self.noise**2)
