"""Every command reports a Gamma(3, 2) variable as itself: mean 3 / 2, and variance 3 / 4."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray
from scipy import special

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.io.tables import from_csv

pytestmark = pytest.mark.usefixtures("draft_figures")

GAMMA = ["target=rate", "--config-dir", "conf"]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("langevin_bench.cli.drawers.Drawers.figure_files", lambda *_: {})
    Path("conf/target").mkdir(parents=True)
    Path("conf/target/rate.yaml").write_text("variables: {s: {lower: 0}}\nsmooth: 2 * s - 2 * log(s)")


def table(name):
    return from_csv(Path(f"results/{name}.csv").read_bytes())


def assert_gamma(row):
    assert row.coordinate == "s"
    assert abs(row["mean"] - 1.5) < 4 * row.mean_stderr < 0.2
    assert abs(row.reference_mean - 1.5) < 4 * row.reference_mean_stderr < 0.1
    assert row.lower > 0


def test_run_saves_what_score_reads():
    assert not main(["run", *GAMMA, "algorithm=mala", "step_sizes=0.2", "start=2", "save_draws=true"])
    assert_gamma(table("run_coordinates").iloc[0])
    assert table("run_traces").x.min() > 0 < table("run_marginals").left.min()
    saved = xarray.load_dataset("results/run_draws.nc", group="posterior")
    assert float(saved.s.mean()) == pytest.approx(table("run_coordinates")["mean"].item())
    assert not main(["score", "results/run_draws.nc", *GAMMA])
    pd.testing.assert_frame_equal(table("score")[["w1", "verdict"]], table("run")[["w1", "verdict"]])
    assert table("run").verdict.item() == "ok"


@pytest.mark.parametrize(("shape", "verdict"), [(3, "ok"), (2, "biased")])
def test_score_sees_a_forgotten_jacobian_and_measures_it_in_named_units(shape, verdict):
    pd.DataFrame({"s": np.random.default_rng(0).gamma(shape, 0.5, 8000)}).to_csv("s.csv", index=False)
    assert not main(["score", "s.csv", *GAMMA])
    summary = table("score").iloc[0]
    assert summary.verdict == verdict
    assert table("score_diagnosis").finding.str.contains("mean of s is off by -0.[56]").any() == (shape == 2)
    assert summary.w1 == pytest.approx((3 - shape) / 2, abs=4 * summary.w1_floor)


def test_anneal_reports_named_samples():
    sizes = ["levels=16", "moves=4", "particles=2048", "step_sizes=0.2", "save_samples=true"]
    assert not main(["anneal", *GAMMA, *sizes])
    assert_gamma(table("anneal_coordinates").iloc[0])
    assert table("anneal_samples").value.min() > 0


def test_the_library_is_on_the_named_scale_or_says_that_it_is_not():
    target, mala = lb.load_target("rate", "conf"), lb.load_algorithm("mala")
    truth = lb.reference(target, 20_000)
    assert abs(truth.mean.item() - 1.5) < 4 * truth.mean_stderr.item() < 0.03
    assert truth.log_z.value == pytest.approx(math.log(2 / 8))
    logs = lb.reference(target.unconstrained())
    assert logs.mean.item() == pytest.approx(special.digamma(3) - math.log(2))

    run = lb.sample(target, mala, step_sizes=0.2, steps=200, burn_in=100, thin=50, start=7, checkpoints=[0])
    np.testing.assert_allclose(run.snapshots, 7)
    assert abs(run.mean.mean() - 1.5) < 4 * math.sqrt(0.75 / 256)
    with pytest.raises(lb.InputError, match="The start has s outside its bounds"):
        lb.sample(target, mala, step_sizes=0.2, start=-1)
    with pytest.raises(lb.UnsupportedError, match=r"sampling scale \(log\(s\)\)"):
        lb.exact_law(target, mala, 0.2)

    asked = [{"mean_of": "s"}, {"mean_of": "x[0]**2"}, "w2"]
    found = lb.measure(asked, "rate", "mala", {"h": 0.2}, config_dir="conf", cache=False)
    np.testing.assert_allclose(found.value[:2], [1.5, 3], rtol=1e-6)
    assert found.note.str.contains(r"sampling scale \(log\(s\)\)").tolist() == [False, False, True]


def test_a_study_of_densities_is_in_named_units():
    sizes = {"targets": ["rate"], "algorithms": ["mala"], "step_size": 0.2, "trace_start": 2}
    tables = lb.study("densities", "conf", budget="smoke", cache=False, **sizes).tables
    bins = tables["densities"]
    expected = np.diff(special.gammainc(3, 2 * bins[["left", "right"]].to_numpy()))[:, 0]
    np.testing.assert_allclose(bins.true_density * (bins.right - bins.left), expected, atol=1e-6)
    assert set(bins.target_label) == {"rate"}
    assert tables["densities_traces"].x.min() > 0


@pytest.mark.parametrize("reference", ["", "reference: {mean: [0, 1.5, 0], sd: [1, 0.866, 1]}"])
@pytest.mark.parametrize(("shape", "verdict"), [(3, "ok"), (2, "biased")])
def test_score_takes_some_of_the_variables_and_says_so(reference, shape, verdict):
    model = "variables: {a: {}, s: {lower: 0}, b: {}}\nsmooth: 2 * s - 2 * log(s) + (a**2 + b**2) / 2\n"
    Path("conf/target/rate.yaml").write_text(model + reference)
    rng = np.random.default_rng(0)
    pd.DataFrame({"b": rng.normal(size=4000), "s": rng.gamma(shape, 0.5, 4000)}).to_csv("s.csv", index=False)
    assert not main(["score", "s.csv", *GAMMA])
    assert table("score")[["scored_only", "verdict"]].to_numpy().tolist() == [["s b", verdict]]
    assert table("score_coordinates").reference_mean.tolist() == pytest.approx([1.5, 0], abs=0.02)
    assert (
        "covers only s, b, as s.csv has no draws of the variable 'a'" in table("score_diagnosis").finding[0]
    )
