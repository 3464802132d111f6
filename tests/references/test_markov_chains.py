import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import signal, stats

import langevin_bench as lb
from langevin_bench.references import UncertifiedError, has_exact_draws, moreau_smoothed
from langevin_bench.references.chains import certify
from langevin_bench.references.gibbs import draw_precisions
from langevin_bench.references.mode_checks import missed_modes
from langevin_bench.targets.penalties import L1, Box, PiecewiseLinear
from langevin_bench.targets.regression import Quantile
from langevin_bench.targets.structure import structure


def oracle(function, draws):
    with jax.enable_x64(True):
        return np.asarray(jax.jit(jax.vmap(function))(draws))


def assert_stein_identities(target, method, size=2048):
    """Under exp(-U), E dU/dx_i = 0 and E (x_i - c) dU/dx_i = 1, whatever made the draws."""
    found = lb.reference(target, size=size)
    assert (found.method, found.certified, found.exact) == (method, True, False)
    gradients = oracle(target.energy.subgradient, found.draws)
    virials = (found.draws - found.mean) * gradients - 1
    for values in (gradients, virials, virials.mean(axis=1)):
        # A certificate promises an ESS of 60% of the draws.
        assert (np.abs(values.mean(axis=0)) < 5 * values.std(axis=0) / np.sqrt(0.6 * size)).all()
    return found


def test_diabetes_lasso():
    target = lb.load_target("diabetes_lasso")
    found = lb.reference(target, size=20_000)
    mean = [-0.0024, -0.1326, 0.3236, 0.1902, -0.1167, 0.0045, -0.0937, 0.0617, 0.3241, 0.0400]
    sd = np.array([0.0331, 0.0375, 0.0406, 0.0400, 0.1119, 0.0932, 0.0728, 0.0753, 0.0620, 0.0380])
    assert (found.method, found.draws.shape, found.log_z) == ("gibbs", (20_000, 10), None)
    assert not has_exact_draws(target)
    assert (np.abs(found.mean - mean) < 4 * found.mean_stderr + 2e-4).all()
    assert (np.abs(found.draws.std(axis=0) - sd) < 4 * found.mean_stderr + 2e-4).all()
    assert (found.mean_stderr < sd / 100).all()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("sparse_regression", {}),
        ("sparse_regression", {"penalty": {"weight": 50}}),
        ("group_lasso", {}),
        ("tv_denoising", {}),
        ("stack_loss", {"quantile": 0.8}),
    ],
)
def test_gibbs_models(name, settings):
    assert_stein_identities(lb.load_target(name, **settings), "gibbs", size=1024)


def test_gibbs_with_a_piecewise_linear_penalty():
    penalty = PiecewiseLinear((-1.0, 0.5), (-0.5, 0.0, 3.0), 2.0)
    assert_stein_identities(lb.Target(3, lambda x: x @ x / 4 + jnp.sum(x) ** 2, penalty), "gibbs", size=8192)


def test_gibbs_with_a_quantile_likelihood_alone():
    rng = np.random.default_rng(0)
    likelihood = Quantile(rng.normal(size=(12, 3)), rng.normal(size=12), 0.5, 0.3)
    assert_stein_identities(lb.Target(3, likelihood), "gibbs", size=8192)


@pytest.mark.parametrize("length", [0.0, 1e-12, 0.3, 50.0])
def test_precisions_are_inverse_gaussian(length):
    draws = draw_precisions(np.random.default_rng(0), np.array([2.0]), np.full((20_000, 1), length)).ravel()
    known = stats.levy(scale=4) if length < 1e-9 else stats.invgauss(0.5 / length, scale=4)
    assert stats.kstest(draws, known.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("lower", "upper", "method"), [(0, 2, "rejection"), (3, 4, "gibbs"), (-4, -3, "gibbs")]
)
def test_correlated_gaussian_in_a_box(lower, upper, method):
    found = lb.reference(lb.Target(3, lambda x: x @ x / 2 + jnp.sum(x) ** 2 / 4, Box(lower, upper)))
    nodes, weights = np.polynomial.legendre.leggauss(30)
    x = np.array(np.meshgrid(*3 * [lower + (upper - lower) * (nodes + 1) / 2], indexing="ij"))
    mass = np.exp(-(x**2).sum(axis=0) / 2 - x.sum(axis=0) ** 2 / 4) * np.einsum("i,j,k", *3 * [weights])
    assert found.method == method
    assert (np.abs(found.mean - np.average(x[0], weights=mass)) < 4 * found.mean_stderr).all()
    assert (
        np.abs(found.second_moment - np.average(x[0] ** 2, weights=mass)) < 4 * found.second_moment_stderr
    ).all()


def test_ginzburg_landau():
    found = assert_stein_identities(lb.load_target("ginzburg_landau", params={"side": 4}), "nuts", size=1024)
    assert (np.abs(found.draws.mean(axis=0)) < 5 * found.sd / np.sqrt(1024)).all()


def test_moreau_smoothed_total_variation():
    assert_stein_identities(moreau_smoothed(lb.load_target("tv_denoising", dim=8), 0.2), "nuts")


def test_modes_that_cannot_be_weighed_are_not_certified():
    def smooth(x):
        return -jnp.logaddexp(
            np.log(0.9) - (x @ x) ** 2, np.log(0.1) - (100 * jnp.sum((x - 20) ** 2)) ** 2 + 11.5
        )

    found = lb.reference(lb.Target(5, smooth), size=64)
    assert not found.certified
    assert "separate modes" in str(found.certificate)
    assert "not certified" in repr(found)
    assert found.unchecked_draws.shape == (64, 5)
    for name in ("draws", "mean", "mean_stderr", "second_moment", "second_moment_stderr"):
        with pytest.raises(UncertifiedError, match="separate modes"):
            getattr(found, name)


def test_draws_that_agree_with_each_other_but_lack_a_mode_are_found_out():
    def smooth(x):
        return -jnp.logaddexp(-x @ x / 2, np.log(0.25 / 0.05**3) - jnp.sum((x - 1) ** 2) / (2 * 0.05**2))

    form, rng = structure(lb.Target(3, smooth)), np.random.default_rng(0)
    wide = rng.standard_normal((2000, 3))
    assert missed_modes(form, np.where(rng.random((2000, 1)) < 0.2, 1 + 0.05 * wide, wide)) is None
    assert "at x = (1, 1, 1)" in missed_modes(form, wide)


def test_improper_models_get_no_reference():
    tilted = lb.Target(3, lambda x: 3 * x[0] + jnp.sum(jnp.diff(x) ** 2), L1(0.5))
    with pytest.raises(lb.InputError, match="no finite integral"):
        lb.reference(tilted)
    with pytest.raises(lb.InputError, match="cannot be normalised"):
        lb.reference(lb.Target(3, lambda x: x[0] * x[1] + x[2] ** 2 + x[2] * x[0], L1(1.0)))


class Autoregression:
    """Stationary N(0, 1) chains with a known correlation from step to step."""

    method, count, most_thinning = "test", 4, 256

    def __init__(self, correlation, divergences=0):
        self.correlation, self.divergences, self.rng = correlation, divergences, np.random.default_rng(0)
        self.last = self.rng.standard_normal((4, 1, 2))

    def advance(self, draws, thinning):
        a, noise = self.correlation**thinning, self.rng.standard_normal((4, draws, 2))
        result = signal.lfilter([np.sqrt(1 - a * a)], [1, -a], noise, axis=1, zi=a * self.last)[0]
        self.last = result[:, -1:]
        return result


@pytest.mark.parametrize("correlation", [0.95, -0.95])
def test_thinning_makes_draws_nearly_independent(correlation):
    found = certify(Autoregression(correlation), 2, 4096, np.random.default_rng(0))
    assert found.certified
    assert 0.95 ** found.certificate.measured["thinning"] < 0.5
    assert (np.abs(found.mean) < 4 * found.mean_stderr).all()


@pytest.mark.parametrize(
    ("chains", "reason"),
    [(Autoregression(0.9999), "too slowly"), (Autoregression(0.0, divergences=1), "diverged")],
)
def test_failed_checks_are_named(chains, reason):
    found = certify(chains, 2, 1024, np.random.default_rng(0))
    assert not found.certified
    assert reason in str(found.certificate)


def test_the_checks_of_angles_do_not_depend_on_the_cut():
    class Angles(Autoregression):
        def __init__(self, centre):
            super().__init__(0.8)
            self.centre = centre

        def advance(self, draws, thinning):
            return np.angle(np.exp(1j * (self.centre + super().advance(draws, thinning) / 4)))

    clear, cut = (certify(Angles(c), 2, 1024, np.random.default_rng(0), period=2 * np.pi) for c in (0, 3.1))
    assert cut.certified
    # Rounding breaks the tie between the two draws beside the median, either way.
    assert cut.certificate.measured == pytest.approx(clear.certificate.measured, rel=1e-4)
