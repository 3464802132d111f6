import json
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import stats

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.config.compose import compose
from langevin_bench.io.tables import from_csv
from langevin_bench.pipeline.behaviour import target_digest
from langevin_bench.pipeline.built import built

numpyro = pytest.importorskip("numpyro")
dist = numpyro.distributions

COUNTS = """
import numpyro
import numpyro.distributions as dist

def model(counts=None, prior=1.0):
    p = numpyro.sample("p", dist.Dirichlet(prior * jax.numpy.ones(3)))
    numpyro.deterministic("odds", p[0] / p[1])
    numpyro.deterministic("one", p.sum())
    numpyro.sample("counts", dist.Multinomial(20, p), obs=counts)
"""


def every_support(y):
    from numpyro.contrib.control_flow import scan

    top = numpyro.sample("top", dist.LogNormal())
    numpyro.sample("under", dist.Uniform(0, top))
    numpyro.sample("p", dist.Dirichlet(np.arange(1.0, 4)))
    cuts = dist.TransformedDistribution(dist.Normal().expand([2]), dist.transforms.OrderedTransform())
    numpyro.sample("cuts", cuts)
    root = numpyro.sample("root", dist.LKJCholesky(3, 2.0))
    numpyro.deterministic("correlation", root @ root.T)

    def step(last, _):
        return (now := numpyro.sample("walk", dist.Gamma(2, 1 / last))), now

    _, walk = scan(step, top, None, length=2)
    with numpyro.plate("rows", 2):
        numpyro.sample("y", dist.Normal(numpyro.sample("effect", dist.Normal()), walk), obs=y)


@pytest.fixture(scope="module")
def target():
    return lb.Target.from_numpyro(every_support, {"y": [0.3, -1.1]})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf/target").mkdir(parents=True)
    Path("conf/m.py").write_text("import jax" + COUNTS)
    Path("conf/d.json").write_text(json.dumps({"counts": [3, 7, 10]}))
    Path("conf/target/shares.yaml").write_text("smooth: {numpyro: m.model}\ndata: d.json")


def test_u_is_numpyros_own_potential(target):
    z = np.random.default_rng(0).normal(size=13)
    names = ("top", "under", "p", "cuts", "root", "walk", "effect")
    free = dict(zip(names, [z[0], z[1], *np.split(z[2:], [2, 4, 7, 9])], strict=True))
    with jax.enable_x64(True):
        arguments = (np.array([0.3, -1.1]),)
        expected = jax.jit(lambda z: numpyro.infer.util.potential_energy(every_support, arguments, {}, z))(
            free
        )
    assert target.potential(z) == pytest.approx(float(expected), rel=1e-12)


def test_draws_go_to_the_named_scale_and_back_through_six_digits(target):
    z = np.random.default_rng(1).normal(size=(40, 13)) / 2
    x = target.to_named_scale(z)
    named = target.by_name(x)
    assert [name for name in target.coordinates if name.startswith("root")] == [
        f"root[{index}]" for index in ("1,0", "1,1", "2,0", "2,1", "2,2")
    ]
    np.testing.assert_allclose(named["correlation"], named["root"] @ named["root"].swapaxes(1, 2), atol=1e-12)
    assert (named["under"] < named["top"]).all()
    rounded = np.char.mod("%.6g", x).astype(float)
    np.testing.assert_allclose(target.to_sampling_scale(rounded), z, atol=1e-4)
    for name, value in {"under": 1e3, "p[1]": 0.999, "cuts[1]": -9, "root[1,0]": 1, "walk[1]": -1}.items():
        wrong = x.copy()
        wrong[5, target.coordinates.index(name)] = value
        with pytest.raises(lb.InputError, match=rf"has {name.partition('[')[0]}\S* outside its bounds"):
            target.to_sampling_scale(wrong, rounded=True)
    x[5, target.coordinates.index("under")] = x[5, 0] * (1 + 1e-6)
    assert np.isfinite(target.to_sampling_scale(x, rounded=True)).all()


def test_a_temperature_leaves_the_jacobian_alone():
    tempered = lb.Target.from_numpyro(lambda: numpyro.sample("s", dist.Gamma(3, 2)), beta=4)
    assert tempered.potential(0.7) == pytest.approx(-4 * stats.gamma(3, scale=0.5).logpdf(np.exp(0.7)) - 0.7)
    assert "observes no data" in tempered.notes[0]


def test_run_and_score_a_dirichlet_posterior(folder):
    """It is Dirichlet(4, 8, 11), under which p[0] / p[1] has mean 4 / 7."""
    arguments = ["target=shares", "--config-dir", "conf"]
    assert not main(["run", *arguments, "save_draws=true"])
    table = from_csv(Path("results/run_coordinates.csv").read_bytes()).set_index("coordinate")
    expected = {"p[0]": 4 / 23, "p[1]": 8 / 23, "p[2]": 11 / 23, "odds": 4 / 7}
    assert list(table.index) == [*expected, "one"]
    for name, mean in expected.items():
        assert abs(table["mean"][name] - mean) < 4 * table.mean_stderr[name] < 0.03
    assert table.sd["one"] == 0
    assert table.loc["one", ["ess", "rhat", "sd_ratio"]].isna().all()
    np.savez("draws.npz", p=np.random.default_rng(0).dirichlet([4, 8, 11], (4, 1000)).astype(np.float32))
    for file in ("results/run_draws.nc", "draws.npz"):
        assert not main(["score", file, *arguments])
        assert from_csv(Path("results/score.csv").read_bytes()).verdict.item() == "ok"
    found = lb.measure({"mean_of": "odds"}, "shares", "mala", {"h": 0.05}, config_dir="conf", cache=False)
    assert found.low.item() - 0.01 < 4 / 7 < found.high.item() + 0.01


@pytest.mark.parametrize(("counts", "verdict"), [([4, 8, 11], "ok"), ([4, 7, 11], "biased")])
def test_score_takes_a_deterministic_site_in_place_of_its_variable(folder, counts, verdict):
    p = np.random.default_rng(0).dirichlet(counts, (4, 1000))
    np.savez("draws.npz", odds=p[..., 0] / p[..., 1], one=p.sum(axis=-1).astype(np.float32))
    assert not main(["score", "draws.npz", "target=shares", "--config-dir", "conf"])
    summary = from_csv(Path("results/score.csv").read_bytes())
    assert (summary.scored_only.item(), summary.verdict.item()) == ("odds", verdict)


def test_keys_follow_the_model_and_its_data(folder):
    def keys():
        made = built(compose("target", "shares", config_dir="conf"))
        return json.dumps(made.identity(None)), target_digest(made.value)

    seen = [keys()]
    Path("conf/m.py").write_text("import jax  # A comment changes nothing." + COUNTS)
    assert keys() == seen[0]
    for path, old, new in (
        ("m.py", "prior=1.0", "prior=2.0"),
        ("m.py", "/ p[1]", "/ p[2]"),
        ("d.json", "3, 7", "7, 3"),
    ):
        Path("conf", path).write_text(Path("conf", path).read_text().replace(old, new))
        seen.append(keys())
    assert [len(set(kind)) for kind in zip(*seen, strict=True)] == [4, 4]


def subsampled():
    with numpyro.plate("rows", 10, subsample_size=2):
        numpyro.sample("a", dist.Normal())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: numpyro.sample("k", dist.Poisson(2.0)), "'k' is discrete"),
        (lambda: numpyro.sample("y", dist.Normal(), obs=1.0), "no latent site"),
        (lambda: numpyro.sample("v", dist.ProjectedNormal(np.ones(3))), "support of 'v'"),
        (lambda y: None, "missing a required argument: 'y'"),
        (
            lambda: numpyro.sample("a", dist.Normal().expand([2]))[np.array([1, 2])],
            "index 2 is out of bounds",
        ),
        (subsampled, "subsamples"),
    ],
)
def test_what_cannot_be_sampled_is_refused(model, message):
    with pytest.raises(lb.InputError, match=message):
        lb.Target.from_numpyro(model)
