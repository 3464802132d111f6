"""Compiling quickly, at some cost in the speed of the compiled code."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import jax

_NEWER_CODE_GENERATOR, _PARTS = "xla_cpu_use_fusion_emitters", "xla_cpu_parallel_codegen_split_count"
_BRIEF_OPTIONS: dict[str, Any] = {
    "xla_backend_optimization_level": 1,
    _NEWER_CODE_GENERATOR: False,
    _PARTS: 1,
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}


def briefly_compiled(function: Callable[..., Any], **settings: Any) -> Callable[..., Any]:
    """`jax.jit` for a program that runs for about a second, and would take longer to compile well."""
    return _jit(function, {}, settings)


def quick_jit(function: Callable[..., Any], **settings: Any) -> Callable[..., Any]:
    """`jax.jit` for a program that runs on a few points only, so that any optimising would be a loss."""
    return _jit(function, {"xla_backend_optimization_level": 0}, settings)


def _jit(function: Callable[..., Any], more: dict[str, Any], settings: dict[str, Any]) -> Callable[..., Any]:
    jitted = functools.cache(lambda: jax.jit(function, compiler_options=brief_options() | more, **settings))
    return lambda *arguments: jitted()(*arguments)


def older_code_generator() -> dict[str, Any]:
    """Compiling takes half as long, and running up to three times as long."""
    return _if_known(_NEWER_CODE_GENERATOR)


def on_one_core() -> dict[str, Any]:
    """Splitting a program, to compile its parts at once, adds a tenth to the work."""
    return _if_known(_PARTS)


def _if_known(option: str) -> dict[str, Any]:
    return {name: value for name, value in brief_options().items() if name == option}


@functools.cache
def brief_options() -> dict[str, Any]:
    """Those that this version of XLA knows."""
    known, program = {}, jax.jit(lambda: 0).lower()
    for name, value in _BRIEF_OPTIONS.items() if jax.default_backend() == "cpu" else ():
        with contextlib.suppress(jax.errors.JaxRuntimeError):
            program.compile({name: value})
            known[name] = value
    return known
