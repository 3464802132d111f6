import numpy as np
import pytest
from scipy import special, stats

from langevin_bench.quadrature import PlaneLaw

CASES = {
    "thin ridge": (
        lambda x, y: -5e3 * (x - y) ** 2 - (x + y) ** 4,
        np.sqrt(2 * np.pi) / 100 * special.gamma(1.25),
        0.0,
    ),
    "slanted kinks": (lambda x, y: -np.abs(x - y) - 2 * np.abs(x + y - 1), 1.0, 0.5),
    "curved wall": (lambda x, y: np.where(np.hypot(x - 1, y - 1) < 1, 0, -np.inf), np.pi, 1.0),
    "heavy tails": (lambda x, y: -3 * np.log1p((x - 1) ** 2 + (y - 1) ** 2), np.pi / 2, 1.0),
}


@pytest.mark.parametrize(("log_density", "z", "mean"), CASES.values(), ids=CASES)
def test_integral_and_mean_lie_within_the_stated_error(log_density, z, mean):
    law = PlaneLaw(lambda points: log_density(*points.T), [[], []])
    assert abs(law.log_z - np.log(z)) < law.error < 1e-3
    np.testing.assert_allclose(law.moment(1), mean, atol=law.error)


def test_draws_follow_the_law():
    known = stats.multivariate_normal([3, -20], [[1, 1.9], [1.9, 4]])
    draws = PlaneLaw(known.logpdf, [[], []]).draw(np.random.default_rng(0), 50_000)
    white = np.linalg.solve(np.linalg.cholesky(known.cov), (draws - known.mean).T)
    assert stats.kstest(white.ravel(), "norm").pvalue > 1e-3


def test_a_flat_direction_shows_in_the_error():
    assert PlaneLaw(lambda points: -(points[:, 0] ** 2), [[], []]).error > 0.1
