from langevin_bench.claims.search.coverage import IN_ROUNDING, UNMEASURED, Coverage, described


def test_undecided_points_are_totalled_over_the_families_with_their_reasons():
    parts = [
        Coverage("gaussian", targets=2, decided=5, undecided={IN_ROUNDING: 1}, ranges={"h": [0.1, 1]}),
        Coverage("skew", undecided={UNMEASURED: 19}),
    ]
    assert described(parts, "point", named=False) == (
        "Searched 5 points on 2 targets (gaussian): h from 0.1 to 1. The search left 20 points undecided: "
        "19 with no exact law within reach, 1 lost in rounding. Nothing was decided on skew."
    )
