"""Stationary masses of banded chains, against closed forms and dense algebra."""

import numpy as np
import pytest
from scipy import sparse

from langevin_bench.laws import markov


def test_wells_far_apart_keep_their_relative_accuracy():
    """Metropolis between neighbours keeps exp(-U), here across a barrier of exp(-200)."""
    x = np.linspace(-1.3, 1.3, 400)
    potential = 200 * (x**2 - 1) ** 2 + 3 * x
    up, down = (np.exp(-np.maximum(side * np.diff(potential), 0)) / 2 for side in (1, -1))
    stay = 1 - np.append(up, 0) - np.append(0, down)
    matrix = sparse.diags_array([down, stay, up], offsets=[-1, 0, 1], format="csr")
    masses, unique = markov.long_run(matrix, np.zeros(len(x)), circle=False)
    assert unique
    assert np.log(masses) + potential == pytest.approx(-np.log(np.exp(-potential).sum()), abs=1e-10)


@pytest.mark.parametrize("circle", [False, True])
@pytest.mark.parametrize(("below", "above"), [(1, 1), (2, 9), (9, 2), (5, 4), (29, 29)])
def test_the_masses_given_survival_are_the_leading_eigenvector(below, above, circle):
    rng, size = np.random.default_rng([below, above]), 30
    offsets = np.subtract.outer(np.arange(size), np.arange(size)).T
    turns = np.array([-size, 0, size] if circle else [0])[:, None, None]
    # The wider side gets the lower rates, so that the chain does not drift into one end.
    rates = rng.uniform(0.5, 1, (size, size)) / np.where(offsets < 0, below, above) ** 2
    rates *= ((-below <= offsets + turns) & (offsets + turns <= above)).any(axis=0)
    lost = rng.uniform(0, 0.01, size)
    matrix = rates * ((1 - lost) / rates.sum(axis=1))[:, None]
    values, vectors = np.linalg.eig(matrix.T)
    leading = vectors[:, values.real.argmax()].real
    masses, unique = markov.long_run(sparse.csr_array(matrix), lost, circle)
    assert unique
    assert masses == pytest.approx(leading / leading.sum(), rel=1e-8)
