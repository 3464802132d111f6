"""References, annealing and claims share one search for the modes of a target.

1. L-BFGS descends from 24 starts of size 1 to 1,000, and from every landmark: a place where the program of U
may hide a feature. A target that is declared convex gets one descent.
2. Two ends count as separate modes if U rises by 0.1 between them. An end at which U is mere rounding error
is dropped.
3. Further rounds descend from points around and between the modes, and from the lowest of up to 32,768 probes
at which U rises towards every mode. The search is `exhausted` when a round adds nothing. It gives up after 12
rounds, or with 24 more modes than landmarks.

A Gaussian is fitted to each mode, with correlations in up to 128 dimensions. Modes with under exp(-12 - dim)
of the heaviest one's mass are left out. A wide slab under a spike is no minimum of U, so it is found as a
second peak in the mass of shells around a mode.
"""

import functools
import itertools
import math
import weakref
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from langevin_bench.core.numerics import wrap
from langevin_bench.core.progress import bar_of_part
from langevin_bench.targets.descent import MANY_STARTS
from langevin_bench.targets.laplace import Mode, fit_mode, most_log_mass
from langevin_bench.targets.structure import Structure, structure
from langevin_bench.targets.target import Target

_STARTS = 24
_PROBE_NUMBERS = 2**21
_MOST_ROUNDS = 12
_MOST_BLIND_FINDS = 24
_PATIENCE = 4
_LEAST_BARRIER = 0.1
_NEGLIGIBLE = 12
"""A mode with e^-12 of the mass of another is left out."""


@dataclass(frozen=True)
class ModeSearch:
    """The modes `found`, heaviest first, and the `minima` of U, (count, dim), which include negligible ones.

    The search is `exhausted` if further starts had stopped adding modes; it gives up where there are very
    many. `assumption` is None if the whole traced program was read, and otherwise says what was not.
    """

    found: tuple[Mode, ...]
    minima: np.ndarray
    exhausted: bool
    assumption: str | None

    @property
    def all_read(self) -> bool:
        """Without this, no result that rests on the list of modes may be certified."""
        return self.assumption is None

    @property
    def centres(self) -> np.ndarray:
        """The lowest point of each mode, (count, dim)."""
        return np.array([mode.centre for mode in self.found])

    @property
    def scales(self) -> np.ndarray:
        """Roughly the sd of each coordinate within each mode, (count, dim)."""
        return np.array([mode.scales for mode in self.found])

    @property
    def shares(self) -> np.ndarray:
        """Of each mode in the mass found, by Laplace's approximation: (count,), with sum 1."""
        return softmax([mode.log_mass for mode in self.found])


_KNOWN: weakref.WeakKeyDictionary[Structure, ModeSearch] = weakref.WeakKeyDictionary()


def modes(target: Target) -> ModeSearch:
    """Find the modes of a target. The search is made once, however often this is called.

    Returns:
        The `centres` and `scales` of the modes, each (modes, dim), and their `shares` of the mass by
        Laplace's approximation. If `all_read` is false, `assumption` names the part of U that could hide
        another.
    """
    return modes_of(structure(target))


def modes_of(form: Structure) -> ModeSearch:
    if form not in _KNOWN:
        # The matrices are tiny, and BLAS threads only wait on each other.
        with threadpool_limits(1, user_api="blas"), np.errstate(all="ignore"):
            _KNOWN[form] = _search(form, np.random.default_rng(4))
    return _KNOWN[form]


def dispersed_starts(form: Structure, rng: np.random.Generator) -> np.ndarray:
    """Points of size 1 to 1,000, in opposite pairs. There are fewer in very high dimension."""
    count = int(np.clip(2**17 // form.dim, 2, _STARTS // 2))
    spread = rng.standard_normal((count, form.dim)) * np.geomspace(1, 1e3, count)[:, None]
    return np.concatenate([spread, -spread])


def _search(form: Structure, rng: np.random.Generator) -> ModeSearch:
    every = _with_new(form, [], form.anchor[None])
    if form.convex:
        return ModeSearch(tuple(every), form.anchor[None], True, None)
    every = _with_new(form, every, form.descend(np.vstack([form.landmarks, dispersed_starts(form, rng)])))
    heavy, idle, exhausted = _heavy(every), 0, False
    for _ in range(_MOST_ROUNDS):
        if len(heavy) > len(form.landmarks) + _MOST_BLIND_FINDS:
            break
        every = _with_new(form, every, form.descend(_further_starts(form, heavy, rng)))
        earlier, heavy = heavy, _heavy(every)
        idle = idle + 1 if set(heavy) <= set(earlier) else 0
        # A second mode is a sign of more.
        if exhausted := idle >= (_PATIENCE if len(heavy) > 1 else 1):
            break
    return ModeSearch(tuple(heavy), np.array([mode.centre for mode in every]), exhausted, form.assumption)


def _heavy(every: list[Mode]) -> list[Mode]:
    least = _least_log_mass(every)
    return sorted((mode for mode in every if mode.log_mass >= least), key=lambda mode: -mode.log_mass)


def _least_log_mass(known: list[Mode]) -> float:
    """The error of Laplace's approximation grows with the dimension, and so does the margin."""
    return max((mode.log_mass - _NEGLIGIBLE - len(mode.centre) for mode in known), default=-math.inf)


def _with_new(form: Structure, known: list[Mode], ends: np.ndarray) -> list[Mode]:
    """With a mode for each end of a descent that a barrier parts from the modes nearest to it."""
    known, ends = list(known), wrap(ends, form.period)
    depths = form.values(ends)
    with bar_of_part("Telling modes apart", len(ends), len(ends) >= MANY_STARTS) as advance:
        for index in np.argsort(depths):
            if math.isfinite(depths[index]):
                _add(form, known, ends[index], depths[index])
            advance(1)
    return known


def _add(form: Structure, known: list[Mode], end: np.ndarray, depth: float) -> None:
    gaps = wrap(np.reshape([mode.centre - end for mode in known], (-1, form.dim)), form.period)
    distances = np.linalg.norm(gaps / np.reshape([mode.scales for mode in known], gaps.shape), axis=1)
    if (distances < 1e-3).any() or (known and form.is_noise(end)):
        return
    joined = next((i for i in np.argsort(distances)[:4] if not _has_barrier(form, end, gaps[i])), None)
    if joined is None:
        known.append(_mode_at(form, known, end, depth))
    elif depth < known[joined].value - _LEAST_BARRIER:
        known[joined] = _mode_at(form, known, end, depth)


def _mode_at(form: Structure, known: list[Mode], end: np.ndarray, depth: float) -> Mode:
    """One that is too high to count at any width is not fitted. It borrows the first mode's shape."""
    if most_log_mass(depth, form.dim) < _least_log_mass(known):
        return Mode(end, depth, end, known[0].axes, -math.inf)
    return fit_mode(form, end)


def _has_barrier(form: Structure, start: np.ndarray, gap: np.ndarray) -> bool:
    """Whether U rises and then falls again on the way from `start` to `start + gap`."""
    near_an_end = np.geomspace(1e-6, 0.45, 15)
    shares = np.concatenate([[0], near_an_end, 1 - near_an_end[::-1], [1]])
    values = form.values(start + shares[:, None] * gap)
    before, after = np.minimum.accumulate(values), np.minimum.accumulate(values[::-1])[::-1]
    return bool((values > np.maximum(before, after) + _LEAST_BARRIER).any())


def _further_starts(form: Structure, known: list[Mode], rng: np.random.Generator) -> np.ndarray:
    """Scattered points; crosses of the modes' coordinates, which are modes too if U is a sum; and strays.

    A stray is a probe at which U rises towards every mode. Probes are cheap, and so find small basins.
    """
    centres = np.array([mode.centre for mode in known])
    reach = centres.std(axis=0).max() + 3 * np.max([mode.scales for mode in known], axis=0)

    def scattered(count: int) -> np.ndarray:
        sds = reach * np.geomspace(0.3, 10, count)[:, None]
        return centres.mean(axis=0) + sds * rng.standard_normal(sds.shape)

    count = int(np.clip(2**16 // form.dim, 2, _STARTS))
    crosses = np.take_along_axis(centres, rng.integers(len(centres), size=(count, form.dim)), axis=0)
    strays = scattered(int(np.clip(_PROBE_NUMBERS // form.cost, 2, 2**15)))
    values = form.values_in_bulk(strays)
    for centre in centres:
        if len(strays):
            rises = form.values_in_bulk(strays + 1e-3 * wrap(centre - strays, form.period)) > values
            strays, values = strays[rises], values[rises]
    return np.concatenate([scattered(count), crosses, strays[np.argsort(values)[: count // 2]]])


@functools.lru_cache(maxsize=16)
@np.errstate(all="ignore")
def slabs(form: Structure) -> tuple[Mode, ...]:
    """Wide layers under narrow modes. U has no minimum for one, but the mass of shells peaks twice."""
    found: list[Mode] = []
    rng, radii, dim = np.random.default_rng(6), np.geomspace(0.5, 1e6, 81), form.dim
    for mode in modes_of(form).found[:_STARTS]:
        if any(np.all(np.abs(mode.centre - slab.centre) < slab.scales) for slab in found):
            continue
        rays = rng.standard_normal((33, dim))
        rays = mode.offsets(rays * math.sqrt(dim) / np.linalg.norm(rays, axis=1, keepdims=True))
        values = form.values_in_bulk((mode.mean + radii[:, None, None] * rays).reshape(-1, dim))
        # Most rays pass the other modes by, and some may meet a wall.
        masses = dim * np.log(radii) - np.quantile(values.reshape(len(radii), -1), 0.25, 1, method="lower")
        peaks = 1 + np.flatnonzero((masses[1:-1] > masses[:-2]) & (masses[1:-1] >= masses[2:]))
        for inner, outer in itertools.pairwise(peaks):
            if masses[outer] > max(masses[inner:outer].min() + 0.5, masses.max() - _NEGLIGIBLE):
                log_mass = mode.log_mass + masses[outer] - masses[peaks[0]]
                found.append(replace(mode, axes=radii[outer] * mode.axes, log_mass=log_mass))
    return tuple(found)
