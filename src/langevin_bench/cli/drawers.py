"""Figures drawn in other processes, which load Matplotlib while the command samples and then share the work.

Drawing is pure Python, so threads would gain nothing.
"""

import contextlib
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import TYPE_CHECKING, NoReturn

from langevin_bench.core.cores import usable_cores

if TYPE_CHECKING:
    from langevin_bench.pipeline.reports import Files, Report

_MOST_DRAWERS = 4


@dataclass(frozen=True)
class Drawers:
    """Whoever draws the figures of `module`, once. With no `channels` it is this process."""

    module: str
    channels: Sequence[Connection] = ()
    first_pid: int = 0

    @classmethod
    def start(cls, module: str) -> "Drawers":
        """Call this before JAX is imported: a fork is safe only on Linux, and without JAX's threads."""
        if sys.platform != "linux" or "jax" in sys.modules or (cores := usable_cores()) < 2:
            return cls(module)
        importlib.import_module("pandas")  # Both sides need it.
        ours, theirs = zip(*(Pipe() for _ in range(min(cores, _MOST_DRAWERS))), strict=True)
        try:
            if (pid := os.fork()) == 0:
                _serve(module, theirs, ours)
        except OSError:
            return cls(module)
        finally:
            _close(theirs)
        return cls(module, ours, pid)

    def figure_files(self, report: "Report", tables: "Files") -> "Files":
        """`report.figure_files`. What a drawer fails to draw is drawn here, where its error shows."""
        try:
            with contextlib.suppress(OSError, EOFError):
                for channel in self.channels:
                    channel.send((report, tables))
                if shares := [channel.recv() for channel in self.channels]:
                    os.waitpid(self.first_pid, 0)
                    return {name: content for share in shares for name, content in share.items()}
        finally:
            _close(self.channels)
        return report.figure_files(importlib.import_module(self.module).draw, tables)


def _serve(module: str, channels: Sequence[Connection], others: Sequence[Connection]) -> NoReturn:
    """Get ready once, and then fork for each channel. A drawer ends when its channel closes."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
        _close(others)
        draw = importlib.import_module(module).draw
        from langevin_bench.plotting.render import every_nth, warm_up

        warm_up()
        index = next((index for index in range(1, len(channels)) if os.fork() == 0), 0)
        own = channels[index]
        _close([channel for channel in channels if channel is not own])
        report, tables = own.recv()
        own.send(report.figure_files(every_nth(draw, index, len(channels)), tables))
        for _ in channels[1:] if index == 0 else ():
            os.wait()
    finally:
        os._exit(0)


def _close(channels: Sequence[Connection]) -> None:
    for channel in channels:
        channel.close()
