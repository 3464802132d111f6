"""Figures drawn in other processes."""

import subprocess
import sys

import pytest

FIGURES = """
import os
from langevin_bench.plotting.style import panels
def draw(tables):
    for name in "abc":
        if name in tables and os.getpid() != int(os.environ["COMMAND"]):
            os._exit(1)
        figure, axes = panels(1, 1, 0.3, 1)
        axes[0, 0].plot(tables["main"].x * ord(name))
        axes[0, 0].axis("off")
        yield name, figure
"""
COMMAND = """
import os, psutil, sys
os.environ["COMMAND"] = str(os.getpid())
os.sched_getaffinity = lambda _: {0, 1}
from langevin_bench.cli.drawers import Drawers
from langevin_bench.pipeline.reports import Report
report, tables = Report("r", "main"), {"r.csv": b"x\\n1\\n3\\n2\\n"}
shared = Drawers.start("figures").figure_files(report, tables)
assert "matplotlib" not in sys.modules and len(shared) == 6
assert not psutil.Process().children()
import figures
assert shared == report.figure_files(figures.draw, tables)
assert shared == Drawers.start("figures").figure_files(report, tables | {"r_b.csv": b"x\\n"}), "one died"
assert "jax" not in sys.modules
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the command draws by itself.")
def test_drawers_give_the_bytes_that_the_command_would_draw_even_if_they_die(tmp_path):
    (tmp_path / "figures.py").write_text(FIGURES)
    subprocess.run([sys.executable, "-c", COMMAND], cwd=tmp_path, check=True, timeout=120)
