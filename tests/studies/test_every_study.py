import pytest

import langevin_bench as lb
from langevin_bench.config.compose import available, compose

# Each further algorithm would only add its compilation; the suite checks every one elsewhere.
SOME = ["ula", "tamed_sgula", "mala"]
WELLS = [{"name": "many_well", "dim": 8}]
FEWER = {
    "leaderboard": {"yardsticks": [], "algorithms": ["mala"]},
    "annealing": {"targets": WELLS, "modes.targets": WELLS, "errors.algorithms": ["mala"]},
    "densities": {"targets": ["double_well_l1"], "algorithms": ["ula", "mala"]},
    "integrators": {"algorithms": ["ula", "heun", "baoab"], "parts.friction.algorithms": ["baoab"]},
    "sparse": {"targets": ["diabetes_lasso"], "recovery.weights": [10, 200]},
    "dimension": {
        "algorithms": SOME[:2],
        "parts.moments.algorithms": ["tamed_sgula"],
        "parts.coupling.algorithms": ["tamed_sgula"],
    },
}


@pytest.mark.parametrize("name", available("study"))
def test_it_runs_at_smoke_and_draws_its_figures(name):
    fewer = {"algorithms": SOME} if compose("study", name).values.get("algorithms") == "all" else {}
    result = lb.study(name, budget="smoke", **fewer | FEWER.get(name, {}))
    assert len(result.tables[name])
    assert len(result.study.summary(result.parts))
    result.figures[name].draw_without_rendering()
    assert any(axes.has_data() for axes in result.figures[name].axes)
