"""Total variation of an image, against loops over pixels, another solver and importance sampling."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy import special

import langevin_bench as lb
from langevin_bench.core.errors import InputError
from langevin_bench.targets.penalties import TotalVariation2D

ROWS, COLUMNS = 3, 4
DIM = ROWS * COLUMNS
PENALTY = TotalVariation2D(0.7, COLUMNS)
RANDOM = np.random.default_rng(0)
# Whole numbers make plateaus.
IMAGES = np.vstack([RANDOM.normal(size=(6, DIM)), RANDOM.integers(2, size=(5, DIM)), np.ones((1, DIM))])


@pytest.fixture(autouse=True, scope="module")
def _float64():
    with jax.enable_x64(True):
        yield


def difference_matrix():
    matrix = np.zeros((ROWS, COLUMNS, 2, ROWS, COLUMNS))
    for row, column in np.ndindex(ROWS, COLUMNS):
        for axis, (r, c) in enumerate([(row + 1, column), (row, column + 1)]):
            if r < ROWS and c < COLUMNS:
                matrix[row, column, axis, r, c], matrix[row, column, axis, row, column] = 1, -1
    return matrix.reshape(2 * DIM, DIM)


D = difference_matrix()


def total_variation(x):
    return np.linalg.norm((x @ D.T).reshape(-1, DIM, 2), axis=2).sum(axis=1)


def prox_by_admm(x, threshold):
    solver, z = np.linalg.inv(np.eye(DIM) + 2 * D.T @ D), x @ D.T
    u = np.zeros_like(z)
    for _ in range(4000):
        y = (x + 2 * (z - u) @ D) @ solver
        pairs = (y @ D.T + u).reshape(-1, DIM, 2)
        lengths = np.linalg.norm(pairs, axis=2, keepdims=True)
        z = (pairs * (1 - threshold / np.maximum(2 * lengths, threshold))).reshape(len(x), -1)
        u = pairs.reshape(len(x), -1) - z
    return y


@jax.jit
def solved(penalty, images, scale):
    def solve(x):
        return penalty.prox(x, scale), penalty.certify_prox(x, scale), penalty.envelope_gradient(x, scale)

    return jax.vmap(solve)(images)


def test_value_matrix_and_scaling():
    values = jax.jit(jax.vmap(PENALTY.scaled(3.0).value))(IMAGES)
    assert values == pytest.approx(2.1 * total_variation(IMAGES), rel=1e-13)
    assert np.array_equal(PENALTY.matrix(DIM).toarray(), D)


@pytest.mark.parametrize("side", ["least_norm", "right"])
def test_the_subgradient_supports_it_and_is_within_g(side):
    slopes = np.asarray(jax.jit(jax.vmap(lambda x: PENALTY.subgradient(x, side)))(IMAGES))
    moves = np.vstack([size * np.random.default_rng(1).normal(size=(200, DIM)) for size in (1e-4, 0.1, 3)])
    for x, slope in zip(IMAGES, slopes, strict=True):
        assert np.all(0.7 * (total_variation(x + moves) - total_variation(x)) >= moves @ slope - 1e-12)
    assert np.linalg.norm(slopes, axis=1).max() <= PENALTY.lipschitz(DIM)
    assert slopes[-1].any() == (side == "right")


@pytest.mark.parametrize("scale", [1e-3, 0.2, 1.0, 30.0])
def test_the_prox_is_as_near_another_solvers_as_its_certificate_says(scale):
    exact, threshold = prox_by_admm(IMAGES, 0.7 * scale), 0.7 * scale
    for tolerance in (0.3, 0.01, 1e-4):
        penalty = replace(PENALTY, tolerance=tolerance, iterations=100_000)
        nearest, certificate, gradient = solved(penalty, IMAGES, scale)
        errors = np.sqrt(np.mean((nearest - exact) ** 2, axis=1)) / threshold
        assert np.all(errors <= certificate.error + 1e-7)
        assert np.all(certificate.error <= tolerance)
        assert np.allclose(gradient, (IMAGES - nearest) / scale, rtol=0, atol=1e-11)


def test_a_prox_that_gives_up_says_so_and_one_of_no_size_is_the_identity():
    _, certificate, _ = solved(replace(PENALTY, tolerance=1e-6, iterations=2), IMAGES, 1.0)
    assert (certificate.iterations == 2).all()
    assert (certificate.error[:-1] > 1e-3).all()
    for scale in (0.0, 1e-300):
        nearest, certificate, _ = solved(PENALTY, IMAGES, scale)
        assert np.allclose(nearest, IMAGES, rtol=0, atol=1e-200)
        assert (certificate.iterations == 2).all()


def test_metropolis_is_exact_with_a_poor_prox_and_so_is_the_reference():
    poor = replace(PENALTY, weight=1.0, iterations=1)
    target = lb.Target(DIM, lambda x: 2 * (x @ x), poor, constants={"m": 4})
    normals = np.random.default_rng(2).normal(size=(400_000, DIM)) / 2
    values = total_variation(normals)
    weights = special.softmax(-values)
    exact = weights @ values
    exact_error = np.sqrt(weights**2 @ (values - exact) ** 2)

    run = lb.sample(
        target, lb.load_algorithm("prox_mala"), step_sizes=0.05, chains=4000, steps=250, start=0.0
    )
    assert np.median(solved(poor, run.final[0, 0, :12], 0.05)[1].error) > 5 * poor.tolerance
    truth = lb.reference(target, size=4000)
    assert truth.method == "gibbs"
    for draws, worth in ((run.final[0, 0], 4000), (truth.draws, 2000)):
        found = total_variation(draws)
        assert abs(found.mean() - exact) < 4 * np.hypot(found.std() / np.sqrt(worth), exact_error)


@pytest.mark.parametrize(("columns", "dim", "cause"), [(None, 12, "a square image"), (5, 12, "rows of 5")])
def test_a_dimension_that_is_no_image_is_refused(columns, dim, cause):
    with pytest.raises(InputError, match=cause):
        TotalVariation2D(1.0, columns).check_dim(dim)
