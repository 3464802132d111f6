"""Objects that compiled code takes as arguments."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

_Layout = tuple[type, tuple[str, ...], tuple[tuple[str, Any], ...]]


class Pytree:
    """Every subclass is a JAX pytree. Its attributes are traced, but for fields with `{"static": True}`.

    `jax.tree_util.register_dataclass` will not do: JAX 0.10 to 0.12 take two such classes with one layout
    for equal, and can then run the code of one for the other. Here the class is in the key.
    """

    def __init_subclass__(cls) -> None:
        jax.tree_util.register_pytree_node(cls, _flatten, _unflatten)


@functools.cache
def _names(cls: type, attributes: tuple[str, ...]) -> tuple[tuple[str, ...], list[str]]:
    """Those that are traced, and those that are static."""
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    static = [field.name for field in fields if field.metadata.get("static")]
    return tuple(sorted({*attributes, *(field.name for field in fields)}.difference(static))), static


def _flatten(node: Pytree) -> tuple[list[Any], _Layout]:
    cls: type = type(node)
    traced, static = _names(cls, tuple(vars(node)))
    fixed = tuple([(name, getattr(node, name)) for name in static])
    return [_unshared(getattr(node, name)) for name in traced], (cls, traced, fixed)


def _unshared(child: Any) -> Any:
    """A new view of an array, of which JAX can have no copy at the caller's precision: see `core.traces`."""
    return child.view() if type(child) is np.ndarray else child


def _unflatten(layout: _Layout, children: Iterable[Any]) -> Any:
    cls, traced, fixed = layout
    node: Any = object.__new__(cls)
    for name, value in (*zip(traced, children, strict=True), *fixed):
        object.__setattr__(node, name, value)
    return node
