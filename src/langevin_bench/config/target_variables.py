"""The keys `variables` and `smooth: {numpyro: ...}` of a target config, with their params and data."""

import inspect
from dataclasses import dataclass
from typing import Any

from langevin_bench.config.compose import Config
from langevin_bench.config.plugins import load_plugin
from langevin_bench.config.target_data import data_path
from langevin_bench.config.target_schema import FunctionSchema, NumPyroSchema, TargetSchema
from langevin_bench.core import syntax
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.io.model_data import read_model_data
from langevin_bench.targets.declared_variables import DeclaredVariables
from langevin_bench.targets.numpyro_model import NumPyroVariables, require_numpyro
from langevin_bench.targets.variables import Variables


@dataclass(frozen=True)
class NamedModel:
    """What `Target` takes. `params` has the config's, and the data that the model reads."""

    variables: Variables
    smooth: Any
    params: dict[str, Any]
    notes: tuple[str, ...]


def named_model(schema: TargetSchema, config: Config) -> NamedModel:
    smooth = _smooth(schema, config)
    read, takes_any = _names_read(schema, smooth)
    if not (takes_any or isinstance(smooth, str)):
        for name in sorted(schema.params.keys() - read):
            raise InputError(f"nothing reads params.{name}. {suggestion(name, read) if read else ''}")
    params, notes = dict(schema.params), tuple[str, ...]()
    if schema.data is not None:
        path, own = data_path(schema.data, config), schema.variables or {}
        data, notes = read_model_data(path, lambda name: (takes_any or name in read) and name not in own)
        if not data:
            wanted = ", ".join(sorted(read - {*own, *params})) or "no other name"
            raise InputError(f"the model reads nothing of {path.name}. It asks for {wanted}.")
        for name in sorted(data.keys() & params.keys()):
            raise InputError(f"'{name}' is both a param and in {path.name}. Leave out one of them.")
        params |= data
    if schema.variables is not None:
        declared = {name: keys.model_dump() for name, keys in schema.variables.items()}
        return NamedModel(DeclaredVariables.of(declared, params), smooth, params, notes)
    variables = NumPyroVariables(smooth, params)
    if schema.data is not None and not variables.has_data:
        raise InputError(f"the model observes nothing, though it has `data`. It asks for {sorted(read)}.")
    return NamedModel(variables, None, params, notes)


def _smooth(schema: TargetSchema, config: Config) -> Any:
    if isinstance(schema.smooth, NumPyroSchema):
        require_numpyro()
        dotted = schema.smooth.numpyro
    elif isinstance(schema.smooth, FunctionSchema):
        dotted = schema.smooth.function
    else:
        return schema.smooth
    if not callable(function := load_plugin(dotted, config)):
        raise InputError(f"{dotted} is not a function.")
    return function


def _names_read(schema: TargetSchema, smooth: Any) -> tuple[set[str], bool]:
    """By any formula of the config or by its function, and whether that takes every keyword."""
    formulas = [smooth, schema.dim, schema.period, *schema.requires, *schema.constants.values()]
    for keys in (schema.variables or {}).values():
        formulas += [keys.lower, keys.upper, *keys.shape]
    read = set().union(*(syntax.variables(text) for text in formulas if isinstance(text, str)))
    arguments = {} if isinstance(smooth, str) else inspect.signature(smooth).parameters
    return read | set(arguments), any(one.kind is one.VAR_KEYWORD for one in arguments.values())
