"""A model of data turns a table into a likelihood, and its coefficients back into the table's units.

With z the linear predictor and r the residual, the negative log-likelihood of a row is r^2 / (2 noise^2) for
`gaussian`, log(1 + exp(z)) - y z for `logistic`, and r (quantile - [r < 0]) / noise for `quantile`.

Some priors leave a direction free: no penalty, a weight of 0, SCAD, the level under total variation, a hinge,
or a box that is open on one side. Such a prior is refused if the data leave the posterior with infinite mass.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.errors import InputError
from langevin_bench.targets.penalties import Box, Leading, Penalty, PiecewiseLinear
from langevin_bench.targets.regression import LeastSquares, Likelihood, Logistic, Quantile


@dataclass(frozen=True)
class Scaling:
    """The means and standard deviations that were taken out of the columns and the response."""

    column_means: np.ndarray
    column_sds: np.ndarray
    response_mean: float = 0.0
    response_sd: float = 1.0


@dataclass(frozen=True)
class DataModel:
    """A likelihood with its context. `columns` names the penalised coefficients; an intercept follows them.

    `scaling` is None for simulated data, which has a `truth` instead, of shape (dim,).
    """

    likelihood: Likelihood
    columns: tuple[str, ...]
    scaling: Scaling | None = None
    truth: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @property
    def has_intercept(self) -> bool:
        return self.likelihood.design.shape[1] > len(self.columns)

    @property
    def coordinates(self) -> tuple[str, ...]:
        return (*self.columns, "(intercept)") if self.has_intercept else self.columns

    def restrict(self, penalty: Penalty | None) -> Penalty | None:
        """The penalty on every coefficient but the intercept."""
        return Leading(penalty, len(self.columns)) if penalty and self.has_intercept else penalty

    def to_file_scale(self, x: ArrayLike) -> np.ndarray:
        """Coefficients of shape (..., dim), in units of the response per unit of each column."""
        x = np.asarray(x, dtype=float)
        if (scaling := self.scaling) is None:
            return x
        slopes = x[..., : len(self.columns)] * scaling.response_sd / scaling.column_sds
        if not self.has_intercept:
            return slopes
        intercept = scaling.response_mean + scaling.response_sd * x[..., -1] - slopes @ scaling.column_means
        return np.concatenate([slopes, intercept[..., None]], axis=-1)

    def log_evidence_offset(self, penalty: Penalty | None) -> float | None:
        """The log evidence minus log Z, or None if the penalty is not a proper prior.

        This is the evidence for the standardised response. An intercept has a flat prior of density 1.
        """
        prior = penalty.inner if isinstance(penalty, Leading) else penalty
        log_normaliser = None if prior is None else prior.log_normaliser(len(self.columns))
        return None if log_normaliser is None else self.likelihood.log_constant() - log_normaliser

    def require_proper(self, penalty: Penalty | None) -> None:
        """Refuse a posterior of infinite mass: a flat prior along a direction that the data do not bound."""
        prior = penalty.inner if isinstance(penalty, Leading) else penalty
        count = len(self.columns)
        if prior is None or prior.kind == "scad" or prior.lipschitz(count) == 0:
            free = self.likelihood.design
        elif prior.kind == "total_variation":
            design = self.likelihood.design
            free = np.column_stack([design[:, :count].sum(axis=1), design[:, count:]])
        elif (slopes := _outer_slopes(prior)) and _escapes(self.likelihood, count, *slopes):
            raise InputError(
                f"The {prior.kind} penalty does not hold the coefficients on one side, and the data do not "
                "either, so the posterior has infinite mass. Use a penalty that rises on both sides."
            )
        else:
            return
        remedy = "so the posterior has infinite mass. Use an l1 penalty with a positive weight."
        if np.linalg.matrix_rank(free) < free.shape[1]:
            raise InputError(f"The columns are collinear or outnumber the rows, {remedy}")
        if isinstance(self.likelihood, Logistic) and _separable(free, self.likelihood.response):
            raise InputError(f"The columns separate the two classes perfectly, {remedy}")


def gaussian_model(columns: Sequence[str], x: np.ndarray, y: np.ndarray, noise: float | None) -> DataModel:
    """Least squares on standardised columns and response. Left out, `noise` is the residuals' sd."""
    design, response, scaling = _standardise(x, y)
    if noise is not None:
        return DataModel(LeastSquares.of(design, response, noise), tuple(columns), scaling)
    fit, _, rank, _ = np.linalg.lstsq(design, response)
    freedom = len(response) - rank - 1
    noise = float(np.linalg.norm(response - design @ fit) / np.sqrt(freedom)) if freedom > 0 else 0.0
    notes = (_noise_note(noise, scaling, "least-squares"),)
    return DataModel(LeastSquares.of(design, response, noise), tuple(columns), scaling, notes=notes)


def logistic_model(columns: Sequence[str], x: np.ndarray, is_one: np.ndarray, note: str) -> DataModel:
    """Logistic regression on standardised columns, with an intercept. `note` says which class is 1."""
    design, _, scaling = _standardise(x, is_one)
    likelihood = Logistic(_with_intercept(design), is_one.astype(float))
    return DataModel(
        likelihood, tuple(columns), Scaling(scaling.column_means, scaling.column_sds), notes=(note,)
    )


def quantile_model(
    columns: Sequence[str], x: np.ndarray, y: np.ndarray, noise: float | None, quantile: float
) -> DataModel:
    """Quantile regression on standardised columns and response. Left out, `noise` is its likeliest value."""
    design, response, scaling = _standardise(x, y)
    design, notes = _with_intercept(design), []
    if noise is None:
        noise = _least_pinball_loss(design, response, quantile) / len(response)
        notes.append(_noise_note(noise, scaling, "quantile-regression"))
    return DataModel(Quantile(design, response, noise, quantile), tuple(columns), scaling, notes=tuple(notes))


def _standardise(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, Scaling]:
    scaling = Scaling(x.mean(axis=0), x.std(axis=0), float(y.mean()), float(y.std()))
    design = (x - scaling.column_means) / scaling.column_sds
    return design, (y - scaling.response_mean) / scaling.response_sd, scaling


def _with_intercept(design: np.ndarray) -> np.ndarray:
    return np.column_stack([design, np.ones(len(design))])


def _noise_note(noise: float, scaling: Scaling, fit: str) -> str:
    if noise < 1e-8:
        raise InputError(
            "The columns fit the response exactly, so the noise cannot be estimated. "
            "Set `noise`, as a share of the response's standard deviation."
        )
    return (
        f"noise = {noise:.4g} ({noise * scaling.response_sd:.4g} in the response's units), "
        f"estimated from the {fit} residuals and held fixed."
    )


def _least_pinball_loss(design: np.ndarray, response: np.ndarray, quantile: float) -> float:
    """By duality, the largest response . u with design' u = 0 and quantile - 1 <= u <= quantile."""
    from scipy.optimize import linprog

    zeros = np.zeros(design.shape[1])
    return -float(linprog(-response, A_eq=design.T, b_eq=zeros, bounds=(quantile - 1, quantile)).fun)


def _separable(design: np.ndarray, is_one: np.ndarray) -> bool:
    """Whether some direction raises the likelihood of a row and lowers that of none."""
    from scipy.optimize import linprog

    margins = design * (2 * is_one - 1)[:, None]
    best = linprog(-margins.sum(axis=0), A_ub=-margins, b_ub=np.zeros(len(margins)), bounds=(-1, 1))
    return bool(best.fun < -1e-6)


def _outer_slopes(prior: Penalty) -> tuple[float, float] | None:
    """The slopes far to the left and to the right, for a penalty that need not rise on both sides."""
    match prior:
        case PiecewiseLinear(slopes=slopes, weight=weight):
            return weight * slopes[0], weight * slopes[-1]
        case Box(lower=lower, upper=upper):
            return -np.inf if lower > -np.inf else 0.0, np.inf if upper < np.inf else 0.0
    return None


def _escapes(likelihood: Likelihood, count: int, left: float, right: float) -> bool:
    """Whether U fails to rise along some ray, given the outer slopes of the penalty on `count` coefficients.

    Along such a ray the coefficients' sum moves to the penalty's open side. By duality, U's least slope for
    each unit of that sum is the largest t for which t (1, ..., 1), pointed that way, is a gradient of U.
    """
    from scipy.optimize import linprog

    if left < 0 < right:
        return False
    design, response = likelihood.design, likelihood.response
    ends = [likelihood.row_slopes(jnp.full(len(response), end), response) for end in (-np.inf, np.inf)]
    penalised = np.eye(design.shape[1], count)
    gradient = np.column_stack([design.T, penalised, (-1 if right <= 0 else 1) * penalised.sum(axis=1)])
    bounds = np.vstack([np.column_stack(ends), [(left, right)] * count, (-np.inf, 1)])
    cost = np.append(np.zeros(len(bounds) - 1), -1)
    best = linprog(cost, A_eq=gradient, b_eq=np.zeros(len(gradient)), bounds=bounds)
    return bool(best.success and -best.fun < 1e-9)
