"""Quadrature over the noise, against closed forms, the other routes and values computed elsewhere."""

import functools
import gc
import math
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import signal, special, stats

import langevin_bench as lb
from langevin_bench.core.allowance import Allowance, limited_to
from langevin_bench.kernels import Noise
from langevin_bench.laws import NoExactLaw, target_law
from langevin_bench.laws.acceptance import acceptance_rates
from langevin_bench.laws.any_step import by_quadrature, solver_of
from langevin_bench.laws.collocation.operator import MeshOperator
from langevin_bench.laws.exact import chain_request

DISTANCES = ("w1", "w2", "kl", "tv", "second_moment")
SLANTED = lb.Target(2, lambda x: x[0] ** 2 + x[0] * x[1] + x[1] ** 2 / 2)


def general(target, algorithm, h, steps, start=None):
    return by_quadrature(chain_request(target, algorithm, h, steps, start))


def assert_holds(law, truth, quantities, digits):
    """The intervals meet, and the error is small enough for that to mean something."""
    for name in quantities:
        (low, high), (least, most) = law.interval(name), truth.interval(name)
        assert max(low, least) <= min(high, most), name
        assert law.error(name) <= 10.0**-digits * most, name


@pytest.mark.parametrize(
    ("name", "h", "bias"),
    [
        ("baoab", 0.4**2 / 2, "-0.00008291"),
        ("baoab", 0.2**2 / 2, "-0.00001845"),
        ("baoab", 0.1**2 / 2, "-0.00000446"),
        ("obabo", 0.4**2 / 2, "0.0474370"),
        ("obabo", 0.2**2 / 2, "0.0112644"),
        ("obabo", 0.1**2 / 2, "0.0027811"),
        ("heun", 0.2, "-0.0164278"),
        ("heun", 0.1, "-0.0040232"),
        ("heun", 0.05, "-0.00099042"),
        ("randomized_midpoint", 0.2, "0.0089008"),
        ("randomized_midpoint", 0.1, "0.0012946"),
        ("randomized_midpoint", 0.05, "0.0002239"),
        ("variable_diffusion", 0.1, "0.0796564"),
        ("variable_diffusion", 0.05, "0.0354685"),
    ],
)
def test_the_bias_of_the_second_moment(target, algorithm, name, h, bias):
    found = lb.exact_law(target("log_cosh"), algorithm(name), h).moment(2) - target_law(
        target("log_cosh")
    ).moment(2)
    assert f"{found[0]:.{len(bias.partition('.')[2])}f}" == bias


def test_a_kinetic_step_against_its_closed_form(target, algorithm):
    setting = target("gaussian"), algorithm("obabo"), 0.1, [4, math.inf], {"mean": 2.0, "sd": 0.5}
    for law, truth in zip(general(*setting), lb.exact_laws(*setting), strict=True):
        assert_holds(law, truth, [*DISTANCES, "contraction_rate"], 2)


@pytest.mark.parametrize(
    ("name", "start"), [("sgula", 0.0), ("psgla", 2.0), ("mala", 2.0), ("tamed_decaying", 1.0)]
)
def test_kinks_atoms_and_schedules_against_the_gaussian_route(target, algorithm, name, start):
    steps = [3, math.inf] if name in ("sgula", "psgla") else [3]
    setting = target("gaussian_l1"), algorithm(name), 0.3, steps, start
    for law, truth in zip(general(*setting), lb.exact_laws(*setting), strict=True):
        assert_holds(law, truth, ["w1", "w2", "second_moment"], 2)
        assert_holds(law, truth, ["tv"], 1)
        assert law.atoms() == pytest.approx(truth.atoms(), rel=1e-3)


def test_a_transient_chain_loses_what_the_gaussian_route_says(target, algorithm):
    setting = target("double_well"), algorithm("ula"), 0.25, [math.inf]
    (law,), (truth,) = general(*setting), lb.exact_laws(*setting)
    assert law.conditional
    assert law.escape_rate == pytest.approx(truth.escape_rate, rel=0.01)


def test_acceptance_against_the_gaussian_route(target, algorithm):
    request = chain_request(target("gaussian_l1"), algorithm("mala"), 0.3, [math.inf], None)
    ((truth, _),) = acceptance_rates(request)
    assert solver_of(request).acceptance_rates(math.inf)[0] == pytest.approx(truth.value, rel=1e-4)


def test_a_random_time_on_a_gaussian_gives_a_mixture_of_normal_laws(target, algorithm):
    h, variances = 0.4, np.ones(20_000)
    for u in np.random.default_rng(0).random((40, len(variances))):
        variances = (1 - h + u * h**2) ** 2 * variances + 2 * h * (u * (1 - h) ** 2 + 1 - u)
    law, densities = (
        lb.exact_law(target("gaussian"), algorithm("randomized_midpoint"), h),
        stats.norm.pdf(0, 0, variances**0.5),
    )
    assert abs(law.density(0.0) - densities.mean()) < 4 * stats.sem(densities)
    assert law.is_exact("w2")


def test_coordinates_that_differ_are_followed_apart(algorithm):
    well = lb.Target(3, lambda x: jnp.sum(jnp.array([1.0, 4.0, 1.0]) * x**2) / 2)
    setting = well, algorithm("heun"), 0.1, [5], [1.0, 1.0, 2.0]
    (law,), (truth,) = general(*setting), lb.exact_laws(*setting)
    assert law.moment(2) == pytest.approx(truth.moment(2), rel=1e-8)
    assert_holds(law, truth, ["w2", "kl"], 4)


def test_the_plane_against_a_closed_form(algorithm):
    setting = SLANTED, algorithm("ula"), 0.2, [0, 4, math.inf], {"mean": [1.0, 0.0], "sd": 0.5}
    for law, truth in zip(general(*setting), lb.exact_laws(*setting), strict=True):
        assert_holds(
            law, truth, ["kl", "tv", "fisher", "chi_squared", "second_moment", "contraction_rate"], 1
        )
        low, high = law.interval("w2")
        assert low <= truth.wasserstein(2) <= high < 1.7 * low


def test_the_plane_against_values_computed_elsewhere(algorithm):
    tilted = lb.Target(2, lambda x: jnp.sum(x**2) / 2 + jax.nn.softplus(2 * x[0] + x[1]))
    (law,), truth = general(tilted, algorithm("ula"), 0.1, [math.inf]), target_law(tilted)
    assert f"{(law.moment(1) - truth.moment(1))[0]:.6f}" == "-0.005715"
    assert f"{law.value('second_moment') - truth.value('second_moment'):.6f}" == "0.119538"


def test_two_modes_with_kinks_against_sampling(target, algorithm):
    modes, chains = target("mixture_l1", 2), 2**15
    laws = lb.exact_laws(modes, algorithm("sgula"), 0.2, [1, 2], 0.0)
    x = lb.sample(modes, algorithm("sgula"), step_sizes=[0.2], chains=chains, steps=2, start=0.0).final[0, 0]
    for formula, values in {
        "x[0] * x[1]": x[:, 0] * x[:, 1],
        "cos(x[0] + x[1])": np.cos(x.sum(axis=1)),
        "x[0] > 1": x[:, 0] > 1,
    }.items():
        assert abs(laws[1].mean_of(formula).value - values.mean()) < 4 * values.std() / chains**0.5
    averaged = lb.exact_law(modes, algorithm("sgula"), 0.2, 2, 0.0, averaged=True)
    assert averaged.moment(2) == pytest.approx((laws[0].moment(2) + laws[1].moment(2)) / 2, rel=1e-5)
    assert averaged.kl() < (laws[0].kl() + laws[1].kl()) / 2


def test_a_linear_step_may_carry_any_state(target, algorithm):
    """It is OBABO with a cached gradient and a number that nothing reads."""
    step = """
        dt = sqrt(2 * h)
        e = exp(-friction * dt / 2)
        v = e * v + sqrt(1 - e**2) * normal() - dt / 2 * g
        x = x + dt * v
        g = grad(x)
        total = sum(x)
        v = e * (v - dt / 2 * g) + sqrt(1 - e**2) * normal()
    """
    cached = lb.load_algorithm("obabo", state={"v": "normal()", "g": "grad(x)", "total": "sum(x)"}, step=step)
    assert lb.exact_law(target("gaussian"), cached, 0.125).moment(2) == pytest.approx([16 / 15], rel=1e-12)
    laws = [lb.exact_law(target("gaussian", 3), each, 0.02, 7, 1.0) for each in (cached, algorithm("obabo"))]
    assert laws[0].kl() == pytest.approx(laws[1].kl(), rel=1e-10)


def test_a_start_at_the_mode_leaves_no_atom(target, algorithm):
    law = lb.exact_law(target("log_cosh"), algorithm("heun"), 0.001, 200, 0.0)
    assert law.error("kl") < 1e-3 * law.kl() < math.inf


def test_wells_that_never_meet_are_refused(algorithm):
    wells = lb.Target(1, lambda x: jnp.sum(45 * (x**2 - 1) ** 2 + 0.3 * x))
    with pytest.raises(NoExactLaw, match="too rarely"):
        lb.exact_law(wells, algorithm("heun"), 0.001)


def test_detail_finer_than_the_mesh_shows_in_the_error(target, algorithm):
    setting = target("gaussian_l1"), algorithm("skrock"), 0.05, [2, math.inf], 0.5
    (early, late), truths = general(*setting), lb.exact_laws(*setting)
    assert_holds(early, truths[0], ["w2", "tv", "kl"], 1)
    assert_holds(late, truths[1], ["w2", "tv", "kl"], -2)


def test_detail_from_a_sharp_but_smooth_bend_shows_in_the_error(algorithm):
    """The truths are from a plain chain on 6,000 bins. Every mesh smooths this law to a KL near 0.003."""
    sharp = lb.Target(1, lambda x: jnp.sum(x**2 / 2 + 0.1 * jnp.logaddexp(19.389 * x, -19.389 * x)))
    law = lb.exact_law(sharp, algorithm("heun"), 0.04584)
    for name, truth in {"w1": 0.005409, "w2": 0.006893, "tv": 0.04066, "kl": 0.01165}.items():
        low, high = law.interval(name)
        assert low < truth < high < 0.2, name
    assert (law.is_exact("w2"), law.is_exact("kl")) == (True, False)


def one_step(target, algorithm, h, start, normals):
    kernel, noise = algorithm.kernel(target, h), Noise(normals[:, None, None], np.zeros((len(normals), 0)))
    with jax.enable_x64():
        return np.ravel(jax.vmap(lambda z: kernel.transition(jnp.array([start]), None, z).position)(noise))


def pushed_forward(target, algorithm, h, start):
    """The masses of narrow bins after one step from a point, and those of the target, by a fine grid."""
    normals = np.linspace(-6.5, 6.5, 400_001)
    masses, edges = np.histogram(
        one_step(target, algorithm, h, start, normals), 4000, weights=stats.norm.pdf(normals)
    )
    middles = (edges[1:] + edges[:-1]) / 2
    return masses / masses.sum(), np.diff(edges) * target_law(target).density(middles)


@pytest.mark.parametrize(("h", "start"), [(0.05, 0.3), (0.005, 0.1), (2.0, 0.3)])
def test_the_jumps_that_skrock_leaves_on_a_kink_show_in_the_error(target, algorithm, h, start):
    setting = target("gaussian_l1"), algorithm("skrock"), h
    masses, other = pushed_forward(*setting, start)
    law = lb.exact_law(*setting, 1, start)
    truths = {"tv": np.maximum(masses - other, 0).sum(), "kl": special.rel_entr(masses, other).sum()}
    for name, truth in truths.items():
        low, high = law.interval(name)
        assert truth / 4 < low <= truth <= high < 2 * truth, name


@pytest.mark.parametrize(("h", "start"), [(0.1, 0.3), (0.3, -1.0), (0.8, 0.0)])
def test_a_step_that_bends_its_noise_matches_the_change_of_variables(target, algorithm, h, start):
    smooth, skrock = target("log_cosh", dim=1), algorithm("skrock")
    normals, width = np.linspace(-8, 8, 1601, retstep=True)
    below, x, above = (one_step(smooth, skrock, h, start, normals + shift) for shift in (-1e-5, 0, 1e-5))
    density = stats.norm.pdf(normals) * 2e-5 / (above - below)
    kl = width * stats.norm.pdf(normals) @ np.log(density / target_law(smooth).density(x))
    law = lb.exact_law(smooth, skrock, h, 1, start)
    assert abs(law.kl() - kl) <= law.error("kl") < 1e-6 * kl
    assert law.density(x) == pytest.approx(density, abs=1e-6)


@pytest.mark.parametrize(("h", "start"), [(0.08, 0.3), (0.11, -0.6), (0.02, 0.1)])
def test_leimkuhler_matthews_finds_the_jump_of_its_drift(target, algorithm, h, start):
    """On x^2 / 2 + |x|, x1 = m + e with var e = h, and x2 = (1 - h) x1 - h sign(x1) + e / 2 + a normal of
    variance 3 h / 4."""
    first = stats.norm((1 - h) * start - h * np.sign(start), math.sqrt(h))

    def square(x):
        return ((1 - h) * x - h * np.sign(x) + (x - first.mean()) / 2) ** 2 + 0.75 * h

    truth = first.expect(square, lb=-9, ub=0, epsabs=1e-13) + first.expect(square, lb=0, ub=9, epsabs=1e-13)
    law = lb.exact_law(target("gaussian_l1"), algorithm("leimkuhler_matthews"), h, 2, start)
    assert abs(law.value("second_moment") - truth) <= law.error("second_moment") < 1e-7


def test_skrock_on_a_kink_at_stationarity(target, algorithm):
    """A plain chain on 3,000, 6,000 and 12,000 bins gives a W2 of 0.0016865, 0.0016938 and 0.0016956, which
    tend to 0.0016962. Its KL is about 1e-5. Here the grids agree by chance on a W2 of 0.001699."""
    law = lb.exact_law(target("gaussian_l1"), algorithm("skrock"), 0.05)
    low, high = law.interval("w2")
    assert 0.00168 < low < 0.0016962 < high < 0.00171
    with pytest.raises(NoExactLaw, match="lies between 0 and "):
        law.kl()
    assert set(lb.measure("kl", ["gaussian_l1"], ["skrock"], {"h": [0.05]}).kind) == {"bracket"}


def test_skrock_bounds_no_chi_squared_where_it_folds_its_noise(target, algorithm):
    """The density at a fold is like 1 / sqrt(distance), whose square has no integral."""
    skrock, smooth = algorithm("skrock"), target("log_cosh")
    assert lb.exact_law(smooth, skrock, 0.2, 1, 0.3).is_exact("chi_squared")
    steep = lb.Target(1, lambda x: jnp.sum(x**2 / 2 + jnp.logaddexp(12 * x, -12 * x) / 2))
    assert (np.diff(one_step(steep, skrock, 0.4, 0.3, np.linspace(-2, 2, 99))) < 0).any()
    assert lb.exact_law(steep, skrock, 0.4, 1, 0.3).interval("chi_squared")[1] == math.inf


@pytest.mark.parametrize(("h", "start"), [(0.2, 0.0), (0.05, 0.5), (0.5, 2.0)])
def test_a_jump_of_the_density_shows_in_the_error(target, h, start):
    """One step of uniform noise from a point gives a uniform law."""
    uniform = lb.load_algorithm("ula", step="x = x - h * grad(x) + sqrt(6 * h) * (2 * uniform(dim) - 1)")
    width = 2 * math.sqrt(6 * h)
    ratio = width * stats.norm.pdf((1 - h) * start + width * ((np.arange(10**5) + 0.5) / 10**5 - 0.5))
    truths = {"tv": np.maximum(1 - ratio, 0), "kl": -np.log(ratio), "chi_squared": 1 / ratio - 1}
    law = lb.exact_law(target("gaussian"), uniform, h, 1, start)
    for name, terms in truths.items():
        low, high = law.interval(name)
        assert 0.7 * terms.mean() < low <= terms.mean() <= high, name
    assert law.error("tv") < 0.02
    assert law.interval("fisher")[1] == math.inf


@pytest.mark.parametrize(("low", "high", "bend"), [(-2, 2, 0), (-9, 9, 0.1)])
def test_a_normal_draw_that_is_clipped_or_bent_shows_in_the_error(target, low, high, bend):
    """From a point, a clip leaves two atoms, and a bend leaves a jump."""
    step = "z = clip(normal(), low, high); x = x - h * grad(x) + sqrt(2 * h) * (z + bend * abs(z))"
    algorithm = lb.load_algorithm("ula", step=step, params={"low": low, "high": high, "bend": bend})
    z, sd = stats.norm.ppf((np.arange(10**5) + 0.5) / 10**5), math.sqrt(0.1)
    density = np.where((low < z) & (z < high), stats.norm.pdf(z) / (sd * (1 + bend * np.sign(z))), np.inf)
    ratio = density / stats.norm.pdf(0.95 + sd * (z + bend * np.abs(z)))
    law = lb.exact_law(target("gaussian"), algorithm, 0.05, 1, 1.0)
    truths = {"tv": np.maximum(1 - 1 / ratio, 0), "kl": np.log(ratio), "chi_squared": ratio - 1}
    for name, terms in truths.items():
        least, most = law.interval(name)
        assert 0 < least <= terms.mean() <= most, name
        assert math.isinf(most) == math.isinf(terms.mean()), name
    assert law.interval("fisher")[1] == math.inf


def test_clipped_noise_leaves_no_bound_on_chi_squared_in_the_long_run(target):
    """n clips in a row leave 2^n clusters of mass 0.159^n and width 0.03^n. As 2 * 0.159^2 > 0.03, the
    square of the density has no integral."""
    clipped = lb.load_algorithm("ula", step="x = x - h * grad(x) + sqrt(2 * h) * clip(normal(), -1, 1)")
    law = lb.exact_law(target("gaussian"), clipped, 0.97)
    assert law.interval("chi_squared")[1] == math.inf
    assert law.interval("kl")[1] < math.inf


def test_a_coarse_rule_over_the_noise_shows_in_the_error_on_the_plane():
    """The truth is the convolution of the images of the four kicks, on a fine grid."""
    precision, h, steps = np.array([[2.0, 1.0], [1.0, 1.0]]), 0.3, 4
    bent = lb.load_algorithm("ula", step="x = x - h * grad(x) + sqrt(2 * h) * 5 * sinh(normal() / 5)")
    line, spacing = np.linspace(-6, 6, 401, retstep=True)
    points, shrink = np.dstack(np.meshgrid(line, line)), np.eye(2) - h * precision

    def kick(age):
        size = points @ np.linalg.matrix_power(shrink, -age) / (5 * math.sqrt(2 * h))
        density = (stats.norm.pdf(5 * np.arcsinh(size)) / np.hypot(1, size)).prod(axis=2)
        return density / density.sum()

    masses = functools.reduce(lambda a, b: signal.fftconvolve(a, b, "same"), map(kick, range(steps))).clip(0)
    others = stats.multivariate_normal(cov=np.linalg.inv(precision)).pdf(points) * spacing**2
    kl = special.rel_entr(masses, others).sum()
    law = lb.exact_law(SLANTED, bent, h, steps, 0.0)
    for name, truth in {"tv": np.abs(masses - others).sum() / 2, "kl": kl}.items():
        low, high = law.interval(name)
        assert truth / 3 < low <= truth <= high < 3 * truth, name
    assert not law.is_exact("fisher")


def test_an_allowance_refuses_before_any_work(target, algorithm):
    with limited_to(Allowance(seconds=0.02)), pytest.raises(NoExactLaw, match="longer than is allowed"):
        lb.exact_law(target("log_cosh"), algorithm("baoab"), 0.1)


@pytest.mark.parametrize("quantity", ["smoothing_kl", "smoothing_w2"])
def test_a_kink_across_the_panels_leaves_the_interval_on_the_plane_true(quantity):
    """On the plane, total variation is l1 along the diagonal, so a line gives the answer."""
    plane, line = (
        lb.measure(
            quantity,
            {"name": "gaussian", "dim": dim, "smooth": "1.5 * sum(x**2)", "penalty": penalty},
            grid={"smoothing": [5e-4, 0.01, 0.1]},
        )
        for dim, penalty in (
            (2, {"kind": "total_variation", "weight": 1.7}),
            (1, {"kind": "l1", "weight": 1.7 * 2**0.5}),
        )
    )
    assert ((plane.low <= line.value) & (line.value <= plane.high) & (plane.high < 0.05)).all()


@pytest.mark.parametrize(
    ("step", "variance"),
    [
        ("x = x - h * grad(x) + sqrt(h) * log(uniform(dim) / uniform(dim))", 1 / (1 - 0.2 / 2)),
        ("t = -h * log(uniform()); x = x - t * grad(x) + sqrt(2 * t) * normal()", 1 / (1 - 0.2)),
    ],
)
def test_a_step_may_be_unbounded_in_a_uniform(target, step, variance):
    law = lb.exact_law(target("gaussian"), lb.load_algorithm("ula", step=step), 0.2)
    assert abs(law.value("second_moment") - variance) <= law.error("second_moment") < 1e-5


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"step": "x = x - h * grad(x) + sqrt(2 * h) * sign(normal())"}, "may have no density"),
        (
            {"step": "x, v = x - h * (grad(x) + v) + sqrt(2 * h) * normal(), v", "state": {"v": "normal()"}},
            "depends on the start",
        ),
    ],
)
def test_a_singular_law_and_one_of_many_are_refused(target, keys, reason):
    with pytest.raises(NoExactLaw, match=reason):
        lb.exact_law(target("log_cosh"), lb.load_algorithm("ula", **keys), 0.6)


def test_a_law_that_is_dropped_frees_its_operators_without_the_collector(target, algorithm):
    law = lb.exact_law(target("log_cosh"), algorithm("heun"), 0.1)
    gc.disable()
    try:
        held = [weakref.ref(each) for each in gc.get_objects() if type(each) is MeshOperator]
        del law
        assert any(operator() is None for operator in held)
    finally:
        gc.enable()
