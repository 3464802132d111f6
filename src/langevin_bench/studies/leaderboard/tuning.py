"""A chain is tuned from its own path, with no reference, and pays for every point that the tuning looks at.

1. Windows of 16 calls move h towards the aim for the acceptance rate, until U has stopped falling or a
   quarter of the budget is gone. An unadjusted step aims at 80% for the Metropolised Euler step with its
   taming, which is stable and quick. A window in which the chain blows up is taken back. A step that does
   not call `drift` may hide a taming, so its h grows for as long as U clearly falls.
2. About 900 more calls fit a scale to each coordinate, as the warm-up of `run` does. An algorithm gets no
   scales if it reads a constant such as `L`, or needs the prox of a penalty that couples coordinates. One
   with its own `precondition` keeps that, and pays tens of thousands of calls for its warm-up of 32 chains.
3. Each value under `tune` has a trial of 400 calls, or 24 steps if that is more. The one with the most
   effective draws a call is kept.
4. An unadjusted chain measures its bias at a long step. It takes the h at which that would be 0.058, or half
   the longest h that it has found stable if that is less.

The scales have a geometric mean of 1. So on a narrow target, `tune` needs to offer high frictions.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from langevin_bench import metrics
from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.kernels import Kernel, Noise
from langevin_bench.kernels.algorithm import row_axes
from langevin_bench.metrics.circle import embedded
from langevin_bench.sampling.adaptation import LANGEVIN, acceptance_target, unbiasing_factor, virial_bias
from langevin_bench.sampling.tuning import stand_in
from langevin_bench.sampling.warm_up import potential_spread
from langevin_bench.sampling.whitening import Whitening
from langevin_bench.studies.leaderboard.chains import Chains, Scaling, Setting
from langevin_bench.studies.leaderboard.measure import within_walls

_WINDOWS = (16,) * 6 + (32,) * 10 + (64,) * 8
"""The calls of each."""
_REFITS = (3, 7, 13, 19)
_PATIENCE, _DESCENT_SHARE = 3, 0.25
_PROBES = 8
_TRIAL_CALLS, _TRIAL_STEPS, _TRIAL_COORDINATES = 400, 24, 12
_BIAS_WINDOWS, _BIAS_CALLS, _BIAS_PROBES = 4, 256, 96
_CLEAR_BIAS, _BIAS_GROWTH, _MARGIN = 0.25, 2.5, 2.0
_FULL_BUDGET = 20_000
"""Under this budget, the stages shrink in proportion."""
_FIRST_STEP, _SHORTEST_STEP, _LONGEST_STEP = 0.1, 1e-8, 1e12
_MOST_GROWTH = 3.0
_TWIN_AIM = replace(LANGEVIN, rate=0.8)


class Tuned(NamedTuple):
    """Where each chain ended, its setting, and after each window its U and its calls."""

    x: np.ndarray
    setting: Setting
    path: list[tuple[np.ndarray, np.ndarray]]


class _Window(NamedTuple):
    """Its draws, (draw, chain, dim), and a few of them with U's gradients, (chain, probe, dim)."""

    draws: np.ndarray
    points: np.ndarray
    gradients: np.ndarray
    rate: np.ndarray
    sound: np.ndarray


@briefly_compiled
def _probe(twins: Kernel, scaling: Scaling, points: Array, noise: Noise) -> tuple[Array, Array, Array]:
    """U, its gradient and the twin's chance to accept, at points (chain, probe, dim)."""

    def at(twin: Kernel, scaling: Scaling, x: Array, noise: Noise) -> tuple[Array, Array, Array]:
        twin = scaling.applied(twin.unadapted())
        return twin.value(x), twin.field(x), twin.transition(x, None, noise).acceptance

    over_probes = jax.vmap(at, (None, None, 0, 0))
    return jax.vmap(over_probes, (row_axes(twins), Scaling(0, None), 0, 0))(twins, scaling, points, noise)


class _Tuner:
    def __init__(self, chains: Chains, starts: np.ndarray) -> None:
        self.chains, self.x, self.count = chains, starts, len(starts)
        self.scheme, self.target = chains.algorithm.scheme, chains.target
        middle = chains.choices[(len(chains.choices) - 1) // 2]
        h, second = np.full(self.count, _FIRST_STEP), np.full(self.count, float(middle))
        self.setting = Setting(h, second, np.ones(starts.shape))
        twin = stand_in(self.target).kernels(self.target, self.setting.h).scheme
        taming = None if self.scheme.adjusted else self.scheme.taming
        self.twin = replace(twin, taming=taming if "drift" in twin.integrator.takes else None)
        if self.scheme.precondition is not None:
            self.twin = replace(self.twin, precondition=self.scheme.precondition)
        # A taming that is written into the step is unknown to the twin, which would keep h as short as ULA's.
        self.twin_is_blind = not self.scheme.adjusted and "drift" not in self.scheme.integrator.takes
        self.aim = acceptance_target(self.scheme, self.target.dim) if self.scheme.adjusted else _TWIN_AIM
        self.best = np.ones(self.count)
        chains.restart(starts, self.setting)
        self.value = self.probe(np.repeat(starts[:, None], _PROBES, axis=1))[0][:, 0]
        chains.spent = chains.spent + 1
        self.path = [(self.value, chains.spent)]

    def probe(self, points: np.ndarray) -> list[np.ndarray]:
        own = self.chains.kernels
        read = self.twin.names | (own.params.keys() if self.twin.precondition else set())
        params = {name: own.params.get(name, np.ones(self.count)) for name in read - {"h", "dim"}}
        fixed = {name: value for name, value in own.fixed.items() if name in ("metric", "box")}
        twins = Kernel(self.twin, own.energy, own.h / self.scheme.integrator.step_ratio, params, fixed=fixed)
        normal = np.array([rng.standard_normal((_PROBES, 1, self.target.dim)) for rng in self.chains.rngs])
        noise = Noise(normal, np.ones((self.count, _PROBES, 1)))  # type: ignore[arg-type]
        parts = np.split(within_walls(points, self.target.box), points.shape[1] // _PROBES, axis=1)
        found = [_probe(twins, self.chains.scaling, part, noise) for part in parts]
        return [np.concatenate(each, axis=1) for each in zip(*found, strict=True)]

    def window(
        self, calls: float, probes: int = _PROBES, fewest: int = _PROBES, twin: bool = False
    ) -> _Window:
        """A chain that blows up goes back to where it was."""
        chains = self.chains
        steps = max(round(calls / chains.costs(self.setting.second).max()), fewest)
        chains.restart(self.x, self.setting)
        self.setting, draws, rate = chains.setting, [], np.zeros(self.count)
        for first in range(0, steps, chains.room):
            draws.append(chains.advance(min(chains.room, steps - first)).points)
            rate += chains.acceptance * len(draws[-1]) / steps
        path = np.concatenate(draws)
        rows = np.linspace(steps - 1, 0, probes, endpoint=False).round().astype(int)[::-1]
        points = np.ascontiguousarray(path[rows].swapaxes(0, 1))
        values, gradients, chances = self.probe(points)
        chains.spent = chains.spent + len(set(rows)) + probes * twin
        sound = (values < (self.value + potential_spread(self.target.dim))[:, None]).all(axis=1)
        sound &= np.isfinite(gradients).all(axis=(1, 2))
        self.x, self.value = (
            np.where(sound[:, None], path[-1], self.x),
            np.where(sound, values[:, -1], self.value),
        )
        self.path.append((self.value, chains.spent))
        # A rate of few moves is drawn towards a half, since all or none would ask for the largest change.
        rate = chances.mean(axis=1) if twin else (rate * steps + 0.5) / (steps + 1)
        return _Window(path, points, gradients, np.where(sound, rate, 0), sound)

    def scale_step(self, factor: np.ndarray | float) -> None:
        self.setting = self.setting._replace(h=np.minimum(self.setting.h * factor, _LONGEST_STEP))

    def calibrate(self) -> None:
        """A step's own rule may accept fewer than all of the shortest steps: Barker's accepts half."""
        self.scale_step(_SHORTEST_STEP / _FIRST_STEP)
        self.best = np.maximum(self.window(0, fewest=_WINDOWS[-1]).rate, 0.5)
        self.scale_step(_FIRST_STEP / _SHORTEST_STEP)

    def adapt(self, calls: float, gain: float = 1.0) -> _Window:
        found = self.window(calls, twin=not self.scheme.adjusted)
        gains = np.where(found.rate > self.aim.rate / 3, gain, 1)
        self.scale_step(np.minimum(self.step_factors(found.rate), _MOST_GROWTH) ** gains)
        return found

    def descend(self, most: float) -> None:
        """Until U has stopped falling. A chain that waits for the others neither moves nor pays."""
        levels: list[list[float]] = [[] for _ in range(self.count)]
        done, first = np.zeros(self.count, bool), self.chains.spent
        while not done.all():
            before = self.x, self.value, self.setting.h, self.chains.spent
            found = self.adapt(_WINDOWS[0])
            if self.twin_is_blind:
                falling = self.value < before[1] - potential_spread(self.target.dim)
                self.scale_step(np.where(falling, _MOST_GROWTH * before[2] / self.setting.h, 1))
            after = self.x, self.value, self.setting.h, self.chains.spent
            self.x, self.value, h, self.chains.spent = (
                np.where(done, old.T, new.T).T for old, new in zip(before, after, strict=True)
            )
            self.setting, self.path[-1] = self.setting._replace(h=h), (self.value, self.chains.spent)
            for chain in np.flatnonzero(~done & (found.rate > self.aim.rate / 3)):
                (own := levels[chain]).append(self.value[chain])
                done[chain] = len(own) > _PATIENCE and own[-1] >= own[-1 - _PATIENCE]
            done |= self.chains.spent - first > most

    def settle(self, share: float) -> None:
        seen = []
        for index, calls in enumerate(_WINDOWS):
            if share == 1 or index % 2:
                seen.append(self.adapt(share * calls, min(1, 6 / (index + 1))))
                if index in _REFITS and self.chains.takes_scales:
                    self.refit(seen[len(seen) // 3 :])

    def step_factors(self, rates: np.ndarray) -> np.ndarray:
        return np.array([self.aim.step_factor(rate) for rate in rates / self.best])

    def refit(self, windows: list[_Window]) -> None:
        scales = self.setting.scales.copy()
        for chain, old in enumerate(self.setting.scales):
            if sound := [window for window in windows if window.sound[chain]]:
                x = np.concatenate([window.points[chain] for window in sound])[None]
                g = np.concatenate([window.gradients[chain] for window in sound])[None]
                scales[chain] = Whitening(x[0, 0], old).refitted(x, g, np.zeros(len(old))).factor
        # Only their ratios are taken, so the step that was found stays about right.
        scales /= np.exp(np.log(scales).mean(axis=1, keepdims=True))
        self.setting = self.setting._replace(scales=scales)

    def choose_second(self, share: float) -> None:
        merits, steps, settled = [], [], self.setting
        for value in self.chains.choices:
            self.setting, before = (
                settled._replace(second=np.full(self.count, float(value))),
                self.chains.spent,
            )
            found = self.window(
                share * _TRIAL_CALLS, _PROBES * (1 if self.scheme.adjusted else 4), _TRIAL_STEPS
            )
            merit = np.array([self.effective_draws(found, chain) for chain in range(self.count)])
            if not self.scheme.adjusted:  # Only a bias beyond doubt counts against it.
                biases = (
                    virial_bias(x, g, x.mean(axis=0))
                    for x, g in zip(found.points, found.gradients, strict=True)
                )
                merit *= [unbiasing_factor(abs(b) - 2 / math.sqrt(found.points.shape[1])) for b in biases]
            merits.append(np.nan_to_num(merit) / (self.chains.spent - before))
            steps.append(settled.h * (self.step_factors(found.rate) ** 0.5 if self.scheme.adjusted else 1))
        best = np.argmax(merits, axis=0)
        self.setting = settled._replace(
            h=np.choose(best, steps), second=np.array(self.chains.choices, float)[best]
        )

    def effective_draws(self, found: _Window, chain: int) -> float:
        """The harmonic mean over a few coordinates: of their positions, or if less of their spreads."""
        if not found.sound[chain]:
            return 0.0
        x = embedded(
            found.draws[None, :, chain, :: -(-self.target.dim // _TRIAL_COORDINATES)], self.target.period
        )
        return min(1 / np.mean(1 / metrics.ess(part)) for part in (x, np.abs(x - x.mean(axis=1))))

    def unbias(self, share: float) -> None:
        """Fit the bias as a multiple of h. While it is too small to measure, h is lengthened."""
        centre, tried, biases = self.window(share * _WINDOWS[-1]).draws.mean(axis=0), [], []
        ceiling, probes = np.full(self.count, np.inf), _BIAS_PROBES if share == 1 else _BIAS_PROBES // 4
        for count in range(_BIAS_WINDOWS):
            found, h = self.window(share * _BIAS_CALLS, probes), self.setting.h
            seen = zip(found.points, found.gradients, centre, strict=True)
            bias = np.array([virial_bias(*each, self.target.period) for each in seen])
            sound = found.sound & np.isfinite(bias)
            tried.append(np.where(sound, h, 0))
            biases.append(np.where(sound, bias, 0))
            ceiling = np.where(found.sound, ceiling, h / _BIAS_GROWTH)
            self.scale_step(np.minimum(np.where(np.abs(bias) < _CLEAR_BIAS, _BIAS_GROWTH, 1), ceiling / h))
            # The centre comes from earlier windows, since a window's own mean would hide part of its spread.
            means = np.where(found.sound[:, None], found.draws.mean(axis=0), centre)
            centre = np.where(np.isfinite(centre), centre + (means - centre) / (count + 1.25), means)
        steps = np.array(tried)
        slopes = np.nan_to_num(np.sum(steps * biases, axis=0) / np.sum(steps**2, axis=0))
        longest = np.minimum(np.where(steps.any(axis=0), steps.max(axis=0), np.inf), ceiling) / _MARGIN
        self.setting = self.setting._replace(
            h=longest * list(map(unbiasing_factor, np.abs(slopes) * longest))
        )


@np.errstate(all="ignore")
def tune(chains: Chains, starts: np.ndarray, budget: int) -> Tuned:
    tuner, share = _Tuner(chains, starts), min(budget / _FULL_BUDGET, 1)
    if tuner.scheme.integrator.adjusted:
        tuner.calibrate()
    tuner.descend(_DESCENT_SHARE * budget)
    tuner.settle(share)
    if len(chains.choices) > 1:
        tuner.choose_second(share)
    if not tuner.scheme.adjusted:
        tuner.unbias(share)
    return Tuned(tuner.x, tuner.setting, tuner.path)
