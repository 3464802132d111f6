"""The data that a model reads by name: the columns of a table, or JSON as Stan takes it."""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.io.data_table import read_table


def is_json(path: Path) -> bool:
    return path.name.lower().endswith((".json", ".json.zip"))


def read_json(path: Path) -> Any:
    """The content of a JSON file, or of a zip archive that holds one."""
    try:
        if not zipfile.is_zipfile(path):
            return json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if name.endswith(".json") and "/." not in name]
            if len(members) != 1:
                raise ValueError(f"the archive holds {len(members)} JSON files, and not one")
            return json.loads(archive.read(members[0]), object_pairs_hook=_without_repeats)
    except (OSError, ValueError, RecursionError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path.name} as JSON: {error}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if found.setdefault(name, value) is not value:
            raise ValueError(f"the key '{name}' comes twice")
    return found


def json_array(value: Any, name: str, path: Path) -> np.ndarray:
    try:
        array = np.array(value)
    except ValueError:
        raise InputError(f"{path.name}: the rows of '{name}' differ in length.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path.name}: '{name}' must hold numbers only, with none missing or in quotes.")
    return array * 1


def read_model_data(path: Path, is_read: Callable[[str], bool]) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The numbers and arrays whose names the model reads, and notes. Whole numbers can serve as indices."""
    if not is_json(path):
        table = read_table(path)
        table.require_header("of data")
        columns = {name: table.numbers([name])[:, 0] for name in table.columns if is_read(name)}
        return {name: _as_whole(values) for name, values in columns.items()}, table.notes
    if not isinstance(content := read_json(path), dict):
        raise InputError(f'{path.name} must name its data, as in {{"n": 2, "y": [0.1, 0.4]}}.')
    arrays = {name: json_array(value, name, path) for name, value in content.items() if is_read(name)}
    for name in (name for name, array in arrays.items() if not np.isfinite(array).all()):
        raise InputError(f"{path.name}: '{name}' has values that are not finite.")
    whole = {name: _as_whole(array) for name, array in arrays.items()}
    return {name: array if array.ndim else array.item() for name, array in whole.items()}, ()


def _as_whole(values: np.ndarray) -> np.ndarray:
    is_whole = np.all(values % 1 == 0) and np.all(np.abs(values) < 2**31)
    return values.astype(int if is_whole else float)
