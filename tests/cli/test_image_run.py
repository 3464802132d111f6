"""`run` and the study on an image. All use 8 x 8 pixels, and so share their compiled code."""

import numpy as np
import pytest
from scipy import ndimage

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.diagnosis.checks.target import check_target
from langevin_bench.diagnosis.images.chains import ImageChains, collapsed_sd, on_common_smoothing
from langevin_bench.diagnosis.images.directions import find_directions
from langevin_bench.diagnosis.images.verdict import diagnose
from langevin_bench.io.images import read_image
from langevin_bench.io.tables import from_csv
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.studies.imaging.study import check

SMALL = "target=deblurring target.side=8"


def run(words, out, *more):
    return main(["run", *words.split(), *map(str, more), "--out", str(out)])


def table(out, name="run"):
    return from_csv((out / f"{name}.csv").read_bytes())


@pytest.fixture(scope="module")
def target():
    return lb.load_target("deblurring", side=8)


def test_the_defaults_compare_samplers_on_one_posterior_at_one_cost(tmp_path, capsys, target):
    assert run(SMALL, tmp_path) == 0
    rows, printed = table(tmp_path).set_index("algorithm"), capsys.readouterr()
    assert rows.smoothing.tolist() == pytest.approx([0.003**2] * 2)
    assert rows.oracle_calls.tolist() == pytest.approx([60_000] * 2, rel=1e-3)
    assert (rows.prox_error <= rows.prox_tolerance).all()
    skrock, myula = rows.loc["skrock"], rows.loc["myula"]
    assert myula.verdict == "unmixed"
    assert 4 * myula.ess_slowest < skrock.ess_slowest < myula.ess_fastest
    # ULA at h = sd^2 / 2 has the variance sd^2 / (1 - 1/4).
    assert abs(myula.brightness_sd_ratio - (4 / 3) ** 0.5) < 4 * myula.brightness_sd_ratio_stderr < 0.03
    pixels = table(tmp_path, "run_pixels").query("algorithm == 'skrock'")
    assert skrock.psnr == pytest.approx(
        -10 * np.log10(np.mean((pixels["mean"] - target.truth.ravel()) ** 2)), abs=1e-3
    )
    for quantity in ("mean", "sd"):
        saved = np.load(tmp_path / f"run_{quantity}_{skrock.case}.npy")
        assert saved[pixels.row, pixels.column] == pytest.approx(pixels[quantity].to_numpy())
        assert read_image(tmp_path / f"run_{quantity}_{skrock.case}.tif").pixels == pytest.approx(saved)
    assert printed.out.count("leaves no spread at all") == 1
    assert all(text in printed.out for text in ("PSNR", "slowest direction", "duality gap", "clean image"))
    assert "[1/2]" in printed.err
    assert "\x1b" not in printed.out + printed.err
    assert {"run_images.png", "run_traces.pdf"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("stages", [4, 15])
def test_skrock_has_no_spread_at_the_sd_that_run_names_and_the_right_one_at_twice_that(stages):
    skrock = lb.load_algorithm("skrock", stages=stages)
    sds = collapsed_sd(skrock, 0.01) * np.array([1, 2, 5])
    gaussian = lb.Target(dim=3, smooth=lambda x: ((x / sds) ** 2).sum() / 2)
    ratios = np.sqrt(lb.exact_law(gaussian, skrock, step_size=0.01).moment(2)) / sds
    assert ratios == pytest.approx([0, 1, 1], abs=0.05)


def test_an_image_is_spared_the_work_that_would_take_minutes(tmp_path, capsys):
    assert main(["anneal", "target=deblurring", "--out", str(tmp_path)]) == 2
    assert "cannot be annealed" in capsys.readouterr().err
    found = {result.check: result.status for result in check_target(lb.load_target("deblurring", side=21))}
    assert (found["gradient"], found["prox"], found["constants"]) == ("pass", "skipped", "cannot tell")


def test_streamed_moments_and_paths_are_those_of_the_draws(target):
    request = ImageChains.at_cost(target, on_common_smoothing(lb.load_algorithm("myula")), 40, [0, 3])
    directions = np.random.default_rng(0).normal(size=(3, target.dim))
    chains = request.begin(directions)
    chains.advance(7)
    early = chains.sums
    chains.advance(33)
    sizes = {"step_sizes": request.step_size, "seeds": [0, 3], "chains": 1, "steps": 40, "thin": 1}
    draws = lb.sample(target, request.algorithm, **sizes).draws[0, :, 0]
    assert chains.paths([0, 1]) == pytest.approx(draws @ directions.T, rel=1e-9)
    late, offsets = chains.sums.since(early), draws[:, 7:] - target.observation.ravel()
    assert late.first / late.weight[:, None] == pytest.approx(offsets.mean(axis=1), abs=1e-10)
    assert late.second / late.weight[:, None] == pytest.approx((offsets**2).mean(axis=1), abs=1e-10)


def test_the_directions_and_the_study_agree_with_the_reference(target):
    truth = shared_reference(target, 1024)
    sds = np.sqrt(np.linalg.eigvalsh(np.cov(truth.draws.T)))
    slowest, fastest, _ = (truth.draws @ find_directions(target, [0]).vectors.T).std(axis=0)
    assert slowest > sds[-8]
    assert fastest == pytest.approx(0.003, rel=4 / np.sqrt(1024))
    found = check(target, lb.load_algorithm("skrock", stages=15), 15_000, [0, 1], 8, 1024)["check"]
    assert (found.mean_error_in_sd.abs() < 5 * found.mean_error_stderr).all()
    wide = found.tail(16)
    assert ((wide.sd_ratio - 1).abs() < 5 * wide.sd_ratio_stderr).all()
    assert 1 - found.sd_ratio[0] > 3 * found.sd_ratio_stderr[0]


@pytest.mark.usefixtures("no_figures")
def test_an_observation_has_no_psnr_and_a_long_step_fails(tmp_path, target):
    np.save(file := tmp_path / "seen.npy", ndimage.uniform_filter(target.truth, 5))
    words = "target=deblurring target.image.observed=true algorithm=myula steps=200 step_sizes=[4e-6,1e-4]"
    assert run(words, tmp_path / "out", "--data", file) == 0
    rows = table(tmp_path / "out")
    assert rows.psnr.isna().all()
    assert rows.verdict.tolist() == ["unmixed", "failed"]
    assert [path.name for path in (tmp_path / "out").glob("run_sd_*.npy")] == ["run_sd_1.npy"]
    assert table(tmp_path / "out", "run_pixels").observation.tolist() == pytest.approx(
        np.load(file).ravel(), abs=1e-7
    )


def test_a_mixed_chain_is_biased_by_its_step_or_by_its_prox_and_never_ok():
    facts = dict.fromkeys(("ess_slowest", "ess_fastest", "ess_brightness"), 500)
    facts |= dict.fromkeys(("diverged_share", "stuck_share", "control", "metropolis"), 0)
    facts |= dict.fromkeys(
        ("rhat", "chains", "pixel_sd", "psnr", "psnr_observation", "brightness_sd_ratio"), 1
    )
    facts |= {
        "brightness_sd_ratio_stderr": 0.02,
        "prox_error": 0.005,
        "prox_tolerance": 0.01,
        "prox_iterations": 2,
        "collapsed_sd": np.nan,
    }
    changes = [{}, {"brightness_sd_ratio": 0.9}, {"prox_error": 0.1}, {"prox_error": 0.1, "metropolis": 1}]
    changes += [{"ess_slowest": 399}, {"rhat": 1.02}, {"stuck_share": 1}]
    verdicts = [diagnose(facts | change).verdict for change in changes]
    assert verdicts == ["unchecked", "biased", "biased", "unchecked", "unmixed", "unmixed", "failed"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{SMALL} save_draws=true", "keeps no draws"),
        (f"{SMALL} steps=10 calls=10", "either"),
        (f"{SMALL} steps=3", "Raise `steps`"),
        (f"{SMALL} algorithm=myula algorithm.smoothing=3*h", "follows h"),
        ("target=deblurring,gaussian", "Run gaussian apart"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, capsys, words, cause):
    assert run(words, tmp_path / "out") == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
