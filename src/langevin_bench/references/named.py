"""A reference on the named scale of a target's variables. The package's own are on the sampling scale."""

import functools
from dataclasses import fields, replace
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
    if (variables := target.variables) is None or not (variables.transforms or derived):
        return found
    if isinstance(found, MomentReference):
        point = variables.to_named(np.zeros((1, target.dim)))
        return found.named((variables.with_derived(point) if derived else point).shape[1])
    sampled, old = found.unchecked_draws, found.unchecked_moments
    draws = variables.to_named(sampled)
    draws = variables.with_derived(draws) if derived else draws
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


@functools.wraps(choose.reference)
def reference(target: Target, *sizes: Any, **settings: Any) -> Reference:
    return on_named_scale(choose.reference(target, *sizes, **settings), target)
