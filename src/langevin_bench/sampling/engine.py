"""The compiled program that moves a tile of chains, at every step size, through a range of iterations."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.numerics import wrap
from langevin_bench.kernels import Kernel, Noise, State
from langevin_bench.kernels.algorithm import row_axes
from langevin_bench.sampling.noise import Lanes, NoiseSource, Stream

# A chain that is blowing up can stay finite for thousands of steps, so distance counts as divergence too.
DIVERGENCE_RATIO = 1e12


class Moments(NamedTuple):
    """Step-weighted sums of 1, x - origin and its square. The origin keeps the variance from cancelling."""

    origin: Array
    weight: Array
    first: Array
    second: Array


class Chain(NamedTuple):
    """One chain and its tallies; those not asked for are None. In a tile, each has axes (step size, lane)."""

    state: State
    watch: Array
    """The largest squared drift so far, or -1 - k once diverged at k. Two arrays would take two passes."""
    accepted: Any
    invalid: Any
    moments: Moments | None
    support: Array | None
    solver_calls: Array | None


class Program(NamedTuple):
    """All that decides the compiled code, beside the kernel and the shape of a tile."""

    noise: NoiseSource
    period: float | None = None
    moments: bool = False
    support: bool = False
    draws_per_call: int = 0
    unroll: int = 1
    """Steps that are compiled as one: 1, or an even number."""
    surely_finite: bool = False
    """Whether U is known to be finite wherever a chain has not run away."""


def _over_tile(function: Any, kernels: Kernel, *lane_axes: int | None) -> Any:
    """Map `function(kernel, *per_chain, *per_lane)` over lanes and step sizes."""
    over_lanes = jax.vmap(function, (None, 0, *lane_axes))
    return jax.vmap(over_lanes, (row_axes(kernels), 0, *(None for _ in lane_axes)))


def is_sound(kernel: Kernel, x: Array, limit: Array) -> Array:
    """False where an unadjusted chain has diverged. `limit` is from `square_limit`."""
    return kernel.scheme.integrator.is_defined(kernel, x) & (jnp.sum(x * x) <= limit)


def _watch(
    program: Program, kernel: Kernel, chain: Chain, limit: Array, k: Array, square_drift: Array | float = 0.0
) -> Array:
    """`chain.watch`, having seen the position after k steps and the drift from there."""
    watch, x = chain.watch, chain.state.position
    watch = jnp.where((watch >= 0) & (square_drift > watch), square_drift, watch)
    if kernel.scheme.metropolis:
        return watch
    sound = jnp.sum(x * x) <= limit if program.surely_finite else is_sound(kernel, x, limit)
    return jnp.where(sound | (watch < 0), watch, -1.0 - k.astype(float))


def _step(program: Program, kernel: Kernel, chain: Chain, noise: Noise, limit: Array, k: Array) -> Chain:
    state, info = kernel.step(chain.state, noise, k)
    chain = _count_support(kernel, chain, k)
    if program.period is not None:
        state = state._replace(position=wrap(state.position, program.period))
    # Judging the position that a step starts from shares the work of its gradient.
    chain = chain._replace(
        state=state, watch=_watch(program, kernel, chain, limit, k, jnp.sum(info.drift**2))
    )
    if info.accepted is not None and info.invalid is not None:
        chain = chain._replace(accepted=chain.accepted + info.accepted, invalid=chain.invalid + info.invalid)
    if chain.solver_calls is not None:
        chain = chain._replace(solver_calls=chain.solver_calls + info.solver_calls)
    if (sums := chain.moments) is not None:
        weight, offset = kernel.at(k + 1).h.astype(float), state.position - sums.origin
        chain = chain._replace(
            moments=Moments(
                sums.origin,
                sums.weight + weight,
                sums.first + weight * offset,
                sums.second + weight * offset**2,
            )
        )
    return chain


def _count_support(kernel: Kernel, chain: Chain, k: Array, sign: int = 1) -> Chain:
    if chain.support is None:
        return chain
    return chain._replace(support=chain.support + sign * kernel.at(k).support_size(chain.state.position))


@jax.jit
def restart_moments(chains: Chain) -> Chain:
    return chains._replace(moments=_no_moments(chains.state.position))


def _no_moments(position: Array) -> Moments:
    zeros = jnp.zeros(position.shape, float)
    return Moments(position.astype(float), zeros[..., 0], zeros, zeros)


@np.errstate(over="ignore")
def square_limit(starts: Any) -> Any:
    """The squared distance from the origin past which each chain counts as diverged."""
    return DIVERGENCE_RATIO**2 * (starts**2).sum(axis=-1).max(axis=0).clip(1)


@functools.partial(briefly_compiled, static_argnames="program")
def begin(program: Program, kernels: Kernel, lanes: Lanes, starts: Array) -> tuple[Lanes, Array, Chain]:
    """The lanes, limits and chains that `advance` takes, for `starts` of shape (step size, lane, dim)."""

    def start(kernel: Kernel, x: Array, noise: Noise) -> Chain:
        state, count = kernel.start(x, noise), jnp.int32(0) if kernel.scheme.adjusted else None
        undefined = jnp.isnan(state.cache[0]) if kernel.scheme.metropolis else False
        moments = _no_moments(x) if program.moments else None
        support = jnp.int64(0) if program.support else None
        watch = jnp.where(undefined, -1.0, 0.0).astype(float)
        solver_calls = jnp.int64(0) if kernel.scheme.is_implicit else None
        return Chain(state, watch, count, count, moments, support, solver_calls)

    chains = _over_tile(start, kernels, 0)(kernels, starts, program.noise.at(lanes, Stream.MEMORY, 0))
    return lanes, square_limit(starts), chains


def advance(
    program: Program,
    kernels: Kernel,
    lanes: Lanes,
    limits: Array,
    chains: Chain,
    span: Array,
) -> tuple[Chain, Array]:
    """With `span` = (first, stop, base, thin), make the iterations first <= k < stop.

    The draws have shape (draw, step size, lane, dim). Draw i is the position after base + (i + 1) thin steps.
    """
    first, stop, base, thin = span
    step = functools.partial(_step, program)

    def body(k: Array, noise: Noise, carry: tuple[Chain, Array]) -> tuple[Chain, Array]:
        chains, draws = carry
        moved = _over_tile(step, kernels, 0, 0, None)(kernels, chains, noise, limits, k)
        if program.unroll > 1:
            moved = jax.tree.map(functools.partial(jnp.where, (first <= k) & (k < stop)), moved, chains)
            k = first + jnp.clip(k - first, 0, stop - 1 - first)
        chains = moved
        if program.draws_per_call:
            # Every step overwrites the slot of the next draw, which is cheaper than a branch.
            slot = lax.div(k - base, thin)
            draws = lax.dynamic_update_index_in_dim(draws, chains.state.position, slot, 0)
        return chains, draws

    # A step counts the support of the position that it starts from, which shares its gradient and its prox.
    count_support = _over_tile(_count_support, kernels, None, None)
    chains, position = count_support(kernels, chains, first, -1), chains.state.position
    draws = jnp.zeros((program.draws_per_call, *position.shape), position.dtype)
    loop = body, (chains, draws), lanes, Stream.STEPS, first, stop
    chains, draws = (
        program.noise.loop(*loop)
        if program.unroll == 1
        else program.noise.unrolled_loop(*loop, program.unroll)
    )
    watch = _over_tile(functools.partial(_watch, program), kernels, 0, None)(kernels, chains, limits, stop)
    return count_support(kernels, chains._replace(watch=watch), stop, 1), draws
