import subprocess
import sys

import jax
import pytest

from langevin_bench import load_target
from langevin_bench.config.compose import DATA_DIR, available, compose
from langevin_bench.config.plugins import observing_plugins
from langevin_bench.config.target import target_files
from langevin_bench.core.errors import InputError

RIDGE = """
from dataclasses import dataclass
import jax
from langevin_bench.targets.penalties import Penalty
from tilt import TILT

def potential(x, a):
    return a * (x**2).sum() + TILT * x[0]

@dataclass(frozen=True)
class Ridge(Penalty):
    weight: float

    def value(self, x):
        return self.weight * (x**2).sum()
"""


@pytest.fixture
def write(tmp_path):
    (tmp_path / "target").mkdir()

    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_the_schema_imports_no_jax():
    code = "import sys, langevin_bench.config.target_schema; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_built_in_has_a_label_and_a_description_of_its_own():
    configs = [compose("target", name).values for name in available("target")]
    assert len({c["label"] for c in configs}) == len({c["description"] for c in configs}) == len(configs)


@pytest.mark.parametrize("overrides", [{"condition": 100}, {"params": {"condition": 100}}])
def test_constants_follow_params_and_dim_without_a_new_program(overrides):
    target = load_target("gaussian", dim=5, **overrides)
    assert [target.constants[name] for name in ("m", "L", "M", "tau_f")] == [1, 100, 50.5, 252.5]
    assert jax.tree.structure(target.energy) == jax.tree.structure(load_target("gaussian").energy)


def test_a_penalty_takes_away_what_a_kink_breaks():
    constants = load_target("gaussian", dim=4, penalty={"weight": 3}).constants
    assert not {"L", "M", "tau", "log_z"} & set(constants)
    assert [constants[name] for name in ("m", "L_f", "G", "smoothness")] == [1, 10, 6, 0]


def test_removing_the_penalty_brings_l_back():
    assert (
        load_target("gaussian_l1", penalty=None).constants
        == load_target("gaussian", dim=1, condition=1).constants
    )
    assert "G" not in load_target("gaussian_l1", penalty={"kind": "box", "lower": 0}).constants


def test_another_smooth_part_keeps_only_the_constants_that_came_with_it(tmp_path, write):
    write("target/mine.yaml", "defaults: [log_cosh, _self_]\nsmooth: sum(x**4 + x**2)\nconstants: {m: 1}")
    overridden = load_target("log_cosh", smooth="sum(x**4 + x**2)", constants={"m": 1.5})
    for target, m in [(overridden, 1.5), (load_target("mine", config_dir=tmp_path), 1)]:
        assert target.constants["m"] == m
        assert not {"L", "L_f", "growth_p"} & set(target.constants)
        assert "L, M" in target.notes[0]


@pytest.mark.parametrize(
    ("overrides", "kept"),
    [
        ({}, {"m", "L_f", "tau_f"}),
        ({"a": 3}, set()),
        ({"dim": 2}, {"m", "L_f"}),
        ({"penalty": {"kind": "scad"}}, {"L_f", "tau_f"}),
    ],
)
def test_plain_numbers_lapse_with_what_they_may_depend_on(tmp_path, write, overrides, kept):
    write(
        "target/mine.yaml",
        "dim: 1\nparams: {a: 1}\nsmooth: a * sum(x**2)\npenalty: {weight: 1}\n"
        "constants: {m: 2, L: 2, L_f: 2, tau_f: 2}",
    )
    constants = load_target("mine", config_dir=tmp_path, **overrides).constants
    assert {"m", "L", "L_f", "tau_f"} & set(constants) == kept


def test_start_is_a_gaussian_or_none():
    assert load_target("mixture_l1").start == {"mean": 0, "sd": 2}
    assert load_target("quartic").start is None


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("gaussian", {"conditon": 3}, "Did you mean 'condition'"),
        ("gaussian", {"params": {"conditon": 3}}, "Did you mean 'condition'"),
        ("gaussian", {"condition": -1}, "requires condition > 0, but condition = -1"),
        ("gaussian", {"condition": float("nan")}, "finite number"),
        ("gaussian", {"dim": 0}, "dim: must be a whole number"),
        ("gaussian", {"smooth": "x**2"}, "one number"),
        ("gaussian", {"smooth": "sum(y)"}, "smooth: .*unknown name 'y'"),
        ("quartic", {"smooth": "x[0] * x[1]"}, "out of bounds"),
        ("gaussian", {"noise": 1}, "only to a target with `data`"),
        ("many_well", {"dim": 3}, "requires dim % 2 == 0"),
        ("ginzburg_landau", {"dim": 27}, "side = 10"),
        ("gaussian_l1", {"penalty": {"wieght": 1}}, "Did you mean 'weight'"),
        ("gaussian_l1", {"penalty": {"weight": -1}}, "penalty.weight"),
        ("gaussian_l1", {"penalty": {"kind": "grup"}}, "Did you mean 'group'"),
        ("gaussian_l1", {"penalty": {"size": 2}}, "takes no size"),
        ("gaussian", {"penalty": {"kind": "piecewise_linear", "kinks": [0], "slopes": [1, 0]}}, "increase"),
        ("box_gaussian", {"penalty": {"lower": 5}}, "lower < upper"),
        ("regression", {"data": "diabetes", "response": "age"}, "penalty.weight"),
        ("regression", {"penalty": {"weight": 1}}, "--data"),
        ("diabetes_lasso", {"data": "absent.csv"}, "no data file"),
        ("diabetes_lasso", {"dim": 3}, "follows from the table"),
        ("diabetes_lasso", {"likelihood": "quantile"}, "'quantile'"),
        ("breast_cancer", {"response": "mean_area", "ignore": "diagnosis"}, "takes two values"),
        ("sparse_regression", {"dim": 5}, "nonzero = 10"),
        ("sparse_regression", {"rows": 2.5}, "params.rows"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(name, overrides, message):
    with pytest.raises(InputError, match=f"^target/{name}.yaml: .*{message}"):
        load_target(name, **overrides)


def test_text_and_constant_columns_are_left_out_only_on_request(write):
    path = write("t.csv", "id;site;größe;y\nA;1;1,5;2\nB;1;2,5;1\nC;1;4;7\n")
    keys = {"data": path, "response": "y", "penalty": {"weight": 1}}
    with pytest.raises(InputError, match=r"'id': it holds text.*`ignore`"):
        load_target("regression", **keys)
    with pytest.raises(InputError, match="'site': every row is 1"):
        load_target("regression", ignore="id", **keys)
    assert load_target("regression", ignore=["id", "site"], **keys).coordinates == ("größe",)


def test_noise_is_required_when_the_fit_is_exact(write):
    keys = {"data": write("t.csv", "a,y\n1,2\n2,4\n3,6\n"), "response": "y", "penalty": {"weight": 1}}
    with pytest.raises(InputError, match="Set `noise`"):
        load_target("regression", **keys)


def test_the_class_taken_as_one_is_named():
    assert load_target("breast_cancer").notes == (
        "diagnosis = 'malignant' is taken as 1, and 'benign' as 0.",
    )


def test_python_beside_the_configs_is_used_tracked_and_reloaded(tmp_path, write):
    files = [write("my_model.py", RIDGE), write("tilt.py", "TILT = 1")]
    write("unused.py", "")
    write(
        "target/mine.yaml",
        "dim: 1\nparams: {a: 2}\nsmooth: {function: my_model.potential}\n"
        "penalty: {kind: my_model.Ridge, weight: 3}",
    )
    assert load_target("mine", config_dir=tmp_path).potential(2) == 22
    write("tilt.py", "TILT = 5")
    with observing_plugins((loaded := []).append):
        assert load_target("mine", config_dir=tmp_path).potential(2) == 30
    assert loaded[0].files == files
    assert target_files(compose("target", "diabetes_lasso")) == [DATA_DIR / "diabetes.csv"]
    assert target_files(compose("target", "gaussian")) == []


@pytest.mark.parametrize(
    ("function", "source", "message"),
    [
        ("other.f", "", r"there is no other\.py"),
        ("potential", "", "a file and a name in it"),
        ("model.potental", "def potential(x): ...", "Did you mean 'potential'"),
        ("model.f", "\n1 / 0", "line 2: ZeroDivisionError"),
        ("model.f", "def f(:", "line 1"),
        ("model.f", "f = 3", "not a function"),
    ],
)
def test_a_broken_python_file_is_refused_with_the_cause(tmp_path, write, function, source, message):
    write("model.py", source)
    with pytest.raises(InputError, match=message):
        load_target("quartic", config_dir=tmp_path, smooth={"function": function})
