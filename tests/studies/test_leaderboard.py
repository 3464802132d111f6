import math
import shutil
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.config.algorithm import second_parameter
from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import available, compose, validate
from langevin_bench.config.study import Planner
from langevin_bench.core.precision import in_float64
from langevin_bench.diagnosis.checks import check_algorithm
from langevin_bench.io.tables import from_csv
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.reports import Report
from langevin_bench.sampling.adaptation import virial_bias
from langevin_bench.sampling.metering import understatement
from langevin_bench.sampling.whole import start_sampler
from langevin_bench.studies.kinds import build_study, figures_of
from langevin_bench.studies.leaderboard import ranking
from langevin_bench.studies.leaderboard.baselines import nuts
from langevin_bench.studies.leaderboard.entries import Rules, algorithm_entry, baseline_entry
from langevin_bench.studies.leaderboard.measure import checkpoints, projected_calls
from langevin_bench.studies.leaderboard.ranking import ENTRY, PLACE, rank
from langevin_bench.studies.leaderboard.typesetting import by_group, to_latex, to_markdown
from langevin_bench.targets.modes import modes

AWKWARD = "=50% $x_1 | [b]"
CALLS = checkpoints(10_000)
WOBBLE = np.exp(np.linspace(-0.1, 0.1, 8))


def names(target, algorithm):
    return dict(zip(PLACE + ENTRY, (target, target, "", algorithm, algorithm, False), strict=True))


def entry(target, algorithm, calls, wobble=WOBBLE, **changes):
    """Its error falls like 1 / calls, and is 0.01 after so many."""
    facts = dict.fromkeys([*ranking._MEDIANS, "second_value", "dim"], 1.0) | dict.fromkeys(
        ranking._SHARES, 0.0
    )
    repeats = pd.DataFrame(names(target, algorithm) | facts | {"second": "", "seed": range(8)} | changes)
    curves = repeats[["target", "algorithm", "seed"]].merge(pd.DataFrame({"calls": CALLS}), how="cross")
    return repeats, curves.assign(error=0.01 * calls * wobble[curves.seed] / curves.calls)


def ranked(*entries, skipped=()):
    absent = pd.DataFrame([names(*pair) for pair in skipped], columns=PLACE + ENTRY)
    absent["group"] = entries[0][0].group[0]
    return rank(*(pd.concat(part) for part in zip(*entries, strict=True)), absent)


def test_the_error_must_stay_low():
    errors = np.array([[1, 0.005, 0.02, 0.005], [1, 0.005, 0.005, 0.03], [np.inf] * 4, [0.001] * 4])
    assert projected_calls(errors, np.array([1.0, 2, 4, 8])).tolist() == pytest.approx([8, 24, np.inf, 1])


def test_overlapping_intervals_tie_and_a_wide_one_earns_no_rank():
    erratic = entry("t", "d", 3000, WOBBLE**30)
    board = ranked(entry("t", "c", 2000), erratic, entry("t", "a", 1000), entry("t", "b", 1050))[
        "leaderboard"
    ]
    assert board.algorithm.tolist() == list("abcdabcd")
    assert board["rank"].tolist() == [1, 1, 3, 3] * 2
    assert board.calls_to_low_error[:3].tolist() == pytest.approx([1000, 1050, 2000], rel=0.05)


def test_those_that_never_get_there_go_by_their_final_error():
    board = ranked(entry("t", "a", 1e9), entry("t", "b", 9000), entry("t", "c", 1e8))["leaderboard"]
    rows = board[~board.overall].set_index("algorithm")
    assert rows["rank"].to_dict() == {"b": 1, "c": 2, "a": 3}
    assert np.isinf(rows.calls_to_low_error[["a", "c"]]).all()


def test_a_mean_over_a_failure_is_marked_as_a_lower_bound():
    board = ranked(entry("t", "a", 2000), entry("t", "b", 50_000), entry("t", "c", np.inf))["leaderboard"]
    assert by_group(board, None).Overall.tolist() == ["1 (2k)", "2 (~50k)", "3 (>1M)"]


def test_one_stuck_chain_removes_no_rank():
    unlucky = entry("t", "a", 1000, np.append(WOBBLE[:7], 1e6), stuck_share=[0.0] * 7 + [1.0])
    rows = ranked(unlucky, entry("t", "b", 5000))["leaderboard"]
    assert (rows.algorithm[0], rows["rank"][0], rows.stuck_share[0]) == ("a", 1, 1 / 8)


def test_skipping_the_hard_target_gains_nothing():
    both = [entry("easy", "a", 2500), entry("hard", "a", 40_000)]
    skipped = [("hard", "b"), ("easy", "c"), ("hard", "c"), *(("unknown", name) for name in "abc")]
    board = ranked(*both, entry("easy", "b", 1200), skipped=skipped)["leaderboard"]
    assert by_group(board, None).iloc[:, :5].values.tolist() == [
        ["a", "1 (~10k)", "2 (2.6k)", "1 (error 0.04)", "skipped"],
        ["b", "partial", "1 (1.2k)", "skipped", "skipped"],
        ["c", "skipped", "skipped", "skipped", "skipped"],
    ]


def test_a_board_on_which_every_chain_diverged_and_no_entry_ran_everywhere_is_still_written():
    lost = [entry(*pair, np.inf, diverged_share=1.0, group="g") for pair in ("ta", "ub")]
    tables, report = ranked(*lost, skipped=["tb", "ua"]), Report("s", "leaderboard")
    parts = tables["leaderboard"], tables["groups"]
    files = report.table_files(tables, {"md": to_markdown(*parts), "tex": to_latex(*parts)})
    assert b"| a | 1 (diverged) | skipped |" in files["s.md"]
    assert "s.png" in report.figure_files(figures_of(compose("study", "leaderboard")), files)


@in_float64
def result(target, sampler, calls=4000, repeats=8, second=None):
    """The projected calls of the median curve, and the repeats."""
    rules = {"calls": calls, "repeats": repeats, "draws": 32, "reference_draws": 16_384}
    if isinstance(sampler, str):
        tables = baseline_entry(target, sampler, rules)
    else:
        algorithm = sampler if isinstance(sampler, Algorithm) else Algorithm(sampler=sampler)
        tables = algorithm_entry(target, algorithm, second or {}, rules)
    curve = tables["curves"].groupby("calls").error.median()
    return float(projected_calls(curve.to_numpy(), curve.index.to_numpy())), tables["repeats"]


def yielding(draw):
    def run(oracle, start, rng):
        while True:
            yield draw(rng, (50, oracle.dim))

    return run


def test_exact_draws_score_what_theory_predicts():
    """The median of the largest of m independent chi-squares, over n, is 0.01; the reference adds 1 / N."""
    target, repeats = lb.load_target("gaussian", dim=30, condition=1), 64
    calls, rows = result(target, yielding(lambda rng, shape: rng.standard_normal(shape)), 2500, repeats)
    count, reference = 2 * (30 + 8) + 1, 4 * 16_384 * 7 / 8
    assert rows.functions[0] == count
    # The median of 64 repeats lies between these quantiles of one, with a probability of 0.999.
    low, high = stats.chi2.ppf(stats.beta.ppf([0.0005, 0.9995], 32.5, 32.5) ** (1 / count), 1)
    assert low / (0.01 - low / reference) < calls < high / (0.01 - high / reference)
    # It is the least of 77 estimates of 1, each with an sd of about 0.05.
    assert 0.75 < rows.ess_per_call[0] < 1


def test_draws_that_are_yielded_together_wait_for_all_the_calls_before_them():
    def run(oracle, x, rng):
        while True:
            oracle.value(np.zeros((1500, 1)))
            yield rng.standard_normal((1500, 1))

    calls, rows = result(lb.load_target("gaussian", dim=1), run)
    assert calls == pytest.approx(1500, rel=0.05)
    assert rows.ess_per_call[0] > 0.5


def test_a_generators_warm_up_is_tuning():
    def run(oracle, x, rng):
        oracle.value(np.zeros((2000, 1)))
        while True:
            yield rng.standard_normal(1)

    calls, rows = result(lb.load_target("gaussian", dim=1), run, 3000)
    assert (rows.tuning_calls == 1999).all()
    assert rows.hindsight[0] == calls - 1999 > 0


def funnel(rng, shape, shrink=1.0):
    z = rng.standard_normal(shape)
    height = 3 * shrink * z[:, :1]
    return np.hstack([height, np.exp(height / 2) * z[:, 1:]])


def test_on_the_funnel_wrong_sds_never_get_there_and_exact_draws_do():
    target = lb.load_target("funnel")
    assert result(target, yielding(funnel))[0] < 2000
    assert result(target, yielding(lambda rng, shape: funnel(rng, shape, 0.45)))[0] > 10 * 4000


def test_students_t3_tells_samplers_apart():
    target = lb.Target(2, lambda x: 2 * jnp.log1p(x**2 / 3).sum())
    exact = result(target, yielding(lambda rng, shape: rng.standard_t(3, shape)))[0]
    repeated = result(target, yielding(lambda rng, shape: np.repeat(rng.standard_t(3, (10, 2)), 5, 0)))[0]
    gaussian = result(target, yielding(lambda rng, shape: rng.normal(0, 3**0.5, shape)))[0]
    assert exact < 800 < repeated < 4000 < gaussian


def test_a_bias_along_the_stiff_axis_shows():
    """No coordinate's variance is off by more than 1%, but the narrow axis's is by 100%."""
    target = lb.Target(2, lambda x: ((x[0] + x[1]) ** 2 + 100 * (x[0] - x[1]) ** 2) / 4)
    root = np.array([[1, 1], [0.1 * 2**0.5, -0.1 * 2**0.5]]) / 2**0.5
    _, rows = result(target, yielding(lambda rng, shape: rng.standard_normal(shape) @ root))
    assert rows.error.median() == pytest.approx(1 / 2, rel=0.15)


def test_nuts_is_not_stuck_where_trajectories_are_long():
    precisions = np.geomspace(1e-2, 1e2, 100)
    calls, rows = result(lb.Target(100, lambda x: (precisions * x**2).sum() / 2), "nuts", 120_000, 2)
    assert calls < 120_000
    assert not rows.stuck_share.any()


@in_float64
def test_nuts_is_not_stuck_on_the_sparse_regression():
    """Its reference is too dear for a test, but U alone shows whether the chain moves, and where."""
    target = lb.load_target("sparse_regression")
    chains = start_sampler(nuts, target, Rules(10**6, 1, 2, 2).starts(target), [0], 10**6)
    values = [target.potential(x) for x in chains.advance(16, 1, 10**6).points[:, 0]]
    assert len(set(values)) > 12
    # A log-concave law has a mean U within dim of its least, with an sd of sqrt(dim) at most.
    assert np.mean(values) - target.potential(modes(target).centres[0]) < 300 + 3 * 300**0.5


@pytest.mark.parametrize(("dim", "sd"), [(8, 1.1), (1, 3)])
def test_the_virial_is_the_bias_of_u_on_a_gaussian_however_large(dim, sd):
    x = sd * np.random.default_rng(0).standard_normal((200_000, dim))
    assert virial_bias(x, x, np.zeros(dim)) == pytest.approx((sd**2 - 1) * math.sqrt(dim / 2), rel=0.03)


def test_ula_is_tuned_to_a_bias_of_0058_from_a_far_start():
    """On N(0, I), ULA's U is off by h sqrt(dim / 8) / (1 - h / 2) of its sd.

    That is measured at the twin's h of about 0.26 and taken for linear, so the tuned h is 13% short.
    """
    target = lb.load_target("gaussian", dim=30, condition=1)
    rules = {"calls": 20_000, "repeats": 8, "draws": 32, "reference_draws": 4096, "far": 1000}
    rows = in_float64(algorithm_entry)(target, lb.load_algorithm("ula"), {}, rules)["repeats"]
    assert rows.step_size.median() * math.sqrt(30 / 8) == pytest.approx(0.058 * (1 - 0.26 / 2), rel=0.2)
    assert (rows.calls_to_arrive < rows.tuning_calls).all()


def test_a_taming_that_is_written_into_the_step_is_brought_in_from_a_far_start(tmp_path):
    """At ULA's stable step it would move by sqrt(h), about 0.003, and need tens of thousands of calls."""
    (tmp_path / "algorithm").mkdir()
    (tmp_path / "algorithm/soft.yaml").write_text(
        "step: |\n  g = grad(x)\n  x = x - h * g / sqrt(1 + h * g**2) + sqrt(2 * h) * normal()\n"
    )
    target, algorithm = lb.load_target("quartic", dim=5), lb.load_algorithm("soft", config_dir=tmp_path)
    rules = {"calls": 8000, "repeats": 4, "draws": 32, "reference_draws": 4096, "far": 100}
    rows = in_float64(algorithm_entry)(target, algorithm, {}, rules)["repeats"]
    assert (rows.calls_to_arrive < rows.tuning_calls).all()


def test_all_entries_have_the_same_starts():
    target, rules = lb.load_target("quartic", dim=3), Rules(2000, 4, 8, 4096)
    near, far = (in_float64(each.starts)(target) for each in (rules, Rules(9000, 8, 8, 4096, far=100)))
    assert far[:4] == pytest.approx(100 * near)


PLUGINS = """
import blackjax
import jax
import jax.numpy as jnp

import langevin_bench as lb


class Understated(lb.Integrator):
    adjusted = True
    uniforms = 1

    def step(self, kernel, x, memory, noise):
        hmc = blackjax.hmc(lambda x: -kernel.energy.value(x), kernel.sd, jnp.ones(x.size), 10)
        key = jax.random.key(jax.lax.bitcast_convert_type(noise.uniform[0].astype("float32"), "uint32"))
        return lb.Move(hmc.step(key, hmc.init(x))[0].position, 0 * x)


def walk(oracle, x, rng, scale):
    while True:
        y = x + scale * rng.standard_normal(oracle.dim)
        if rng.exponential() > oracle.value(y) - oracle.value(x):
            x = y
        yield x
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("board")
    (root / "algorithm").mkdir()
    (root / "mine.py").write_text(PLUGINS)
    (root / "algorithm/understated.yaml").write_text("integrator: mine.Understated")
    (root / "algorithm/nuts.yaml").write_text(f"sampler: mine.walk\nparams: {{scale: 1}}\nlabel: '{AWKWARD}'")
    study(root, "nuts,understated,mala,sgld")
    return root


def study(root, algorithms):
    """With the keys of version 0.1, which come to 200 * (4 + 8 * 2) calls."""
    words = ["targets=[log_cosh]", f"algorithms=[{algorithms}]", "yardsticks=[]", "budget.seeds=2"]
    sizes = ["length=200", "chains=4", "pilots=8", "pilot_chains=2", "draws=32"]
    assert (
        main(["study", "leaderboard", *words, *sizes, "--config-dir", str(root), "--out", f"{root}/out"]) == 0
    )


def read(folder, part=""):
    return from_csv((folder / "out" / f"leaderboard{part}.csv").read_bytes())


def test_every_entry_spends_the_budget_and_no_more(folder):
    repeats = read(folder, "_repeats")
    assert set(repeats.algorithm) == {"nuts", "understated", "mala"}
    assert repeats.total_calls.between(3985, 4000).all()
    assert read(folder).set_index("algorithm").status["sgld"].tolist() == ["skipped"] * 2


def test_an_hmc_that_declares_one_gradient_of_its_eleven_pays_for_all(folder):
    rows = read(folder).query("not overall").set_index("algorithm")
    assert rows.ess_per_call["understated"] < 1 / 11 < rows.ess_per_call["mala"]
    assert rows["rank"]["mala"] < rows["rank"]["understated"]
    kernel = lb.load_algorithm("understated", config_dir=folder).kernel(lb.load_target("log_cosh"), 0.1)
    assert in_float64(understatement)(kernel) == 11


def test_a_label_stays_text_and_no_file_has_seconds(folder):
    assert AWKWARD in read(folder).algorithm_label.tolist()
    for ending, text in {"csv": "'=50%", "md": r"=50% \$x\_1 \| \[b\]", "tex": r"=50{\%} {\$}x{\_}1"}.items():
        assert text in (written := (folder / "out" / f"leaderboard.{ending}").read_text())
        assert "seconds" not in written.lower()


def test_a_new_algorithm_computes_only_its_own_cell(folder, capsys):
    study(folder, "nuts,understated,mala,sgld,random_walk")
    printed = capsys.readouterr().out
    assert "Computed 1 of 5 cells" in printed
    assert "Seconds" in printed


def test_run_takes_a_whole_sampler_and_the_rest_refuse_it(folder):
    words = ["target=log_cosh", "algorithm=nuts", "--config-dir", str(folder), "--out", f"{folder}/run"]
    assert main(["run", "steps=2000", "seeds=[0]", "chains=4", *words]) == 0
    row = pd.read_csv(folder / "run/run.csv").iloc[0]
    assert (row.draws, row.oracle_calls + row.pilot_oracle_calls) == (1000, 4 * 2000)
    assert row.p_value > 0.001
    assert main(["run", "step_sizes=0.1", *words]) == 2
    with pytest.raises(lb.UnsupportedError, match="whole sampler"):
        lb.sample(lb.load_target("log_cosh"), lb.load_algorithm("nuts", config_dir=folder), step_sizes=0.1)


def test_check_finds_a_whole_samplers_bias():
    def statuses(sd):
        sampler = yielding(lambda rng, shape: sd * rng.standard_normal(shape))
        return [result.status for result in check_algorithm(Algorithm(sampler=sampler))]

    assert (statuses(1), statuses(1.2)) == (["pass", "pass"], ["pass", "fail"])


def test_a_chain_beyond_the_walls_has_not_diverged():
    _, rows = result(lb.load_target("box_gaussian"), lb.load_algorithm("myula"))
    assert np.isfinite(rows.error).all()


def test_a_second_parameter_is_tuned_unless_it_is_set():
    assert second_parameter(compose("algorithm", "baoab")) == {"friction": [0.25, 1, 4]}
    assert second_parameter(compose("algorithm", "baoab", {"friction": 3})) == {}
    assert second_parameter(compose("algorithm", "hmc", {"stages": 3})) == {}
    with pytest.raises(lb.InputError, match="'fiction' is no param"):
        lb.load_algorithm("mala", tune={"fiction": [1, 2]})


def test_large_takes_every_algorithm_and_paper_a_users_own(folder):
    def entries(budget):
        board = build_study(compose("study", "leaderboard"))
        return {
            c.name for c in board._algorithms(Planner(validate(Budget, compose("budget", budget)), folder))
        }

    assert entries("large") == set(available("algorithm", folder)) - {"sgula"}
    assert len(entries("paper")) == 12
    assert entries("paper") > {"nuts", "understated"}


def test_algorithms_that_share_a_run_are_the_same_without_a_penalty():
    target, noise = lb.load_target("log_cosh"), lb.Noise(np.array([[0.3]]), np.array([0.5]))
    for pair in compose("study", "leaderboard").values["without_penalty"].items():
        kernels = [lb.load_algorithm(name).kernel(target, 0.4) for name in pair]
        moves = [in_float64(kernel.transition)(np.array([1.5]), None, noise) for kernel in kernels]
        assert np.hstack(moves[0][::2]) == pytest.approx(np.hstack(moves[1][::2]))


def test_the_released_config_still_plans_its_cells(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released/study", tmp_path / "study")
    board = build_study(compose("study", "released_leaderboard", {"algorithms": ["mala"]}, tmp_path))
    cells = list(board.cells(Planner(validate(Budget, compose("budget", "paper")))))
    assert len(cells) == 5 * 3
    assert {cell.settings["rules"]["calls"] for cell in cells} == {112_000}
