import jax
import jax.numpy as jnp
import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.targets import probing
from langevin_bench.targets.penalties import Group
from langevin_bench.targets.structure import structure


def form_of(dim, smooth, penalty=None):
    return structure(lb.Target(dim, smooth, penalty))


def groups_of(form):
    return sorted(group.tolist() for group in form.blocks)


def test_finds_a_correlated_gaussian():
    rng = np.random.default_rng(0)
    root, mean = rng.normal(size=(6, 6)), 100 * rng.normal(size=6)
    form = form_of(6, lambda x: jnp.sum((root @ (x - mean)) ** 2) / 2 + 5)
    np.testing.assert_allclose(form.gaussian.precision, root.T @ root, atol=1e-11)
    np.testing.assert_allclose(form.gaussian.mean, mean, rtol=1e-8)
    assert form.separable is None
    assert not form.radial


def test_groups_identical_coordinates():
    form = structure(lb.load_target("many_well", dim=1000))
    assert [group.tolist() for group in form.separable] == [list(range(0, 1000, 2)), list(range(1, 1000, 2))]
    assert form.gaussian is None
    assert len(structure(lb.load_target("box_gaussian", dim=50, params={"condition": 1})).separable) == 1


def test_finds_blocks():
    form = form_of(6, lambda x: x @ x + x[5], Group(1.0, 2))
    assert groups_of(form) == [[[0, 1], [2, 3]], [[4, 5]]]


def test_coordinates_with_different_walls_are_not_copies():
    form = form_of(2, lambda x: jnp.sum(jnp.where(x < np.array([1, 1.0001]), x**2, jnp.inf)))
    assert groups_of(form) == [[[0]], [[1]]]


def test_finds_a_radial_potential():
    form = structure(lb.load_target("double_well", dim=100))
    assert form.radial
    assert form.separable is None


FAR = np.array([40.0, -70.0, 5.0, 0.0, 20.0])
NEAR = np.array([0.7, -1.2, 0.3, 0.9, -0.4])
NEARLY_STANDARD = {
    "far narrow mode": lambda x: -jnp.logaddexp(-x @ x / 2, 20 - jnp.sum((x - FAR) ** 2) / 2e-4),
    "logsumexp": lambda x: -jax.nn.logsumexp(jnp.array([-x @ x / 2, -jnp.sum((x - FAR) ** 2) * 1e4])),
    "narrow bump": lambda x: x @ x / 2 - 30 * jnp.exp(-jnp.sum((x - NEAR) ** 2) / 1e-5),
    "small pit": lambda x: x @ x / 2 - jnp.where(jnp.sum((x - NEAR) ** 2) < 1e-4, 30, 0),
    "jump": lambda x: x @ x / 2 + (x[0] + x[1] > 1),
    "slanted wall": lambda x: jnp.where(jnp.sum(x) < 8, x @ x / 2, jnp.inf),
    "faint coupling": lambda x: x @ x / 2 + 1e-9 * (x[0] * jnp.sum(x)) ** 2,
}


@pytest.mark.parametrize("smooth", NEARLY_STANDARD.values(), ids=NEARLY_STANDARD)
def test_is_not_fooled(smooth):
    form = form_of(5, smooth)
    assert form.gaussian is None
    assert form.separable is None
    assert not form.radial


def test_a_ball_is_radial_but_not_separable():
    form = form_of(20, lambda x: jnp.where(x @ x < 9, x @ x / 2, jnp.inf))
    assert (form.radial, form.separable, form.gaussian) == (True, None, None)


def test_the_tests_serve_any_map():
    points = probing.probes(4)
    matrix = np.arange(16.0).reshape(4, 4)
    maps = {
        "linear": lambda x: 1 + x @ matrix.T,
        "coordinatewise": lambda x: x - 0.1 * x**3 / (1 + np.abs(x**3)),
        "equivariant": lambda x: x - x / (1 + np.linalg.norm(x, axis=1, keepdims=True)),
    }
    for name, function in maps.items():
        assert (probing.find_affine(function, points) is not None) == (name == "linear")
        assert probing.is_coordinatewise(function, points) == (name == "coordinatewise")
        assert probing.is_equivariant(function, points) == (name == "equivariant")
    np.testing.assert_allclose(probing.find_affine(maps["linear"], points).matrix, matrix, atol=1e-12)
