"""No setting is dropped, overruled or read as something else."""

import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.cli.overrides import parse_settings, take_configs
from langevin_bench.config.budget import Budget
from langevin_bench.config.compose import compose, validate_values
from langevin_bench.config.study import Planner
from langevin_bench.diagnosis.settings import RunSettings
from langevin_bench.studies.kinds import build_study

PLANNER = Planner(Budget(seeds=2, chains=1, length=1))


def swept(group, words):
    return take_configs(parse_settings(words.split()), group, None)


def test_keys_that_share_a_last_name_are_written_out():
    configs = swept("target", "target=gaussian_l1 target.penalty.weight=1,2 target.params.weight=3")
    assert configs[0].name == "gaussian_l1(penalty.weight=1, params.weight=3)"


def test_a_label_shows_the_value_of_a_reference():
    (config,) = swept("target", "target=gaussian_l1 target.dim=3 target.penalty.weight=${target.dim}")
    assert config.values["label"].endswith("dim=3, weight=3")


def test_a_sweep_under_one_label_gets_different_labels():
    configs = swept("algorithm", "algorithm=tamed_sgula algorithm.c=1,2,1 algorithm.label=Mine")
    assert [c.values["label"] for c in configs] == ["Mine, tamed_sgula(c=1)", "Mine, tamed_sgula(c=2)"]


def test_two_tables_under_one_name_are_refused_and_not_merged():
    with pytest.raises(lb.InputError, match="both be named regression"):
        swept("target", "target=regression target.data=a.csv,b.csv")
    with pytest.raises(lb.InputError, match="both be named regression"):
        PLANNER.configs("target", [{"name": "regression", "data": name} for name in ("a.csv", "b.csv")])


def test_a_key_set_in_two_spellings_is_refused():
    with pytest.raises(lb.InputError, match=r"penalty\.weight is set twice"):
        swept("target", "target=gaussian_l1 target.penalty.weight=1,2 target.penalty={weight:3}")


def test_a_short_form_in_a_file_does_not_silently_beat_a_later_long_form(tmp_path):
    (tmp_path / "algorithm").mkdir()
    (tmp_path / "algorithm/short.yaml").write_text("defaults: [tamed_sgula, _self_]\nc: 2")
    (tmp_path / "algorithm/child.yaml").write_text("defaults: [short, _self_]\nparams: {c: 3}")
    assert lb.load_algorithm("short", tmp_path, c=5).params == {"c": 5}
    for name, overrides in (("short", {"params": {"c": 3}}), ("child", {})):
        with pytest.raises(lb.InputError, match="Set c alone"):
            lb.load_algorithm(name, tmp_path, **overrides)


def test_a_param_that_a_new_taming_leaves_unread_is_no_misspelling():
    assert lb.load_algorithm("tamed_sgula", taming="b * g", params={"b": 2}).params == {"c": 1, "b": 2}


def test_a_study_runs_a_repeated_step_size_once():
    assert build_study(compose("study", "stability", {"step_sizes": [0.1, 0.2, 0.1]})).step_sizes == [
        0.1,
        0.2,
    ]


def one_step(algorithm, **settings):
    lb.sample(lb.load_target("quartic"), algorithm, step_sizes=0.1, steps=1, **settings)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lb.load_algorithm("tamed_sgula", params={"cc": 3}), "unknown key 'params.cc'"),
        (lambda: lb.load_algorithm("tamed_sgula", c=True), "not True"),
        (lambda: build_study(compose("study", "stability", {"step_sizes": [True]})), "not True"),
        (lambda: validate_values(RunSettings, {"step_sizes": [0.1, 0.10000001]}, "run"), "6 digits"),
        (lambda: lb.load_target(["quartic"]), "no target named"),
        (lambda: lb.load_target("quartic", dim=10**12), "memory"),
        (lambda: lb.load_target("quartic", dim=3, smooth="sum(x[arange(dim) + 1]**2)"), "out of bounds"),
        (lambda: lb.Target(1, lambda x: 1j * x[0]), "real number"),
        (lambda: lb.reference("quartic"), "load_target"),
        (lambda: lb.reference(lb.load_target("quartic"), size=10**12), "memory"),
        (lambda: lb.metrics.wasserstein(np.ma.masked_greater([1, 2, 99], 9), [1, 2]), "masked"),
        (lambda: one_step(lb.load_algorithm("ula", schedule="h * arange(3)")), "one number"),
        (lambda: one_step(lb.load_algorithm("myula", smoothing="arange(3)")), "one number"),
        (lambda: one_step(lb.load_algorithm("ula"), sweep=[1]), "name its parameter"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(lb.InputError, match=message):
        call()
