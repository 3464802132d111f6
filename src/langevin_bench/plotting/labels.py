"""The text in a study's tables, made fit for Matplotlib and for the room that a figure has."""

import re
from collections import Counter
from collections.abc import Mapping

import pandas as pd

from langevin_bench.io.tables import map_text

_LONGEST_ALGORITHM = 26
_CONTROL = " (control)"
_AT_A_PAUSE = re.compile(r"(?<=[,.]) | (?=and )")
_OUTSIDE_MATHS = r"(?=[^$]*(?:\$[^$]*\$[^$]*)*$)"


def printable(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables with long algorithm labels cut, targets in their usual notation, and no text read as TeX."""
    cut = _cut_algorithms(tables)

    def with_cuts(label: str) -> str:
        """A run's label starts with its algorithm's."""
        return next((short + label[len(long) :] for long, short in cut if label.startswith(long)), label)

    def prepare(table: pd.DataFrame) -> pd.DataFrame:
        table = table.assign(**map_text(table.filter(["algorithm_label", "label"]), with_cuts))
        table = map_text(table, as_text)
        return table.assign(**map_text(table.filter(["target_label", "family_label"]), _in_notation))

    return {part: prepare(table) for part, table in tables.items()}


def _cut_algorithms(tables: Mapping[str, pd.DataFrame]) -> list[tuple[str, str]]:
    """(label, its short form), longest first. Labels that a cut would confuse give way to their names."""
    names = {
        label: name
        for table in tables.values()
        if {"algorithm", "algorithm_label"} <= set(table)
        for name, label in table[["algorithm", "algorithm_label"]].dropna().drop_duplicates().to_numpy()
    }
    short = {}
    for label in sorted(names, key=len, reverse=True):
        if len(label) > _LONGEST_ALGORITHM:
            tail = _CONTROL if label.endswith(_CONTROL) else ""
            short[label] = label[: _LONGEST_ALGORITHM - len(tail) - 1].rstrip() + "…" + tail
    uses = Counter(short.values())
    return [(label, text if uses[text] == 1 else names[label]) for label, text in short.items()]


def as_text(text: str) -> str:
    """Matplotlib reads $...$ as mathematics, and leaves a label that starts with _ out of a legend."""
    return ("\N{ZERO WIDTH SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")


def wrapped(text: str, room: int, breaks: re.Pattern[str] = _AT_A_PAUSE) -> str:
    """In lines of about `room` printed characters. By default it breaks after a comma, and before "and"."""
    lines: list[str] = []
    for piece in re.split(f"(?:{breaks.pattern}){_OUTSIDE_MATHS}", text):
        if lines and printed_length(f"{lines[-1]} {piece}") <= room:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return "\n".join(lines)


def printed_length(text: str) -> int:
    return len(re.sub(r"\\[a-z]+|[${}]", "", text))


def _in_notation(target: str) -> str:
    """In a sans-serif font, l1 reads as I1."""
    return re.sub(r"\bl1\b", "\N{SCRIPT SMALL L}\N{SUBSCRIPT ONE}", target).replace(", dim=", ", $d$ = ")
