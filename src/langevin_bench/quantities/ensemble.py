"""Independent chains of one step size, and what can be known of how far they are to be trusted."""

import contextlib
import functools
import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.kernels import Algorithm, Scheme
from langevin_bench.pipeline.resumable import sample
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.quantities.far_field import FarChain, FarField
from langevin_bench.quantities.quantity import At, Case
from langevin_bench.quantities.stationary import has_settled
from langevin_bench.sampling import Run
from langevin_bench.targets.modes import modes
from langevin_bench.targets.structure import structure

_FEWEST_CHAINS = 512
_POOLED_DRAWS = 128
_MOST_GROUPS = 7
_FAR = 4
_PATH_NUMBERS = 2**23
_MALA = Algorithm(Scheme(metropolis=True), name="mala")


class Ensemble:
    """The chains at each of `steps`, or with `settings.averaged` each at a random step up to those.

    For k = inf, chains from every start must agree after `settings.time` relaxation times 1 / m. They are
    read half as long again later, so that what the comparison could miss has faded too.
    """

    def __init__(self, case: Case, at: At, steps: Collection[float], start: Any) -> None:
        self.case, self.at, self.start, self.target = case, at, start, case.target
        self.algorithm, self.averaged = case.algorithm_at(at), bool(case.settings.get("averaged"))
        asked = case.budget.scale_chains(case.settings["chains"])
        self.chains = 16 * math.ceil(max(asked // math.ceil(self.target.dim**0.5), _FEWEST_CHAINS) / 16)
        if (
            self.target.has_supplied_reference
            and (truth := shared_reference(self.target, self.chains)).has_draws
        ):
            self.chains = len(truth.draws) // 16 * 16  # Each chain is paired with a reference draw.
        rate = m if (m := self.target.constants.get("m", 0)) > 0 else 1.0
        self.settled = math.ceil(case.settings["time"] / (rate * at["h"]))
        self.iteration = {k: math.ceil(1.5 * self.settled) if math.isinf(k) else int(k) for k in steps}
        self.most = case.settings["work"] * max(case.budget.chains, 1) / (self.chains * self.target.dim)
        self._affordable = [k for k in steps if self.iteration[k] <= self.most]
        self._along_paths = sorted(k for k in self._affordable if self.averaged and 0 < k < math.inf)

    def obstacle(self, k: float) -> str:
        """Why there are no chains to read at k, if there are none."""
        if math.isinf(k) and self.algorithm.scheme.schedule:
            return "a step that changes with k has no stationary law; give finite `grid.k`"
        if k not in self._affordable:
            steps = f"{self.iteration[k]:,} steps"
            return f"no exact law applies, and {steps} are more than `settings.work` allows; raise it"
        return ""

    def run(self, algorithm: Algorithm, start: Any, seed: int, **settings: Any) -> Run:
        sizes = {"chains": self.chains, "moments": False} | settings
        return sample(self.target, algorithm, step_sizes=[self.at["h"]], seeds=[seed], start=start, **sizes)

    def paths(self, algorithm: Algorithm, start: Any, steps: int) -> Iterator[np.ndarray]:
        """Steps 1 to `steps` of every chain, (chain, step, dim), for a few chains at a time."""
        fit = max(_PATH_NUMBERS // (steps * self.target.dim), 1)
        size = max(n for n in range(1, min(fit, self.chains) + 1) if self.chains % n == 0)
        for first in range(0, self.chains, size):
            own = start[first : first + size] if isinstance(start, np.ndarray) else start
            yield self.run(algorithm, own, 3 + first, chains=size, steps=steps, thin=1).draws[0, 0]

    def _follow(
        self, algorithm: Algorithm, start: Any, **pooling: int
    ) -> tuple[dict[float, np.ndarray], Run]:
        kept = {k: self.iteration[k] for k in self._affordable if k not in self._along_paths}
        checkpoints = sorted({0, *kept.values(), *[self.settled] * (math.inf in kept)})
        run = self.run(
            algorithm, start, 0, **{"steps": max(checkpoints[-1], 1), **pooling}, checkpoints=checkpoints
        )
        positions = {k: run.snapshots[0, 0, :, checkpoints.index(step)] for k, step in kept.items()}
        if self._along_paths:
            random, steps = np.random.default_rng(0), np.array(self._along_paths, dtype=int)
            picked = [
                np.take_along_axis(
                    path, random.integers(steps, size=(len(path), len(steps)))[..., None], axis=1
                )
                for path in self.paths(algorithm, start, int(steps[-1]))
            ]
            positions |= dict(zip(self._along_paths, np.concatenate(picked).swapaxes(0, 1), strict=True))
        return positions, run

    @functools.cached_property
    def _main(self) -> tuple[dict[float, np.ndarray], Run]:
        first = self.iteration.get(math.inf, math.inf)
        if self.target.dim > 1 or 2 * first > self.most or math.inf not in self._affordable:
            return self._follow(self.algorithm, self.start)
        steps = max(2 * first, *(self.iteration[k] for k in self._affordable))
        thin = math.ceil((steps - first) / _POOLED_DRAWS)
        return self._follow(self.algorithm, self.start, steps=int(steps), burn_in=int(first), thin=thin)

    @property
    def positions(self) -> dict[float, np.ndarray]:
        """(chain, dim) at each k."""
        return self._main[0]

    def draws(self, k: float) -> np.ndarray:
        """(chain, draw, dim). On a line, each chain gives many draws of the stationary law."""
        run = self._main[1]
        return run.draws[0, 0] if math.isinf(k) and "draws" in run.recorded else self.positions[k][:, None]

    @property
    def truth(self) -> np.ndarray:
        """Reference draws. One that is not certified raises UnsupportedError, and so confirms nothing."""
        return shared_reference(self.target, self.chains).draws

    @functools.cached_property
    def partners(self) -> dict[float, np.ndarray]:
        """MALA from exact draws keeps the target's law, and the same noise draws it towards our chains."""
        truth = self.truth
        with contextlib.suppress(UnsupportedError):
            return self._follow(_MALA, truth)[0]
        return dict.fromkeys(self._affordable, truth)

    @functools.cached_property
    def far_field(self) -> FarField:
        centre = structure(self.target).anchor
        distances = np.linalg.norm(np.concatenate([*self.positions.values()]) - centre, axis=1)
        typical = np.median(distances[np.isfinite(distances)]) if np.isfinite(distances).any() else 0.0
        return FarField(
            self.target, centre, max(float(typical), math.sqrt(2 * self.at["h"] * self.target.dim))
        )

    @functools.cached_property
    def far_chain(self) -> FarChain:
        return self.far_field.of_chain(self.algorithm.kernel(self.target, self.at["h"]))

    def is_transient(self, k: float) -> bool:
        """Whether chains blow up from far out. Too few go there for a sample to show what that does."""
        return bool(k) and self.far_chain.transient

    @functools.cached_property
    def _target_order(self) -> float:
        return self.far_field.target_order()

    def orders(self, k: float) -> dict[str, float]:
        """The target, and at step k the chain or its survivors, have every moment below these orders."""
        light = math.isfinite(k) or self.far_chain.transient
        return {"target": self._target_order, "chain": math.inf if light else self.far_chain.order}

    @functools.cached_property
    def memory(self) -> str:
        """How the chains show that they remember their start at k = inf. Empty if they do not."""
        run = self._main[1]
        own = run.snapshots[0, 0, :, run.checkpoints.tolist().index(self.settled)]
        for name, other in self._from_other_starts():
            pairs = np.stack([own[: len(other)], other], axis=1)
            alive = pairs[np.isfinite(pairs).all(axis=(1, 2))] if self.far_chain.transient else pairs
            if len(alive) > 1 and not has_settled(alive, self.target.period):
                return f"the chains still remember their start: those from {name} end elsewhere"
        draws = self.draws(math.inf)
        return (
            "the chains are still drifting"
            if draws.shape[1] > 1 and not has_settled(draws, self.target.period)
            else ""
        )

    @property
    def untried_starts(self) -> str:
        """Why there may be a mode in which no chain was started. Empty if there is none."""
        if self.algorithm.scheme.metropolis:
            return ""
        found = modes(self.target)
        if found.assumption:
            return f"the target may have a mode in which no chain was started: {found.assumption}"
        return "" if found.exhausted else "the target has too many modes to start chains in each"

    def _from_other_starts(self) -> Iterator[tuple[str, np.ndarray]]:
        truth, form = self.truth, structure(self.target)
        yield "the target", self.run(self.algorithm, truth, 1, steps=self.settled).final[0, 0]
        if self.algorithm.scheme.metropolis:  # Its only stationary law is the target.
            return
        minima = modes(self.target).minima
        groups = np.array_split(minima, min(len(minima), _MOST_GROUPS))
        size, centre = self.chains // (len(groups) + 1), truth.mean(axis=0)
        spread = np.median(np.linalg.norm(truth - centre, axis=1))
        far = centre + max(_FAR, 2 * self.far_chain.outward / spread) * (
            truth[: self.chains - size * len(groups)] - centre
        )
        far = np.where(np.isfinite(form.smooth_part.values(far))[:, None], far, truth[: len(far)])
        starts = np.concatenate([*(group[np.arange(size) % len(group)] for group in groups), far])
        ends = self.run(self.algorithm, starts, 2, steps=self.settled).final[0, 0]
        *from_modes, from_afar = np.split(ends, size * np.arange(1, len(groups) + 1))
        for group, found in zip(groups, from_modes, strict=True):
            yield f"the mode near {np.array2string(group[0][:4], precision=3)}", found
        yield "far out", from_afar
