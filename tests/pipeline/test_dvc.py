"""DVC itself, in a clone of the project with one small study."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).parents[2]
FILES = "dvc.yaml", "dvc-watch.yaml", "uv.lock", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"
STUDY = "defaults: [densities, _self_]\ntargets: [double_well]\nalgorithms: [ula]\nstep_size: 0.05\n"
GALLERY = {
    "findings": {"small/small": "What it shows", "claims/claims": "From another run"},
    "figures": {},
    "documents": ["claims/claims.md"],
    "metrics": {
        "rows": {"table": "small/small", "column": "algorithm", "take": "count"},
        "left_over": {"table": "claims/claims", "column": "claim", "take": "count"},
    },
}


def run(folder, *command, status=0, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    author = {f"GIT_{who}_{part}": "test" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    environment = {**os.environ, **author, **variables, "PATH": path}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode != 0) == (status != 0), done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A project that has been run, committed and pushed. Its other studies are not listed."""
    project = tmp_path_factory.mktemp("origin")
    for name in ("src", "conf", "data", "scripts", "outputs/claims"):
        shutil.copytree(ROOT / name, project / name)
    (project / ".dvc").mkdir()
    for name in FILES:
        shutil.copy(ROOT / name, project / name)
    with (project / ".dvc/config").open("a") as config:
        config.write(
            f"    remote = store\n['remote \"store\"']\n    url = {tmp_path_factory.mktemp('remote')}\n"
        )
    (project / "conf/study/small.yaml").write_text(STUDY)
    (project / "conf/gallery.yaml").write_text(json.dumps(GALLERY))
    (project / "params.yaml").write_text("budget: smoke\nexecutor: pool\nstudies: [small]\n")
    run(project, "git", "init")
    # `batch` comes first, and leaves the later stages nothing to compute.
    said = re.findall(r"stage '(batch|sample)|(computed .*)", run(project, "dvc", "repro"))
    assert list(map("".join, said)) == ["batch", "computed 1 of 1 cells", "sample"]
    assert list((project / "outputs/.work/prepared").iterdir()) == []
    run(project, "sh", "-c", "git add --all && git commit --message Results && dvc push")
    return project


@pytest.fixture
def clone(origin, tmp_path):
    run(tmp_path, "git", "clone", origin, "clone")
    return tmp_path / "clone"


def test_the_results_describe_the_listed_studies_alone(origin):
    assert (origin / "paper_figures/small/small.pdf").read_bytes().startswith(b"%PDF")
    gallery = (origin / "paper_figures/README.md").read_text()
    assert re.findall("(?m)^##.*", gallery) == ["## Findings", "### What it shows", "## small"]
    assert (
        gallery.index("small/small.png") < gallery.index("## small") < gallery.index("small/small_traces.png")
    )
    assert gallery.count("small/small.png") == 1
    rows = len(pd.read_csv(origin / "outputs/small/small.csv").algorithm.dropna())
    assert json.loads((origin / "outputs/metrics.json").read_text()) == {"rows": rows}
    record = yaml.safe_load((origin / "outputs/small/small_config.yaml").read_text())
    assert (record["format"], list(record["algorithm"])) == (1, ["ula"])
    assert "Running stage" not in run(origin, "dvc", "repro")


def test_force_computes_every_cell_again_and_gives_the_same_bytes(origin):
    (notes := origin / "outputs/small/notes.txt").write_text("mine")
    assert "computed 1 of 1 cells" in run(origin, "dvc", "repro", "--force", "sample@small")
    for stage in ("analyze", "figures"):
        run(origin, sys.executable, "scripts/stage.py", stage, "small")
    assert notes.read_text() == "mine"
    notes.unlink()
    assert run(origin, "git", "status", "--short") == ""


def test_an_experiment_in_a_copy_computes_what_it_records_and_reuses_pulled_cells(clone):
    run(clone, "dvc", "pull")
    (clone / "conf/algorithm/mine.yaml").write_text("label: =50% $x_1\ntaming: g / hypot(1, h * norm(g))\n")
    run(clone, "git", "add", "conf")
    change = "conf/study/small.yaml:algorithms=[ula,mine]"
    assert "computed 1 of 2 cells" in run(
        clone, "dvc", "exp", "run", "--temp", "analyze@small", "-n", "two", "-S", change
    )
    experiment = run(clone, "git", "for-each-ref", "--format=%(refname)", "refs/exps/*/*/two").strip()
    assert ",mine," in run(clone, "git", "show", f"{experiment}:outputs/small/small.csv")
    assert ",mine," not in (clone / "outputs/small/small.csv").read_text()
    assert "algorithms" in run(clone, "dvc", "params", "diff", "HEAD", "two")


def test_an_edit_to_a_figure_reruns_that_stage_alone(clone):
    run(clone, "dvc", "pull")
    with (clone / "src/langevin_bench/plotting/style.py").open("a") as style:
        style.write("# An edit\n")
    assert re.findall(r"Running stage '(\w+)@small'", run(clone, "dvc", "repro", "figures@small")) == [
        "figures"
    ]


def test_a_change_is_noticed_in_data_outside_the_project_and_in_the_environment(clone, tmp_path):
    (data := tmp_path / "table.csv").write_text("a,y\n1,2\n2,1\n4,3\n3,5\n")
    (clone / "conf/mine.py").write_text("import os\nu = lambda x: float(os.environ['SCALE']) * x @ x")
    (clone / "conf/target/mine.yaml").write_text("dim: 1\nsmooth: {function: mine.u}")
    fitted = {"name": "regression", "data": str(data), "response": "y", "penalty": {"weight": 1}}
    study = {"defaults": ["evidence", "_self_"], "targets": ["mine", fitted]}
    (clone / "conf/study/small.yaml").write_text(json.dumps(study))

    def planned(scale):
        log = run(clone, "dvc", "repro", "plan", SCALE=scale)
        plan = json.loads((clone / "outputs/.work/plans/small/sample.json").read_text())
        return set(plan["cells"]), "Running stage 'plan'" in log

    first, _ = planned("1")
    assert planned("1") == (first, False)
    second, _ = planned("2")
    data.write_text("a,y\n1,2\n2,1\n4,3\n3,9\n")
    third, _ = planned("2")
    assert [len(cells) for cells in (first, first & second, second & third, first & third)] == [2, 1, 1, 0]


@pytest.mark.parametrize("stage", ["analyze", "figures"])
def test_a_stage_depends_on_every_module_that_it_loads(origin, stage):
    log = run(origin, sys.executable, "-v", "scripts/stage.py", stage, "small")
    loaded = {line.split("'")[1] for line in log.splitlines() if line.startswith("import 'langevin_bench")}
    code = json.loads((origin / f"outputs/.work/plans/small/{stage}.json").read_text())["code"]
    planned = {".".join(Path(file).with_suffix("").parts[1:]).removesuffix(".__init__") for file in code}
    assert "langevin_bench.studies.kinds" in loaded
    assert {module for module in loaded - planned if not module.startswith("langevin_bench.cli")} == set()


def test_each_plot_of_a_sweep_has_that_sweeps_axis():
    plots = [
        plot for plot in yaml.safe_load((ROOT / "dvc.yaml").read_text())["plots"] if isinstance(plot, dict)
    ]
    drawn = {}
    for path in ROOT.glob("conf/study/*.yaml"):
        if (study := yaml.safe_load(path.read_text()))["kind"] == "sweep":
            parts = {"": study} | {f"_{name}": part for name, part in study.get("parts", {}).items()}
            drawn |= {f"outputs/{path.stem}/{path.stem}{name}.csv": part for name, part in parts.items()}
    for (table, plot), *_ in map(dict.items, plots):
        assert "leaderboard" in table or (plot["x"], plot["y"]) == (drawn[table]["plot"]["x"], "value")


def test_every_study_is_in_the_pipeline():
    listed = yaml.safe_load((ROOT / "params.yaml").read_text())["studies"]
    assert sorted(listed) == sorted(path.stem for path in ROOT.glob("conf/study/*.yaml"))
