"""Worker processes on this machine, which take one task at a time. Threads would share one interpreter."""

import collections
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from langevin_bench.core.cores import shared_by

Task = Callable[[], Any]
"""It and its result are pickled."""


class WorkerDied(RuntimeError):
    """A worker ended in the middle of a task, as when the system runs out of memory."""


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self._environment = environment
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "langevin_bench.cli.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,  # Ctrl-C is for us alone. A worker ends when we do.
            )
        return self._process

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError), process:
                pass

    def call(self, task: Task) -> bytes:
        """Its result, still pickled."""
        process = self.start()
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(pickle.dumps(task), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            raise WorkerDied(f"its worker process ended with status {process.returncode}") from None


class WorkerPool(contextlib.AbstractContextManager["WorkerPool"]):
    """A worker starts with its first task, and again after it has died. All end with the `with` block."""

    def __init__(self, size: int) -> None:
        environment = {**os.environ, **shared_by(size), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self._workers = [_Worker(environment) for _ in range(size)]

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.stop()

    def results(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's index as it ends, with its result, or the exception that it raised.

        Neighbours share traced and compiled code, so each worker goes through a run of its own. One that has
        finished takes from the far end of the longest run that is left.
        """
        runs = [
            collections.deque(run.tolist()) for run in np.array_split(range(len(tasks)), len(self._workers))
        ]
        finished, lock = queue.SimpleQueue[tuple[int, bytes | Exception]](), threading.Lock()

        def take(own: collections.deque[int]) -> int | None:
            with lock:
                return own.popleft() if own else longest.pop() if (longest := max(runs, key=len)) else None

        def feed(worker: _Worker, own: collections.deque[int]) -> None:
            while (index := take(own)) is not None:
                try:
                    finished.put((index, worker.call(tasks[index])))
                except Exception as error:
                    finished.put((index, error))

        for worker, own in zip(self._workers[: len(tasks)], runs, strict=False):
            threading.Thread(target=feed, args=(worker, own), daemon=True).start()
        try:
            # Unpickling may import modules, which is not safe in several threads at once.
            for index, result in (finished.get() for _ in tasks):
                yield index, _unpickled(result) if isinstance(result, bytes) else result
        finally:
            with lock:
                for run in runs:
                    run.clear()


def serve() -> NoReturn:
    """Be a worker: tasks come on standard input, and results leave by standard output."""
    requests, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A user's Python may print, or ask for input.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    waiting = queue.SimpleQueue[bytes]()

    def listen() -> None:
        """The pipe closes however the parent ends, and then no task is worth finishing."""
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            result = pickle.loads(waiting.get())()
        except Exception as error:
            result = error
        sys.stdout.flush()
        pickle.dump(_pickled(result), results)
        results.flush()


def _unpickled(content: bytes) -> Any:
    """A class that only the worker can import fails its own task, and no other."""
    try:
        return pickle.loads(content)
    except Exception as error:
        return error


def _pickled(result: Any) -> bytes:
    """Not every exception survives pickling, such as one whose class is in a user's file."""
    try:
        pickle.loads(content := pickle.dumps(result))
    except Exception:
        return pickle.dumps(RuntimeError(f"{type(result).__name__}: {result}"))
    return content
