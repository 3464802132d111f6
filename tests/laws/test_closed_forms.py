"""Grids against closed forms, and closed forms against textbook formulas and SciPy."""

import math
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import integrate, linalg, special, stats

import langevin_bench as lb
from langevin_bench.core import numerics
from langevin_bench.laws import NoExactLaw, routes, spheres, start_law, target_law
from langevin_bench.targets.structure import structure

DISTANCES = ("w1", "w2", "kl", "tv")


def ula_moments(h, k, mean, sd):
    return (1 - h) ** k * mean, (1 - h) ** (2 * k) * sd**2 + (1 - (1 - h) ** (2 * k)) / (1 - h / 2)


def on_a_grid(route, target, algorithm, h, steps, mean, sd):
    """Laws by one route, though a closed form exists."""
    form, ones = structure(target), np.ones(target.dim)
    return route(routes.LawRequest(form, form, steps, mean * ones, sd * ones, algorithm.kernel(target, h)))


def assert_holds(law, quantity, truth, width):
    low, high = law.interval(quantity)
    assert low <= truth <= high, quantity
    assert high - low <= width * max(truth, 1e-3) or truth == math.inf, quantity


def test_a_normal_law_against_quadrature(target, algorithm):
    law = lb.exact_law(target("gaussian"), algorithm("ula"), 0.3, 4, {"mean": 2, "sd": 3})
    mean, variance = ula_moments(0.3, 4, 2, 3)
    p, q, x = stats.norm(mean, variance**0.5), stats.norm(), np.linspace(-15, 15, 300_001)
    assert law.wasserstein(1) == pytest.approx(integrate.trapezoid(abs(p.cdf(x) - q.cdf(x)), x))
    assert law.wasserstein(2) == pytest.approx(math.hypot(mean, variance**0.5 - 1))
    assert law.kl() == pytest.approx(integrate.trapezoid(p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), x))
    assert law.total_variation() == pytest.approx(integrate.trapezoid(abs(p.pdf(x) - q.pdf(x)), x) / 2)
    assert [law.moment(n)[0] for n in range(1, 5)] == pytest.approx([p.moment(n) for n in range(1, 5)])
    assert law.density(x[::999]) == pytest.approx(p.pdf(x[::999]), abs=1e-10)
    assert law.contraction_rate == pytest.approx(0.7)


@settings(derandomize=True, max_examples=20, deadline=None, database=None, phases=[Phase.generate])
@given(
    h=st.floats(0.005, 1.8),
    k=st.sampled_from([1, 2, 7, 100, 10**6]),
    mean=st.floats(-8, 8),
    sd=st.sampled_from([0, 0.01, 1, 2.5]),
)
def test_the_grids_interval_holds_the_closed_form(target, algorithm, h, k, mean, sd):
    normal, ula, steps = target("gaussian"), algorithm("ula"), [0, k, math.inf]
    grids = on_a_grid(routes.by_coordinates, normal, ula, h, steps, mean, sd)
    for grid, closed in zip(
        grids, lb.exact_laws(normal, ula, h, steps, {"mean": mean, "sd": sd}), strict=True
    ):
        for quantity in (*DISTANCES, "second_moment"):
            assert_holds(grid, quantity, closed.value(quantity), 1e-3)
        assert abs(grid.moment(3) - closed.moment(3)) <= grid.moment_error(3) + closed.moment_error(3)
    assert grids[-1].contraction_rate == pytest.approx(abs(1 - h), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "h"), [("leimkuhler_matthews", 0.3), ("skrock", 0.3), ("skrock", 3.0), ("skrock", 7.4)]
)
def test_steps_without_a_density_on_a_grid(target, algorithm, name, h):
    normal, steps = target("gaussian"), [1, 3, math.inf]
    grids = on_a_grid(routes.by_coordinates, normal, algorithm(name), h, steps, 2.0, 0.0)
    for grid, closed in zip(grids, lb.exact_laws(normal, algorithm(name), h, steps, 2.0), strict=True):
        for quantity in DISTANCES:
            assert_holds(grid, quantity, closed.value(quantity), 1e-3)


@pytest.mark.parametrize("dim", [2, 30, 1000])
def test_the_radius_against_the_closed_form(target, algorithm, dim):
    ball, steps = target("gaussian", dim, condition=1), [0, 3, math.inf]
    grids = on_a_grid(routes.by_radius, ball, algorithm("ula"), 0.2, steps, 0.0, 0.5)
    for grid, k in zip(grids, steps, strict=True):
        variance = ula_moments(0.2, k, 0, 0.5)[1]
        crossing = dim * math.log(variance) / (1 - 1 / variance)
        truths = {
            "w1": abs(variance**0.5 - 1) * stats.chi.mean(dim),
            "w2": abs(variance**0.5 - 1) * dim**0.5,
            "kl": dim * (variance - 1 - math.log(variance)) / 2,
            "tv": abs(stats.chi2.cdf(crossing, dim) - stats.chi2.cdf(crossing / variance, dim)),
        }
        closed = lb.exact_law(ball, algorithm("ula"), 0.2, k, {"mean": 0, "sd": 0.5})
        for quantity, truth in truths.items():
            assert_holds(grid, quantity, truth, 1e-3)
            assert_holds(closed, quantity, truth, math.inf)
        assert grid.moment(4) == pytest.approx(np.full(dim, 3 * variance**2))
    assert grids[-1].contraction_rate == pytest.approx(0.8), "the direction mixes more slowly than the radius"


def test_a_start_off_the_centre_gives_bounds_on_a_radial_target(target, algorithm):
    ball = target("gaussian", 30, condition=1)
    (law,) = on_a_grid(routes.by_radius, ball, algorithm("ula"), 0.2, [3], 2.0, 0.0)
    closed = lb.exact_law(ball, algorithm("ula"), 0.2, 3, 2.0)
    assert_holds(law, "second_moment", closed.value("second_moment"), 1e-6)
    assert_holds(law, "w2", closed.wasserstein(2), 2)
    with pytest.raises(NoExactLaw, match="not rotation invariant"):
        law.wasserstein(2)


def test_a_product_against_the_closed_form(target, algorithm):
    normal, start = target("gaussian", 3), np.array([1.0, -2.0, 0.0])
    (law,) = on_a_grid(routes.by_coordinates, normal, algorithm("ula"), 0.05, [6], start, 0.0)
    closed = lb.exact_law(normal, algorithm("ula"), 0.05, 6, start)
    for quantity in ("w2", "kl"):
        assert_holds(law, quantity, closed.value(quantity), 1e-6)
    assert law.moment(1) == pytest.approx(closed.moment(1), abs=1e-9)
    assert law.interval("w1") == pytest.approx(closed.interval("w1"))
    with pytest.raises(NoExactLaw, match=r"does not add over coordinates.*interval\('tv'\)"):
        law.total_variation()


def test_a_correlated_gaussian(algorithm):
    precision, centre, h = np.array([[2.0, 1.2, 0], [1.2, 3, -1], [0, -1, 1]]), np.array([1.0, -2, 5]), 0.2
    normal = lb.Target(3, lambda x: (x - centre) @ precision @ (x - centre) / 2)
    matrix, truth = np.eye(3) - h * precision, np.linalg.inv(precision)
    settled, power = (
        linalg.solve_discrete_lyapunov(matrix, 2 * h * np.eye(3)),
        np.linalg.matrix_power(matrix, 5),
    )
    shift, covariance = power @ (3 - centre), settled - power @ settled @ power
    root = linalg.sqrtm(truth)
    bures = np.trace(covariance + truth - 2 * linalg.sqrtm(root @ covariance @ root))
    ratio = precision @ covariance
    law = lb.exact_law(normal, algorithm("ula"), h, 5, 3.0)
    assert law.moment(2) == pytest.approx((centre + shift) ** 2 + np.diag(covariance))
    assert law.wasserstein(2) ** 2 == pytest.approx(shift @ shift + bures)
    assert 2 * law.kl() == pytest.approx(
        shift @ precision @ shift + np.trace(ratio) - 3 - np.linalg.slogdet(ratio)[1]
    )
    assert lb.exact_law(normal, algorithm("leimkuhler_matthews"), h).wasserstein(2) < 1e-11
    z = h * np.linalg.eigvalsh(precision)
    variances = h / z * (2 - 2 * z + z**2) / (2 - 2 * z + z**2 - z**3 / 3)
    midpoint = lb.exact_law(normal, algorithm("randomized_midpoint"), h)
    assert midpoint.value("second_moment") == pytest.approx(centre @ centre + variances.sum())
    assert not midpoint.is_exact("w2")


def test_a_schedule_in_closed_form_and_on_a_grid(target, algorithm):
    normal, decaying = target("gaussian"), algorithm("ula", schedule="h / (1 + k)")
    mean, variance, sizes = 2.0, 0.0, 0.5 / np.arange(1, 7)
    for h in sizes:
        mean, variance = (1 - h) * mean, (1 - h) ** 2 * variance + 2 * h
    form = structure(normal)
    request = routes.LawRequest(form, form, [6], np.array([2.0]), np.zeros(1), decaying.kernel(normal, 0.5))
    (grid,) = routes.by_coordinates(replace(request, schedule=sizes))
    for law in (lb.exact_law(normal, decaying, 0.5, 6, 2.0), grid):
        assert_holds(law, "w2", math.hypot(mean, variance**0.5 - 1), 1e-6)


def test_distances_of_a_start(target):
    lasso = target("gaussian_l1", 4)
    square = target_law(lasso).value("second_moment")
    point = start_law(lasso, 3.0)
    assert point.wasserstein(2) ** 2 == pytest.approx(36 + square)
    assert (point.kl(), point.total_variation()) == (math.inf, pytest.approx(1))
    log_z = math.log(2 * math.sqrt(2 * math.pi * math.e) * stats.norm.sf(1))
    kl = 4 * (math.sqrt(2 / math.pi) + log_z - math.log(2 * math.pi) / 2)
    assert_holds(start_law(lasso, {"mean": 0, "sd": 1}), "kl", kl, 1e-6)


def test_distances_go_around_a_circle(algorithm):
    flat = lb.Target(1, lambda x: 0 * jnp.sum(x), period=2 * math.pi)
    point, later = lb.exact_laws(flat, algorithm("ula"), 0.1, [0, 5], 3.0)
    assert_holds(point, "w1", math.pi / 2, 1e-6)
    assert_holds(point, "w2", math.pi / math.sqrt(3), 1e-6)
    x, n = np.linspace(-3, 3, 7), np.arange(1, 20)[:, None]
    heat = (1 + 2 * (np.exp(-0.5 * n**2) * np.cos(n * (x - 3))).sum(axis=0)) / (2 * math.pi)
    assert later.density(x) == pytest.approx(heat, abs=1e-8)
    assert later.wasserstein(2) ** 2 == pytest.approx(2 * (np.exp(-(n**2)) / n**2).sum(), rel=0.2)
    assert later.contraction_rate == pytest.approx(math.exp(-0.1))


def test_separated_wells_keep_their_weights(algorithm):
    """Away from the barrier, of height 72, ULA is linear; by symmetry each well holds half."""
    wells = lb.Target(1, lambda x: jnp.sum((jnp.abs(x - 1) - 12) ** 2) / 2)
    law = lb.exact_law(wells, algorithm("ula"), 0.1)
    assert law.moment(1) == pytest.approx([1], abs=1e-6)
    assert law.moment(2) == pytest.approx([1 + 144 + 1 / 0.95], abs=1e-5)


@pytest.mark.parametrize("dim", [2, 3, 51, 52, 1000])
def test_the_noncentral_chi_density(dim):
    for centre in (0.01, 3.0, 200.0):
        radius = math.hypot(centre, dim**0.5) + np.linspace(-1, 3, 5)
        expected = 2 * radius * stats.ncx2.pdf(radius**2, dim, centre**2)
        assert np.exp(spheres.log_radius_density(dim, np.array(centre), radius)) == pytest.approx(
            expected, 1e-9
        )


def test_the_cosines_tails_in_three_dimensions():
    pull, cosine = np.array([0.1, -4.0, 30.0, 900.0]), np.array([0.3, -0.8, 0.9, 0.999])
    above = np.expm1(pull * (cosine - 1)) / np.expm1(-2 * pull)
    assert spheres.cosine_tails(3, pull, cosine) == pytest.approx(np.array([above, 1 - above]), abs=1e-8)


def test_a_prox_that_flattens_everything(algorithm):
    lasso = lb.load_target("gaussian_l1", penalty={"weight": 200})
    law = lb.exact_law(lasso, algorithm("psgla"), 0.1)
    assert law.atoms() == {0.0: pytest.approx(1)}
    assert law.wasserstein(2) ** 2 == pytest.approx(target_law(lasso).value("second_moment"))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_start_on_the_tip_of_a_cone_has_no_drift(sign):
    """The subgradient of least norm is 0 there, so the first step is N(0, 2 h I)."""
    cone = lb.Target(dim=4, smooth=lambda x: jnp.sum(x**2) / 2 + sign * 3 * numerics.norm(x))
    law = lb.exact_law(cone, lb.load_algorithm("ula"), 0.1, steps=1, start=0.0)
    assert law.value("second_moment") == pytest.approx(2 * 0.1 * 4, rel=1e-8)


@pytest.mark.parametrize(("centre", "sd"), [(1e6, 1.0), (1e6, 0.01)])
def test_kl_does_not_depend_on_where_the_target_stands(centre, sd):
    target = lb.Target(dim=1, smooth=lambda x: jnp.sum(((x - centre) / sd) ** 2) / 2)
    (law,) = on_a_grid(routes.by_coordinates, target, lb.load_algorithm("ula"), sd**2 / 2, [math.inf], 0, 0)
    assert law.kl() == pytest.approx((1 / 3 - math.log(4 / 3)) / 2, rel=1e-5)


@pytest.mark.parametrize("p", [1, 2, 3, 5])
def test_the_error_of_a_moment_has_its_units(p):
    unit, wide = (target_law(lb.Target(1, lambda x, sd=sd: x @ x / (2 * sd**2))) for sd in (1.0, 1e3))
    np.testing.assert_allclose(wide.moment_error(p), 1e3**p * unit.moment_error(p), rtol=1e-6)


@pytest.mark.parametrize("order", [0, 0.5, 4, 24, 25, 100])
def test_the_bessel_function_on_both_sides_of_its_expansion(order):
    z = np.geomspace(0.5, 1e7, 400)
    expected = np.log(special.ive(order, z)) - order * np.log(z)
    assert spheres.log_bessel(order, z) == pytest.approx(expected, rel=1e-14, abs=2e-13)
