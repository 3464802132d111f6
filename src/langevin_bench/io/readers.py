"""Draws that any tool made, from CSV, NumPy, netCDF or JSON.

Text is read as a table with a row for each draw, with or without a header. Columns `chain` and `draw` (or
`iteration`, also as in `.chain` or `chain__`) place the rows. netCDF is read from the group `posterior`, or
else the top level, and its entries are named as in `theta[0]` or `beta[age]`. A `.npy` file has the shape
(draw,), (draw, coordinate) or (chain, draw, coordinate). JSON and `.npz` map each name to its draws. JSON may
also be a list of such mappings, one for each chain as in posteriordb, and may be zipped. Several files are
pooled by the names of their columns.

- A target's named variables are matched by their exact names, and other columns are ignored. An entry is
  written as `b[1,2]`, `b.1.2` or `b_1_2`, from 0 or from 1; labels, as in `b[Ulm]`, are taken in their order.
- `score` takes a file that lacks a whole variable, and scores the variables and deterministic sites it has.
- A draw beyond a bound is refused. One that was rounded onto it is put halfway to the nearest other draw.
- Other targets' columns are matched to coordinates by name, in any case or punctuation. For a model of
  data, other columns are left out with a note.
- Exactly `dim` columns with other names are taken in the first file's order. The entries of a variable go by
  index, the last one fastest, so Stan's `b.1.2` and netCDF's `b[0,1]` both come second.
- Any other set of columns is refused: set `columns` or `target.dim`.
- Columns that end in `__`, hold only text or count the rows are left out. A counter in a file with no header,
  as from CODA, is refused, since nothing says what the other columns are.
- Warm-up is left out if Stan's comments mark it, or a true-or-false column `warmup` or `tune`.
- `.log_weight`, `log_weight` or `.weight` weights the draws, normalised over all chains and files. A plain
  `weight` counts only if it is the one spare column, and is refused among several.
- A chain given twice, or a stretch of 64 moves, is refused, as is a value that is not finite.
- Without `scale`, coefficients are read as standardised. They are refused if they fit the reference better in
  the table's units, or if there is no reference.
"""

import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.core.numerics import wrap
from langevin_bench.io import netcdf
from langevin_bench.io.columns import Match, in_order_of, match_columns
from langevin_bench.io.data_table import read_table
from langevin_bench.io.draw_arrays import archive_columns, json_columns
from langevin_bench.io.draw_table import chains_of, require_equal_lengths
from langevin_bench.io.draw_weights import as_log_weights, is_weight, normalised_weights, weight_column
from langevin_bench.io.draws import LEAST_DRAWS, Draws
from langevin_bench.io.model_data import is_json
from langevin_bench.io.named_columns import MissingVariableError
from langevin_bench.io.repeats import require_no_repeats
from langevin_bench.io.table_numbers import is_number
from langevin_bench.targets import Target
from langevin_bench.targets.marginal import MarginalTarget

Columns = Sequence[str] | None


@dataclass(frozen=True)
class _File:
    """`values` is (chain, draw, dim). Its columns are those of `match`, if the file names them."""

    path: Path
    values: np.ndarray
    notes: list[str] = field(default_factory=list)
    match: Match | None = None
    log_weights: np.ndarray | None = None
    saved: Draws | None = None


class Reading(NamedTuple):
    """`draws` are of `target`, which may be a marginal. They are `ours` if `run` saved them."""

    target: Target
    draws: Draws
    notes: list[str]
    ours: bool


def read_draws(
    paths: Sequence[Path], target: Target, columns: Columns = None
) -> tuple[Draws, list[str], bool]:
    """The draws, notes on how they were read, and whether `run` saved them. Each file adds its chains.

    Files are on the named scale of a target's variables, and the draws come back on its sampling scale.
    """
    files = [_reader(path)(path, target, columns) for path in paths]
    for file in files:
        if file.saved is not None and len(files) > 1:
            raise InputError(f"{file.path.name} holds a whole run. Score it alone.")
        if file.saved is None or len(file.values):
            _require_draws(file.values, file.path)
    files = _aligned(files)
    notes = [note for file in files for note in (*file.notes, *(file.match.notes if file.match else ()))]
    require_equal_lengths({str(file.path): file.values.shape[1] for file in files}, "The files")
    values = np.concatenate([file.values for file in files]).astype(float, copy=False)
    if len(values):
        require_no_repeats(values, [name for file in files for name in _chain_names(file)])
    if (saved := files[0].saved) is not None:
        return replace(saved, values=_sampled(saved.values, files[0].path, target)), notes, True
    if target.is_transformed:
        values = np.concatenate([_sampled(file.values, file.path, target) for file in files])
    draws = Draws.of_chains(wrap(values, target.period))
    if weighted := [file.log_weights for file in files if file.log_weights is not None]:
        for file in (file for file in files if file.log_weights is None):
            raise InputError(f"{file.path.name} has no weights, though other files have. Score them apart.")
        weight, note = normalised_weights(np.concatenate(weighted))
        draws = replace(draws, weight=weight)
        notes.append(note)
    if len(values) == 1:
        notes.append("The draws were read as one chain, in the order of sampling.")
    return draws, list(dict.fromkeys(notes)), False


def read_held_draws(paths: Sequence[Path], target: Target, columns: Columns = None) -> Reading:
    """As `read_draws`, but files that lack a variable give the draws of the variables and sites they have."""
    try:
        return Reading(target, *read_draws(paths, target, columns))
    except MissingVariableError as missing:
        if not (marginal := MarginalTarget(target, missing.held)).dim:
            raise
        draws, notes, ours = read_draws(paths, marginal)
        scored = ", ".join(name for name, _ in marginal.variables.layout)
        note = f"The verdict covers only {scored:.200}, as {missing.cause}"
        return Reading(marginal, draws, [note, *notes], ours)


def _reader(path: Path) -> Callable[[Path, Target, Columns], _File]:
    return _from_json if is_json(path) else _READERS.get(path.suffix.lower(), _from_table)


def _sampled(values: np.ndarray, path: Path, target: Target) -> np.ndarray:
    return target.to_sampling_scale(values, path.name, rounded=True)


def _reserved(target: Target, columns: Columns) -> set[str]:
    """The names that are coordinates, whatever they look like."""
    derived = dict(target.variables.derived) if target.variables else {}
    return {*target.coordinates, *derived, *(columns or ())}


def _aligned(files: list[_File]) -> list[_File]:
    """The files with their columns in one order: that of the first which names the target's, or has names."""
    named = [(file.match, file.path.name) for file in files if file.match]
    if not named:
        return files
    first, source = max(named, key=lambda pair: pair[0].by_name)
    aligned = []
    for file in files:
        if file.match is not None and file.match is not first:
            match = in_order_of(first, file.match, (source, file.path.name))
            places = {name: place for place, name in enumerate(file.match.names)}
            file = replace(file, values=file.values[..., [places[name] for name in match.names]], match=match)
        aligned.append(file)
    return aligned


def _chain_names(file: _File) -> list[str]:
    count = len(file.values)
    return [f"chain {n + 1} of {file.path}" for n in range(count)] if count > 1 else [str(file.path)]


def _require_draws(values: np.ndarray, path: Path) -> None:
    if values.dtype.kind not in "iuf":
        raise InputError(f"{path.name} must hold real numbers, not {values.dtype}.")
    if values.shape[1] < LEAST_DRAWS or not len(values):
        raise InputError(
            f"{path.name} has {len(values)} chains of {values.shape[1]} draws, and a chain needs "
            f"{LEAST_DRAWS}. Give independent points as one table of shape (n, dim), with no chain column."
        )
    if len(faults := np.argwhere(~np.isfinite(values).all(axis=2))):
        raise InputError(
            f"{path.name} has NaN or infinite values in {len(faults):,} draws, first in row "
            f"{faults[0, 1]} of chain {faults[0, 0]} (counting from 0). Remove the chains that diverged, and "
            "report their share."
        )


def _from_named(
    path: Path,
    names: Sequence[str],
    read: Callable[[str, bool], np.ndarray],
    target: Target,
    columns: Columns,
) -> _File:
    """`read` gives one column as (chain, draw), and is told whether that holds weights."""
    reserved = _reserved(target, columns)
    # Stan's own columns end in two underscores.
    names = [name for name in names if name in reserved or not name.endswith("__") or is_weight(name)]
    weights = weight_column(names, reserved, len(target.coordinates), path.name)
    match = match_columns([name for name in names if name != weights], target, columns, path.name)
    values = np.stack([read(name, False) for name in match.names], axis=-1)
    logs = None if weights is None else as_log_weights(read(weights, True), weights, path.name)
    return _File(path, values, [], match, logs)


def _from_table(path: Path, target: Target, columns: Columns) -> _File:
    table = read_table(path)
    for name in columns or ():
        table.require_header(name)
    reserved, dim = _reserved(target, columns) if table.has_header else set(), len(target.coordinates)
    table, rows, names = chains_of(table, reserved)
    notes = list(table.notes)
    if not table.has_header:
        if len(names) != dim:
            raise InputError(
                f"{path.name} has {len(names)} columns, but {target.name} has dim = {dim}. Each row "
                "must be one draw. Add a header if some columns, such as chain and draw, are not coordinates."
            )
        return _File(path, table.numbers()[rows], notes)
    spare = [name for name in names if name not in reserved and not name.endswith("__")]
    if target.variables is not None:  # Only the columns that match a name are read.
        spare = []
    text = [name for name in spare if not any(map(is_number, table.cells[name])) and not is_weight(name)]
    if columns is None and len(names) - len(text) >= dim:
        names = [name for name in names if name not in text]
        notes += [f"The column '{name}' of {path.name} holds no number, and was left out." for name in text]

    def read(name: str, holds_weights: bool) -> np.ndarray:
        if not holds_weights:
            return table.numbers([name], "Name the columns of draws with columns=[a,b].")[rows, 0]
        # A log weight may be -inf, which no other number in a table may.
        finite = [cell.casefold() != "-inf" for cell in table.cells[name]]
        values = np.full(len(finite), -np.inf)
        values[finite] = table.rows(finite, "Rows with a weight of 0: {}.").numbers([name])[:, 0]
        return values[rows]

    return replace(_from_named(path, names, read, target, columns), notes=notes)


def _from_arrays(path: Path, arrays: Mapping[str, np.ndarray], target: Target, columns: Columns) -> _File:
    return _from_named(path, list(arrays), lambda name, _: arrays[name], target, columns)


def _from_json(path: Path, target: Target, columns: Columns) -> _File:
    layout = target.variables.layout if target.variables else ()
    return _from_arrays(path, json_columns(path, layout), target, columns)


def _from_numpy(path: Path, target: Target, columns: Columns) -> _File:
    if target.variables is not None and zipfile.is_zipfile(path):
        return _from_arrays(path, archive_columns(path, target.variables.layout), target, columns)
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, EOFError) as error:
        cause = "it is an archive" if zipfile.is_zipfile(path) else str(error).partition("\n")[0]
        raise InputError(
            f"Cannot read {path.name}: {cause}. Save one array of numbers with numpy.save."
        ) from None
    if columns is not None:
        raise InputError(f"{path.name} has no named columns, so `columns` does not apply.")
    values, dim = array[:, None] if array.ndim == 1 else array, len(target.coordinates)
    if values.ndim not in (2, 3) or values.shape[-1] != dim:
        raise InputError(
            f"{path.name} has shape {array.shape}, but {target.name} has dim = {dim}. Save draws "
            f"of shape (n, {dim}) or (chain, draw, {dim}), or set target.dim."
        )
    if values.ndim == 2:
        return _File(path, values[None])
    note = f"{path.name} was read as {len(values):,} chains of {values.shape[1]:,} draws each."
    return _File(path, values, [note] * (len(values) > values.shape[1]))


def _from_netcdf(path: Path, target: Target, columns: Columns) -> _File:
    posterior = netcdf.load_posterior(path)
    ours = netcdf.is_ours(posterior)
    arrays = netcdf.flat_columns(posterior[["x"]] if ours else posterior.reset_coords())
    if not arrays:
        raise InputError(f"No variable in {path.name} has the axes chain and draw.")
    if ours and target.variables is not None:
        arrays = {name[len("x[") : -1]: values for name, values in arrays.items()}
    file = _from_arrays(path, arrays, target, columns)
    if not ours:
        return file
    draws, dropped = netcdf.saved_draws(posterior, file.values)
    notes = []
    if (sampled := posterior.attrs.get("target", target.name)) != target.name:
        notes.append(f"{path.name} was sampled from {sampled}, and is scored against {target.name}.")
    if dropped:
        equal = " The draws count equally." * ("weight" in dropped)
        notes.append(f"{path.name} has lost its labels {', '.join(dropped)}.{equal}")
    return replace(file, values=draws.survivors, notes=notes, saved=draws)


_READERS = {
    **dict.fromkeys((".npy", ".npz"), _from_numpy),
    **dict.fromkeys((".nc", ".nc4", ".netcdf", ".cdf"), _from_netcdf),
}
