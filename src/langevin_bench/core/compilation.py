"""Compiling quickly, at some cost in the speed of the compiled code."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import jax

_BRIEF_OPTIONS: dict[str, Any] = {
    "xla_backend_optimization_level": 1,
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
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


@functools.cache
def brief_options() -> dict[str, Any]:
    """Those that this version of XLA knows."""
    known, program = {}, jax.jit(lambda: 0).lower()
    for name, value in _BRIEF_OPTIONS.items() if jax.default_backend() == "cpu" else ():
        with contextlib.suppress(jax.errors.JaxRuntimeError):
            program.compile({name: value})
            known[name] = value
    return known
