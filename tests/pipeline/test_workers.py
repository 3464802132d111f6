"""Worker processes: what comes back from them, and that none outlives its work."""

import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from langevin_bench.pipeline.workers import WorkerDied, WorkerPool


def test_a_task_that_fails_or_kills_its_worker_stops_no_other():
    tasks = [
        partial(print, "not a result"),
        partial(signal.raise_signal, signal.SIGKILL),
        partial(int, "x"),
        partial(exec, "class LocalError(Exception): pass\nraise LocalError('its message')", {}),
        lambda: "cannot be sent",
        *(partial(pow, 2, n) for n in range(6)),
    ]
    with WorkerPool(2) as pool:
        printed, killed, raised, local, unsent, *powers = dict(sorted(pool.results(tasks))).values()
    assert printed is None
    assert isinstance(killed, WorkerDied)
    assert "status -9" in str(killed)
    assert isinstance(raised, ValueError)
    assert str(local) == "LocalError: its message"
    assert isinstance(unsent, Exception)
    assert powers == [1, 2, 4, 8, 16, 32]


def test_a_result_that_only_its_worker_can_read_stops_no_other(tmp_path):
    (tmp_path / "unseen.py").write_text("class Result: pass")
    hidden = f"__import__('sys').path.append({str(tmp_path)!r}) or __import__('unseen').Result()"
    with WorkerPool(1) as pool:
        found = dict(pool.results([partial(eval, hidden), partial(pow, 2, 3)]))
    assert isinstance(found[0], ModuleNotFoundError)
    assert found[1] == 8


@pytest.mark.parametrize(("size", "threads"), [(2, "8"), (5, "4"), (32, "1")])
def test_the_workers_share_out_every_core(monkeypatch, size, threads):
    """XLA runs no more tiles at once than it has threads."""
    monkeypatch.setattr("langevin_bench.core.cores.usable_cores", lambda: 16)
    with WorkerPool(size) as pool:
        assert list(pool.results([partial(os.getenv, "PJRT_NPROC")])) == [(0, threads)]


def test_a_free_worker_takes_over_the_tasks_behind_a_long_one(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    # The first task ends only once the second, which was dealt to the same worker, has run.
    with WorkerPool(2) as pool:
        found = dict(pool.results([pipe.read_text, partial(pipe.write_text, "done"), os.getpid, os.getpid]))
    assert found[0] == "done"
    with pytest.raises(ProcessLookupError):
        os.kill(found[2], 0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_worker_ends_with_its_parent(stop):
    script = """
import functools, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from langevin_bench.cli.interrupts import ending_on_interrupt
from langevin_bench.pipeline.workers import WorkerPool
with ending_on_interrupt(), WorkerPool(1) as pool:
    list(pool.results([functools.partial(exec, "import time; print('busy', flush=True); time.sleep(600)")]))
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "busy\n"
        process.send_signal(stop)
        # The worker holds this pipe too, so it closes only when both have ended.
        assert process.communicate(timeout=20)[1] == "Interrupted.\n" * (stop == signal.SIGINT)
