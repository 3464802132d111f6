"""BlackJAX's No-U-Turn sampler, for targets that allow nothing more exact."""

import contextlib
from collections.abc import Sequence

import numpy as np

from langevin_bench.core.numerics import wrap
from langevin_bench.references.mode_checks import chain_starts
from langevin_bench.references.symmetry import folded, mirror_axis
from langevin_bench.sampling.nuts import NutsChains, StoppingRule
from langevin_bench.sampling.whitening import Whitening
from langevin_bench.targets.modes import modes_of
from langevin_bench.targets.structure import Structure

_WARM_UP = tuple(map(StoppingRule, (16, 16, 32, 64, 48)))
_BLOCK = 128
_FLATTEST = 0.01


class _FittedChains(NutsChains):
    """The metric starts from a mode's Gaussian, and is refitted to the draws and U's gradients at them.

    That takes few draws however narrow the target's valleys are, and is not misled by chains on their way.
    """

    def __init__(self, form: Structure, starts: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(form.energy, starts, rng, _BLOCK)
        mode, self._form = modes_of(form).found[0], form
        self._use(Whitening(mode.mean, np.atleast_2d(mode.axes).T if self._metric.ndim == 2 else mode.scales))

    def _use(self, whitening: Whitening) -> None:
        factor, self._whitening = whitening.factor, whitening
        self._metric = factor @ factor.T if whitening.is_dense else factor**2

    def _fit_metric(self, paths: Sequence[np.ndarray]) -> None:
        x = np.array(paths)
        with np.errstate(all="ignore"), contextlib.suppress(np.linalg.LinAlgError):
            gradients = np.nan_to_num(self._form.gradients(x.reshape(-1, x.shape[-1]))).reshape(x.shape)
            # Where U is flat, only walls confine a chain, and its spread stands in for the missing slope.
            spread = x.var(axis=1).mean(axis=0)
            fitted = self._whitening.refitted(x, gradients, _FLATTEST / spread)
            if np.isfinite(fitted.factor).all():
                self._use(fitted)


class Nuts:
    """Chains with one metric, and each a step size that suits the mode it is in, times `step_share`.

    Where U is even, the draws are folded to the side of `axis`.
    """

    method = "nuts"
    most_thinning = 48

    def __init__(self, form: Structure, rng: np.random.Generator, step_share: float = 1.0) -> None:
        starts = chain_starts(form, rng)
        self._period, self._chains = form.period, _FittedChains(form, starts, rng)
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
