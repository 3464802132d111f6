from pathlib import Path

import pytest

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.config.compose import available, read_alone
from langevin_bench.diagnosis.checks import check_algorithm
from langevin_bench.io.tables import from_csv
from manual_examples import write_files

HOW_TO = Path(__file__).parents[3] / "docs/how-to/add-an-algorithm.md"
BARKER = """\
import jax
import jax.numpy as jnp

import langevin_bench as lb


class Barker(lb.Integrator):
    adjusted = True
    uniforms = 1
    gradients = 2

    def step(self, kernel, x, memory, noise):
        drift, xi = kernel.drift(x), noise.normal[0]
        y = x - kernel.h * drift + kernel.sd * xi
        back = (x - y + kernel.h * kernel.drift(y)) / kernel.sd
        log_ratio = kernel.energy.value(x) - kernel.energy.value(y) + (xi @ xi - back @ back) / 2
        return lb.Move(jnp.where(noise.uniform[0] < jax.nn.sigmoid(log_ratio), y, x), drift)
"""


def statuses(outcomes, check):
    return [outcome.status for outcome in outcomes if outcome.check == check]


@pytest.fixture
def my_conf(tmp_path):
    """The example files of the manual, and MALA with Barker's rule as a step with its own accept."""
    write_files(HOW_TO, tmp_path)
    (tmp_path / "my_conf/my_barker.py").write_text(BARKER)
    (tmp_path / "my_conf/algorithm/barker.yaml").write_text("integrator: my_barker.Barker")
    return tmp_path / "my_conf"


def check(my_conf, *words):
    out = my_conf.parent / "out"
    status = main(["check", *words, "--config-dir", str(my_conf), "--out", str(out)])
    return status, from_csv((out / "check.csv").read_bytes()) if status < 2 else None


@pytest.mark.parametrize(
    "name", [name for name, path in available("algorithm").items() if read_alone(path).get("in_all", True)]
)
def test_sound_built_ins_pass_and_controls_fail(name):
    algorithm = lb.load_algorithm(name)
    outcomes = check_algorithm(algorithm)
    assert statuses(outcomes, "bias") == ["fail" if algorithm.control else "pass"] * 2
    assert algorithm.control or {outcome.status for outcome in outcomes} == {"pass"}


def test_the_examples_of_the_docs_pass(my_conf, capsys):
    status, table = check(my_conf, "algorithm=heun,sqrt_tamed")
    assert (status, set(table.status), set(table.name)) == (0, {"pass"}, {"heun", "sqrt_tamed"})
    assert "bias (kinked, d = 1)" in capsys.readouterr().out
    # On N(0, 1), Heun's step is x' = (1 - h + h^2 / 2) x + (1 - h / 2) sqrt(2h) xi.
    law = lb.exact_law(lb.load_target("gaussian", dim=1), lb.load_algorithm("heun", config_dir=my_conf), 0.5)
    assert law.moment(2) == pytest.approx(0.75**2 / (1 - 0.625**2))


def test_noise_of_sqrt_h_and_an_understated_cost_are_flagged(my_conf):
    file = my_conf / "my_steps.py"
    file.write_text(file.read_text().replace("kernel.sd", "kernel.h**0.5").replace("gradients = 2", "pass"))
    status, table = check(my_conf, "algorithm=heun")
    assert (status, list(table[table.check == "bias"].status)) == (1, ["fail", "fail"])
    assert list(table[table.check == "cost"].status) == ["fail"]


@pytest.mark.parametrize(
    ("taming", "expected"),
    [
        ("g / (1 + norm(g) / 100)", {"taming": ["fail"], "bias": ["fail", "fail"]}),
        ("g / maximum(1, norm(g) / 100)", {"taming": ["fail"]}),
        ("g / norm(g) * minimum(norm(g), 1 / h)", {"finite": ["fail"]}),
    ],
)
def test_a_wrong_taming_is_flagged(taming, expected):
    outcomes = check_algorithm(lb.load_algorithm("ula", taming=taming))
    assert {name: statuses(outcomes, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (" + (xi @ xi - back @ back) / 2", " + (xi @ xi - back @ back) / 1.6"),
        ("kernel.drift(y))", "drift)"),
        ("jax.nn.sigmoid(log_ratio)", "jnp.exp(log_ratio / 2)"),
    ],
)
def test_a_wrong_ratio_of_a_steps_own_fails_whether_declared_or_not(my_conf, right, wrong):
    file = my_conf / "my_barker.py"
    declaration = f"adjusted = {'drift(y)' in right}"
    file.write_text(file.read_text().replace(right, wrong).replace("adjusted = True", declaration))
    assert "fail" in statuses(check_algorithm(lb.load_algorithm("barker", config_dir=my_conf)), "bias")


def test_a_step_with_its_own_accept_can_say_so(my_conf, monkeypatch):
    monkeypatch.setattr("langevin_bench.pipeline.reports.Report.figure_files", lambda *_: {})
    assert set(check(my_conf, "algorithm=barker")[1].status) == {"pass"}
    words = ["target=gaussian", "target.dim=1", "algorithm=barker", "--config-dir", str(my_conf)]
    assert main(["run", *words, "--out", str(my_conf.parent / "run")]) == 0
    (run,) = from_csv((my_conf.parent / "run/run.csv").read_bytes()).itertuples()
    assert (run.metropolis, run.verdict) == (True, "ok")
    assert run.step_size > 0.2
    assert run.acceptance_rate == pytest.approx(0.57 / 2, abs=0.07)
    lifted, barker = lb.Target(1, lambda x: x @ x / 2 + 1e8), lb.load_algorithm("barker", config_dir=my_conf)
    with pytest.raises(lb.UnsupportedError, match="float64"):
        lb.sample(lifted, barker, step_sizes=0.5, steps=100, dtype="float32")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("adjusted = True", "pass", {"bias": ["pass"] * 2, "adjusted": ["warning"] * 2}),
        ("jax.nn.sigmoid(log_ratio)", "0.5", {"bias": ["fail"] * 2, "adjusted": []}),
    ],
)
def test_the_declaration_must_match_the_step(my_conf, old, new, expected):
    file = my_conf / "my_barker.py"
    file.write_text(file.read_text().replace(old, new))
    results = check_algorithm(lb.load_algorithm("barker", config_dir=my_conf))
    assert {name: statuses(results, name) for name in expected} == expected


def test_it_says_when_it_cannot_tell():
    # At d = 200 the split taming bites until h is near 1 / 200^3.
    slow = check_algorithm(
        lb.load_algorithm("tamed_split"), [lb.load_target("gaussian", dim=200, condition=1)]
    )
    assert statuses(slow, "bias") == ["pass", "pass", "cannot tell"]


def test_a_chain_that_never_moves_does_not_pass(my_conf):
    file = my_conf / "my_steps.py"
    file.write_text(file.read_text().replace("x - kernel.h * drift + kick", "x"))
    assert (
        statuses(check_algorithm(lb.load_algorithm("heun", config_dir=my_conf)), "bias")
        == ["cannot tell"] * 2
    )


def test_a_wrong_shape_is_a_failed_check(my_conf):
    status, table = check(my_conf, "algorithm=ula", "algorithm.taming=norm(g)")
    assert (status, table.check[0], table.status[0]) == (1, "shapes", "fail")


def test_claims_and_studies_are_validated(my_conf):
    status, table = check(my_conf, "claim=ula_w2_dalalyan_karagulyan", "study=densities")
    assert (status, list(table.group), set(table.status)) == (0, ["claim", "study"], {"pass"})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name what to check"),
        (["ula"], "algorithm=NAME"),
        (["algoritm=ula"], "Did you mean 'algorithm'"),
        (["algorithm=huen"], "Did you mean 'heun'"),
        (["study=densities", "study.step_size=1"], "Cannot set"),
        (["study=mine"], "Did you mean 'mala'"),
    ],
)
def test_bad_input_has_status_2(my_conf, capsys, words, message):
    (my_conf / "study").mkdir()
    (my_conf / "study" / "mine.yaml").write_text("defaults: [densities, _self_]\nalgorithms: [malaa]")
    assert check(my_conf, *words)[0] == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "parent", "message"),
    [("mine", "tamed_sgul", "Did you mean 'tamed_sgula'?"), ("mala", "ula", "the name of a built-in")],
)
def test_a_misspelt_or_clashing_name_is_refused(tmp_path, capsys, name, parent, message):
    (tmp_path / "algorithm").mkdir()
    (tmp_path / "algorithm" / f"{name}.yaml").write_text(f"defaults: [{parent}, _self_]")
    assert main(["check", f"algorithm={name}", "--config-dir", str(tmp_path), "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
