"""A target config becomes a Target."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from langevin_bench.config.compose import CONF_DIR, Config, validate
from langevin_bench.config.defaults import compose_file
from langevin_bench.config.plugins import load_plugin
from langevin_bench.config.target_constants import target_constants
from langevin_bench.config.target_data import data_path, simulated_model, table_model
from langevin_bench.config.target_reference import reference_files, target_reference
from langevin_bench.config.target_schema import FunctionSchema, PenaltySchema, TargetSchema
from langevin_bench.config.target_variables import named_model
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.core.formula import Formula
from langevin_bench.core.precision import in_float64
from langevin_bench.targets import Target
from langevin_bench.targets.penalties import PENALTIES, Penalty
from langevin_bench.targets.potentials import FormulaPotential, FunctionPotential, Potential
from langevin_bench.targets.target import checked_dim


@in_float64
def build_target(config: Config) -> Target:
    """The target that `config` describes, or an error that names the file and the cause."""
    schema = validate(TargetSchema, config)
    try:
        _refuse_stray_params(config, schema)
        return _build(config, schema)
    except InputError as error:
        cause = str(error).removeprefix(f"{config.source}: ")
        raise InputError(f"{config.source}: {cause}") from error.__cause__


def target_files(config: Config) -> list[Path]:
    """The data files that the target's config names."""
    schema = validate(TargetSchema, config)
    return [
        *([data_path(schema.data, config)] if schema.data else []),
        *reference_files(config, schema),
    ]


def _build(config: Config, schema: TargetSchema) -> Target:
    if schema.image is not None:
        from langevin_bench.config.target_image import image_target

        return image_target(config, schema, data_path(str(schema.data), config))
    named = named_model(schema, config) if schema.is_named else None
    params = named.params if named else schema.params
    names = {name: np.asarray(value) if isinstance(value, list) else value for name, value in params.items()}
    model = None if named or schema.data is None else table_model(schema, data_path(schema.data, config))
    if named and schema.dim is None:
        names["dim"] = dim = named.variables.dim
    else:
        names["dim"] = dim = _dim(schema.dim, names) if model is None else len(model.coordinates)
    for condition in map(Formula, schema.requires):
        if not condition.number(names):
            given = ", ".join(f"{name} = {names[name]}" for name in sorted(condition.variables))
            raise InputError(f"it requires {condition.text}, but {given}.")
    if schema.simulate is not None:
        model = simulated_model(schema, dim)
    penalty = None if schema.penalty is None else _penalty(schema.penalty, config)
    if model is not None:
        model.require_proper(penalty)
        penalty = model.restrict(penalty)
    computed = model.likelihood.constants() if model else {}
    constants, notes = target_constants(config, schema, penalty, names, computed)
    reference, lapsed = target_reference(config, schema)
    target = Target(
        dim,
        named.smooth if named else _smooth(schema, config) if model is None else model.likelihood,
        penalty,
        variables=named.variables if named else None,
        constants=constants,
        name=config.name,
        label=schema.label,
        coordinates=model.coordinates if model else None,
        period=Formula(schema.period).number(names) if isinstance(schema.period, str) else schema.period,
        start=schema.start.model_dump() if schema.start else None,
        model=model,
        notes=(*(source.notes if (source := named or model) else ()), *notes, *lapsed),
        params=params,
        beta=schema.beta,
        reference=reference,
    )
    if not named and isinstance(schema.smooth, str) and "[" in schema.smooth:
        # NumPy refuses an array of indices that runs past the end, where JAX would repeat the last entry.
        Formula(schema.smooth).number(names | {"x": np.zeros(dim)})
    return target


def _refuse_stray_params(config: Config, schema: TargetSchema) -> None:
    """A param that an override adds and `smooth` does not read is a misspelling."""
    if isinstance(schema.smooth, str):
        in_file = compose_file(config.path, CONF_DIR / config.group).values.get("params") or ()
        known = {*in_file, *Formula(schema.smooth).variables} - {"dim", *(schema.variables or ["x"])}
        for name in sorted(set(schema.params) - known):
            raise InputError(f"unknown key 'params.{name}'. {suggestion(name, known) if known else ''}")


def _dim(dim: int | str | None, names: Mapping[str, Any]) -> int:
    value = Formula(str(dim)).number(names)
    if not value.is_integer() or value < 1:
        raise InputError(f"dim = {dim} must be a whole number of at least 1, not {value:g}.")
    return checked_dim(int(value))


def _smooth(schema: TargetSchema, config: Config) -> Potential:
    if isinstance(schema.smooth, FunctionSchema):
        function = load_plugin(schema.smooth.function, config)
        if not callable(function):
            raise InputError(f"{schema.smooth.function} is not a function.")
        return FunctionPotential.of(function, schema.params)
    return FormulaPotential.of(str(schema.smooth), schema.params)


def _penalty(schema: PenaltySchema, config: Config) -> Penalty:
    arguments = schema.arguments
    if not schema.is_plugin:
        return PENALTIES[schema.kind](
            **{"breaks" if key == "kinks" else key: arguments[key] for key in arguments}
        )
    kind = load_plugin(schema.kind, config)
    if not (isinstance(kind, type) and issubclass(kind, Penalty)):
        raise InputError(f"{schema.kind} must be a subclass of langevin_bench.targets.penalties.Penalty.")
    try:
        return kind(**arguments)
    except TypeError as error:
        raise InputError(f"Cannot make the penalty {schema.kind}: {error}.") from None
