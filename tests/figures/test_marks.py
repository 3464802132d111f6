"""What a figure says besides its data: doubts about a fit, whose curve is whose, and its size."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from langevin_bench.figures import claims, style
from langevin_bench.figures.scores import order_text


def test_an_order_with_a_warning_is_marked_and_the_mark_is_explained():
    axes, fit = Figure().subplots(), {"order": 0.5, "low": 0.25, "high": 1.0}
    assert order_text(axes, pd.Series(fit | {"note": np.nan})) == "0.50 [0.25, 1.00]"
    assert axes.get_legend_handles_labels()[1] == []
    assert order_text(axes, pd.Series(fit | {"note": "Not a power law."})) == "0.50 [0.25, 1.00]\N{DAGGER}"
    assert axes.get_legend_handles_labels()[1] == ["Doubtful fit: see its note"]


def test_a_users_algorithms_take_several_colours_and_none_of_a_built_in_family():
    colours = {style.look(f"mine_{number}")["color"] for number in range(100)}
    built_in = ("ula", "tamed_sgula", "tsula_clip", "mala", "myula", "psgla")
    assert len(colours) >= 5
    assert colours.isdisjoint(style.look(name)["color"] for name in built_in)


def test_a_long_ledger_shows_every_claim_on_pages_that_fit():
    names = [f"claim {number}" for number in range(90)]
    table = pd.DataFrame({"claim": names, "label": names, "topic": np.repeat(list("ABCDEF"), 15)})
    table = table.assign(verdict="holds", slack=2.0, stationary_slack=np.nan)
    pages = dict(claims.draw({"claims": table, "points": table.assign(status="holds")}))
    assert list(pages) == ["claims", "page_2"]
    assert all(page.get_figheight() <= 9 for page in pages.values())
    shown = [label.get_text() for page in pages.values() for label in page.axes[0].get_yticklabels()]
    assert [text for text in shown if text.startswith("claim")] == names
