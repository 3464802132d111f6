"""A progress bar with the time left."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

_on_screen = contextvars.ContextVar[Progress | None]("on_screen", default=None)


@contextlib.contextmanager
def progress_bar(label: str, total: float, shown: bool) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. It goes to standard error, and only if that is a terminal.

    The bar of a part of the work is drawn under that of the whole.
    """
    console = Console(stderr=True)
    if not (shown and (console.is_terminal or console.is_jupyter)):
        yield lambda done: None
        return
    with contextlib.ExitStack() as stack:
        if (bars := _on_screen.get()) is None:
            bars = stack.enter_context(Progress(console=console, transient=True))
            stack.callback(_on_screen.reset, _on_screen.set(bars))
        task = bars.add_task(escape(label), total=total)
        stack.callback(bars.remove_task, task)
        stack.callback(bars.refresh)
        yield lambda done: bars.advance(task, done)


def bar_of_part(label: str, total: float, shown: bool) -> AbstractContextManager[Callable[[float], None]]:
    """For work deep inside a task: it has a bar only under that of the whole."""
    if shown and _on_screen.get() is not None:
        return progress_bar(label, total, shown)
    return contextlib.nullcontext(lambda done: None)
