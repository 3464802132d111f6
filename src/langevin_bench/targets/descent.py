"""L-BFGS from many starts at once, so that each call of a compiled function serves them all."""

from collections.abc import Callable

import numpy as np

from langevin_bench.core.progress import bar_of_part

Objective = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Takes points (n, dim), and the number of the start that each came from, to values and gradients."""

FAR = 1e15
"""A descent is stopped this far from the origin, or if it began beyond that, 10 times as far as it began."""
MANY_STARTS = 256
"""From this many on, descents and the fits at their ends show their progress."""
_MEMORY = 8
_MOST_STEPS = 200
_NUMBERS_AT_ONCE = 2**18


def descend(objective: Objective, starts: np.ndarray) -> np.ndarray:
    """The lowest point reached from each of `starts`, (n, dim). A value that is not finite is a wall.

    The first step is short and the next ones grow by bounded factors, so a small basin is not jumped over.
    """
    ends, count = np.array(starts, dtype=float), max(_NUMBERS_AT_ONCE // starts.shape[1], 1)
    label, steps = f"Descending from {len(ends):,} starts", len(ends) * _MOST_STEPS
    with bar_of_part(label, steps, len(ends) >= MANY_STARTS) as advance:
        for first in range(0, len(ends), count):
            _descend_in_place(objective, ends, np.arange(first, min(first + count, len(ends))), advance)
    return ends


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)[:, None]


def _size(vectors: np.ndarray) -> np.ndarray:
    return np.abs(vectors).max(axis=1, keepdims=True)


@np.errstate(all="ignore")
def _descend_in_place(
    objective: Objective, ends: np.ndarray, rows: np.ndarray, advance: Callable[[float], None]
) -> None:
    def evaluate(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, gradients = objective(points, rows)
        return np.where(np.isfinite(values), values, np.inf)[:, None], np.nan_to_num(gradients)

    x, reach = ends[rows], np.maximum(FAR, 10 * _size(ends[rows]))
    value, gradient = evaluate(x)
    step = -gradient / _size(gradient) * 1e-4 * (1 + _size(x))
    moves, changes = np.zeros((2, _MEMORY, *x.shape))
    scale = np.ones_like(value)
    for count in range(_MOST_STEPS):
        fall = -_dot(gradient, step)
        resolved = (fall > 1e-15 * np.abs(value)) & (_size(step) > 1e-14 * (1e-3 + _size(x)))
        if not (active := (resolved & (_size(x) < reach))[:, 0]).all():
            advance((~active).sum() * (_MOST_STEPS - count))
            rows, x, value, gradient, step, fall = (a[active] for a in (rows, x, value, gradient, step, fall))
            reach, scale, moves, changes = reach[active], scale[active], moves[:, active], changes[:, active]
        if not len(rows):
            return
        advance(len(rows))
        new_value, new_gradient = evaluate(x + step)
        lower, change = new_value < value - 1e-4 * fall, new_gradient - gradient
        curved = lower & (_dot(step, change) > 1e-9 * fall)
        np.copyto(moves[count % _MEMORY], step, where=curved)
        np.copyto(changes[count % _MEMORY], change, where=curved)
        scale = np.where(curved, _dot(step, change) / _dot(change, change), scale)
        shortening = np.clip(fall / (2 * (new_value - value + fall)), 0.1, 0.5)
        x, value = np.where(lower, x + step, x), np.where(lower, new_value, value)
        ends[rows], gradient = x, np.where(lower, new_gradient, gradient)
        newest_first = (count - np.arange(min(count + 1, _MEMORY))) % _MEMORY
        onward = _quasi_newton_step(gradient, scale, [(moves[i], changes[i]) for i in newest_first])
        length = np.where(curved, np.fmin(_size(onward), 1e3 * _size(step)), 4 * _size(step))
        step = np.where(lower, onward / _size(onward) * length, shortening * step)


def _quasi_newton_step(
    gradient: np.ndarray, scale: np.ndarray, pairs: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """The two-loop recursion, over moves and the changes of gradient. Pairs not yet made are zero."""
    step, terms = -gradient, []
    for move, change in pairs:
        inverse = np.where((product := _dot(move, change)) > 0, 1 / product, 0)
        weight = inverse * _dot(move, step)
        step -= weight * change
        terms.append((move, change, inverse, weight))
    step *= scale
    for move, change, inverse, weight in reversed(terms):
        step += (weight - inverse * _dot(change, step)) * move
    return step
