"""What a claim leaves out is searched: false drafts fall, true theorems stand, and the verdict says where."""

import math
import runpy
from pathlib import Path

import pandas as pd
import pytest
import yaml

import langevin_bench as lb
from langevin_bench.cli import main

pytestmark = pytest.mark.usefixtures("draft_figures")

CORRUPTED = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "corruptions.py"))[
    "corrupted_copies"
]()
ON_ULA = [
    pytest.param(claim, changes, id=f"{claim}-{way}")
    for claim, way, changes, true in CORRUPTED
    if claim.startswith("ula") and not true
]
CONVEX = ["m > 0", "h <= 1 / L"]
STATIONARY = [*CONVEX, "k == inf"]
UNIT = {"name": "gaussian", "dim": 1}
GAUSSIANS = {"families": ["gaussian"]}
WELLS = {
    "params": {"a": "dissipativity_a"},
    "requires": ["a > 0", "h <= 0.5 / L"],
    "search": {"families": ["wells"]},
    "at_most": "3 * exp(-a * h * k / 4) * w2_start + 5 * L / a * sqrt(h * d)",
}
STIFFEST_GAUSSIAN = "sqrt(d / L) * ((1 - h * L / 2)**-0.5 - 1)"


@pytest.fixture
def verify(tmp_path):
    def run(**keys):
        (tmp_path / "claim").mkdir(exist_ok=True)
        values = {"statement": "A draft", "algorithms": ["ula"], "quantity": "w2", "requires": STATIONARY}
        (tmp_path / "claim" / "draft.yaml").write_text(yaml.safe_dump(values | keys))
        return lb.verify("draft", config_dir=tmp_path)

    return run


@pytest.mark.parametrize(("claim", "changes"), ON_ULA)
def test_a_corrupted_theorem_is_violated(claim, changes):
    assert lb.verify(claim, **changes).verdict == "violated"


def test_a_true_theorem_holds_with_the_slack_of_the_stiffest_gaussian():
    """There the bias is sqrt(2) - 1 at h = 1 / L, against a bound of 6."""
    result = lb.verify("ula_w2_pedrotti_whalley")
    assert (result.verdict, result.slack) == ("holds", pytest.approx(6 / (math.sqrt(2) - 1), rel=1e-4))
    assert "(gaussian, two_level and smooth): d from 1 to" in result.searched
    assert result.searched in result.report


def test_a_true_theorem_holds_from_every_start_at_every_step():
    result = lb.verify("ula_w2_mean_curvature", search={"families": ["two_level", "skew"], "effort": 0.5})
    assert result.verdict == "holds"
    assert "k from 0 to inf" in result.searched


@pytest.mark.parametrize(
    ("keys", "needs"),
    [
        ({"at_most": f"1.05 * {STIFFEST_GAUSSIAN}"}, "skew("),
        ({"quantity": {"bias_of": "x[0]"}, "equals": {"value": 0, "within": "1e-3 / sqrt(m)"}}, "skew("),
        ({"requires": [*CONVEX, "k >= 1"], "at_most": "w2_before"}, "start {mean: 0, sd: 1}"),
        ({"quantity": "variance", "at_least": "1 / m"}, "two_level("),
        ({"at_most": "1000 * h * L * sqrt(d / m) / (1 + log(L / m)**9)"}, "two_level("),
        (WELLS, "wells("),
        (
            {"quantity": "chi_squared", "at_most": "50 * (d * h * L)**2", "grid": {"h": ["0.2 / L"]}},
            "dim = 10000",
        ),
        (
            {"quantity": {"bias_of": "x[0]**2"}, "at_least": 0, "search": {"families": ["smooth"]}},
            "centre=10",
        ),
        ({"order": {"in": "h", "at_least": 2, "within": 0.1}}, "gaussian("),
        (
            {
                "algorithms": ["tamed_sgula"],
                "requires": CONVEX,
                "at_most": "w2_start / (1 + k) + 9 / sqrt(m / d)",
            },
            "k =",
        ),
        (
            {
                "requires": ["m == 1", "L == 7", "d == 3", "h <= 1 / L"],
                "quantity": "spectral_gap",
                "at_least": "2 * h",
            },
            "dim = 3",
        ),
    ],
)
def test_a_false_draft_falls_with_no_target_named(verify, keys, needs):
    result = verify(**keys)
    assert result.verdict == "violated"
    assert needs in result.report.partition("Searched")[0]


def test_the_counterexample_is_the_simplest(verify):
    """Without its sqrt(d), the bound of 6 meets a bias of 0.414 sqrt(d) at d = 210."""
    point = verify(at_most="6 * h * L / sqrt(m)").points.iloc[0]
    assert (point.target, point.dim, point.h) == ("gaussian(curvature=1, centre=0)", 1000, 1)
    assert point.value == pytest.approx(math.sqrt(1000) * (math.sqrt(2) - 1))


def test_a_named_target_is_searched_from_every_start(verify):
    keys = {"targets": [UNIT], "requires": CONVEX, "at_most": 10}
    assert verify(**keys).verdict == "violated"
    assert verify(**keys, start=3).verdict == "holds"
    assert verify(**keys, search=False).verdict == "holds"


@pytest.mark.parametrize(
    ("bound", "why"),
    [
        ("1e4 * h * L / sqrt(m)", "too large to confirm"),
        ("6 * (h * L)**1.05 * sqrt(d / m)", "falls as a power"),
    ],
)
def test_what_fails_beyond_the_search_does_not_hold(verify, bound, why):
    result = verify(at_most=bound, search=GAUSSIANS)
    assert result.verdict == "unresolved"
    assert why in result.report


def test_a_grid_law_is_followed_past_the_end_of_its_range(verify):
    """The chain keeps the variance 2h of its noise, so the second bound fails once the weight passes 500."""
    keys = {"algorithms": ["prox_gradient"], "requires": ["h <= 1 / L_f", "k == inf", "d == 1"]}
    keys |= {"quantity": "variance", "search": {"families": ["l1"]}, "grid": {"h": ["0.01 / L_f"]}}
    assert verify(**keys, at_least="2 * h").verdict == "holds"
    assert verify(**keys, at_most="5000 / G**2").verdict == "violated"


def test_acceptance_is_searched_from_the_first_step(verify):
    """From the mode of N(0, 1), MALA accepts with probability 1 / sqrt(1 + h^2)."""
    keys = {"algorithms": ["mala"], "requires": ["h <= 1 / L", "d == 1"], "quantity": "acceptance_rate"}
    result = verify(**keys, grid={"k": [0]}, at_least=0.72, search=GAUSSIANS | {"effort": 0.01})
    assert result.verdict == "violated"


def test_a_transient_chain_does_not_hold(verify):
    keys = {
        "requires": ["m > 0", "h <= 0.01 / m", "k == inf"],
        "search": {"families": ["quartic"], "effort": 0.2},
    }
    result = verify(**keys, at_most="1e3 * sqrt(d / m)")
    assert result.verdict == "unresolved"
    assert "transient" in result.report


def test_a_grid_that_ends_while_the_slack_falls_is_remarked_on(verify):
    keys = {
        "targets": [{"name": "gaussian", "condition": 1}],
        "grid": {"dim": [1, 2], "h": [0.5, 1], "k": [math.inf]},
    }
    result = verify(**keys, at_most="6 * h")
    assert result.verdict == "holds"
    assert "still falling at d = 2" in result.report
    assert "falling at h" not in result.report  # The assumptions end there too.
    assert "falling" not in verify(**keys, at_most="6 * h * sqrt(d)").report


def test_an_order_is_followed_beyond_its_grid(verify):
    """On the grid the variance less 0.99999 falls as h / 2, and in the limit it is 1e-5."""
    keys = {"targets": [UNIT], "quantity": {"mean_of": "x[0]**2 - 0.99999"}}
    assert verify(**keys, order={"in": "h", "at_least": 1, "within": 0.1}).verdict == "violated"


def test_a_param_follows_the_constants_of_each_target(verify):
    """Taming by 1 + c h |g| is free of the scale only if c goes as sqrt(L)."""
    keys = {
        "algorithms": ["tamed_sgula"],
        "at_most": "5 * h * L / sqrt(m)",
        "search": GAUSSIANS | {"effort": 0.5},
    }
    assert verify(**keys, grid={"dim": [1], "algorithm.c": [100]}).verdict == "violated"
    result = verify(**keys, grid={"dim": [1], "algorithm.c": ["sqrt(L)"]})
    assert result.verdict == "holds"
    assert result.points["algorithm.c"].item() ** 2 * result.points.h.item() <= 1 + 1e-9


def test_a_class_with_no_member_is_not_applicable(verify):
    result = verify(requires=["m > L"], at_most=1, search=GAUSSIANS)
    assert result.verdict == "not_applicable"
    assert "outside the assumption m > L" in result.report


def test_the_search_is_seeded(verify, tmp_path):
    first = verify(at_most=f"1.01 * {STIFFEST_GAUSSIAN}", search=GAUSSIANS)
    assert lb.verify("draft", tmp_path, cache=False).report == first.report
    assert lb.verify("draft", tmp_path, search={"seed": 1}).searched != first.searched


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"search": False}, "needs `targets`"),
        ({"search": {"efort": 2}}, "Did you mean 'effort'"),
        ({"search": {"families": ["scew"]}}, "Did you mean 'skew'"),
        ({"grid": {"target.condition": [2]}}, "needs `targets`"),
        ({"grid": {"start": ["3 / sqrt(m)"]}}, "reads 'm', which differs between targets"),
        ({"at_most": "Lf"}, "Did you mean 'L_f'"),
        ({"quantity": {"mean_of": "y"}, "search": GAUSSIANS}, "'y'"),
    ],
)
def test_bad_searches_are_refused_by_file_and_cause(verify, keys, message):
    with pytest.raises(lb.InputError, match=f"claim/draft.yaml.*{message}"):
        verify(**{"at_most": 1} | keys)


OWN_STEP = """
import jax.numpy as jnp
import langevin_bench as lb

class TooHot(lb.Integrator):
    def step(self, kernel, x, memory, noise):
        drift = kernel.drift(x)
        return lb.Move(x - kernel.h * drift + jnp.sqrt(3 * kernel.h) * noise.normal[0], drift)
"""


def test_a_counterexample_is_a_config_folder_that_repeats_it(tmp_path):
    conf, out = tmp_path / "conf", tmp_path / "out"
    draft = {
        "statement": "Costs \\${h}",
        "quantity": "w2",
        "requires": STATIONARY,
        "at_most": "h * L * sqrt(d / m)",
    }
    files = {
        "hot.py": OWN_STEP,
        "algorithm/base.yaml": "integrator: hot.TooHot",
        "algorithm/mine.yaml": "defaults: [base, _self_]",
        "claim/own.yaml": yaml.safe_dump(draft | {"algorithms": ["ula", "mine"], "search": GAUSSIANS}),
        "claim/named.yaml": yaml.safe_dump(
            draft
            | {
                "algorithms": ["ula"],
                "targets": [UNIT],
                "at_most": 0.1,
                "grid": {"h": [0.1, 0.5], "k": [math.inf]},
            }
        ),
    }
    for name, text in files.items():
        (conf / name).parent.mkdir(parents=True, exist_ok=True)
        (conf / name).write_text(text)
    assert main(["verify", "own", "named", "--config-dir", str(conf), "--out", str(out)]) == 0
    first = pd.read_csv(out / "claims.csv").set_index("claim")
    assert first.searched["own"].startswith("Searched")
    assert first.searched["named"] == "Not searched: tested only on its own grid, on gaussian(dim=1)."
    assert (out / "claims_counterexample_own.png").exists()
    crossing = pd.read_csv(out / "claims_counterexamples.csv").query("panel == 'crossing'")
    assert set(crossing.groupby("claim").status.nunique()) == {2}

    conf.rename(tmp_path / "gone")
    again = ["verify", "own_counterexample", "--config-dir", str(out / "counterexamples"), "--out", str(out)]
    assert main(again) == 0
    (row,) = pd.read_csv(out / "claims.csv").itertuples()
    assert (row.verdict, row.tested, row.value, row.statement) == (
        "violated",
        1,
        first.value["own"],
        "Costs ${h}",
    )
    named = lb.verify("named_counterexample", out / "counterexamples")
    assert named.points.value.tolist() == pytest.approx([math.sqrt(4 / 3) - 1])


def test_sharpness_finds_a_worse_case_than_any_gaussian():
    """With curvature 10 on |x| < 0.45 and 1 outside, W2 is 0.05423; on the stiffest Gaussian, 0.04892."""
    result = lb.study("sharpness", claims=["ula_w2_pedrotti_whalley"], effort=1, against_h={"h": [0.05]})
    (worst,) = result.tables["sharpness_worst"].itertuples()
    assert worst.gaussian == pytest.approx(math.sqrt(1 / 7.5) - math.sqrt(0.1))
    assert 0.05423 <= worst.value < result.tables["sharpness_bounds"].bound.item() == pytest.approx(3)
    assert result.tables["sharpness"].slack.item() == pytest.approx(6 / (math.sqrt(2) - 1), rel=1e-4)
    assert set(result.figures) == {"sharpness", "sharpness_slack"}
