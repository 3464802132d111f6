"""An algorithm config becomes an `Algorithm`."""

import dataclasses

from langevin_bench.config.algorithm_schema import AlgorithmSchema
from langevin_bench.config.compose import Config, validate
from langevin_bench.errors import InputError, suggestion
from langevin_bench.formula import Formula
from langevin_bench.kernels import Algorithm, Integrator, Scheme
from langevin_bench.kernels.integrators import INTEGRATORS
from langevin_bench.kernels.running_quantile import RunningQuantile


def build_algorithm(config: Config) -> Algorithm:
    spec = validate(AlgorithmSchema, config)
    try:
        scheme = Scheme(
            drift=spec.drift,
            subgradient=spec.subgradient,
            taming=None if spec.taming is None else Formula(spec.taming),
            running_quantile=spec.running_quantile and RunningQuantile(**dict(spec.running_quantile)),
            integrator=_integrator(spec),
            metropolis=spec.metropolis,
            schedule=None if spec.schedule.strip() == "h" else Formula(spec.schedule),
        )
    except InputError as error:
        raise type(error)(f"{config.source}: {error}") from None
    label = spec.label or config.name
    return Algorithm(
        scheme,
        params=spec.params,
        smoothing=None if spec.smoothing is None else Formula(spec.smoothing),
        name=config.name,
        label=f"{label} (control)" if spec.control else label,
        control=spec.control,
    )


def _integrator(spec: AlgorithmSchema) -> Integrator:
    if spec.integrator not in INTEGRATORS:
        raise InputError(
            f"There is no integrator '{spec.integrator}'. {suggestion(spec.integrator, INTEGRATORS)}"
        )
    kind = INTEGRATORS[spec.integrator]
    if spec.stages is None:
        return kind()
    if "stages" not in {field.name for field in dataclasses.fields(kind)}:
        raise InputError(f"The {spec.integrator} integrator has no `stages`.")
    return kind(stages=spec.stages)  # type: ignore[call-arg]
