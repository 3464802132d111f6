"""The code that a GPU runs, and the sizes that it is given, tried on whatever backend there is."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.sampling import device, tiles
from langevin_bench.sampling.chains import prepare

ULA = lb.load_algorithm("ula")
QUARTIC = lb.load_target("quartic", dim=2)


def pretend(monkeypatch, accelerator=True, free_bytes=80e9):
    stats = {"bytes_limit": free_bytes + 1e9, "bytes_in_use": 1e9}
    monkeypatch.setattr(device, "is_accelerator", lambda: accelerator)
    monkeypatch.setattr(jax, "local_devices", lambda: [SimpleNamespace(memory_stats=lambda: stats)])


@pytest.mark.parametrize(("name", "noise"), [("ula", "float32"), ("mala", "float64")])
def test_unrolled_steps_give_the_results_of_single_ones(monkeypatch, name, noise):
    start = np.repeat([0.0, 0.5, 4.6, 5.0, 10.0, 1e5], 2).reshape(6, 2)
    settings = {"step_sizes": [0.01, 0.1], "chains": 6, "steps": 75, "start": start, "noise": noise}
    settings |= {"burn_in": 7, "thin": 3, "checkpoints": [0, 1, 2, 13, 14, 75]}
    runs = []
    for accelerator in (False, True):
        pretend(monkeypatch, accelerator)
        runs.append(lb.sample(QUARTIC, lb.load_algorithm(name), **settings).to_arrays())
    assert name == "mala" or len(np.unique(runs[0]["diverged_at"])) > 3
    for part, expected in runs[0].items():
        np.testing.assert_allclose(np.float64(runs[1][part]), np.float64(expected), 1e-9, 1e-9, err_msg=part)


def test_a_full_tile_makes_many_steps_in_a_call(monkeypatch):
    pretend(monkeypatch)
    batch = prepare(QUARTIC, ULA, step_sizes=[0.1], chains=2**22, start=0.0)
    assert tiles.steps_per_call(QUARTIC, batch.kernels.scheme, len(batch.tiles[0].seed_index)) >= 500


def test_tiles_fit_the_memory_of_the_device(monkeypatch):
    rows = len((target := lb.load_target("diabetes_lasso")).energy.smooth.response)
    pretend(monkeypatch, free_bytes=1e8)
    size = len(prepare(target, ULA, step_sizes=[1e-4], chains=10**5, start=0.0).tiles[0].seed_index)
    assert 8 * rows * size < 1e8 / 2 < 8 * rows * 10**5


def test_work_that_the_device_cannot_hold_is_refused_though_the_host_could(monkeypatch):
    pretend(monkeypatch, free_bytes=1e5)
    with pytest.raises(lb.InputError, match="that are free there"):
        lb.sample(lb.load_target("diabetes_lasso"), ULA, step_sizes=[1e-4], chains=2)
    with pytest.raises(lb.InputError, match=r"that are free there\. Use fewer particles"):
        lb.anneal(QUARTIC, lb.load_algorithm("mala"), particles=10_000)


def test_a_device_that_runs_out_all_the_same_names_the_remedy():
    def work(tile, cancelled):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")

    with pytest.raises(lb.InputError, match=r"tile of 4 chains\. Use a smaller `tile_size`"):
        tiles.run_tiles(work, tiles.split(np.uint32([0]), 4, 4))


def test_a_slurm_job_may_fill_only_its_share_of_the_node(monkeypatch):
    device.require_memory(1e7, "")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "10")
    with pytest.raises(lb.InputError, match="of free memory"):
        device.require_memory(1e7, "")
