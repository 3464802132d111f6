"""`list`: what there is."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from langevin_bench.cli.terminal import print_table
from langevin_bench.config.compose import CONF_DIR, available, read_alone
from langevin_bench.errors import InputError, suggestion


def main(arguments: argparse.Namespace) -> None:
    groups = sorted(folder.name for folder in CONF_DIR.iterdir() if folder.is_dir())
    for word in [*arguments.names, *arguments.settings]:
        if word not in groups:
            raise InputError(f"There is no group '{word}'. {suggestion(word, groups)}")
    for group in arguments.names or groups:
        print_table(group, ["name", "description"], _describe(group, arguments.config_dir))


def _describe(group: str, config_dir: Path | None) -> Iterator[tuple[str, str]]:
    for name, path in available(group, config_dir).items():
        values = read_alone(path)
        text = next((values[key] for key in ("description", "statement", "label") if values.get(key)), "")
        yield name, f"Negative control. {text}" if values.get("control") else text
