"""`list`: what there is."""

import argparse
import collections
import json
from collections.abc import Iterator
from pathlib import Path

from langevin_bench.cli.terminal import print_section
from langevin_bench.config.compose import available, read_alone
from langevin_bench.config.layout import GROUPS
from langevin_bench.core.errors import InputError, suggestion

CATALOGUE = Path(__file__).with_name("quantities.json")
"""What a claim can be about, and the names that its formulas may use. scripts/catalogue.py writes it."""


def main(arguments: argparse.Namespace) -> None:
    groups = [*GROUPS, "quantity"]
    for word in [*arguments.names, *arguments.settings]:
        if word not in groups:
            raise InputError(f"There is no group '{word}'. {suggestion(word, groups)}")
    for group in arguments.names or groups:
        if group == "quantity":
            _print_quantities()
        else:
            print_section(group, _describe(group, arguments.config_dir))


def _print_quantities() -> None:
    """One line each, under a heading that says what they share."""
    (_, *quantities), (_, *variables) = json.loads(CATALOGUE.read_bytes()).values()
    groups = collections.defaultdict(list)
    for name, text, axes, settings in quantities:
        groups[f"quantity, with axes dim {axes}" + f"; settings {settings}" * bool(settings)].append(
            (name, text)
        )
    for names, text, users in variables:
        heading = f"variable, with {users}"
        if users == "any":
            heading += " quantity (a constant with _f, as in L_f, is of the smooth part)"
        first, *others = names.split()
        groups[heading].append((f"{first} {others[0]} ..." if len(others) > 1 else names, text))
    for heading, rows in groups.items():
        print_section(heading, rows)


def _describe(group: str, config_dir: Path | None) -> Iterator[tuple[str, str]]:
    for name, path in available(group, config_dir).items():
        values = read_alone(path)
        text = next((values[key] for key in ("description", "statement", "label") if values.get(key)), "")
        yield name, f"Negative control. {text}" if values.get("control") else text
