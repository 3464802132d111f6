"""The built-in configs, against quadrature and independent formulas."""

import jax
import numpy as np
import pytest
from scipy import special, stats

from langevin_bench import load_target


def energies(target, points):
    with jax.enable_x64(True):
        return np.asarray(jax.jit(jax.vmap(target.energy.value))(points))


def on_grid(target, low, high, cells):
    """Midpoints, their probabilities, and log Z."""
    width = (high - low) / cells
    line = low + width * (np.arange(cells) + 0.5)
    points = np.stack(np.meshgrid(*[line] * target.dim), axis=-1).reshape(-1, target.dim)
    log_mass = target.dim * np.log(width) - energies(target, points)
    return points, special.softmax(log_mass), special.logsumexp(log_mass)


@pytest.mark.parametrize(
    ("name", "second_moment", "log_z"),
    [
        ("double_well", 1.0417973, 1.1122929),
        ("double_well_l1", 0.6487556, 0.3215293),
        ("gaussian_l1", 0.474865, np.log(2 * stats.norm.sf(1) / stats.norm.pdf(1))),
    ],
)
def test_one_dimensional_wells(name, second_moment, log_z):
    x, mass, found = on_grid(load_target(name), -10, 10, 100_000)
    assert (mass @ x[:, 0] ** 2, found) == pytest.approx((second_moment, log_z), abs=5e-7)


@pytest.mark.parametrize(
    ("dim", "moment"), [(2, 0.788978), (10, 0.352310), (100, 0.104602), (1000, 0.0321107)]
)
def test_double_well_by_radial_quadrature(dim, moment):
    radii = np.linspace(0.0025, 9.9975, 2000)
    values = energies(load_target("double_well", dim=dim), np.outer(radii, np.full(dim, dim**-0.5)))
    assert special.softmax((dim - 1) * np.log(radii) - values) @ radii**2 / dim == pytest.approx(
        moment, rel=5e-6
    )


def test_many_well_is_sixteen_pairs():
    pair = load_target("many_well", dim=2)
    x, mass, log_z = on_grid(pair, -7, 7, 700)
    assert (16 * log_z, mass @ (x[:, 0] > 0), mass @ x[:, 0]) == pytest.approx(
        (164.6956753, 0.8443071, 1.1879610), abs=2e-7
    )
    assert load_target("many_well").potential([0.3, -1] * 16) == pytest.approx(16 * pair.potential([0.3, -1]))


@pytest.mark.parametrize(("b", "share"), [(4, 0.392), (16, 0.372), (64, 0.368)])
def test_circle_wells(b, share):
    target = load_target("circle_wells", b=b)
    x, mass, _ = on_grid(target, 0, target.period, 2000)
    assert mass @ (np.cos(x[:, 0]) > 0) == pytest.approx(share, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("gaussian", {}),
        ("neal_unimodal", {}),
        ("neal_bimodal", {}),
        ("mixture_l1", {"penalty": None, "share": 0.2}),
    ],
)
def test_declared_log_z_agrees_with_quadrature(name, overrides):
    target = load_target(name, dim=2, **overrides)
    assert target.constants["log_z"] == pytest.approx(on_grid(target, -7, 7, 400)[2], abs=1e-8)


@pytest.mark.parametrize(("name", "z"), [("neal_unimodal", 2.480502e-4), ("neal_bimodal", 7.441506e-4)])
def test_neal_examples(name, z):
    assert np.exp(load_target(name).constants["log_z"]) == pytest.approx(z, rel=1e-6)


def lattice(x):
    sites = x.reshape(10, 10, 10)
    forward = sum((np.take(sites, range(1, 11), axis, mode="wrap") - sites) ** 2 for axis in range(3))
    return np.sum(-(sites**2) / 2 + 0.1 * forward + sites**4 / 4)


BY_HAND = {
    "gaussian": lambda x: np.arange(1, 11) @ x**2 / 2,
    "log_cosh": lambda x: np.sum(x**2 / 2 + np.log(np.cosh(x))),
    "quartic": lambda x: np.sum(x**4 / 4 + x**2 / 2),
    "funnel": lambda x: -stats.norm.logpdf(x, scale=[3] + 9 * [np.exp(x[0] / 2)]).sum(),
    "slow_circle": lambda x: -8 * np.cos(2 * x[0]),
    "ginzburg_landau": lattice,
}


@pytest.mark.parametrize("name", BY_HAND)
def test_formula_agrees_with_one_written_in_numpy(name):
    target = load_target(name)
    x = np.random.default_rng(0).normal(size=target.dim)
    assert target.potential(x) == pytest.approx(BY_HAND[name](x), rel=1e-12)


def test_box_gaussian_is_infinite_outside():
    target = load_target("box_gaussian")
    assert (target.potential([1, 1]), target.potential([1, -0.6])) == (2.5, np.inf)


def test_mixture_has_two_separated_modes():
    values = energies(load_target("mixture_l1"), np.array([[-1.3, -1.3], [0, 0], [1.3, 1.3]]))
    assert values[1] - 3 > values[0] > values[2]
