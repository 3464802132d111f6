import json

import numpy as np
import pytest
from scipy import integrate, special, stats

from langevin_bench import load_target
from langevin_bench.config.target_reference import STORED_DIR
from langevin_bench.references import reference
from langevin_bench.references.stored import stored_reference
from langevin_bench.targets.structure import structure


def assert_mean_is(values, expected, worth=1.0):
    errors = values.std(axis=0) / np.sqrt(worth * len(values))
    assert np.all(np.abs(values.mean(axis=0) - expected) < 4.5 * errors)


def test_the_rotated_gaussian_has_its_spectrum_and_hides_it_from_the_coordinates():
    target = load_target("rotated_gaussian")
    found, precision = reference(target, 2), structure(target).gaussian.precision
    assert found.exact
    np.testing.assert_allclose(np.linalg.eigvalsh(precision), np.geomspace(1, 1000, 100), rtol=1e-8)
    assert found.log_z.value == pytest.approx(target.constants["log_z"], rel=1e-9)
    assert np.linalg.cond(precision * np.outer(found.sd, found.sd)) > 500


def test_the_banana_against_its_closed_form():
    target = load_target("banana")
    found = reference(target)
    assert found.exact
    np.testing.assert_allclose(found.second_moment, [100, 1 + 2 * 0.03**2 * 10**4], rtol=1e-9)
    assert found.log_z.value == pytest.approx(target.constants["log_z"], rel=1e-9)


def test_the_student_law_against_scipy():
    found = reference(load_target("student"))
    assert found.exact
    np.testing.assert_allclose(found.second_moment, stats.t(5).var(), rtol=1e-8)
    assert found.log_z.value == pytest.approx(-stats.multivariate_t(np.zeros(10), df=5).logpdf(np.zeros(10)))
    assert stats.kstest(found.draws[:, 3], stats.t(5).cdf).pvalue > 1e-3


def test_eight_schools_against_quadrature_of_the_marginal_likelihood():
    target = load_target("hierarchical")
    effect, stderr = (np.array(target.params[name], float) for name in ("effect", "stderr"))

    def moments(tau):
        covariance = np.diag(stderr**2 + tau**2) + 25
        density = stats.multivariate_normal.pdf(effect, cov=covariance) * stats.halfcauchy.pdf(tau, scale=5)
        pull = np.linalg.solve(covariance, effect)
        return 1e13 * density * np.array([1, 25 * pull.sum(), np.log(tau), tau * pull[0], tau])

    mass, *sums = integrate.quad_vec(moments, 0, 2000, epsrel=1e-9, points=[1, 10, 100])[0]
    found, expected = reference(target, 20_000), np.array(sums) / mass
    assert found.exact
    np.testing.assert_allclose(found.mean[:3], expected[:3], rtol=1e-7)
    dropped = 8.5 * np.log(2 * np.pi) + np.log(stderr).sum() + np.log(5 * 5 * np.pi / 2)
    assert found.log_z.value == pytest.approx(np.log(mass / 1e13) + dropped, abs=1e-7)
    assert_mean_is(np.column_stack([found.draws[:, :3], np.exp(found.draws[:, 1])]), expected)
    slopes = structure(target).gradients(found.draws[:4096])
    assert_mean_is(slopes[:, :, None] * found.draws[:4096, None], np.eye(10))


def test_phase_retrieval_against_importance_sampling():
    target = load_target("phase_retrieval")
    found, (design, seen) = (
        reference(target, 32_768),
        (target.energy.smooth.design, target.energy.smooth.response),
    )
    proposal = stats.multivariate_t(np.zeros(10), np.cov(found.draws.T), df=8, seed=0)
    points = proposal.rvs(100_000)
    weights = special.softmax(
        -(((points @ design.T) ** 2 - seen) ** 2).sum(1) / 12.5 - proposal.logpdf(points)
    )
    second = weights @ points**2
    errors = np.hypot(np.sqrt(weights**2 @ (points**2 - second) ** 2), found.second_moment_stderr)
    assert np.all(np.abs(found.second_moment - second) < 4 * errors)
    assert not found.mean.any()
    assert_mean_is(found.draws @ target.model.truth > 0, 0.5)


def test_mirrored_modes_that_no_chain_crosses_get_equal_mass():
    target = load_target("phase_retrieval", noise=0.5)
    found = reference(target, 1500)
    along = found.draws @ target.model.truth
    assert "stored" not in str(found.certificate)
    assert np.abs(along).min() > 0.8
    assert_mean_is(along > 0, 0.5)


def test_the_volatility_model_against_scipy_densities():
    target = load_target("stochastic_volatility")

    def log_density(x):
        sigma, sds = np.exp(x[0]), np.exp((x[1] + np.exp(x[0]) * np.cumsum(x[2:]) / 10) / 2)
        prior = stats.halfnorm.logpdf(sigma, scale=5) + stats.norm.logpdf(x[1], scale=2)
        data = stats.norm.logpdf(target.params["growth"], target.params["drift"], sds).sum()
        return prior + x[0] + stats.norm.logpdf(x[2:]).sum() + data

    assert np.ptp([target.potential(x) + log_density(x) for x in reference(target, 4).draws]) < 1e-9


@pytest.mark.parametrize("path", sorted(STORED_DIR.glob("*.npz")), ids=lambda path: path.stem)
def test_stored_draws_are_served_and_satisfy_steins_identities(path):
    target = load_target(path.stem)
    found = reference(target, 8192)
    with np.load(path) as file:
        assert json.loads(str(file["certificate"]))["failures"] == []
        assert str(file["command"]).startswith(f"python scripts/references.py {path.stem}")
    assert found.certificate.measured["stored draws"] == 32_768
    assert found.certificate.measured["ess"] > 19_000
    slopes, offsets = structure(target).gradients(found.draws), found.draws - found.mean
    assert_mean_is(slopes, 0, worth=0.6)
    assert_mean_is(slopes * offsets, 1, worth=0.6)
    assert_mean_is((slopes * offsets).sum(axis=1), target.dim, worth=0.6)
    assert_mean_is(offsets, 0, worth=0.6)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("breast_cancer", {"penalty": {"weight": 2.001}}),
        ("breast_cancer", {"ignore": ["mean_radius"]}),
        ("breast_cancer", {"beta": 2}),
        ("breast_cancer", {"data": "stack_loss", "response": "stack_loss", "likelihood": "gaussian"}),
        ("phase_retrieval", {"seed": 1}),
        ("phase_retrieval", {"dim": 9}),
        ("phase_retrieval", {"penalty": {"kind": "box", "lower": -100, "upper": 100}}),
        ("stochastic_volatility", {"drift": 0.7701}),
    ],
)
def test_a_stored_reference_serves_no_other_target(name, change):
    assert load_target(name, **change).reference is None
    assert load_target(name, label="Another", start={"sd": 3}).reference is not None


def test_a_stored_reference_is_not_served_for_an_edited_file():
    form = structure(load_target("phase_retrieval", noise=2.5001))
    assert stored_reference(STORED_DIR / "phase_retrieval.npz", form, 8, np.random.default_rng(0)) is None
