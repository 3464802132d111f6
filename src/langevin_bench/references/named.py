"""A reference on the named scale of a target's variables. The package's own are on the sampling scale."""

import functools
from dataclasses import astuple, fields, replace
from typing import Any

import numpy as np

from langevin_bench.references import choose
from langevin_bench.references.record import Reference, ReferenceMoments
from langevin_bench.references.supplied_moments import MomentReference
from langevin_bench.targets import Target


@np.errstate(all="ignore")
def on_named_scale(found: Reference, target: Target, derived: bool = False) -> Reference:
    """With `derived`, the tabulated deterministic sites follow the coordinates.

    A coordinate with no bound keeps its moments, which may be exact. The others' come from the draws.
    """
    names = target.reported_coordinates if derived else target.coordinates
    if names == target.sampled_coordinates:
        return found
    if isinstance(found, MomentReference):
        return found.named(len(names))
    sampled, old = found.unchecked_draws, found.unchecked_moments
    draws = target.to_reported(sampled) if derived else target.to_named_scale(sampled)
    # The errors of Markov chains show what their draws are worth.
    worth = len(draws) if found.exact else min(np.min(sampled.var(axis=0) / old.mean_stderr**2), len(draws))
    moments = ReferenceMoments.of_draws(draws, worth, worth)
    places = {name: place for place, name in enumerate(target.sampled_coordinates)}
    for column, name in enumerate(target.coordinates):
        for moment in fields(moments) if name in places else ():
            getattr(moments, moment.name)[column] = getattr(old, moment.name)[places[name]]
    for moment in fields(moments) if found.named_moments else ():
        getattr(moments, moment.name)[: len(target.coordinates)] = getattr(found.named_moments, moment.name)
    return replace(found, unchecked_draws=draws, unchecked_moments=moments)


def selected(found: Reference, columns: list[int]) -> Reference:
    """The reference of these columns alone, of one that is on the named scale."""
    moments = ReferenceMoments(*(moment[columns] for moment in astuple(found.unchecked_moments)))
    found = replace(found, unchecked_moments=moments, named_moments=None, log_z=None)
    if isinstance(found, MomentReference):
        return replace(found, given_sd=found.given_sd[columns], sd_stderr=found.sd_stderr[columns])
    return replace(found, unchecked_draws=found.unchecked_draws[:, columns])


@functools.wraps(choose.reference)
def reference(target: Target, *sizes: Any, **settings: Any) -> Reference:
    return on_named_scale(choose.reference(target, *sizes, **settings), target)
