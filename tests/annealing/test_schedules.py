import math

import numpy as np
import pytest

import langevin_bench as lb

U = np.linspace(0, 1, 1501)


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("linear", {}, U),
        ("power", {"a": 2.5}, U**2.5),
        ("exponential", {"c": 3}, (np.exp(3 * U) - 1) / (math.exp(3) - 1)),
        ("cosine", {}, np.sin(np.pi * U / 2) ** 2),
    ],
)
def test_formulas(name, params, expected):
    np.testing.assert_allclose(lb.load_annealing(name, **params).from_formula(1500), expected, atol=1e-14)


def test_a_users_schedule(tmp_path):
    (tmp_path / "annealing").mkdir()
    (tmp_path / "annealing" / "root.yaml").write_text("defaults: [power, _self_]\nb: sqrt(u)**a\n")
    np.testing.assert_allclose(lb.load_annealing("root", tmp_path).from_formula(2), [0, 0.25, 1])


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("linear", {"b": "2 * u"}, "from 0 to 1"),
        ("linear", {"b": "u + sin(2 * pi * u)"}, "never fall"),
        ("linear", {"b": "t"}, "'t'"),
        ("exponential", {"c": 0}, "finite"),
        ("adaptive", {"b": "u"}, "either"),
        ("bisection", {"share": 1}, "less than 1"),
        ("linear", {"share": 0.5}, "go together"),
    ],
)
def test_bad_schedules(name, overrides, message):
    with pytest.raises(lb.InputError, match=f"(?s)annealing/{name}.yaml.*{message}"):
        lb.load_annealing(name, **overrides)
