"""Step-size adaptation: the acceptance rate that each kind of proposal aims at, and the way to a step.

The aim is 0.8 for HMC and NUTS, 0.57 for any other proposal with a drift, and 0.25 + 0.2 / dim for a random
walk.

Many chains measure a rate closely in a few steps, so `adapt_step` solves for the step. One chain of NUTS does
not, so it takes BlackJAX's dual averaging to the same aim. Where the caller can measure the very error that
it cares about, `least_loss` minimises that instead.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from langevin_bench.kernels import Scheme

_LARGEST_CHANGE = 10.0
_MOST_TRIALS = 30
_STALLED_SHARE = 1 / 3
_ALLOWED_BIAS = math.sqrt(0.01 / 3)


@dataclass(frozen=True)
class AcceptanceTarget:
    """The `rate` to aim at, for a proposal whose Metropolis log ratio has an sd that grows like h^`order`."""

    rate: float
    order: float

    def step_factor(self, measured: float) -> float:
        """The factor on h that should take the acceptance rate from `measured` to the aim.

        A Gaussian log ratio of sd s is accepted at the rate 2 Phi(-s / 2) (Roberts and Rosenthal 2001).
        """
        now, wanted = (
            NormalDist().inv_cdf(min(max(rate, 1e-9), 1 - 1e-9) / 2) for rate in (measured, self.rate)
        )
        return min(max((wanted / now) ** (1 / self.order), 1 / _LARGEST_CHANGE), _LARGEST_CHANGE)


HAMILTONIAN = AcceptanceTarget(0.8, order=1.0)
LANGEVIN = AcceptanceTarget(0.57, order=1.5)
UNADJUSTED = AcceptanceTarget(0.95, order=1.5)
"""Of the Metropolis test that the step is spared."""


def acceptance_target(scheme: Scheme, dim: int) -> AcceptanceTarget:
    if not scheme.adjusted:
        return UNADJUSTED
    if scheme.integrator.form == "hamiltonian":
        return HAMILTONIAN
    return AcceptanceTarget(0.25 + 0.2 / dim, order=0.5) if scheme.drift == "none" else LANGEVIN


def virial_bias(
    x: np.ndarray, gradients: np.ndarray, centre: np.ndarray, period: float | None = None
) -> float:
    """How far draws (..., dim) are from the identity E (x - centre) . grad U = dim, in sds of the left side.

    It needs no reference. On a Gaussian it is the bias of U in sds of U, which is the largest standardised
    bias of any quadratic. On a circle, a sine of x stands for x.

    Draws that are too hot raise the left side's sd by the same factor as its mean, so that is divided out.
    In their own sds, no miss could be over sqrt(dim / 2) on a Gaussian, however large the bias.
    """
    offsets, divergence = x - centre, np.array(float(x.shape[-1]))
    if period is not None:
        angles = math.tau * offsets / period
        offsets, divergence = period / math.tau * np.sin(angles), np.cos(angles).sum(axis=-1)
    excess = np.sum(offsets * gradients, axis=-1) - divergence
    heat = max(1 + excess.mean() / x.shape[-1], 1)
    return float(heat * excess.mean() / excess.std()) if excess.std() > 0 else 0.0


def unbiasing_factor(bias: float) -> float:
    """The factor on h that brings a `virial_bias` of first order in h to 0.058 at most.

    Its square is then a third of 0.01, the share at which an error (b h)^2 + c / (n h) gets there soonest.
    """
    return _ALLOWED_BIAS / max(bias, _ALLOWED_BIAS)


def pooled_rate(rates: np.ndarray) -> float:
    """The mean of the chains' acceptance rates, or less if one of them is stalling."""
    return float(min(rates.mean(), rates.min() / _STALLED_SHARE))


class AdaptedStep(NamedTuple):
    """`rate` was measured at `tried`, which is within the tolerance of `step_size` if `settled`."""

    step_size: float
    tried: float
    rate: float
    settled: bool


def adapt_step(
    measure: Callable[[float], float],
    step_size: float,
    aim: AcceptanceTarget,
    tolerance: float = 1.4,
    largest: float = math.inf,
) -> AdaptedStep:
    """Solve measure(h) = aim.rate from this first step, to within a factor of `tolerance`.

    The trials bracket the answer, so a rate that falls off a cliff gives the step just before the cliff.
    """
    passed, passed_rate, failed = 0.0, 1.0, math.inf
    for _ in range(_MOST_TRIALS):
        tried, rate = step_size, measure(step_size)
        step_size = min(tried * aim.step_factor(rate), largest)
        if 1 / tolerance < step_size / tried < tolerance:
            return AdaptedStep(step_size, tried, rate, True)
        if rate >= aim.rate:
            passed, passed_rate = tried, rate
        else:
            failed = tried
        if failed < tolerance * passed:
            return AdaptedStep(passed, passed, passed_rate, True)
        if (
            not tolerance**0.5 * passed < step_size < failed / tolerance**0.5
            and 0 < passed * failed < math.inf
        ):
            step_size = math.sqrt(passed * failed)
    return AdaptedStep(step_size, tried, rate, False)


def least_loss(
    loss: Callable[[float], float], grid: Sequence[float], tries: int, only_shorten: bool = False
) -> tuple[float, list[float]]:
    """The log2 of a step with the least loss, and all that were tried: `tries` at most.

    After the evenly rising `grid`, each try goes on past it if the best is at its end, and otherwise halves
    the wider gap beside the best; with `only_shorten`, the search ends once the shortest is not the best. A
    tie goes to the shorter step. A step counts as failed if one under twice as long had an infinite loss,
    since a few chains can pass at the edge of stability, where many would not.
    """
    losses, stride = {power: loss(power) for power in grid}, grid[1] - grid[0]
    while True:
        powers = sorted(losses)
        failed = [power for power in powers if math.isinf(losses[power])]
        safe = [power for power in powers if not any(0 <= bad - power < 1 for bad in failed)]
        best = min(safe, key=losses.__getitem__, default=powers[0])
        if len(powers) >= tries or (only_shorten and best != powers[0]):
            return best, powers
        if best in (powers[0], powers[-1]):
            fresh = best + (stride if best == powers[-1] else -stride)
        else:
            place = powers.index(best)
            fresh = (best + max(powers[place - 1], powers[place + 1], key=lambda p: abs(p - best))) / 2
        losses[fresh] = loss(fresh)
