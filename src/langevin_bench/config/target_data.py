"""The data keys of a target config become a model of data."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from langevin_bench.config.compose import DATA_DIR, Config
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.core.errors import InputError
from langevin_bench.io.data_table import Table, read_table
from langevin_bench.sampling.device import require_memory
from langevin_bench.targets import simulated
from langevin_bench.targets.data_model import DataModel, gaussian_model, logistic_model, quantile_model


def data_path(name: str, config: Config) -> Path:
    """A built-in data set by its bare name, or else the user's file."""
    built_in = {path.stem: path for path in sorted([*DATA_DIR.glob("*.csv"), *DATA_DIR.glob("*.png")])}
    return built_in.get(name) or user_file(
        name, config, f" The built-in data sets are {', '.join(built_in)}."
    )


def user_file(name: str, config: Config, hint: str = "") -> Path:
    """From the working directory or beside the configs. The `hint` follows the error for a missing file."""
    folders = [
        Path.cwd(),
        *([config.config_dir, config.config_dir / config.group] if config.config_dir else []),
    ]
    candidates = [(folder / Path(name).expanduser()).resolve() for folder in folders]
    found = sorted({path for path in candidates if path.is_file()})
    if len(found) > 1:
        raise InputError(f"'{name}' could be {found[0]} or {found[1]}. Give the full path.")
    if not found:
        raise InputError(f"There is no data file '{name}'.{hint}")
    return found[0]


def simulated_model(schema: TargetSchema, dim: int) -> DataModel:
    assert schema.noise is not None
    # The design, a copy for its products, and its Gram matrix.
    rows = schema.params.get("rows", dim)
    require_memory(8.0 * dim * (2 * rows + min(rows, dim)), "Use fewer `rows`, or a smaller `dim`.")
    if schema.simulate == "steps":
        require_memory(8.0 * schema.params["pieces"], "Use fewer `pieces`.")
        return simulated.steps(dim, schema.noise, **schema.params)
    if schema.simulate == "intensities":
        return simulated.intensities(dim, schema.noise, **schema.params)
    block, nonzero = schema.params.get("block", 1), schema.params["nonzero"]
    if dim % block or nonzero * block > dim:
        raise InputError(f"dim = {dim} does not hold nonzero = {nonzero} whole blocks of length {block}.")
    return simulated.sparse(dim, schema.noise, **schema.params)


def table_model(schema: TargetSchema, path: Path) -> DataModel:
    table = read_table(path)
    model = _fit(schema, table)
    return dataclasses.replace(model, notes=(*table.notes, *model.notes))


def _fit(schema: TargetSchema, table: Table) -> DataModel:
    assert schema.response is not None
    response, *ignored = (table.find(name) for name in (schema.response, *schema.ignore))
    columns = [name for name in table.columns if name != response and name not in ignored]
    if not columns:
        raise InputError(f"{table.path.name} has no column to predict '{response}' from.")
    remedy = "To leave a column out, list it under `ignore`."
    x = _varying(table, columns, remedy)
    if schema.likelihood == "logistic":
        return logistic_model(columns, x, *_classes(table, response))
    y = _varying(table, [response], "Choose another response, or for two classes set likelihood=logistic.")[
        :, 0
    ]
    if schema.quantile is not None:
        return quantile_model(columns, x, y, schema.noise, schema.quantile)
    return gaussian_model(columns, x, y, schema.noise)


def _varying(table: Table, columns: list[str], remedy: str) -> np.ndarray:
    values = table.numbers(columns, remedy)
    for name, column in zip(columns, values.T, strict=True):
        if np.ptp(column) == 0:
            raise InputError(f"{table.path.name}, column '{name}': every row is {column[0]:g}. {remedy}")
    return values


def _classes(table: Table, response: str) -> tuple[np.ndarray, str]:
    """Whether each row is in class 1 (the larger number or the later word), and a note that says so."""
    labels: list[Any] = table.labels(response)
    classes = sorted(set(labels), key=lambda label: label.casefold() if isinstance(label, str) else label)
    shown = [repr(label) if isinstance(label, str) else f"{label:g}" for label in classes]
    if len(classes) != 2:
        raise InputError(
            f"{table.path.name}, column '{response}': a logistic response takes two values, "
            f"but this has {len(classes)}: {', '.join(shown[:5])}{', ...' if len(shown) > 5 else ''}."
        )
    is_one = np.array([label == classes[1] for label in labels])
    return is_one, f"{response} = {shown[1]} is taken as 1, and {shown[0]} as 0."
