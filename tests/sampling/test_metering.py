import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import langevin_bench as lb
from langevin_bench.core.precision import in_float64
from langevin_bench.sampling.budgeted import blocks
from langevin_bench.sampling.keys import key_of
from langevin_bench.sampling.metering import counted
from langevin_bench.sampling.whole import Oracle, start_sampler

TARGET = lb.load_target("gaussian", dim=3, condition=1)
ORACLE, X = Oracle(TARGET.energy, 3, 1000), np.array([8.0, 0, 0])


def halved_until_near(x):
    """From 8 it tests 8, 4, 2 and 1, and takes three gradients."""
    return lax.while_loop(lambda x: ORACLE.value(x) > 1, lambda x: x - ORACLE.gradient(x) / 2, x)


def scanned(x):
    return lax.scan(lambda x, _: (x - 0.1 * ORACLE.gradient(x), x), x, length=7)


@pytest.mark.parametrize(
    ("program", "calls"),
    [
        (jax.value_and_grad(ORACLE.value), (1, 1)),
        (jax.jit(scanned), (0, 7)),
        (halved_until_near, (4, 3)),
        (lambda x: jax.vmap(halved_until_near)(jnp.stack([x, x / 4])), (8, 6)),
        (lambda x: lax.cond(x[0] > 0, lambda: scanned(x)[0], lambda: ORACLE.gradient(x)), (0, 7)),
        (lambda x: jax.vmap(ORACLE.gradient, 1)(jnp.tile(x, (5, 1)).T), (0, 5)),
        (lambda x: jax.jvp(ORACLE.gradient, (x,), (x,)), (0, 2)),
        (jax.hessian(ORACLE.value), (1, 4)),
        (jax.checkpoint(ORACLE.gradient), (0, 1)),
    ],
)
@in_float64
def test_calls_are_counted_and_the_result_is_unchanged(program, calls):
    result, counts = jax.jit(lambda x: counted(lambda: program(x)))(X)
    assert tuple(counts) == calls
    jax.tree.map(np.testing.assert_allclose, result, jax.jit(program)(X))


@pytest.mark.parametrize("library", ["numpy", "jax", "jit"])
@in_float64
def test_a_generator_pays_for_each_call_however_it_makes_it(library):
    def run(oracle, x, rng):
        def three(x):
            return oracle.gradient(oracle.gradient(oracle.gradient(x)))

        step = jax.jit(three) if library == "jit" else three
        while True:
            yield step(x if library == "numpy" else jnp.asarray(x))

    chains = start_sampler(run, TARGET, X[None], [0], 31)
    spent = np.concatenate([block.spent[block.weights > 0] for block in blocks(chains, 31)])
    assert spent.tolist() == list(range(3, 31, 3))


@in_float64
def test_a_sampler_that_never_yields_is_stopped_at_its_budget():
    def run(oracle, x, rng):
        while oracle.value(x):
            pass
        yield x

    assert not any(block.weights.any() for block in blocks(start_sampler(run, TARGET, X[None], [0], 50), 50))


@pytest.mark.parametrize("in_warm_up", [True, False])
@in_float64
def test_a_loop_in_jax_that_never_ends_is_stopped_at_its_budget(in_warm_up):
    def run(oracle, x, key):
        def endless(x):
            return lax.while_loop(lambda x: oracle.value(x) >= 0, lambda x: x / 2, x)

        return lambda key, x: (endless(x), None), endless(x) if in_warm_up else x

    assert not any(block.weights.any() for block in blocks(start_sampler(run, TARGET, X[None], [0], 50), 50))


def wrong_shape(oracle, x, rng):
    yield x[:2]


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda oracle, x, key: x, r"returns \(step, state\)"),
        (lambda oracle, x, key: np.asarray(x), "One in NumPy yields its draws"),
        (wrong_shape, r"must yield shape \(3,\)"),
        (lambda oracle, x, key: 1 / 0, r"test_metering.py, line \d+: ZeroDivisionError"),
    ],
)
@in_float64
def test_a_samplers_mistake_is_named(run, message):
    with pytest.raises(lb.InputError, match=message):
        list(blocks(start_sampler(run, TARGET, X[None], [0], 50), 50))


@in_float64
def test_split_and_folded_keys_give_independent_normals():
    @jax.jit
    def draws(seeds):
        keys = [key_of(seeds[0]), key_of(seeds[1]), *jax.random.split(key_of(seeds[0]))]
        return jnp.array([jax.random.normal(k, (20_000,)) for k in [*keys, jax.random.fold_in(keys[0], 0)]])

    x = np.asarray(draws(np.arange(2, dtype=np.uint32)))
    x = np.vstack([x, np.roll(x[0], 1)])
    # The standard error of a variance is 0.01, and of a covariance 0.007.
    assert np.cov(x) == pytest.approx(np.eye(6), abs=0.04)
