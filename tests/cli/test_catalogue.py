import runpy
import subprocess
import sys
from pathlib import Path

from langevin_bench.cli.commands.list import CATALOGUE


def test_the_stored_table_of_quantities_is_current():
    catalogue = runpy.run_path(str(Path(__file__).parents[2] / "scripts/catalogue.py"))["catalogue"]
    assert CATALOGUE.read_text() == catalogue(), "Run python scripts/catalogue.py"


def test_list_does_not_import_jax():
    code = "import sys; from langevin_bench.cli import main; main(['list']); sys.exit('jax' in sys.modules)"
    assert (
        "w2_start"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    )
