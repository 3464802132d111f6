"""Exact laws exist only on the sampling scale, so a user with bounded variables must ask for that scale."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.laws import exact
from langevin_bench.targets import Target

R = TypeVar("R")


def _without_bounds(function: Callable[..., R]) -> Callable[..., R]:
    @functools.wraps(function)
    def checked(target: Target, *arguments: Any, **settings: Any) -> R:
        if isinstance(target, Target) and target.is_transformed:
            raise UnsupportedError(
                f"An exact law of {target.name} is on the sampling scale "
                f"({', '.join(target.sampled_coordinates):.100}). Ask for it with target.unconstrained(), "
                "or for a mean on the named scale with lb.measure({'mean_of': ...})."
            )
        return function(target, *arguments, **settings)

    return checked


exact_law, exact_laws = _without_bounds(exact.exact_law), _without_bounds(exact.exact_laws)
