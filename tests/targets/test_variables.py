import json
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special

import langevin_bench as lb
from langevin_bench.config.compose import compose
from langevin_bench.pipeline.built import built

EVERY_KIND = {
    "mu": {},
    "sigma": {"lower": 0},
    "top": {"upper": "-c"},
    "p": {"shape": [2, 2], "lower": [1, 2], "upper": 4},
    "q": {"lower": "mu", "upper": "mu + sigma"},
}
SMOOTH = "mu**2 + sigma - top + sum(p**2) + abs(q)"


@pytest.fixture(scope="module")
def mixed():
    return lb.Target(variables=EVERY_KIND, smooth=SMOOTH, params={"c": 2})


def write(folder, name, text):
    (folder / "target").mkdir(exist_ok=True)
    (folder / "target" / f"{name}.yaml").write_text(text)


def test_the_map_has_an_inverse_and_names(mixed):
    z = np.random.default_rng(0).normal(size=(5, 7, 8)) * 2
    x = mixed.to_named_scale(z)
    named = mixed.by_name(x)
    assert mixed.coordinates == ("mu", "sigma", "top", "p[0,0]", "p[0,1]", "p[1,0]", "p[1,1]", "q")
    assert mixed.sampled_coordinates[:4] == ("mu", "log(sigma)", "-log(upper - top)", "logit(p[0,0])")
    assert named["p"].shape == (5, 7, 2, 2)
    assert ((named["p"] > [1, 2]) & (named["p"] < 4)).all()
    assert (named["top"] < -2).all()
    assert ((named["mu"] < named["q"]) & (named["q"] < named["mu"] + named["sigma"])).all()
    np.testing.assert_allclose(mixed.to_sampling_scale(x), z, atol=1e-9)


def test_u_and_its_gradient_include_the_jacobian(mixed):
    z, steps = np.random.default_rng(1).normal(size=8), 1e-6 * np.eye(8)
    jacobian = (mixed.to_named_scale(z + steps) - mixed.to_named_scale(z - steps)) / 2e-6
    mu, sigma, top, p, q = mixed.by_name(mixed.to_named_scale(z)).values()
    expected = mu**2 + sigma - top + np.sum(p**2) + abs(q) - np.linalg.slogdet(jacobian)[1]
    assert mixed.potential(z) == pytest.approx(expected, abs=1e-7)
    slopes = [(mixed.potential(z + step) - mixed.potential(z - step)) / 2e-6 for step in steps]
    with jax.enable_x64(True):
        np.testing.assert_allclose(jax.jit(mixed.energy.subgradient)(z), slopes, atol=1e-6)


@pytest.mark.parametrize("smooth", ["s - a * log(s)", lambda s, a: s - a * jnp.log(s)])
def test_a_temperature_leaves_the_jacobian_alone(smooth):
    """The integral of (s^2 exp(-s))^3 over s > 0 is 6! / 3^7."""
    target = lb.Target(variables={"s": {"lower": 0}}, smooth=smooth, params={"a": 2}, beta=3)
    total = integrate.quad(lambda z: np.exp(-target.potential(z)), -20, 5)[0]
    assert total == pytest.approx(special.factorial(6) / 3**7, rel=1e-7)


def test_values_beyond_a_bound_are_refused_by_name_and_rounded_ones_are_kept(mixed):
    x = mixed.to_named_scale(np.random.default_rng(2).normal(size=(50, 8)))
    x[3, 4] = 4.0
    z = mixed.to_sampling_scale(x, rounded=True)
    assert z[3, 4] == pytest.approx(np.delete(z[:, 4], 3).max() + np.log(2))
    with pytest.raises(lb.InputError, match=r"on a bound, where logit\(p\[0,1\]\)"):
        mixed.to_sampling_scale(x)
    x[3, 4] = 1.5
    with pytest.raises(lb.InputError, match=r"a.csv has p\[0,1\] outside its bounds .* 1 of 50 draws"):
        mixed.to_sampling_scale(x, "a.csv", rounded=True)


def test_data_is_read_by_name_from_a_table_or_json(tmp_path):
    (tmp_path / "d.csv").write_text("id;x;group\na;0,5;1\nb;2,5;0\nc;1;1\n")
    (tmp_path / "d.json").write_text(json.dumps({"x": [0.5, 2.5, 1], "group": [1, 0, 1], "note": "text"}))
    (tmp_path / "m.py").write_text("def u(a, x, group):\n    return ((x - a[group]) ** 2).sum()\n")
    head = "variables: {a: {shape: max(group) + 1}}\ndata: d.csv\n"
    write(tmp_path, "formula", head + "smooth: sum((x - a[group])**2)")
    write(tmp_path, "function", head + "smooth: {function: m.u}")
    for name in ("formula", "function"):
        for data in ("d.csv", "d.json"):
            assert lb.load_target(name, tmp_path, data=data).potential([1, 3]) == 2.5**2 + 1.5**2 + 2**2
        with pytest.raises(lb.InputError, match="out of bounds"):
            lb.load_target(name, tmp_path, variables={"a": {"shape": 1}})


def test_a_cell_key_follows_the_order_of_the_variables(tmp_path):
    identities = []
    for variables in ("{a: {}, b: }", "{b: {}, a: {}}"):
        write(tmp_path, "two", f"variables: {variables}\nsmooth: a**2 + b**4")
        made = built(compose("target", "two", config_dir=tmp_path))
        identities.append((json.dumps(made.identity(None), sort_keys=True), made.value.coordinates))
    assert identities[0][0] != identities[1][0]
    assert [names for _, names in identities] == [("a", "b"), ("b", "a")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"penalty": {"weight": 1}}, "no prox on the sampling scale"),
        ({"period": 6}, "an angle has no bounds"),
        ({"constants": {"m": 1}}, "constant m would not hold"),
        ({"dim": 3}, "follow from the variables"),
        ({"variables": {"s": {"upper": 0}}}, "variables.s: lower must be less than upper"),
        ({"variables": {"s": {"lowr": 0}}}, "Did you mean 'lower'"),
        ({"variables": {"s": {"lower": [0, 1]}}}, "lower has shape"),
        ({"variables": {"s": {"lower": True}}}, "lower must be finite"),
        ({"variables": {"s": {"shape": 0}}}, "whole number of at least 1"),
        ({"variables": {"s": {"shape": 10**9}}}, "would not fit"),
        ({"variables": {"t": {}}}, "does not read the variable 't'"),
        ({"variables": {"lambda": {}}}, "no keyword"),
        ({"smooth": "sum(x)"}, "unknown name 'x'"),
    ],
)
def test_what_does_not_go_with_variables_is_refused(tmp_path, changes, message):
    write(tmp_path, "one", "variables: {s: {lower: 0}}\nsmooth: s")
    with pytest.raises(lb.InputError, match=message):
        lb.load_target("one", tmp_path, **changes)


def test_a_flat_direction_beside_a_bounded_variable_is_found():
    target = lb.Target(variables={"s": {"lower": 0}, "a": {}}, smooth="s + log1p(abs(a))")
    with pytest.raises(lb.InputError, match=r"no finite integral.* in \(log\(s\), a\)"):
        lb.reference(target)


def test_a_density_with_poles_at_both_bounds():
    """The arcsine law on (1, 3) has log Z = log pi, and U rounds to -inf far out on the sampling scale."""
    target = lb.Target(variables={"p": {"lower": 1, "upper": 3}}, smooth="(log(p - 1) + log(3 - p)) / 2")
    assert lb.reference(target).log_z.value == pytest.approx(np.log(np.pi), abs=1e-5)


def test_without_numpyro_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "numpyro", None)
    write(tmp_path, "model", "smooth: {numpyro: m.model}")
    with pytest.raises(lb.InputError, match=r"langevin-bench\[numpyro\]"):
        lb.load_target("model", tmp_path)


@pytest.mark.parametrize("given", ["data: d.csv", "data: d.json", "params: {n: [3000000, 4000000]}"])
def test_a_power_of_large_whole_numbers_does_not_wrap_round(tmp_path, given):
    (tmp_path / "target").mkdir()
    (tmp_path / "d.csv").write_text("n\n3000000\n4000000\n")
    (tmp_path / "d.json").write_text('{"n": [3000000, 4000000]}')
    (tmp_path / "cubes.py").write_text("def u(b, n): return b**2 * (n**3).sum()")
    (tmp_path / "target/cubes.yaml").write_text(
        f"variables: {{b: {{}}}}\nsmooth: {{function: cubes.u}}\n{given}"
    )
    assert lb.load_target("cubes", tmp_path).potential(1) == pytest.approx(91e18)
