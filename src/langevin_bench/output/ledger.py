"""The ledger of claims as Markdown and LaTeX. A user's text stays text in both."""

import math
from typing import Any

import pandas as pd

from langevin_bench.output.markup import latex_text, markdown_text


def to_markdown(claims: pd.DataFrame) -> bytes:
    lines = ["# Ledger of claims"]
    for topic, rows in claims.groupby("topic", sort=False):
        lines += ["", f"## {markdown_text(topic)}", ""]
        lines += [
            "| Claim | Statement | Tested as | Source | Verdict | Slack | At k = inf | Evidence |",
            "|---" * 8 + "|",
        ]
        for row in rows.itertuples():
            cells = (
                row.claim,
                row.statement,
                row.assertion,
                row.source,
                row.verdict,
                *_slacks(row),
                row.report,
            )
            lines.append(f"| {' | '.join(map(markdown_text, cells))} |")
    return "\n".join([*lines, ""]).encode()


def to_latex(claims: pd.DataFrame) -> bytes:
    """A table to \\input into a paper."""
    ragged = r">{\raggedright\arraybackslash}p"
    lines = [
        r"% Needs \usepackage{array,longtable} and \usepackage[T1]{fontenc}.",
        rf"\begin{{longtable}}{{@{{}}{ragged}{{0.31\linewidth}}{ragged}{{0.21\linewidth}}lrr@{{}}}}",
        r"\hline Statement & Source & Verdict & Slack & $k = \infty$ \\ \hline \endhead",
        r"\hline \endfoot",
    ]
    for topic, rows in claims.groupby("topic", sort=False):
        lines.append(rf"\multicolumn{{5}}{{@{{}}l}}{{\textbf{{{latex_text(topic)}}}}} \\*")
        for row in rows.itertuples():
            cells = (row.statement, row.source, row.verdict.replace("_", " "), *_slacks(row))
            # The braces keep a leading [ or * from being read as an option of the row above.
            lines.append("{}" + " & ".join(map(latex_text, cells)) + r" \\[2pt]")
    return "\n".join([*lines, r"\end{longtable}", ""]).encode()


def _slacks(row: Any) -> list[str]:
    """With enough digits to show on which side of 1 each lies."""
    slacks = (row.slack, row.stationary_slack)
    return [
        "" if math.isnan(slack) else f"{slack:.{5 if abs(slack - 1) < 0.005 else 3}g}" for slack in slacks
    ]
