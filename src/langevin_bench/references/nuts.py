"""BlackJAX's No-U-Turn sampler, for targets that allow nothing more exact."""

import numpy as np

from langevin_bench.core.numerics import wrap
from langevin_bench.references.mode_checks import chain_starts
from langevin_bench.references.symmetry import folded, mirror_axis
from langevin_bench.sampling.nuts import NutsChains, StoppingRule
from langevin_bench.targets.structure import Structure

_WARM_UP = tuple(map(StoppingRule, (16, 16, 32, 64, 128, 64)))
_BLOCK = 128


class Nuts:
    """Chains with one metric, and each a step size that suits the mode it is in, times `step_share`.

    Where U is even, the draws are folded to the side of `axis`.
    """

    method = "nuts"
    most_thinning = 48

    def __init__(self, form: Structure, rng: np.random.Generator, step_share: float = 1.0) -> None:
        starts = chain_starts(form, rng)
        self._period, self._chains = form.period, NutsChains(form.energy, starts, rng, _BLOCK)
        self._chains.warm_up(_WARM_UP)
        self._chains.step_sizes *= step_share
        self.axis = mirror_axis(form)
        self.count, self.divergences = len(starts), 0

    def advance(self, draws: int, thinning: int) -> np.ndarray:
        windows = [
            StoppingRule(min(_BLOCK, draws - first), thinning=thinning) for first in range(0, draws, _BLOCK)
        ]
        blocks = [np.array(self._chains.advance(window))[:, 1:] for window in windows]
        self.divergences = self._chains.divergences
        return folded(wrap(np.concatenate(blocks, axis=1), self._period), self.axis)
