"""The law of some of a model's variables and deterministic sites, for draws that lack the others."""

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from langevin_bench.targets.potentials import Layout
from langevin_bench.targets.target import Target
from langevin_bench.targets.variables import Variables, entry_names

_TRIAL_POINTS = 64


@dataclass(frozen=True)
class _Selection(Variables):
    """Arrays that stay on their named scale. Entries outside `scored` are no coordinates."""

    layout: Layout
    scored: frozenset[str]

    @property
    def sampled_coordinates(self) -> tuple[str, ...]:
        return self.coordinates

    @functools.cached_property
    def fixed(self) -> Mapping[int, float]:
        return {p: np.nan for p, name in enumerate(entry_names(self.layout)) if name not in self.scored}


class MarginalTarget(Target):
    """It has no `energy`, so it can be scored but not sampled. Its one scale is the named one.

    `columns` are the places of its coordinates among the `reported_coordinates` of the whole target. A
    deterministic entry with an atom, such as an indicator, is left out, as rounding changes its rank.
    """

    variables: Variables

    def __init__(self, whole: Target, names: Collection[str]) -> None:
        assert whole.variables is not None
        every = whole.reported_coordinates
        trial = whole.to_reported(np.random.default_rng(0).normal(size=(_TRIAL_POINTS, whole.dim)))
        has_atom = (np.diff(np.sort(trial, axis=0), axis=0) == 0).any(axis=0)
        has_atom[: len(whole.coordinates)] = False
        self.columns = [
            place for place, entry in enumerate(every) if _array_of(entry) in names and not has_atom[place]
        ]
        self.coordinates, self.dim = tuple(every[place] for place in self.columns), len(self.columns)
        arrays = set(map(_array_of, self.coordinates))
        layout = tuple(part for part in whole.variables.reported_layout if part[0] in arrays)
        self.variables = _Selection(layout, frozenset(self.coordinates))
        self.name, self.label, self.notes = whole.name, whole.label, whole.notes
        self.period, self.model, self.reference = whole.period, None, None


def _array_of(entry: str) -> str:
    return entry.partition("[")[0]
