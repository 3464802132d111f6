"""What a reference holds."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.metrics.circle import circular_moments

MARKOV_WORTH = 0.5
"""What a draw of a Markov-chain reference counts for, in independent ones. Its certificate asks for more."""
REFUSAL_LEVEL = 1e-4
"""The most chance that one test refuses a supplied reference that is right."""


class ContradictionError(InputError):
    """A supplied reference cannot be that of the target's U."""


class UncertifiedError(UnsupportedError):
    """The draws or moments of a reference that failed its checks were asked for."""


@dataclass(frozen=True)
class Certificate:
    """How a reference was made, what was measured to check it, and each check that it failed."""

    method: str
    measured: dict[str, float] = field(default_factory=dict)
    failures: tuple[str, ...] = ()

    def __str__(self) -> str:
        figures = "".join(f", {name} {value:.5g}" for name, value in self.measured.items())
        if self.failures:
            return f"not certified ({self.method}{figures}). {' '.join(self.failures)}"
        return f"certified ({self.method}{figures})"


@dataclass(frozen=True)
class SuppliedCertificate(Certificate):
    """Of a reference that the user gave. The `account` says what it is, and how it was tested."""

    account: str = ""

    def __str__(self) -> str:
        return f"supplied: {self.account}"


@dataclass(frozen=True)
class ReferenceMoments:
    """E x_i and E x_i^2 with their standard errors, each (dim,)."""

    mean: np.ndarray
    second: np.ndarray
    mean_stderr: np.ndarray
    second_stderr: np.ndarray

    @classmethod
    def of_draws(
        cls, draws: np.ndarray, mean_ess: np.ndarray | float, second_ess: np.ndarray | float
    ) -> "ReferenceMoments":
        """From draws (n, dim), and the effective sample sizes of x and of x^2."""
        parts = np.array_split(draws, 1 + draws.size // 2**23, axis=1)  # No second array of all the draws.
        mean, variance, second, second_variance = np.hstack(
            [[x.mean(axis=0), x.var(axis=0), (x**2).mean(axis=0), (x**2).var(axis=0)] for x in parts]
        )
        return cls(mean, second, np.sqrt(variance / mean_ess), np.sqrt(second_variance / second_ess))

    @classmethod
    def of_law(cls, mean: np.ndarray, second: np.ndarray, error: float = 0.0) -> "ReferenceMoments":
        """From a closed form, or a quadrature with this relative `error`."""
        if not error:
            return cls(mean, second, np.zeros_like(mean), np.zeros_like(mean))
        return cls(mean, second, error * np.sqrt(second), error * second)


@dataclass(frozen=True)
class DirectSampler:
    """A source of independent draws, with what is known exactly. `error` is that of its quadrature."""

    method: str
    draw: Callable[[np.random.Generator, int], np.ndarray]
    moments: ReferenceMoments | None = None
    log_z: float | None = None
    error: float = 0.0


@dataclass(frozen=True, repr=False)
class Reference:
    """Reference draws with their certificate, as `reference` returns them.

    Unless it is `certified`, reading its draws or moments raises UncertifiedError. Moments come from a closed
    form or quadrature where there is one, and otherwise from the draws. With a `period`, `mean` and `sd` are
    circular.

    Attributes:
        certificate: How the draws were made, and what was checked.
        unchecked_draws: The draws whether or not they passed, for finding out what went wrong.
        exact: Whether the draws are certified, independent and from no Markov chain.
        log_z: The log of the integral of exp(-U), where quadrature or a closed form gives it.
    """

    certificate: Certificate
    unchecked_draws: np.ndarray
    unchecked_moments: ReferenceMoments
    exact: bool
    log_z: Estimate | None = None
    period: float | None = None
    named_moments: ReferenceMoments | None = None

    has_draws: ClassVar[bool] = True
    """False for a supplied reference of means and sds alone."""

    def __repr__(self) -> str:
        size, dim = self.unchecked_draws.shape
        return f"<Reference of {size} draws in dimension {dim}: {self.certificate}>"

    @property
    def method(self) -> str:
        """How the draws were made, such as `gaussian`, `inverse_cdf`, `gibbs` or `nuts`."""
        return self.certificate.method

    @property
    def certified(self) -> bool:
        """Whether every check passed."""
        return not self.certificate.failures

    def _checked(self) -> "Reference":
        if not self.certified:
            raise UncertifiedError(f"The reference is {self.certificate}")
        return self

    @property
    def draws(self) -> np.ndarray:
        """The draws, (size, dim), in random order."""
        return self._checked().unchecked_draws

    @property
    def mean(self) -> np.ndarray:
        """E x_i, (dim,)."""
        return self._circular[0] if self.period else self._checked().unchecked_moments.mean

    @property
    def mean_stderr(self) -> np.ndarray:
        """The error of `mean`. For Markov chains it uses the worst coordinate's ESS, so it errs upward."""
        if not self.period:
            return self._checked().unchecked_moments.mean_stderr
        radius, worth = self.period / math.tau, len(self.draws) * (1 if self.exact else MARKOV_WORTH)
        angles = (self.draws - self.mean) / radius
        return radius * np.sin(angles).std(axis=0) / np.cos(angles).mean(axis=0) / math.sqrt(worth)

    @property
    def sd(self) -> np.ndarray:
        """The sd of each coordinate, (dim,). It comes from the draws where the moments would cancel."""
        if self.period:
            return self._circular[1]
        variance = self.second_moment - self.mean**2
        return np.sqrt(np.where(variance < 1e-6 * self.second_moment, self.draws.var(axis=0), variance))

    @functools.cached_property
    def _circular(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.period
        return circular_moments(self.draws, None, self.period)

    @property
    def second_moment(self) -> np.ndarray:
        """E x_i^2, (dim,). An angle is taken within half a period of 0."""
        return self._checked().unchecked_moments.second

    @property
    def second_moment_stderr(self) -> np.ndarray:
        """The error of `second_moment`, found in the same way."""
        return self._checked().unchecked_moments.second_stderr
