"""Where the levels 0 = b_0 < ... < b_T = 1 lie, and the frozen plan of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import real_numbers
from langevin_bench.core.errors import InputError
from langevin_bench.core.formula import Formula
from langevin_bench.core.precision import in_float64

_PROBE = np.linspace(0, 1, 1024)


@dataclass(frozen=True)
class Schedule:
    """An annealing schedule, as `load_annealing` returns it.

    It places the levels by a `formula` in u = t / T, by bisection to a `share` of the ESS, or else in equal
    steps of length.
    """

    name: str = "adaptive"
    label: str = "Adaptive"
    formula: Formula | None = None
    params: Mapping[str, float] = field(default_factory=dict)
    share: float | None = None

    @in_float64
    def from_formula(self, levels: int) -> np.ndarray:
        """b_0 to b_T, of shape (levels + 1,)."""
        if self.formula is None:
            raise InputError(f"The {self.name} schedule has no formula: read `plan.betas` from a run.")
        u = np.linspace(0, 1, levels + 1)
        # Pieces of one size, so that another number of levels compiles nothing.
        pieces = np.resize(u, (-(-u.size // _PROBE.size), _PROBE.size))
        with np.errstate(all="ignore"):
            values = [np.broadcast_to(self.formula({**self.params, "u": row}), row.shape) for row in pieces]
        return checked_betas(np.ravel(values)[: u.size], f"schedule b = {self.formula.text}")


def checked_betas(values: ArrayLike, name: str = "schedule") -> np.ndarray:
    """Levels that never fall, from exactly 0 to exactly 1."""
    betas = real_numbers(name, values)
    if betas.ndim != 1 or betas.size < 2 or max(abs(betas[0]), abs(betas[-1] - 1)) > 1e-12:
        raise InputError(
            f"The {name} must run from 0 to 1, not from {betas.flat[0]:g} to {betas.flat[-1]:g}."
        )
    if np.diff(betas).min() < -1e-12:
        raise InputError(f"The {name} must never fall, but does at level {np.diff(betas).argmin() + 1}.")
    betas[[0, -1]] = 0, 1
    return np.maximum.accumulate(betas.clip(0, 1))


def lengths(betas: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Lambda(b), the integral of sd_b(V), at `betas`, from `spreads` = sd_b(V) there."""
    # The harmonic mean suits sd_b(V), which falls like 1 / (b + c), and ignores one wild end.
    middle = 2 / (1 / spreads[1:].clip(1e-12) + 1 / spreads[:-1].clip(1e-12))
    return np.append(0, np.cumsum(np.diff(betas) * middle))


def equal_lengths(betas: np.ndarray, spreads: np.ndarray, levels: int) -> np.ndarray:
    """The levels that cut Lambda into equal parts."""
    length = lengths(betas, spreads)
    return checked_betas(np.interp(np.linspace(0, length[-1], levels + 1), length, betas))


def halved_step(beta: float, log_ratios: np.ndarray, share: float) -> float:
    """The next level: the step to 1, halved until exp(step V) has an ESS of `share` of the draws of V."""
    step, shifted = 1 - beta, log_ratios - log_ratios.max()
    while (w := np.exp(step * shifted)).sum() ** 2 < share * w.size * (w @ w):
        step /= 2
    return 1.0 if step == 1 - beta else beta + step


@dataclass(frozen=True, repr=False)
class Plan:
    """What a run holds fixed: `betas` (levels + 1,), `step_sizes` (levels,) and the moves a level."""

    betas: np.ndarray
    step_sizes: np.ndarray
    moves: int

    @property
    def levels(self) -> int:
        return len(self.step_sizes)

    def __repr__(self) -> str:
        steps = f"{self.step_sizes.min():.3g} to {self.step_sizes.max():.3g}"
        return f"<Plan of {self.levels} levels of {self.moves} moves, with steps of {steps}>"
