"""A run's reference is made on another thread while its chains warm up and sample.

Both spend most of their time compiling, which takes one core and lets other threads run.
"""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.comparison import ReferenceComparison
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

_LARGEST_DIM = 1024  # Beyond it, each of the two fills the cores, and much of the memory.


@contextlib.contextmanager
def comparison_under_way(
    target: Target, wanted: bool | None, unbiased: bool
) -> Iterator[Callable[[], ReferenceComparison]]:
    """Yield a function that waits for the comparison. A reference that could be refused is made first."""
    make = functools.partial(ReferenceComparison.of, target, wanted, unbiased)
    if wanted is False or target.reference is not None or target.dim > _LARGEST_DIM:
        comparison = make()
        yield lambda: comparison
        return
    structure(target)  # Made now, so that both threads share one.
    with (
        progress_bar(target.label, 1, shown=True),  # The bars of both are drawn under this one.
        threadpool_limits(1, user_api="blas"),
        ThreadPoolExecutor(1) as pool,
    ):
        yield pool.submit(contextvars.copy_context().run, make).result
