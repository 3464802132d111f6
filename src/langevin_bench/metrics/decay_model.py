"""Least squares on the log error for a transient T = C exp(-decay k) and a floor F.

The model is error^p = T^p + F^p + 2 overlap (T F)^(p / 2). Near the target, W2^2 and KL are both the squared
length of the sum of two departures from it, the slowest mode and the bias; the overlap is their cosine.
"""

from dataclasses import dataclass

import numpy as np

from langevin_bench.metrics.samples import Floats


@dataclass(frozen=True)
class Decay:
    decay: float  # -log(1 - c h)
    log_amplitude: float
    floor: float
    power: int
    overlap: float
    residuals: Floats
    decay_stderr: float

    @property
    def misfit(self) -> float:
        return float(np.abs(self.residuals).max())

    def points_above_floor(self, k: Floats) -> int:
        with np.errstate(over="ignore"):
            return int(np.sum(np.exp(self.log_amplitude - self.decay * k) > self.floor / 2))


def fit_decay(k: Floats, errors: Floats, power: int, crossed: bool = False) -> Decay:
    """The overlap is 0 unless `crossed`. The units make each parameter of order 1."""
    from scipy.optimize import least_squares

    y = np.log(errors)
    halfway = max(1, int(np.argmax(y <= (y[0] + y.min()) / 2)))
    guess = max(y[0] - y[halfway], 0.1) / (k[halfway] - k[0])
    time = guess * (k - k[0])

    def model(theta: Floats) -> tuple[Floats, Floats]:
        """The log error and its Jacobian. If `crossed`, the last parameter is the overlap's arcsine."""
        transient = power * (theta[0] - theta[1] * time)
        total = np.logaddexp(transient, power * theta[2])
        share, cross = np.exp(transient - total), np.exp((transient + power * theta[2]) / 2 - total)
        angle = theta[3] if crossed else 0.0
        factor = np.maximum(1 + 2 * np.sin(angle) * cross, 1e-30)
        share = (share + np.sin(angle) * cross) / factor
        columns = [share, -share * time, 1 - share, 2 * np.cos(angle) * cross / factor / power]
        return (total + np.log(factor)) / power, np.column_stack(columns[: len(theta)])

    plain = [y[0], 1.0, y.min() - 0.5]
    starts = [[y[0], 1.0, y[-1], angle] for angle in (-1.0, 0.5)] if crossed else [plain]
    attempts = (
        least_squares(lambda theta: model(theta)[0] - y, start, lambda theta: model(theta)[1], method="lm")
        for start in starts
    )
    found = min(attempts, key=lambda attempt: attempt.cost)
    log_first, speed, log_floor = found.x[:3]
    variance = 2 * found.cost / (len(k) - len(found.x)) * np.linalg.pinv(found.jac.T @ found.jac)[1, 1]
    decay, overlap = float(speed * guess), float(np.sin(found.x[3])) if crossed else 0.0
    floor, stderr = float(np.exp(log_floor)), guess * np.sqrt(variance)
    return Decay(decay, log_first + decay * k[0], floor, power, overlap, found.fun, stderr)
