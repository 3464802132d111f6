"""A reference that comes with a target, as it was given. `references` reads it and tests it against U.

Typed moments have two errors. One is that of their source: the standard errors or the `count` of independent
draws that are given, and otherwise that of 1,000 draws. The other is rounding, by up to half of the last
digit and at most 5% of the sd. A standard error of 0, or an infinite count, says that they are exact.
"""

import math
import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from langevin_bench.core.digests import file_digest
from langevin_bench.core.errors import InputError, suggestion

ASSUMED_COUNT = 1000
_COARSEST_ROUNDING = 0.05
_DRAW_KEYS = ("draws", "columns")
_MOMENT_KEYS = ("mean", "sd", "mean_stderr", "sd_stderr", "count")


@dataclass(frozen=True)
class StoredDraws:
    """A file of certified draws that `scripts/references.py` wrote."""

    path: Path


@dataclass(frozen=True)
class SuppliedDraws:
    """Files, each with the digest of its content, or else `values`, (chain, draw, coordinate).

    `owner` is the target whose names and scale they have, if that is not the one that holds them.
    """

    files: dict[str, str]
    columns: tuple[str, ...] | None = None
    values: np.ndarray | None = None
    owner: Any = None

    @property
    def source(self) -> str:
        return ", ".join(Path(file).name for file in self.files) or "an array"


@dataclass(frozen=True)
class SuppliedMoments:
    """Each array has an entry for each coordinate. `sd_stderr` is None where it follows from the mean's."""

    mean: np.ndarray
    sd: np.ndarray
    mean_stderr: np.ndarray
    sd_stderr: np.ndarray | None
    mean_rounding: np.ndarray
    sd_rounding: np.ndarray
    error_is_assumed: bool


GivenReference = StoredDraws | SuppliedDraws | SuppliedMoments


def given_reference(given: Any, coordinates: Sequence[str], period: float | None) -> GivenReference | None:
    """From the `reference` of a target with these `coordinates`. No file is parsed yet."""
    if given is None or isinstance(given, StoredDraws):
        return given
    if not isinstance(given, Mapping):
        raise InputError(f"reference is {{draws: FILE}} or {{mean: [...], sd: [...]}}, not {given!r:.60}.")
    keys = {key: value for key, value in given.items() if value is not None}
    for key in sorted(keys.keys() - {*_DRAW_KEYS, *_MOMENT_KEYS}, key=str):
        raise InputError(f"unknown key 'reference.{key}'. {suggestion(str(key), _DRAW_KEYS + _MOMENT_KEYS)}")
    if "draws" in keys and keys.keys() <= {*_DRAW_KEYS}:
        return _draws(keys["draws"], keys.get("columns"), coordinates)
    if not {"mean", "sd"} <= keys.keys() <= {*_MOMENT_KEYS}:
        raise InputError(
            f"reference takes either draws, or both mean and sd, but it has {', '.join(keys) or 'nothing'}."
        )
    if period is not None:
        raise InputError("The reference of a target on a circle must be draws, and not moments.")
    return _moments(keys, coordinates)


def _draws(draws: Any, columns: Any, coordinates: Sequence[str]) -> SuppliedDraws:
    several = list(draws) if isinstance(draws, list | tuple) else [draws]
    if several and all(isinstance(name, str | os.PathLike) for name in several):
        paths = [Path(name).expanduser().resolve() for name in several]
        for path in (path for path in paths if not path.is_file()):
            raise InputError(f"reference.draws: there is no file {path}.")
        chosen = (columns,) if isinstance(columns, str) else columns and tuple(columns)
        return SuppliedDraws({str(path): file_digest(path) for path in paths}, chosen)
    values, count = _floats(draws, "draws"), len(coordinates)
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim not in (2, 3) or values.shape[-1] != count or not values.size or columns is not None:
        raise InputError(
            f"reference.draws must name a file, or be an array of shape (n, {count}) or "
            f"(chain, draw, {count}) with no `columns`. It has shape {np.shape(draws)}."
        )
    return SuppliedDraws({}, values=values.reshape(-1, *values.shape[-2:]))


def _floats(values: Any, key: str) -> np.ndarray:
    try:
        floats = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"reference.{key} must hold numbers, not {values!r:.60}.") from None
    if not np.isfinite(floats).all():
        raise InputError(f"reference.{key} must hold finite numbers.")
    return floats


def _moments(keys: Mapping[str, Any], coordinates: Sequence[str]) -> SuppliedMoments:
    arrays = {key: _by_coordinate(keys[key], key, coordinates) for key in keys.keys() - {"count"}}
    mean, sd, count = arrays["mean"], arrays["sd"], keys.get("count", ASSUMED_COUNT)
    if sd.min() <= 0:
        raise InputError(
            f"reference.sd must be positive, and that of {coordinates[int(sd.argmin())]} is not."
        )
    for key in ("mean_stderr", "sd_stderr"):
        if np.min(arrays.get(key, 0)) < 0:
            raise InputError(f"reference.{key} must not be negative.")
    if {"count", "mean_stderr"} <= keys.keys():
        raise InputError("Give reference.count or reference.mean_stderr, and not both.")
    if not (isinstance(count, numbers.Real) and float(count) >= 2):
        raise InputError(f"reference.count must be a number of draws of at least 2, not {count!r}.")
    error = arrays.get("mean_stderr", sd / math.sqrt(count))
    coarsest = _COARSEST_ROUNDING * sd * (error > 0)
    roundings = (np.minimum(_last_places(values) / 2, coarsest) for values in (mean, sd))
    is_assumed = not keys.keys() & {"count", "mean_stderr"}
    return SuppliedMoments(mean, sd, error, arrays.get("sd_stderr"), *roundings, is_assumed)  # type: ignore[call-arg]


def _by_coordinate(values: Any, key: str, coordinates: Sequence[str]) -> np.ndarray:
    """From one number, a list in the order of the coordinates, or a mapping from their names."""
    if not hasattr(values, "keys"):
        if (array := _floats(values, key)).shape not in ((), (len(coordinates),)):
            raise InputError(
                f"reference.{key} must have {len(coordinates)} numbers, one for each of "
                f"{', '.join(coordinates[:6])}{', ...' * (len(coordinates) > 6)}. It has shape {array.shape}."
            )
        return np.broadcast_to(array, len(coordinates)).copy()
    entries: dict[str, float] = {}
    for name, value in values.items():
        array = _floats(value, f"{key}.{name}")
        for index in np.ndindex(array.shape):
            entries[f"{name}[{','.join(map(str, index))}]" if index else str(name)] = float(array[index])
    for name in (name for name in coordinates if name not in entries):
        raise InputError(f"reference.{key} lacks {name}. It has {', '.join(entries):.200}.")
    return np.array([entries[name] for name in coordinates])


def _last_places(values: np.ndarray) -> np.ndarray:
    """The unit of each number's last digit.

    A number has lost its trailing zeros by now. The list was written either to so many places or to so many
    digits, and its longest entries show to how many.
    """
    written = [Decimal(repr(value)).normalize() for value in values.tolist()]
    digits = max(len(number.as_tuple().digits) for number in written)
    finest = min(int(number.as_tuple().exponent) for number in written)
    return 10.0 ** np.array(
        [max(number.adjusted() + 1 - digits, finest) if number else finest for number in written]
    )
