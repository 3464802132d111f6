import math

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special

import langevin_bench as lb
from langevin_bench import proximal
from langevin_bench.proximal.flats import chance_of_flat
from langevin_bench.targets.penalties import L1, Leading

STEPS = {"kind": "piecewise_linear", "kinks": [0, 1], "slopes": [-0.5, 0.25, 1]}


@pytest.fixture(scope="module")
def lasso():
    return lb.load_target("gaussian_l1")


@pytest.mark.parametrize(
    ("smoothing", "h", "expected"),
    [(0.5, 0.1, 1.20), (0.1, 0.04, 1.54), (0.1, 0.01, 1.47), (0.02, 0.005, 1.55)],
)
def test_reference_values(lasso, smoothing, h, expected):
    found = lb.active_trace(lasso, smoothing=smoothing, step_size=h)
    assert found.value == pytest.approx(expected, abs=0.005)
    assert found.stderr < 1e-9


def test_the_limit_is_the_slope_jump_times_the_density_at_the_kink(lasso):
    density = 1 / (math.sqrt(2 * math.pi) * special.erfcx(1 / math.sqrt(2)))
    assert lb.active_trace(lasso, 1e-8, 1e-9).value == pytest.approx(2 * density, rel=1e-4)


def test_coordinates_add():
    whole = lb.active_trace(lb.load_target("gaussian_l1", dim=2, params={"condition": 4}), 0.1, 0.02).value
    parts = [lb.Target(1, lambda x, p=p: p * jnp.sum(x**2) / 2, L1(1.0)) for p in (1, 4)]
    assert whole == pytest.approx(sum(lb.active_trace(part, 0.1, 0.02).value for part in parts), rel=1e-9)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(-3, 3), st.floats(-2, 2), st.floats(1e-3, 2), st.floats(0.01, 1))
def test_the_noise_is_integrated_out(centre, low, width, h):
    def inside(root):
        ends = (np.array([low, low + width]) - centre) / (root * math.sqrt(2 * h))
        return 2 * root * np.diff(special.ndtr(ends))[0]

    expected = integrate.quad(inside, 0, 1, points=[1e-3, 1e-2, 0.1], epsabs=1e-12)[0]
    assert chance_of_flat(np.array([centre]), np.array([[low, low + width]]), h)[0] == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize(
    ("penalty", "g"),
    [
        (STEPS, lambda y: np.maximum.reduce([-0.5 * y, 0.25 * y, y - 0.75])),
        ({"kind": "box", "lower": -0.5, "upper": 1}, lambda y: np.where((y >= -0.5) & (y <= 1), 0, np.inf)),
    ],
)
def test_against_the_definition_by_brute_force(penalty, g):
    lam, h, rng = 0.3, 0.1, np.random.default_rng(0)
    grid = np.arange(-1200, 1201) / 200
    envelope = np.min(g(grid) + (grid[:, None] - grid) ** 2 / (2 * lam), axis=1)
    potential = grid**2 / 2 + envelope
    # Differences over 0.05 are wide enough to hide the grid of the minimisation.
    hessian = (np.roll(envelope, 10) - 2 * envelope + np.roll(envelope, -10)) / 0.05**2
    index = rng.choice(len(grid), 400_000, p=special.softmax(-potential))
    noise = np.sqrt(2 * h * rng.random(len(index))) * rng.standard_normal(len(index))
    values = np.interp((grid - h * np.gradient(potential, grid))[index] + noise, grid, hessian)
    found = lb.active_trace(lb.load_target("gaussian", dim=1, penalty=penalty), lam, h)
    assert abs(found.value - values.mean()) < 4 * values.std() / math.sqrt(len(values))


@pytest.mark.parametrize(("smoothing", "h"), [(0.01, 0.004), (0.2, 0.05), (0.7, 0.2), (3.0, 0.2)])
def test_total_variation_of_two_is_a_rotated_l1(smoothing, h):
    pair = lb.load_target("gaussian_l1", dim=2, penalty={"kind": "total_variation", "weight": 2})
    line = lb.load_target("gaussian_l1", penalty={"weight": 2 * math.sqrt(2)})
    found = lb.active_trace(pair, smoothing, h)
    assert abs(found.value - lb.active_trace(line, smoothing, h).value) < 4 * found.stderr < 0.2 * found.value


def test_standard_errors_are_calibrated_and_an_intercept_is_spared(lasso):
    target = lb.Target(2, lambda x: jnp.sum(x**2) / 2, Leading(L1(1.0), 1))
    truth = lb.active_trace(lasso, 0.5, 0.1).value
    estimates = [lb.active_trace(target, 0.5, 0.1, size=1024, seed=seed) for seed in range(100)]
    scores = np.array([(found.value - truth) / found.stderr for found in estimates])
    assert abs(scores.mean()) < 4 / math.sqrt(100)
    assert abs(scores.std() - 1) < 4 / math.sqrt(200)


@pytest.mark.parametrize(("name", "smoothing"), [("group_lasso", 0.05), ("tv_denoising", 0.02)])
def test_mean_curvature_equals_the_mean_square_gradient(name, smoothing):
    target = lb.load_target(name)
    left, right = proximal.mean_curvature(target, smoothing), proximal.mean_square_gradient(target, smoothing)
    assert abs(left.value - right.value) < 4 * (left.stderr + right.stderr) < 0.05 * left.value


def test_nothing_is_flat_without_a_penalty():
    assert lb.active_trace(lb.load_target("gaussian"), 0.1, 0.01).value == 0
    assert lb.active_trace(lb.load_target("gaussian_l1", penalty={"weight": 0}), 0.1, 0.01).value == 0


def test_a_mean_that_a_few_draws_carry_is_refused():
    with pytest.raises(lb.UnsupportedError, match="Too few"):
        lb.active_trace(lb.load_target("tv_denoising"), 1e-9, 1e-10)


@pytest.mark.parametrize(
    ("smoothing", "h"), [(0, 0.1), (0.1, -1), (math.nan, 0.1), ([0.1, 0.2], 0.1), ("a", 0.1)]
)
def test_bad_numbers_are_refused(lasso, smoothing, h):
    with pytest.raises(lb.InputError, match=r"smoothing|step size"):
        lb.active_trace(lasso, smoothing, h)


def test_what_has_no_active_trace_is_refused():
    with pytest.raises(lb.UnsupportedError, match="not convex"):
        lb.active_trace(lb.load_target("gaussian_l1", penalty={"kind": "scad"}), 0.1, 0.01)
    with pytest.raises(lb.InputError, match="load_target"):
        lb.active_trace("gaussian_l1", 0.1, 0.01)
    with pytest.raises(lb.UnsupportedError, match="no Hessian"):
        proximal.mean_curvature(lb.load_target("stack_loss"), 0.1)
