"""Short tables on the terminal."""

import math
import numbers
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_UNLIMITED_WIDTH = 10_000
_NAME_WIDTH, _HEADING_WIDTH = 22, 110


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Users' text is printed as it is, and a pipe gets whole lines with no control codes."""
    table = Table(
        title=Text(title), title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, show_edge=False
    )
    for name in header:
        table.add_column(Text(str(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    _console().print(table, "")


def print_section(heading: str, rows: Iterable[tuple[str, str]]) -> None:
    """Names and their descriptions, under a heading."""
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(min_width=_NAME_WIDTH, no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    _console().print(Text(textwrap.fill(heading, _HEADING_WIDTH), "bold"), table, "")


def _console() -> Console:
    console = Console()
    return console if console.is_terminal else Console(width=_UNLIMITED_WIDTH)


def _cell(value: Any) -> str:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return "-" if math.isnan(value) else f"{float(value):.4g}"
    return "-" if value is None else str(value)
