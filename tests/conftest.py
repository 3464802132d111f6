"""Settings for the whole suite."""

import ctypes
import gc
import os
import sys
import tempfile

import psutil
import pytest

# Importing it closes every logging handler made so far, and absl's would take pytest's captured stream along.
import submitit  # noqa: F401

from langevin_bench.cli.process import prepare_process
from langevin_bench.core.cores import shared_by

# The suite's two workers share the cores as the pipeline's do.
os.environ.update(shared_by(2))
os.environ.setdefault("DVC_NO_ANALYTICS", "1")

# One fresh cache of compiled code, which the workers and their subprocesses inherit, in place of the user's.
if "PYTEST_XDIST_WORKER" not in os.environ:
    _compiled = tempfile.TemporaryDirectory(prefix="langevin-bench-jax-")
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _compiled.name
prepare_process()

# The workers take whole files in turn, and finish together only if the long ones start first.
LONGEST_FIRST = [
    "test_docs.py",
    "pipeline/test_dvc.py",
    "diagnosis/checks/test_algorithm_checks.py",
    "claims/test_search.py",
    "laws/test_against_sampling.py",
    "studies/test_every_study.py",
    "cli/test_run.py",
    "pipeline/test_faults.py",
    "test_tutorial.py",
    "targets/test_modes.py",
    "studies/test_leaderboard.py",
]
MEMORY_LIMIT, LEAST_GROWTH = 2.2e9, 0.4e9
"""A worker past the limit drops its compiled code, unless it has hardly grown since it last did."""


def pytest_collection_modifyitems(config, items):
    places = {config.rootpath / "tests" / file: place for place, file in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path, len(places)))


@pytest.fixture(scope="session")
def release_memory():
    resident, limit = lambda: psutil.Process().memory_info().rss, MEMORY_LIMIT

    def release():
        nonlocal limit
        if resident() > limit:
            import jax

            jax.clear_caches()
            gc.collect()
            if sys.platform == "linux":  # glibc keeps what was freed, unless asked.
                ctypes.CDLL(None).malloc_trim(0)
            limit = max(MEMORY_LIMIT, resident() + LEAST_GROWTH)

    return release


@pytest.fixture(autouse=True)
def _bounded_memory(release_memory):
    release_memory()


@pytest.fixture(autouse=True, scope="session")
def _quick_compilation():
    """Most chains here run for less time than they compile, and XLA's older code generator halves that.

    The processes that tests start, such as commands and the pipeline's workers, compile as users' do.
    """
    from langevin_bench.core.compilation import older_code_generator
    from langevin_bench.sampling.tiles import CPU_OPTIONS

    CPU_OPTIONS.update(older_code_generator())


@pytest.fixture(scope="module")
def draft_figures():
    """Figures are still drawn in both formats, but coarsely and with no font to subset, in half the time."""
    from langevin_bench.plotting import style

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(style, "_SETTINGS", style._SETTINGS | {"pdf.fonttype": 3, "savefig.dpi": 50})
        yield


@pytest.fixture(autouse=True, scope="session")
def _own_cache_folder(tmp_path_factory):
    """Measurements are cached here, in place of the user's folder."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        patch.setenv("LANGEVIN_BENCH_REFERENCES", str(folder / "references"))
        patch.setattr("platformdirs.user_cache_path", lambda name: folder / name)
        yield
