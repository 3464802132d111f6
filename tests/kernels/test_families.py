"""Each family against its order or its invariance, and the slots that go with any step."""

import itertools

import jax
import numpy as np
import pytest
from scipy import integrate

import langevin_bench as lb
from langevin_bench.core.compilation import quick_jit
from langevin_bench.diagnosis.checks import check_algorithm
from langevin_bench.diagnosis.checks.balance import check_balance
from langevin_bench.diagnosis.checks.expected import ExpectedMoments
from langevin_bench.kernels import Noise
from langevin_bench.targets.penalties import L1, Box
from langevin_bench.targets.regression import LeastSquares

pytestmark = pytest.mark.usefixtures("float64")

LOG_COSH = lb.load_target("log_cosh", dim=1)
BOXED = lb.Target(1, lambda x: x @ x / 2, Box(-0.5, 2.0))


def normal_rule(count):
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()


def target_rule(target, panels):
    """Gauss-Legendre nodes, weighted by the density."""
    (low, high), (nodes, weights) = (
        (-9, 9) if target.box is None else target.box[:, 0],
        np.polynomial.legendre.leggauss(8),
    )
    x = (np.linspace(low, high, panels + 1)[:-1, None] + (nodes + 1) * (high - low) / (2 * panels)).ravel()
    weights = np.tile(weights, panels) * np.exp(-(x**2) / 2) / (np.cosh(x) if target.box is None else 1)
    return x, weights / weights.sum()


@quick_jit
def moved(kernel, points):
    """From rows of (x, the state, the normals) to rows of (x, the state)."""

    def one(row):
        count = len(row) - kernel.scheme.normals
        memory = {"v": row[1:2]} if count == 2 else None
        after = kernel.transition(row[:1], memory, Noise(row[count:, None], np.zeros(0)))
        return jax.numpy.concatenate(jax.tree.leaves(after[:2]))

    return jax.vmap(one)(points)


def defect(algorithm, target, h, panels=18, noise_nodes=5):
    """How far one step moves the second moments of the target, with N(0, 1) for a velocity."""
    kernel = algorithm.kernel(target, h)
    normals = kernel.scheme.normals + len(kernel.scheme.integrator.lines.variables)
    rules = [target_rule(target, panels), *[normal_rule(noise_nodes if normals < 4 else 3)] * normals]
    nodes, weights = (
        np.stack(np.meshgrid(*part), -1).reshape(-1, len(rules)) for part in zip(*rules, strict=True)
    )
    after = np.asarray(moved(kernel, nodes))
    before, weights = nodes[:, : after.shape[1]], weights.prod(axis=1)
    if target.box is not None:  # At a wall, only the functions that are flat there tell the order.
        before, after = (np.cos(np.pi * (x + 0.5) / 2.5) for x in (before, after))
    return np.linalg.norm((after.T * weights) @ after - (before.T * weights) @ before)


@pytest.mark.parametrize(
    ("name", "order"),
    [
        *itertools.product(["kinetic_euler", "kinetic_exponential"], [0.5]),
        *itertools.product(["obabo", "ubu", "tamed_obabo", "tamed_ubu"], [1]),
        *itertools.product(
            ["theta_method", "variable_diffusion", "mirror", "reflected", "mtula", "ktula"], [1]
        ),
        *itertools.product(["stula", "tusla"], [0.5]),
        ("heun", 2),
    ],
)
def test_the_order_in_h(name, order):
    """A bias of order p is a defect of order p in each unit of time, which a step has h or sqrt(2h) of."""
    algorithm = lb.load_algorithm(name, **({"theta": 1} if name == "theta_method" else {}))
    target, sizes = (
        (BOXED, {"panels": 200, "noise_nodes": 80}) if name in ("mirror", "reflected") else (LOG_COSH, {})
    )
    steps = np.array([4e-3, 1e-3]) / (1 if name in ("heun", "reflected") else 16)
    time = np.sqrt(2 * steps) if algorithm.scheme.integrator.lines.variables else steps
    coarse, fine = np.array([defect(algorithm, target, h, **sizes) for h in steps]) / time
    assert np.log(coarse / fine) / np.log(4) == pytest.approx(order, abs=0.05)


@pytest.mark.parametrize(
    ("name", "h", "variance"),
    [("obabo", 0.125, 16 / 15), ("theta_method", 5.0, 1.0), ("heun", 0.5, 0.75**2 / (1 - 0.625**2))],
)
def test_the_stationary_variance_on_a_standard_normal(name, h, variance):
    law = lb.exact_law(lb.load_target("gaussian", dim=1), lb.load_algorithm(name), h)
    assert law.moment(2) == pytest.approx(variance, rel=1e-9)


@pytest.mark.parametrize(("name", "kicks"), [("ubu", 0), ("kinetic_exponential", 1)])
def test_motion_under_a_constant_force_has_its_exact_law(name, kicks):
    """UBU is exact without a force, and the exponential integrator with a constant one."""
    friction, time, force = 1.3, 0.8, 0.7 * kicks
    kernel = lb.load_algorithm(name, friction=friction).kernel(
        lb.Target(1, lambda x: -force * x[0]), time**2 / 2
    )
    rows = np.eye(3 + kernel.scheme.normals, 2 + kernel.scheme.normals, -1)
    origin, *images = np.asarray(moved(kernel, rows))
    _, by_velocity, *by_noise = np.array(images) - origin

    def response(t):
        return np.array([-np.expm1(-friction * t) / friction, np.exp(-friction * t)])

    covariance = integrate.quad_vec(lambda t: 2 * friction * np.outer(response(t), response(t)), 0, time)[0]
    np.testing.assert_allclose(origin, force * integrate.quad_vec(response, 0, time)[0], atol=1e-13)
    np.testing.assert_allclose(by_velocity, response(time), rtol=1e-12)
    np.testing.assert_allclose(np.transpose(by_noise) @ by_noise, covariance, rtol=1e-12)


@pytest.mark.parametrize("name", ["mtula", "ktula", "stula", "tusla", "tamed_obabo", "tamed_ubu"])
def test_a_tamed_drift_grows_at_most_linearly_on_a_steep_target(name):
    kernel = lb.load_algorithm(name).kernel(lb.load_target("double_well", dim=1), 0.01)
    assert 0 < kernel.drift(np.array([1e9]))[0] / 1e9 < 12


def balance(algorithm):
    return [result[:2] for result in check_balance(LOG_COSH, algorithm, ExpectedMoments.of(LOG_COSH))]


def test_check_tells_a_right_log_proposal_from_a_wrong_one():
    assert balance(lb.load_algorithm("barker")) == [("log_proposal", "pass")]
    wrong = lb.load_algorithm("barker", log_proposal="-sum(softplus(0.9 * (y - x) * grad(x)))")
    assert {result[:2] for result in check_algorithm(wrong)} >= {("log_proposal", "fail")}


def test_no_verdict_rests_on_a_density_that_lacks_its_normalising_constant(load):
    text = "metropolis: true\nstep: s = sqrt(h * (2 + sin(x))); x = x + s * normal()\nlog_proposal: "
    line, density = lb.load_target("log_cosh", dim=1), "-sum((y - x)**2 / s**2) / 2"
    assert lb.exact_law(line, load(f"{text}{density} - sum(log(s))"), 0.1).interval("w2")[0] == 0
    with pytest.raises(lb.InputError, match="not the density of its step"):
        lb.exact_law(line, load(text + density), 0.1)


def test_check_misses_no_divergence_term_even_of_a_weak_diffusion():
    lines = "D = 1 + c * sin(x)**2; x = x - h * D * grad(x) + sqrt(2 * h * D) * normal()"
    assert balance(lb.load_algorithm("variable_diffusion", c=0.1)) == [("generator", "pass")]
    assert balance(lb.load_algorithm("variable_diffusion", c=0.1, step=lines)) == [("generator", "fail")]


def assert_mean(values, expected):
    assert abs(values.mean() - expected) < 4 * values.std() / np.sqrt(values.size)


def test_replica_exchange_finds_the_weight_of_a_well_that_ula_never_reaches():
    def potential(x):
        return 12 * (x**2 - 1) ** 2 + x / 2

    masses = [integrate.quad(lambda x: np.exp(-potential(x)), *ends)[0] for ends in ((-3, 0), (0, 3))]
    target = lb.Target(1, lambda x: potential(x[0]))
    run = lb.sample(
        target,
        lb.load_algorithm("replica_exchange", temperature=6),
        step_sizes=1e-3,
        steps=12_000,
        chains=1024,
        start=1.0,
    )
    assert_mean(run.final < 0, masses[0] / sum(masses))


def test_annealing_weights_follow_from_a_step_whose_noise_depends_on_x():
    algorithm = lb.load_algorithm("variable_diffusion", precondition=0.5)
    result = lb.anneal(
        LOG_COSH, algorithm, "linear", step_size=0.2, levels=8, moves=1, particles=8192, reference=False
    )
    exact = np.log(integrate.quad(lambda x: np.exp(-(x**2) / 2) / np.cosh(x), -12, 12)[0])
    assert abs(result.log_z.value - exact) < 4 * result.log_z.stderr < 0.1


SCALES = np.array([0.01, 3.0])


@pytest.mark.parametrize("name", ["hmc", "tamed_obabo", "myula", "psgla", "barker"])
def test_a_preconditioned_step_is_the_plain_step_on_the_rescaled_target(name):
    """A penalty has one weight for all coordinates, so with one, both scales are alike."""
    scales, weight = (np.full(2, 0.3), 0.8) if name in ("myula", "psgla") else (SCALES, 0.0)
    narrow = lb.Target(2, lambda x: jax.numpy.cosh(x / scales).sum(), L1(weight))
    round_ = lb.Target(2, lambda z: jax.numpy.cosh(z).sum(), L1(weight * scales[0]))

    def two_steps(kernel, x):
        noise = Noise(
            np.array([[0.3, -1.1], [0.9, 0.2]]), np.array([0.3, 0.8, 0.01])[: kernel.scheme.uniforms]
        )
        return kernel.step(kernel.step(kernel.start(x, noise), noise, 0)[0], noise, 1)[0].position

    z = np.array([0.9, -0.2])
    plain = quick_jit(two_steps)(lb.load_algorithm(name).kernel(round_, 0.1), z)
    kernel = lb.load_algorithm(name, precondition=(scales**2).tolist()).kernel(narrow, 0.1)
    np.testing.assert_allclose(quick_jit(two_steps)(kernel, z * scales), plain * scales, rtol=1e-12)
    assert not np.allclose(plain, z)


def test_a_dense_warm_up_gives_ula_the_bias_that_it_has_on_a_standard_normal():
    design = np.array([[30.0, 29.0], [0.0, 0.5]])
    target, h = lb.Target(2, LeastSquares.of(design, np.ones(2), 1.0)), 0.5
    algorithm = lb.load_algorithm("ula", precondition="dense")
    expected = (
        np.diag(np.linalg.inv(design.T @ design)) / (1 - h / 2) + np.linalg.solve(design, np.ones(2)) ** 2
    )
    np.testing.assert_allclose(lb.exact_law(target, algorithm, h).moment(2), expected, rtol=1e-3)
    assert algorithm.setup_calls(target) > 0


RANDOM = np.random.default_rng(0)
ROWS = lb.Target(2, LeastSquares.of(RANDOM.standard_normal((40, 2)), RANDOM.standard_normal(40), 1.0))


@pytest.mark.parametrize(("estimator", "cost"), [("minibatch", 0.2), ("control_variate", 0.4), ("svrg", 0.5)])
def test_each_gradient_of_a_step_has_an_unbiased_estimate_of_its_own(load, estimator, cost):
    algorithm = load("step: x = grad(x) + grad(x + 0)", gradient={"estimator": estimator, "batch": 4})
    kernel, x, before = algorithm.kernel(ROWS, 0.1), np.array([0.5, -1.0]), np.array([0.4, -0.8])
    design, response = ROWS.energy.smooth.design, ROWS.energy.smooth.response
    anchor = {"control_variate": np.linalg.lstsq(design, response)[0], "svrg": before}.get(estimator)
    by_row = 40 * design * (design @ x - (response if anchor is None else design @ anchor))[:, None]

    @quick_jit
    def estimates(k, uniforms):
        def one(uniform):
            noise = Noise(np.zeros((1, 2)), uniform)
            return kernel.step(kernel.start(before, noise)._replace(position=x), noise, k)[0].position / 2

        return jax.vmap(one)(uniforms)

    uniforms, exact = RANDOM.random((20_000, kernel.scheme.uniforms)), design.T @ (design @ x - response)
    errors = np.asarray(estimates(3, uniforms)) - exact
    assert_mean(errors[:, 0], 0)
    assert_mean(errors[:, 0] ** 2, by_row[:, 0].var() / 8)
    assert algorithm.cost(ROWS) == pytest.approx(cost)
    assert np.allclose(estimates(10, uniforms), exact) == (estimator == "svrg")
