"""How a command ends: its exit status, and errors without a traceback.

- 0: done, whatever the diagnosis of `run`, `score` or `anneal`.
- 1: a verdict differs from its claim's `expect`, or a `check` failed.
- 2: bad input. The message names the cause, and earlier results are untouched.
- 3: a failure while working, such as a full disk.
- 130: interrupted. Ctrl-C does not wait for the cells in flight.
"""

import sys
from collections.abc import Callable

from langevin_bench.cli.interrupts import INTERRUPTED
from langevin_bench.core.errors import CellsFailedError, InputError

UNEXPECTED_VERDICT, BAD_INPUT, FAILED = 1, 2, 3
FAILED_CHECK = UNEXPECTED_VERDICT


def exit_status(command: Callable[[], int | None]) -> int:
    """Run the command. An error that a user can mend is printed with no traceback."""
    try:
        return command() or 0
    except InputError as error:
        return _report(f"error: {error}", BAD_INPUT)
    except CellsFailedError as error:
        bad_input = all(isinstance(cause, InputError) for _, cause in error.failures)
        return _report(f"error: {error}", BAD_INPUT if bad_input else FAILED)
    except OSError as error:
        return _report(f"error: {error}", FAILED)
    except KeyboardInterrupt:
        return _report("Interrupted.", INTERRUPTED)


def _report(message: str, status: int) -> int:
    print(message, file=sys.stderr)
    return status
