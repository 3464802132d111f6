"""The protocol of a step, and the two built-in steps that are written in Python."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from numpy.polynomial import Chebyshev

from langevin_bench.core.arguments import whole_number

if TYPE_CHECKING:
    from langevin_bench.kernels.kernel import Kernel

Form = Literal["gaussian", "gaussian_then_prox", "averaged_noise", "one_draw", "random_time", "hamiltonian"]
"""In turn: x' = mean(x) + sqrt(2h) xi; the prox of that, at scale h; Leimkuhler and Matthews's step; a
function of x and one normal vector; a step that is smooth in one uniform time, and linear on a Gaussian;
and a trajectory with a fresh momentum, which makes sense only under Metropolis.
"""


class Noise(NamedTuple):
    """The randomness of one step."""

    normal: Array  # (integrator.normals, dim)
    uniform: Array  # (integrator.uniforms,), then those of the minibatches, then one for Metropolis


class Move(NamedTuple):
    """The result of one step. `drift` is only recorded; `memory` is handed to the next step."""

    position: Array
    drift: Array
    memory: Any = None


class Proposed(NamedTuple):
    """`kernel.evaluate` of the proposal y, the drift, log q(x | y) / q(y | x), and the cache at y."""

    point: Any
    drift: Array
    log_ratio: Array
    cache: tuple = ()
    solver_calls: Any = 0


class Advanced(NamedTuple):
    """A move, the cache that it leaves, and the calls that an implicit step took beyond its declared ones."""

    move: Move
    cache: tuple = ()
    solver_calls: Any = 0


class Calls(NamedTuple):
    """The oracle calls in a step: those that a minibatch can stand in for, and the others."""

    gradients: float
    others: float = 0


@dataclass(frozen=True)
class Integrator:
    """A rule for one step of one chain. A subclass defines `step`, and whatever else differs from here.

    It reads numbers from `kernel.params`, and keeps its state in the memory. Settings that shape the code
    are fields of a frozen dataclass, so that equal integrators share compiled code.

    Methods handle one chain, with x of shape (dim,), and are traced by JAX. `noise.normal` has the shape
    (`normals`, dim) and `noise.uniform` the shape (`uniforms`,); use no other randomness. The fields are
    filled from the config's `settings`. `require` may raise `InputError`, or `UnsupportedError` to be skipped
    in studies. Wrong shapes and exceptions are reported before any sampling.

    The `kernel` offers `h`, `sd` = sqrt(2h) and `params`; `drift(x)` and the untamed `field(x)`; and the
    target's `energy.value(x)`, `energy.prox(x, scale)`, `energy.smooth` and `energy.penalty`. The keys
    `drift`, `taming`, `schedule`, `gradient` and `precondition` apply to a class as they do to equations.
    Under `gradient`, all calls of one step share a minibatch. Among classes, only a `GaussianStep` goes with
    `metropolis` and `lb.anneal`.

    With `adjusted` set, `run` expects no bias and tunes h by how often the step moves, as for MALA, or for a
    random walk under `drift: none`. A step that always moves needs `step_sizes`. `check` tests the
    declaration.
    """

    takes_prox: ClassVar[bool] = False
    """Whether the step applies the penalty itself, so that the drift must leave it out."""

    adjusted: ClassVar[bool] = False
    """Whether the step accepts or rejects by itself, so that it keeps the target at every h.

    A step that stays where it is then counts as a rejection.
    """

    @property
    def normals(self) -> int:
        """Standard normal vectors that a step needs."""
        return 1

    @property
    def uniforms(self) -> int:
        """Uniform numbers that a step needs."""
        return 0

    @property
    def gradients(self) -> float:
        """Evaluations of the drift in a step."""
        return 1

    def cost(self, kernel: Kernel) -> float:
        """Oracle calls in a step on this target, in full gradients."""
        return self.gradients

    def require(self, kernel: Kernel) -> None:
        """Refuse a target or params. Here `h` and each param are NumPy arrays, with a row for each step."""

    def is_defined(self, kernel: Kernel, x: Array) -> Array:
        """False where a chain counts as diverged, however near the origin it is."""
        return kernel.energy.smooth.is_finite(x)

    def start(self, kernel: Kernel, x: Array, noise: Noise) -> Any:
        """The memory before the first step: any pytree of arrays."""
        return None

    def step(self, kernel: Kernel, x: Array, memory: Any, noise: Noise) -> Move:
        """The move from x, (dim,). Its memory must have the structure of the one given."""
        raise NotImplementedError

    # The rest is what the engine, the laws and the checks ask of a step. Equations derive all of it.

    form: ClassVar[Form | None] = None
    """The shape that it is known to have, for which a faster or more exact method exists."""

    @property
    def takes(self) -> frozenset[str]:
        """Which of `U`, `grad`, `drift` and `prox_u` it may call."""
        return frozenset(["grad", "drift"])

    @property
    def reads(self) -> frozenset[str] | None:
        """The params, constants and so on that it reads; None if that is hidden in Python."""
        return None

    @property
    def has_atoms(self) -> bool:
        """Whether a chain that moves may land where it was, as after a prox."""
        return False

    @property
    def declares_density(self) -> bool:
        """Whether its density is on its author's word, and not derived from the draw."""
        return False

    @property
    def minibatches(self) -> int:
        """The minibatches that a step draws, where the gradient is estimated."""
        return 1

    @property
    def keeps_gradient(self) -> bool:
        """Whether its cache hands a gradient to the next step."""
        return False

    @property
    def step_ratio(self) -> int:
        """About how many times longer its stable step is than Euler's."""
        return 1

    def in_dim(self, dim: int) -> Integrator:
        """With the counts of noise that it has in this dimension."""
        return self

    def counted_calls(self, kernel: Kernel) -> Calls:
        return Calls(self.cost(kernel))

    def first_cache(self, kernel: Kernel, x: Array, memory: Any) -> tuple[Array, ...]:
        """The cache for a step from here: answers of the oracles that the step before would have left."""
        return ()

    def cached_step(self, kernel: Kernel, x: Array, memory: Any, cache: tuple, noise: Noise) -> Advanced:
        """`step`, with a cache. That may be empty."""
        return Advanced(self.step(kernel, x, memory, noise))

    def why_no_density(self) -> str | None:
        """Why it has no `propose`; None if it has."""
        return f"a step of the {type(self).__name__} integrator has none"

    def propose(
        self, kernel: Kernel, x: Array, here: tuple[Array, Array], cache: tuple, noise: Noise
    ) -> Proposed:
        """A proposal with its own ratio. `here` is U and the untamed drift at x. The cache may be empty."""
        raise NotImplementedError

    def centre(self, kernel: Kernel, x: Array) -> Array:
        """The mean of the Gaussian draw, for the forms `gaussian` and `gaussian_then_prox`."""
        raise NotImplementedError

    def prox_output(self, kernel: Kernel, x: Array) -> Array | None:
        """The output of the prox that belongs to position x, if there is one."""
        return x if self.takes_prox else None


@dataclass(frozen=True)
class GaussianStep(Integrator):
    """x' = mean + sqrt(2h) xi. The draw, the ratio, the weights and the exact law all call `mean`."""

    form = "gaussian"

    def mean(self, kernel: Kernel, x: Array, drift: Array) -> Array:
        """The mean of the next position, (dim,), given the position x and the tamed drift there."""
        return x - kernel.h * drift

    def centre(self, kernel: Kernel, x: Array) -> Array:
        return self.mean(kernel, x, kernel.drift(x))

    def step(self, kernel: Kernel, x: Array, memory: Any, noise: Noise) -> Move:
        drift = kernel.drift(x)
        return Move(self.mean(kernel, x, drift) + kernel.sd * noise.normal[0], drift)

    def why_no_density(self) -> None:
        return None

    def propose(
        self, kernel: Kernel, x: Array, here: tuple[Array, Array], cache: tuple, noise: Noise
    ) -> Proposed:
        normal, drift = noise.normal[0], kernel.tame(here[1], x)
        point = kernel.evaluate(y := self.mean(kernel, x, drift) + kernel.sd * normal)
        back = (x - self.mean(kernel, y, kernel.tame(kernel.read(point)[1], y))) * (1 / kernel.sd)
        return Proposed(point, drift, jnp.sum(normal**2 - back**2) / 2)


@dataclass(frozen=True)
class SKROCK(Integrator):
    """Chebyshev stages, stable for steps near 2 stages^2 / L (Pereyra, Vargas Mieles and Zygalakis 2020)."""

    stages: int = 10
    damping: float = 0.05
    form = "one_draw"

    def __post_init__(self) -> None:
        object.__setattr__(self, "stages", whole_number("stages", self.stages, 2, 200))

    @property
    def gradients(self) -> int:
        return self.stages

    @property
    def step_ratio(self) -> int:
        return self.stages**2

    @property
    def shifts(self) -> tuple[float, float]:
        """w0 and w1. On a curvature c, the Chebyshev polynomials are read at w0 - w1 h c."""
        w0, last = 1 + self.damping / self.stages**2, Chebyshev.basis(self.stages)
        return w0, float(last(w0)) / float(last.deriv()(w0))

    def step(self, kernel: Kernel, x: Array, memory: None, noise: Noise) -> Move:
        w0, w1 = self.shifts
        chebyshev = [float(Chebyshev.basis(j)(w0)) for j in range(self.stages + 1)]
        ratios = jnp.asarray(chebyshev[1:-1], x.dtype) / jnp.asarray(chebyshev[2:], x.dtype)

        def stage(pair: tuple[Array, Array], ratio: Array) -> tuple[tuple[Array, Array], None]:
            before, now = pair
            return (now, before + 2 * ratio * (w0 * (now - before) - w1 * kernel.h * kernel.drift(now))), None

        kick = self.stages * w1 * kernel.sd * noise.normal[0]
        drift = kernel.drift(x + kick / 2)
        # Two stages at a time, the pair is updated in place. One at a time, `now` is copied to `before`.
        (_, last), _ = lax.scan(stage, (x, x + (kick - w1 * kernel.h * drift) / w0), ratios, unroll=2)
        return Move(last, drift)


@dataclass(frozen=True)
class Leapfrog(Integrator):
    """The proposal of Hamiltonian Monte Carlo: `stages` leapfrog steps of length about sqrt(2h).

    The length varies by up to 20% between trajectories, since a fixed one can return to where it began.
    """

    stages: int = 10
    uniforms = 1
    form = "hamiltonian"

    def __post_init__(self) -> None:
        object.__setattr__(self, "stages", whole_number("stages", self.stages, 1, 1000))

    @property
    def gradients(self) -> int:
        return self.stages

    def stage_count(self, kernel: Kernel) -> int | Array:
        """The leapfrog steps in a trajectory. A traced count can change without another compilation."""
        return self.stages

    def advance_position(self, kernel: Kernel, x: Array, momentum: Array, time: Array) -> tuple[Array, Array]:
        """The position and momentum after the free motion between two kicks."""
        return x + time * momentum, momentum

    def why_no_density(self) -> None:
        return None

    def propose(
        self, kernel: Kernel, x: Array, here: tuple[Array, Array], cache: tuple, noise: Noise
    ) -> Proposed:
        length, drift = kernel.sd * (0.8 + 0.4 * noise.uniform[0].astype(x.dtype)), kernel.tame(here[1], x)

        def leap(_: Array, pair: tuple[Array, Array]) -> tuple[Array, Array]:
            return self.advance_position(kernel, pair[0], pair[1] - length * kernel.drift(pair[0]), length)

        first = self.advance_position(kernel, x, noise.normal[0] - length * drift / 2, length)
        end, momentum = lax.fori_loop(1, self.stage_count(kernel), leap, first)
        point = kernel.evaluate(end)
        back = momentum - length * kernel.tame(kernel.read(point)[1], end) / 2
        return Proposed(point, drift, jnp.sum(noise.normal[0] ** 2 - back**2) / 2)
