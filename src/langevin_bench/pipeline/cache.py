"""Finished cells on disk, addressed by their content.

They lie in `outputs/.work/cells/` for the pipeline, in `.langevin-bench/cells/` under `--out` for a command,
and in `langevin-bench/cells` in the user's cache folder for calls from Python. Each is gzipped JSON with a
checksum, and a header with the format version, the resolved configs, the package versions and the backend. A
damaged cell is computed again. A folder from an earlier version stays usable, and its cells are computed anew
because their code has changed. A sampling run of over 2e9 coordinate steps is stored seed by seed.
"""

import gzip
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from langevin_bench.io.files import write_atomically
from langevin_bench.pipeline.cell import Cell, Tables


@dataclass(frozen=True)
class CellCache:
    folder: Path

    def load(self, cell: Cell) -> Tables | None:
        """The cell's tables, or None if they are missing or fail their checksum."""
        try:
            header, tables = decode(self.path(cell).read_bytes())
        except (FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, ValueError):
            return None
        return tables if header.get("key") == cell.key else None

    def save(self, cell: Cell, tables: Tables) -> None:
        write_atomically(self.path(cell), encode({"key": cell.key, **cell.identity}, tables))

    def has_file(self, cell: Cell) -> bool:
        return self.path(cell).exists()

    def seeds_of(self, cell: Cell) -> Path:
        """The folder for the finished seeds of a cell that is not finished itself."""
        return self.folder / f"{cell.key}.seeds"

    def path(self, cell: Cell) -> Path:
        return self.folder / file_name(cell.key)


def file_name(key: str) -> str:
    return f"{key}.json.gz"


def encode(header: dict[str, Any], tables: Tables) -> bytes:
    """Tables at full precision. Equal content gives equal bytes."""
    columns = {name: table.to_dict("list") for name, table in tables.items()}
    text = json.dumps({"header": header, "tables": columns}, default=lambda number: number.item())
    return gzip.compress(text.encode(), compresslevel=1, mtime=0)


def decode(content: bytes) -> tuple[dict[str, Any], Tables]:
    stored = json.loads(gzip.decompress(content))
    return stored["header"], {name: pd.DataFrame(columns) for name, columns in stored["tables"].items()}
