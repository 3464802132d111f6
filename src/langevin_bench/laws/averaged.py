"""The mean of a chain's laws at steps 1 to k.

Laws are averaged until they stop changing, for up to 32,768 steps. On a line or a radius everything is exact.
The mean of products is no product, so its moments are exact but its distances are bracketed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from langevin_bench.laws.gaussian import Normal
from langevin_bench.laws.law import Law, NoExactLaw, Solution
from langevin_bench.laws.mixture import mixed
from langevin_bench.laws.plane import Plane
from langevin_bench.laws.rotation import Rotated
from langevin_bench.laws.solutions import Product, Radial

_FEW_STEPS, _MOST_STEPS = 64, 2**15
_SAME = 1e-11


def averaged_laws(laws_at: Callable[[Sequence[float]], list[Law]], steps: Sequence[float]) -> list[Law]:
    """For each of `steps`. Once the law has stopped changing, it stands for all the later ones.

    At 0 there is only the start, and in the long run the average is the stationary law.
    """
    last = int(max((k for k in steps if math.isfinite(k)), default=0))
    needed = _steps_to_settle(laws_at, last) if last > _FEW_STEPS else last
    ends = [k for k in (0, math.inf) if k in steps]
    found = laws_at([*range(1, needed + 1), *ends])
    known = dict(zip(ends, found[needed:], strict=True))

    def average(k: int) -> Law:
        parts = found[: min(k, needed)]
        weights = np.array([law.survival for law in parts])
        weights[-1] *= 1 + k - len(parts)
        levels = range(max(len(parts[0].solutions), 2))
        solutions = [mixed(parts, weights / weights.sum(), level) for level in levels]
        method, survival = f"{parts[0].method}, averaged over the steps", float(weights.sum() / k)
        return replace(parts[0], method=method, steps=k, solutions=solutions, survival=survival)

    return [known[k] if k in known else average(int(k)) for k in steps]


def _steps_to_settle(laws_at: Callable[[Sequence[float]], list[Law]], last: int) -> int:
    tried = [k for k in np.unique(np.geomspace(_FEW_STEPS, _MOST_STEPS, 28).astype(int)).tolist() if k < last]
    *earlier, before, final = laws_at([*tried, last - 1, last])
    if _same(before, final):
        for k, law in zip(tried, earlier, strict=True):
            if _same(law, final):
                return int(k)
    if last > _MOST_STEPS:
        raise NoExactLaw(
            f"The law is still changing after {_MOST_STEPS:,} steps, which is the most that are averaged."
        )
    return last


def _same(first: Law, second: Law) -> bool:
    pairs = zip(_numbers(first.solutions[0]), _numbers(second.solutions[0]), strict=True)
    with np.errstate(invalid="ignore"):
        agree = all(np.abs(a - b).sum() <= _SAME * np.abs(b).sum() for a, b in pairs)
    return agree and abs(first.survival - second.survival) < 1e-6


def _numbers(solution: Solution) -> list[np.ndarray]:
    if isinstance(solution, Rotated):
        return _numbers(solution.inner)
    if isinstance(solution, Plane) and solution.law.weighted:
        return [solution.law.weighted[1]]
    if isinstance(solution, Normal):
        return [np.append(solution.mean, np.sqrt(solution.variances)), solution.covariance]
    assert isinstance(solution, Product | Radial)
    return [
        pair.law.masses for pair in (solution.pairs if isinstance(solution, Product) else [solution.radii])
    ]
