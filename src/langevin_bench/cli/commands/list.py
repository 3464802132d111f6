"""`list`: what there is."""

import argparse
import collections
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from langevin_bench.cli.terminal import print_table
from langevin_bench.config.claim_names import AXES, CONSTANTS
from langevin_bench.config.compose import available, read_alone
from langevin_bench.config.layout import GROUPS
from langevin_bench.errors import InputError, suggestion


def main(arguments: argparse.Namespace) -> None:
    groups = [*GROUPS, "quantity"]
    for word in [*arguments.names, *arguments.settings]:
        if word not in groups:
            raise InputError(f"There is no group '{word}'. {suggestion(word, groups)}")
    for group in arguments.names or groups:
        if group == "quantity":
            _print_quantities()
        else:
            print_table(group, ["name", "description"], _describe(group, arguments.config_dir))


def _print_quantities() -> None:
    """What a claim can be about, and the names that its formulas may use."""
    from langevin_bench.experiments.quantities import quantities

    entries = quantities().values()
    rows = [(q.name, q.description, " ".join(q.axes), " ".join(q.settings)) for q in entries]
    print_table("quantity", ["name", "description", "grid axes besides dim", "settings"], rows)
    names: dict[str, dict[str, None]] = collections.defaultdict(dict)
    users: dict[str, dict[str, None]] = collections.defaultdict(dict)
    for entry in entries:
        for name, text in entry.variables.items():
            text = "Another quantity, at the same point" if name in quantities() else text
            names[text][name] = users[text][entry.name] = None
    variables = [(name, text, "any") for name, text in (AXES | CONSTANTS).items()]
    variables += [(_lines(names[text]), text, _lines(users[text])) for text in names]
    title = "variable (a constant with _f, as in L_f, is of the smooth part)"
    print_table(title, ["name", "description", "with quantity"], variables)


def _lines(words: Iterable[str]) -> str:
    return textwrap.fill(", ".join(words), 44)


def _describe(group: str, config_dir: Path | None) -> Iterator[tuple[str, str]]:
    for name, path in available(group, config_dir).items():
        values = read_alone(path)
        text = next((values[key] for key in ("description", "statement", "label") if values.get(key)), "")
        yield name, f"Negative control. {text}" if values.get("control") else text
