"""A reference that comes with a target, as it was given. `references` reads and tests it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class StoredDraws:
    """A file of certified draws that `scripts/references.py` wrote."""

    path: Path
