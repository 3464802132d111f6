import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special

import langevin_bench as lb
from langevin_bench import proximal

START = {"mean": 0, "sd": 3}


def line_peak(curvature, slope):
    return math.sqrt(curvature / (2 * math.pi)) / special.erfcx(slope * math.sqrt(2 / curvature))


def space_peak(curvature, slope):
    return (
        1
        / integrate.quad(
            lambda r: 4 * math.pi * r**2 * math.exp(-curvature * r**2 / 2 - 2 * slope * r), 0, 20
        )[0]
    )


def test_reference_value_of_the_peak_density():
    assert proximal.peak_density(1, 1, 1) == pytest.approx(1.1866078, abs=5e-8)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(-3, 5), st.floats(-3, 3))
def test_peak_density_on_a_line(log_curvature, log_slope):
    curvature, slope = 10**log_curvature, 10**log_slope
    assert proximal.peak_density(curvature, slope, 1) == pytest.approx(line_peak(curvature, slope), rel=1e-8)


@pytest.mark.parametrize(
    ("penalty", "expected"),
    [
        ({"weight": 2}, 8 * sum(line_peak(p, 2) for p in (1, 2, 3))),
        (
            {"kind": "piecewise_linear", "kinks": [0, 1], "slopes": [-3, 0, 1], "weight": 2},
            16 * sum(line_peak(p, 6) for p in (1, 2, 3)),
        ),
        ({"kind": "total_variation", "weight": 2}, 32 * math.sqrt(2) * line_peak(2.5, 4 * math.sqrt(2))),
    ],
)
def test_bounds_use_each_curvature(penalty, expected):
    target = lb.load_target("gaussian_l1", dim=3, params={"condition": 3}, penalty=penalty)
    assert proximal.active_trace_bound(target, 0.1) == pytest.approx(expected, rel=1e-8)


def test_the_bound_for_groups_uses_each_block_of_the_hessian():
    target = lb.load_target("group_lasso")
    blocks = target.model.likelihood.design.reshape(40, 4, 3).transpose(1, 0, 2)
    masses = np.array([4 * math.pi / 3 * space_peak(np.linalg.norm(block, 2) ** 2, 4) for block in blocks])
    expected = np.sum(3 * 8**3 * masses + 24 * np.cbrt(masses))
    assert proximal.active_trace_bound(target, 0.1) == pytest.approx(expected, rel=1e-6)
    with pytest.raises(lb.UnsupportedError, match="at most 1"):
        proximal.active_trace_bound(target, 2)


@pytest.mark.parametrize(
    ("name", "missing"), [("box_gaussian", "G"), ("double_well_l1", "m_f"), ("gaussian", "penalty")]
)
def test_a_bound_names_the_assumption_that_fails(name, missing):
    with pytest.raises(lb.UnsupportedError, match=missing):
        proximal.active_trace_bound(lb.load_target(name), 0.1)


@pytest.fixture(scope="module")
def lasso():
    return lb.load_target("gaussian_l1")


def test_the_error_crosses_the_accuracy_at_the_steps_needed(lasso):
    cost = proximal.steps_needed(lasso, lb.load_algorithm("myula"), 0.05, START)
    counts = [math.floor(cost.steps), math.ceil(cost.steps), math.inf]
    laws = lb.exact_laws(lasso, lb.load_algorithm("myula", smoothing=0.1), cost.step_size, counts, START)
    before, after, stationary = (law.wasserstein(2) for law in laws)
    assert before > 0.05 >= after
    assert stationary == pytest.approx(0.75 * 0.05, rel=1e-4)


def test_the_cost_on_a_nearly_gaussian_target_has_its_closed_form():
    target = lb.load_target("gaussian_l1", penalty={"weight": 1e-6})
    cost = proximal.steps_needed(target, lb.load_algorithm("myula"), 0.04, START)
    h = 2 * (1 - 1 / 1.03**2)
    assert cost.step_size == pytest.approx(h, rel=1e-3)
    assert cost.steps == pytest.approx(
        math.log((1.04**2 - 1.03**2) / (9 - 1.03**2)) / math.log1p(-h) / 2, rel=2e-3
    )
    assert cost.steps_per_e_fold == pytest.approx(-1 / math.log1p(-h), rel=1e-3)


@pytest.mark.parametrize("worst_case", [False, True])
def test_the_promised_steps_do_reach_the_accuracy(lasso, worst_case):
    cost = proximal.guaranteed_steps(lasso, 0.8, START, worst_case=worst_case)
    myula = lb.load_algorithm("myula", smoothing=cost.smoothing)
    assert lb.exact_law(lasso, myula, cost.step_size, math.ceil(cost.steps), START).wasserstein(2) <= 0.8
    trace = 1 / 1.6 if worst_case else 4 * line_peak(1, 1)
    h = cost.step_size
    assert (4 / (1 - h) + 2 + 2 * trace) * h + (h / 1.6) ** 2 / 2 == pytest.approx(0.8**2 / 8)


def test_a_cost_needs_a_moreau_drift_and_a_start_that_is_far(lasso):
    with pytest.raises(lb.UnsupportedError, match="no smoothing"):
        proximal.steps_needed(lasso, lb.load_algorithm("psgla"), 0.1, START)
    with pytest.raises(lb.UnsupportedError, match="already within"):
        proximal.steps_needed(lasso, lb.load_algorithm("myula"), 10, START)
