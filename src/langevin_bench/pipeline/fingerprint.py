"""Hashes of data, and of the programs that JAX traces."""

import dataclasses
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from langevin_bench.core.precision import in_float64

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class OpaqueError(Exception):
    """The value or program holds code whose behaviour a hash cannot show."""


def data_digest(value: Any) -> str:
    """A hash of numbers, text and arrays, in containers or dataclasses."""
    return _hash(_data(value, _refuse))


@in_float64
def program_digest(function: Callable[..., Any], *arguments: Any) -> str:
    """A hash of what `function` computes: its operations, and the values of all their constants.

    Names, comments and the source of the constants leave no mark. A custom derivative shows only in a program
    that takes it.
    """
    # JAX keeps the traces of a function that it has seen, and this must be what it computes now.
    return _hash(_program(jax.make_jaxpr(lambda *given: function(*given))(*arguments)))


def _hash(parts: Iterator[Any]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part.data if isinstance(part, np.ndarray) else f"{part!r};".encode())
    return total.hexdigest()[:32]


def _refuse(value: Any) -> Iterator[Any]:
    raise OpaqueError(type(value).__name__)


def _data(value: Any, otherwise: Callable[[Any], Iterator[Any]]) -> Iterator[Any]:
    if value is None or isinstance(value, bool | int | float | complex | str | bytes):
        yield value
    elif isinstance(value, np.ndarray | np.generic | jax.Array):
        yield str(value.dtype), value.shape
        if isinstance(value, jax.Array) and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
            value = jax.random.key_data(value)
        array = np.asarray(value)
        yield from (
            _data(array.tolist(), otherwise) if array.dtype.hasobject else [array.ravel().view(np.uint8)]
        )
    elif isinstance(value, Mapping):
        yield from _data(sorted(value.items(), key=lambda item: repr(item[0])), otherwise)
    elif isinstance(value, Set):
        yield from _data(sorted(value, key=repr), otherwise)
    elif isinstance(value, list | tuple):
        yield "items", len(value)
        for item in value:
            yield from _data(item, otherwise)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        yield from _data((type(value).__name__, fields), otherwise)
    else:
        yield from otherwise(value)


def _program(value: Any) -> Iterator[Any]:
    """A traced program, or any other parameter of one of its operations."""
    if isinstance(value, ClosedJaxpr):
        yield from _data(value.consts, _program)
        yield from _operations(value.jaxpr)
    elif isinstance(value, Jaxpr):
        yield from _operations(value)
    elif isinstance(value, type | np.dtype) or not (callable(value) or hasattr(value, "call_wrapped")):
        yield _ADDRESS.sub("", repr(value))


def _operations(jaxpr: Jaxpr) -> Iterator[Any]:
    numbers: dict[Any, int] = {}

    def numbered(variables: list[Any]) -> list[Any]:
        return [
            (
                str(v.aval),
                np.asarray(v.val) if isinstance(v, Literal) else numbers.setdefault(v, len(numbers)),
            )
            for v in variables
        ]

    yield from _data([numbered(jaxpr.constvars), numbered(jaxpr.invars)], _refuse)
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        if name in ("pure_callback", "io_callback", "buffer_callback", "ffi_call"):
            raise OpaqueError(name)
        parameters = {key: value for key, value in equation.params.items() if key != "name"}
        yield from _data([name, numbered(equation.invars), parameters, numbered(equation.outvars)], _program)
    yield from _data(numbered(jaxpr.outvars), _refuse)
