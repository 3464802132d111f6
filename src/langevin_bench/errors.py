"""The errors that users are meant to read."""

import difflib
from collections.abc import Iterable, Mapping


class InputError(ValueError):
    """Bad input. The message names the cause; the command line prints it and exits with status 2."""


class UnsupportedError(InputError):
    """Valid parts that do not go together, such as a subgradient step on a constraint. Studies skip these."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or all of them if none is near."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(name, choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."


class CellsFailedError(RuntimeError):
    """Some cells of a study failed. The others are done and stored."""

    def __init__(self, failures: Mapping[str, BaseException]) -> None:
        self.failures = failures
        lines = [f"  {cell}: {type(error).__name__}: {error}" for cell, error in failures.items()]
        super().__init__("\n".join([f"{len(failures)} cells failed; the others are stored.", *lines]))
