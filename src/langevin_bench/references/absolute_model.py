"""A potential rewritten as a quadratic plus weighted absolute values, the form that Gibbs sampling needs."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from langevin_bench.core.numerics import dense
from langevin_bench.targets.penalties import (
    L1,
    Group,
    Leading,
    Penalty,
    PiecewiseLinear,
    TotalVariation,
    TotalVariation2D,
)
from langevin_bench.targets.probing import agree
from langevin_bench.targets.regression import Quantile
from langevin_bench.targets.structure import Structure

_DIM_LIMIT = 2048


@dataclass(frozen=True)
class Terms:
    """slope . x + sum over k of weights[k] |(rows x - shifts)_k|, each norm over `size` consecutive rows."""

    rows: sparse.csr_array
    shifts: np.ndarray
    weights: np.ndarray
    size: int = 1
    slope: np.ndarray | float = 0.0

    def lengths(self, x: np.ndarray) -> np.ndarray:
        """The norms, (n, terms), at points (n, dim)."""
        residuals = (self.rows @ x.T).T - self.shifts
        return np.linalg.norm(residuals.reshape(len(x), -1, self.size), axis=2)


@dataclass(frozen=True)
class AbsoluteModel:
    """U(x) = x' hessian x / 2 + slope . x + the norms of all `terms`, up to a constant."""

    hessian: np.ndarray
    slope: np.ndarray
    terms: list[Terms]


def _penalty_terms(penalty: Penalty, dim: int, count: int) -> Terms | None:
    """The penalty on the first `count` of `dim` coordinates."""
    first = sparse.eye_array(count, dim, format="csr")
    match penalty:
        case Leading():
            return _penalty_terms(penalty.inner, dim, penalty.count)
        case L1():
            return Terms(first, np.zeros(count), np.full(count, penalty.weight))
        case Group():
            return Terms(first, np.zeros(count), np.full(count // penalty.size, penalty.weight), penalty.size)
        case TotalVariation():
            return Terms(first[1:] - first[:-1], np.zeros(count - 1), np.full(count - 1, penalty.weight))
        case TotalVariation2D():
            return Terms(
                penalty.matrix(count) @ first, np.zeros(2 * count), np.full(count, penalty.weight), 2
            )
        case PiecewiseLinear():
            slopes = penalty.weight * np.array(penalty.slopes)
            rows = sparse.vstack([first] * len(penalty.breaks), format="csr")
            trend = (slopes[0] + slopes[-1]) / 2 * (np.arange(dim) < count)
            return Terms(
                rows, np.repeat(penalty.breaks, count), np.repeat(np.diff(slopes) / 2, count), 1, trend
            )
    return None


def _quantile_terms(model: Quantile) -> Terms:
    """The check loss r (q - [r < 0]) is |r| / 2 + (q - 1/2) r."""
    design, response = np.asarray(model.design), np.asarray(model.response)
    trend = (0.5 - model.quantile) / model.noise * design.sum(axis=0)
    return Terms(sparse.csr_array(design), response, np.full(len(response), 0.5 / model.noise), 1, trend)


def find_absolute_model(form: Structure) -> AbsoluteModel | None:
    """For a quadratic or a quantile likelihood, with a penalty that is a sum of norms."""
    smooth, penalty, dim = form.energy.smooth, form.energy.penalty, form.dim
    if dim > _DIM_LIMIT:
        return None
    terms = []
    if penalty is not None:
        if (found := _penalty_terms(penalty, dim, dim)) is None:
            return None
        terms.append(found)
    if isinstance(smooth, Quantile):
        hessian, slope = np.zeros((dim, dim)), np.zeros(dim)
        terms.append(_quantile_terms(smooth))
    elif (gradient := form.smooth_part.quadratic) is not None:
        matrix = dense(gradient.matrix)
        hessian, slope = (matrix + matrix.T) / 2, gradient.offset
    else:
        return None
    terms = [part for part in terms if part.weights.any()]
    if not terms or min(part.weights.min() for part in terms) <= 0:
        return None
    model = AbsoluteModel(hessian, slope + sum(part.slope for part in terms), terms)
    return model if _describes(model, form) else None


def _describes(model: AbsoluteModel, form: Structure) -> bool:
    """Whether the model is U. A user's subclass of a penalty need not be what its parent is."""
    x = np.concatenate([np.zeros((1, form.dim)), form.points])
    parts = [((x @ model.hessian) * x).sum(axis=1) / 2, x @ model.slope]
    parts += [part.lengths(x) @ part.weights for part in model.terms]
    values, fitted = form.values(x), np.sum(parts, axis=0)
    magnitude = 1 + abs(values[0]) + np.abs(parts).sum(axis=0)
    return not form.has_walls and bool(agree(values - values[0], fitted - fitted[0], magnitude).all())
