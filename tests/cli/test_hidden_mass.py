"""No command vouches for a result on a target whose mass it has not accounted for."""

import tracemalloc

import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.io.tables import from_csv

pytestmark = pytest.mark.usefixtures("draft_figures")

POTENTIALS = """
import jax
import jax.numpy as jnp

def looped(x):
    def add(total, part):
        centre, sd = part
        return jnp.logaddexp(total, jax.scipy.stats.norm.logpdf(x, centre, sd).sum() - jnp.log(2)), None

    return -jax.lax.scan(add, -jnp.inf, (jnp.array([[0.0, 0, 0], [4, -3, 5]]), jnp.array([1, 0.1])))[0]

def rounded(x):
    return x @ x / 2 - 40.0 * (jnp.floor(1e4 * x[0]) == 70_000)
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setattr("langevin_bench.pipeline.reports.Report.figure_files", lambda *_: {})
    conf = tmp_path / "conf"
    files = {"hidden.py": POTENTIALS}
    for name, dim in (("looped", 3), ("rounded", 1)):
        files[f"target/{name}.yaml"] = f"dim: {dim}\nsmooth: {{function: hidden.{name}}}"
        files[f"claim/on_{name}.yaml"] = (
            f"statement: As for a standard Gaussian\nsource: False on purpose\nalgorithms: [ula]\n"
            f"targets: [{name}]\ngrid: {{h: [0.005], k: [.inf]}}\nquantity: second_moment\nat_most: 4"
        )
    files["target/cubic.yaml"] = "dim: 1\nsmooth: sum(x**2 / 2 - 0.02 * x**3)"
    files["target/flat.yaml"] = "dim: 3\nsmooth: (x[0] - x[1])**2 + (x[1] - x[2])**2"
    for name, text in files.items():
        (conf / name).parent.mkdir(parents=True, exist_ok=True)
        (conf / name).write_text(text)

    def run(words, table=None):
        status = main([*words.split(), "--config-dir", str(conf), "--out", str(tmp_path / "out")])
        return from_csv((tmp_path / "out" / f"{table}.csv").read_bytes()) if table else status

    return run


def test_a_mixture_in_a_loop_gets_its_whole_mass(command):
    row = command("anneal target=looped particles=1024", "anneal").iloc[0]
    assert abs(row.log_z) < 4 * row.log_z_stderr < 0.1
    assert row.known_log_z == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(("name", "verdict"), [("looped", "biased"), ("rounded", "unchecked")])
def test_chains_that_see_only_the_standard_gaussian_are_not_ok(command, name, verdict):
    words = f"run target={name} algorithm=mala step_sizes=[0.5] start.mean=0 start.sd=0.1"
    assert list(command(words, "run").verdict) == [verdict]


def test_no_claim_holds_on_the_strength_of_the_visible_mass(command):
    assert "holds" not in set(command("verify on_looped on_rounded", "claims").verdict)


@pytest.mark.parametrize("name", ["cubic", "flat"])
@pytest.mark.parametrize("words", ["run", "run reference=false", "anneal", "anneal reference=false"])
def test_a_density_with_no_finite_integral_is_bad_input(command, capsys, name, words):
    assert command(f"{words} target={name}") == 2
    assert "no finite integral" in capsys.readouterr().err


def test_memory_follows_what_is_kept_in_very_high_dimension():
    dim = 65_536
    target = lb.load_target("gaussian", dim=dim, condition=1)
    tracemalloc.start()
    try:
        truth = lb.reference(target, size=8)
        result = lb.anneal(target, lb.load_algorithm("mala"), "linear", step_size=0.01, levels=1, moves=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    for log_z in (truth.log_z, result.log_z):
        assert log_z.value == pytest.approx(dim * np.log(2 * np.pi) / 2)
    assert peak < 12 * result.samples.nbytes < 1e9
