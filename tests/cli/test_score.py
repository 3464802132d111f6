from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.diagnosis.assessment import assess
from langevin_bench.diagnosis.comparison import ReferenceComparison
from langevin_bench.io.draws import Draws
from langevin_bench.io.tables import from_csv
from langevin_bench.references.record import Certificate

pytestmark = pytest.mark.usefixtures("draft_figures")

NORMAL = ["target=gaussian", "target.dim=1"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name):
    return from_csv(Path(f"results/{name}.csv").read_bytes())


def autoregression(correlation, shape):
    noise = np.random.default_rng(0).normal(size=(shape[0], shape[1] + 500))
    return lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], noise)[:, 500:, None]


def assessed(comparison, draws, **facts):
    return assess(comparison, draws, {}, "draws", facts, [], plotted=1)


def test_a_csv_of_exact_draws_is_at_the_floor(tmp_path):
    np.savetxt("samples.csv", lb.reference(lb.load_target("double_well"), 4000, seed=1).draws)
    assert main(["score", "samples.csv", "target=double_well", "--out", "results"]) == 0
    assert table("score").verdict[0] == "ok"
    assert table("score_distances").at_floor.all()
    assert (tmp_path / "results/score_marginals.png").exists()


def test_the_floor_allows_for_autocorrelation(no_figures):
    floors = {}
    for correlation in (0, 0.9):
        np.save("draws.npy", autoregression(correlation, (4, 4000)))
        main(["score", "draws.npy", *NORMAL])
        assert table("score").verdict[0] == "ok"
        floors[correlation] = table("score_distances").set_index("metric").loc["mean_error"]
    # The floor is the mean of |N(0, 1 / ESS)| over 48 replicates, whose relative error is 0.11.
    for correlation, row in floors.items():
        ess = 16_000 * (1 - correlation) / (1 + correlation)
        assert row.floor == pytest.approx((2 / np.pi / ess) ** 0.5, rel=0.4)


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda x: 1.1 * x, "biased"),
        (lambda x: x + np.arange(4)[:, None, None], "unmixed"),
        (lambda x: x * (np.arange(4) > 0)[:, None, None], "failed"),
    ],
)
def test_faulty_draws_get_their_verdict(change, verdict, no_figures):
    np.save("draws.npy", change(autoregression(0, (4, 4000))))
    main(["score", "draws.npy", *NORMAL])
    assert table("score").verdict[0] == verdict


def test_exact_draws_of_the_funnel_are_ok_unless_the_reference_is_uncertified(monkeypatch):
    target = lb.load_target("funnel")
    comparison = ReferenceComparison.of(target)
    samples = lb.reference(target, 160_000, seed=1).draws.reshape(40, 4, 1000, -1)
    assert not any(comparison.test(chains, np.ones(1)).differences for chains in samples)
    assert assessed(comparison, Draws.of_chains(samples[0])).summary["verdict"] == "ok"

    doubted = replace(
        comparison.truth, certificate=Certificate("gaussian", failures=("A loop was not read.",))
    )
    monkeypatch.setattr("langevin_bench.diagnosis.comparison.shared_reference", lambda *_: doubted)
    found = assessed(ReferenceComparison.of(target), Draws.of_chains(samples[0]))
    assert found.summary["verdict"] == "unchecked"
    assert not {"tests", "distances"} & found.tables.keys()


def test_weights_count_in_every_number():
    draws = Draws.of_chains(1 + 2 * autoregression(0, (4, 4000)))
    weights = np.exp(stats.norm.logpdf(draws.values) - stats.norm.logpdf(draws.values, 1, 2))[..., 0]
    comparison = ReferenceComparison.of(lb.load_target("gaussian", dim=1))
    assert assessed(comparison, draws).summary["verdict"] == "biased"
    found = assessed(comparison, replace(draws, weight=weights / weights.sum()))
    assert found.summary["verdict"] == "ok"
    assert found.tables["distances"].at_floor.all()

    def second_moment(f):
        """Of the weights times f, under the law that was drawn from."""
        return stats.norm.expect(
            lambda x: f(x) ** 2 * stats.norm.pdf(x) / stats.norm.pdf(x, 1, 2), lb=-9, ub=9
        )

    (x,) = found.tables["coordinates"].itertuples()
    assert x.ess == pytest.approx(16_000 / second_moment(np.ones_like), rel=0.1)
    assert x.mean_stderr == pytest.approx((second_moment(lambda x: x) / 16_000) ** 0.5, rel=0.1)
    assert abs(x.mean) < 4 * x.mean_stderr
    assert abs(x.sd - 1) < 4 * x.sd_ratio_stderr
    bins = found.tables["marginals"]
    assert np.abs(bins.density - stats.norm.pdf((bins.left + bins.right) / 2)).max() < 0.06


@pytest.mark.parametrize("heavy", [1, 3])
def test_weights_that_leave_a_few_draws_are_not_trusted(heavy, no_figures):
    logs = np.where(np.arange(4000) < heavy, 0, -np.inf)
    pd.DataFrame({"x1": autoregression(0, (1, 4000)).ravel(), ".log_weight": logs}).to_csv(
        "d.csv", index=False
    )
    assert main(["score", "d.csv", *NORMAL]) == 0
    assert table("score").verdict[0] == "unmixed"
    assert table("score").ess[0] == pytest.approx(heavy, rel=0.2)


def test_a_smaller_step_is_advised_only_for_a_bias_that_shows():
    comparison = ReferenceComparison.of(lb.load_target("gaussian", dim=1))
    for sd, advice in ((1.002, "more draws"), (1.1, "lower the step")):
        draws = Draws.of_chains(sd * autoregression(0, (4, 4000)))
        text = " ".join(assessed(comparison, draws, metropolis=False).diagnosis.lines)
        assert {words for words in ("more draws", "lower the step") if words in text} == {advice}


def test_what_run_saves_arviz_opens_and_score_reads_to_the_same_numbers(no_figures):
    import arviz

    target = ["target=quartic", "target.dim=2"]
    settings = "algorithm=ula algorithm.schedule=h/(1+k)**0.1 step_sizes=0.1 steps=800 start.sd=3"
    assert main(["run", *target, *settings.split(), "save_draws=true"]) == 0
    assert 0 < table("run").diverged_share[0] < 1
    assert main(["score", "results/run_draws.nc", *target]) == 0
    for part in ("coordinates", "distances", "seeds", "failed_chains"):
        ran, scored = table(f"run_{part}"), table(f"score_{part}")
        shared = scored.columns.drop(["file", "label"])
        pd.testing.assert_frame_equal(ran[shared], scored[shared])

    x = arviz.from_netcdf("results/run_draws.nc").posterior["x"]
    assert x.dims == ("chain", "draw", "coordinate")
    ess = arviz.ess(x[x.diverged_at < 0].to_dataset())["x"]
    evenness = float(x.weight.mean() ** 2 / (x.weight**2).mean())
    np.testing.assert_allclose(ess * evenness, table("run_coordinates").ess, rtol=1e-6)


def test_coefficients_on_the_files_scale_are_never_taken_for_standardised(capsys, no_figures):
    target = lb.load_target("stack_loss")
    draws = lb.reference(target, 2000, seed=1).draws
    np.save("standardised.npy", draws)
    np.save("file.npy", target.model.to_file_scale(draws))
    assert main(["score", "file.npy", "target=stack_loss"]) == 2
    assert main(["score", "standardised.npy", "target=stack_loss", "reference=false"]) == 2
    assert capsys.readouterr().err.count("Set scale=file") == 2
    for words in (["standardised.npy"], ["file.npy", "scale=file", "reference=false"]):
        assert main(["score", *words, "target=stack_loss"]) == 0
        np.testing.assert_allclose(table("score_coordinates")["mean"], draws.mean(axis=0), atol=1e-8)
        np.testing.assert_allclose(table("score_coefficients")["mean"], np.load("file.npy").mean(axis=0))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("target=quartic", "Name a file"),
        ("absent.csv target=quartic", "no file absent.csv"),
        ("draws.npy", "Name a target"),
        ("draws.npy target=gaussian", "dim = 10"),
        ("draws.npy target=quartic scale=file", "does not apply"),
        ("draws.npy target=quartic colums=a", "Did you mean 'columns'"),
    ],
)
def test_bad_input_is_refused(words, cause, capsys, tmp_path):
    np.save("draws.npy", np.arange(9.0))
    assert main(["score", *words.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "results").exists()


def test_a_path_may_hold_an_equals_sign(no_figures):
    Path("h=0.1").mkdir()
    np.save("h=0.1/draws.npy", draws := autoregression(0.5, (2, 200)).reshape(2, 200, 1))
    assert main(["score", "h=0.1/draws.npy", *NORMAL, "reference=false"]) == 0
    assert table("score_coordinates")["mean"][0] == pytest.approx(draws.mean())


def test_weighted_draws_of_another_law_are_judged_by_their_weights(no_figures):
    x = np.random.default_rng(0).normal(0.5, 1.3, size=16_000)
    frame = pd.DataFrame({"x1": x, ".log_weight": ((x - 0.5) / 1.3) ** 2 / 2 - x**2 / 2})
    for columns, verdict in ((frame.columns, "ok"), (["x1"], "biased")):
        frame[columns].to_csv("draws.csv", index=False)
        assert main(["score", "draws.csv", *NORMAL]) == 0
        assert table("score").verdict[0] == verdict
