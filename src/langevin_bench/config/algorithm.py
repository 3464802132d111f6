"""An algorithm config becomes an `Algorithm`."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Collection
from typing import Any

from langevin_bench.config.algorithm_lines import located
from langevin_bench.config.algorithm_schema import AlgorithmSchema, GradientSchema
from langevin_bench.config.compose import CONF_DIR, Config, available, read_alone, validate
from langevin_bench.config.defaults import compose_file
from langevin_bench.config.plugins import load_plugin
from langevin_bench.core import syntax
from langevin_bench.core.arguments import whole_number
from langevin_bench.core.errors import InputError, UnsupportedError, naming, suggestion
from langevin_bench.core.formula import Formula
from langevin_bench.kernels import Algorithm, Integrator, Scheme
from langevin_bench.kernels.built_in import INTEGRATORS, REQUIRES
from langevin_bench.kernels.equations import Equations
from langevin_bench.kernels.gradient import Estimator
from langevin_bench.kernels.graph import WALLS
from langevin_bench.kernels.parsing import parse_step
from langevin_bench.kernels.preconditioning import Fitter
from langevin_bench.kernels.protocol import require_declarations
from langevin_bench.kernels.running_quantile import RunningQuantile
from langevin_bench.sampling.warm_up_metric import WarmUpMetric
from langevin_bench.targets.derived import CONSTANTS, SCALE_FREE


def build_algorithm(config: Config) -> Algorithm:
    spec = validate(AlgorithmSchema, config)
    second_parameter(config)
    try:
        try:
            scheme = _scheme(spec, config, CONSTANTS)
        except InputError:
            if not (declared := _declared_constants(config)):
                raise
            scheme = _scheme(spec, config, {*CONSTANTS, *declared})
        _refuse_stray_params(config, spec, scheme)
    except InputError as error:
        named = str(error).startswith((f"{config.source}:", f"{config.source},"))
        raise type(error)(str(error) if named else f"{config.source}: {error}") from error.__cause__
    label = spec.label or config.name
    return Algorithm(
        scheme,
        params=spec.params,
        smoothing=None if spec.smoothing is None else Formula(spec.smoothing),
        name=config.name,
        label=f"{label} (control)" if spec.control else label,
        control=spec.control,
        sampler=_sampler(spec, config),
    )


def second_parameter(config: Config) -> dict[str, list[float]]:
    """The config's `tune`, or nothing if an override has fixed that parameter or taken it away."""

    def value(values: dict[str, Any], name: str) -> Any:
        if name != "stages":
            return (values.get("params") or {}).get(name)
        return values.get("stages", 10) if values.get("integrator") == "leapfrog" else None

    if not config.values.get("tune"):
        return {}
    ((name, choices),) = (validate(AlgorithmSchema, config).tune or {}).items()
    file = compose_file(config.path, CONF_DIR / config.group).values
    if name in (file.get("tune") or ()) and value(file, name) != value(config.values, name):
        return {}
    if value(config.values, name) is None:
        hint = suggestion(name, config.values.get("params") or (), "")
        raise InputError(f"{config.source}: tune: '{name}' is no param, nor the stages of leapfrog. {hint}")
    if name == "stages":
        with naming(f"{config.source}: tune"):
            choices = [whole_number("stages", round(n) if n.is_integer() else n, 1, 1000) for n in choices]
    return {name: sorted(set(choices))}


def _sampler(spec: AlgorithmSchema, config: Config) -> Callable[..., Any] | None:
    if spec.sampler is None:
        return None
    if not callable(run := load_plugin(spec.sampler, config)):
        raise InputError(f"{config.source}: {spec.sampler} must be a function run(oracle, start, key).")
    return functools.partial(run, **{name: config.values["params"][name] for name in spec.params})


def _scheme(spec: AlgorithmSchema, config: Config, constants: Collection[str]) -> Scheme:
    settings: dict[str, Any] = (
        spec.settings if spec.stages is None else {**spec.settings, "stages": spec.stages}
    )
    gradient = _estimator(spec, settings)
    if spec.step is None:
        own = {key: value for key, value in settings.items() if not (gradient and key == "batch")}
        integrator = _named_integrator(spec, config, own)
    else:
        integrator = _equations(spec, config, settings, constants)
    requires = [*spec.requires, *(REQUIRES.get(spec.integrator, ()) if spec.step is None else ())]
    formulas = [
        ("taming", spec.taming or "0", ["g", "x", *spec.numbers]),
        ("schedule", spec.schedule, ["k", *spec.params]),
        *(("requires", text, [*spec.params, *settings, *WALLS]) for text in requires),
    ]
    for key, text, names in formulas:
        with naming(key):
            syntax.require_names(text, ["h", "dim", *names, *constants])
    scheme = Scheme(
        drift=spec.drift if integrator.takes - {"U"} else "none",
        subgradient=spec.subgradient,
        taming=None if spec.taming is None else Formula(spec.taming),
        running_quantile=RunningQuantile(**dict(spec.running_quantile)) if spec.running_quantile else None,
        integrator=integrator,
        metropolis=spec.metropolis,
        schedule=None if spec.schedule.strip() == "h" else Formula(spec.schedule),
        gradient=gradient,
        requires=tuple(map(Formula, requires)),
        settings=tuple(sorted(settings.items())),
        precondition=_precondition(spec, constants),
    )
    read = (scheme.names | Formula(spec.smoothing or "0").variables) - {*spec.params, *settings}
    for name in sorted(read.intersection(constants) - set(SCALE_FREE)) if scheme.precondition else ():
        raise UnsupportedError(
            f"It reads the target's constant {name}, which `precondition` would change. Make it a param."
        )
    return scheme


def _precondition(spec: AlgorithmSchema, constants: Collection[str]) -> Formula | Fitter | None:
    if spec.precondition is None or spec.precondition in ("diagonal", "dense"):
        return None if spec.precondition is None else WarmUpMetric(spec.precondition == "dense")
    with naming("precondition"):
        if "x" in (formula := Formula(spec.precondition)).variables:
            raise InputError("one that depends on x needs a divergence term. Write it into a `step`.")
        for name in sorted(formula.variables - {"dim", *spec.params, *constants}):
            hint = suggestion(
                name, ["diagonal", "dense", *spec.params], "Write diagonal, dense, or a formula."
            )
            raise InputError(f"the name '{name}' is unknown. {hint}")
    return formula


def _declared_constants(config: Config) -> set[str]:
    """The names of the constants in the user's own targets."""
    names = set[str]()
    for path in available("target", config.config_dir).values() if config.config_dir else ():
        with contextlib.suppress(InputError, TypeError):  # Whoever loads that target hears of its fault.
            names.update(() if path.is_relative_to(CONF_DIR) else read_alone(path).get("constants", ()))
    return names


def _estimator(spec: AlgorithmSchema, settings: dict[str, Any]) -> Estimator | None:
    implied = GradientSchema() if spec.step is None and spec.integrator == "minibatch" else None
    if (gradient := spec.gradient or implied) is None:
        return None
    batch = gradient.batch or whole_number("batch", settings.get("batch", Estimator.batch), 1, 100_000)
    return Estimator(gradient.estimator, batch, gradient.refresh)


def _equations(
    spec: AlgorithmSchema, config: Config, settings: dict[str, Any], constants: Collection[str]
) -> Equations:
    file = compose_file(config.path, CONF_DIR / config.group)
    # A step replaces an integrator that it inherits, but not one that is named beside it or after it.
    later = config.values.get("integrator") != file.values.get("integrator")
    if spec.integrator != "euler" and (
        later or ("integrator" in file.own and spec.step == file.values.get("step"))
    ):
        raise InputError("`step` and `integrator` both say how to move. Set `step: null`, or leave one out.")
    for name, value in settings.items():
        if isinstance(value, str):
            raise InputError(f"settings.{name}: a step reads only numbers, not '{value}'.")
    lines = parse_step(
        located(config, "step", str(spec.step)),
        {name: located(config, f"state.{name}", text) for name, text in (spec.state or {}).items()},
        None if spec.log_proposal is None else located(config, "log_proposal", spec.log_proposal),
        names=spec.numbers,
        constants=[*constants, *WALLS],
        settings=settings,
    )
    return Equations(lines, spec.adjusted)


def _refuse_stray_params(config: Config, spec: AlgorithmSchema, scheme: Scheme) -> None:
    """A param that an override adds and nothing reads is a misspelling."""
    read = scheme.names.union(
        *(Formula(text or "0").variables for text in (spec.smoothing, spec.precondition))
    )
    if spec.has_plugin or spec.sampler or read.issuperset(spec.params):
        return
    own = compose_file(config.path, CONF_DIR / config.group).values
    known = {*(own.get("params") or ()), *read.intersection(spec.params)}
    if own.get("integrator") == config.values.get("integrator"):
        for name in sorted(spec.params.keys() - known):
            hint = suggestion(name, known) if known else "Nothing reads it."
            raise InputError(f"unknown key 'params.{name}'. {hint}")


def _named_integrator(spec: AlgorithmSchema, config: Config, settings: dict[str, Any]) -> Integrator:
    name = spec.integrator
    if not spec.has_plugin and name not in INTEGRATORS:
        raise InputError(
            f"There is no integrator '{name}'. {suggestion(name, INTEGRATORS)} "
            "Write your own as `step`, or name a class as my_file.MyClass."
        )
    kind = load_plugin(name, config) if spec.has_plugin else INTEGRATORS[name]
    if isinstance(kind, Equations):
        for key in sorted(settings):
            raise InputError(f"The {name} integrator has no `{key}`.")
        for key in sorted(kind.reads - {"h", *spec.params}):
            raise InputError(f"The {name} integrator reads `{key}`, which `params` must give.")
        return kind
    if not (isinstance(kind, type) and issubclass(kind, Integrator)):
        raise InputError(f"{name} must be a subclass of langevin_bench.Integrator.")
    fields = [field.name for field in dataclasses.fields(kind)]
    for key in sorted(settings.keys() - set(fields)):
        hint = suggestion(key, fields) if fields else "A setting is a field of a @dataclass(frozen=True)."
        raise InputError(f"The {name} integrator has no `{key}`. {hint}")
    try:
        integrator = kind(**settings)
        hash(integrator)
        require_declarations(integrator)
    except InputError:
        raise
    except Exception as error:  # A user's class may raise anything.
        raise InputError(f"Cannot make the integrator {name}: {type(error).__name__}: {error}") from error
    return integrator
