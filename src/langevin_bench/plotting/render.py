"""A study's tables become PDF and PNG files."""

import io
import itertools
from collections.abc import Callable, Iterator, Mapping

import pandas as pd
from matplotlib.figure import Figure

from langevin_bench.plotting.labels import printable
from langevin_bench.plotting.style import panels, paper_style

Tables = Mapping[str, pd.DataFrame]
Figures = Iterator[tuple[str, Figure]]
Draw = Callable[[Tables], Figures]

# Without a date or a version in them, equal tables give equal bytes.
_METADATA = {"pdf": {"CreationDate": None, "Creator": None, "Producer": None}, "png": {"Software": None}}


def drawn(draw: Draw, tables: Tables) -> Figures:
    """Each figure with its name. There is none if every cell was skipped."""
    if tables.keys() - {"skipped"}:
        with paper_style():
            yield from draw(printable(tables))


def render(draw: Draw, tables: Tables) -> Iterator[tuple[str, str, bytes]]:
    """(name, file ending, content) for each figure."""
    for name, figure in drawn(draw, tables):
        for ending, metadata in _METADATA.items():
            figure.savefig(content := io.BytesIO(), format=ending, metadata=metadata)
            # The second format reuses the layout of the first. With "none" it would still be drawn twice.
            figure.set_layout_engine(None)
            yield name, ending, content.getvalue()


def every_nth(draw: Draw, first: int, step: int) -> Draw:
    """One of `step` shares of the figures."""
    return lambda tables: itertools.islice(draw(tables), first, None, step)


def warm_up() -> None:
    """Load what Matplotlib loads only for its first figure: both writers, the fonts and the TeX parser."""

    def draw(tables: Tables) -> Figures:
        figure, axes = panels(1, 1, 0.5, 1)
        axes[0, 0].set(xticks=[], yticks=[], title="$0$")
        yield "", figure

    list(render(draw, {"": pd.DataFrame()}))
