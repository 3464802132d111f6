import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from langevin_bench.claims.statement import Condition, Order, Statement
from langevin_bench.claims.verdict import FALSE_ALARMS, decide
from langevin_bench.core.estimate import Estimate
from langevin_bench.core.formula import Formula
from langevin_bench.quantities.measurement import Measurement, Point

STEPS = [0.1 / 2**i for i in range(6)]


def statement(relation, value, within="0", requires=(), order=None, limits=(0, math.inf)):
    condition = Condition(relation, Formula(str(value)), Formula(str(within)))
    return Statement("q", condition, order, tuple(map(Formula, requires)), limits)


def exact(value, error=0.0, kind="exact", **notes):
    return Measurement.of(Estimate(value, error), "test", kind, **notes)


def point(found, h=0.1, same=(), **variables):
    return Point({"target": "t"}, {"h": h}, {"h": 0}, {}, {"q": found, **variables}, same)


@pytest.mark.parametrize(
    ("claim", "found", "verdict", "slack"),
    [
        (statement("at_most", 2), exact(1, 0.1), "holds", 2),
        (statement("at_most", 2), exact(4, 0.1), "violated", 0.5),
        (statement("at_most", 2), exact(1.6, 0.5), "unresolved", 1.25),
        (statement("at_least", 2), exact(6, 0.1), "holds", 3),
        (statement("at_least", 2), exact(1, 0.1), "violated", 0.5),
        (statement("at_least", -4, limits=(-math.inf, 0)), exact(-2), "holds", 2),
        (statement("equals", 1, 0.1), exact(1.05, 0.01), "holds", 2),
        (statement("equals", 1, 0.1), exact(0.8, 0.01), "violated", 0.5),
        (statement("equals", 1, 0.1), exact(1.05, 0.2), "unresolved", 2),
        (statement("at_most", 2), exact(1, kind="lower"), "unresolved", 2),
        (statement("at_most", 2), exact(4, kind="lower"), "violated", 0.5),
        (statement("at_most", 2), exact(1, kind="upper"), "holds", 2),
        (statement("at_most", 2), exact(4, kind="upper"), "unresolved", 0.5),
        (statement("at_least", 2), exact(4, kind="lower"), "holds", 2),
        (statement("at_least", 2), exact(1, kind="upper"), "violated", 0.5),
        (statement("at_most", "inf"), exact(1), "vacuous", math.inf),
        (statement("at_most", 1.5, limits=(0, 1)), exact(0.5), "vacuous", 3),
        (statement("at_least", -1), exact(0.5), "vacuous", math.inf),
        (statement("at_most", 2), exact(1, doubt="chains diverged"), "unresolved", 2),
        (statement("at_most", 2), exact(math.inf, kind="lower", doubt="diverged"), "violated", 0),
        (statement("at_most", 2), exact(math.nan), "unresolved", math.nan),
        (statement("at_most", 2), Measurement.unknown("no method"), "unresolved", math.nan),
        (statement("at_most", "sqrt(-h)"), exact(1), "unresolved", math.nan),
        (statement("at_most", 2, requires=["h > 1"]), exact(4), "not_applicable", math.nan),
    ],
)
def test_one_point(claim, found, verdict, slack):
    decision = decide(claim, [point(found)])
    assert decision.verdict == verdict
    assert decision.slack == pytest.approx(slack, nan_ok=True)


def test_one_counter_example_outweighs_the_rest_and_is_named():
    found = {0.1: exact(0.5), 0.2: exact(1, 0.5), 0.3: exact(3), 0.4: exact(2), 9: exact(99)}
    decision = decide(statement("at_most", 1, requires=["h < 1"]), [point(q, h) for h, q in found.items()])
    assert decision.verdict == "violated"
    assert "2 of 4 points. Counter-example at t, h = 0.3" in decision.report
    assert "Left out 1: outside the assumption h < 1" in decision.report


@pytest.mark.parametrize("kind", ["exact", "upper"])
def test_a_slack_that_rests_on_a_bound_of_the_quantity_says_so(kind):
    report = decide(statement("at_most", 2), [point(exact(1, kind=kind))]).report
    assert ("the true slack may be larger" in report) == (kind == "upper")


def test_the_report_tells_the_end_of_an_interval_from_the_bound():
    report = decide(statement("at_most", 1.6976), [point(exact(1.6988, 0.0007))]).report
    assert "in [1.6981, 1.6995], where the claim says at most 1.6976" in report


def test_a_bound_that_is_not_a_number_at_one_point_stops_holds():
    decision = decide(statement("at_most", "sqrt(1 - h)"), [point(exact(0.1), h) for h in (0.1, 2)])
    assert decision.verdict == "unresolved"
    assert "h = 2" in decision.report


def test_equality_survives_rounding_but_a_small_excess_does_not():
    assert decide(statement("at_most", "0.1 + 0.7"), [point(exact(0.8))]).verdict == "holds"
    assert (
        decide(statement("at_most", "s"), [point(exact(3 + 1e-9, 1e-8), s=exact(3, 1e-8))]).verdict == "holds"
    )
    assert decide(statement("at_most", 3), [point(exact(3 + 1e-7, 1e-8))]).verdict == "violated"
    assert decide(statement("at_most", 1e-14), [point(exact(1e-12, 1e-15))]).verdict == "violated"


def test_a_tiny_bound_is_not_equal_to_a_number_lost_in_rounding():
    found = [point(exact(6e-16, 1e-14))]
    assert decide(statement("at_most", 1e-18), found).verdict == "unresolved"
    assert decide(statement("at_most", 0), found).verdict == "holds"


def test_the_error_of_a_variable_counts_unless_it_is_the_quantity_itself():
    wide = exact(1, 0.5)
    assert decide(statement("at_most", "s"), [point(exact(0.9), s=wide)]).verdict == "unresolved"
    assert decide(statement("at_most", "s"), [point(wide, same=("s",), s=wide)]).verdict == "holds"


def test_an_assumption_within_its_error_cannot_support_a_counter_example():
    claim = statement("at_most", 1, requires=["s > 1"])
    assert decide(claim, [point(exact(5), s=exact(1.1, 0.5))]).verdict == "unresolved"
    assert decide(claim, [point(exact(5), s=exact(2, 0.5))]).verdict == "violated"


def test_an_unresolved_report_says_how_many_samples_settle_it():
    def report(stderr):
        return decide(
            statement("at_most", 1), [point(Measurement.of(Estimate(0.9, stderr=stderr), "test"))]
        ).report

    assert "about 14 times as many samples" in report(0.1)
    assert report(0.1 / 14**0.5).startswith("Holds")


def test_false_alarms_are_controlled_over_the_grid():
    """The bound is attained at 20 points. Testing each at 1% alone would raise an alarm in 10% of grids."""
    random, trials, claim = np.random.default_rng(0), 300, statement("at_most", 5)
    grids = (
        [point(Measurement.of(Estimate.of_replicates(row), "test")) for row in random.normal(5, 1, (20, 4))]
        for _ in range(trials)
    )
    alarms = sum(decide(claim, grid).verdict == "violated" for grid in grids)
    assert alarms <= stats.binom.ppf(0.999, trials, FALSE_ALARMS)


@pytest.mark.parametrize("hits", [0, 3, 50])
def test_a_share_has_the_exact_binomial_interval(hits):
    expected = stats.binomtest(hits, 50).proportion_ci(0.99)
    assert Estimate(hits / 50, trials=50).interval(0.01) == pytest.approx(tuple(expected))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.floats(0.01, 10), st.floats(0.01, 10), st.floats(1e-3, 1), st.floats(-1, 1))
def test_no_verdict_contradicts_a_truth_inside_the_interval(truth, bound, error, offset):
    verdict = decide(statement("at_most", bound), [point(exact(truth + offset * error, error))]).verdict
    assert verdict != ("violated" if truth <= bound else "holds") or math.isclose(truth, bound)


def test_a_point_survives_storage():
    stored = point(
        Measurement(Estimate.of_replicates([1, 2]), None, "m"), math.inf, ("s",), s=exact(math.inf)
    )
    assert Point.from_json(stored.to_json()) == stored


@pytest.mark.parametrize(
    ("relation", "value", "kind", "verdict"),
    [
        ("at_least", 0.5, "exact", "holds"),
        ("equals", 1, "exact", "holds"),
        ("at_least", 1.5, "exact", "violated"),
        ("at_most", 0.5, "exact", "violated"),
        ("at_least", 0.5, "upper", "holds"),
        ("at_least", 1.5, "upper", "unresolved"),
        ("at_least", 0.5, "lower", "unresolved"),
        ("at_least", 1.5, "lower", "violated"),
    ],
)
def test_an_order_and_the_side_that_a_bound_decides(relation, value, kind, verdict):
    points = [point(exact(h + 5 * h**2, kind=kind), h) for h in STEPS]
    assert decide(statement(relation, value, 0.1, order=Order("h", "small")), points).verdict == verdict


def test_an_order_is_taken_at_the_end_that_is_asked_for():
    points = [point(exact(h**0.5 + h**2), h) for h in np.geomspace(1e-3, 1e3, 13)]
    for end, order in (("small", 0.5), ("large", 2)):
        assert decide(statement("equals", order, 0.05, order=Order("h", end)), points).verdict == "holds"


def test_negative_values_have_an_order_but_negative_lower_bounds_have_none():
    claim = statement("at_least", 1, 0.1, order=Order("h", "small"))
    assert decide(claim, [point(exact(-h), h) for h in STEPS]).verdict == "holds"
    useless = Measurement.of(Estimate.of_replicates([-1.0, -1.1, -0.9, -1.0]), "test", "lower")
    assert decide(claim, [point(useless, h) for h in STEPS]).verdict == "unresolved"


def test_a_sampled_order_resamples_whole_seeds():
    scales = np.random.default_rng(0).lognormal(0, 0.2, 8)
    points = [point(Measurement.of(Estimate.of_replicates(h * scales), "test"), h) for h in STEPS]
    assert decide(statement("equals", 1, 0.01, order=Order("h", "small")), points).verdict == "holds"


@pytest.mark.parametrize("curve", [lambda h: h / (1 + 3 * h**0.5), lambda h: h * math.log(1 / h)])
def test_precise_samples_of_a_curve_that_still_bends_do_not_refute_its_order(curve):
    noise = np.random.default_rng(0).lognormal(0, 0.002, (6, 8))
    ends = (Estimate.of_replicates(curve(h) * row) for h, row in zip(STEPS, noise, strict=True))
    points = [point(Measurement.of(end, "test"), h) for h, end in zip(STEPS, ends, strict=True)]
    assert decide(statement("at_least", 1, order=Order("h", "small")), points).verdict == "unresolved"


def test_a_sampled_floor_that_begins_to_show_stops_an_order_from_holding():
    noise = np.random.default_rng(0).lognormal(0, 0.002, (6, 8))
    ends = (Estimate.of_replicates((h + 0.001) * row) for h, row in zip(STEPS, noise, strict=True))
    points = [point(Measurement.of(end, "test"), h) for h, end in zip(STEPS, ends, strict=True)]
    assert decide(statement("at_least", 0.5, order=Order("h", "small")), points).verdict == "unresolved"


def test_an_order_lost_in_rounding_says_where_to_move_the_grid():
    points = [point(exact(math.exp(-1 / h), 1e-12), h) for h in STEPS]
    decision = decide(statement("at_least", 1, order=Order("h", "small")), points)
    assert decision.verdict == "unresolved"
    assert "keep `grid.h` above 0.025" in decision.report


@pytest.mark.parametrize(
    "found",
    [
        [exact(h) for h in STEPS[:2]],
        [exact(1e-15, 1e-14)] * 6,
        [*(exact(h) for h in STEPS[:5]), exact(math.inf, kind="lower", doubt="diverged")],
        [*(exact(h) for h in STEPS[:5]), Measurement.unknown("unmixed")],
    ],
)
def test_no_order_holds_on_too_few_points_or_with_the_last_in_doubt(found):
    points = list(map(point, found, STEPS))
    assert decide(statement("at_least", 0.5, order=Order("h", "small")), points).verdict == "unresolved"
