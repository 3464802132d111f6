"""The tutorial's commands, exactly as they stand there, give the results and figures that it shows."""

import pandas as pd
import pytest
from matplotlib.testing.compare import compare_images

from manual_examples import run_tutorial, tutorial_figures


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("tutorial")
    run_tutorial(root)
    return root


def test_the_taming_has_order_one_and_the_control_none(folder):
    """The taming changes the drift by c h |g|^2 g / 2, which is of first order."""
    orders = pd.read_csv(folder / "results/my_bias_orders.csv").set_index("algorithm")
    assert 0.9 < orders.low["soft_tamed"] <= 1 <= orders.high["soft_tamed"] < 1.1
    assert abs(orders.order["tsula_smooth"]) < 0.01


def test_the_draft_fails_where_the_page_says_and_its_repair_holds(folder):
    assert pd.read_csv(folder / "results/claims.csv").verdict.tolist() == ["violated"]
    curve = pd.read_csv(folder / "results/claims_counterexamples.csv")
    worst = curve[curve.status == "violated"].iloc[-1]
    assert (worst.axis, worst.position, round(worst.value), worst.bound) == ("d", 100, 91, 60)
    assert pd.read_csv(folder / "repaired/claims.csv").verdict.tolist() == ["holds"]


def test_the_ranking_is_as_the_page_and_its_figure_say(folder):
    board = pd.read_csv(folder / "results/my_board.csv").query("not overall").set_index("algorithm")
    assert board["rank"][["mala", "ula", "soft_each"]].tolist() == [1, 2, 3]
    assert board.error["ula"] < 0.01 < board.error["soft_each"] < board.error["soft_tamed"]
    assert board.step_size["ula"] > board.step_size["soft_each"] > board.step_size["soft_tamed"]
    for ending in ("md", "tex"):
        assert "By coordinate" in (folder / f"results/my_board.{ending}").read_text()


# Tuned chains may take another path on another CPU, so their figure is held to the test above.
EXACT_FIGURES = [figure for figure in tutorial_figures() if not figure.name.startswith("my_board")]


@pytest.mark.parametrize("figure", EXACT_FIGURES, ids=lambda figure: figure.name)
def test_its_figures_are_current(folder, figure):
    """If this fails, run `python scripts/manual_examples.py` and read the page again."""
    # The tolerance, in grey levels of 255, allows for another build of the font renderer.
    assert compare_images(figure, folder / "results" / figure.name, tol=3) is None
