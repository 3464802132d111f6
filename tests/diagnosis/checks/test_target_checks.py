import tracemalloc

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.config.compose import available
from langevin_bench.core.precision import in_float64
from langevin_bench.diagnosis.checks import check_target
from langevin_bench.diagnosis.checks.gradients import check_gradient
from langevin_bench.diagnosis.checks.prox import check_prox
from langevin_bench.targets.penalties import L1, PiecewiseLinear
from langevin_bench.targets.potentials import FunctionPotential

POINTS = np.random.default_rng(0).normal(size=(96, 3))


def statuses(target, **options):
    return {outcome.check: outcome.status for outcome in check_target(target, **options)}


@pytest.mark.parametrize("name", sorted(available("target").keys() - {"regression"}))
def test_every_built_in_passes(name):
    # References have tests of their own, and take most of the time.
    found = statuses(lb.load_target(name, **({"side": 3} if name == "deblurring" else {})), certify=False)
    assert found.pop("constants") in ("pass", "skipped")
    # The volatility is the exponential of an exponential, which does overflow at the farthest points.
    assert found.pop("finite") == ("warning" if name == "stochastic_volatility" else "pass")
    assert set(found.values()) == {"pass"}


def test_a_large_target_is_checked_in_bounded_memory_and_shows_progress(capsys, monkeypatch):
    target = lb.Target(65_536, lambda x: x @ x / 2, L1(1.0), label="Wide")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    tracemalloc.start()
    found = statuses(target, certify=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [found[name] for name in ("gradient", "subgradient", "prox")] == ["pass"] * 3
    assert peak < 300e6
    assert "Checking Wide" in capsys.readouterr().err


def with_gradient(function, gradient):
    custom = jax.custom_vjp(function)
    custom.defvjp(lambda x: (function(x), x), lambda x, cotangent: (cotangent * gradient(x),))
    return custom


def quartic(x):
    return jnp.sum(x**4) / 4


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: quartic(x) + 1e8, "pass"),
        (lambda x: quartic(x) + 1e8 - 1e8, "pass"),
        (lambda x: quartic(x - 1e3) * 1e-20, "pass"),
        (lambda x: jnp.sum(jnp.abs(x - POINTS[::2] - 1e-9)), "pass"),
        (lambda x: jnp.sum(jnp.abs(jnp.sin(300 * x))), "pass"),
        (lambda x: quartic(x) + 1e18, "cannot tell"),
        (with_gradient(quartic, lambda x: x**3), "pass"),
        (with_gradient(quartic, lambda x: 1.002 * x**3), "fail"),
        (with_gradient(lambda x: quartic(x) + 1e8, lambda x: x**2 * jnp.abs(x)), "fail"),
        (with_gradient(quartic, lambda x: (x**3).at[2].set(0)), "fail"),
        (lambda x: jax.lax.stop_gradient(quartic(x)), "fail"),
    ],
)
def test_a_gradient_is_judged_through_kinks_and_offsets(function, expected):
    assert in_float64(check_gradient)("gradient", FunctionPotential.of(function), POINTS).status == expected


def penalty_with(prox, subgradient=jnp.sign):
    methods = {
        "value": lambda self, x: jnp.sum(jnp.abs(x)),
        "subgradient": lambda self, x, side="least_norm": subgradient(x),
        "prox": lambda self, x, scale: prox(x, scale),
    }
    return type("Mine", (lb.Penalty,), methods)()


@pytest.mark.parametrize(
    ("penalty", "expected"),
    [
        (L1(1e3), "pass"),
        (PiecewiseLinear(breaks=(1.0,), slopes=(-1.0, 0.0)), "pass"),
        (penalty_with(lambda x, s: x - jnp.clip(x, -s, s)), "pass"),
        (penalty_with(lambda x, s: x - jnp.clip(x, -1, 1)), "fail"),
        (penalty_with(lambda x, s: x - jnp.clip(x, -0.99 * s, 0.99 * s)), "fail"),
        (penalty_with(lambda x, s: jnp.where(jnp.abs(x) > s, x, 0)), "fail"),
        (penalty_with(lambda x, s: x - s * jnp.sign(x)), "fail"),
    ],
)
def test_a_prox_is_judged_by_its_optimality_condition(penalty, expected):
    assert in_float64(check_prox)(penalty, POINTS).status == expected


@pytest.mark.parametrize(
    ("make", "check", "expected"),
    [
        (lambda: lb.Target(2, quartic, penalty_with(lambda x, s: x[0])), "shapes", "fail"),
        (lambda: lb.Target(2, quartic, penalty_with(lambda x, s: x, jnp.tanh)), "subgradient", "fail"),
        (lambda: lb.Target(2, lambda x: jnp.sum(jnp.where(x > 0, jnp.sqrt(x), x**2))), "finite", "fail"),
        (lambda: lb.Target(1, lambda x: jnp.sum(x - jnp.log(x))), "finite", "warning"),
        (lambda: lb.load_target("log_cosh", constants={"L": 1.5}), "constants", "fail"),
        (lambda: lb.load_target("log_cosh", constants={"log_z": 0.0}), "constants", "fail"),
        (lambda: lb.load_target("log_cosh"), "reference", "pass"),
        (lambda: lb.Target(1, lambda x: jnp.sum(jnp.tanh(x))), "reference", "fail"),
    ],
)
def test_a_fault_shows_in_its_own_check(make, check, expected):
    assert statuses(make())[check] == expected
