import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.annealing import resampler


@pytest.mark.parametrize(("algorithm", "step", "levels"), [("mala", 0.3, 140), ("ula", 0.3, 12)])
def test_one_program_agrees_with_a_run_level_by_level(monkeypatch, algorithm, step, levels):
    def run(in_one_program):
        monkeypatch.setattr(resampler, "pays", lambda *_: in_one_program)
        sizes = {"step_size": step, "levels": levels, "moves": 5, "particles": 1101, "resample": 0.999}
        target = lb.load_target("double_well_l1")
        return lb.anneal(target, lb.load_algorithm(algorithm), "linear", start={"mean": 0, "sd": 2}, **sizes)

    ours, theirs = run(True), run(False)
    assert theirs.resampled.sum() > 3
    assert (theirs.diverged > 0) == (algorithm == "ula")
    for name in ("samples", "log_weights", "resampled", "level_ess", "ancestor_ess", "diverged"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7, atol=1e-9)
    assert ours.sandwich.unseen == theirs.sandwich.unseen
