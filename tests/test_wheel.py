import ast
import itertools
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
USE = """
import langevin_bench as lb
from langevin_bench.config.compose import CONF_DIR
from langevin_bench.config.compose import DATA_DIR
print(lb.__file__, CONF_DIR, DATA_DIR, lb.load_target("diabetes_lasso").dim, sep="\\n")
"""


def test_the_wheel_runs_from_its_own_configs_and_data(tmp_path):
    (built,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(built) as wheel:
        wheel.extractall(site)
    for path in [*ROOT.glob("conf/*/*.yaml"), *filter(Path.is_file, ROOT.glob("data/**/*"))]:
        assert (site / "langevin_bench" / path.relative_to(ROOT)).read_bytes() == path.read_bytes()
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=environment, text=True)
    *paths, dim = printed.splitlines()
    assert all(Path(path).is_relative_to(site) for path in paths)
    assert dim == "10"


def test_every_imported_library_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = itertools.chain(project["dependencies"], *project["optional-dependencies"].values())
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in listed}
    nodes = [node for path in ROOT.glob("src/**/*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    libraries = {name.split(".")[0] for name in modules} - sys.stdlib_module_names - {"langevin_bench"}
    providers = {name: [name] for name in libraries} | packages_distributions()  # An extra may be missing.
    assert [name for name in libraries if not declared & set(map(str.lower, providers[name]))] == []
