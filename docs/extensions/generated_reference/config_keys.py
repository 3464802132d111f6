"""The keys of each config, from its schema. A key's description is the string on the line after its field."""

import ast
import functools
import inspect
import itertools
import json
import sys
import types
from collections.abc import Container, Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from generated_reference.markup import definition, plain
from langevin_bench.claims.schema import ClaimSchema
from langevin_bench.config.algorithm_schema import AlgorithmSchema
from langevin_bench.config.annealing_schema import AnnealingSchema
from langevin_bench.config.budget import Budget
from langevin_bench.config.executor import Executor
from langevin_bench.config.study import StudySchema
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.diagnosis.images.settings import ImageRunSettings
from langevin_bench.diagnosis.settings import AnnealSettings, RunSettings, ScoreSettings
from langevin_bench.studies.kinds import KINDS, study_class

SCHEMAS: dict[str, type[BaseModel]] = {
    "target": TargetSchema,
    "algorithm": AlgorithmSchema,
    "annealing": AnnealingSchema,
    "claim": ClaimSchema,
    "budget": Budget,
    "executor": Executor,
    "run": RunSettings,
    "score": ScoreSettings,
    "anneal": AnnealSettings,
}

_NOUNS = {bool: "true or false", int: "whole number", float: "number", str: "string"}
_LIMITS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


class Key(NamedTuple):
    name: str
    kind: str
    default: str
    description: str
    same_keys_as: str = ""


def section(schema: type[BaseModel], leave_out: Container[str] = ()) -> str:
    entries = "".join(
        definition(
            f"`{key.name}` — {'; '.join(filter(None, [key.kind, key.default]))}",
            plain(key.description)
            + (f" It has the keys of `{key.same_keys_as}`." if key.same_keys_as else ""),
        )
        for key in keys(schema)
        if key.name not in leave_out
    )
    return f"{plain(inspect.cleandoc(schema.__doc__ or ''))}\n\n{entries}"


def image_run() -> str:
    return section(ImageRunSettings, RunSettings.model_fields.keys() - {"chains"})


def studies() -> str:
    parts = [section(StudySchema)]
    for kind in KINDS:
        schema = study_class(kind)
        summary = "" if schema.__doc__ else plain(sys.modules[schema.__module__].__doc__.split("\n\n")[0])
        parts.append(f"### kind: {kind}\n\n{summary}\n\n{section(schema, StudySchema.model_fields)}")
    return "".join(parts)


def keys(schema: type[BaseModel], prefix: str = "", listed: dict[type, str] | None = None) -> Iterator[Key]:
    """With those of its sections, under dotted names. A section that comes twice is listed once."""
    listed = {} if listed is None else listed
    for attribute, field in schema.model_fields.items():
        if field.exclude:
            continue
        name = prefix + (field.alias or attribute)
        described = (_descriptions(base).get(attribute) for base in schema.__mro__)
        key = Key(
            name, _kind(field.annotation, field.metadata), _default(field), next(filter(None, described), "")
        )
        inner, path = next(_sections(field.annotation, name), (None, ""))
        yield key._replace(same_keys_as=listed.get(inner, ""))
        if inner is not None and inner not in listed:
            listed[inner] = path
            yield from keys(inner, f"{path}.", listed)


@functools.cache
def _descriptions(schema: type) -> dict[str, str]:
    if not schema.__module__.startswith("langevin_bench."):
        return {}
    return {
        ast.unparse(field.target): " ".join(below.value.value.split())
        for field, below in itertools.pairwise(ast.parse(inspect.getsource(schema)).body[0].body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _sections(annotation: Any, path: str) -> Iterator[tuple[type[BaseModel], str]]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation, path
    for argument in get_args(annotation):
        yield from _sections(argument, path + {dict: ".NAME", list: "[i]"}.get(get_origin(annotation), ""))


def _kind(annotation: Any, metadata: Sequence[Any] = ()) -> str:
    """The type in the words of YAML, with its limits. Empty where anything goes."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kind(arguments[0], [*metadata, *arguments[1:]])
    if origin in (Union, types.UnionType):
        kinds = dict.fromkeys(_kind(part, metadata) for part in arguments if part is not types.NoneType)
        return " or ".join(kinds)
    if origin is Literal:
        return " or ".join(f"`{value}`" for value in arguments)
    if origin in (list, tuple):
        item = _kind(arguments[0])
        return f"list of {item}s" if item.isalpha() else f"list of ({item})" if item else "list"
    if origin is dict or any(_sections(annotation, "")):
        return "mapping"
    rules = [rule for item in metadata for rule in getattr(item, "metadata", [item])]
    limits = [
        f"{sign} {getattr(rule, name):,}"
        for name, sign in _LIMITS.items()
        for rule in rules
        if getattr(rule, name, None) is not None
    ]
    return f"{_NOUNS.get(annotation, '')} {' and '.join(limits)}".strip()


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "**required**"
    value = field.get_default(call_default_factory=True)
    if value in (None, "", [], (), {}) or isinstance(value, BaseModel):
        return "optional"
    return f"default `{value if isinstance(value, str) else json.dumps(value)}`"
