"""Chains of one algorithm, each with a step, a second parameter and a preconditioner of its own.

All three are data, so tuning, the scored run and the search in hindsight share one compiled program.
"""

import contextlib
import functools
import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.formula import Formula
from langevin_bench.core.numerics import wrap
from langevin_bench.kernels import Algorithm, Kernel, Noise, State
from langevin_bench.kernels.algorithm import row_axes
from langevin_bench.kernels.built_in import is_built_in
from langevin_bench.kernels.integrators import Leapfrog
from langevin_bench.kernels.preconditioning import Metric
from langevin_bench.sampling.budgeted import Block, room_for
from langevin_bench.sampling.metering import counted, metered, understatement
from langevin_bench.sampling.noise import Lanes, NoiseSource, Stream
from langevin_bench.targets import Target
from langevin_bench.targets.derived import SCALE_FREE

_SHORT_STEP = 1e-9


class Setting(NamedTuple):
    """For each chain: h, the value of the algorithm's second parameter, and the scales of its coordinates."""

    h: np.ndarray
    second: np.ndarray
    scales: np.ndarray


@dataclass(frozen=True)
class _TunedLeapfrog(Leapfrog):
    def stage_count(self, kernel: Kernel) -> Array:
        return kernel.params["stages"].astype(int)


class _Program(NamedTuple):
    noise: NoiseSource
    room: int
    period: float | None
    is_metered: bool


class Scaling(NamedTuple):
    """The scales of each chain, (chain, dim), or None where it takes none; and the walls of a box."""

    scales: Any
    box: Any

    def applied(self, kernel: Kernel) -> Kernel:
        if self.scales is None:
            return kernel
        return replace(kernel, fixed={**kernel.fixed, "metric": Metric.of(self.scales, self.box)})


def _calls_of(program: _Program, kernel: Kernel, work: Any) -> tuple[Any, Array]:
    """`work(kernel)`, and the calls that a user's class made in it. Equations count their own."""
    if not program.is_metered:
        return work(kernel), jnp.zeros((), int)
    result, counts = counted(lambda: work(replace(kernel, energy=metered(kernel.energy))))
    return result, counts.max()


def _begin(
    program: _Program, kernels: Kernel, scaling: Scaling, x: Array, noise: Noise
) -> tuple[State, Array]:
    def start(kernel: Kernel, scaling: Scaling, x: Array, noise: Noise) -> tuple[State, Array]:
        state, calls = _calls_of(program, scaling.applied(kernel), lambda kernel: kernel.start(x, noise))
        return state, jnp.maximum(calls, 1).astype(float)

    return jax.vmap(start, (row_axes(kernels), Scaling(0, None), 0, 0))(kernels, scaling, x, noise)


@functools.partial(briefly_compiled, static_argnames="program")
def _advance(
    program: _Program,
    kernels: Kernel,
    scaling: Scaling,
    costs: Array,
    lanes: Lanes,
    old: State,
    first_noise: Noise,
    span: Array,
) -> tuple[Any, Array, Array]:
    """With `span` = (first, stop, thin, origin, restart), make the steps first <= origin + k < stop.

    It gives the states, the draws, and at each draw the sums of the calls, of h and of the accepted moves.
    """
    first, stop, thin, origin, restart = span

    def step(kernel: Kernel, scaling: Scaling, cost: Array, state: State, noise: Noise, k: Array) -> Any:
        kernel = scaling.applied(kernel)
        (state, info), calls = _calls_of(program, kernel, lambda kernel: kernel.step(state, noise, k))
        if program.period is not None:
            state = state._replace(position=wrap(state.position, program.period))
        accepted = 1.0 if info.accepted is None else info.accepted
        return state, jnp.array([jnp.maximum(cost + info.solver_calls, calls), kernel.at(k + 1).h, accepted])

    over_chains = jax.vmap(step, (row_axes(kernels), Scaling(0, None), 0, 0, 0, None))

    def body(k: Array, noise: Noise, carry: tuple[Any, ...]) -> tuple[Any, ...]:
        state, totals, points, tallies = carry
        state, added = over_chains(kernels, scaling, costs, state, noise, k - origin)
        put = functools.partial(lax.dynamic_update_index_in_dim, index=lax.div(k - first, thin), axis=0)
        return state, totals + added, put(points, state.position), put(tallies, totals + added)

    new, calls = _begin(program, kernels, scaling, old.position, first_noise)
    state = jax.tree.map(lambda new, old: jnp.where(restart > 0, new, old), new, old)
    totals = jnp.zeros((len(calls), 3)).at[:, 0].set(restart * calls)
    blank = (jnp.zeros((program.room, *part.shape)) for part in (old.position, totals))
    state, _, points, tallies = program.noise.loop(
        body, (state, totals, *blank), lanes, Stream.STEPS, first, stop
    )
    return state, points, tallies


class Chains:
    """One chain for each seed. `restart` puts them somewhere with a `Setting`, and `advance` moves them."""

    thins = True

    def __init__(
        self, target: Target, algorithm: Algorithm, seeds: list[int], tune: dict[str, list[float]]
    ) -> None:
        self.target, self.algorithm, count = target, algorithm, len(seeds)
        self.second = next(iter(tune), None)
        self.choices = [math.nan] if self.second is None else tune[self.second]
        self._kernels = algorithm.kernels(target, np.full(count, _SHORT_STEP))
        scheme = self._kernels.scheme
        is_metered = scheme.integrator.reads is None and not is_built_in(scheme.integrator)
        self._cost = scheme.gradients
        if is_metered and scheme.gradient is not None:
            # A minibatch reads its rows itself, so the calls are counted on a step without one.
            self._cost *= max(understatement(algorithm.kernel(target, _SHORT_STEP)), 1)
        if self.second == "stages":
            self._kernels = replace(self._kernels, scheme=replace(scheme, integrator=_TunedLeapfrog()))
        self.takes_scales, self.room = _takes_scales(algorithm, target), room_for(count, target.dim)
        self._program = _Program(NoiseSource.of(scheme, target.dim), self.room, target.period, is_metered)
        self._lanes = Lanes(np.array(seeds, np.uint32), np.zeros(count, np.uint32))  # type: ignore[arg-type]
        self.spent, self._next, self._origin = np.zeros(count), 0, 0
        self.rngs = [np.random.default_rng([seed, *b"leaderboard"]) for seed in seeds]
        """For the noise that is not that of the steps."""
        self._blank: Any = None

    def costs(self, second: np.ndarray) -> np.ndarray:
        """The fewest calls in a step of each chain."""
        return second if self.second == "stages" else np.full(len(second), float(self._cost))

    def restart(self, x: np.ndarray, setting: Setting, anew: bool = False) -> None:
        """From x, with a fresh memory. With `anew`, a schedule begins again too."""
        params = {} if self.second is None else {self.second: setting.second}
        self.kernels = self.algorithm.retuned(self._kernels, self.target, setting.h, params)
        self.setting = setting._replace(h=self.kernels.h)
        self.scaling = Scaling(setting.scales if self.takes_scales else None, self.target.box)
        source = self._program.noise
        self._first_noise = Noise(
            np.array([rng.standard_normal((source.normals, source.dim)) for rng in self.rngs]),  # type: ignore[arg-type]
            np.array([rng.random(source.uniforms) for rng in self.rngs]),  # type: ignore[arg-type]
        )
        if self._blank is None:
            shapes = jax.eval_shape(
                functools.partial(_begin, self._program), self.kernels, self.scaling, x, self._first_noise
            )[0]
            self._blank = jax.tree.map(lambda part: np.zeros(part.shape, part.dtype), shapes)
        self._state, self._restarts = self._blank._replace(position=x), True
        self._origin = self._next if anew else self._origin

    def advance(self, draws: int, thin: int = 1, budget: float = math.inf) -> Block:
        kernels, costs = self.kernels, self.costs(self.setting.second)
        if (
            self.second == "stages"
        ):  # Every chain waits for the longest trajectory, so a finished one has none.
            kernels = replace(
                kernels, params=kernels.params | {"stages": np.where(self.spent < budget, costs, 1)}
            )
        stop = self._next + draws * thin
        span = np.array([self._next, stop, thin, self._origin, self._restarts], np.int32)
        self._state, points, tallies = _advance(
            self._program, kernels, self.scaling, costs, self._lanes, self._state, self._first_noise, span
        )
        calls, time, accepted = np.moveaxis(np.asarray(tallies)[:draws], 2, 0)
        block = Block(np.asarray(points)[:draws], np.diff(time, axis=0, prepend=0) / thin, self.spent + calls)
        self.spent, self.acceptance = block.spent[-1], accepted[-1] / (draws * thin)
        self._next, self._restarts = stop, False
        return block


def _takes_scales(algorithm: Algorithm, target: Target) -> bool:
    """Not if it has its own `precondition`, reads a constant that scales would change, or can take none."""
    scheme = algorithm.scheme
    read = scheme.names | (algorithm.smoothing.variables if algorithm.smoothing else set())
    if scheme.precondition is None and not read.intersection(target.constants) - {
        *SCALE_FREE,
        *algorithm.params,
    }:
        with contextlib.suppress(UnsupportedError):
            replace(algorithm, scheme=replace(scheme, precondition=Formula("1"))).kernels(
                target, [_SHORT_STEP]
            )
            return True
    return False
