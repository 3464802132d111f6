"""Values computed elsewhere on uniform grids of thousands of cells, and known orders."""

import math

import jax.numpy as jnp
import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.laws import target_law
from langevin_bench.references.moreau import moreau_smoothed


def digits(text):
    """The number, to four significant digits or to one unit in the last digit given, which may be cut off."""
    return pytest.approx(float(text), rel=5e-5, abs=10.0 ** -len(text.partition(".")[2]))


@pytest.mark.parametrize(
    ("name", "sampler", "h", "square", "w1", "w2"),
    [
        ("double_well", "tamed_sgula", 0.2, "1.348581", "0.096834", "0.174813"),
        ("double_well", "tamed_sgula", 0.05, "1.091445", "0.020910", "0.037991"),
        ("double_well", "tamed_sgula", 0.01, "1.050128", "0.003993", "0.007138"),
        ("double_well", "tamed_sgula", 0.002, "1.043401", "0.000791", "0.001407"),
        ("double_well", "tsula_smooth", 0.2, "3.6766", "0.6287", "0.9481"),
        ("double_well", "tsula_smooth", 0.01, "3.5446", "0.6084", "0.9146"),
        ("double_well", "tsula_clip", 0.01, "3.065", "0.4946", "0.7963"),
        ("double_well_l1", "tamed_sgula", 0.05, "0.69560", "0.018244", "0.03831"),
        ("double_well_l1", "tamed_sgula", 0.01, "0.656533", "0.003425", "0.007059"),
    ],
)
def test_tamed_chains(target, algorithm, name, sampler, h, square, w1, w2):
    law = lb.exact_law(target(name), algorithm(sampler), h)
    assert (law.moment(2)[0], law.wasserstein(1), law.wasserstein(2)) == (
        digits(square),
        digits(w1),
        digits(w2),
    )
    assert law.error("w2") < 1e-6 * law.wasserstein(2)
    assert (law.conditional, law.escape_rate) == (False, 0)


@pytest.mark.parametrize(("h", "square"), [(0.001, "0.1064"), (0.01, "0.1264"), (0.1, "1.130")])
def test_double_well_in_100_dimensions(target, algorithm, h, square):
    law = lb.exact_law(target("double_well", 100), algorithm("tamed_sgula"), h)
    assert law.moment(2).tolist() == [digits(square)] * 100
    assert target_law(target("double_well", 100)).moment(2)[0] == digits("0.1046")


@pytest.mark.parametrize(
    ("smoothing", "h", "w2", "square"),
    [
        (0.5, 0.1, "0.049", "0.568"),
        (0.1, 0.04, "0.0227", "0.505"),
        (0.1, 0.01, "0.0056", "0.483"),
        (0.02, 0.005, "0.0029", "0.478"),
    ],
)
def test_myula_against_the_smoothed_target(target, algorithm, smoothing, h, w2, square):
    lasso = target("gaussian_l1")
    law = lb.exact_law(
        lasso, algorithm("myula", smoothing=smoothing), h, against=moreau_smoothed(lasso, smoothing)
    )
    assert (law.wasserstein(2), law.moment(2)[0]) == (digits(w2), digits(square))


@pytest.mark.parametrize(("smoothing", "w2"), [(0.5, "0.0231"), (0.1, "0.00125")])
def test_smoothing_bias(target, smoothing, w2):
    lasso = target("gaussian_l1")
    assert target_law(moreau_smoothed(lasso, smoothing), against=lasso).wasserstein(2) == digits(w2)


@pytest.mark.parametrize(("h", "w2", "at_zero"), [(0.1, "0.036", "0.112"), (0.01, "0.0035", "0.014")])
def test_a_prox_after_the_noise_leaves_an_atom(target, algorithm, h, w2, at_zero):
    law = lb.exact_law(target("gaussian_l1"), algorithm("psgla"), h)
    assert (law.wasserstein(2), law.atoms(), law.kl()) == (digits(w2), {0.0: digits(at_zero)}, math.inf)
    assert law.total_variation() >= law.atoms()[0.0]


@pytest.mark.parametrize(("stages", "variance"), [(2, "0.85226"), (5, "0.96079"), (10, "0.97616")])
def test_skrock_on_a_standard_normal(target, algorithm, stages, variance):
    assert lb.exact_law(target("gaussian"), algorithm("skrock", stages=stages), 1.0).moment(2)[0] == digits(
        variance
    )


@pytest.mark.parametrize("h", [0.01, 0.5, 1.5])
def test_higher_order_steps_on_a_standard_normal(target, algorithm, h):
    midpoint = (2 - 2 * h + h**2) / (2 - 2 * h + h**2 - h**3 / 3)
    for name, variance in {
        "ula": 1 / (1 - h / 2),
        "leimkuhler_matthews": 1,
        "randomized_midpoint": midpoint,
    }.items():
        assert lb.exact_law(target("gaussian"), algorithm(name), h).moment(2) == pytest.approx(
            [variance], 1e-12
        )


def test_escape_rates_of_ula_on_a_quartic_well(algorithm):
    well = lb.Target(1, lambda x: jnp.sum(x**4) / 4)
    laws = [lb.exact_law(well, algorithm("ula"), h) for h in (0.2, 0.1, 0.05)]
    assert [f"{law.escape_rate:.1e}" for law in laws] == ["5.9e-05", "3.4e-14", "7.7e-50"]
    assert all(law.conditional and "conditional on survival" in law.method for law in laws)
    early, late = lb.exact_laws(well, algorithm("ula"), 0.2, [1000, 101_000], 0.0)
    assert math.log(late.survival / early.survival) == pytest.approx(
        1e5 * math.log1p(-laws[0].escape_rate), 1e-6
    )


@pytest.mark.parametrize(
    ("name", "sampler", "steps", "order"),
    [
        ("double_well", "tamed_sgula", (1e-3, 1e-4), 1),
        ("double_well_l1", "tamed_sgula", (1e-3, 1e-4), 1),
        ("log_cosh", "leimkuhler_matthews", (4e-3, 2e-3), 2),
    ],
)
def test_limiting_slopes(target, algorithm, name, sampler, steps, order):
    large, small = (lb.exact_law(target(name), algorithm(sampler), h) for h in steps)
    slope = np.log(large.wasserstein(1) / small.wasserstein(1)) / np.log(steps[0] / steps[1])
    assert slope == pytest.approx(order, abs=0.02)
    assert small.error("w1") < 1e-3 * small.wasserstein(1)
