import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from langevin_bench.cli import main

pytestmark = pytest.mark.usefixtures("draft_figures")

AWKWARD = r"=50% of $x_1 & {y} | <b>#1</b> \input{z} ~ ^ π ≤ é 漢"
CLAIM = {
    "algorithms": ["ula"],
    "targets": [{"name": "gaussian", "dim": 1}],
    "grid": {"h": [0.5], "k": [float("inf")]},
    "quantity": "variance",
    "expect": "holds",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A ledger with one claim that holds and one that does not, though it expects to."""
    root = tmp_path_factory.mktemp("verify")
    (root / "conf" / "claim").mkdir(parents=True)
    texts = dict.fromkeys(("statement", "source", "label", "topic"), AWKWARD.replace("漢", ""))
    for name, keys in {
        "loose": {"at_most": 2, "statement": "[A] 漢"},
        "tight": {"at_most": 1, **texts},
    }.items():
        (root / "conf" / "claim" / f"{name}.yaml").write_text(yaml.safe_dump(CLAIM | keys))
    assert verify(root, "loose", "tight") == 1
    return root


def verify(root, *words, out="outputs/claims"):
    return main(["verify", *words, "--config-dir", str(root / "conf"), "--out", str(root / out)])


def test_an_unexpected_verdict_still_writes_the_ledger(folder):
    ledger = pd.read_csv(folder / "outputs/claims/claims.csv").set_index("claim")
    assert ledger.verdict.to_dict() == {"loose": "holds", "tight": "violated"}
    assert ledger.slack.to_dict() == pytest.approx({"loose": 1.5, "tight": 0.75})
    assert (folder / "outputs/claims/claims.png").exists()


def test_the_pipeline_fails_on_that_ledger(folder):
    (plans := folder / "outputs/.work/plans").mkdir(parents=True)
    (plans / "verdicts.json").write_text('{"code": {}, "studies": {"claims": {"kind": "claims"}}}')
    stage = Path(__file__).parents[2] / "scripts" / "stage.py"
    done = subprocess.run([sys.executable, stage, "verdicts"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert "tight: the verdict is violated, but it expects holds" in done.stderr


def test_exit_statuses(folder, capsys):
    assert verify(folder, "tight", "at_most=1.5", out="other") == 0
    assert verify(folder, "lose") == 2
    assert "Did you mean 'loose'" in capsys.readouterr().err


def test_text_stays_text(folder):
    written = {end: (folder / f"outputs/claims/claims.{end}").read_text() for end in ("csv", "md", "tex")}
    assert "'=50%" in written["csv"]
    assert r"\$x\_1 \& {y} \| \<b\>\#1" in written["md"]
    assert r"\input{z}" not in written["tex"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_compiles(folder):
    preamble = r"\documentclass{article}\usepackage{array,longtable}\usepackage[T1]{fontenc}"
    (folder / "paper.tex").write_text(
        preamble + r"\begin{document}\input{outputs/claims/claims}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "-draftmode", "paper.tex"]
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def test_list_has_the_quantities_and_variables(capsys):
    assert main(["list"]) == 0
    assert {"tamed_tv_order", "w2", "coupling_gap", "w2_start,", "log_sobolev"} <= set(
        capsys.readouterr().out.split()
    )
