"""A user's own quantity: a Python function beside their configs, named as `my_file.my_quantity`.

A function that takes `law` is called at each of the law's resolutions, which gives its numerical error.
`target` and `algorithm` are as `lb.sample` takes them. It returns a number, which is taken to have no noise,
or an `lb.Estimate` with a sampling `stderr` or a numerical `error`.
"""

import inspect
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from langevin_bench.config.compose import CONF_DIR, Config
from langevin_bench.config.plugins import load_plugin
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.core.estimate import Estimate
from langevin_bench.laws import Law
from langevin_bench.laws.law import resolution_error
from langevin_bench.quantities.chain_law import shared_laws, start_of
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case, Quantity, Reading

_ARGUMENTS = ("law", "target", "algorithm", "h", "k", "dim", "start")
_METHOD = "your function"


def own_function(dotted: str, config_dir: Path | None) -> Config:
    """The function as a config, so that a cell's key covers its file. One that cannot work is refused."""
    root = config_dir or CONF_DIR
    relative = Path(*dotted.split(".")[:-1] or ["."])
    # Its file may also lie beside the study or the claim that names it.
    homes = [group for group in ("study", "claim") if (root / group / f"{relative}.py").is_file()]
    values = {"function": ".".join([*homes[:1], dotted])}
    config = Config("quantity", dotted, values, root / "quantity" / "function", config_dir)
    _wanted(load_plugin(values["function"], config), dotted)
    return config


def _dotted_name(argument: Any) -> str:
    if not isinstance(argument, str):
        raise InputError(f"function takes a name such as my_file.my_quantity, not {argument!r}.")
    return argument


def _wanted(function: Any, name: str) -> list[str]:
    if not callable(function):
        raise InputError(f"{name} must be a function.")
    parameters = inspect.signature(function).parameters.values()
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            return list(_ARGUMENTS)
        if parameter.name not in _ARGUMENTS and parameter.default is parameter.empty:
            hint = suggestion(parameter.name, _ARGUMENTS)
            raise InputError(f"{name} asks for '{parameter.name}', which is not on offer. {hint}")
    return [parameter.name for parameter in parameters if parameter.name in _ARGUMENTS]


def measure(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    name, function = case.argument
    wanted = _wanted(function, name)
    for at in points:
        algorithm, start = case.algorithm_at(at), start_of(case)
        k = at["k"] if math.isinf(at["k"]) else int(at["k"])
        offered = {"target": case.target, "algorithm": algorithm, "dim": case.target.dim, "start": start}
        given = {key: value for key, value in {**offered, "h": at["h"], "k": k}.items() if key in wanted}

        def call(given: dict[str, Any] = given, **law: Law) -> Estimate:
            return _as_estimate(_call(function, name, given | law), name)

        if "law" in wanted:
            yield {
                "function": _of_law(call, shared_laws(case.target, algorithm, at["h"], [k], start)[0], case)
            }
        else:
            yield {"function": Measurement.of(call(), _METHOD)}


def _of_law(call: Callable[..., Estimate], law: Law, case: Case) -> Measurement:
    """The change between the law's resolutions gives the numerical error, as for a built-in quantity."""
    best = call(law=law)
    others = [call(law=replace(law, solutions=[solution])).value for solution in law.solutions[1:]]
    if math.isfinite(best.value):
        error = resolution_error([best.value, *others]) + law.solutions[0].rounding * abs(best.value)
        best = replace(best, error=best.error + error)
    method = f"{_METHOD}, of the {law.method}"
    if not law.conditional:
        return Measurement.of(best, method)
    if case.settings["given_survival"]:
        return Measurement.of(best, method)
    return Measurement.unknown(
        "the chain is transient; `settings: {given_survival: true}` takes the survivors"
    )


def _call(function: Callable[..., Any], name: str, arguments: dict[str, Any]) -> Any:
    try:
        return function(**arguments)
    except InputError:
        raise
    except Exception as error:  # A user's function may raise anything.
        raise InputError(f"{name} raised {type(error).__name__}: {error}") from error


def _as_estimate(result: Any, name: str) -> Estimate:
    if isinstance(result, Estimate):
        return replace(
            result, value=float(result.value), error=float(result.error), stderr=float(result.stderr)
        )
    is_number = isinstance(result, numbers.Real) or (hasattr(result, "__array__") and np.size(result) == 1)
    if not is_number:
        raise InputError(f"{name} must return one number or an lb.Estimate, not {result!r:.60}.")
    return Estimate(float(np.asarray(result).item()))


QUANTITIES = [
    Quantity(
        "function",
        "Your own: {function: my_file.my_quantity}",
        measure,
        {"h": None, "k": None, "smoothing": ()},
        limits=(-math.inf, math.inf),
        settings={"given_survival": False},
        symbol="{argument}",
        argument=_dotted_name,
    )
]
