"""The warm-up takes chains from their starts to the target, and fits a linear map and a trajectory for HMC.

It runs in rounds of 24 steps or more, on at least 32 chains.

- A dispersed start at which U overflows is moved towards the centre. Where U is over about 1e12, an optimiser
  first takes the chain downhill, unless the target is cooled.
- The map is dense if U couples its coordinates, in up to 64 dimensions, or 1,000 for a model of data.
  Otherwise it only scales each coordinate. In up to 1,000 dimensions it becomes dense if a direction remains
  4 times too wide.
- The step aims at 80% acceptance, and is shortened if a chain stalls. The trajectory aims at 1.9 sd of the
  widest coordinate, in 10 to 256 leapfrog stages. Where U takes over 10,000 operations, as few as 4 will do.
- While some chains have a U more than 20 + 5 dim above the lowest, the fit uses those chains alone, because a
  posterior has other scales far from its bulk.
- In a box, trajectories are reflected at the walls. Under a dense map, a leapfrog step with 20 (dim + 1)
  reflections is rejected.
- The warm-up ends when, for two rounds in a row, no chain reaches a new low of U and nothing changes by a
  factor of 1.5. Failing that, it ends after 20 rounds with no new low or 150 in all, and the diagnosis says
  that it did not settle. If some chains rest in a high mode, a second phase fits all chains.

If the chains spread to over 1e12 times the size of their starts, the target is taken to have no finite
integral, and the run is refused.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.kernels import Algorithm
from langevin_bench.sampling.adaptation import HAMILTONIAN, pooled_rate
from langevin_bench.sampling.chains import prepare
from langevin_bench.sampling.engine import DIVERGENCE_RATIO
from langevin_bench.sampling.preconditioned import Walls, whitened
from langevin_bench.sampling.tuning import PILOT_CHAINS, pilot_seeds
from langevin_bench.sampling.warm_up_start import beginning, heat
from langevin_bench.sampling.whitening import DENSE_LIMIT, Whitening
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

# In sds. On N(0, I) a trajectory of pi / 2 gives an independent draw, and one of pi or 2 pi only a sign.
_TRAJECTORY = 1.9
_MOST_STAGES = 256
# More stages than the acceptance rate asks for help a chain through stiff places, and a cheap U affords them.
_FEWEST_COSTLY_STAGES = 4
_COOLING = 4.0
_SETTLED_CHANGE = 1.5
_SETTLED_ROUNDS = 2
_MOST_ROUNDS, _MOST_LEVEL_ROUNDS = 150, 20
_ROUND_STEPS, _ROUND_NUMBERS = 16, 2**22
_DENSE_WIDTH = 4.0  # In sds: a slanted direction this wide makes a dense whitening worth its cost.
_RUNAWAY = 1e100  # Of a position or of -U. Its cube would overflow.


@dataclass(frozen=True)
class WarmUp:
    """`points`, (chains, dim), are where the chains ended. `step_size` is in whitened coordinates.

    `extra_stages` is for `whitened`, and is 0 unless the warm-up was allowed to choose the stages.
    `settled` is false if the rounds ran out first.
    """

    whitening: Whitening
    points: np.ndarray
    step_size: float
    rounds: int
    oracle_calls: float
    extra_stages: int
    settled: bool


class _Setting(NamedTuple):
    """What a round runs with. `leap` is the length of a leapfrog step."""

    whitening: Whitening
    temperature: float
    leap: float
    stages: int

    def is_near(self, other: "_Setting") -> bool:
        ratios = np.append(
            self.whitening.scales / other.whitening.scales,
            [self.leap / other.leap, self.stages / other.stages],
        )
        return bool(np.abs(np.log(ratios)).max() < math.log(_SETTLED_CHANGE))

    def cooled(self, values: np.ndarray) -> "_Setting":
        """Chains that lag behind the temperature are hotter than it, and cooling waits for them."""
        whitening, temperature = self.whitening, self.temperature
        cooler = float(np.clip(heat(values, len(whitening.centre)) / _COOLING, 1, temperature))
        cooler = max(cooler, temperature / _COOLING**1.5)
        factor = whitening.factor * math.sqrt(cooler / temperature)
        return self._replace(whitening=replace(whitening, factor=factor), temperature=cooler)


@in_float64
def warm_up(
    target: Target,
    algorithm: Algorithm,
    *,
    other_than: Collection[int] = (),
    progress: bool = False,
    start: Any = None,
    seeds: Sequence[int] = (),
    chains: int = PILOT_CHAINS,
    lengthen: bool = False,
    dense: bool = False,
    **precision: Any,
) -> WarmUp:
    """Prepare `algorithm`, a `preconditioned` one, with noise from seeds that are not in `other_than`.

    The chains start as `chains` of each of `seeds` would, and more are added to make 32. None is dropped or
    moved to another's place, so a mode that one of them finds stays in sight of R-hat. Each round runs them
    briefly, and refits the whitening and the step, and with `lengthen` the number of stages.

    On a convex target or a model of data, the rounds begin at a temperature at which the starts are typical,
    and cool from there. Other targets stay at 1, since cooling could gather all chains in one mode.

    Returns:
        The `whitening` and the `step_size` that were found, and the chains' last `points`.
    """
    noise_seeds = pilot_seeds({*other_than, *seeds})
    points, temperature, whitening = beginning(target, start, seeds, chains, noise_seeds)
    if dense and not whitening.is_dense:
        whitening = replace(whitening, factor=np.diag(whitening.factor))
    rounds = _Rounds(target, algorithm, noise_seeds, precision, points, lengthen)
    now = _Setting(whitening, temperature, _TRAJECTORY / rounds.own, rounds.own)
    with threadpool_limits(1, user_api="blas"), progress_bar("Warm-up", _MOST_LEVEL_ROUNDS, progress) as tick:
        now = rounds.until_settled(now, tick, laggards_first=True)
        if not rounds.attended.all():  # Those chains rest in a high mode, and the fit must now suit all.
            now = rounds.until_settled(now, tick, laggards_first=False)
    step_size = float(f"{now.leap**2 / 2:.2g}")
    extra = now.stages - rounds.own
    return WarmUp(now.whitening, rounds.points, step_size, rounds.count, rounds.calls, extra, rounds.settled)


class _Rounds:
    """The chains, and the tallies that last from one round to the next."""

    def __init__(
        self,
        target: Target,
        algorithm: Algorithm,
        seeds: Iterator[int],
        precision: dict[str, Any],
        points: np.ndarray,
        lengthen: bool,
    ) -> None:
        self.target, self.algorithm, self.seeds, self.precision = target, algorithm, seeds, precision
        self.own = self.fewest = int(algorithm.scheme.gradients)
        self.most = max(self.own, _MOST_STAGES * lengthen)
        if lengthen and not target.energy.is_cheap(target.dim):
            self.fewest = min(self.own, _FEWEST_COSTLY_STAGES)
        self.points, self.limit = points, DIVERGENCE_RATIO * max(np.abs(points).max(), 1)
        self.lowest, self.attended = np.full(len(points), np.inf), np.ones(len(points), bool)
        self.count, self.calls, self.settled = 0, 4.0 * len(points), False

    def until_settled(self, now: _Setting, tick: Callable[[float], None], laggards_first: bool) -> _Setting:
        """Run rounds until no chain is falling and the setting has stopped changing, or rounds run out.

        Far from the bulk a posterior has other scales, so with `laggards_first` the fit attends only to the
        chains whose U is far above the lowest, while there are any. The others lose nothing by waiting.
        """
        target, level, settled, everyone = self.target, 0, 0, np.ones_like(self.attended)
        self.attended = everyone
        for _ in range(_MOST_ROUNDS):
            tried, attended = now, self.attended
            x, rates, invalid = self._run(tried)
            factor = HAMILTONIAN.step_factor(pooled_rate(rates[attended]))
            now = now._replace(leap=now.leap * math.sqrt(factor))
            if rates[attended].mean() < HAMILTONIAN.rate / 3:
                settled = 0
                continue
            values, gradients = structure(target).evaluate(x.reshape(-1, target.dim))
            values, gradients = values.reshape(x.shape[:2]), gradients.reshape(x.shape)
            self._require(np.abs(x).max() < _RUNAWAY and values.min() > -_RUNAWAY)
            falling = tried.temperature > 1 or (values.max(axis=1) < self.lowest).any()
            self.lowest = np.minimum(self.lowest, values.min(axis=1))
            if not attended.all():
                x, gradients = x[attended], gradients[attended]
            # A longer trajectory would only leave U's domain more often, if that is what is being rejected.
            may_lengthen = not falling and invalid < (1 - HAMILTONIAN.rate) / 2
            now = _refitted(now, target, x, gradients, (self.fewest, self.most if may_lengthen else self.own))
            lagging = values.min(axis=1) - values[:, -1].min() > tried.temperature * potential_spread(
                target.dim
            )
            self.attended = lagging if laggards_first and lagging.any() else everyone
            self._require(falling or lagging.any() or x.std(axis=1).max() < self.limit)
            is_steady = not falling and now.is_near(tried) and (self.attended == attended).all()
            settled, level = (settled + 1) * is_steady, level + (not falling)
            now = now.cooled(values)
            tick((_MOST_LEVEL_ROUNDS - level) / _MOST_ROUNDS if falling else 1)
            if settled == _SETTLED_ROUNDS or level == _MOST_LEVEL_ROUNDS:
                break
        self.settled = settled == _SETTLED_ROUNDS
        self._require(self.settled or np.abs(self.points).max() < self.limit)
        return now._replace(leap=min(now.leap, tried.leap))

    def _require(self, is_confined: bool | np.bool_) -> None:
        if not is_confined:
            raise UnsupportedError(
                f"The chains on {self.target.name} run off to infinity, so exp(-U) may have no finite "
                "integral. Check the target, or give a `start` of its size."
            )

    def _run(self, now: _Setting) -> tuple[np.ndarray, np.ndarray, float]:
        """The draws, (chain, draw, dim), each chain's acceptance rate, and the share with no finite U."""
        target, points = self.target, self.points
        steps = max(_ROUND_STEPS, target.dim // 8 * now.whitening.is_dense)
        run = prepare(
            whitened(target, now.whitening, now.temperature, now.stages - self.own),
            self.algorithm,
            step_sizes=now.leap**2 / 2,
            seeds=[next(self.seeds)],
            chains=len(points),
            start=now.whitening.whiten(points),
            steps=steps + steps // 2,
            burn_in=steps // 2,
            thin=min(math.ceil(steps * points.size / _ROUND_NUMBERS), steps // 4),
            moments=False,
            **self.precision,
        ).run()
        x = now.whitening.position(run.draws[0, 0].astype(float, copy=False))
        self.points, self.count = x[:, -1].copy(), self.count + 1
        self.calls += len(x) * (run.steps * now.stages + 1 + x.shape[1])
        return x, run.acceptance_rate[0, 0], run.invalid_proposals.mean() / run.steps


def potential_spread(dim: int) -> float:
    """More than U differs between two draws of one mode: its sd is sqrt(dim) at most if it is convex."""
    return 20 + 5 * dim


def _refitted(
    now: _Setting, target: Target, x: np.ndarray, gradients: np.ndarray, stage_range: tuple[int, int]
) -> _Setting:
    """The whitening that suits these draws, and a trajectory that crosses their widest coordinate."""
    walls, (fewest, most), whitening = Walls.of(target), stage_range, now.whitening
    stiffness = np.zeros(target.dim) if walls is None else walls.stiffness(x.reshape(-1, target.dim))
    gradients = np.nan_to_num(gradients, copy=False) / now.temperature
    fitted = whitening.refitted(x, gradients, stiffness)
    slanted = 1.0 if whitening.is_dense else fitted.slowest_width(x, gradients, stiffness)
    if slanted > _DENSE_WIDTH and target.dim <= DENSE_LIMIT:
        fitted = replace(fitted, factor=np.diag(fitted.factor))
    # The gap between two modes should allow a longer step, but is not worth more stages.
    across, within = (
        _TRAJECTORY * max(np.max(sd / fitted.scales), slanted, 1)
        for sd in (x.std(axis=(0, 1)), np.median(x.std(axis=1), axis=0))
    )
    leap = min(now.leap, across / fewest)
    stages = int(np.clip(round(within / leap), fewest, min(most, 2 * now.stages)))
    return _Setting(fitted, now.temperature, leap, stages)
