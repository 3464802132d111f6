"""What a run records, and what it must not depend on."""

import os
import subprocess
import sys
import tracemalloc

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import langevin_bench as lb
from langevin_bench.core.compilation import older_code_generator
from langevin_bench.sampling import tiles
from langevin_bench.sampling.chains import prepare
from langevin_bench.sampling.timeline import Timeline

WELL = lb.load_target("double_well_l1", dim=2)
TAMED, MALA = lb.load_algorithm("tamed_sgula"), lb.load_algorithm("tamed_mala")


def test_shapes_and_types_follow_the_interface():
    run = lb.sample(
        WELL, TAMED, step_sizes=[0.01, 0.1, 0.2], seeds=[0, 1], chains=5, steps=205, burn_in=50, thin=10
    )
    assert run.final.shape == (3, 2, 5, 2)
    assert run.diverged.shape == run.stuck.shape == (3, 2, 5)
    assert run.draws.shape == (3, 2, 5, 15, 2)
    assert (type(run.final), run.final.dtype, run.stuck.dtype) == (np.ndarray, np.float64, bool)
    assert not jax.config.jax_enable_x64
    with pytest.raises(ValueError, match="checkpoints="):
        _ = run.snapshots


@pytest.mark.parametrize("name", ["tamed_mala", "leimkuhler_matthews", "tsula_adaptive", "myula"])
def test_a_chain_does_not_depend_on_its_batch_or_on_what_is_recorded(name):
    algorithm = lb.load_algorithm(name)
    alone = lb.sample(WELL, algorithm, step_sizes=[0.02], seeds=[7], chains=3, steps=150)
    recording = {"burn_in": 33, "thin": 7, "checkpoints": 9, "support": name == "myula"}
    batch = lb.sample(
        WELL, algorithm, step_sizes=[0.01, 0.02], seeds=[2, 7], chains=11, steps=150, tile_size=5, **recording
    )
    np.testing.assert_allclose(batch.final[1, 1, :3], alone.final[0, 0], rtol=0, atol=1e-9)
    assert not np.allclose(batch.final[1, 0], batch.final[1, 1])


@pytest.fixture(scope="module")
def every_step():
    """All the positions of a few Metropolis chains, and the same run recorded in other ways."""
    shared = {"step_sizes": [0.4], "chains": 6, "steps": 300, "start": 1.5}
    path = lb.sample(WELL, MALA, checkpoints=range(301), **shared).snapshots[0, 0]
    return path, lb.sample(WELL, MALA, burn_in=101, thin=7, checkpoints=8, **shared)


def test_draws_and_checkpoints_are_the_positions_at_their_iterations(every_step):
    path, run = every_step
    assert run.draw_iterations.tolist() == list(range(108, 301, 7))
    assert run.checkpoints.tolist() == [1, 2, 5, 12, 26, 59, 133, 300]
    np.testing.assert_allclose(run.draws[0, 0], path[:, 108::7], atol=1e-12)
    np.testing.assert_allclose(run.snapshots[0, 0], path[:, run.checkpoints], atol=1e-12)


def test_running_moments_cover_every_step_after_the_burn_in(every_step):
    path, run = every_step
    np.testing.assert_allclose(run.mean[0, 0], path[:, 102:].mean(axis=1), atol=1e-12)
    np.testing.assert_allclose(run.variance[0, 0], path[:, 102:].var(axis=1), atol=1e-12)


def test_a_rejected_step_repeats_the_state(every_step):
    path, run = every_step
    moved = (np.diff(path[:, 101:], axis=1) != 0).any(axis=-1)
    assert 0.1 < moved.mean() < 0.9
    np.testing.assert_allclose(run.acceptance_rate[0, 0], moved.mean(axis=1))


def test_largest_drift_and_oracle_calls(every_step):
    path, run = every_step
    g = np.linalg.norm(2 * path * (path**2 - 1) + 0.8 * np.sign(path), axis=-1)[:, :-1]
    np.testing.assert_allclose(run.largest_drift[0, 0], (g / (1 + 0.4 * g)).max(axis=1))
    assert (run.oracle_calls == 301).all()


def test_draws_span_many_calls_of_the_compiled_program():
    target, shared = lb.load_target("gaussian", dim=500), {"step_sizes": [0.01], "chains": 32, "steps": 400}
    run = lb.sample(target, lb.load_algorithm("ula"), thin=3, burn_in=5, checkpoints=[200, 398], **shared)
    np.testing.assert_array_equal(run.draws[:, :, :, [64, 130]], run.snapshots)
    assert (run.draws != 0).all()


def test_the_last_draw_of_a_call_that_starts_between_draws_is_not_overwritten():
    target, ula = lb.load_target("gaussian", dim=64), lb.load_algorithm("ula")
    shared = {"step_sizes": [0.01], "chains": 128, "tile_size": 128, "steps": 1006}
    thinned = lb.sample(target, ula, thin=10, **shared)
    stopped = lb.sample(target, ula, checkpoints=thinned.draw_iterations, **shared)
    np.testing.assert_allclose(thinned.draws, stopped.snapshots, atol=1e-12)


def test_averages_under_a_schedule_are_weighted_by_the_step():
    algorithm = lb.load_algorithm("tamed_sgula", schedule="h / (1 + k)**0.5")
    run = lb.sample(WELL, algorithm, step_sizes=[0.1], chains=3, steps=50, burn_in=10, thin=1)
    steps = (1 + np.arange(11, 51)) ** -0.5
    np.testing.assert_allclose(run.draw_weights[0], steps / steps.sum())
    np.testing.assert_allclose(run.mean[0, 0], np.average(run.draws[0, 0], axis=1, weights=steps))


def test_the_variance_survives_a_far_mean():
    target = lb.Target(1, lambda x: jnp.sum((x - 1e8) ** 2) / 2)
    run = lb.sample(target, TAMED, step_sizes=[0.1], chains=3, steps=500, burn_in=1, thin=1, start=1e8)
    np.testing.assert_allclose(run.variance, (run.draws - 1e8).var(axis=3), rtol=1e-9)


def test_a_sweep_gives_each_row_its_own_parameter():
    shared = {"chains": 4, "steps": 40}
    swept = lb.sample(
        WELL, lb.load_algorithm("myula"), step_sizes=[0.01] * 2, sweep={"smoothing": [0.1, 0.5]}, **shared
    )
    alone = lb.sample(WELL, lb.load_algorithm("myula", smoothing=0.5), step_sizes=[0.01], **shared)
    np.testing.assert_allclose(swept.final[1], alone.final[0], atol=1e-12)
    assert not np.allclose(swept.final[0], swept.final[1])


def test_other_values_need_no_new_trace():
    traces = []

    def potential(x):
        traces.append(1)
        return jnp.sum(x**2)

    target = lb.Target(2, potential)
    lb.sample(target, TAMED, step_sizes=[0.1], chains=8, steps=10, start=0, checkpoints=3)
    count = len(traces)
    other = lb.load_algorithm("tamed_sgula", c=3)
    lb.sample(target, other, step_sizes=[0.2], seeds=[5], chains=8, steps=777, start=2.5, checkpoints=9)
    assert len(traces) == count


def test_a_new_target_sees_a_changed_global():
    scale = [1.0]

    def potential(x):
        return scale[0] * jnp.sum(x)

    def drift():
        return lb.sample(
            lb.Target(1, potential), lb.load_algorithm("ula"), step_sizes=[1], steps=1
        ).largest_drift.max()

    before, scale[0] = drift(), 7.0
    assert (before, drift()) == (1, 7)


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        lb.sample(WELL, TAMED, step_sizes=[0.01], chains=16, steps=steps, checkpoints=20, moments=True)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most + sum(array.nbytes for array in jax.live_arrays())

    peak(100)
    assert peak(1_000_000) < peak(10_000) + 100_000


PROGRESS_SCRIPT = """
import os, langevin_bench as lb
for terminal, progress in (("0", True), ("1", False), ("1", True)):
    os.environ["TTY_COMPATIBLE"] = terminal
    run = lb.sample(lb.load_target("quartic"), lb.load_algorithm("ula"), step_sizes=[0.01], progress=progress)
    print(run.final.sum())
    os.write(2, b"|")
"""


def test_progress_changes_no_sample_and_shows_only_on_a_terminal():
    environment = {**os.environ, "TERM": "xterm"}
    done = subprocess.run(
        [sys.executable, "-c", PROGRESS_SCRIPT], capture_output=True, text=True, env=environment
    )
    piped, off, shown, _ = done.stderr.split("|")
    assert len(sums := done.stdout.split()) == 3
    assert len(set(sums)) == 1
    assert (piped, off) == ("", "")
    assert "100%" in shown
    assert "0:00:00" in shown


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 300), st.data())
def test_segments_tile_the_run_and_fit_the_draw_buffer(steps, data):
    burn_in = data.draw(st.integers(0, steps - 1))
    thin, most_draws = data.draw(st.integers(1, steps - burn_in)), data.draw(st.integers(1, 9))
    timeline = Timeline.of(steps, burn_in, thin, data.draw(st.integers(0, 30)))
    segments = list(timeline.segments(data.draw(st.integers(1, 50)), most_draws))
    assert [k for first, stop in segments for k in range(first, stop)] == list(range(steps))
    assert {*timeline.checkpoints, burn_in} <= {stop for _, stop in segments}
    assert all(timeline.draws_until(b - 1) - timeline.draws_until(a) < most_draws for a, b in segments[1:])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"step_sizes": [0.1, 0]}, "above 0"),
        ({"step_sizes": [np.nan]}, "finite"),
        ({"step_sizes": "fast"}, "numbers"),
        ({"step_sizes": []}, "one or more"),
        ({"chains": 2.5}, "whole number"),
        ({"chains": True}, "whole number"),
        ({"steps": 10, "burn_in": 10}, "includes the burn-in"),
        ({"steps": 10, "thin": 11}, "keeps no draw"),
        ({"seeds": [1, 1]}, "different seeds"),
        ({"seeds": [-1]}, "whole number"),
        ({"start": [1, 2, 3]}, r"shape \(3,\)"),
        ({"start": {"mean": 0}}, "mean and sd"),
        ({"start": np.inf}, "finite"),
        ({"dtype": "float16"}, "float32 or float64"),
        ({"chain": 4}, "Did you mean 'chains'"),
        ({"sweep": {"cc": [1]}}, "Did you mean 'c'"),
        ({"chains": 100_000, "steps": 10**8, "thin": 1}, "GB"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        lb.sample(WELL, TAMED, **{"step_sizes": [0.1], **settings})


def test_a_schedule_that_reaches_zero_is_refused():
    with pytest.raises(ValueError, match="k = 100"):
        lb.sample(WELL, lb.load_algorithm("ula", schedule="h * (1 - k / 100)"), step_sizes=[0.1], steps=200)


@pytest.mark.parametrize("name", ["tamed_mala", "tsula_adaptive", "skrock"])
def test_a_run_that_is_compiled_briefly_has_the_same_chains(name, monkeypatch):
    for option in older_code_generator():  # Other tests compile briefly in any case.
        monkeypatch.delitem(tiles.CPU_OPTIONS, option)
    monkeypatch.setattr(tiles, "compiled_for_tiles", tiles.compiled_for_tiles.__wrapped__)
    batch = prepare(WELL, lb.load_algorithm(name), step_sizes=[0.02], chains=8, steps=150)
    assert batch.run(once=True).final == pytest.approx(batch.run().final, rel=1e-11)


@pytest.mark.parametrize("share", ["1", "0", "many"])
def test_a_workers_share_of_the_cores_changes_no_tile(monkeypatch, share):
    """The size of a tile can change the last digits of a matrix product."""
    monkeypatch.setattr(tiles, "usable_cores", lambda: 2)
    monkeypatch.setenv("PJRT_NPROC", share)
    assert tiles.best_size(lb.load_target("diabetes_lasso"), 1001, 1) == 501
