"""A table as people save it: any common separator, decimal commas, blank rows, a title above the header.

These are read as the clean file would be:

- commas, semicolons, tabs, bars or spaces between cells, and any line ending;
- UTF-8, UTF-16 with its byte-order mark, and Windows-1252;
- decimal commas, thousands separators and the Unicode minus;
- blank rows, a title, comment lines and a footnote;
- a header written as a comment, as by `numpy.savetxt`, if it has a name for each column;
- row names from pandas or R, which are left out with a note.

These are refused, with the row and column:

- a missing value, or text, units or symbols among the numbers;
- a number such as `1,234`, when nothing else in the table shows the decimal mark;
- a constant column, unless it is in `ignore`;
- two comments that could each be the header;
- any other unnamed column, a repeated name, or a last row of totals.

Names of columns are text, so `2020` and `007` work. On the command line, quote one that holds a comma, as in
`"target.response='mass, kg'"`.
"""

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.io.table_numbers import CellError, is_missing, is_number, read_numbers

# In order of preference: a comma may be a decimal mark, and a space part of a name.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_COMMENT = re.compile(r"#(\s.*)?")
_SETTING = re.compile(r"=|:(\s|$)")
_NO_NAME = re.compile(r"[-+]?inf(inity)?|#[A-Z/0]+[!?]", re.IGNORECASE)
# What pandas and R call a column of row names, once it has been read as data and saved again.
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.1)?")
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d+(,\d+([eE][-+]?\d+)?)?\s*")
_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|mean|average):?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """The cells of each column, as text. `lines` are the rows' numbers in the file.

    Without a header the columns are known by their places, from 1. `notes` say what was left out.
    """

    path: Path
    cells: dict[str, list[str]]
    lines: list[int]
    separator: str
    has_header: bool
    notes: tuple[str, ...]
    comments: dict[int, str]
    """By their lines in the file, without the #."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells)

    def find(self, name: str) -> str:
        """The column called `name`, or else the only one that differs from it in letter case alone."""
        self.require_header(name)
        name = _tidy(name)
        alike = [column for column in self.cells if column.casefold() == name.casefold()]
        if name in alike or len(alike) == 1:
            return name if name in alike else alike[0]
        raise InputError(f"{self.path.name} has no column '{name}'. {suggestion(name, self.cells)}")

    def require_header(self, name: str) -> None:
        if not self.has_header:
            raise InputError(
                f"{self.path.name} has no header, and so no column '{name}'. Add a first row that names "
                f"each of its {len(self.cells)} columns."
            )

    def rows(self, kept: Sequence[bool], note: str) -> "Table":
        """Only these rows. The `note` is added if any is left out, with their count for its {}."""
        if all(kept):
            return self
        if not any(kept):
            raise InputError(f"{note.replace('{}', 'all')} No other is left.")
        return replace(
            self,
            cells={name: list(itertools.compress(cells, kept)) for name, cells in self.cells.items()},
            lines=list(itertools.compress(self.lines, kept)),
            notes=(*self.notes, note.replace("{}", f"{len(kept) - sum(kept):,}")),
        )

    def numbers(self, columns: Sequence[str] | None = None, remedy: str = "") -> np.ndarray:
        """Finite floats of shape (rows, columns); all columns by default. `remedy` is shown for text."""
        return np.column_stack([self._column(name, remedy) for name in columns or self.columns])

    def labels(self, column: str) -> list[float] | list[str]:
        """A column of classes: numbers if all of them are, else text."""
        cells = self.cells[column]
        if missing := [row for row, cell in enumerate(cells) if is_missing(cell)]:
            raise self._fault(column, CellError.missing(missing[0], cells))
        if all(map(is_number, cells)):
            return list(map(float, self._column(column, "")))
        return [_tidy(cell) for cell in cells]

    def _column(self, name: str, remedy: str) -> np.ndarray:
        cells = self.cells[name]
        if not any(map(is_number, cells)):
            content = next((f"holds text, such as {cell!r}" for cell in cells if cell), "is empty")
            raise InputError(
                f"{self.path.name}, row {self.lines[0]} on, column '{name}': it {content}. {remedy}"
            )
        try:
            return read_numbers(cells, self.cells.values(), self.separator)
        except CellError as error:
            raise self._fault(name, error) from None

    def _fault(self, column: str, error: CellError) -> InputError:
        return InputError(f"{self.path.name}, row {self.lines[error.row]}, column '{column}': {error.cause}")


def read_table(path: Path | str) -> Table:
    """Read delimited text in UTF-8, UTF-16 or Windows-1252. Lines that start with `# ` are comments."""
    path = Path(path)
    try:
        lines = dict(enumerate(_text(path).split("\n"), 1))
        comments = {number: line[1:].strip() for number, line in lines.items() if _COMMENT.fullmatch(line)}
        separator, rows = _split("\n".join("" if number in comments else lines[number] for number in lines))
    except (OSError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    header, body = _find_header(rows)
    notes = []
    while (
        len(body) > 1 and len(body[-1].cells) == 1 < len(body[0].cells) and not is_number(body[-1].cells[0])
    ):
        notes.append(f"Row {body.pop().line} of {path.name} was read as a footnote.")
    if not body:
        raise InputError(f"{path.name} has no rows of numbers.")
    summary = next(filter(_SUMMARY.fullmatch, body[-1].cells), None)
    if summary and not any(summary in row.cells for row in body[:-1]):
        raise InputError(f"{path.name}, row {body[-1].line}: '{summary}' marks a summary. Remove the row.")
    if header is None and (header := _commented_header(path, comments, body)):
        notes.append(f"The comment in row {header.line} of {path.name} was read as its header.")
        del comments[header.line]
    elif (above := header or _row_above(rows, body)) and _lacks_name_of_row_names(above, body, lines):
        header = _Row(above.line, ["", *above.cells])
    if comments:
        notes.append(f"Lines of {path.name} that start with '# ' were read as comments: {len(comments)}.")
    cells = _columns(path, header, body, notes)
    return Table(path, cells, [row.line for row in body], separator, bool(header), tuple(notes), comments)


def _text(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path.name} is not a text table. Save it as CSV in UTF-8.")
    return re.sub("\r+\n?", "\n", text).rstrip("\x1a")


def _split(text: str) -> tuple[str, list[_Row]]:
    """The first separator that splits most lines, and the rows that are not blank."""
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) > 1 and "," not in lines[0] and all(map(_DECIMAL_COMMA.fullmatch, lines[1:])):
        return ";", _rows(text, ";")
    sample = "\n".join(lines[:500])
    for separator in _SEPARATORS:
        rows = _rows(sample, separator)
        split = sum(len(row.cells) > 1 and any(map(is_number, row.cells)) for row in rows)
        unsplit = sum(len(row.cells) == 1 and any(map(str.isdigit, row.cells[0])) for row in rows)
        if split > unsplit:
            return separator, _rows(text, separator)
    return ",", _rows(text, ",")


def _rows(text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(_Row(reader.line_num, cells))
    return rows


def _find_header(rows: list[_Row]) -> tuple[_Row | None, list[_Row]]:
    """The header is the fullest row of text above the first full row with a number. Above it is a title."""
    numeric = [row for row in rows[:500] if any(map(is_number, row.cells))]
    if not numeric:
        return None, []
    width = max(Counter(map(_filled, numeric)).items(), key=lambda pair: pair[::-1])[0]
    first = rows.index(next(row for row in numeric if _filled(row) >= width))
    titles = [
        index for index in range(first) if _filled(rows[index]) >= width / 2 and _has_words(rows[index])
    ]
    if titles:
        best = max(titles, key=lambda i: (_filled(rows[i]), rows[i + 1].line == rows[i].line + 1))
        if _filled(rows[best]) > 1 or width == 1 or not rows[best].cells[0]:
            return rows[best], rows[best + 1 :]
    above = rows[first - 1]
    if first and not above.cells[0] and not _has_words(above) and _names_numbers(above, rows[first]):
        return above, rows[first:]
    if first + 1 < len(rows) and _names_numbers(rows[first], rows[first + 1]):
        return rows[first], rows[first + 1 :]
    return None, [row for index, row in enumerate(rows) if index >= first or not _has_words(row)]


def _commented_header(path: Path, comments: Mapping[int, str], body: list[_Row]) -> _Row | None:
    """The comment above the rows that has a name for each column, as numpy.savetxt writes a header."""
    width = max(len(row.cells) for row in body)
    above = {
        line: text for line, text in comments.items() if line < body[0].line and not _SETTING.search(text)
    }
    # A sentence splits at its spaces too, so those come last.
    for separators in (_SEPARATORS[:-1], " "):
        found = {
            line: row.cells
            for line, text in above.items()
            for mark in separators
            for row in _rows(text, mark)
            if len(row.cells) == width and _are_names(row.cells, mark)
        }
        if len(found) > 1 and width > 1:
            raise InputError(
                f"{path.name}: the comments in rows {' and '.join(map(str, found))} could each be the "
                "header. Remove the # from the one that is."
            )
        if found:
            return _Row(*max(found.items()))
    return None


def _are_names(cells: Sequence[str], separator: str) -> bool:
    """`y,2019` are names, but `chain 1` is a title."""
    worded = [not is_number(cell) and bool(re.search(r"\w", cell)) for cell in cells]
    return all(worded) if separator == " " else any(worded)


def _row_above(rows: list[_Row], body: list[_Row]) -> _Row | None:
    return next((row for row in rows[:500] if row.line == body[0].line - 1), None)


def _lacks_name_of_row_names(header: _Row, body: list[_Row], lines: Mapping[int, str]) -> bool:
    """Whether each row starts with a name that the header has no cell for, as R's write.table saves it."""
    names = [row.cells[0] for row in body]
    if not header.cells[0] or len(set(names)) < len(names):
        return False
    if Counter(len(row.cells) for row in body).most_common(1)[0][0] != len(header.cells) + 1:
        return False
    # Otherwise a name is missing elsewhere, or decimal commas have split a column.
    return (
        all(lines[row.line].startswith('"') for row in body)
        or not any(map(is_number, names))
        or (all(map(str.isdecimal, names)) and sorted(names, key=int) == names)
    )


def _filled(row: _Row) -> int:
    return sum(map(bool, row.cells))


def _has_words(row: _Row) -> bool:
    return not all(is_number(cell) or is_missing(cell) or _NO_NAME.fullmatch(cell) for cell in row.cells)


def _names_numbers(row: _Row, below: _Row) -> bool:
    """Whether a row with numbers is a header all the same: `y, 2019, 2020`, or pandas' `0, 1, 2`."""
    names = [cell for cell in row.cells if cell]
    if names == [str(position) for position in range(len(names))]:
        return not all(cell.lstrip("-").isdigit() for cell in below.cells)
    return any(_has_words(_Row(0, [cell])) and is_number(below.cell(i)) for i, cell in enumerate(row.cells))


def _columns(path: Path, header: _Row | None, body: list[_Row], notes: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for position in range(max(len(row.cells) for row in [*body, header or body[0]])):
        cells = [row.cell(position) for row in body]
        name = _tidy(header.cell(position)) if header else str(len(columns) + 1)
        if not any(cells) and not (header and name):
            continue
        if _UNNAMED.fullmatch(name) and not columns and (name or _are_row_names(cells)):
            notes.append(f"The unnamed first column of {path.name} names the rows, and was left out.")
        elif not name:
            row = next(row for row in body if row.cell(position))
            raise InputError(
                f"{path.name}, row {row.line}, column {position + 1}: {row.cell(position)!r} has no name "
                "above it. Name the column, or look for a stray separator in the row."
            )
        elif header and name in columns:
            raise InputError(f"{path.name}, row {header.line}: two columns are named '{name}'. Rename one.")
        else:
            columns[name] = cells
    return columns


def _are_row_names(cells: Sequence[str]) -> bool:
    """Labels or whole numbers. Fractions are more likely data that has lost its name."""
    return not all(map(is_number, cells)) or all(cell.lstrip("-").isdecimal() for cell in cells)


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
