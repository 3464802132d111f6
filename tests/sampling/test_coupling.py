import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.sampling.coupling import coupled_gap

NORMAL = lb.load_target("gaussian", dim=20, condition=1)


def test_the_gap_of_ula_on_a_gaussian_is_its_closed_form():
    h = 0.2
    # Each chain is a sum of the same increments with geometric weights.
    age = np.arange(400)
    weights = (1 - h) ** (age // 2) - (1 - h / 2) ** age
    gap = coupled_gap(NORMAL, lb.load_algorithm("ula"), h, 200, seeds=[0, 1]).gap
    assert gap.value == pytest.approx(np.sqrt(20 * h * np.sum(weights**2)), abs=4 * gap.stderr)


def test_a_diverged_pair_spoils_the_gap():
    gap = coupled_gap(NORMAL, lb.load_algorithm("ula"), 2.5, 200, seeds=[0, 1])
    assert gap.diverged_share == 1
    assert np.isnan(gap.gap.value)


@pytest.mark.parametrize("name", ["mala", "randomized_midpoint", "tamed_decaying"])
def test_steps_with_other_randomness_or_a_schedule_are_refused(name):
    with pytest.raises(lb.UnsupportedError, match="cannot be coupled"):
        coupled_gap(NORMAL, lb.load_algorithm(name), 0.1, 10)
