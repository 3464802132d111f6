"""A study's tables become PDF and PNG files."""

import importlib
import io
from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.figure import Figure

from langevin_bench.figures.labels import printable
from langevin_bench.figures.style import paper_style

Tables = Mapping[str, pd.DataFrame]
Figures = Iterator[tuple[str, Figure]]

# Without a date or a version in them, equal tables give equal bytes.
_METADATA = {"pdf": {"CreationDate": None, "Creator": None, "Producer": None}, "png": {"Software": None}}


def render(kind: str, tables: Tables) -> Iterator[tuple[str, str, bytes]]:
    """(name, file ending, content) for each figure of this kind. There is none if every cell was skipped."""
    if not tables.keys() - {"skipped"}:
        return
    draw = importlib.import_module(f"{__package__}.{kind}").draw
    with paper_style():
        for name, figure in draw(printable(tables)):
            for ending, metadata in _METADATA.items():
                figure.savefig(content := io.BytesIO(), format=ending, metadata=metadata)
                figure.set_layout_engine("none")  # The second format reuses the layout of the first.
                yield name, ending, content.getvalue()
