"""A user's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Table:
    path: Path
    cells: pd.DataFrame

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells.columns)

    def find(self, name: str) -> str:
        return name

    def numbers(self, columns: Sequence[str] | None = None, remedy: str = "") -> np.ndarray:
        return self.cells[list(columns or self.columns)].to_numpy(float)

    def labels(self, column: str) -> list:
        return list(self.cells[column])


def read_table(path: Path | str) -> Table:
    return Table(Path(path), pd.read_csv(path))
