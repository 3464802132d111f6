"""What a batch of chains produced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from langevin_bench.core.errors import InputError

_HOW_TO_RECORD = {
    "draws": "thin=1, or a larger thinning",
    "snapshots": "checkpoints=20, or a list of iterations",
    "mean": "moments=True, and for bounded variables with thin too",
    "variance": "moments=True, and for bounded variables with thin too",
    "support_size": "support=True",
}


class NotRecordedError(InputError, AttributeError):
    """A part of a run that was not asked for."""


@dataclass(frozen=True, repr=False)
class Run:
    """The chains that `sample` ran. Arrays are NumPy, and start with the axes (step size, seed, chain)."""

    step_sizes: np.ndarray
    seeds: np.ndarray
    steps: int
    burn_in: int
    final: np.ndarray
    """Positions after the last step: (step size, seed, chain, dim)."""
    diverged_at: np.ndarray
    """The first iteration at which U or the position was not finite, or the chain had run away; else -1."""
    stuck: np.ndarray
    """Whether a chain that did not diverge stood still for the last half of the run (50 steps at least)."""
    acceptance_rate: np.ndarray
    """The share of proposals accepted after the burn-in; 1 without Metropolis."""
    invalid_proposals: np.ndarray
    """Proposals that Metropolis rejected because U was not finite there."""
    largest_drift: np.ndarray
    """The largest norm of the tamed drift; infinite for a diverged chain."""
    oracle_calls: np.ndarray
    """Gradient evaluations, up to divergence."""
    checkpoints: np.ndarray
    """The iterations of `snapshots`."""
    draw_iterations: np.ndarray
    """The iterations of `draws`."""
    draw_weights: np.ndarray
    """Weights for averaging `draws`, in proportion to the step: (step size, draw). Each row sums to 1."""
    recorded: dict[str, np.ndarray] = field(default_factory=dict)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Everything by name, as `numpy.savez` takes it."""
        return {
            name: np.asarray(value) for name, value in vars(self).items() if name != "recorded"
        } | self.recorded

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Run":
        fields: dict[str, Any] = dict(arrays)
        recorded = {name: fields.pop(name) for name in _HOW_TO_RECORD if name in fields}
        fields.update({name: int(fields[name]) for name in ("steps", "burn_in")})
        return cls(**fields, recorded=recorded)

    @classmethod
    def of_seeds(cls, runs: Sequence["Run"]) -> "Run":
        """One run from several that differ in their seeds alone."""
        parts = [run.to_arrays() for run in runs]
        per_chain = [name for name, array in parts[0].items() if array.ndim >= 3]
        joined = {name: np.concatenate([part[name] for part in parts], axis=1) for name in per_chain}
        return cls.from_arrays(parts[0] | joined | {"seeds": np.concatenate([run.seeds for run in runs])})

    def __repr__(self) -> str:
        return (
            f"Run(shape={self.final.shape}, steps={self.steps}, "
            f"diverged={self.diverged.sum()}, stuck={self.stuck.sum()})"
        )

    @property
    def diverged(self) -> np.ndarray:
        """Whether each chain diverged. From that iteration on it is NaN, and no other chain is affected."""
        return self.diverged_at >= 0

    @property
    def status(self) -> np.ndarray:
        """How each chain ended: `ok`, `diverged` or `stuck`.

        A chain has diverged if its position or the smooth part of U is not finite, or if it is 1e12 times as
        far from the origin as its start (or as 1). It is stuck if it has not moved in the last half of the
        run, or in the last 50 steps if that is longer. PSGLA rests on kinks by design, and is never marked
        stuck. `ok` does not say that the chain has mixed, or that its law is right.
        """
        return np.select([self.diverged, self.stuck], ["diverged", "stuck"], "ok")

    @property
    def draws(self) -> np.ndarray:
        """Every `thin`-th position after the burn-in: (step size, seed, chain, draw, dim)."""
        return self._get("draws")

    @property
    def snapshots(self) -> np.ndarray:
        """Positions at the checkpoints: (step size, seed, chain, checkpoint, dim)."""
        return self._get("snapshots")

    @property
    def mean(self) -> np.ndarray:
        """The step-weighted mean over all steps after the burn-in: (step size, seed, chain, dim)."""
        return self._get("mean")

    @property
    def variance(self) -> np.ndarray:
        """The variance about `mean`, over the same steps."""
        return self._get("variance")

    @property
    def second_moment(self) -> np.ndarray:
        """The mean of the square of each coordinate, over the same steps as `mean`."""
        return self.variance + self.mean**2

    @property
    def support_size(self) -> np.ndarray:
        """Non-zero coordinates in the prox's output, summed to each checkpoint and then to the end.

        An intercept counts too. It says little of total variation, whose prox sets differences to 0.
        """
        return self._get("support_size")

    def _get(self, name: str) -> np.ndarray:
        if name not in self.recorded:
            raise NotRecordedError(f"This run kept no {name}. Sample with {_HOW_TO_RECORD[name]}.")
        return self.recorded[name]
