import itertools
import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

import langevin_bench as lb
from langevin_bench.annealing import engine
from langevin_bench.kernels import Algorithm, Scheme
from langevin_bench.kernels.integrators import GaussianStep
from langevin_bench.targets.penalties import Box, Leading

MALA, ULA = lb.load_algorithm("mala"), lb.load_algorithm("ula")
WELL, WELL_LOG_Z = lb.load_target("double_well_l1"), 0.3215293
NEAL, NEAL_LOG_Z = lb.load_target("neal_unimodal"), 3 * math.log(2 * math.pi * 0.01)
FIXED = {"annealing": "linear", "step_size": 0.1, "levels": 10, "moves": 2, "particles": 1024}


def kinds(result):
    return {flag.kind for flag in result.flags}


def assert_close(result, log_z, largest_error=0.05):
    assert abs(result.log_z.value - log_z) < 4 * result.log_z.stderr < 4 * largest_error


@pytest.mark.parametrize("name", ["random_walk", "hmc", "prox_mala", "tamed_decaying", "myula"])
def test_any_move_with_a_density_is_tuned_and_right(name):
    result = lb.anneal(WELL, lb.load_algorithm(name))
    assert_close(result, WELL_LOG_Z)
    assert result.pilot_oracle_calls > 0
    calls = 1 + result.plan.levels * result.plan.moves * (10 if name == "hmc" else 1)
    assert result.oracle_calls == len(result.samples) * calls
    assert result.reverse_oracle_calls == 1024 * calls
    squares = result.samples[:, 0] ** 2
    assert abs(result.weights @ squares - 0.6487556) < 4 * squares.std() / math.sqrt(result.ess)


@pytest.mark.parametrize("name", ["random_walk", "hmc"])
def test_the_new_moves_also_sample(name):
    run = lb.sample(WELL, lb.load_algorithm(name), step_sizes=[0.1], chains=4096, steps=200)
    squares = run.final.ravel() ** 2
    assert abs(squares.mean() - 0.6487556) < 4 * squares.std() / 64
    assert 0.5 < run.acceptance_rate.mean() < 1


@pytest.mark.parametrize("algorithm", [MALA, ULA])
def test_the_reverse_run_is_unbiased_for_one_over_z(algorithm):
    settings = FIXED | {"step_sizes": [np.linspace(0.08, 0.02, 10)], "seeds": range(16)}
    del settings["step_size"]
    [results] = lb.anneal_batch(WELL, algorithm, start={"mean": 0.3, "sd": 0.7}, **settings)
    inverse = np.exp(WELL_LOG_Z - np.concatenate([each.sandwich.reverse_log_weights for each in results]))
    assert abs(inverse.mean() - 1) < 4 * inverse.std() / 128


@pytest.mark.parametrize("resample", [False, 0.8])
def test_the_standard_error_covers(resample):
    [results] = lb.anneal_batch(
        WELL,
        MALA,
        "power",
        step_sizes=[0.1],
        seeds=range(300),
        levels=20,
        moves=2,
        particles=1024,
        start={"mean": 1, "sd": 4},
        resample=resample,
        reference=False,
    )
    assert min(each.resampled.sum() for each in results) >= 2 * bool(resample)
    errors, stderrs = np.array([(each.log_z.value - WELL_LOG_Z, each.log_z.stderr) for each in results]).T
    assert abs(np.expm1(errors).mean()) < 4 * errors.std() / math.sqrt(300)
    assert np.mean(np.abs(errors) < 1.96 * stderrs) > 0.95 - 3 * math.sqrt(0.95 * 0.05 / 300)
    assert np.std(errors / stderrs) == pytest.approx(1, abs=4 / math.sqrt(600))


def test_resampling_happens_exactly_under_the_threshold():
    result = lb.anneal(NEAL, MALA, "power", levels=50, moves=2, particles=1024, resample=True)
    assert result.resampled.sum() > 2
    np.testing.assert_array_equal(result.resampled[:-1], result.level_ess[:-1] < 512)
    assert result.ancestor_ess < result.ess == pytest.approx(result.level_ess[-1])


@pytest.mark.parametrize("resample", [False, 0.97])
def test_a_result_does_not_depend_on_its_batch(resample):
    settings = {"levels": 10, "moves": 2, "particles": 1024, "resample": resample}
    batch = lb.anneal_batch(WELL, MALA, step_sizes=[0.1, None], seeds=[5, 2], **settings)
    for row, step in zip(batch, [0.1, None], strict=True):
        alone = lb.anneal(WELL, MALA, step_size=step, seed=2, **settings)
        np.testing.assert_allclose(row[1].log_weights, alone.log_weights, atol=1e-12)
        assert row[0].log_z != alone.log_z


def test_tiles_and_their_padding_add_up():
    result = lb.anneal(WELL, MALA, **FIXED | {"particles": 2047, "levels": 1})
    # From N(0, 1), one level adds V = x^2 / 2 - U.
    moments = [
        quad(lambda x, k=k: (x * x / 2 - (x * x - 1) ** 2 / 2 - 0.8 * abs(x)) ** k * norm.pdf(x), -9, 9)[0]
        for k in (1, 2)
    ]
    assert result.log_weights.mean() - math.log(2 * math.pi) / 2 == pytest.approx(
        moments[0], abs=4 * math.sqrt(moments[1] / 2047)
    )
    assert result.level_ess[0] == pytest.approx(result.ess)
    assert result.increment_variance[0] == pytest.approx(result.log_weights.var())
    assert result.samples.shape == (2047, 1)


def test_other_settings_compile_nothing(caplog):
    lb.anneal(WELL, MALA, **FIXED)
    with jax.log_compiles():
        changes = {"annealing": np.linspace(0, 1, 301) ** 2, "levels": 300, "moves": 3, "step_size": 0.2}
        lb.anneal(WELL, MALA, seed=1, start={"mean": 1, "sd": 2}, **FIXED | changes)
    assert engine.LEVELS_PER_CALL < 300
    assert "Compiling" not in caplog.text


def test_adaptive_levels_are_equal_in_length():
    result = lb.anneal(NEAL, MALA, levels=16, moves=1, particles=1024, reference=False)

    def spread(b):
        # V = -99 x^2 / 2 + 100 x under N(100 b / p, 1 / p), in each of 6 coordinates.
        p = 1 + 99 * b
        return math.sqrt(6 * (99**2 / (2 * p**2) + (100 - 99 * 100 * b / p) ** 2 / p))

    steps = [quad(spread, *ends)[0] for ends in itertools.pairwise(result.plan.betas)]
    assert np.std(steps) < 0.05 * np.mean(steps)


def test_bisection_keeps_its_share_and_no_more():
    result = lb.anneal(NEAL, MALA, "bisection", moves=30, particles=1024, resample=1, reference=False)
    assert result.level_ess.min() > 0.4 * 1024
    assert np.median(result.level_ess) < 0.85 * 1024


def test_a_budget_is_split_and_kept():
    result = lb.anneal(NEAL, lb.load_algorithm("mala"), budget=500, particles=1024)
    assert 400 < result.plan.levels * result.plan.moves <= 500
    assert result.plan.levels > result.plan.moves
    assert result.pilot_oracle_calls > 5 * 256 * 1024


def test_a_box_with_metropolis_moves():
    result = lb.anneal(lb.load_target("box_gaussian"), lb.load_algorithm("prox_mala"), **FIXED)
    assert_close(
        result, sum(math.log(quad(lambda x, p=p: math.exp(-p * x * x / 2), -0.5, 2)[0]) for p in (1, 4))
    )
    assert result.outside == 0
    assert not result.flags


def test_a_potential_that_is_nan_on_one_side_and_far_below_zero():
    target = lb.Target(1, lambda x: jnp.sum(x * x / 2 - jnp.log(x)) + 1e4)
    result = lb.anneal(target, MALA, **FIXED)
    assert_close(result, -1e4)
    assert abs(result.outside - 512) < 4 * 16
    assert 100 < result.ess < 1024
    assert not result.flags
    assert -1e4 - 0.5 < result.sandwich.lower.value < -1e4 < result.sandwich.upper.value


def test_the_sandwich_is_tight_below_when_all_weights_but_the_zeros_are_equal():
    half = lb.Target(1, lambda x: jnp.sum(jnp.where(x > 0, x * x / 2, jnp.inf)))
    lower = lb.anneal(half, MALA, **FIXED).sandwich.lower
    assert lower.stderr == pytest.approx(1 / 32, rel=0.15)
    assert abs(lower.value - math.log(math.pi / 2) / 2) < 4 * lower.stderr


def test_diverged_particles_are_counted_in_the_mean():
    result = lb.anneal(WELL, ULA, **FIXED | {"step_size": 0.3})
    assert 0 < result.diverged == np.isneginf(result.log_weights).sum() < 1024
    assert "diverged" in kinds(result)
    assert result.log_z.value == pytest.approx(math.log(np.exp(result.log_weights).mean()))
    draws = lb.reference(WELL, 256).draws
    assert math.isfinite(lb.metrics.wasserstein(result.samples, draws, x_weights=result.weights))


@pytest.mark.parametrize("resample", [False, True])
def test_a_run_in_which_every_particle_diverges(resample):
    result = lb.anneal(WELL, ULA, resample=resample, **FIXED | {"step_size": 50})
    assert (result.diverged, result.log_z.value, result.log_z.stderr, result.ess) == (
        1024,
        -math.inf,
        math.inf,
        0,
    )


def test_uneven_weights_are_flagged_with_their_levels_and_a_remedy():
    result = lb.anneal(NEAL, MALA, **FIXED | {"reference": False})
    assert kinds(result) == {"low_ess", "pareto_k"}
    assert result.flags[0].levels == (1, 1)
    assert "level 1 (b = 0 to 0.1)" in repr(result)
    assert result.pilot_oracle_calls == 0


def test_plain_weights_are_labelled():
    result = lb.anneal(WELL, ULA, weights="plain", **FIXED | {"step_size": 0.01})
    assert "control" in kinds(result)
    assert "control" in result.label


@pytest.mark.parametrize("name", ["psgla", "skrock", "leimkuhler_matthews", "tsula_adaptive"])
def test_moves_with_no_density_are_refused(name):
    with pytest.raises(lb.UnsupportedError, match="density of a move, but"):
        lb.anneal(WELL, lb.load_algorithm(name))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"level": 3}, "Did you mean 'levels'"),
        ({"seeds": [0, 1]}, "anneal_batch"),
        ({"annealing": "liner"}, "Did you mean 'linear'"),
        ({"annealing": [0, 0.7, 0.5, 1]}, "never fall"),
        ({"annealing": "bisection", "levels": 5}, "chooses the levels"),
        ({"step_size": [0.1, 0.2], "levels": 3}, "numbers of levels differ"),
        ({"step_size": -1}, "above 0"),
        ({"particles": 1}, "particles"),
        ({"budget": 100, "levels": 5, "moves": 5}, "leave the levels or the moves open"),
        ({"budget": 3, "levels": 5}, "too small"),
        ({"resample": 2}, "share of the ESS"),
        ({"weights": "none"}, "'backward' or 'plain'"),
        ({"start": 3.0}, "starts from a law"),
        ({"start": {"mean": 0, "sd": 0}}, "above 0"),
        ({"start": NEAL}, "dim 6"),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises(lb.InputError, match=message):
        lb.anneal(WELL, MALA, **settings)


def test_unadjusted_moves_keep_the_best_plan_and_not_the_longest():
    result = lb.anneal(lb.load_target("box_gaussian"), lb.load_algorithm("prox_gradient"), particles=16384)
    masses = [math.sqrt(math.pi / 2) / s * (math.erf(s * 2**0.5) + math.erf(s / 8**0.5)) for s in (1, 2)]
    assert abs(result.log_z.value - np.log(masses).sum()) < 4 * result.log_z.stderr < 0.4


def test_a_box_that_spares_an_intercept_cuts_the_start_off():
    target = lb.Target(6, lambda x: jnp.sum((x - 0.5) ** 2) / 2, Leading(Box(0.0, 1.0), 5))
    result = lb.anneal(target, lb.load_algorithm("random_walk"), reference=False, **FIXED)
    assert result.outside == 0
    assert_close(result, 3 * math.log(2 * math.pi) + 5 * math.log(norm.cdf(0.5) - norm.cdf(-0.5)))


@dataclass(frozen=True)
class Costly(GaussianStep):
    def cost(self, kernel):
        return 3


def test_an_integrators_own_cost_is_counted_and_kept_within_a_budget():
    costly = Algorithm(Scheme(integrator=Costly(), metropolis=True))
    result = lb.anneal(WELL, costly, "linear", step_size=0.1, moves=2, budget=60, particles=1024)
    assert result.plan.levels == 10
    assert result.oracle_calls == result.reverse_oracle_calls == 1024 * (1 + 60)
