import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.integrate import quad

from langevin_bench.cli import main
from langevin_bench.io.tables import from_csv

pytestmark = pytest.mark.usefixtures("draft_figures")

WELL = "target=double_well_l1 particles=1024"


def anneal(words, out, *more):
    return main(["anneal", *words.split(), *map(str, more), "--out", str(out)])


def table(out, name="anneal"):
    return from_csv((out / f"{name}.csv").read_bytes())


def test_a_sweep_finds_log_z_and_writes_its_files(tmp_path, capsys):
    assert anneal(f"{WELL} algorithm=mala,psgla levels=8,16 moves=2 save_samples=true", tmp_path) == 0
    runs = table(tmp_path)
    truth = math.log(2 * quad(lambda x: math.exp(-((x * x - 1) ** 2) / 2 - 0.8 * x), 0, 9)[0])
    assert list(runs.levels) == [8, 16]
    assert (abs(runs.log_z - truth) < 4 * runs.log_z_stderr).all()
    assert (runs.verdict == "ok").all()
    assert len(table(tmp_path, "anneal_levels")) == 24
    assert table(tmp_path, "anneal_distances").floor.notna().all()
    assert list(table(tmp_path, "anneal_skipped").algorithm) == ["psgla"]
    weights = np.exp(
        table(tmp_path, "anneal_samples").groupby("label", sort=False).log_weight.agg(list)[runs.label[0]]
    )
    assert math.log(weights.mean()) == pytest.approx(runs.log_z[0], abs=1e-8)
    assert yaml.safe_load((tmp_path / "anneal_config.yaml").read_text())["settings"]["levels"] == [8, 16]
    for figure in ("runs", "log_z"):
        assert (tmp_path / f"anneal_{figure}.png").read_bytes().startswith(b"\x89PNG")
    assert "sandwich" in capsys.readouterr().out


def test_a_missed_mode_is_flagged_by_default(tmp_path, capsys, no_figures):
    (tmp_path / "target").mkdir()
    (tmp_path / "target" / "far.yaml").write_text(
        "dim: 1\nsmooth: -sum(logaddexp(-8 * x**2, -8 * (x - 9)**2))\n"
    )
    words, out = "target=far particles=1024 levels=32 moves=2", tmp_path / "out"
    assert anneal(words, out, "--config-dir", tmp_path) == 0
    assert "missed_mass" in list(table(out, "anneal_flags").flag)
    assert "a mode or a tail was missed" in capsys.readouterr().out
    assert anneal(f"{words} reference=false", out, "--config-dir", tmp_path) == 0
    assert list(table(out).verdict) == ["unchecked"]
    assert not (out / "anneal_flags.csv").exists()


def test_a_table_gets_its_evidence_and_a_reverse_run_from_gibbs(tmp_path, capsys, no_figures):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 3))
    frame = pd.DataFrame(x, columns=list("abc")).assign(y=10 * x[:, 0] + rng.normal(size=40))
    frame.to_csv(tmp_path / "table.csv", index=False)
    words = "target=regression target.response=y target.penalty.weight=2 particles=1024 levels=128 moves=2"
    assert anneal(words, tmp_path, "--data", tmp_path / "table.csv") == 0
    (run,) = table(tmp_path).itertuples()
    assert run.sandwich_lower < run.log_z < run.sandwich_upper
    assert f"{run.log_evidence:.2f}"[:-1] in capsys.readouterr().out
    slopes = table(tmp_path, "anneal_coefficients").set_index("coordinate")
    assert slopes["mean"]["a"] == pytest.approx(10, abs=4 * slopes.sd["a"])
    assert (slopes.mean_error_in_sd.abs() < 4 * slopes.mean_error_stderr).all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("level=3", "levels"),
        ("annealing=lineer", "linear"),
        ("annealing=power annealing.aa=2", "aa"),
        ("levels=0", "levels"),
        ("levels=[]", "at least one"),
        ("resample=2", "resample"),
        ("weights=none", "backward"),
        ("algorithm=psgla", "density"),
        ("start=3", "starts from a law"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tmp_path, capsys, words, message):
    assert anneal(f"target=double_well_l1 {words}", tmp_path / "out") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_typo_is_refused_before_jax_is_imported():
    code = "import sys; from langevin_bench.cli import main; "
    code += "assert main(['anneal', 'target=funnel', 'level=3']) == 2; assert 'jax' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
