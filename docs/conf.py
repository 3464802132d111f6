"""Sphinx's settings for the manual, which `scripts/manual` builds."""

import os
import re
import sys
from pathlib import Path

import numpy.typing
from sphinx.application import Sphinx

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS / "extensions"))

project = html_title = "Langevin Bench"
author = "The Langevin Bench contributors"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",  # Sphinx alone leaves formulas as raw TeX for a reader with no connection.
    "generated_reference",
]
exclude_patterns = ["_build", "benchmarks"]
myst_enable_extensions = ["dollarmath", "deflist"]
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["maths.css"]

smartquotes_action = "D"  # Dashes only: the prime in x' is no quote.
# Before the package is imported, or every signature spells out this union of seven types.
numpy.typing.ArrayLike = type("ArrayLike", (), {"__module__": "numpy.typing"})
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
napoleon_custom_sections = [("Settings", "params_style"), ("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"


def name_files_outside_the_site(app: Sphinx, page: str, source: list[str]) -> None:
    """A link to another file of the repository works on a git host. The site gives its path instead."""

    def replace(link: re.Match[str]) -> str:
        text, file = link[1], Path(os.path.normpath((DOCS / page).parent / link[2]))
        if file.is_relative_to(DOCS):
            return link[0]
        path = file.relative_to(DOCS.parent).as_posix()
        return text if path in text else f"{text} (`{path}`)"

    source[0] = re.sub(r"(?<!!)\[([^][]+)\]\((\.\./[^)#\s]+)[^)]*\)", replace, source[0])


def setup(app: Sphinx) -> None:
    app.connect("source-read", name_files_outside_the_site)
