"""A benchmark's rows as a Markdown table in docs/benchmarks/, which the manual includes."""

import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from langevin_bench.io.files import write_atomically

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "benchmarks"

Cells = dict[str, str]
"""A row's cells, by heading."""


def write_table(
    name: str | None,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    packages: Sequence[str],
    summary: Callable[[list[Cells]], str] | None = None,
    device: str = "",
) -> None:
    """Print each row as soon as it is known, and then write all to docs/benchmarks/<name>.md.

    The file has the `summary` of the rows above them, and the hardware and the versions of `packages` below.
    A run of only some rows has no `name`, so that it leaves the file alone.
    """
    print(table := _line(header) + "|---" * len(header) + "|\n", end="", flush=True)
    cells = []
    for row in rows:
        cells.append(dict(zip(header, map(str, row), strict=True)))
        print(line := _line(row), end="", flush=True)
        table += line
    above = f"{summary(cells)}\n\n" if summary and name else ""
    versions = "".join(f", {package} {version(package)}" for package in packages)
    hardware = f"{device}{' beside ' * bool(device)}{_processor()}, {os.cpu_count()} cores"
    below = f"{hardware}; Python {platform.python_version()}{versions}.\n"
    print(f"\n{above}{below}", flush=True)
    if name:
        write_atomically(FOLDER / f"{name}.md", f"{above}{table}\n{below}".encode())


def gain(cell: str) -> float:
    """The number in a cell such as `4.2x`."""
    return float(cell.removesuffix("x"))


def _line(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |\n"


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.machine()
