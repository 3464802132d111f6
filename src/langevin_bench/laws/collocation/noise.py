"""Quadrature over a step's noise, split wherever the step jumps or has a kink."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import hermite_e
from scipy.special import expit

from langevin_bench.laws.collocation.block import BATCH, Landing, Map
from langevin_bench.laws.law import NoExactLaw
from langevin_bench.laws.marginal import gauss_rule

REACH = 6.6
_MOST_DRAWS = 5
PIECES = 2**16
"""Branch codes are multiples of this, plus a number for the piece of the grid that the step lands in."""
_MOST_SPLITS = 6
_BESIDE = np.array([-0.5, 0, 0.5])
_POINTS_AT_ONCE = 200_000


class Points(NamedTuple):
    """A rule for several sources at once: the source, the noise and the weight of each point."""

    source: np.ndarray
    noise: np.ndarray
    weight: np.ndarray

    def take(self, which: np.ndarray) -> "Points":
        return Points(self.source[which], self.noise[which], self.weight[which])

    def times(self, draw: int, values: np.ndarray, weights: np.ndarray) -> "Points":
        """Each point with each of these values of one draw. They are (count,) or (points, count)."""
        count = values.shape[-1]
        noise = np.repeat(self.noise, count, axis=0)
        noise.reshape(-1, count, noise.shape[1])[..., draw] = values
        return Points(np.repeat(self.source, count), noise, (self.weight[:, None] * weights).ravel())


@dataclass(frozen=True, eq=False)
class DrawUses:
    """How a map uses each of its draws.

    A normal is `additive` if it only adds a multiple of its row of `spread` to the next state. For the others
    that row is the typical size of its effect. A `choice` only picks between outcomes. `turning` is the
    draw that most often changes a branch, or else the one that moves the state most.
    """

    is_normal: np.ndarray
    spread: np.ndarray
    additive: list[int]
    choices: list[int]
    smooth: list[int]
    turning: list[int]

    @classmethod
    def of(cls, step: Map, states: np.ndarray, noises: np.ndarray, is_normal: np.ndarray) -> "DrawUses":
        """From probes at `states`, with two sets of noise, (2, n, draws)."""
        base, size = step(states, noises[0]), states.std(axis=0) + 1e-300
        spread, turns = np.zeros((len(is_normal), states.shape[1])), np.zeros(len(is_normal))
        additive, choices, others = list[int](), list[int](), list[int]()
        for draw in range(len(is_normal)):
            other = step(states, np.where(np.arange(len(is_normal)) == draw, noises[1], noises[0]))
            usable = np.abs([base.states, other.states]).max(axis=(0, 2)) < 1e50
            change, shift = (other.states - base.states)[usable], (noises[1] - noises[0])[usable, draw]
            if not (change.any() or (other.acceptance != base.acceptance).any()):
                continue
            slope = shift @ change / (shift @ shift)
            rounding = 1e-13 * (size + np.abs(base.states[usable]).max(axis=0))
            is_linear = (np.abs(change - np.outer(shift, slope)) <= rounding).all()
            turned = (other.branches != base.branches)[usable]
            spread[draw], turns[draw] = np.quantile(np.abs(change), 0.84, axis=0) / 2, turned.mean()
            if is_normal[draw] and is_linear and (base.acceptance == 1).all():
                additive.append(draw)
                spread[draw] = slope * (np.abs(slope) > rounding)
            else:
                (others if is_normal[draw] or change[~turned].any() else choices).append(draw)
        if len(others) + len(choices) > _MOST_DRAWS:
            raise NoExactLaw(f"Its step takes more than {_MOST_DRAWS} random draws, too many for quadrature.")
        others.sort(key=lambda draw: (is_normal[draw], turns[draw], (spread[draw] / size).max()))
        return cls(is_normal, spread, additive, choices, others[:-1], others[-1:])

    @property
    def times(self) -> list[int]:
        """The uniforms that the step is smooth in, such as a random time."""
        return [draw for draw in self.smooth if not self.is_normal[draw]]

    def counts(self, spacing: np.ndarray, least: int, most: float) -> dict[int, int]:
        """Nodes for each draw: enough to resolve a grid of this spacing, within `most` points in all."""
        draws = [*self.smooth, *self.turning]
        wanted = np.array([max(2 * REACH * (self.spread[draw] / spacing).max(), least) for draw in draws])
        while wanted.prod() > most and wanted.max() > least:
            wanted[wanted.argmax()] *= 0.9
        return dict(zip(draws, np.round(wanted).astype(int).tolist(), strict=True))


class Probes(NamedTuple):
    """States, two sets of noise, (2, n, draws), and which draws are normal."""

    states: np.ndarray
    noises: np.ndarray
    is_normal: np.ndarray


def is_blurred(step: Map, probes: Probes, axis: int) -> bool:
    """Whether, given the other draws, this number lands at a normal place. Its density is then smooth.

    So it is taken to be if no draw reaches it, as it then follows a number that one does reach.
    """
    first, second = probes.noises

    def moves(draw: int) -> np.ndarray:
        """Over each half of the way between the draw's two values."""
        way = (second - first) * (np.arange(first.shape[1]) == draw)
        noises = (first + share * way for share in (0, 0.5, 1))
        return np.diff([step(probes.states, noise).states[:, axis] for noise in noises], axis=0)

    with np.errstate(invalid="ignore"):
        halves = np.nan_to_num([moves(draw) for draw in range(first.shape[1])], posinf=0, neginf=0)
    sizes = np.abs(halves).max(axis=(1, 2))
    is_affine = np.abs(halves[:, 0] - halves[:, 1]).max(axis=1) < 1e-9 * sizes
    return bool((is_affine & probes.is_normal).any() or not sizes.any())


def _holding(
    step: Map, draw: int | list[int], value: float, states: np.ndarray, noise: np.ndarray
) -> Landing:
    noise = noise.copy()
    noise[:, draw] = value
    return step(states, noise)


def as_mixture(step: Map, probes: Probes, count: int, kinked: bool) -> list[tuple[float, Map, DrawUses]]:
    """The step as a weighted sum of steps. If fixing a random time makes normals additive, it is fixed.

    Near a kink a step depends on the roots of the time and of its complement, which a substitution smooths.
    """
    draws = DrawUses.of(step, *probes)
    if len(draws.times) == 1:
        t, weights = gauss_rule(count + 2 * kinked)
        times, weights = (t * t * (3 - 2 * t), 6 * t * (1 - t) * weights) if kinked else (t, weights)
        held = [functools.partial(_holding, step, draws.times[0], time) for time in times]
        given = [DrawUses.of(each, *probes) for each in held]
        if len(given[0].additive) > len(draws.additive):
            return list(zip(weights, held, given, strict=True))
    return [(1.0, step, draws)]


@functools.cache
def _whole_rule(is_normal: bool, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A long Gauss-Hermite rule wastes its nodes on the tails, so the trapezoid rule takes over."""
    if not is_normal:
        return gauss_rule(count)
    if count <= 20:
        nodes, weights = hermite_e.hermegauss(count)
    else:
        weights = np.exp(-((nodes := np.linspace(-7.5, 7.5, count)) ** 2) / 2)
    return nodes, weights / weights.sum()


def _along(step: Map, states: np.ndarray, points: Points, draw: int, values: np.ndarray) -> Landing:
    """From each point with each of its row of values for one draw."""
    source, noise, _ = points.times(draw, values, np.ones(values.shape[1]))
    return Landing(*(part.reshape(*values.shape, *part.shape[1:]) for part in step(states[source], noise)))


def _find_splits(
    step: Map, states: np.ndarray, points: Points, draw: int, table: np.ndarray, bits: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points and the values of one draw at which the step changes branch, and the changes of its code."""
    codes = _along(step, states, points, draw, np.tile(table, (len(points.source), 1))).branches
    which, cell = np.nonzero(np.diff(codes))
    low, end, first, last = table[cell], table[cell + 1], codes[which, cell], codes[which, cell + 1]
    found = [(which[:0], low[:0], first[:0])]
    while len(which) and len(found) <= _MOST_SPLITS:
        # A call costs about the same for any number of points up to a batch.
        ways, some = int(np.clip(BATCH // len(which), 2, 16)), points.take(which)
        width, beyond = end - low, last
        for _ in range(math.ceil(bits / math.log2(ways))):
            width = width / ways
            inner = _along(step, states, some, draw, low[:, None] + width[:, None] * np.arange(1, ways))
            codes = np.column_stack([inner.branches, beyond])
            change = (codes != first[:, None]).argmax(axis=1)
            low, beyond = low + width * change, codes[np.arange(len(which)), change]
        found.append((which, low + width / 2, beyond - first))
        which, low, end, first, last = (
            each[beyond != last] for each in (which, low + width, end, beyond, last)
        )
    which, places, changes = map(np.concatenate, zip(*found, strict=True))
    return which, places, changes


def _is_rough(
    step: Map, states: np.ndarray, points: Points, draw: int, places: np.ndarray, span: np.ndarray
) -> np.ndarray:
    """Many branches, as within a log of a sum of exponentials, join smoothly. Over four times the span, a
    second difference then grows 16 times, and at a kink only 4."""
    landed, acceptance, _ = _along(
        step, states, points, draw, places[:, None] + np.outer(span, [-4, -1, 0, 1, 4])
    )
    values = np.dstack([landed, acceptance]).swapaxes(0, 1)
    narrow, wide = (np.abs(values[i] + values[-1 - i] - 2 * values[2]) for i in (1, 0))
    return np.asarray(((wide < 10 * narrow) & (narrow > 1e-13 * (1 + np.abs(values[2])))).any(axis=1))


def bends_its_noise(step: Map, probes: Probes, draws: DrawUses) -> bool:
    """Whether the step has a kink or a jump along a normal draw. A random choice smooths over its own."""
    if draws.choices:
        return False
    states, noise = probes.states[::16], probes.noises[0, ::16]
    points, table = (
        Points(np.arange(len(states)), noise, np.ones(len(states))),
        np.linspace(-REACH, REACH, 9),
    )
    for draw in (draw for draw in (*draws.smooth, *draws.turning) if draws.is_normal[draw]):
        which, places, _ = _find_splits(step, states, points, draw, table, 22)
        span = np.full(len(which), 1e-3)
        if len(which) and _is_rough(step, states, points.take(which), draw, places, span).any():
            return True
    return False


def _pieces(
    which: np.ndarray, places: np.ndarray, split: np.ndarray, regular: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the points `split` at their own places and the regular ones: the point, start and width."""
    which = np.append(which, np.repeat(split, len(regular)))
    places = np.append(places, np.tile(regular, len(split)))
    ranks = np.lexsort((places, which))
    which, places = which[ranks], places[ranks]
    inside = (np.diff(which) == 0) & (np.diff(places) > 0)
    return which[:-1][inside], places[:-1][inside, None], np.diff(places)[inside, None]


def _split_rule(
    step: Map, states: np.ndarray, points: Points, draw: int, is_normal: bool, count: int, order: int
) -> Points:
    low, high = (-REACH, REACH) if is_normal else (1e-12, 1 - 1e-12)
    which, places, changes = _find_splits(
        step, states, points, draw, np.linspace(low, high, 9), 28 - 6 * states.shape[1]
    )
    if len(which):
        span = np.minimum(1e-3, np.minimum(places - low, high - places) / 5)
        real = (changes % PIECES != 0) | _is_rough(step, states, points.take(which), draw, places, span)
        which, places = which[real], places[real]
    split = np.unique(which)
    whole = points.take(np.delete(np.arange(len(points.source)), split))
    if is_normal and states.shape[1] == 1:  # Nodes crowd towards a break, so pieces beside a split are short.
        which, places = np.repeat(which, len(_BESIDE)), np.clip(places[:, None] + _BESIDE, low, high).ravel()
    regular = np.linspace(low, high, max(round(count / order), 4 if is_normal else 1) + 1)
    which, left, width = _pieces(which, places, split, regular)
    values, weights = left + width * gauss_rule(order)[0], width * gauss_rule(order)[1]
    weights = weights * np.exp(-(values**2) / 2 * is_normal)
    weights /= np.bincount(which, weights.sum(axis=1))[which, None]
    parts = whole.times(draw, *_whole_rule(is_normal, count)), points.take(which).times(draw, values, weights)
    return Points(*(np.concatenate(pair) for pair in zip(*parts, strict=True)))


def _choice_rule(step: Map, states: np.ndarray, points: Points, draw: int) -> Points:
    """A point for each outcome. The thresholds are sought by their log odds, so a rare outcome stays rare."""

    def by_odds(states: np.ndarray, noise: np.ndarray) -> Landing:
        noise[:, draw] = expit(noise[:, draw])
        return step(states, noise)

    count, bits = len(points.source), 28 if states.shape[1] == 1 else 14
    which, odds = _find_splits(by_odds, states, points, draw, np.array([-28.0, 28.0]), bits)[:2]
    which, left, width = _pieces(which, expit(odds), np.arange(count), np.array([0.0, 1.0]))
    return points.take(which).times(draw, left + width / 2, width)


def _either_way(step: Map, choices: list[int], states: np.ndarray, noise: np.ndarray) -> Landing:
    """The step with its choices at both extremes. It changes branch where a choice becomes certain."""
    if not choices:
        return step(states, noise)
    low, high = (_holding(step, choices, end, states, noise) for end in (1e-12, 1 - 1e-12))
    return Landing(
        np.hstack([low.states, high.states]),
        low.acceptance + high.acceptance,
        low.branches + 1021 * high.branches,
    )


def quadrature(
    step: Map, states: np.ndarray, draws: DrawUses, counts: dict[int, int], order: int
) -> Iterator[tuple[slice, Points]]:
    """Rules for runs of the states, with additive normals at 0. A piece of a split draw has `order` nodes."""
    run = max(_POINTS_AT_ONCE // math.prod(counts.values()), 1)
    for first in range(0, len(states), run):
        some = states[first : first + run]
        quiet = np.tile(np.where(draws.is_normal, 0.0, 0.5), (len(some), 1))
        points = Points(np.arange(len(some)), quiet, np.ones(len(some)))
        for draw in draws.smooth:
            points = points.times(draw, *_whole_rule(bool(draws.is_normal[draw]), counts[draw]))
            points = points.take(np.flatnonzero(points.weight > 1e-15))
        for draw in draws.turning:
            either = functools.partial(_either_way, step, draws.choices)
            points = _split_rule(either, some, points, draw, bool(draws.is_normal[draw]), counts[draw], order)
        for draw in (*draws.smooth, *draws.turning):  # A median draw would make an atom of a fixed point.
            points.noise[np.abs(points.noise[:, draw] - quiet[0, draw]) < 1e-14, draw] += 1e-12
        for draw in draws.choices:
            points = _choice_rule(step, some, points.take(np.flatnonzero(points.weight > 1e-13)), draw)
        yield slice(first, first + run), points.take(np.flatnonzero(points.weight > 1e-16))
