"""Langevin Bench: samplers, metrics and checks of theory for densities proportional to exp(-U).

Names are imported on first use, so that the command line starts without loading JAX.
"""

import importlib
from typing import Any

_HOMES = {
    "InputError": "core.errors",
    "UnsupportedError": "core.errors",
    "Target": "targets",
    "Penalty": "targets.penalties",
    **dict.fromkeys(("Integrator", "GaussianStep", "Kernel", "Move", "Noise"), "kernels"),
    "load_target": "api",
    "load_algorithm": "api",
    "load_annealing": "api",
    "sample": "sampling.named",
    "exact_law": "laws.named",
    "exact_laws": "laws.named",
    "anneal": "api",
    "anneal_batch": "api",
    "reference": "references.named",
    "active_trace": "proximal",
    "fit_rate": "metrics",
    "verify": "api",
    "measure": "api",
    "study": "api",
    "Estimate": "core.estimate",
}

__all__ = [*_HOMES, "metrics"]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return importlib.import_module(f"{__name__}.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
