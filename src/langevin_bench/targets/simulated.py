"""Seeded data with a known truth. NumPy's legacy generator draws it, as its stream never changes."""

import numpy as np

from langevin_bench.targets.data_model import DataModel
from langevin_bench.targets.regression import LeastSquares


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


def _observe(design: np.ndarray, truth: np.ndarray, noise: float, random: np.random.RandomState) -> DataModel:
    response = design @ truth + noise * random.standard_normal(len(design))
    columns = tuple(f"x{i + 1}" for i in range(len(truth)))
    return DataModel(LeastSquares.of(design, response, noise), columns, truth=truth)
