import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from matplotlib.offsetbox import AnnotationBbox

import langevin_bench as lb
from langevin_bench.cli import main
from langevin_bench.plotting.symbols import formula_tex

LINE = {"name": "gaussian", "dim": 1}
BASE = {
    "kind": "sweep",
    "targets": [LINE],
    "algorithms": ["ula"],
    "quantity": "w2",
    "grid": {"h": [0.1, 0.2]},
}
STEPS = {"h": ["0.1 / 2**arange(6)"]}


@pytest.fixture
def sweep(tmp_path):
    def run(**keys):
        (tmp_path / "study").mkdir(exist_ok=True)
        (tmp_path / "study/s.yaml").write_text(yaml.safe_dump(BASE | keys, sort_keys=False))
        return lb.study("s", config_dir=tmp_path)

    return run


def texts(figure):
    figure.draw_without_rendering()
    return " | ".join(text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text")))


def lines(axes):
    return [line for line in axes.lines if len(line.get_xdata())]


def test_the_command_writes_the_table_and_its_figure(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/friction.yaml").write_text(
        "kind: sweep\ntargets: [gaussian]\nalgorithms: [baoab, ula]\nquantity: w2\n"
        "grid: {h: [0.01, 0.04], algorithm.friction: [0.5, 2], k: [20]}\n"
        "plot: {x: algorithm.friction, hue: algorithm, col: h}\n"
    )
    assert main(["study", "friction", "--config-dir", str(tmp_path), "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out/friction.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "out/friction.png").exists()
    distinct = pd.read_csv(tmp_path / "out/friction.csv").groupby("algorithm").value.nunique()
    assert distinct.to_dict() == {"baoab": 4, "ula": 2}


def test_orders_are_fitted_and_written_beside_the_curves(sweep):
    result = sweep(algorithms=["ula", "mala"], quantity=["w2", "kl"], grid=STEPS, fit="h")
    orders = result.tables["s_orders"].set_index(["quantity", "algorithm"])
    for quantity, order in (("w2", 1), ("kl", 2)):
        row = orders.loc[quantity, "ula"]
        assert order - 0.02 < row.low <= order <= row.high < order + 0.02
    assert orders.order["w2", "mala"] == math.inf
    assert {"ULA\norder 1.00", "ULA\norder 2.00", "MALA\nexactly 0"} <= set(
        texts(result.figures["s"]).split(" | ")
    )


def test_a_name_stands_once_in_a_row_and_the_names_do_not_overlap(sweep):
    algorithms = ["ula", "sgula", "heun"]  # The first two coincide.
    figure = sweep(
        algorithms=algorithms, grid={"h": [0.1, 0.2], "k": [3, 9]}, plot={"x": "h", "col": "k"}
    ).figures["s"]
    figure.draw_without_rendering()
    first, last = ([box for box in axes.artists if isinstance(box, AnnotationBbox)] for axes in figure.axes)
    assert (len(first), len(last), figure.legends) == (0, 3, [])
    boxes = [box.get_window_extent() for box in last]
    assert all(lower.y1 <= upper.y0 for lower, upper in itertools.pairwise(boxes))
    assert all(figure.axes[1].bbox.x1 < box.x0 < box.x1 <= figure.bbox.x1 for box in boxes)


def test_wrapped_panels_of_nothing_but_zeros_are_named_and_not_drawn(sweep):
    figure = sweep(
        algorithms=["ula", "mala", "heun"], plot={"x": "h", "col": "algorithm", "col_wrap": 2}
    ).figures["s"]
    assert len(figure.axes) == 2
    assert "Exactly 0, and not drawn: MALA" in texts(figure)


def test_whatever_varies_gets_a_channel_and_nothing_is_averaged(sweep):
    grid = {"h": [0.01, 0.02, 0.04], "k": [5, 9], "start": [0, 2], "target.condition": [2, 3], "dim": [2, 3]}
    result = sweep(grid=grid, plot={"x": "h"})
    curves = [line for axes in result.figures["s"].axes for line in axes.lines if len(line.get_xdata())]
    drawn = np.sort(np.concatenate([line.get_ydata() for line in curves]))
    assert len(curves) == 16
    assert drawn == pytest.approx(np.sort(result.tables["s"].value), rel=1e-5)


def test_an_axis_says_so_where_the_number_is_a_bound(sweep):
    plane = sweep(targets=[{"name": "gaussian", "dim": 2, "condition": 2}], quantity="w1")
    assert plane.figures["s"].axes[0].get_ylabel().startswith("Bounds on")
    assert "ound" not in sweep(quantity="w1").figures["s"].axes[0].get_ylabel()


def test_the_bias_study_brackets_w1_above_one_dimension():
    h, precisions = 0.05, np.linspace(1, 10, 10)
    result = lb.study("bias", targets=["gaussian"], algorithms=["ula"], grid={"h": [h, 0.25]})
    stable, unstable = result.tables["bias"].itertuples()
    # Scaling each coordinate is a coupling, and a unit combination of the |x_i| is a test function.
    gaps = (precisions * (1 - h * precisions / 2)) ** -0.5 - precisions**-0.5
    assert stable.kind == "bracket"
    assert np.sqrt(2 / np.pi) * np.linalg.norm(gaps) <= stable.low * (1 + 1e-9)
    assert stable.low < stable.high <= np.linalg.norm(gaps) * (1 + 1e-9)
    assert (unstable.value, unstable.low) == (math.inf, math.inf)
    assert result.figures["bias"].axes[0].get_ylabel().startswith("Bounds on")


def test_an_unstable_step_has_no_finite_bias(sweep):
    result = sweep(grid={"h": [0.5, 2.5]})
    assert result.tables["s"].value.tolist() == pytest.approx([math.sqrt(4 / 3) - 1, math.inf])
    assert "Infinite" in texts(result.figures["s"])


def test_a_bound_is_drawn_where_its_assumptions_hold_on_the_algorithms_that_it_names(sweep):
    mine = {"label": "Mine", "requires": ["h < 0.15"], "at_most": "h / 10"}
    result = sweep(algorithms=["ula", "mala"], bounds=["ula_w2_pedrotti_whalley", mine])
    rows = result.tables["s_bounds"][["claim", "algorithm", "h", "status"]].to_numpy().tolist()
    assert rows == [
        ["ula_w2_pedrotti_whalley", "ula", 0.1, "holds"],
        ["ula_w2_pedrotti_whalley", "ula", 0.2, "holds"],
        ["Mine", "ula", 0.1, "violated"],
        ["Mine", "mala", 0.1, "holds"],
    ]
    assert result.tables["s_bounds"].bound.tolist() == pytest.approx([0.6, 1.2, 0.01, 0.01])
    assert "Upper bound: Mine" in texts(result.figures["s"])


def test_a_bound_keeps_to_the_sweeps_own_steps_and_to_their_panels(sweep):
    bound = {"at_most": "3 + h", "requires": ["h < 0.2"]}
    for grid, drawn in (({}, [[3.016], [3.062], [], []]), ({"h": [0.1, "1 / L"]}, [[3.1], []])):
        result = sweep(grid=grid | {"k": [1, 5]}, plot={"x": "k", "col": "h"}, bounds=[bound])
        panels = result.figures["s"].axes
        assert [[round(line.get_ydata()[0], 3) for line in lines(axes)[1:]] for axes in panels] == drawn
        assert "default" not in texts(result.figures["s"])


def test_bounds_without_labels_stay_apart_and_one_that_is_not_drawn_is_reported(sweep):
    elsewhere = {"label": "Wells", "at_most": 1, "targets": ["double_well"]}
    never = {"label": "Never", "at_most": 1, "requires": ["h > 3"]}
    result = sweep(bounds=[{"at_most": "h"}, {"at_least": "h / 8"}, elsewhere, never])
    assert [list(line.get_ydata()) for line in lines(result.figures["s"].axes[0])[1:]] == [
        [0.1, 0.2],
        [0.0125, 0.025],
    ]
    assert "Lower bound: ${h}/" in texts(result.figures["s"])
    assert result.tables["s_skipped"].reason.str.split().str[2].tolist() == ["Wells", "Never"]


def test_formulas_that_meet_at_a_point_both_keep_it(sweep):
    grid = {"d": [1, 4, 16], "h": ["0.1 / sqrt(d)", 0.1]}
    result = sweep(targets=[{"name": "gaussian", "condition": 1}], grid=grid, fit="d", plot=False)
    assert result.tables["s_orders"].points.tolist() == [3, 3]
    assert result.tables["s_orders"].order[1] == pytest.approx(0.5)
    twice = sweep(grid={"h": [0.025, 0.05, 0.1, "0.1 / L"]}, fit="h", plot=False)
    assert twice.tables["s_orders"].points.tolist() == [3]


def test_an_order_is_not_fitted_across_a_change_of_sign(sweep):
    # The gap is 1 - |1 - h|, which is negative beyond h = 2.
    fit = {"along": "h", "end": "large"}
    orders = sweep(quantity="spectral_gap", grid={"h": [0.25, 0.5, 1, 4]}, fit=fit).tables["s_orders"]
    assert orders.order.isna().all()
    assert "changes sign" in orders.note[0]


def test_a_swept_sd_keeps_the_mean_of_the_default_start(sweep):
    table = sweep(grid={"h": [0.1], "k": [0], "start.sd": [1, 2]}).tables["s"]
    assert table.value.tolist() == pytest.approx([3, math.hypot(3, 1)])


def test_a_log_axis_drops_no_point(sweep):
    keys = {"quantity": {"bias_of": "x[0]**2"}, "plot": {"yscale": "log"}}
    axes = sweep(algorithms=["ula", "ubu"], **keys).figures["s"].axes[0]
    assert axes.get_ylim()[0] < min(lines(axes)[1].get_ydata()) < 0
    figure = sweep(algorithms=["ula", "mala"], **keys).figures["s"]
    assert list(lines(figure.axes[0])[1].get_xdata()) == [0.1, 0.2]
    assert "Exactly 0" in texts(figure)
    axes = sweep(grid={"h": [0.1], "k": [0, 1, 10, 100, math.inf]}).figures["s"].axes[0]
    ticks = {tick.get_text(): tick.get_position()[0] for tick in axes.get_xticklabels()}
    assert axes.get_xscale() == "log"
    assert list(lines(axes)[0].get_xdata()) == [ticks["0"], 1, 10, 100, ticks["∞"]]


def test_a_number_lost_in_rounding_does_not_stretch_the_axis(sweep):
    result = sweep(quantity={"mse_of": "x[0]"}, grid={"h": [0.1], "k": [1, 100, math.inf]})
    assert result.tables["s"].high.min() < 1e-12
    assert result.figures["s"].axes[0].get_ylim()[0] > 1e-4


def test_algorithms_of_one_family_differ_in_colour(sweep):
    axes = sweep(algorithms=["ula", "baoab", "obabo", "ubu"], plot={"yscale": "linear"}).figures["s"].axes[0]
    assert len({line.get_color() for line in lines(axes)}) == 4


def test_a_swept_argument_has_one_letter_on_both_axes(sweep):
    grid = {"h": [0.1], "quantity.renyi": [2, 3]}
    axes = sweep(quantity="renyi", grid=grid).figures["s"].axes[0]
    assert axes.get_xlabel().startswith(r"Order ${\alpha}$")
    assert r"\alpha" in axes.get_ylabel()


def test_a_figure_saved_from_python_has_no_type_3_font(sweep, tmp_path):
    sweep().figures["s"].savefig(tmp_path / "s.pdf")
    content = (tmp_path / "s.pdf").read_bytes()
    assert b"TrueType" in content or b"CIDFontType2" in content
    assert b"Type3" not in content


def test_a_formula_that_yaml_cannot_read_is_told_to_take_quotes(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/s.yaml").write_text("kind: sweep\nquantity: {mean_of: x[0]**3}\n")
    with pytest.raises(lb.InputError, match="in quotes") as error:
        lb.study("s", config_dir=tmp_path)
    assert str(error.value).count("in quotes") == 1


def test_the_summary_has_the_values_where_no_order_could_be_fitted(sweep):
    for grid, column in ((BASE["grid"], "value"), (STEPS, "order")):
        result = sweep(grid=grid, fit="h")
        assert result.study.summary(result.parts)[column].notna().all()


def test_the_cost_of_a_step_spaces_the_oracle_calls(sweep):
    result = sweep(algorithms=["ula", "skrock"], grid={"h": [0.1], "k": [1, 2]}, plot={"x": "oracle_calls"})
    assert result.tables["s"].oracle_calls.tolist() == [1, 2, 5, 10]
    assert [
        list(line.get_xdata()) for line in result.figures["s"].axes[0].lines if len(line.get_xdata())
    ] == [[1, 2], [5, 10]]


def test_a_part_takes_what_it_leaves_out_and_can_use(sweep):
    parts = {
        "rate": {"quantity": "contraction_rate", "plot": False},
        "tamed": {"only": ["tamed_sgula"]},
        "late": {"grid": {"k": [3]}, "figures": {"by_name": {"x": "algorithm"}}},
    }
    result = sweep(grid={"h": [0.1, 0.2], "k": [1]}, settings={"chains": 600}, parts=parts)
    assert list(result.tables) == ["s", "s_rate", "s_late"]
    assert list(result.figures) == ["s", "s_late", "s_late_by_name"]
    assert result.tables["s_rate"].value.tolist() == pytest.approx([0.9, 0.8])
    assert result.tables["s_late"][["h", "k"]].to_numpy().tolist() == [[0.1, 3], [0.2, 3]]


def test_a_users_label_stays_text(sweep):
    label = r"=50% of $x_1 \bad{"
    result = sweep(targets=[LINE | {"label": label}], bounds=[{"label": label, "at_most": 1}])
    assert r"of \$x_1 \bad{" in texts(result.figures["s"])


def test_convergence_draws_the_bounds_of_the_claim_files():
    tables = lb.study("convergence", targets=[LINE], pairs=[], grid={"h": [0.1]}).tables
    w2, bounds = tables["convergence"].query("quantity == 'w2'"), tables["convergence_bounds"]
    sd = np.sqrt(0.81**w2.k + (1 - 0.81**w2.k) / 0.95)
    assert w2.value.to_numpy() == pytest.approx(np.hypot(3 * 0.9**w2.k, sd - 1).to_numpy(), rel=1e-5)
    squared = bounds[bounds.claim == "ula_w2_durmus_majewski_miasojedow"]
    assert squared.bound.to_numpy() == pytest.approx(
        np.sqrt(9 * np.exp(-0.1 * w2.k) + 0.2).to_numpy(), rel=1e-5
    )
    fits = tables["convergence_fits"].set_index("quantity")
    assert fits.rate["w2"] == pytest.approx(1, abs=0.01)
    assert fits.exact_rate.to_dict() == pytest.approx({"w2": 1, "kl": 1.9})


def test_moreau_splits_the_error_and_shows_refusals_as_skipped():
    scad = {"name": "gaussian_l1", "penalty": {"kind": "scad"}}
    tables = lb.study("moreau", targets=["gaussian_l1", scad], grid={"smoothing": [0.1], "h": [0.04]}).tables
    (discretisation, total), bias = tables["moreau"].value, tables["moreau_bias"].value.item()
    assert (discretisation, bias) == pytest.approx((0.0227, 0.00125), rel=3e-3)
    assert discretisation - bias <= total <= discretisation + bias
    floor = (4 / 0.96 + 2 + 2 * 1.54) * 0.04 + 0.08
    assert tables["moreau_bounds"].bound.tolist() == pytest.approx([floor**0.5, floor**0.5 + 0.025], rel=1e-3)
    skipped = tables["moreau_skipped"]
    assert set(skipped.target) == {"gaussian_l1(kind=scad)"}
    assert skipped.reason.str.contains("scad penalty has no prox").all()


def test_the_steps_that_myula_needs_grow_more_slowly_than_its_bounds_promise():
    cost = {"cost": {"grid": {"eps": [0.1, 0.05, 0.025, 0.0125, 0.00625]}}}
    tables = lb.study(
        "active_trace", targets=["gaussian_l1"], grid={"smoothing": [0.001, 0.1]}, parts=cost
    ).tables
    assert set(tables["active_trace_bounds"].status) == {"holds"}
    fit = tables["active_trace_exponents_orders"].iloc[0]
    assert -1.05 < fit.low <= -1 <= fit.high < -0.95
    steps = tables["active_trace_cost"].pivot(index="eps", columns="quantity", values="value")
    # The last halving of the accuracy, less the logarithm's share of about 0.2.
    slopes = np.log2(steps.iloc[0] / steps.iloc[1]) - 0.2
    assert slopes.tolist() == pytest.approx([1, 2, 3], abs=0.1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"plot": {"x": "step"}}, "plot: x is 'step'"),
        ({"plot": {"x": "h", "hue": "h"}}, "must all differ"),
        ({"plot": {"y": "kl"}}, "`quantity: kl`"),
        ({"plot": {"colour": "h"}}, "unknown key 'plot.colour'"),
        ({"fit": "dim"}, "no axis 'dim'"),
        ({"fit": {"along": "h", "model": "contraction"}}, "along k"),
        ({"bounds": ["ula_kl_vempala_wibisono"]}, "must give values of w2"),
        ({"bounds": [{"at_most": "q * h"}]}, "the name 'q'"),
        ({"fit": ["h"]}, "give one axis"),
        ({"fit": "start", "grid": {"h": [0.1], "start": [[1], [2]]}}, "must have plain numbers"),
        ({"only": ["mala"]}, "only: `algorithms` has none of mala"),
        ({"bounds": [{"at_most": "h", "start": 2}]}, "takes `start` from the sweep"),
        ({"parts": {"orders": {}}}, "cannot name a part"),
        ({"parts": {"../up": {}}}, "cannot name a part"),
        ({"parts": {"more": {"grid": {"levels": [2]}}}}, "parts.more: grid: w2 has no grid axis 'levels'"),
    ],
)
def test_a_mistake_is_refused_with_its_key(sweep, keys, message):
    with pytest.raises(lb.InputError, match=re.escape(message)):
        sweep(**keys)


FORMULAS = st.recursive(
    st.sampled_from(["x[0]", "x[-1]", "x[1:]", "U", "L_f", "my_param", "gamma", "1e-3", "2"]),
    lambda inner: (
        st.builds(
            "({}) {} ({})".format,
            inner,
            st.sampled_from(["+", "-", "*", "/", "**", "%", "<=", "&", "@"]),
            inner,
        )
        | st.builds("{}({})".format, st.sampled_from(["abs", "sqrt", "sum", "-"]), inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(FORMULAS)
def test_any_formula_can_be_typeset(formula):
    assert MathTextParser("path").parse(f"${formula_tex(formula)}$").width > 0


def test_a_formula_keeps_its_meaning_in_tex():
    assert formula_tex("(a + b)**2 / (2 * c) - (a - b)") == r"{(a+b)}^{\mathrm{2}}/(\mathrm{2}\,c)-(a-b)"
    assert formula_tex("a - -b * c + (-a)**b") == r"a-(-b\,c)+{(-a)}^{b}"
