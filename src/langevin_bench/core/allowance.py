"""A limit on the work of one measurement, for a caller that makes hundreds and can do without some.

It counts work and never time, so that a result does not depend on the machine.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

R = TypeVar("R")

QUICK_READING = 2**20
"""A `reading` that takes seconds."""


@dataclass(frozen=True)
class Allowance:
    """The most `panels` of a law's grid, and the most `seconds` by the solver's model of its cost.

    `reading` limits the search of U's program for landmarks: its descents, times the switches in each.
    """

    panels: float = math.inf
    seconds: float = math.inf
    sampling: bool = True
    reading: float = math.inf


class WouldSample(Exception):
    """No exact law gave the answer, and the allowance has no room for chains."""


class WouldRead(Exception):
    """The allowance has no room to follow all the `switches` of a potential."""

    def __init__(self, switches: int) -> None:
        super().__init__(switches)
        self.switches = switches


_current: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


def allowance() -> Allowance:
    return _current.get() or Allowance()


@contextlib.contextmanager
def limited_to(limits: Allowance) -> Iterator[None]:
    token = _current.set(limits)
    try:
        yield
    finally:
        _current.reset(token)


def cached_by_allowance(size: int) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """An `lru_cache` that keeps allowances apart, or a result would depend on what was asked before it."""

    def decorate(function: Callable[..., R]) -> Callable[..., R]:
        @functools.lru_cache(size)
        def cached(_: Allowance, *arguments: Hashable) -> R:
            return function(*arguments)

        return functools.wraps(function)(lambda *arguments: cached(allowance(), *arguments))

    return decorate


def require_sampling() -> None:
    if not allowance().sampling:
        raise WouldSample
