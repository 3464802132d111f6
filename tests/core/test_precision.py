"""Our float64 work and a caller's float32 work share data without harm."""

import re
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.core.precision import in_float64
from langevin_bench.core.traces import checked_trace


@pytest.mark.parametrize("caller_first", [True, False])
@pytest.mark.parametrize("wrap", [jax.jit, lambda function: function])
def test_closed_over_numpy_data_serves_both_precisions(wrap, caller_first):
    data = np.array([1e8 + 0.25])  # float32 rounds it to 1e8.
    smooth = wrap(lambda x: jnp.sum((x - data) ** 2) / 2)
    callers = jax.jit(jax.grad(smooth))
    if caller_first:
        callers(jnp.zeros(1))
    assert lb.Target(1, smooth).potential(data + 1) == 0.5
    slope = callers(jnp.zeros(1))
    assert (slope.dtype, slope[0]) == (np.float32, -1e8)


def in_a_loop(x, data):
    return jax.lax.fori_loop(0, 2, lambda _, total: total + jnp.sum((x - data) ** 2) / 4, 0.0 * x[0])


@pytest.mark.parametrize(
    "form",
    [
        lambda x, data: jnp.sum((x - jnp.asarray(data)) ** 2) / 2,
        lambda x, data: jnp.sum(jax.lax.sub(x, data) ** 2) / 2,
        in_a_loop,
    ],
)
def test_the_caller_may_compile_between_our_uses(form):
    data = np.array([1e8 + 0.25])
    before = lb.Target(1, lambda x: form(x, data))
    callers = jax.jit(lambda x: form(x, data))
    assert callers(jnp.zeros(1)).dtype == np.float32
    assert before.potential(data + 1) == 0.5
    assert in_float64(before.energy.subgradient)(data + 1).item() == 1


def test_data_that_stays_narrowed_is_refused_and_true_float32_data_is_not():
    data, narrow = np.array([1e8 + 0.25]), np.float32([3])
    held = jax.make_jaxpr(lambda x: x - data - narrow)(jnp.zeros(1))
    with pytest.raises(lb.InputError, match="float32 copy"):
        lb.Target(1, lambda x: jnp.sum((x - jnp.asarray(data)) ** 2))
    assert lb.Target(1, lambda x: jnp.sum((x - narrow) ** 2)).potential(1) == 4
    del held


def test_data_that_only_we_use_costs_the_caller_no_compiled_code(monkeypatch):
    monkeypatch.setattr(jax, "clear_caches", lambda: pytest.fail("The caches were cleared."))
    data = np.arange(3.0)
    assert lb.Target(1, lambda x: in_a_loop(x, data)).potential(0) == 2.5
    lb.load_target("quartic", dim=3, smooth="sum(arange(dim) * x**2)")


@pytest.mark.parametrize(
    "read",
    [
        lambda x, i: x[i],
        lambda x, i: x[-i - 1],
        lambda x, i: x[i, ::2],
        lambda x, i: x[-i - 1, np.array([0, 1])],
        lambda x, i: x[i, jnp.argmax(x[0])],
        lambda x, i: jax.lax.cond(x[0, 0] > 0, jax.jit(lambda: x[i]), lambda: x[0]),
    ],
)
def test_a_fixed_index_is_refused_just_past_the_end(read):
    trace = in_float64(lambda i: checked_trace(lambda x: read(x, i), np.zeros((3, 4))))
    trace(2)
    with pytest.raises(IndexError, match="out of bounds for axis 0 with size 3"):
        trace(3)


def test_a_call_from_a_users_float32_code_within_one_of_ours_is_in_float64():
    inner = in_float64(lambda: jnp.zeros(1).dtype)

    def users():
        with jax.enable_x64(False):
            return inner(), jnp.zeros(1).dtype, inner()

    assert in_float64(users)() == (np.float64, np.float32, np.float64)


def test_float32_products_ask_for_the_highest_precision():
    data = np.ones((2, 2), np.float32)
    target = lb.Target(2, lambda x: jnp.sum((data @ x) ** 2))
    lowered = in_float64(jax.jit(target.energy.subgradient).lower)(data[0]).as_text()
    assert lowered.count("dot_general") == lowered.count("precision = [HIGHEST, HIGHEST]") > 0


UNTOUCHED = """
import jax, numpy as np

def state():
    data = np.ones(1)
    narrow = jax.make_jaxpr(lambda: data)()
    with jax.enable_x64(True):  # Whether the two precisions share a copy shows JAX's own conversion.
        return dict(jax.config.values), jax.make_jaxpr(lambda: data)().out_avals

before = state()
import langevin_bench as lb
target = lb.Target(1, lambda x: x[0] ** 2)
lb.sample(target, lb.load_algorithm("ula"), step_sizes=[0.1], chains=2, steps=2, start=0.0)
after = state()
assert ({key: after[0][key] for key in before[0]}, after[1]) == before
"""


def test_importing_and_sampling_change_no_jax_setting_or_conversion():
    subprocess.run([sys.executable, "-c", UNTOUCHED], check=True)


def test_nothing_private_to_jax_is_imported():
    sources = Path(lb.__file__).parent.rglob("*.py")
    private = re.compile(r"^\s*(from|import) jax\._src", re.MULTILINE)
    assert [path for path in sources if private.search(path.read_text(encoding="utf-8"))] == []
