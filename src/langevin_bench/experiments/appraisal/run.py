"""A user's sweep of algorithms over targets: checked as a whole, then sampled and assessed pair by pair."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.config.algorithm import build_algorithm
from langevin_bench.config.compose import Config, compose
from langevin_bench.config.run import RunSettings
from langevin_bench.config.target import build_target
from langevin_bench.errors import UnsupportedError
from langevin_bench.experiments.appraisal.assessment import Case, assess, plotted_coordinates
from langevin_bench.experiments.appraisal.draws import Draws
from langevin_bench.experiments.appraisal.run_length import Length, LengthRule
from langevin_bench.experiments.appraisal.yardstick import Yardstick
from langevin_bench.kernels import Algorithm
from langevin_bench.sampling import Batch, Run, prepare
from langevin_bench.sampling.tiles import require_memory
from langevin_bench.sampling.tuning import tune_step
from langevin_bench.targets import Target

# Metropolised, so free of discretisation bias. The first that can serve a target is its default.
_DEFAULT_ALGORITHMS = ("hmc", "prox_mala", "random_walk")
_ANY_STEP = 1e-3


@dataclass(frozen=True)
class Pair:
    """One algorithm on one target."""

    target: Target
    algorithm: Algorithm
    config: Config
    settings: RunSettings

    @property
    def rule(self) -> LengthRule:
        return LengthRule(self.target, self.algorithm, self.settings)

    def batch(self, step_sizes: Sequence[float], length: Length) -> Batch:
        shared = self.settings.model_dump(
            include={"seeds", "chains", "start", "checkpoints", "dtype", "noise"}
        )
        return prepare(
            self.target, self.algorithm, step_sizes=step_sizes, moments=False, **length._asdict(), **shared
        )

    def check(self) -> int:
        """Refuse what cannot run. Returns how many numbers its draws can come to."""
        step_sizes = self.settings.step_sizes or [_ANY_STEP]
        draws = self.batch(step_sizes, self.rule.cap()).timeline.draws
        return len(step_sizes) * len(self.settings.seeds) * self.settings.chains * draws * self.target.dim

    def cases(self, yardstick: Yardstick, plotted: int) -> Iterator[Case]:
        """A case for each step size. `plotted` coordinates get curves to plot."""
        settings, notes, pilot_calls = self.settings, [], 0.0
        if (step_sizes := settings.step_sizes) is None:
            given = settings.model_dump(include={"start", "dtype", "noise"})
            tuned = tune_step(self.target, self.algorithm, other_than=settings.seeds, progress=True, **given)
            step_sizes, notes, pilot_calls = [tuned.step_size], [tuned.reason], tuned.oracle_calls
        for run, row, length, capped in self._runs(step_sizes):
            facts = self._facts(run, row, length) | {"pilot_oracle_calls": pilot_calls, "hit_cap": capped}
            h = float(run.step_sizes[row])
            names = {"algorithm": self.algorithm.name, "step_size": h}
            label = f"{self.algorithm.label}, h = {h:g}"
            case = assess(yardstick, Draws.of_run(run, row), names, label, facts, notes, plotted, self._offer)
            if run.checkpoints.size:
                case.add("checkpoints", _checkpoints(yardstick, run, row))
            yield case

    def _offer(self, name: str) -> bool:
        # HMC is suggested with 100 stages, which differs from HMC with fewer.
        if name == self.config.path.stem and (name != "hmc" or self.algorithm.scheme.gradients >= 100):
            return False
        return _serves(build_algorithm(compose("algorithm", name)), self.target)

    def _runs(self, step_sizes: Sequence[float]) -> Iterator[tuple[Run, int, Length, bool]]:
        """Each step size's run, its row there and its length, and whether the cap cut it short."""
        rule = self.rule
        if self.settings.steps is not None:
            run = self.batch(step_sizes, rule.first()).run(progress=True)
            yield from ((run, row, rule.first(), False) for row in range(len(step_sizes)))
            return
        for step_size in step_sizes:
            length = rule.first()
            while True:
                run = self.batch([step_size], length).run(progress=True)
                factor = rule.shortfall(Draws.of_run(run, 0))
                if factor is None or length >= rule.cap():
                    break
                length = rule.longer(length, factor)
            yield run, 0, length, factor is not None

    def _facts(self, run: Run, row: int, length: Length) -> dict[str, Any]:
        metropolis = self.algorithm.scheme.metropolis
        return {
            **length._asdict(),
            "metropolis": metropolis,
            "control": self.algorithm.control,
            "acceptance_rate": run.acceptance_rate[row].mean() if metropolis else np.nan,
            "invalid_proposals": run.invalid_proposals[row].sum(),
            "largest_drift": run.largest_drift[row].max(),
            "oracle_calls": run.oracle_calls[row].sum(),
        }


class Skips(list[dict[str, str]]):
    """The pairs of a sweep that cannot run, with the reasons."""

    @contextlib.contextmanager
    def noting(self, target: Target, algorithm: Algorithm) -> Iterator[None]:
        try:
            yield
        except UnsupportedError as reason:
            if (
                skip := {"target": target.name, "algorithm": algorithm.name, "reason": str(reason)}
            ) not in self:
                self.append(skip)

    def require(self, survivors: Sequence[object]) -> None:
        if not survivors:
            raise UnsupportedError("\n".join(skip["reason"] for skip in self[:4]))


@dataclass(frozen=True)
class Sweep:
    """The pairs that can run, and a record of those that cannot."""

    pairs: list[Pair]
    skipped: Skips

    @classmethod
    def of(cls, targets: Sequence[Config], algorithms: Sequence[Config], settings: RunSettings) -> "Sweep":
        """Check everything without sampling. With no `algorithms`, each target gets its default."""
        sweep, sizes = cls([], Skips()), []
        built = [(build_algorithm(config), config) for config in algorithms]
        for target in map(build_target, targets):
            for algorithm, config in built or [default_algorithm(target, _DEFAULT_ALGORITHMS)]:
                pair = Pair(target, algorithm, config, settings)
                with sweep.skipped.noting(pair.target, pair.algorithm):
                    sizes.append(pair.check())
                    sweep.pairs.append(pair)
        sweep.skipped.require(sizes)
        # The diagnostics make two copies of one pair's draws, and saved draws wait until the end.
        numbers = 3 * max(sizes) + 3 * sum(sizes) * settings.save_draws
        require_memory(8 * numbers, "Use fewer chains, seeds or step sizes, or a larger `thin`.")
        return sweep

    def cases(self) -> Iterator[Case]:
        yardstick, done = None, []
        count = len(self.pairs) * len(self.pairs[0].settings.step_sizes or [None])
        for pair in self.pairs:
            if yardstick is None or yardstick.target is not pair.target:
                yardstick = Yardstick.of(pair.target, pair.settings.reference)
            with self.skipped.noting(pair.target, pair.algorithm):
                yield from pair.cases(yardstick, plotted_coordinates(count))
                done.append(pair)
        self.skipped.require(done)


def default_algorithm(target: Target, names: Sequence[str]) -> tuple[Algorithm, Config]:
    """The first of these that can serve the target."""
    for name in names:
        algorithm = build_algorithm(config := compose("algorithm", name))
        if _serves(algorithm, target):
            break
    return algorithm, config


def _serves(algorithm: Algorithm, target: Target) -> bool:
    try:
        algorithm.kernels(target, [_ANY_STEP])
    except UnsupportedError:
        return False
    return True


def _checkpoints(yardstick: Yardstick, run: Run, row: int) -> pd.DataFrame:
    """At each checkpoint, the ensemble of all chains: its size, its losses and its distance."""
    rows = []
    for index, iteration in enumerate(run.checkpoints):
        points = run.snapshots[row][:, :, index].reshape(-1, yardstick.target.dim).astype(float)
        alive = np.isfinite(points).all(axis=1)
        square = np.mean(points[alive] ** 2) if alive.any() else np.nan
        rows.append({"iteration": iteration, "diverged_share": np.mean(~alive), "mean_square": square})
        if yardstick.truth is not None and len(points) > 1:
            w1 = yardstick.ensemble_w1(points)
            rows[-1] |= {"w1": w1.mean, "w1_floor": w1.floor, "w1_method": w1.method}
    return pd.DataFrame(rows)
