"""Unless you set them, the length of a run and the draws that it keeps are chosen as follows.

The chains make 1,333 steps. They are then extended until every coordinate has an R-hat under 1.01 and an ESS
of 10,000, and stop at once if one diverges or sticks. An extension at least doubles the steps after the
burn-in. A run that cannot double within these limits stops, and has `hit_cap` set:

- 2 million gradient calls for one chain.
- 1e10 for the calls of all chains times dim. This also shortens the first 1,333 steps, to no fewer than 133.
- 1.6e11 for the calls of all chains times the operations in one value of U, as XLA counts them.

Above 140 dimensions fewer draws are kept, 270 MB at most, and the goal falls to a third of them. With 32
chains that leaves under 100 draws a chain above about 10,000 dimensions, and R-hat is then too high by
chance: use fewer `chains`, or a lower `thin`.

`run_config.yaml` lists the settings that were chosen, and giving those repeats the draws exactly.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

from langevin_bench import metrics
from langevin_bench.core.errors import InputError
from langevin_bench.diagnosis.settings import RunSettings
from langevin_bench.diagnosis.verdict import RHAT_LIMIT
from langevin_bench.io.draws import LEAST_DRAWS, Draws
from langevin_bench.metrics.circle import embedded
from langevin_bench.sampling.timeline import Timeline
from langevin_bench.targets import Target

ESS_GOAL = 10_000  # A mean is then known to 0.01 sd.

_KEPT_DRAWS = 32_000
_FIRST_KEPT, _FEWEST_KEPT = 1000, 100
# The cap: on a chain's calls, and on all chains' calls times dim, or times the operations in U.
_MOST_CALLS, _MOST_UPDATES, _MOST_OPERATIONS = 2_000_000, 1e10, 1.6e11


class Length(NamedTuple):
    steps: int
    burn_in: int
    thin: int

    @property
    def kept(self) -> int:
        return self.steps - self.burn_in


@dataclass(frozen=True)
class LengthRule:
    """Lengths for chains on `target` that make `calls` oracle calls a step."""

    target: Target
    calls: float
    settings: RunSettings

    def first(self) -> Length:
        settings = self.settings
        if settings.steps is None:
            listed = settings.checkpoints if isinstance(settings.checkpoints, list) else None
            kept = max(
                min(_FIRST_KEPT, self._affordable(_MOST_UPDATES / self.target.dim)),
                _FEWEST_KEPT * (settings.thin or 1),
                int(max(Timeline.of(2**31 - 2, checkpoints=listed).checkpoints, default=0)),
            )
            thin = settings.thin or math.ceil(kept / self.draws)
            kept = thin * math.ceil(kept / thin)
            burn_in = kept // 3 if settings.burn_in is None else settings.burn_in
            return Length(burn_in + kept, burn_in, thin)
        burn_in = settings.steps // 4 if settings.burn_in is None else settings.burn_in
        thin = settings.thin or max(math.ceil((settings.steps - burn_in) / self.draws), 1)
        if (draws := Timeline.of(settings.steps, burn_in, thin).draws) < LEAST_DRAWS:
            raise InputError(
                f"steps = {settings.steps}, burn_in = {burn_in} and thin = {thin} keep {draws} draws of a "
                f"chain, and the diagnostics need {LEAST_DRAWS}. Raise `steps`."
            )
        return Length(settings.steps, burn_in, thin)

    def shortfall(self, draws: Draws) -> float | None:
        """By what factor the run should grow; None if it has mixed, or if chains have failed."""
        if draws.diverged.any() or draws.stuck.any():
            return None
        goal = min(ESS_GOAL, self._chains * self.draws / 3)
        values = embedded(draws.values, self.target.period)
        if (ess := metrics.ess(values).min()) < goal:
            # An ESS near the number of chains says only that they have not mixed.
            return min(1.3 * goal / max(ess, 1), 16 if ess < 10 * self._chains else 40)
        return None if metrics.rhat(values).max() < RHAT_LIMIT else 2

    def longer(self, length: Length, factor: float) -> Length | None:
        """An extension that keeps a whole multiple of the steps; None if twice as many are beyond the cap.

        The burn-in grows to a quarter of the run when that covers all that has been run, and otherwise stays.
        """
        settings = self.settings
        most = self._affordable(min(_MOST_UPDATES / self.target.dim, _MOST_OPERATIONS / self._operations))
        if settings.thin is not None:
            most = min(most, settings.thin * self.most_draws)
        if (kept := length.kept * min(max(math.ceil(factor), 2), most // length.kept)) <= length.kept:
            return None
        thin = settings.thin or length.thin * math.ceil(kept / (length.thin * self.draws))
        burn_in = kept // 3 if settings.burn_in is None and kept // 3 >= length.steps else length.burn_in
        return Length(burn_in + kept, burn_in, thin)

    @property
    def draws(self) -> int:
        """For each chain: enough for R-hat, and few enough in all that the diagnostics are quick."""
        chains, dim = self._chains, self.target.dim
        wanted = max(min(_KEPT_DRAWS, 2**22 // dim) // chains, 250)
        return max(min(wanted, 2**25 // (chains * max(dim, 8))), 2 * LEAST_DRAWS)

    @property
    def most_draws(self) -> int:
        """That a chain can come to keep."""
        first = self.first()
        grown = self.draws * (1 if self.settings.thin is None else 16)
        return max(first.kept // first.thin, grown * (self.settings.steps is None))

    @property
    def _chains(self) -> int:
        return self.settings.chains * len(self.settings.seeds)

    def _affordable(self, calls_of_all: float) -> int:
        """The steps that a chain can keep, after its burn-in."""
        return int(0.75 * min(_MOST_CALLS, calls_of_all / self._chains) / max(self.calls, 1))

    @functools.cached_property
    def _operations(self) -> float:
        return self.target.energy.operations(self.target.dim)
