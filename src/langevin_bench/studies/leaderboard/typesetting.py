"""The leaderboard with a row for each entry, for the terminal, Markdown and LaTeX."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from langevin_bench.io.markup import TABLE_STYLE, latex_file, latex_text, markdown_text
from langevin_bench.studies.leaderboard.ranking import WORST_COUNTED

CAPTION = (
    "Rank, and in brackets the oracle calls until the worst standardised squared error stays under 0.01, "
    "tuning included. For several targets they are a geometric mean. A ~ marks calls that are projected "
    "from the final error, since the budget ran out first on some target. A > marks a mean in which "
    f"a failure counts as {WORST_COUNTED} budgets. A rank is 1 plus the number of "
    "entries whose 95% intervals lie wholly below. Hindsight is the best setting that was found with the "
    "reference, and pays for no tuning."
)


def thousands(calls: float) -> str:
    """Such as 950, 4.2k or 130k."""
    for unit, size in (("M", 1e6), ("k", 1e3), ("", 1)):
        if (rounded := float(f"{calls:.2g}")) >= size:
            return f"{rounded / size:g}{unit}"
    return f"{calls:.2g}"


def by_group(board: pd.DataFrame, groups: pd.DataFrame | None) -> pd.DataFrame:
    """Cells of the form `rank (calls)`: overall, and in each group, or without groups on each target."""
    overall = board[board.overall].set_index("algorithm")
    parts = (
        _targets(board)
        if groups is None
        else ((n.capitalize(), r) for n, r in groups.groupby("group", sort=False))
    )
    table = _wide(board, [("Overall", overall.reset_index()), *parts])
    hindsight = [_hindsight(row) for row in overall.itertuples()]
    ess = ["" if pd.isna(rate) else f"{rate:.2g}" for rate in overall.ess_per_call]
    return table.assign(**{"Hindsight": hindsight, "ESS per call": ess})


def _targets(board: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for _, rows in board[~board.overall].groupby("target", sort=False):
        yield rows.target_label.iloc[0], rows


def _wide(board: pd.DataFrame, parts: Any) -> pd.DataFrame:
    columns = [board[board.overall].set_index("algorithm").algorithm_label.rename("Rank (calls)")]
    columns += [
        pd.Series(list(map(_cell, rows.itertuples())), rows.algorithm, name=name) for name, rows in parts
    ]
    return pd.concat(columns, axis=1).reset_index(drop=True)


def caveat(row: Any) -> str:
    """The mark before a ranked row's calls or factor, unless they were measured."""
    return ">" if row.capped else "~" * math.isinf(row.calls_to_low_error)


def _hindsight(row: Any) -> str:
    if row.status != "ranked":
        return ""
    return caveat(row) * math.isinf(row.hindsight_calls) + thousands(row.hindsight_projected_calls)


def _cell(row: Any) -> str:
    if row.status != "ranked":
        return row.status
    if math.isinf(row.calls_to_low_error) and getattr(row, "overall", True) is False:
        lost = "diverged" if row.diverged_share >= 0.5 else "no draws"
        return f"{row.rank} ({lost if math.isinf(row.error) else f'error {row.error:.2g}'})"
    return f"{row.rank} ({caveat(row)}{thousands(row.projected_calls)})"


def to_markdown(board: pd.DataFrame, groups: pd.DataFrame | None) -> bytes:
    def typeset(table: pd.DataFrame) -> list[str]:
        header, *rows = (
            f"| {' | '.join(map(markdown_text, cells))} |" for cells in [table.columns, *table.values]
        )
        return ["", header, "|---" * table.shape[1] + "|", *rows]

    lines = ["# Leaderboard", "", markdown_text(CAPTION), *typeset(by_group(board, groups))]
    for name, rows in (
        () if groups is None else board[~board.overall].fillna({"group": ""}).groupby("group", sort=False)
    ):
        lines += [
            "",
            f"## {markdown_text(name.capitalize() or 'Other')} targets",
            *typeset(_wide(board, _targets(rows))),
        ]
    return "\n".join([*lines, ""]).encode()


def to_latex(board: pd.DataFrame, groups: pd.DataFrame | None) -> bytes:
    table = by_group(board, groups)
    # The braces keep a leading [ or * from being read as an option of the row above.
    header, *rows = (
        "{}" + " & ".join(map(latex_text, cells)) + r" \\" for cells in [table.columns, *table.values]
    )
    ragged, count = r">{\raggedright\arraybackslash}p", table.shape[1] - 1
    widths = rf"{ragged}{{0.22\linewidth}}" + rf"@{{\ }}{ragged}{{{0.72 / count:.3f}\linewidth}}" * count
    lines = [
        f"% {CAPTION}",
        rf"\noindent{{{TABLE_STYLE}\begin{{tabular}}{{@{{}}{widths}@{{}}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}}",
    ]
    return latex_file(lines)
