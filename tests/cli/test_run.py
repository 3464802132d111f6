import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from langevin_bench.cli import main
from langevin_bench.cli.findings import _coefficient_cells
from langevin_bench.cli.overrides import parse_settings, single_values, take_configs
from langevin_bench.config.compose import compose
from langevin_bench.diagnosis import run_length
from langevin_bench.diagnosis.run import RunSweep
from langevin_bench.diagnosis.settings import RunSettings
from langevin_bench.io.tables import from_csv

pytestmark = pytest.mark.usefixtures("draft_figures")

NORMAL = "target=gaussian target.dim=1"


def run(words, out, *more):
    return main(["run", *words.split(), *map(str, more), "--out", str(out)])


def table(out, name="run"):
    return from_csv((out / f"{name}.csv").read_bytes())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_sweep_writes_its_tables_figures_and_plain_text(tmp_path, capsys):
    assert run("target=double_well_l1 algorithm=ula,tamed_sgula step_sizes=[0.01,0.05]", tmp_path) == 0
    summary = table(tmp_path)
    assert list(zip(summary.algorithm, summary.step_size, strict=True)) == [
        (algorithm, h) for algorithm in ("ula", "tamed_sgula") for h in (0.01, 0.05)
    ]
    assert (summary.ess >= 10_000).all()
    assert (summary.oracle_calls == summary.steps * summary.chains).all()
    assert summary.steps[0] > 2 * summary.steps[1]
    assert table(tmp_path, "run_distances")[["sd", "floor"]].notna().all(axis=None)
    for figure in ("marginals", "traces", "autocorrelation", "intervals"):
        assert (tmp_path / f"run_{figure}.png").read_bytes().startswith(b"\x89PNG")
    printed = capsys.readouterr()
    assert "\x1b" not in printed.out
    assert printed.err == ""


def test_ula_has_its_known_bias_and_the_diagnosis_sees_it(tmp_path, capsys, no_figures):
    run(f"{NORMAL} algorithm=ula,mala,tsula_smooth step_sizes=0.5 steps=4000", tmp_path)
    assert list(table(tmp_path).verdict) == ["biased", "ok", "control"]
    ula, mala, _ = table(tmp_path, "run_coordinates").itertuples()
    assert abs(ula.sd_ratio - (4 / 3) ** 0.5) < 4 * ula.sd_ratio_stderr < 0.03
    assert abs(mala.sd_ratio - 1) < 4 * mala.sd_ratio_stderr < 0.03
    assert "lower the step" in capsys.readouterr().out


def test_the_resolved_config_repeats_a_run_of_chosen_step_and_length(tmp_path, capsys, no_figures):
    run(f"{NORMAL} algorithm=ula", tmp_path / "chosen")
    assert "A stable step is not an accurate one" in capsys.readouterr().out
    (case,) = yaml.safe_load((tmp_path / "chosen/run_config.yaml").read_text())["settings"]["cases"]
    assert (1 - case["step_size"] / 2) ** -0.5 < 1.01
    given = "step_sizes={step_size} steps={steps} burn_in={burn_in} thin={thin}".format(**case)
    run(f"{NORMAL} algorithm=ula {given}", tmp_path / "given")
    pd.testing.assert_frame_equal(
        *(table(tmp_path / name, "run_coordinates") for name in ("chosen", "given"))
    )


def test_failed_chains_are_listed_and_a_pair_that_cannot_run_is_skipped(tmp_path, capsys):
    words = "target=quartic,box_gaussian algorithm=ula,mala step_sizes=0.1 steps=400 seeds=[5] chains=4"
    start = "start=[[0],[0],[10],[0]] checkpoints=[1,400]"
    assert run(f"{words} {start} target.dim=1", tmp_path) == 0
    failed = table(tmp_path, "run_failed_chains")
    assert failed[["algorithm", "seed", "chain", "status"]].to_numpy().tolist() == [
        ["ula", 5, 2, "diverged"],
        ["mala", 5, 2, "stuck"],
    ]
    assert failed.diverged_at[0] == 3  # Without noise: 10, -91, 7.5e4, -4.3e13.
    assert list(table(tmp_path).verdict) == ["failed", "failed"]
    assert (table(tmp_path, "run_distances").query("algorithm == 'ula'").diverged_share == 0.25).all()
    assert list(table(tmp_path, "run_checkpoints").diverged_share) == [0, 0.25, 0, 0]
    assert len(table(tmp_path, "run_skipped")) == 2
    assert "Skipped: ula cannot sample box_gaussian" in capsys.readouterr().out


def test_a_run_in_which_every_chain_diverges_reports_no_number(tmp_path):
    assert run(f"{NORMAL} algorithm=ula step_sizes=5 steps=4000", tmp_path) == 0
    (summary,) = table(tmp_path).itertuples()
    assert (summary.diverged_share, summary.verdict) == (1, "failed")
    assert np.isnan([summary.w1, summary.ess, summary.rhat]).all()


def test_the_cap_is_stated(tmp_path, capsys, monkeypatch, no_figures):
    monkeypatch.setattr(run_length, "_MOST_CALLS", 8000)
    run(f"{NORMAL} algorithm=ula step_sizes=1e-4", tmp_path)
    (summary,) = table(tmp_path).itertuples()
    assert (summary.hit_cap, summary.verdict) == (True, "unmixed")
    assert "cap of 8,000 steps" in capsys.readouterr().out


def test_without_a_reference_no_distance_is_reported(tmp_path, capsys, no_figures):
    assert run(f"{NORMAL} algorithm=ula step_sizes=0.5 steps=4000 reference=false", tmp_path) == 0
    assert "Its bias is not measured" in capsys.readouterr().out
    assert list(table(tmp_path).verdict) == ["unchecked"]
    assert "w1" not in table(tmp_path)
    assert not (tmp_path / "run_distances.csv").exists()


@pytest.mark.parametrize("penalty", ["{weight:7}", "{weight:1e7}", "{kind:box,lower:0}"])
def test_the_default_answer_on_diabetes_matches_gibbs(penalty, tmp_path, no_figures):
    run(f"target=diabetes_lasso target.penalty={penalty}", tmp_path)
    (summary,) = table(tmp_path).itertuples()
    assert (summary.metropolis, summary.hit_cap, summary.verdict) == (True, False, "ok")
    assert summary.oracle_calls + summary.pilot_oracle_calls < 2e6
    coordinates = table(tmp_path, "run_coordinates")
    assert (coordinates.mean_error_in_sd.abs() < 4 * coordinates.mean_error_stderr).all()
    assert ((coordinates.sd_ratio - 1).abs() < 4 * coordinates.sd_ratio_stderr).all()
    assert coordinates.mean_error_stderr.max() < 0.02


def test_nearly_collinear_columns_give_least_squares(tmp_path, capsys, no_figures):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(442, 2)) @ rng.normal(size=(2, 10)) + 1e-5 * rng.normal(size=(442, 10))) * 50
    y = x[:, 0] + rng.normal(size=442)
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    words = "target=regression target.response=y target.penalty.weight=0 reference=false"
    run(words, tmp_path / "results", "--data", tmp_path / "table.csv")

    inverse = np.linalg.pinv(design := x - x.mean(axis=0))
    noise = np.linalg.norm(y - y.mean() - design @ inverse @ y) / np.sqrt(442 - 11)
    found = table(tmp_path / "results", "run_coefficients")
    assert (found.ess > 10_000).all()
    assert (np.abs(found["mean"] - inverse @ y) < 4 * found.mean_stderr).all()
    sd_errors = found.sd / (noise * np.linalg.norm(inverse, axis=1)) - 1
    assert (np.abs(sd_errors) < 4 / np.sqrt(2 * found.tail_ess)).all()
    assert "Preconditioned HMC" in capsys.readouterr().out


def test_a_narrow_interval_is_printed_with_the_digits_that_show_it():
    row = SimpleNamespace(coordinate="a", mean=0.37135062, sd=1.4e-5, lower=0.3713141, upper=0.3713639)
    row.ess, row.rhat = 1e4, 1.0
    assert _coefficient_cells(row)[1:5] == ("0.3713506", 1.4e-5, "0.3713141", "0.3713639")


def test_a_badly_scaled_target_is_preconditioned_and_its_config_repeats_that(tmp_path, capsys, no_figures):
    target = "target=gaussian target.dim=2 target.condition=1e8"
    run(target, tmp_path / "chosen")
    assert "A warm-up of" in capsys.readouterr().out
    (summary,) = table(tmp_path / "chosen").itertuples()
    assert (summary.precondition, summary.verdict) == (True, "ok")
    assert summary.pilot_oracle_calls < summary.oracle_calls
    (case,) = yaml.safe_load((tmp_path / "chosen/run_config.yaml").read_text())["settings"]["cases"]
    given = " ".join(
        f"{key}={case[key]}" for key in ("algorithm", "precondition", "steps", "burn_in", "thin")
    )
    run(f"{target} {given} step_sizes={case['step_size']}", tmp_path / "given")
    pd.testing.assert_frame_equal(
        *(table(tmp_path / name, "run_coordinates") for name in ("chosen", "given"))
    )


def test_only_stages_that_were_not_given_are_lengthened_and_all_are_counted(tmp_path, capsys, no_figures):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/kinks.yaml").write_text("dim: 200\nsmooth: sum(abs(x))")
    words = "target=kinks algorithm=hmc precondition=true steps=200 reference=false"
    stages = []
    for given in ("", "algorithm.stages=10"):
        run(f"{words} {given}", tmp_path / "results", "--config-dir", tmp_path)
        stages.append((table(tmp_path / "results").oracle_calls[0] / 32 - 1) / 200)
    assert stages[0] > stages[1] == 10
    assert f"{stages[0]:g} stages" in capsys.readouterr().out


def test_chains_that_stick_at_a_tuned_step_are_not_told_to_lower_it(tmp_path, capsys, no_figures):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/steep.yaml").write_text("dim: 1\nsmooth: sum(x**4)")
    start = "[" + ",".join(["[0]", "[30]", *["[0]"] * 62]) + "]"  # The pilots take every other one.
    words = f"target=steep algorithm=mala seeds=0 chains=64 start={start} reference=false"
    run(words, tmp_path / "results", "--config-dir", tmp_path)
    advice = capsys.readouterr().out
    assert "1 of 64 chains are stuck" in advice
    assert "precondition=true" in advice
    assert "Lower the step" not in advice


def test_the_warm_up_does_not_hide_a_mode_that_one_chain_found(tmp_path, monkeypatch, no_figures):
    monkeypatch.setattr(run_length, "_MOST_CALLS", 2000)
    (tmp_path / "target").mkdir()
    (tmp_path / "target/wells.yaml").write_text("dim: 1\nsmooth: sum((abs(x) - 30)**2)")
    start = [[30], [-30]] + [[30]] * 62
    words = f"target=wells seeds=0 chains=64 start={start}".replace(", ", ",")
    run(f"{words} reference=false", tmp_path / "results", "--config-dir", tmp_path)
    (summary,) = table(tmp_path / "results").itertuples()
    assert (summary.precondition, summary.verdict) == (True, "unmixed")
    assert "langevin-bench anneal" in " ".join(table(tmp_path / "results", "run_diagnosis").finding)


def test_too_few_kept_draws_are_not_taken_for_separate_modes(tmp_path, no_figures):
    run("target=double_well algorithm=ula step_sizes=1e-4 steps=4000 thin=375 reference=false", tmp_path)
    advice = " ".join(table(tmp_path, "run_diagnosis").finding)
    assert "Lower `thin`" in advice
    assert "anneal" not in advice


def test_float32_is_refused_where_it_rounds_u_too_coarsely_for_metropolis(tmp_path, capsys, no_figures):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/lifted.yaml").write_text("dim: 1\nparams: {lift: 0}\nsmooth: sum(x**2) / 2 + lift")
    words = "target=lifted algorithm=random_walk step_sizes=1 steps=4000 dtype=float32 reference=false"
    assert run(f"{words} target.lift=1e8", tmp_path / "results", "--config-dir", tmp_path) == 2
    assert "multiples of 8" in capsys.readouterr().err
    assert run(f"{words} target.lift=4e6", tmp_path / "results", "--config-dir", tmp_path) == 0
    (x,) = table(tmp_path / "results", "run_coordinates").itertuples()
    assert abs(x.sd - 1) < 4 / np.sqrt(2 * x.ess)


@pytest.mark.parametrize("word", ["algorithm=hmc", "step_sizes=1e-4", "checkpoints=3", "precondition=false"])
def test_what_the_user_names_runs_on_the_target_as_written(word):
    given = parse_settings([word])
    algorithms = take_configs(given, "algorithm", None)
    settings = RunSettings(**single_values(given, ["step_sizes"]))
    (pair,) = RunSweep.of([compose("target", "diabetes_lasso")], algorithms, settings).pairs
    assert not pair.settings.precondition


def test_a_users_table_gives_least_squares_in_its_own_units_and_names(tmp_path, capsys, monkeypatch):
    names = ["$a$ & $_b$", "=SUM(A1)", "[b]x[/b]", "NA", "Größe"]
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 5)) * [1, 1e3, 1e-4, 5, 2] + 7
    y = x @ [2, 1e-3, 3e4, 0, -1] + rng.normal(size=60)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(x, columns=names).assign(**{"2020": y}).to_csv(
        "é [1].csv", sep=";", decimal=",", index=False
    )
    words = "target=regression target.response=2020 target.penalty.weight=0"
    assert run(words, "results", "--data", "é [1].csv") == 0

    design = np.column_stack([x, np.ones(60)])
    fit, (squares,), *_ = np.linalg.lstsq(design, y)
    sd = np.sqrt(squares / 54 * np.diag(np.linalg.inv(design.T @ design)))
    found = table(tmp_path / "results", "run_coefficients")
    assert list(found.coordinate) == names
    assert (np.abs(found["mean"] - fit[:5]) < 4 * found.mean_stderr).all()
    assert (np.abs(found.sd / sd[:5] - 1) < 4 * found.sd_ratio_stderr).all()
    printed = capsys.readouterr().out
    assert all(name in printed for name in names)
    assert "held fixed" in printed
    for name, column in (("run_traces", "x"), ("run_marginals", "left")):
        middles = table(tmp_path / "results", name).groupby("coordinate")[column].median()[names]
        assert (np.abs(middles - fit[:5]) < sd[:5]).all()


@pytest.mark.parametrize(
    ("word", "values"),
    [
        ("target.response=007", ["007"]),
        ("target.response=Größe [m]", ["Größe [m]"]),
        ("target.response=[b]", ["[b]"]),
        ("target.response=a,null", ["a", "null"]),
        ("target.response='a, b'", ["a, b"]),
        ("target.ignore=[Größe, 1.50]", [["Größe", "1.50"]]),
        ("target.ignore=[]", [[]]),
    ],
)
def test_column_names_in_settings_stay_text(word, values):
    assert list(parse_settings([word]).values()) == [values]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Name a target"),
        ("double_well", "KEY=VALUE"),
        ("traget=quartic", "Did you mean 'target'"),
        ("target=quartic,quartik", "Did you mean 'quartic'"),
        ("target=quartic algorithm=ula,malla", "Did you mean 'mala'"),
        ("target=quartic step_size=0.1", "Did you mean 'step_sizes'"),
        ("target=quartic target.dimm=2", "Did you mean 'dim'"),
        ("target=quartic step_sizes=[0.1,0]", "above 0"),
        ("target=quartic step_sizes=nan", "finite"),
        ("target=quartic chains=many", "whole number"),
        ("target=quartic chains=2,4", "cannot be swept"),
        ("target=quartic seeds=[1,1]", "different seeds"),
        ("target=quartic dtype=float16", "float32"),
        ("target=quartic steps=10 burn_in=10", "burn-in"),
        ("target=quartic steps=100 thin=50", "Raise `steps`"),
        ("target=quartic start=[1,2,3]", "shape"),
        ("target=quartic checkpoints=[a]", "checkpoints"),
        ("target=quartic algorithm=ula algorithm.taming=g/(1+", "taming"),
        ("target=quartic target.dim=100000 chains=1e7", "GB"),
        ("target=box_gaussian algorithm=ula", "no subgradient"),
        ("target=quartic algorithm=mala precondition=true", "only HMC"),
        ("target=circle_wells precondition=true", "periodic"),
        ("target=quartic precondition=true checkpoints=3", "Leave out one"),
        ("target=stack_loss start=[1,2]", "shape"),
        (f"target=quartic --data {__file__}", "takes no --data"),
        ("target=regression --data absent.csv", "no data file"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, cause, tmp_path, capsys, monkeypatch):
    monkeypatch.delattr("langevin_bench.sampling.chains.Batch.run")
    monkeypatch.delattr("langevin_bench.diagnosis.comparison.shared_reference")
    assert run(words, tmp_path / "results") == 2
    message = capsys.readouterr().err
    assert cause in message
    assert len(message.splitlines()) <= 4
    assert not (tmp_path / "results").exists()


def test_a_folder_keeps_earlier_results_and_the_users_files(tmp_path, no_figures):
    words = f"{NORMAL} algorithm=ula steps=4000 step_sizes="
    run(f"{words}5", tmp_path)
    run(f"{words}0.5", tmp_path)
    assert not (tmp_path / "run_failed_chains.csv").exists()
    (tmp_path / "run_traces.csv").write_text("mine")
    before = contents(tmp_path)
    assert [run(f"{words}0", tmp_path), run(f"{words}0.1", tmp_path)] == [2, 2]
    assert contents(tmp_path) == before


def test_a_misspelt_key_is_refused_without_importing_jax():
    code = "import sys; from langevin_bench.cli import main; print(main(sys.argv[1:]), 'jax' in sys.modules)"
    words = ["run", "target=quartic", "algorithm=ula", "stepz=1"]
    assert subprocess.run([sys.executable, "-c", code, *words], capture_output=True).stdout.split() == [
        b"2",
        b"False",
    ]


@pytest.mark.parametrize(("target", "offered"), [("gaussian", True), ("box_gaussian", False)])
def test_advice_names_only_algorithms_that_can_run(tmp_path, monkeypatch, no_figures, target, offered):
    monkeypatch.setattr(run_length, "_MOST_CALLS", 2000)
    words = f"target={target} target.dim=2 target.condition=1e6 algorithm=prox_mala reference=false"
    run(f"{words} step_sizes=1e-6,1e3 start=0.001", tmp_path)
    assert list(table(tmp_path).verdict) == ["unmixed", "failed"]
    advice = " ".join(table(tmp_path, "run_diagnosis").finding)
    assert "anneal" not in advice  # A convex target has one mode.
    assert ("algorithm=tamed_mala" in advice) == offered
    assert "algorithm=hmc precondition=true" in advice


@pytest.mark.parametrize(
    ("words", "curvature", "h"),
    [("target=valley", 100, 0.015), ("target=diabetes_lasso", 442 * 4.024 / 0.7**2, 0.0002)],
)
def test_a_bias_across_a_narrow_valley_is_seen(words, curvature, h, tmp_path, capsys, no_figures):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/valley.yaml").write_text("dim: 10\nsmooth: sum(x**2) / 2 + 4.95 * sum(x)**2")
    run(f"{words} algorithm=ula step_sizes={h}", tmp_path / "results", "--config-dir", tmp_path)
    assert list(table(tmp_path / "results").verdict) == ["biased"]
    excess = re.search(r"the sd of principal axis 10 \(.*?\) is off by (\S+)%", capsys.readouterr().out)[1]
    assert 1 + float(excess) / 100 == pytest.approx((1 - h * curvature / 2) ** -0.5, rel=0.05)


def test_nothing_reported_of_an_angle_depends_on_the_cut(tmp_path, no_figures):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/angle.yaml").write_text("dim: 1\nperiod: 2 * pi\nsmooth: -20 * sum(cos(x - 3.14))")
    words = ["target=angle", "--config-dir", str(tmp_path), "--out", str(out := tmp_path / "results")]
    assert main(["run", "algorithm=mala", "save_draws=true", *words]) == 0
    assert main(["score", str(out / "run_draws.nc"), *words]) == 0
    assert main(["anneal", "levels=16", "moves=2", *words]) == 0
    for command in ("run", "score", "anneal"):
        (x,) = table(out, f"{command}_coordinates").itertuples()
        assert abs(x.mean - 3.14) < 4 * x.mean_stderr < 0.04
        assert (x.sd, x.upper - x.lower) == pytest.approx((0.2265, 0.889), rel=0.06)
        assert table(out, f"{command}_marginals").left.between(2, 4.3).all()
        assert table(out, command).verdict[0] == "ok"
    assert table(out, "run_traces").x.between(2, 4.3).all()
    assert table(out).w1[0] < 0.02
