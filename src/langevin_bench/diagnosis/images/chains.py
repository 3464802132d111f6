"""One sampler's chains on an image: their smoothing, their step and their length.

- Every Moreau sampler gets the same smoothing, 1 / L_f, unless its own is fixed or was asked for.
- An unadjusted sampler takes half of the step at which it turns unstable on the stiffest direction.
- A Metropolised sampler has its step tuned to its usual acceptance rate.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.formula import Formula
from langevin_bench.kernels import Algorithm
from langevin_bench.kernels.integrators import SKROCK
from langevin_bench.sampling.adaptation import acceptance_target, adapt_step
from langevin_bench.sampling.chains import Batch, prepare
from langevin_bench.sampling.streaming import StreamedChains
from langevin_bench.sampling.tuning import pilot_seeds
from langevin_bench.targets.deblurring import Deblurring

COMMON_SMOOTHING = Formula("1 / L_f")
FEWEST_STEPS = 16
_TUNING_STEPS = 100


def on_common_smoothing(algorithm: Algorithm) -> Algorithm:
    """A smoothing that follows the step would give each sampler a posterior of its own."""
    follows_step = algorithm.smoothing is not None and "h" in algorithm.smoothing.variables
    return replace(algorithm, smoothing=COMMON_SMOOTHING) if follows_step else algorithm


def stable_step(target: Deblurring, algorithm: Algorithm) -> float:
    """Half of the longest stable step. SK-ROCK's is from Pereyra, Vargas Mieles and Zygalakis (2020)."""
    stiffness, integrator = target.likelihood.noise**-2, algorithm.scheme.integrator
    if algorithm.scheme.drift == "moreau":
        if algorithm.smoothing is not None and "h" in algorithm.smoothing.variables:
            raise UnsupportedError(
                f"The smoothing of {algorithm.name} follows h, and on an image h follows the smoothing. "
                "Give `step_sizes`, or the smoothing as a number."
            )
        stiffness += 1 / float(algorithm.kernel(target, 1 / stiffness).params["smoothing"])
    limit = 2.0 * integrator.step_ratio
    if isinstance(integrator, SKROCK):
        limit = (integrator.stages - 0.5) ** 2 * (2 - 4 * integrator.damping / 3) - 1.5
    return limit / (2 * stiffness)


def collapsed_sd(algorithm: Algorithm, step_size: float) -> float:
    """The sd of the widest Gaussian on which SK-ROCK's stationary variance is 0, and NaN for other samplers.

    Its noise passes through a Chebyshev polynomial of the second kind in h / sd^2, and vanishes at each root.
    """
    if not isinstance(rock := algorithm.scheme.integrator, SKROCK) or algorithm.scheme.adjusted:
        return math.nan
    w0, w1 = rock.shifts
    return math.sqrt(step_size * w1 / (w0 - math.cos(math.pi / rock.stages)))


@dataclass(frozen=True)
class ImageChains:
    """A checked request for chains. `options` go to `prepare`: `start`, `dtype` and `noise`."""

    target: Deblurring
    algorithm: Algorithm
    step_size: float
    steps: int
    burn_in: int
    seeds: Sequence[int]
    chains: int = 1
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def at_cost(
        cls,
        target: Deblurring,
        algorithm: Algorithm,
        calls: int,
        seeds: Sequence[int],
        step_size: float | None = None,
        **changes: Any,
    ) -> "ImageChains":
        """Each chain makes about `calls` oracle calls, of which the first quarter is burn-in."""
        if algorithm.sampler is not None:
            raise UnsupportedError(f"{algorithm.name} is a whole sampler, and an image takes only steps.")
        if algorithm.scheme.precondition is not None and not isinstance(
            algorithm.scheme.precondition, Formula
        ):
            raise UnsupportedError(
                f"{algorithm.name} needs a warm-up to precondition, and an image has none."
            )
        steps = changes.pop("steps", None) or max(math.floor(calls / algorithm.cost(target)), FEWEST_STEPS)
        step_size, burn_in = step_size or stable_step(target, algorithm), changes.pop("burn_in", None)
        burn_in = steps // 4 if burn_in is None else burn_in
        return cls(target, algorithm, step_size, steps, burn_in, seeds, **changes)

    def batch(self) -> Batch:
        sizes: dict[str, Any] = {"chains": self.chains, "steps": self.steps, "burn_in": self.burn_in}
        sizes |= {"step_sizes": self.step_size, "seeds": self.seeds, "tile_size": 1}
        return prepare(self.target, self.algorithm, **sizes, **self.options)

    def begin(self, directions: np.ndarray) -> StreamedChains:
        return StreamedChains(self.batch(), self.target.likelihood.observation, directions)

    def tuned(
        self, directions: np.ndarray, start: np.ndarray, report: Callable[[float], None]
    ) -> "ImageChains":
        """With a Metropolised step that is tuned on another seed, from a `start` in the posterior."""
        seed, options = next(pilot_seeds(self.seeds)), self.options | {"start": start}
        pilot = replace(self, seeds=[seed], chains=1, options=options)

        def acceptance(h: float) -> float:
            (chains := replace(pilot, step_size=h).begin(directions)).advance(_TUNING_STEPS, report)
            return float(chains.sums.accepted[0] / _TUNING_STEPS)

        aim = acceptance_target(self.algorithm.scheme, self.target.dim)
        return replace(self, step_size=float(f"{adapt_step(acceptance, self.step_size, aim).tried:.2g}"))
