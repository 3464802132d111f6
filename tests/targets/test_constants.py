import pytest

from langevin_bench import load_target
from langevin_bench.targets.constants import check_constants


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("ginzburg_landau", {"side": 2}),
        ("sparse_regression", {"dim": 20, "rows": 8}),
        ("many_well", {"dim": 4}),
    ],
)
def test_built_in_constants_follow_the_size(name, size):
    """The tests of `check` search every built-in at its own size, but thinly where that is large."""
    assert check_constants(load_target(name, **size)) == []


def test_constants_derived_for_a_penalty_that_is_not_convex():
    target = load_target("gaussian_l1", penalty={"kind": "scad"})
    assert target.constants["m"] == pytest.approx(1 - 1 / 2.7)
    assert check_constants(target) == []
    target.constants["m"] = 1
    assert [finding.name for finding in check_constants(target)] == ["m"]


@pytest.mark.parametrize(
    ("name", "planted", "refuted"),
    [
        ("gaussian", {"L": 9.99}, "L"),
        ("gaussian", {"m": 1.01}, "m"),
        ("gaussian", {"M": 5.4}, "M"),
        ("gaussian", {"dissipativity_a": 1.5}, "dissipativity_b"),
        ("log_cosh", {"L": 1.99}, "L"),
        ("log_cosh", {"m": 1.01}, "m"),
        ("log_cosh", {"tau_f": 1.99}, "tau_f"),
        ("quartic", {"L": 1000}, "L"),
        ("quartic", {"growth_p": 2.5}, "growth_c"),
        ("double_well", {"m": 0}, "m"),
        ("double_well", {"semi_convexity": 0.99}, "semi_convexity"),
        ("double_well", {"dissipativity_b": 0.99}, "dissipativity_b"),
        ("gaussian_l1", {"G": 0.99}, "G"),
        ("gaussian_l1", {"L": 100}, "L"),
        ("mixture_l1", {"L_f": 31}, "L_f"),
        ("diabetes_lasso", {"L_f": 3620}, "L_f"),
        ("diabetes_lasso", {"tau_f": 9000}, "tau_f"),
    ],
)
def test_a_planted_constant_is_refuted(name, planted, refuted):
    target = load_target(name)
    target.constants |= planted
    (finding,) = check_constants(target)
    assert finding.name == refuted
    assert str(finding).startswith(f"{refuted} = {target.constants[refuted]:.6g} is wrong")


def test_the_witness_is_where_the_bound_fails():
    target = load_target("log_cosh", smooth="sum(x**2 / 2 + logcosh(x - 7))", constants={"L": 1.5})
    (finding,) = check_constants(target)
    assert (finding.point[0], finding.found) == pytest.approx((7, 2), abs=0.1)
