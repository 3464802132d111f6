"""Modes that are mirror images under x -> -x have equal mass, so chains need not cross between them."""

from dataclasses import replace

import numpy as np

from langevin_bench.references.record import Reference
from langevin_bench.targets.modes import modes_of
from langevin_bench.targets.probing import agree
from langevin_bench.targets.structure import Structure


def mirror_axis(form: Structure) -> np.ndarray | None:
    """The place of the heaviest mode, if U(-x) = U(x) at every probe and there are several modes."""
    if form.period or form.convex or form.unread:
        return None
    here, opposite = (np.minimum(form.values(points), 1e100) for points in (form.points, -form.points))
    if not agree(here, opposite, 1).all() or len(centres := modes_of(form).centres) < 2:
        return None
    return centres[0]


def folded(points: np.ndarray, axis: np.ndarray | None) -> np.ndarray:
    """Each point or its mirror image, whichever lies on the side of `axis`."""
    return points if axis is None else np.where((points @ axis)[..., None] < 0, -points, points)


def unfolded(found: Reference, rng: np.random.Generator) -> Reference:
    """From the reference of folded chains: each draw takes a random side, and the mean is exactly 0."""
    draws, moments = found.unchecked_draws, found.unchecked_moments
    # The error stays that of the draws' own mean, as callers tell from it what the draws are worth.
    error = moments.mean_stderr * np.sqrt(moments.second / (moments.second - moments.mean**2))
    return replace(
        found,
        unchecked_draws=draws * rng.choice([-1.0, 1.0], (len(draws), 1)),
        unchecked_moments=replace(moments, mean=np.zeros_like(error), mean_stderr=error),
    )
