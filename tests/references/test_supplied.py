import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.config.compose import compose
from langevin_bench.config.target import target_files
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.diagnosis.checks.target import check_target
from langevin_bench.diagnosis.comparison import ReferenceComparison
from langevin_bench.laws.observable import Observable
from langevin_bench.quantities.formulas import target_mean
from langevin_bench.references.record import ContradictionError
from langevin_bench.targets.structure import structure
from langevin_bench.targets.supplied import SuppliedDraws

RNG = np.random.default_rng(0)
# Independent gamma(3) and N(5, 2^2) variables.
MODEL = {"variables": {"rate": {"lower": 0}, "mu": {}}, "smooth": "rate - 2 * log(rate) + (mu - 5)**2 / 8"}
RIGHT = np.column_stack([RNG.gamma(3, size=2000), RNG.normal(5, 2, 2000)])
MOMENTS = {"mean": [3.0, 5.0], "sd": [1.73, 2.0]}
YAML = (
    "variables: {rate: {lower: 0}, mu: {}}\nparams: {a: 2}\nsmooth: rate - a * log(rate) + (mu - 5)**2 / 8\n"
)


@pytest.fixture(scope="module")
def model():
    return lb.Target(**MODEL)


def supplied(target, **reference):
    """The same compiled U with another reference."""
    given = lb.Target(**MODEL, reference=reference)
    given.energy = target.energy
    return given


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "target").mkdir()
    table = pd.DataFrame({"lp__": 0.0, "mu": RIGHT[:, 1], "rate": RIGHT[:, 0]})
    table.to_csv(tmp_path / "draws.csv", index=False)
    (tmp_path / "target/mine.yaml").write_text(YAML + "reference: {draws: draws.csv}")
    (tmp_path / "target/child.yaml").write_text("defaults: [mine, _self_]\nparams: {a: 3}")
    return tmp_path


def test_a_file_is_matched_by_name_and_reported_on_the_named_scale(folder):
    target = lb.load_target("mine", config_dir=folder)
    found = lb.reference(target)
    np.testing.assert_allclose(found.mean, RIGHT.mean(axis=0))
    np.testing.assert_allclose(found.mean_stderr, np.array([3**0.5, 2]) / 2000**0.5, rtol=0.15)
    np.testing.assert_allclose(np.sort(found.draws, axis=0), np.sort(RIGHT, axis=0))
    assert str(found.certificate).startswith("supplied: 2,000 draws from draws.csv")
    assert not found.exact
    assert lb.reference(target.unconstrained()).mean[0] == pytest.approx(np.log(RIGHT[:, 0]).mean())
    assert target_files(compose("target", "mine", {}, folder)) == [folder / "draws.csv"]


@pytest.mark.parametrize(("name", "change"), [("mine", {"a": 3}), ("mine", {"beta": 2}), ("child", {})])
def test_it_lapses_when_the_target_changes(folder, name, change):
    target = lb.load_target(name, config_dir=folder, **change)
    assert target.reference is None
    assert "The supplied reference is left out" in target.notes[-1]


def test_it_stays_when_the_law_does_or_when_it_comes_with_the_change(folder):
    assert lb.load_target("mine", config_dir=folder, a=2.0, beta=1, label="Mine").has_supplied_reference
    assert lb.load_target("phase_retrieval", dim=2, reference=MOMENTS).has_supplied_reference


def test_autocorrelated_draws_are_thinned_and_their_error_is_wider(model):
    normal = signal.lfilter(
        [0.19**0.5], [1, -0.9], np.random.default_rng(1).normal(size=(4, 5200, 2)), axis=1
    )
    normal = normal[:, 200:]
    draws = np.stack([stats.gamma(3).ppf(stats.norm.cdf(normal[..., 0])), 5 + 2 * normal[..., 1]], axis=-1)
    found = lb.reference(supplied(model, draws=draws), 10**6)
    assert found.mean_stderr[1] == pytest.approx(2 * (19 / 20_000) ** 0.5, rel=0.2)
    assert 800 < len(found.draws) < 20_000 / 19 / 0.5


def test_weighted_draws_follow_their_weights(model, tmp_path):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"rate": rng.gamma(3, size=3000), "mu": rng.normal(4, 3, 3000)})
    table[".log_weight"] = stats.norm(5, 2).logpdf(table.mu) - stats.norm(4, 3).logpdf(table.mu)
    table.to_csv(tmp_path / "weighted.csv", index=False)
    found = lb.reference(supplied(model, draws=tmp_path / "weighted.csv"))
    assert abs(found.mean[1] - 5) < 4 * found.mean_stderr[1] < 0.3


@pytest.mark.parametrize(
    ("draws", "error", "words"),
    [
        (np.c_[RNG.gamma(2, size=2000), RIGHT[:, 1]], ContradictionError, r"log\(rate\) rises.*Jacobian"),
        (RIGHT * [1, 1000], ContradictionError, "contradict U"),
        ((RIGHT - [0, 5]) * [1, 0.7] + [0, 5], ContradictionError, "mu spreads out"),
        (np.abs(RIGHT[:, ::-1]), ContradictionError, "contradict U"),
        (np.r_[[[3, 40.0]], RIGHT], ContradictionError, "next to no mass.*at draw 0"),
        (np.c_[np.log(RIGHT[:, 0]), RIGHT[:, 1]], InputError, "rate outside its bounds"),
        (RIGHT[:150], InputError, "too few"),
        (np.sort(RIGHT, axis=0), InputError, "too few.*order of sampling"),
    ],
    ids=["Jacobian", "units", "narrow", "swapped", "warm-up", "logs", "short", "sorted"],
)
def test_wrong_draws_are_refused(model, draws, error, words):
    with pytest.raises(error, match=words):
        lb.reference(supplied(model, draws=draws))


def test_a_kink_a_jump_a_wall_and_a_heavy_tail_raise_no_alarm():
    def smooth(x):
        step = jnp.where(
            x[1] < 0, jnp.inf, jnp.where(x[1] < 1, 0, jnp.where(x[1] < 2, jnp.log(3.0), jnp.inf))
        )
        return jnp.abs(x[0]) + step + jnp.log1p(x[2] ** 2)

    rng = np.random.default_rng(3)
    step = rng.random(2000) + (rng.random(2000) < 0.25)
    draws = np.c_[rng.laplace(size=2000), step, rng.standard_cauchy(2000)]
    target = lb.Target(3, smooth, reference={"draws": draws})
    assert lb.reference(target).certified
    with pytest.raises(ContradictionError, match="not finite"):
        lb.reference(lb.Target(3, target.energy.smooth, reference={"draws": draws + np.array([0, 0.1, 0])}))


def test_draws_that_lack_a_mode_are_refused():
    target = lb.load_target("neal_bimodal")
    draws = lb.reference(target, 3000).draws
    with pytest.raises(ContradictionError, match="separate modes"):
        lb.reference(lb.Target(6, target.energy.smooth, reference={"draws": draws[draws[:, 0] > 0]}))


def test_moments_serve_what_they_can(model):
    target = supplied(model, mean={"mu": 5, "rate": 3}, sd=[3**0.5, 2], count=np.inf)
    found, comparison = lb.reference(target), ReferenceComparison.of(target)
    np.testing.assert_allclose(
        [found.mean, found.second_moment, found.mean_stderr], [[3, 5], [12, 29], [0, 0]]
    )
    with pytest.raises(UnsupportedError, match="needs reference draws"):
        _ = found.draws
    chains, weights = target.to_sampling_scale(RIGHT).reshape(4, 500, 2), np.full((4, 500), 1 / 2000)
    assert comparison.test(chains, weights).differences == []
    assert (
        "the mean of mu is off by +0.2"
        in comparison.test(chains + np.array([0, 0.5]), weights).differences[0]
    )
    chains[0, 0, 1] = 1000
    assert "next to no mass" in comparison.test(chains, weights).differences[0]


def test_measured_means_come_from_the_supplied_reference():
    def mean_of(text, **reference):
        return target_mean(Observable.of(text, lb.load_target("banana", dim=3, reference=reference)))

    moments = {"mean": [0.25, 0, 0], "sd": [10.001, 4.359, 1.001], "count": 400}
    assert mean_of("x[0]", **moments).low.value == 0.25
    assert mean_of("x[0]", **moments).low.stderr == pytest.approx(0.5, rel=1e-3)
    assert mean_of("x[2] ** 2", **moments).low.value == pytest.approx(1.001**2)
    with pytest.raises(UnsupportedError, match="needs reference draws"):
        mean_of("x[0] * x[1]", **moments)


def test_draws_that_lack_the_end_of_a_long_arm_are_refused():
    x = np.random.default_rng(1).normal(size=(3000, 2)) * [10, 1]
    x[:, 1] += 0.03 * (x[:, 0] ** 2 - 100)
    banana = lb.load_target("banana")

    def reference_of(draws):
        given = lb.load_target("banana")
        given.energy, given.reference = banana.energy, SuppliedDraws({}, values=draws[None])
        return lb.reference(given)

    assert reference_of(x).certified
    with pytest.raises(ContradictionError, match=r"beside its exact draws.*x1"):
        reference_of(x[x[:, 0] < 15])


def test_repeated_rows_are_worth_no_more_than_the_draws_behind_them(model):
    resampled = RIGHT[np.random.default_rng(2).integers(600, size=6000)]
    found = lb.reference(supplied(model, draws=resampled))
    assert found.mean_stderr[1] == pytest.approx(2 / 600**0.5, rel=0.2)
    with pytest.raises(InputError, match=r"worth about 600\. .* different seeds"):
        lb.reference(supplied(model, draws=np.stack([RIGHT[:600]] * 4)))


def test_a_mixture_over_many_rows_is_tested_without_following_each_row():
    y = np.random.default_rng(3).normal(size=1500)

    def smooth(x):
        return x @ x - jnp.logaddexp(-((y - x[0]) ** 2), -((y - x[1]) ** 2) / 4).sum()

    form = structure(lb.Target(dim=2, smooth=smooth)).quickly_read
    assert "minutes to follow" in form.assumption
    assert not len(form.landmarks)


def test_a_study_names_a_supplied_reference_and_refuses_a_wrong_one_that_it_would_not_read(tmp_path, capsys):
    for group in ("target", "study"):
        (tmp_path / group).mkdir()
    sweep = "kind: sweep\ntargets: [mine]\nalgorithms: [ula]\nquantity: w2\ngrid: {h: [0.1]}"
    (tmp_path / "study/bias_of_mine.yaml").write_text(sweep)
    for mean, status, words in ((0.01, 0, "reference of mine is supplied"), (1.01, 2, "the mean of x1")):
        text = f"dim: 1\nsmooth: sum(x**2) / 2\nreference: {{mean: {mean}, sd: 1.01}}"
        (tmp_path / "target/mine.yaml").write_text(text)
        out = str(tmp_path / "out")
        assert main(["study", "bias_of_mine", "--config-dir", str(tmp_path), "--out", out]) == status
        assert words in "".join(capsys.readouterr())


def test_typed_moments_carry_their_rounding(model):
    found = lb.reference(supplied(model, mean=[3.0, 5.01], sd=[1.7, 2], count=10**8))
    np.testing.assert_allclose(found.mean_stderr, 0.005 / 3**0.5, rtol=0.01)
    np.testing.assert_allclose(found.sd_stderr, 0.05 / 3**0.5, rtol=0.01)


@pytest.mark.parametrize(
    ("change", "words"), [({"mean": [2.0, 5.0]}, "the mean of rate"), ({"sd": [1.73, 4.0]}, "the sd of mu")]
)
def test_wrong_moments_are_refused_by_every_route(model, change, words):
    target = supplied(model, **MOMENTS | change)
    with pytest.raises(ContradictionError, match=words):
        ReferenceComparison.of(target)
    assert check_target(target)[-1].status == "fail"


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("draws.csv", "reference is {draws"),
        ({"mean": [3, 5]}, "both mean and sd"),
        ({**MOMENTS, "draws": RIGHT}, "either draws"),
        ({**MOMENTS, "std": 1}, "Did you mean 'sd'"),
        ({**MOMENTS, "sd": [1, 0]}, "that of mu is not"),
        ({**MOMENTS, "mean": [1, 2, 3]}, "2 numbers, one for each of rate, mu"),
        ({**MOMENTS, "mean": {"mu": 5}}, "lacks rate"),
        ({**MOMENTS, "mean": ["3,0", 5]}, "must hold numbers"),
        ({**MOMENTS, "count": 10, "mean_stderr": 0.1}, "not both"),
        ({"draws": "absent.csv"}, "no file"),
        ({"draws": RIGHT.T}, r"shape \(n, 2\)"),
    ],
)
def test_bad_input_is_named(reference, words):
    with pytest.raises(InputError, match=words):
        lb.Target(**MODEL, reference=reference)
