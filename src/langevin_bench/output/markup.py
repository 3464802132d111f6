"""Escaping, so that a user's text stays text in Markdown and LaTeX."""

import re

from pylatexenc.latexencode import UnicodeToLatexEncoder

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LATEX_TEXT = UnicodeToLatexEncoder(
    replacement_latex_protection="braces-all", unknown_char_policy="unihex", unknown_char_warning=False
)


def markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def latex_text(text: str) -> str:
    return _LATEX_TEXT.unicode_to_latex(" ".join(text.split()))
