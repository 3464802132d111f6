"""Which columns of another tool's draws hold a target's named variables."""

import itertools
import math
import re
from collections.abc import Sequence

from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.targets.variables import Variables, entry_names

Entries = dict[tuple[str, ...], str]
"""The column of each index of one variable."""

# In order of preference: b[1,2] or b[1][2]; Stan's b.1.2; R's b.1.2.; and a data frame's b__0_1 or b_1.
_INDEX_FORMS = (r"\s*\[(.+)\]", r"\.(\d+(?:\.+\d+)*)\.?", r"_*(\d+(?:_\d+)*)")


class MissingVariableError(InputError):
    """A file lacks a whole variable. It has those in `held`, among them deterministic sites."""

    def __init__(self, cause: str, held: Sequence[str]) -> None:
        super().__init__(cause, held)  # So that a worker process can send it back.
        self.cause, self.held = cause, held

    def __str__(self) -> str:
        remedy = "for other names, list the columns in the target's order with columns=[a,b]"
        return f"{self.cause} Draws are matched by name; {remedy}."


def match_variables(names: Sequence[str], variables: Variables, source: str) -> tuple[list[str], list[str]]:
    """The column of each coordinate, and notes. Indices may count from 0 or from 1, or be labels."""
    own, wanted = dict(variables.layout), set(variables.coordinates)
    known = dict(variables.layout + variables.derived)
    others = [column for column in names if column not in known]
    columns: list[str] = []
    notes: list[str] = []
    for name, shape in own.items():
        entries = _entries(name, others)
        if name in names and math.prod(shape) == 1:
            columns.append(name)
        elif entries and shape:
            found, note = _in_order(name, shape, entries, source)
            notes += note
            for entry, column in zip(entry_names(((name, shape),)), found, strict=True):
                if entry in wanted and column is None:
                    raise InputError(f"{source} has no column for {entry}, counting from 0.")
                columns += [column] if column and entry in wanted else []
        else:
            stems = list(dict.fromkeys(re.split(r"\[|\.\d", column)[0] for column in names))
            hint = suggestion(name, {*stems} - known.keys(), f"It has {', '.join(stems):.200}.")
            raise MissingVariableError(
                f"{source} has no draws of the variable '{name}', of shape {shape}. {hint}",
                [held for held in known if held in names or _entries(held, others)],
            )
    return columns, notes


def _entries(name: str, columns: Sequence[str]) -> Entries:
    for form in _INDEX_FORMS:
        pattern = re.compile(re.escape(name) + form)
        separator = r"\s*(?:,|\]\[)\s*" if "]" in form else r"[._]+"
        if found := [parts for parts in map(pattern.fullmatch, columns) if parts]:
            return {tuple(re.split(separator, parts[1].strip())): parts[0] for parts in found}
    return {}


def _in_order(
    name: str, shape: tuple[int, ...], entries: Entries, source: str
) -> tuple[list[str | None], list[str]]:
    """The columns in NumPy's order, with None for any that is missing, and a note on any labels."""
    if len(shape) == 1:  # A label may hold a comma.
        entries = {(",".join(index),): column for index, column in entries.items()}
    axes = [list(dict.fromkeys(labels)) for labels in zip(*entries, strict=False)]
    if set(map(len, entries)) == {len(shape)}:
        for first in (0, 1):
            counted = [[str(first + place) for place in range(size)] for size in shape]
            pairs = zip(axes, counted, strict=True)
            if all(full[-1] in labels and {*labels} <= {*full} for labels, full in pairs):
                return _looked_up(entries, counted), []
        if tuple(map(len, axes)) == shape:
            found = _looked_up(entries, list(map(_sorted_if_indices, axes)))
            return found, [
                f"In {source}, {found[0]} to {found[-1]} were taken as {name}'s entries, in order."
            ]
    head, tail = (list(entries.values())[end] for end in (0, -1))
    raise InputError(
        f"{source} has {len(entries)} entries of '{name}' ({head} to {tail}), but its shape is {shape}."
    )


def _sorted_if_indices(labels: list[str]) -> list[str]:
    """Other numbers, such as years or the codes of towns, are labels and keep their order."""
    counts = ([str(first + place) for place in range(len(labels))] for first in (0, 1))
    return next((count for count in counts if {*count} == {*labels}), labels)


def _looked_up(entries: Entries, axes: list[list[str]]) -> list[str | None]:
    return [entries.get(index) for index in itertools.product(*axes)]
