"""Seeded data with a known truth. NumPy's legacy generator draws it, as its stream never changes."""

import numpy as np

from langevin_bench.targets.data_model import DataModel
from langevin_bench.targets.regression import Intensities, LeastSquares


def sparse(dim: int, noise: float, *, rows: int, nonzero: int, seed: int, block: int = 1) -> DataModel:
    """A standard normal design, and a truth that is standard normal on `nonzero` blocks and 0 elsewhere."""
    random = np.random.RandomState(seed)
    design = random.standard_normal((rows, dim))
    truth = np.zeros((dim // block, block))
    truth[random.choice(len(truth), nonzero, replace=False)] = random.standard_normal((nonzero, block))
    return _observe(design, truth.ravel(), noise, random)


def steps(dim: int, noise: float, *, pieces: int, seed: int) -> DataModel:
    """A signal of `pieces` equally long, standard normal levels, each coordinate of which is seen once."""
    random = np.random.RandomState(seed)
    truth = random.standard_normal(pieces)[np.arange(dim) * pieces // dim]
    return _observe(np.eye(dim), truth, noise, random)


def intensities(dim: int, noise: float, *, rows: int, seed: int) -> DataModel:
    """A truth of length 1, seen through the squares of its products with a standard normal design."""
    random = np.random.RandomState(seed)
    design, truth = random.standard_normal((rows, dim)), random.standard_normal(dim)
    truth /= np.linalg.norm(truth)
    response = (design @ truth) ** 2 + noise * random.standard_normal(rows)
    return DataModel(Intensities(design, response, noise), _columns(dim), truth=truth)


def _columns(dim: int) -> tuple[str, ...]:
    return tuple(f"x{i + 1}" for i in range(dim))


def _observe(design: np.ndarray, truth: np.ndarray, noise: float, random: np.random.RandomState) -> DataModel:
    response = design @ truth + noise * random.standard_normal(len(design))
    return DataModel(LeastSquares.of(design, response, noise), _columns(len(truth)), truth=truth)
