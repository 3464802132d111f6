"""Tracing a user's function, without two faults that JAX would let pass in silence.

An index past the end reads the last entry. And JAX keeps one converted copy of each NumPy array for as long
as any traced program holds it, whatever `enable_x64` says: so data that a function closes over reaches us in
float32 once the caller has compiled it, and reaches the caller in float64 once we have.
"""

import gc
import math
import operator
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.extend import source_info_util
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, jaxprs_in_params

from langevin_bench.core.errors import InputError

_CALLS = {"jit", "closed_call", "core_call", "custom_jvp_call", "custom_vjp_call", "checkpoint", "remat2"}
_NARROW_TYPES = ("float32", "int32", "uint32", "complex64")
# The operations by which JAX takes whole numbers from Python or NumPy to the start of a slice.
_INDEX_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "lt": operator.lt,
    "add": operator.add,
    "sub": operator.sub,
    "select_n": lambda which, *cases: np.choose(which.astype(int), cases, mode="clip"),
    "convert_element_type": np.asarray,
    "broadcast_in_dim": np.ravel,
}


class _NarrowedError(InputError):
    pass


class OutOfBoundsError(IndexError):
    """`place` is the file and line of the index, which the traceback does not have."""

    def __init__(self, message: str, place: str) -> None:
        super().__init__(message)
        self.place = place


def checked_trace(function: Callable[..., Any], *arguments: Any) -> ClosedJaxpr:
    """The program of `function`, with data of its own at full precision. Call it with 64-bit types enabled.

    Raises OutOfBoundsError for a fixed index that is out of bounds. JAX's caches are cleared only if they
    hold a copy of the data that would otherwise reach one side at the other's precision.
    """
    copies: list[weakref.ref[np.ndarray]] = []

    def take(value: Any) -> Any:
        if not _is_cached_copy(value):
            return value
        if _was_narrowed(value):
            raise _NarrowedError(
                "JAX holds a float32 copy of NumPy data that this function closes over. Delete the jaxpr or "
                "the compiled object that you made from it, or close over `data.copy()`."
            )
        copies.append(weakref.ref(value))
        return value.copy()

    def trace() -> ClosedJaxpr:
        shared = jax.make_jaxpr(lambda *values: function(*values))(*arguments)
        own = _map_constants(take, shared)
        return own if copies else shared

    try:
        program = trace()
    except (_NarrowedError, TypeError) as error:  # `lax` refuses to mix a narrowed copy with float64.
        names_a_narrow_type = any(name in str(error) for name in _NARROW_TYPES)
        if isinstance(error, jax.errors.JAXTypeError) or not names_a_narrow_type:
            raise
        program = None
    if program is None:
        _clear_caches()
        program = trace()
    for release in (gc.collect, _clear_caches):
        if any(copy() is not None for copy in copies):
            release()
    _require_indices_in_bounds(program.jaxpr, program.consts)
    return program


def called_program(equation: JaxprEqn) -> ClosedJaxpr | None:
    """The program that an operation merely calls, once and on its own inputs. None for any other."""
    if equation.primitive.name not in _CALLS:
        return None
    program = equation.params.get("jaxpr") or equation.params["call_jaxpr"]
    return program if isinstance(program, ClosedJaxpr) else ClosedJaxpr(program, ())


def shape_of(variable: Any) -> tuple[int, ...]:
    return variable.aval.shape


def _clear_caches() -> None:
    jax.clear_caches()
    gc.collect()


def _is_cached_copy(value: Any) -> bool:
    """JAX's cache refers weakly to each array and to its copy."""
    return isinstance(value, np.ndarray) and weakref.getweakrefcount(value) > 0


def _was_narrowed(copy: np.ndarray) -> bool:
    """A copy at the array's own precision is a view of it."""
    return copy.dtype.name in _NARROW_TYPES and not _is_cached_copy(copy.base)


def _map_constants(change: Callable[[Any], Any], part: Any) -> Any:
    """A program, or a parameter of an operation, with `change` applied to each constant at any depth."""
    if type(part) is tuple:
        return tuple(_map_constants(change, item) for item in part)
    if isinstance(part, Literal):
        return Literal(change(part.val), part.aval)
    if isinstance(part, Jaxpr):
        equations = [
            equation.replace(
                invars=[_map_constants(change, variable) for variable in equation.invars],
                params={key: _map_constants(change, value) for key, value in equation.params.items()},
            )
            for equation in part.eqns
        ]
        part = part.replace(eqns=equations, outvars=[_map_constants(change, out) for out in part.outvars])
    elif isinstance(part, ClosedJaxpr):  # From JAX 0.11 on, the two are one class.
        part = part.replace(jaxpr=_map_constants(change, part.jaxpr))
    if isinstance(part, ClosedJaxpr):
        return part.replace(consts=[change(constant) for constant in part.consts])
    return part


def _require_indices_in_bounds(jaxpr: Jaxpr, constants: Sequence[Any] = ()) -> None:
    """`known` has the whole numbers that the program fixes; for a table of indices, those of each column."""
    known: dict[Any, Any] = dict(zip(jaxpr.constvars, map(_whole_numbers, constants), strict=False))

    def read(variable: Any) -> Any:
        return _whole_numbers(variable.val) if isinstance(variable, Literal) else known.get(variable)

    for equation in jaxpr.eqns:
        name, inputs = equation.primitive.name, [read(variable) for variable in equation.invars]
        if name in _INDEX_ARITHMETIC and all(isinstance(value, np.ndarray) for value in inputs):
            result: Any = equation.outvars[0]
            found = np.ravel(_INDEX_ARITHMETIC[name](*inputs)) if _are_aligned(equation) else None
            if found is not None and found.size in (1, math.prod(shape_of(result))):
                known[result] = _whole_numbers(found.astype(result.aval.dtype))
        elif (
            name == "concatenate"
            and shape_of(equation.outvars[0])[-1] == len(inputs)
            and all(shape_of(variable)[-1] == 1 for variable in equation.invars)
        ):
            known[equation.outvars[0]] = inputs
        for axis, indices in _starts(equation, inputs):
            size = shape_of(equation.invars[0])[axis]
            for index in (
                indices[(indices < 0) | (indices >= size)] if isinstance(indices, np.ndarray) else ()
            ):
                written = index - size if index < 0 else index
                message = f"index {written} is out of bounds for axis {axis} with size {size}"
                raise OutOfBoundsError(message, source_info_util.summarize(equation.source_info))
        for inner in jaxprs_in_params(equation.params):
            _require_indices_in_bounds(inner)


def _whole_numbers(value: Any) -> np.ndarray | None:
    """The entries in a row, if they are whole numbers or truth values."""
    dtype = np.result_type(value) if isinstance(value, int | float) else getattr(value, "dtype", None)
    is_known = not isinstance(value, jax.core.Tracer) and getattr(dtype, "kind", "") in ("b", "i", "u")
    return np.ravel(np.asarray(value)) if is_known else None


def _are_aligned(equation: JaxprEqn) -> bool:
    """Whether its operands have one shape, or are single numbers."""
    return len({shape_of(variable) for variable in equation.invars} - {()}) <= 1


def _starts(equation: JaxprEqn, inputs: list[Any]) -> Iterator[tuple[int, Any]]:
    """Each axis that an operation reads without a check of its own, and the index there if it is known."""
    name, params = equation.primitive.name, equation.params
    if name == "dynamic_slice":
        yield from ((axis, at) for axis, at in enumerate(inputs[1:]) if params["slice_sizes"][axis] == 1)
    elif name == "gather" and params["mode"] == lax.GatherScatterMode.PROMISE_IN_BOUNDS:
        columns = inputs[1] if isinstance(inputs[1], list) else inputs[1:]
        if len(axes := params["dimension_numbers"].start_index_map) == len(columns):
            yield from zip(axes, columns, strict=True)
