"""A measured number with its error."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri, stdtrit


def quantile(risk: float, degrees: float = math.inf) -> float:
    """How many standard errors an interval needs, to miss with probability `risk`."""
    return float(-ndtri(risk / 2) if math.isinf(degrees) else -stdtrit(degrees, risk / 2))


@dataclass(frozen=True)
class Estimate:
    """A number with its error.

    Attributes:
        value: The number.
        error: Its numerical error, which is not random.
        stderr: Its standard error, if it was sampled.
        replicates: The independent estimates behind `stderr`, if there are any.
        trials: For a sampled share, the number of trials.
        error_above: Replaces `error` on the upper side, where the two sides differ.
    """

    value: float
    error: float = 0.0
    stderr: float = 0.0
    replicates: tuple[float, ...] = ()
    trials: int = 0
    error_above: float | None = None

    @classmethod
    def of_replicates(cls, values: ArrayLike, error: float = 0.0) -> "Estimate":
        """The mean of independent, unbiased estimates, with Student's interval."""
        array = np.ravel(values).astype(float)
        with np.errstate(all="ignore"):
            stderr = float(array.std(ddof=1) / math.sqrt(array.size))
            return cls(float(array.mean()), error, stderr, tuple(array.tolist()))

    @property
    def noisy(self) -> bool:
        return bool(self.stderr or self.trials)

    def squared(self) -> "Estimate":
        """The square of an estimate that has only a numerical error."""
        return Estimate(self.value**2, self.error and self.error * (2 * abs(self.value) + self.error))

    def interval(self, risk: float) -> tuple[float, float]:
        """The lower and upper end of an interval that misses the truth with probability `risk`."""
        if self.trials:  # Clopper and Pearson's interval stays valid at a share of 0 or 1.
            hits = round(self.value * self.trials)
            misses = self.trials - hits
            low = betaincinv(hits, misses + 1, risk / 2) if hits else 0.0
            return float(low), float(betaincinv(hits + 1, misses, 1 - risk / 2) if misses else 1.0)
        degrees = len(self.replicates) - 1 if self.replicates else math.inf
        noise = self.stderr and self.stderr * quantile(risk, degrees)
        above = self.error if self.error_above is None else self.error_above
        return self.value - self.error - noise, self.value + above + noise

    def __str__(self) -> str:
        return f"{self.value:.6g} ± {self.stderr or self.error:.2g}"
