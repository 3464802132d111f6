"""The search finds what the traced program hides, or says that it could not read it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from scipy import special

import langevin_bench as lb
from langevin_bench.references import has_exact_draws
from langevin_bench.targets.convex_terms import without_convex_terms
from langevin_bench.targets.descent import descend
from langevin_bench.targets.integrability import require_finite_integral
from langevin_bench.targets.modes import modes
from langevin_bench.targets.penalties import Penalty
from langevin_bench.targets.structure import structure

CENTRES, SDS = np.array([[0.0, 0, 0], [4, -3, 5]]), np.array([1.0, 0.1])


def component(x, index):
    """The log of half of a normal density."""
    centre, sd = jnp.asarray(CENTRES)[index], jnp.asarray(SDS)[index]
    return -jnp.sum((x - centre) ** 2) / (2 * sd**2) - 1.5 * jnp.log(2 * jnp.pi * sd**2) - np.log(2)


def scanned(x):
    return -lax.fori_loop(0, 2, lambda i, total: jnp.logaddexp(total, component(x, i)), -jnp.inf)


@jax.custom_jvp
def in_a_while_loop(x):
    """The narrow component comes at the 40th trip."""

    def trip(state):
        narrow = state[0] // 39
        return state[0] + 1, jnp.logaddexp(state[1], component(x, narrow) - (1 - narrow) * np.log(39))

    return -lax.while_loop(lambda state: state[0] < 40, trip, (0, -jnp.inf))[1]


in_a_while_loop.defjvps(lambda dx, _, x: jax.grad(scanned)(x) @ dx)


def in_a_branch(x):
    both = jax.checkpoint(lambda y: jnp.logaddexp(component(y, 0), component(y, 1)))
    return -lax.cond(x[0] > 2, both, lambda y: component(y, 0), x)


@pytest.mark.parametrize("smooth", [scanned, in_a_while_loop, in_a_branch])
def test_a_narrow_component_is_read_inside_control_flow(smooth):
    target = lb.Target(3, smooth)
    found, truth = modes(target), lb.reference(target)
    order = np.argsort(found.centres[:, 0])
    assert found.all_read
    np.testing.assert_allclose(found.centres[order], CENTRES, atol=1e-5)
    np.testing.assert_allclose(found.scales[order], SDS[:, None] * np.ones(3), rtol=0.01)
    np.testing.assert_allclose(found.shares, 0.5, atol=0.01)
    assert structure(target).gaussian is None
    assert truth.log_z.value == pytest.approx(0, abs=1e-8)
    np.testing.assert_allclose(truth.mean, [2, -1.5, 2.5], atol=1e-8)


def test_the_narrow_seventieth_component_of_a_formula_counts():
    centres = np.vstack([np.zeros((69, 3)), CENTRES[1]])
    params = {"c": centres.tolist(), "s": [1.0] * 69 + [0.1], "w": [0.5 / 69] * 69 + [0.5]}
    smooth = "-logsumexp(log(w) - sum((x - c)**2, 1) / (2 * s**2) - 1.5 * log(2 * pi * s**2))"
    truth = lb.reference(lb.load_target("neal_bimodal", dim=3, smooth=smooth, params=params, constants=None))
    assert truth.log_z.value == pytest.approx(0, abs=1e-8)
    np.testing.assert_allclose(truth.mean, [2, -1.5, 2.5], atol=1e-8)


def test_a_narrow_component_in_each_of_many_coordinates_is_read():
    dim = 3000
    target = lb.Target(dim, lambda x: -jnp.logaddexp(-(x**2) / 2, np.log(1e3) - (x - 37) ** 2 / 2e-6).sum())
    assert lb.reference(target, size=2).log_z.value / dim == pytest.approx(np.log(2 * np.sqrt(2 * np.pi)))


def tent(u):
    return (1 - u + jnp.abs(1 - u)) / 2


PITS = {
    "absolute values": lambda x: tent(jnp.sum((x - CENTRES[1]) ** 2) / 1e-4),
    "a high power": lambda x: (1 + jnp.sum((x - CENTRES[1]) ** 2) / 1e-4) ** -20,
    "a small box": lambda x: jnp.all(x > CENTRES[1] - 0.01) & jnp.all(x < CENTRES[1] + 0.01),
}


@pytest.mark.parametrize("pit", PITS.values(), ids=PITS)
def test_a_pit_needs_no_exponential_to_be_found(pit):
    target = lb.Target(3, lambda x: x @ x / 2 - 60 * pit(x))
    assert structure(target).gaussian is None
    assert np.abs(modes(target).centres[0] - CENTRES[1]).max() <= 0.0101


def test_a_users_penalty_is_read_too():
    class Pit(Penalty):
        def value(self, x):
            return -60 * jnp.exp(-jnp.sum((x - CENTRES[1]) ** 2) / 1e-4)

    assert structure(lb.Target(3, lambda x: x @ x / 2, Pit())).gaussian is None


def halvings(x):
    return lax.while_loop(lambda state: state[0] > 1e9, lambda state: (state[0] / 2, state[1] + 1), (x, 0))[1]


UNREADABLE = {
    "a table that is indexed by x": lambda x: jnp.interp(
        x, jnp.array([7, 7.0001, 7.0002]), jnp.arange(3) % 2
    ),
    "the operation `floor`": lambda x: jnp.floor(1e4 * x) == 70_000,
    "a while loop whose length depends on x": lambda x: halvings(lax.stop_gradient(jnp.minimum(x, 1e10))),
}


@pytest.mark.parametrize(("part", "term"), UNREADABLE.items(), ids=UNREADABLE)
def test_a_program_that_cannot_be_read_earns_no_form_and_no_certificate(part, term):
    target = lb.Target(1, lambda x: x @ x / 2 - 40.0 * term(x[0]))
    form, truth = structure(target), lb.reference(target)
    assert (form.gaussian, form.radial, modes(target).all_read) == (None, False, False)
    assert (truth.certified, truth.log_z, has_exact_draws(target)) == (False, None, False)
    assert part in str(truth.certificate)
    assert "assumed" in str(truth.certificate)


def regression(loss, rows=5000):
    """A line through noisy points, as a user would write it."""
    t, noise = np.random.default_rng(0).normal(size=(2, rows))
    return lb.Target(2, lambda x: x @ x / 200 + jnp.sum(loss(1 + 2 * t + noise - (x[0] + x[1] * t))))


def huber(r):
    return jnp.where(jnp.abs(r) < 1.3, r**2 / 2, 1.3 * (jnp.abs(r) - 0.65))


def pit(r):
    return (np.arange(r.size) == 77) * jnp.exp(-1e8 * (r - 7.3) ** 2)


LOSSES = {
    "logistic": (lambda r: jax.nn.softplus(r) - 0.3 * r, True),
    "a narrow pit in one row": (lambda r: huber(r) - 60 * pit(r), False),
    "one row of the wrong sign": (lambda r: huber(r) @ np.where(np.arange(r.size) == 77, -1.0, 1), False),
    "a convex sum under a saturation": (lambda r: jnp.tanh(jnp.sum(huber(r))), False),
}


@pytest.mark.parametrize(("loss", "convex"), LOSSES.values(), ids=LOSSES)
def test_a_loss_over_many_rows_is_left_out_only_if_it_is_convex(loss, convex):
    with jax.enable_x64():
        rest = without_convex_terms(regression(loss, rows=100).energy.value, 2, least_rows=50)
        assert (rest is not None) == convex


def test_a_huber_loss_on_many_rows_keeps_its_reference():
    y, grid = 3e4 + np.random.default_rng(0).standard_t(3, 5000), 3e4 + np.linspace(-0.2, 0.2, 201)
    log_z = special.logsumexp(-special.huber(1.3, y - grid[:, None]).sum(axis=1), b=0.002)
    assert lb.reference(lb.Target(1, lambda x: jnp.sum(huber(y - x[0])))).log_z.value == pytest.approx(
        log_z, abs=1e-5
    )


def test_a_narrow_mode_is_found_beside_a_convex_loss():
    line = regression(lambda r: huber(r) / 5000)
    found = modes(
        lb.Target(2, lambda x: line.energy.value(x) - 60 * jnp.exp(-1e4 * jnp.sum((x - CENTRES[1, :2]) ** 2)))
    )
    assert found.all_read
    np.testing.assert_allclose(found.centres[0], CENTRES[1, :2], atol=1e-3)


def test_the_masses_of_slanted_modes_allow_for_their_correlation():
    def smooth(x):
        along, across = (x[0] + x[1]) / np.sqrt(2), (x[0] - x[1]) / np.sqrt(2)
        thin = np.log(0.9 / 0.01) - (along - 4) ** 2 / 2 - across**2 / 2e-4
        return -jnp.logaddexp(thin, np.log(0.1) - (along + 8) ** 2 / 2 - across**2 / 2)

    np.testing.assert_allclose(modes(lb.Target(2, smooth)).shares, [0.9, 0.1], atol=0.002)


def test_rounding_error_far_out_is_no_mode():
    counts = np.random.default_rng(0).negative_binomial(2, 0.4, 200)

    def negative_binomial(x):
        mean, size = jnp.exp(x)
        ways = jax.scipy.special.gammaln(counts + size) - jax.scipy.special.gammaln(size)
        odds = size * jnp.log(size / (size + mean)) + counts * jnp.log(mean / (size + mean))
        return x @ x / 200 - jnp.sum(ways + odds)

    found = modes(lb.Target(2, negative_binomial))
    assert found.shares[0] > 0.99
    np.testing.assert_allclose(np.exp(found.centres[0]), [3, 2], rtol=0.4)


def test_a_mode_at_the_cut_of_a_circle_is_one_mode():
    found = modes(lb.Target(1, lambda x: -20 * jnp.cos(x[0] - np.pi), period=2 * np.pi))
    np.testing.assert_allclose(np.abs(found.centres), [[np.pi]], atol=1e-6)
    np.testing.assert_allclose(found.scales, 20**-0.5, rtol=0.02)


def test_descents_solve_badly_scaled_quadratics_each_on_its_own():
    rng = np.random.default_rng(0)
    centres, weights = 100 * rng.normal(size=(50, 4)), 10 ** rng.uniform(-3, 3, (50, 4))

    def objective(x, rows):
        return np.sum(weights[rows] * (x - centres[rows]) ** 2, 1), 2 * weights[rows] * (x - centres[rows])

    np.testing.assert_allclose(descend(objective, np.zeros((50, 4))), centres, atol=1e-6)


IMPROPER = {
    "a cubic": (1, lambda x: jnp.sum(x**2 / 2 - 0.02 * x**3)),
    "differences": (3, lambda x: jnp.sum(jnp.diff(x) ** 2)),
    "quartic differences": (3, lambda x: jnp.sum(jnp.diff(x) ** 4)),
    "a cubic on one axis": (3, lambda x: x[0] ** 2 - 0.02 * x[0] ** 3 + jnp.sum(x[1:] ** 4)),
    "an exponential": (2, lambda x: x @ x / 2 - 1e-3 * jnp.exp(x[0])),
    "a tail like 1 / |x|^dim": (2, lambda x: jnp.log1p(x @ x)),
    "separated classes": (2, lambda x: jnp.sum(jax.nn.softplus(np.array([[1, 2.0], [2, -1]]) @ x))),
}
PROPER = {
    "Cauchy": (2, lambda x: 1.5 * jnp.log1p(x @ x)),
    "a funnel with no lowest point": (
        4,
        lambda x: 2 * x[0] + jnp.exp(x[0]) + x[1:] @ x[1:] / jnp.exp(2 * x[0]),
    ),
    "a slope up to a wall": (1, lambda x: jnp.where(jnp.abs(x[0]) < 1e3, -x[0], jnp.inf)),
    "far and badly scaled": (2, lambda x: jnp.sqrt(1 + ((x[0] - 1e9) / 1e8) ** 2) + x[1] ** 2),
}


@pytest.mark.parametrize("case", IMPROPER.values(), ids=IMPROPER)
def test_a_density_with_no_finite_integral_is_refused(case):
    with pytest.raises(lb.InputError, match="no finite integral"):
        lb.reference(lb.Target(*case))


@pytest.mark.parametrize("case", PROPER.values(), ids=PROPER)
def test_an_awkward_density_with_a_finite_integral_is_not_refused(case):
    assert require_finite_integral(lb.Target(*case)) is None


def test_a_minimum_too_high_for_any_mass_is_listed_but_is_no_mode():
    found = modes(lb.Target(1, lambda x: -jnp.logaddexp(-(x[0] ** 2), -500 - (x[0] - 60) ** 2)))
    np.testing.assert_allclose(np.sort(found.minima[:, 0]), [0, 60], atol=1e-4)
    assert len(found.found) == 1
