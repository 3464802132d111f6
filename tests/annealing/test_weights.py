import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import genpareto

from langevin_bench.annealing.diagnostics import worst_levels
from langevin_bench.annealing.weights import normalised, pareto_k, relative_error, systematic


@pytest.mark.parametrize("shape", [-0.3, 0.3, 0.9])
def test_pareto_k_finds_the_shape(shape):
    weights = genpareto.rvs(shape, size=10**6, random_state=0)
    assert pareto_k(weights) == pytest.approx(shape, abs=4 * (1 + shape) / math.sqrt(3000) + 0.003)


def test_equal_weights_have_no_tail():
    assert math.isnan(pareto_k(np.ones(1000)))


def test_the_error_without_resampling_is_the_usual_one():
    weights = np.random.default_rng(0).exponential(size=50)
    usual = weights.std(ddof=1) / weights.mean() / math.sqrt(50)
    assert relative_error(weights / weights.sum()) == pytest.approx(usual)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.lists(st.floats(-30, 0) | st.just(-math.inf), min_size=1, max_size=40),
    st.floats(0, 1, exclude_max=True),
)
def test_systematic_resampling_rounds_each_expected_count(log_weights, offset):
    weights = normalised(np.array([*log_weights, 0.0]))
    counts = np.bincount(systematic(weights, offset), minlength=len(weights))
    assert counts.sum() == len(weights)
    assert np.abs(counts - len(weights) * weights).max() < 1 + 1e-9
    assert not counts[weights == 0].any()


def test_the_levels_at_fault_hold_half_of_the_loss():
    assert worst_levels(np.array([1, 1, 1, 4, 4, 1, 1.0])) == (4, 5)
    assert worst_levels(np.array([9, 1, 1.0])) == (1, 1)
