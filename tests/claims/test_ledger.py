"""Claims as a user writes them, from the file to the verdict on their grid."""

import math

import numpy as np
import pytest
import yaml

import langevin_bench as lb

EXAMPLE = """
statement: ULA's W2 error contracts down to a floor of order sqrt(h d)
source: Dalalyan and Karagulyan 2019, Theorem 1
algorithms: [ula]
targets: [gaussian]
requires: ["m > 0", "h <= 2 / (m + L)"]
quantity: w2
at_most: (1 - m * h)**k * w2_start + 1.65 * (L / m) * sqrt(h * d)
expect: holds                # optional; it guards against regressions and never sets the verdict
"""
UNIT = {"name": "gaussian", "dim": 1}
WIDE = {"name": "gaussian", "dim": 100, "condition": 1}
STATIONARY = {"h": [0.5], "k": [math.inf]}


@pytest.fixture
def verify(tmp_path):
    def run(text=None, **keys):
        (tmp_path / "claim").mkdir(exist_ok=True)
        values = {"statement": "A test", "algorithms": ["ula"], "targets": [UNIT], "quantity": "w2"}
        values |= keys
        (tmp_path / "claim" / "mine.yaml").write_text(text or yaml.safe_dump(values))
        return lb.verify("mine", config_dir=tmp_path, search=False, **(keys if text else {}))

    return run


def test_the_example_holds_over_all_that_it_allows(verify):
    result = verify(EXAMPLE, expect="violated")
    assert result.verdict == "holds"
    assert result.points.h.max() == pytest.approx(2 / 11, rel=1e-14)
    assert {0, math.inf} <= set(result.points.k)
    assert result.slack == result.points.slack.min() > 1


def test_the_slack_is_the_closed_form(verify):
    result = verify(grid=STATIONARY, at_most="h")
    assert result.slack == pytest.approx(0.5 / (math.sqrt(4 / 3) - 1))


def test_all_four_assertions(verify):
    assert verify(quantity="variance", grid=STATIONARY, at_least=1.34).verdict == "violated"
    assert verify(quantity="variance", grid=STATIONARY, at_most=1.34).verdict == "holds"
    same = {"value": "1 / (1 - h / 2)", "within": 1e-9}
    assert verify(quantity="variance", grid={"k": [math.inf]}, equals=same).verdict == "holds"
    assert verify(order={"in": "h", "at_least": 1, "within": 0.1}).verdict == "holds"
    assert verify(order={"in": "h", "at_least": 2, "within": 0.1}).verdict == "violated"
    growth = {"in": "d", "equals": 0.5, "within": 0.01}
    assert verify(targets=[WIDE], grid={"h": [0.1], "dim": [1, 4, 16]}, order=growth).verdict == "holds"


@pytest.mark.parametrize("target", [UNIT, "log_cosh"])
@pytest.mark.parametrize("bound", ["w2_start**2", "w2_squared_start"])
def test_a_bound_attained_at_the_start_holds(verify, target, bound):
    result = verify(targets=[target], quantity="w2_squared", grid={"h": [0.1], "k": [0, 5]}, at_most=bound)
    assert (result.verdict, result.slack) == ("holds", pytest.approx(1))


def test_a_kl_bound_from_a_point_is_vacuous():
    assert lb.verify("ula_kl_vempala_wibisono", targets=[UNIT], search=False, start=3).verdict == "vacuous"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            {"targets": [{"name": "gaussian_l1", "penalty": {"weight": 20}}], "grid": {"h": [0.1]}},
            "no constant L",
        ),
        ({"targets": ["double_well"]}, "no constant L, m"),
        ({"grid": {"h": [0.5, 1]}}, "outside the assumption h <= 2 / (m + L)"),
        ({"targets": [UNIT | {"constants": {"m": 0}}]}, "outside the assumption m > 0"),
    ],
)
def test_a_broken_assumption_is_not_applicable_and_is_named(verify, change, named):
    result = verify(EXAMPLE, **change)
    assert result.verdict == "not_applicable"
    assert named in result.report


def test_points_beyond_the_assumptions_are_counted(verify):
    result = verify(EXAMPLE, grid={"h": [0.1, 0.5], "k": [1, 2, 3]})
    assert result.verdict == "holds"
    assert result.points.status.value_counts().to_dict() == {"holds": 3, "left_out": 3}
    assert "Left out 3" in result.report


def test_a_schedule_is_tested_at_finite_steps_only(verify):
    result = verify(algorithms=[{"name": "ula", "schedule": "h / sqrt(1 + k)"}], grid={"h": [0.5]}, at_most=4)
    assert result.verdict == "holds"
    assert "a step that changes with k" in result.report.partition("Left out 1:")[2]


def test_an_algorithm_that_cannot_serve_the_target_is_not_applicable(verify):
    result = verify(targets=["box_gaussian"], grid=STATIONARY, at_most=1)
    assert result.verdict == "not_applicable"
    assert "cannot sample" in result.report


@pytest.mark.parametrize(
    ("constants", "claim", "finding"),
    [
        ({"m": 1, "L": 1}, "ula_w2_dalalyan_karagulyan", "L = 1 is wrong"),
        ({"m": 3, "L": 3}, "ula_kl_vempala_wibisono", "m = 3 is wrong"),
    ],
)
def test_a_false_constant_is_not_blamed_on_the_theorem(tmp_path, constants, claim, finding):
    (tmp_path / "target").mkdir()
    target = {"dim": 1, "smooth": "0.95 * sum(x**2)", "constants": constants}
    (tmp_path / "target" / "steep.yaml").write_text(yaml.safe_dump(target))
    result = lb.verify(claim, tmp_path, targets=["steep"], grid={"h": [0.01], "k": [1]})
    assert result.verdict == "not_applicable"
    assert finding in result.report


def test_a_law_given_survival_holds_only_when_the_claim_says_so(verify):
    keys = {"targets": ["quartic"], "grid": {"h": [0.1], "k": [math.inf]}, "at_most": 1}
    result = verify(**keys)
    assert result.verdict == "unresolved"
    assert "conditional on its survival" in result.report
    result = verify(**keys, settings={"given_survival": True})
    assert result.verdict == "holds"
    assert "conditional on survival" in result.report


def test_diverged_chains_refute_an_upper_bound_and_confirm_no_lower_one(verify):
    keys = {"grid": {"h": [2.5], "k": [math.inf]}, "settings": {"time": 2000, "sampled": True}}
    result = verify(**keys, at_most=1e6)
    assert result.verdict == "violated"
    assert "chains diverged" in result.report
    assert verify(**keys, at_least=1).verdict == "unresolved"


@pytest.mark.parametrize("h", [2, 2.01, 3])
def test_an_unstable_linear_step_refutes_a_bound_on_its_long_run(verify, h):
    result = verify(grid={"h": [h], "k": [5, math.inf]}, at_most=1e6)
    assert result.points.status.tolist() == ["holds", "violated"]
    assert "unstable" in result.report


def test_a_memory_that_cancels_the_noise_is_not_called_unstable(verify):
    """At h = 2, Leimkuhler-Matthews on N(0, 1) is x - xi -> -(x - xi), which stays bounded."""
    result = verify(algorithms=["leimkuhler_matthews"], grid={"h": [2], "k": [math.inf]}, at_most=100)
    assert result.verdict != "violated"


def test_sampling_does_not_hide_that_a_chain_is_transient(verify):
    keys = {"targets": ["quartic"], "start": 0, "grid": {"h": [0.02], "k": [math.inf]}, "at_most": 1}
    result = verify(**keys, settings={"sampled": True})
    assert result.verdict == "unresolved"
    assert "transient" in result.report
    assert verify(**keys, settings={"sampled": True, "given_survival": True}).verdict == "holds"


def test_a_bound_from_some_step_on_is_tested_at_that_step(verify):
    """At k = 1000, 3000 * 0.99^k is 0.13. At stationarity the W2 is 0.0025."""
    result = verify(start=3000, grid={"h": [0.01]}, requires="k >= 1001", at_most=0.1)
    assert result.verdict == "violated"
    assert "k = 1001" in result.report


def test_a_mixing_time_that_reads_the_start_is_tested_at_its_first_step(verify):
    """W2 is about 3 exp(-k h), so it needs the whole of log(3 / eps) / h steps."""
    keys = {"grid": {"h": [0.01]}, "params": {"eps": 0.1}, "at_most": "eps"}
    assert verify(**keys, requires="k >= log(w2_start / eps) / (m * h)").verdict == "holds"
    result = verify(**keys, requires="m > 0 and k >= 0.9 * log(w2_start / eps) / (m * h)")
    assert result.verdict == "violated"
    assert f"k = {math.ceil(90 * math.log(30))}" in result.report


@pytest.mark.parametrize("algorithm", ["mala", "leimkuhler_matthews"])
def test_a_chain_without_bias_has_every_order(verify, algorithm):
    keys = {"algorithms": [algorithm], "grid": {"h": [0.4, 0.2, 0.1]}}
    result = verify(**keys, order={"in": "h", "at_least": 3})
    assert result.verdict == "holds"
    assert "exactly 0" in result.report
    assert verify(**keys, order={"in": "h", "equals": 1, "within": 0.1}).verdict == "violated"


def test_a_bias_lost_in_rounding_is_not_taken_for_none(verify):
    keys = {"quantity": "kl", "grid": {"h": [4e-9, 2e-9, 1e-9]}}
    assert verify(**keys, order={"in": "h", "at_least": 3}).verdict == "unresolved"


def test_an_order_in_k_has_a_default_grid(verify):
    """The bias follows the step, which falls as 1 / sqrt(k)."""
    keys = {"algorithms": [{"name": "ula", "schedule": "h / sqrt(1 + k)"}], "grid": {"h": [0.5]}}
    assert verify(**keys, order={"in": "k", "equals": -0.5, "within": 0.05}).verdict == "holds"


def test_a_bound_is_taken_in_the_limit_at_stationarity(verify):
    keys = {"quantity": "variance", "grid": STATIONARY}
    assert verify(**keys, at_most="1.34 + k * exp(-k)").verdict == "holds"
    assert verify(**keys, at_most="1.33 + k * exp(-k)").verdict == "violated"
    # The limit is 1.34, but rounding makes the formula 0 at a large k.
    assert verify(**keys, at_most="1.34 * k * log(1 + 1 / k)").verdict == "unresolved"


def test_a_claim_reads_as_a_user_types_it(verify):
    text = EXAMPLE.replace('["m > 0", "h <= 2 / (m + L)"]', "[m > 0, h <= minimum(0.05, 1 / L)]")
    result = verify(text + "grid: {d: [2, 1e1], k: 3}")
    assert (result.verdict, result.points.h.max(), set(result.points.dim)) == ("holds", 0.05, {2, 10})


def test_chains_that_have_not_mixed_give_no_verdict_on_stationarity(verify):
    result = verify(grid={"h": [0.01], "k": [math.inf]}, settings={"sampled": True, "time": 0.5}, at_most=0.5)
    assert result.verdict == "unresolved"
    assert "settings.time" in result.report


def test_a_false_bound_in_high_dimension_does_not_hold_by_sampling(verify):
    """The W2 is 10 (sqrt(1 / 0.6) - 1) = 2.9, of which a slice sees a tenth."""
    keys = {"targets": [WIDE], "grid": {"h": [0.8], "k": [math.inf]}, "settings": {"sampled": True}}
    assert verify(**keys, at_most=1).verdict == "violated"
    result = verify(**keys, at_most=2.9)
    assert result.verdict == "unresolved"
    assert result.points.low[0] < 10 * (math.sqrt(1 / 0.6) - 1) < result.points.high[0]


def test_coupling_shows_order_one_towards_the_wrong_law(verify):
    keys = {"targets": [WIDE], "algorithms": ["tsula_smooth"], "grid": {"h": [0.2, 0.1, 0.05, 0.025]}}
    order = {"in": "h", "at_least": 1, "within": 0.1}
    gap = verify(**keys, quantity="coupling_gap", order=order)
    assert gap.verdict == "holds"
    assert "says nothing of its bias" in gap.report
    assert verify(**keys, order=order).verdict == "violated"


@pytest.mark.parametrize("dim", [1, 4])
@pytest.mark.parametrize(
    "quantity", ["w1", "w2", "w2_squared", "kl", "tv", "mean", "variance", "sd", "second_moment_bias"]
)
def test_sampled_intervals_cover_the_exact_law(verify, quantity, dim):
    keys = {"targets": [UNIT | {"dim": dim, "condition": 2}], "quantity": quantity, "at_most": 0}
    keys["grid"] = {"h": [0.4], "k": [1, 4, math.inf]}
    exact, sampled = (verify(**keys, settings={"sampled": flag}).points for flag in (False, True))
    assert sampled.method.str.startswith("sampled").all()
    assert np.all((sampled.low <= exact.high) & (exact.low <= sampled.high))
    assert sampled.low[0] > (0.1 if quantity == "kl" else 0.7) * exact.low[0]


def test_a_coupling_confirms_a_bound_below_the_noise_floor(verify):
    """Two exact samples of this size in ten dimensions are 2 apart."""
    keys = {"targets": [{"name": "log_cosh", "dim": 10}], "algorithms": ["tamed_sgula"]}
    result = verify(**keys, grid={"h": [0.01], "k": [math.inf]}, settings={"time": 10}, at_most=0.5)
    assert result.verdict == "holds"
    assert "coupling" in result.report


def test_behaviour_against_closed_forms(verify):
    grid = {"h": [0.05, 0.2]}
    rate = verify(quantity="contraction_rate", grid=grid, equals={"value": "1 - h", "within": 1e-9})
    fitted = verify(quantity="fitted_rate", grid=grid, equals={"value": "m", "within": 0.1})
    kink = {"targets": ["gaussian_l1"], "start": 0, "grid": grid | {"k": [1]}}
    effect = verify(**kink, quantity="subgradient_effect", equals={"value": "2 * h", "within": 1e-6})
    assert [result.verdict for result in (rate, fitted, effect)] == ["holds"] * 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "exactly one of"),
        ({"at_most": 1, "at_least": 0}, "found at_most and at_least"),
        ({"at_most": "w2_strat"}, "Did you mean 'w2_start'"),
        ({"at_most": "h^2"}, r"write \*\*"),
        ({"at_most": 1, "quantity": "W2"}, "no quantity 'W2'"),
        ({"at_most": 1, "grid": {"levels": [3]}}, "no grid axis 'levels'"),
        ({"at_most": 1, "grid": {"h": [-1]}}, "positive numbers"),
        ({"at_most": 1, "grid": {"k": [0.5]}}, "counts steps"),
        ({"at_most": 1, "grid": {"dim": [1.5]}}, "whole numbers"),
        ({"at_most": 1, "settings": {"chain": 9}}, "Did you mean 'chains'"),
        ({"at_most": 1, "settings": {"chains": "many"}}, "positive number"),
        ({"at_most": 1, "algorithms": []}, "needs `algorithms`"),
        ({"at_most": 1, "params": {"h": 1}}, "is an axis"),
        ({"at_most": "max(h - 1, 0)"}, "write maximum"),
        ({"at_most": 1, "grid": {"h": [math.inf]}}, "positive numbers"),
        ({"at_most": 1, "start": [1, 2]}, "start has shape"),
        ({"at_most": 1, "grid": {"start": [{"mean": 0}]}}, "mean and sd"),
        ({"equals": {"value": 1, "within": -0.1}}, "is a tolerance"),
        (
            {"at_most": "c", "algorithms": ["tamed_sgula"], "targets": [UNIT | {"constants": {"c": 7}}]},
            "'c' is both a constant of the target and a param",
        ),
        ({"at_most": "sd", "targets": [UNIT | {"constants": {"sd": 7}}]}, "'sd' is both"),
        ({"order": {"in": "h", "equals": 1}}, "needs a tolerance"),
        ({"order": {"in": "step", "at_least": 1}}, "order.in: w2 has no axis for an order"),
        ({"at_most": "w2 <= h"}, "at_most: 'w2 <= h' is a comparison"),
        ({"at_most": "C * h"}, "at_most: .*name 'C'. Define it under `params`"),
        ({"at_most": "h[2]", "grid": STATIONARY}, "at_most: Cannot evaluate"),
        ({"equals": 1}, "equals: give a tolerance"),
        ({"equals": {"value": "minimum(h", "1)": None, "within": 1}}, "equals: YAML has cut"),
        ({"equals": {"value": 1, "within": "-h"}, "grid": STATIONARY}, "equals.within: .* is a tolerance"),
        ({"order": 1}, "order: name the axis"),
        ({"order": {"in": "h", "atleast": 1}}, "order: .*Did you mean 'at_least'"),
        ({"order": {"in": "h", "at_least": "p"}}, "order.at_least: .*name 'p'"),
        ({"at_most": 1, "requires": "h < 1 / Lf"}, "requires: .*Did you mean 'L_f'"),
        ({"at_most": "a", "params": {"a": "b + 1", "b": 2}}, "params.a reads 'b', so it must come after"),
        ({"at_most": 1, "grid": {"h": ["2 h"]}}, "grid.h: Cannot read"),
        ({"at_most": 1, "grid": {"h": ["-L"]}}, "grid.h: -L gives -1"),
        ({"at_most": 1, "grid": {"d": 1, "dim": 2}}, "grid: give `d` or `dim`"),
        ({"at_most": 1, "start": "far"}, "start: give a number"),
        ({"at_most": 1, "targets": ["gausian"]}, "targets: .*Did you mean 'gaussian'"),
        ({"at_most": 1, "algorithms": ["ulla"]}, "algorithms: .*Did you mean 'ula'"),
    ],
)
def test_bad_claims_are_refused_by_file_and_cause(verify, keys, message):
    with pytest.raises(lb.InputError, match=f"claim/mine.yaml.*{message}"):
        verify(**keys)
