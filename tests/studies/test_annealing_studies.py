"""The annealing studies and quantities, against values that were found by other means."""

import math

import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.core.errors import InputError
from langevin_bench.core.precision import in_float64
from langevin_bench.io.tables import from_csv
from langevin_bench.quantities.annealing_setup import AnnealingProblem
from langevin_bench.quantities.weight_samples import quantile_of
from langevin_bench.studies.evidence.study import log_z_by_importance

pytestmark = pytest.mark.usefixtures("draft_figures")

# N(0, 1) to N(1, 1/4) at h = 0.1, shifted and doubled in size.
NORMAL, START, STEP = lb.load_target("gaussian", dim=1), {"mean": -2, "sd": 2}, 0.4
ULA, LINEAR = lb.load_algorithm("ula"), lb.load_annealing("linear")


def study(words, out, part=""):
    name, *settings = words.split()
    assert main(["study", name, *settings, "budget=smoke", "--out", str(out)]) == 0
    assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    return from_csv((out / f"{name}{part}.csv").read_bytes())


@pytest.mark.parametrize(
    ("kernel", "weights", "first", "second"),
    [
        ("perfect", "backward", 1, 1.32929155),
        ("diffusion", "backward", 1, 1.76710710),
        (ULA, "plain", 0.95578428, 1.60410790),
        (ULA, "backward", 1, 1.69701449),
    ],
)
@in_float64
def test_a_gaussian_course_has_the_reference_moments(kernel, weights, first, second):
    setup = AnnealingProblem(NORMAL, kernel, LINEAR, START, weights).at(10, 2, STEP)
    assert [math.exp(setup.exact.log_moment(k).value) for k in (1, 2)] == pytest.approx(
        [first, second], abs=1e-7
    )
    if kernel is ULA:
        estimates = np.exp(setup.replicates(100, 400).log_z_errors)
        assert estimates.mean() == pytest.approx(first, abs=4 * math.sqrt((second - first**2) / 40_000))
        assert estimates.var() == pytest.approx((second - first**2) / 100, rel=4 * math.sqrt(2 / 400))


def test_the_interval_of_a_quantile_covers_it():
    ends = [quantile_of(row, 0.2).interval(0.01) for row in np.random.default_rng(0).random((200, 400))]
    assert all(0 < low < 0.2 < high < 0.45 for low, high in ends)


@in_float64
def test_importance_sampling_gives_the_lassos_log_z():
    target = lb.load_target("diabetes_lasso")
    found = log_z_by_importance(target, lb.reference(target).draws)
    assert abs(found.value + 250.1262) < 4 * math.hypot(found.stderr, 0.0004) < 0.02


def test_ess_bounds_lie_under_the_exact_ess(tmp_path):
    rows = study("ess_bounds temperature.values=[4,16] folklore.levels=[10] inexactness=null", tmp_path)
    cooled = rows.query("sweep == 'temperature' and value == 16")
    assert list(1 / cooled.exact) == pytest.approx([2.039, 1.360], abs=2e-3)
    slow = rows.query("sweep == 'folklore' and algorithm == 'diffusion'")
    assert 1 / slow.exact.item() == pytest.approx(13.28, abs=0.02)
    limits = from_csv((tmp_path / "ess_bounds_bounds.csv").read_bytes()).query("bound != 'folklore'")
    both = limits.merge(rows, on=["sweep", "algorithm", "levels"]).query("sweep == 'levels'")
    assert both.bound.nunique() == 5
    assert (both.ess_fraction <= both.exact + 1e-5).all()


def test_annealing_spends_one_budget_on_every_schedule(tmp_path):
    rows = study(
        "annealing targets=[double_well] modes.targets=[double_well] errors.algorithms=[ula]", tmp_path
    )
    assert rows.oracle_calls.nunique() == 1
    modes = from_csv((tmp_path / "annealing_modes.csv").read_bytes())
    assert (abs(modes.truth - 0.5) < 4 * modes.truth_stderr).all()


def test_evidence_is_compared_with_quadrature(tmp_path):
    (row,) = study("evidence targets=[double_well_l1]", tmp_path).itertuples()
    assert row.truth == pytest.approx(0.3215293, abs=1e-6)
    assert abs(row.standard_errors) < 4


@pytest.mark.parametrize("changes", [{"algorithms": []}, {"settings": {"kernel": "perfect"}}])
def test_a_claim_names_one_kind_of_move(changes):
    with pytest.raises(InputError, match="either `algorithms`"):
        lb.verify("ess_mixing", **changes)
