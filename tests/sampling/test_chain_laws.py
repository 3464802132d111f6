"""Sampled chains against closed forms and tabulated stationary laws."""

import numpy as np
import pytest

import langevin_bench as lb


def assert_mean(per_chain, expected, rounding=0.0):
    """`per_chain` holds independent values along its first axis."""
    error = per_chain.std(axis=0, ddof=1) / np.sqrt(len(per_chain))
    assert np.all(np.abs(per_chain.mean(axis=0) - expected) <= 4 * error + rounding)


def stationary_square(target, algorithm, h, chains=1024, time=150, **settings):
    run = lb.sample(
        target,
        algorithm,
        step_sizes=[h],
        chains=chains,
        steps=round(time / h),
        burn_in=round(time / h / 3),
        **settings,
    )
    return run.second_moment[0, 0].mean(axis=-1)


NORMAL = lb.load_target("gaussian", dim=1)


@pytest.mark.parametrize(
    ("name", "overrides", "h", "variance"),
    [
        ("ula", {}, 0.5, 4 / 3),
        ("leimkuhler_matthews", {}, 0.5, 1),
        ("randomized_midpoint", {}, 0.8, (2 - 1.6 + 0.64) / (2 - 1.6 + 0.64 - 0.512 / 3)),
        ("skrock", {"stages": 2}, 1, 0.85226),
        ("skrock", {"stages": 10}, 1, 0.97616),
        ("mala", {}, 0.5, 1),
        ("tamed_mala", {}, 0.5, 1),
        ("tsula_clip", {"metropolis": True}, 0.5, 1),
        ("tamed_split", {"metropolis": True}, 0.5, 1),
        ("tamed_decaying", {"metropolis": True}, 0.5, 1),
    ],
)
def test_variance_on_a_standard_normal(name, overrides, h, variance):
    assert_mean(stationary_square(NORMAL, lb.load_algorithm(name, **overrides), h, time=1000), variance)


@pytest.mark.parametrize(
    ("target", "name", "h", "expected", "rounding"),
    [
        ("double_well", "tamed_sgula", 0.2, 1.348581, 0),
        ("double_well", "tamed_sgula", 0.05, 1.091445, 0),
        ("double_well", "tamed_sgula", 0.01, 1.050128, 0),
        ("double_well", "tsula_smooth", 0.2, 3.6766, 0),
        ("double_well", "tsula_clip", 0.01, 3.065, 0.0005),
        ("double_well", "tsula_adaptive", 0.01, 1.265, 0.025),
        ("double_well", "mala", 0.2, 1.0417973, 0),
        ("double_well_l1", "tamed_sgula", 0.05, 0.69560, 0),
        ("double_well_l1", "tamed_mala", 0.2, 0.6487556, 0),
    ],
)
def test_second_moments_on_the_wells(target, name, h, expected, rounding):
    assert_mean(stationary_square(lb.load_target(target), lb.load_algorithm(name), h), expected, rounding)


@pytest.mark.parametrize(
    ("name", "h", "expected", "rounding"),
    [
        ("tamed_sgula", 0.01, 0.1264, 5e-5),
        ("tamed_sgula", 0.1, 1.130, 5e-4),
        ("tamed_coordinatewise", 0.01, 0.110, 5e-4),
        ("tamed_coordinatewise", 0.1, 0.216, 5e-4),
    ],
)
def test_second_moments_in_dimension_100(name, h, expected, rounding):
    squares = stationary_square(lb.load_target("double_well", dim=100), lb.load_algorithm(name), h, 32, 90)
    assert_mean(squares, expected, rounding)


def test_metropolis_uses_the_true_potential_and_not_the_envelope():
    algorithm = lb.load_algorithm("myula", smoothing=1.0, metropolis=True)
    assert_mean(stationary_square(lb.load_target("gaussian_l1"), algorithm, 0.3), 0.474865)


@pytest.mark.parametrize("settings", [{"dtype": "float32"}, {"noise": "float64"}])
def test_other_precisions_give_the_same_law(settings):
    assert_mean(stationary_square(NORMAL, lb.load_algorithm("ula"), 0.5, time=1000, **settings), 4 / 3)


def test_law_after_a_few_steps_from_a_gaussian_start():
    run = lb.sample(
        NORMAL, lb.load_algorithm("ula"), step_sizes=[0.1], chains=50_000, steps=7, start={"mean": 3, "sd": 2}
    )
    mean, shrink = 3 * 0.9**7, 0.9**14
    assert_mean(run.final[0, 0], mean)
    assert_mean((run.final[0, 0] - mean) ** 2, 4 * shrink + (1 - shrink) / 0.95)


def test_a_chain_on_a_circle_stays_on_it():
    target = lb.Target(1, lambda x: 0 * x[0], period=2.0)
    run = lb.sample(target, lb.load_algorithm("ula"), step_sizes=[0.3], chains=2000, steps=60, burn_in=20)
    assert np.abs(run.final).max() <= 1
    assert_mean(run.second_moment[0, 0], 1 / 3)


def test_diabetes_means_are_within_three_hundredths_of_a_posterior_sd():
    mean = [-0.0024, -0.1326, 0.3236, 0.1902, -0.1167, 0.0045, -0.0937, 0.0617, 0.3241, 0.0400]
    sd = np.array([0.0331, 0.0375, 0.0406, 0.0400, 0.1119, 0.0932, 0.0728, 0.0753, 0.0620, 0.0380])
    target, algorithm = lb.load_target("diabetes_lasso"), lb.load_algorithm("mala")
    run = lb.sample(target, algorithm, step_sizes=[3e-4], chains=256, steps=50_000, burn_in=3000)
    assert np.abs((run.mean[0, 0].mean(axis=0) - mean) / sd).max() < 0.03
    assert_mean(run.mean[0, 0], mean, rounding=2.5e-4)
