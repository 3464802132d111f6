"""No failure of a chain passes as a plausible number."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import langevin_bench as lb

QUARTIC = lb.Target(1, lambda x: jnp.sum(x**4) / 4)
ULA, MALA, TAMED = map(lb.load_algorithm, ("ula", "mala", "tamed_sgula"))


def test_one_diverged_chain_is_marked_and_leaves_the_others_unchanged():
    settings = {
        "step_sizes": [0.1],
        "chains": 100,
        "steps": 60,
        "thin": 1,
        "checkpoints": [1, 60],
        "moments": True,
    }
    calm = lb.sample(QUARTIC, ULA, start=0, **settings)
    run = lb.sample(QUARTIC, ULA, start=np.append(np.zeros(99), 10), **settings)

    assert run.status[0, 0].tolist() == ["ok"] * 99 + ["diverged"]
    np.testing.assert_array_equal(run.draws[0, 0, :99], calm.draws[0, 0, :99])
    # Without the noise the path is 10, -90, 7.3e4, -3.9e13, and the limit is 1e12 times the start.
    assert run.diverged_at[0, 0].tolist() == [-1] * 99 + [3]
    assert np.isfinite(run.draws[0, 0, 99, :, 0]).tolist() == [True] * 2 + [False] * 58
    assert np.isfinite(run.snapshots[0, 0, 99, :, 0]).tolist() == [True, False]
    assert np.isnan([run.final[0, 0, 99], run.mean[0, 0, 99]]).all()
    assert run.oracle_calls[0, 0, -2:].tolist() == [60, 3]
    assert run.largest_drift[0, 0, 99] == np.inf


def test_a_slow_blow_up_counts_as_diverged_before_it_overflows():
    run = lb.sample(
        lb.load_target("gaussian", dim=1), ULA, step_sizes=[1.9, 2.1], chains=8, steps=500, start=1
    )
    assert run.diverged.mean(axis=(1, 2)).tolist() == [0, 1]


def test_mala_from_far_away_is_stuck():
    run = lb.sample(QUARTIC, MALA, step_sizes=[0.1], chains=2, steps=200, start=[[10], [0]])
    assert run.status[0, 0].tolist() == ["stuck", "ok"]
    assert run.acceptance_rate[0, 0, 0] == 0
    assert run.final[0, 0, 0, 0] == 10


def test_a_chain_that_returns_to_an_atom_is_not_stuck():
    target = lb.load_target("gaussian_l1", penalty={"weight": 3})
    run = lb.sample(target, lb.load_algorithm("psgla"), step_sizes=[0.3], chains=200, steps=200)
    assert (run.final == 0).mean() > 0.3
    assert not run.stuck.any()


class TestUndefinedPotential:
    """The gradient of x - log x is finite for x < 0, where the potential is NaN."""

    target = lb.Target(1, lambda x: jnp.sum(x - jnp.log(x)))

    def test_metropolis_rejects_and_counts(self):
        run = lb.sample(self.target, MALA, step_sizes=[0.5], chains=4000, steps=300)
        assert not run.diverged.any()
        assert run.final.min() > 0
        assert run.invalid_proposals.mean() > 1
        assert run.final.mean() == pytest.approx(2, abs=4 * np.sqrt(2 / 4000))

    def test_an_unadjusted_chain_diverges_as_it_crosses(self):
        run = lb.sample(self.target, ULA, step_sizes=[0.5], chains=500, steps=20, start=1, thin=1)
        assert 0.5 < run.diverged.mean() < 1
        assert np.nanmin(run.draws) > 0

    @pytest.mark.parametrize("algorithm", [ULA, MALA])
    def test_a_start_there_has_diverged_at_once(self, algorithm):
        run = lb.sample(self.target, algorithm, step_sizes=[0.5], chains=500, steps=20, start=-1, thin=1)
        assert (run.diverged_at == 0).all()


@pytest.mark.parametrize(("dtype", "slope"), [("float32", 1e21), ("float64", 1e200)])
@pytest.mark.parametrize("dim", [1, 3])
def test_a_huge_gradient_is_tamed_to_a_step_of_length_one(dtype, slope, dim):
    target = lb.Target(dim, lambda x: slope * jnp.sum(x**2) / 2)
    run = lb.sample(target, TAMED, step_sizes=[1e-8], chains=2, steps=1, start=5, dtype=dtype)
    assert run.final.dtype == dtype
    np.testing.assert_allclose(run.final, 5 - dim**-0.5, atol=1e-3)


@pytest.mark.parametrize(
    "overrides", [{"smooth": "norm(x)**4"}, {"penalty": {"kind": "group", "weight": 1, "size": 2}}]
)
def test_a_start_at_zero_has_drift_zero(overrides):
    run = lb.sample(
        lb.load_target("quartic", dim=4, **overrides), TAMED, step_sizes=[0.01], chains=2, steps=1, start=0
    )
    assert not run.diverged.any()
    assert (run.largest_drift == 0).all()


def test_a_dispersed_start_lies_inside_a_constraint():
    target = lb.load_target("box_gaussian")
    run = lb.sample(
        target, lb.load_algorithm("prox_mala"), step_sizes=[0.01], chains=32, steps=1, checkpoints=[0]
    )
    assert np.isfinite([target.potential(x) for x in run.snapshots[0, 0, :, 0]]).all()


@pytest.mark.parametrize("smooth", [lambda x: jnp.linalg.norm(x) ** 4, "sqrt(sum(x**2))**3"])
def test_a_norm_that_autodiff_cannot_differentiate_at_zero_has_drift_zero(smooth):
    target = lb.Target(2, smooth) if callable(smooth) else lb.load_target("quartic", dim=2, smooth=smooth)
    run = lb.sample(target, ULA, step_sizes=[0.01], chains=4, steps=1, start=0)
    assert (run.largest_drift == 0).all()


@pytest.mark.parametrize(
    ("option", "value"),
    [("jax_debug_nans", True), ("jax_debug_infs", True), ("jax_numpy_rank_promotion", "raise")],
)
def test_a_callers_strict_jax_settings_neither_stop_a_run_nor_change(option, value):
    before = getattr(jax.config, option)
    jax.config.update(option, value)
    try:
        run = lb.sample(lb.Target(2, lambda x: jnp.sum(x**4)), ULA, step_sizes=0.1, chains=3, start=100)
        assert getattr(jax.config, option) == value
    finally:
        jax.config.update(option, before)
    assert run.diverged.all()
