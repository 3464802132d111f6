"""The same chains as ours, written with BlackJAX in two ways."""

from collections.abc import Callable

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.sgmcmc.diffusions import overdamped_langevin
from numpy.polynomial import Chebyshev

langevin = overdamped_langevin()


def unadjusted_step(name: str, energy, h, batched: bool) -> Callable:
    """step(key, x) from BlackJAX's Langevin step. With `batched`, x holds all the chains."""
    lift = jax.vmap if batched else lambda function: function
    gradient = lift(energy.smooth.gradient)

    def prox(x, scale):
        return lift(lambda point: energy.prox(point, scale))(x)

    def envelope_gradient(x, smoothing):
        return gradient(x) + (x - prox(x, smoothing)) / smoothing

    def skrock(key, x, stages=5):
        w0 = 1 + 0.05 / stages**2
        values = [Chebyshev.basis(j)(w0) for j in range(stages + 1)]
        w1, smoothing = values[-1] / Chebyshev.basis(stages).deriv()(w0), 2 * h / stages**2
        kick = stages * w1 * langevin(key, jnp.zeros_like(x), jnp.zeros_like(x), h)
        before, now = x, x + (kick - w1 * h * envelope_gradient(x + kick / 2, smoothing)) / w0
        for ratio in np.divide(values[1:-1], values[2:]):
            pull = w0 * (now - before) - w1 * h * envelope_gradient(now, smoothing)
            before, now = now, before + 2 * ratio * pull
        return now

    def tamed(key, x):
        g = lift(energy.subgradient)(x)
        return langevin(key, x, -g / (1 + h * jnp.linalg.norm(g, axis=-1, keepdims=True)), h)

    return {
        "ula": lambda key, x: langevin(key, x, -lift(energy.subgradient)(x), h),
        "tamed_sgula": tamed,
        "myula": lambda key, x: langevin(key, x, -envelope_gradient(x, 2 * h), h),
        "prox_gradient": lambda key, x: langevin(key, prox(x - h * gradient(x), h), jnp.zeros_like(x), h),
        "psgla": lambda key, x: prox(langevin(key, x, -gradient(x), h), h),
        "skrock": skrock,
    }[name]


def mala_kernel(name: str, energy, h):
    """BlackJAX's MALA. For prox_mala, the log density reports the proximal step as its gradient."""

    def log_density(x):
        return -energy.value(x)

    if name == "prox_mala":
        log_density = jax.custom_jvp(log_density)

        @log_density.defjvp
        def _(primals, tangents):
            (x,), (dx,) = primals, tangents
            return -energy.value(x), dx @ (energy.prox(x - h * energy.smooth.gradient(x), h) - x) / h

    return blackjax.mala(log_density, h)


def chain(name: str, energy, h, key, x, steps: int, batched: bool = False):
    keys = jax.random.split(key, steps)
    if name.endswith("mala"):
        kernel = mala_kernel(name, energy, h)
        return jax.lax.scan(lambda state, key: (kernel.step(key, state)[0], None), kernel.init(x), keys)[
            0
        ].position
    step = unadjusted_step(name, energy, h, batched)
    return jax.lax.scan(lambda x, key: (step(key, x), None), x, keys)[0]


def as_documented(name: str, steps: int) -> Callable:
    """A vmap over chains of a scan over default keys."""

    def run(energy, step_sizes, starts):
        keys = jax.random.split(jax.random.key(0), (len(step_sizes), len(starts)))
        over_chains = jax.vmap(lambda h, key, x: chain(name, energy, h, key, x, steps), (None, 0, 0))
        return jax.vmap(over_chains, (0, 0, None))(step_sizes, keys, starts)

    return jax.jit(run)


def at_its_best(name: str, steps: int) -> Callable:
    """Philox keys shared across step sizes and, without Metropolis, all chains in one position array."""

    def run(energy, step_sizes, starts):
        key = jax.random.key(0, impl="philox4x32")

        def at_step_size(h):
            if not name.endswith("mala"):
                return chain(name, energy, h, key, starts, steps, batched=True)
            keys = jax.random.split(key, len(starts))
            return jax.vmap(lambda key, x: chain(name, energy, h, key, x, steps))(keys, starts)

        return jax.vmap(at_step_size)(step_sizes)

    return jax.jit(run)
