"""A Sphinx extension that fills the reference pages from the code.

A line `<!-- generated: NAME -->` in a page is replaced by the Markdown of that entry of `SECTIONS`.
"""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from generated_reference import catalogues, commands, config_keys
from generated_reference.markup import plain

if TYPE_CHECKING:
    from sphinx.application import Sphinx

SECTIONS: dict[str, Callable[[], str]] = {
    **{
        f"{name} keys": functools.partial(config_keys.section, schema)
        for name, schema in config_keys.SCHEMAS.items()
    },
    "image run keys": config_keys.image_run,
    "study keys": config_keys.studies,
    "commands": commands.section,
    **{
        f"{group} configs": functools.partial(catalogues.configs, group)
        for group in ("target", "algorithm", "annealing", "study", "budget", "executor")
    },
    "claims": catalogues.claims,
    "penalties": catalogues.penalties,
    "quantities": catalogues.quantities,
    "variables": catalogues.variables,
    "families": catalogues.families,
    "functions": catalogues.functions,
    "constants": catalogues.constants,
}


def filled(page: str) -> str:
    return re.sub(r"(?m)^<!-- generated: (.+) -->$", lambda line: SECTIONS[line[1]](), page)


def _fill_page(app: "Sphinx", name: str, source: list[str]) -> None:
    if (text := filled(source[0])) != source[0]:
        source[0] = text
        app.env.note_reread()  # Sphinx cannot see that the code has changed.


def _escape_docstring(app: "Sphinx", what: str, name: str, obj: Any, options: Any, lines: list[str]) -> None:
    lines[:] = plain("\n".join(lines)).split("\n")
    if lines and what in ("attribute", "data", "property"):
        # Napoleon takes what precedes a colon in their first line for a type, so a comment goes first.
        lines[:0] = ["..", ""]


def setup(app: "Sphinx") -> None:
    app.connect("source-read", _fill_page)
    # Before Napoleon, whose own markup must not be escaped.
    app.connect("autodoc-process-docstring", _escape_docstring, priority=400)
