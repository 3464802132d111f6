"""Where a warm-up begins: its chains' positions, their temperature, and a first guess at the whitening."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.sampling import tiles
from langevin_bench.sampling.starts import Start, gaussian_start
from langevin_bench.sampling.tuning import PILOT_CHAINS, pilot_start
from langevin_bench.sampling.whitening import DENSE_LIMIT, Whitening
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

_CHEAP_MATRIX = 64  # Up to this dimension, a product with a dense factor costs about as much as the noise.
_MOST_HALVINGS = 100
_COARSEST_ROUNDING = 1e-3


def beginning(
    target: Target, start: Any, seeds: Sequence[int], chains: int, spare_seeds: Iterator[int]
) -> tuple[np.ndarray, float, Whitening]:
    """The starts, (count, dim), are those of each seed's chains, and then any that are needed to make 32."""
    points = first_points(target, start, seeds, chains) if len(seeds) else np.empty((0, target.dim))
    if len(points) < PILOT_CHAINS:
        spare = first_points(
            target, pilot_start(start, target.dim, PILOT_CHAINS), [next(spare_seeds)], PILOT_CHAINS
        )
        points = np.concatenate([points, spare[len(points) :]])
    if not (is_cooled := target.model is not None or "m" in target.constants):
        points = _descended(target, points)
    # Dispersed points lend the first fit a spread that given starts may lack.
    lent = [] if start is None else [first_points(target, None, [next(spare_seeds)], PILOT_CHAINS)]
    values, gradients = structure(target).evaluate(x := np.concatenate([points, *lent]))
    if not (finite := np.isfinite(values))[: len(points)].all():
        raise UnsupportedError(f"U of {target.name} is not finite where some chain starts. Change `start`.")
    x, values, gradients = x[finite], values[finite], np.nan_to_num(gradients[finite])
    temperature = max(heat(values, target.dim), 1) if is_cooled else 1.0
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    slope = np.hypot.reduce(gradients, axis=0) / (math.sqrt(len(x)) * temperature)
    scales = np.sqrt(spread / np.maximum(slope, 1 / spread))
    affordable = target.dim <= (_CHEAP_MATRIX if target.model is None else DENSE_LIMIT)
    is_dense = affordable and _is_coupled(target, x, gradients)
    return points, temperature, Whitening(x.mean(axis=0), np.diag(scales) if is_dense else scales)


def heat(values: np.ndarray, dim: int) -> float:
    """The temperature that these values of U suggest: a log-concave law has Var U <= dim temperature^2."""
    # A chain in float32 can be inside a wall by its own rounding, and outside it in float64.
    return float(values[np.isfinite(values)].std() / math.sqrt(dim))


def first_points(target: Target, start: Any, seeds: Sequence[int], chains: int) -> np.ndarray:
    (tile,) = tiles.split(np.array(seeds, np.uint32), chains, len(seeds) * chains)
    law = Start.of(start, target, (1, len(seeds), chains, target.dim))
    points = law.draw(target.energy, tile.lanes, tile.seed_index)[0]
    return _drawn_in(target, points) if start is None else points


def _drawn_in(target: Target, points: np.ndarray) -> np.ndarray:
    """Move a start halfway to the centre while U is so high there that its rounding exceeds the centre's U.

    An exponential of unscaled data does that, or overflows, at nearly every dispersed point.
    """
    form, centre = structure(target), np.broadcast_to(gaussian_start(None, target)["mean"], target.dim)
    values = form.values(np.vstack([centre, points]))
    limit = max(abs(float(values[0])), 1) / float(np.finfo(float).eps)
    points, high = points.copy(), values[1:] > limit
    for _ in range(_MOST_HALVINGS):
        if not high.any():
            break
        points[high] = (points[high] + centre) / 2
        high = form.values(points) > limit
    return points


def _descended(target: Target, points: np.ndarray) -> np.ndarray:
    """Let an optimiser take each start downhill at which U is too coarsely rounded for Metropolis."""
    form, points = structure(target), points.copy()
    values = form.values(points)
    if (high := np.isfinite(values) & (values * np.finfo(float).eps > _COARSEST_ROUNDING)).any():
        points[high] = form.descend(points[high])
    return points


def _is_coupled(target: Target, x: np.ndarray, gradients: np.ndarray) -> bool:
    """Whether a partial derivative changes when other coordinates are swapped for those of another point."""
    kept = np.random.default_rng(0).random(x.shape) < 0.5
    crossed = structure(target).gradients(np.where(kept, x, x[::-1]))
    return not np.allclose(crossed, np.where(kept, gradients, gradients[::-1]), rtol=1e-12, atol=0)
