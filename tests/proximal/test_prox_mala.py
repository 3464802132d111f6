import numpy as np
import pytest
from scipy import stats

import langevin_bench as lb
from langevin_bench.config.compose import available, compose
from langevin_bench.sampling.tuning import tune_step

CHAINS = 32
# The step size, the number of steps, and overrides.
CASES = {
    "gaussian_l1": (0.5, 1000, {}),
    "double_well_l1": (0.2, 1000, {}),
    "mixture_l1": (0.5, 30_000, {}),
    "box_gaussian": (0.1, 2000, {}),
    "group_lasso": (0.005, 2000, {}),
    "tv_denoising": (0.005, 6000, {}),
    "stack_loss": (0.001, 6000, {}),
    "diabetes_lasso": (0.0002, 10_000, {}),
    "breast_cancer": (0.012, 40_000, {}),
    "sparse_regression": (
        2e-4,
        50_000,
        {"dim": 24, "params": {"rows": 12, "nonzero": 3}, "penalty": {"weight": 10}},
    ),
}


def test_every_composite_target_is_a_case():
    composite = {
        name for name in available("target", None) if compose("target", name, {}, None).values.get("penalty")
    }
    # An image's prox is inexact, and has a harder test of its own.
    assert composite - {"regression", "deblurring"} == CASES.keys()


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_reference(name):
    h, steps, overrides = CASES[name]
    target = lb.load_target(name, **overrides)
    truth = lb.reference(target, size=1024 if name == "breast_cancer" else 8192)
    # Chains from one point have the right spread only if they move.
    run = lb.sample(
        target,
        lb.load_algorithm("prox_mala"),
        step_sizes=[h],
        chains=CHAINS,
        steps=steps,
        burn_in=steps // 4,
        start=truth.draws[0],
    )
    assert (run.status == "ok").all()
    mean, square = run.mean[0, 0], run.second_moment[0, 0]
    sd = truth.draws.std(axis=0)
    spread = square - 2 * mean * truth.mean + truth.mean**2
    spread_stderr = ((truth.draws - truth.mean) ** 2).std(axis=0) * truth.mean_stderr / sd
    limit = stats.t.isf(1e-3 / (4 * target.dim), CHAINS - 1)
    for by_chain, expected, its_stderr, scale in (
        (mean, truth.mean, truth.mean_stderr, sd),
        (spread, truth.second_moment - truth.mean**2, spread_stderr, sd**2),
    ):
        stderr = np.hypot(by_chain.std(axis=0, ddof=1) / np.sqrt(CHAINS), its_stderr)
        assert np.all(np.abs(by_chain.mean(axis=0) - expected) < limit * stderr)
        assert np.all(stderr < 0.1 * scale), "the comparison is too noisy to show anything"


@pytest.mark.parametrize(("lower", "upper"), [(0, np.inf), (-np.inf, -7), (5, 5.001), (-0.5, 2)])
def test_no_dispersed_start_lies_on_a_wall(lower, upper):
    target = lb.load_target("box_gaussian", penalty={"lower": lower, "upper": upper})
    run = lb.sample(target, lb.load_algorithm("prox_mala"), step_sizes=[0.01], steps=1, checkpoints=[0])
    assert ((lower < run.snapshots) & (run.snapshots < upper)).all()
    assert np.ptp(run.snapshots) > 0.45 * min(upper - lower, 4)


def test_a_step_is_found_for_non_negative_regression():
    target = lb.load_target("diabetes_lasso", penalty={"kind": "box", "lower": 0})
    algorithm = lb.load_algorithm("prox_mala")
    run = lb.sample(target, algorithm, step_sizes=[tune_step(target, algorithm).step_size], chains=32)
    assert run.acceptance_rate.min() > 0.2
