"""Draws as an array for each name: NumPyro's dicts in JSON or .npz, and posteriordb's list of chains."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.io.draw_table import require_equal_lengths
from langevin_bench.io.model_data import json_array, read_json
from langevin_bench.targets.potentials import Layout
from langevin_bench.targets.variables import entry_names


def json_columns(path: Path, layout: Layout) -> dict[str, np.ndarray]:
    """A (chain, draw) array for each entry. The file is one mapping, or a list with one for each chain."""
    content = read_json(path)
    parts = content if isinstance(content, list) else [content]
    if not parts or not all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        raise InputError(
            f'{path.name} must give the draws of each name, as in {{"mu": [0.1, 0.4]}}, or be a list of such '
            "mappings with the same names, one for each chain."
        )
    lists = [{name: value for name, value in part.items() if isinstance(value, list)} for part in parts]
    chains = [
        _columns({name: json_array(value, name, path) for name, value in part.items()}, layout, path)
        for part in lists
    ]
    lengths = {f"chain {n + 1}": next(iter(chain.values())).shape[1] for n, chain in enumerate(chains)}
    require_equal_lengths(lengths, f"The chains of {path.name}")
    return {
        name: np.concatenate([c[name] for c in chains])
        for name in chains[0]
        if all(name in c for c in chains)
    }


def archive_columns(path: Path, layout: Layout) -> dict[str, np.ndarray]:
    """The same, from `numpy.savez(path, **draws)`."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            return _columns(dict(archive), layout, path)
    except (OSError, EOFError, zipfile.BadZipFile, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"Cannot read {path.name}: {error}. Save with numpy.savez(path, **draws).") from None


def _columns(arrays: Mapping[str, np.ndarray], layout: Layout, path: Path) -> dict[str, np.ndarray]:
    """The variables' shapes tell (draw, ...) from (chain, draw, ...). Other arrays follow them."""
    leading = {}
    for name, shape in ((name, shape) for name, shape in layout if name in arrays):
        found = arrays[name].shape
        leading[name] = found[: len(found) - len(shape)]
        if len(leading[name]) not in (1, 2) or leading[name] + shape != found:
            raise InputError(
                f"{path.name} has '{name}' of shape {found}, but one draw of it has shape {shape}. Put an "
                "axis of draws in front, or one of chains and one of draws."
            )
    if len(set(leading.values())) > 1:
        counts = ", ".join(f"{name} {shape}" for name, shape in leading.items())
        raise InputError(f"The variables in {path.name} differ in their numbers of draws: {counts:.200}.")
    first = next(iter(leading.values()), None) or next((a.shape[:1] for a in arrays.values() if a.ndim), None)
    if first is None or 0 in first:
        raise InputError(f"{path.name} holds no draws.")
    columns: dict[str, np.ndarray] = {}
    for name, array in arrays.items():
        if array.shape[: len(first)] == first:
            names = entry_names(((name, array.shape[len(first) :]),))
            rows = array.reshape(*(1, *first)[-2:], len(names))
            columns |= {entry: rows[..., place] for place, entry in enumerate(names)}
    return columns
