"""Plain text from docstrings and configs, as markup."""

import re
import textwrap
from collections.abc import Iterable, Sequence

_CODE_OR_MARKUP = re.compile(r"(`[^`]*`)|([*|<$]|_(?!\w)|(?<!\w)_)")


def plain(text: str) -> str:
    """Backticks mark code, and all else is text, in Markdown and in reST. Formulas such as |x| need this."""
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[2]}", text)


def codes(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def definition(term: str, text: str) -> str:
    return f"{term}\n: {textwrap.indent(text, '  ').lstrip()}\n\n"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(' '.join(cell.split()) for cell in line)} |\n" for line in lines)
