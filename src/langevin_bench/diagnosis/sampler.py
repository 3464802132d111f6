"""An algorithm made ready for a target, and run until it mixes. Runs are in the target's own coordinates."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from langevin_bench.diagnosis.run_length import Length, LengthRule
from langevin_bench.diagnosis.settings import RunSettings
from langevin_bench.io.draws import Draws
from langevin_bench.kernels import Algorithm
from langevin_bench.sampling import Batch, Run, prepare
from langevin_bench.sampling.chains import History
from langevin_bench.sampling.preconditioned import Walls, whitened
from langevin_bench.sampling.tuning import tune_step
from langevin_bench.sampling.warm_up import warm_up
from langevin_bench.sampling.whitening import Whitening
from langevin_bench.targets import Target


@dataclass(frozen=True)
class Sampler:
    """With a `whitening`, the algorithm is a `preconditioned` one and `start` is in whitened coordinates."""

    target: Target
    algorithm: Algorithm
    settings: RunSettings
    step_sizes: Sequence[float]
    start: Any
    pilot_calls: float = 0.0
    notes: tuple[str, ...] = ()
    whitening: Whitening | None = None
    extra_stages: int = 0

    @classmethod
    def as_written(cls, target: Target, algorithm: Algorithm, settings: RunSettings) -> "Sampler":
        if settings.step_sizes is not None:
            return cls(target, algorithm, settings, settings.step_sizes, settings.start)
        tuned = tune_step(target, algorithm, **_pilot_settings(settings))
        steps, notes = [tuned.step_size], (tuned.reason,)
        return cls(target, algorithm, settings, steps, settings.start, tuned.oracle_calls, notes)

    @classmethod
    def warmed_up(
        cls, target: Target, algorithm: Algorithm, settings: RunSettings, lengthen: bool
    ) -> "Sampler":
        seeds, chains = settings.seeds, settings.chains
        found = warm_up(
            target, algorithm, seeds=seeds, chains=chains, lengthen=lengthen, **_pilot_settings(settings)
        )
        whitening, calls = found.whitening, found.oracle_calls
        change = "linear change of variables" if whitening.is_dense else "scale for each coordinate"
        chosen = ["the step"] * (settings.step_sizes is None)
        chosen += [f"{algorithm.scheme.gradients + found.extra_stages} stages"] * bool(found.extra_stages)
        listed = " and ".join(filter(None, [", ".join(chosen), f"a {change}"]))
        note = (
            f"A warm-up of {found.rounds} rounds ({calls:,.0f} gradient calls) chose {listed}, "
            "which then stayed fixed. "
            f"{'The chains bounce off the walls of the box. ' * (Walls.of(target) is not None)}"
            "h is in the new variables, and all results are in the target's own."
        )
        unsettled = (
            "The warm-up did not settle. The target's scale may change from place to place, as in a funnel, "
            "which calls for other parameters rather than another step; or the chains are still on their way."
        )
        notes = (note,) if found.settled else (note, unsettled)
        start = whitening.whiten(found.points[: len(seeds) * chains]).reshape(len(seeds), chains, -1)
        steps = settings.step_sizes or [found.step_size]
        return cls(target, algorithm, settings, steps, start, calls, notes, whitening, found.extra_stages)

    @functools.cached_property
    def rule(self) -> LengthRule:
        return LengthRule(self._sampled, self.algorithm.scheme.gradients + self.extra_stages, self.settings)

    def batch(self, step_sizes: Sequence[float], length: Length, **changes: Any) -> Batch:
        shared = self.settings.model_dump(include={"seeds", "chains", "checkpoints", "dtype", "noise"})
        shared |= length._asdict() | changes
        return prepare(
            self._sampled, self.algorithm, step_sizes=step_sizes, start=self.start, moments=False, **shared
        )

    def run(
        self, step_sizes: Sequence[float], length: Length, history: History | None = None, **changes: Any
    ) -> Run:
        run = self.batch(step_sizes, length, **changes).run(progress=True, history=history)
        if self.whitening is None:
            return run
        return replace(
            run,
            final=self._position(run.final),
            recorded={name: self._position(points) for name, points in run.recorded.items()},
            oracle_calls=run.oracle_calls + self.extra_stages * run.steps,
        )

    def until_mixed(self, step_size: float) -> tuple[Run, Length, bool]:
        """Extend the chains until they have mixed or failed. Also whether the cap came first."""
        length, history = self.rule.first(), History()
        run = self.run([step_size], length, history)
        listed = run.checkpoints.tolist()
        while (factor := self.rule.shortfall(Draws.of_run(run, 0))) is not None:
            if (longer := self.rule.longer(length, factor)) is None:
                break
            length = longer
            run = self.run([step_size], length, history, checkpoints=listed)
        if listed and not np.array_equal(listed, self.batch([step_size], length).timeline.checkpoints):
            # A number of checkpoints is spread over the whole run, whose length is known only now.
            run = self.run([step_size], length)
        return run, length, factor is not None

    @functools.cached_property
    def _sampled(self) -> Target:
        if self.whitening is None:
            return self.target
        return whitened(self.target, self.whitening, extra_stages=self.extra_stages)

    def _position(self, z: np.ndarray) -> np.ndarray:
        assert self.whitening is not None
        x, walls = self.whitening.position(z), Walls.of(self.target)
        # A chain in float32 can be inside a wall by its own rounding, and outside it by this one.
        return x if walls is None else np.clip(x, walls.lower, walls.upper, out=x)


def _pilot_settings(settings: RunSettings) -> dict[str, Any]:
    return {"other_than": settings.seeds, "progress": True} | settings.model_dump(
        include={"start", "dtype", "noise"}
    )
