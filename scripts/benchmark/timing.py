"""Time contenders side by side."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Timing:
    """Seconds for the first call (with imports and compilation), the median later one and the fastest."""

    first: float
    warm: float
    fastest: float
    result: Any


def compare(contenders: Mapping[str, Callable[[], Any]], repeats: int = 5) -> dict[str, Timing]:
    """Call each contender once, then `repeats` times in turn, so that drift in load hits all alike.

    A contender must finish its work before it returns: with JAX, end on `block_until_ready`.
    """
    first = {name: _timed(call) for name, call in contenders.items()}
    rounds = [{name: _timed(call)[0] for name, call in contenders.items()} for _ in range(repeats)]
    later = {name: [times[name] for times in rounds] for name in contenders}
    return {
        name: Timing(seconds, statistics.median(later[name]), min(later[name]), result)
        for name, (seconds, result) in first.items()
    }


def duration(seconds: float) -> str:
    """A time to three digits, in a unit that suits it."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result
