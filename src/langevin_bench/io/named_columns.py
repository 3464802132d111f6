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


def match_variables(names: Sequence[str], variables: Variables, source: str) -> tuple[list[str], list[str]]:
    """The column of each coordinate, and notes. Indices may count from 0 or from 1, or be labels."""
    own, wanted = dict(variables.layout), set(variables.coordinates)
    columns: list[str] = []
    notes: list[str] = []
    for name, shape in own.items():
        entries = _entries(name, [column for column in names if column not in own])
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
            hint = suggestion(name, {*stems} - own.keys(), f"It has {', '.join(stems):.200}.")
            raise InputError(
                f"{source} has no draws of the variable '{name}', of shape {shape}. {hint} Draws are matched "
                "by name; for other names, list the columns in the target's order with columns=[a,b]."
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
    numbered = [all(label.isdecimal() for label in labels) for labels in axes]
    axes = [
        sorted(labels, key=int) if is_numbered else labels
        for labels, is_numbered in zip(axes, numbered, strict=True)
    ]
    if set(map(len, entries)) == {len(shape)}:
        for first in (0, 1):
            counted = [[str(first + place) for place in range(size)] for size in shape]
            if all(
                labels[-1] == full[-1] and {*labels} <= {*full}
                for labels, full in zip(axes, counted, strict=True)
            ):
                return _looked_up(entries, counted), []
        if tuple(map(len, axes)) == shape:
            found = _looked_up(entries, axes)
            return found, [
                f"In {source}, {found[0]} to {found[-1]} were taken as {name}'s entries, in order."
            ]
    head, tail = (list(entries.values())[end] for end in (0, -1))
    raise InputError(
        f"{source} has {len(entries)} entries of '{name}' ({head} to {tail}), but its shape is {shape}."
    )


def _looked_up(entries: Entries, axes: list[list[str]]) -> list[str | None]:
    return [entries.get(index) for index in itertools.product(*axes)]
