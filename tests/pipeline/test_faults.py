"""After an interruption or a fault, the next run gives the results of an undisturbed one."""

import errno
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.pipeline import resumable
from langevin_bench.sampling import Batch

STUDY = [
    "study",
    "stability",
    "budget=smoke",
    "targets=[double_well]",
    "algorithms=[ula,mala,tamed_sgula,tsula_clip]",
]
# A process that a script started in the background ignores Ctrl-C unless it is told otherwise.
ENTRY = "import signal; signal.signal(2, signal.default_int_handler); import langevin_bench.__main__"
COMMAND = [sys.executable, "-c", ENTRY, *STUDY]


def results(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def stored_cells(folder):
    return list(folder.glob(".langevin-bench/cells/[!.]*.json.gz"))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert main([*STUDY, "--out", str(folder)]) == 0
    return results(folder)


def test_results_say_what_they_came_from(undisturbed):
    record = yaml.safe_load(undisturbed["stability_config.yaml"])
    assert record["format"] == 1
    assert record["backend"] in ("cpu", "gpu")
    assert {"jax", "langevin-bench"} <= set(record["packages"])
    assert record["algorithm"]["tamed_sgula"]["taming"] == "g / (1 + c * h * norm(g))"


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_run_keeps_its_finished_cells(tmp_path, undisturbed, capsys, stop, status):
    with subprocess.Popen(
        [*COMMAND, "executor.workers=1", "--out", tmp_path],
        stderr=subprocess.PIPE,
    ) as process:
        while not stored_cells(tmp_path) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == status
    kept = len(stored_cells(tmp_path))
    assert main([*STUDY, "--out", str(tmp_path)]) == 0
    assert f"Computed {4 - kept} of 4" in capsys.readouterr().out
    assert results(tmp_path) == undisturbed


@pytest.mark.parametrize("writes_that_fit", [2, 5, 7])
def test_a_full_disk(tmp_path, undisturbed, monkeypatch, capsys, writes_that_fit):
    write, room = Path.write_bytes, iter(range(writes_that_fit))

    def write_until_full(path, content):
        if next(room, None) is not None:
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_until_full)
        assert main([*STUDY, "--out", str(tmp_path)]) == 3
    assert "No space left" in capsys.readouterr().err
    assert main([*STUDY, "--out", str(tmp_path)]) == 0
    assert results(tmp_path) == undisturbed


def test_two_runs_on_one_folder(tmp_path, undisturbed):
    runs = [subprocess.Popen([*COMMAND, "--out", tmp_path], stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert results(tmp_path) == undisturbed


@pytest.mark.parametrize(("executor", "jobs"), [("local", 2), ("pool", 0)])
def test_worker_processes_give_the_same_results_under_the_same_keys(
    tmp_path, undisturbed, capsys, executor, jobs
):
    assert main([*STUDY, f"executor={executor}", "--out", str(tmp_path)]) == 0
    assert len(list(tmp_path.glob(".langevin-bench/jobs/*_result.pkl"))) == jobs
    assert results(tmp_path) == undisturbed
    assert main([*STUDY, "--out", str(tmp_path)]) == 0
    assert "Computed 0 of 4" in capsys.readouterr().out


def test_a_long_run_resumes_from_its_finished_seeds(tmp_path, monkeypatch):
    target, algorithm = lb.load_target("double_well"), lb.load_algorithm("mala")
    settings = {
        "step_sizes": [0.1, 0.2],
        "seeds": [4, 5, 6],
        "chains": 8,
        "steps": 90,
        "burn_in": 9,
        "thin": 9,
    }
    whole, run, made = lb.sample(target, algorithm, **settings), Batch.run, []

    def run_and_fail_once(batch):
        made.extend(batch.seeds)
        if len(made) == 3:
            raise KeyboardInterrupt
        return run(batch)

    monkeypatch.setattr(resumable, "LONG_RUN", 1)
    monkeypatch.setattr(Batch, "run", run_and_fail_once)
    with resumable.saving_seeds_in(tmp_path):
        with pytest.raises(KeyboardInterrupt):
            resumable.sample(target, algorithm, **settings)
        (damaged,) = tmp_path.glob("*seed5.npz")
        damaged.write_bytes(damaged.read_bytes()[:500])
        resumed = resumable.sample(target, algorithm, **settings)
    assert made == [4, 5, 6, 5, 6]
    assert resumed.to_arrays().keys() == whole.to_arrays().keys()
    for name, array in whole.to_arrays().items():
        np.testing.assert_allclose(resumed.to_arrays()[name], array, atol=1e-12, err_msg=name)
