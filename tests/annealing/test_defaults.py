"""Whole runs on the built-in targets, against their known normalising constants."""

import math

import numpy as np
import pytest
from scipy.integrate import quad

import langevin_bench as lb

MALA = lb.load_algorithm("mala")
TWO_MODES = lb.load_target(
    "slow_circle",
    period=None,
    smooth="-sum(logaddexp(log(0.7) - 8 * x**2, log(0.3) - 8 * (x - 9)**2))",
)


def kinds(result):
    return {flag.kind for flag in result.flags}


@pytest.mark.parametrize(
    ("name", "log_z"),
    [
        ("double_well_l1", 0.3215293),
        ("many_well", 164.6956753),
        ("neal_unimodal", math.log(2.480502e-4)),
        ("diabetes_lasso", -250.1262),
    ],
)
def test_defaults_are_right_and_unflagged(name, log_z):
    result = lb.anneal(lb.load_target(name), MALA)
    assert abs(result.log_z.value - log_z) < 3 * result.log_z.stderr < 0.15
    assert not result.flags
    if name == "diabetes_lasso":
        constants = -221 * math.log(2 * math.pi * 0.49) + 10 * math.log(7 / 2)
        assert result.log_evidence.value == pytest.approx(result.log_z.value + constants)
    else:
        assert result.sandwich.lower.value < log_z < result.sandwich.upper.value
    if name == "many_well":
        share = result.weights @ (result.samples[:, ::2] > 0).mean(axis=1)
        assert share == pytest.approx(0.8443071, abs=4 * math.sqrt(0.8443 * 0.1557 / 16 / result.ess))


@pytest.mark.parametrize(
    ("name", "potential"),
    [
        ("circle_wells", lambda x: 4 * math.sin(x) ** 2 * (1 + math.cos(x) / 2)),
        ("slow_circle", lambda x: -8 * math.cos(2 * x)),
    ],
)
def test_circles(name, potential):
    result = lb.anneal(lb.load_target(name), MALA)
    log_z = math.log(quad(lambda x: math.exp(-potential(x)), 0, 2 * math.pi)[0])
    assert abs(result.log_z.value - log_z) < 3 * result.log_z.stderr < 0.15
    assert np.abs(result.samples).max() <= math.pi


@pytest.mark.parametrize("resample", [False, True])
def test_the_reverse_run_finds_a_missed_mode(resample):
    target = TWO_MODES
    result = lb.anneal(target, MALA, particles=1024, start={"mean": 0, "sd": 1}, resample=resample and 0.99)
    assert result.resampled.any() == resample
    assert result.log_z.stderr < 0.05
    assert kinds(result) == {"missed_mass", "reference"}
    assert result.sandwich.unseen / 1024 == pytest.approx(0.3, abs=4 * math.sqrt(0.21 / 1024))


@pytest.mark.parametrize(("name", "log_z"), [("funnel", 0), ("neal_bimodal", math.log(7.441506e-4))])
def test_hard_targets_are_close_or_flagged_without_their_answer(name, log_z):
    result = lb.anneal(lb.load_target(name), MALA, levels=256, moves=4)
    assert abs(result.log_z.value - log_z) < 3 * result.log_z.stderr or kinds(result) - {"reference"}


@pytest.mark.parametrize(
    ("name", "z", "excess", "particles"),
    [("neal_unimodal", 2.480502e-4, 1.10, 2048), ("neal_bimodal", 7.441506e-4, 35, 20_480)],
)
def test_neals_set_up(name, z, excess, particles):
    betas = np.concatenate([np.linspace(0, 0.01, 41), np.geomspace(0.01, 1, 161)[1:]])
    walk = lb.load_algorithm("random_walk", schedule="h * where(k % 3 == 0, 1, where(k % 3 == 1, 9, 100))")
    result = lb.anneal(
        lb.load_target(name),
        walk,
        betas,
        step_size=0.05**2 / 2,
        moves=30,
        particles=particles,
        reference=False,
    )
    w = np.exp(result.log_weights) / z
    assert abs(w.mean() - 1) < 4 * w.std() / math.sqrt(particles)
    # The expected value is itself from 20,000 runs. With a rare mode, far fewer understate the sd of w^2.
    assert abs(np.mean(w**2) - 1 - excess) < 4 * np.std(w**2) * math.sqrt(1 / particles + 1 / 20_000)
