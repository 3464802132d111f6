"""The laws that users ask for."""

import contextlib
import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from langevin_bench.core.arguments import positive_number, positive_numbers, real_numbers, whole_number
from langevin_bench.core.errors import InputError
from langevin_bench.core.estimate import Estimate
from langevin_bench.kernels import Algorithm, Kernel
from langevin_bench.kernels.algorithm import scheduled_steps
from langevin_bench.laws.any_step import by_quadrature
from langevin_bench.laws.averaged import averaged_laws
from langevin_bench.laws.expectations import mean_of
from langevin_bench.laws.gaussian import Normal
from langevin_bench.laws.integrators import require_followable
from langevin_bench.laws.law import Law, NoExactLaw, Solution
from langevin_bench.laws.observable import Observable
from langevin_bench.laws.probes import drifts
from langevin_bench.laws.rotation import separating_rotation
from langevin_bench.laws.routes import LawRequest, by_closed_form, by_coordinates, by_radius, by_rotation
from langevin_bench.sampling.chains import require_kinds
from langevin_bench.sampling.starts import Start
from langevin_bench.targets import Target
from langevin_bench.targets.structure import Structure, structure

_MOST_SCHEDULED_STEPS = 20_000


def exact_law(
    target: Target,
    algorithm: Algorithm,
    step_size: float,
    steps: float | None = None,
    start: Any = None,
    *,
    against: Target | None = None,
    averaged: bool = False,
) -> Law:
    """Compute the law of a chain without sampling it.

    A linear step on a Gaussian target has a closed form. Otherwise the law is carried forward on a grid: for
    a line, a plane, each coordinate of a product, or the radius.

    Args:
        target: The law that the chain aims at.
        algorithm: The sampler.
        step_size: The step size h.
        steps: The number of steps. By default the law is the stationary one.
        start: A number for every coordinate, a point (dim,), or a Gaussian `{"mean": ..., "sd": ...}`. A
            finite number of steps needs one.
        against: The law to which distances are taken. By default it is the target.
        averaged: Take the mean of the laws at steps 1 to `steps`.

    Returns:
        The law, with its distances, moments and numerical errors.

    Raises:
        NoExactLaw: No method applies. The message says why.
    """
    return exact_laws(target, algorithm, step_size, [steps], start, against=against, averaged=averaged)[0]


def exact_laws(
    target: Target,
    algorithm: Algorithm,
    step_size: float,
    steps: Iterable[float | None],
    start: Any = None,
    *,
    against: Target | None = None,
    averaged: bool = False,
) -> list[Law]:
    """Compute a chain's law after several numbers of steps, for about the cost of the last.

    Args:
        steps: The numbers of steps, in which inf is stationarity. The other arguments are those of
            `exact_law`.

    Returns:
        A law for each entry of `steps`, in order.
    """
    require_kinds(target, algorithm)
    step_size = positive_number("step size", step_size)
    if not isinstance(steps, Iterable) or not (listed := list(steps)):
        raise InputError(f"`steps` must list one or more iterations, not {steps!r}.")
    counts = [math.inf if k in (None, math.inf) else whole_number("steps", k, 0, 2**53) for k in listed]

    def laws_at(counts: Sequence[float]) -> list[Law]:
        request = chain_request(target, algorithm, step_size, counts, start, against)
        if algorithm.scheme.metropolis and set(counts) <= {0, math.inf}:
            # The stationary law is the target whatever the step; only the contraction rate needs more.
            with contextlib.suppress(NoExactLaw):
                return _solve(request)
            return _solve(replace(request, kernel=None))
        return _solve(request)

    try:
        laws = averaged_laws(laws_at, counts) if averaged else laws_at(counts)
    except NoExactLaw as error:
        raise type(error)(
            f"No exact law for {algorithm.name} on {target.name} at h = {step_size:g}. {error}"
        ) from None
    return [_reading_formulas(law, target, {**algorithm.params, "h": step_size}) for law in laws]


def chain_request(
    target: Target,
    algorithm: Algorithm,
    step_size: float,
    steps: Sequence[float],
    start: Any,
    against: Target | None = None,
) -> LawRequest:
    """What the routes need to follow this chain. NoExactLaw if none could."""
    request, kernel = _request(target, against, list(steps), start), algorithm.kernel(target, step_size)
    if not any(steps):
        return request
    _require_markov(request.form, kernel)
    schedule = _schedule(target, algorithm, step_size, max(steps)) if algorithm.scheme.schedule else None
    return replace(request, kernel=kernel, schedule=schedule)


def _reading_formulas(law: Law, target: Target, names: Mapping[str, float]) -> Law:
    def read(law: Law, formula: str) -> Estimate:
        return mean_of(law, Observable.of(formula, target, names))

    return replace(law, read_formula=read)


def start_law(target: Target, start: Any) -> Law:
    """The law of `start`, with its distances to the target."""
    return _reading_formulas(_solve(_request(target, None, [0], start))[0], target, {})


def target_law(target: Target, against: Target | None = None) -> Law:
    """The target's own law, with its distances to `against`."""
    return _reading_formulas(_solve(_request(target, against, [math.inf], None))[0], target, {})


def _request(target: Target, against: Target | None, steps: list[float], start: Any) -> LawRequest:
    against = target if against is None else against
    for role, value in (("target", target), ("law to compare against", against)):
        if not isinstance(value, Target):
            raise InputError(f"The {role} must be a Target, such as lb.load_target(name), not {value!r:.60}.")
    form, other = structure(target), structure(against)
    if (form.dim, form.period) != (other.dim, other.period):
        raise InputError(f"{target!r} and {against!r} must have the same dim and period to be compared.")
    if start is None and any(map(math.isfinite, steps)):
        raise InputError(
            "A law after a finite number of steps needs `start`, such as 3.0 or {'mean': 0, 'sd': 2}."
        )
    return LawRequest(form, other, steps, *read_start(target, start))


def read_start(target: Target, start: Any) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the sd of a start, each (dim,). None is the origin."""
    for part in start.values() if isinstance(start, Mapping) else [0 if start is None else start]:
        if real_numbers("start", part).shape not in ((), (1,), (target.dim,)):
            raise InputError(
                f"The start has shape {np.shape(part)}. Give one number, or {target.dim} of them."
            )
    first = Start.of(0 if start is None else start, target, (1, target.dim))
    sd = np.zeros(target.dim) if first.spread is None else first.spread[0]
    return first.centre[0], sd


def _require_markov(form: Structure, kernel: Kernel) -> None:
    if reason := kernel.scheme.why_not_markov():
        raise NoExactLaw(reason)
    require_followable(kernel, form.dim)
    if form.period:
        points = np.random.default_rng(0).uniform(-0.5, 0.5, (16, form.dim)) * form.period
        if not np.allclose(drifts(kernel, points), drifts(kernel, points + form.period)):
            raise NoExactLaw("Its drift is not the same on every turn of the circle.")


def _schedule(target: Target, algorithm: Algorithm, step_size: float, steps: float) -> np.ndarray:
    if math.isinf(steps):
        raise NoExactLaw("Its step changes with k, so it has no stationary law. Give `steps` and `start`.")
    if steps > _MOST_SCHEDULED_STEPS:
        raise NoExactLaw(f"A schedule is followed step by step, for at most {_MOST_SCHEDULED_STEPS:,} steps.")
    sizes = scheduled_steps(algorithm.kernels(target, [step_size]), np.arange(steps))[0]
    return positive_numbers(f"steps that the schedule of {algorithm.name} gives", sizes)


def _solve(request: LawRequest) -> list[Law]:
    for route in (by_closed_form, by_coordinates, by_radius, by_rotation, by_quadrature):
        if (laws := route(request)) is not None:
            return _beyond_two_moments(laws, request) if route is by_closed_form else laws
    raise NoExactLaw(_obstacle(request))


def _beyond_two_moments(laws: list[Law], request: LawRequest) -> list[Law]:
    """On a line, a grid gives what the closed form of a random time lacks, once that is asked for."""
    if request.form.dim > 1 or request.kernel is None or not request.kernel.scheme.uniforms:
        return laws

    @functools.cache
    def on_grids() -> list[Law] | None:
        with contextlib.suppress(NoExactLaw):
            return by_quadrature(request)
        return None

    def whole(index: int, level: int) -> Solution | None:
        found = on_grids()
        return found[index].solutions[: level + 1][-1] if found else None

    return [
        replace(
            law,
            method=f"{law.method}, and the rest by the transfer operator",
            solutions=[
                replace(cast(Normal, law.solutions[0]), whole=functools.partial(whole, index, level))
                for level in range(3)
            ],
        )
        if law.steps
        else law
        for index, law in enumerate(laws)
    ]


def _obstacle(request: LawRequest) -> str:
    """In three dimensions or more."""
    form, kernel = request.form, request.kernel
    if not (form.gaussian or form.separable or form.radial):
        if separating_rotation(form):
            return (
                "The target is separable along other axes. That needs an unadjusted Gaussian step which acts "
                "along them, and a start with one sd."
            )
        return "The target has more than two dimensions, and is not Gaussian, separable or radial."
    if kernel is None or _shapes(form).isdisjoint(_shapes(request.against)):
        return "The two targets are not both Gaussian, both separable or both radial."
    if kernel.scheme.metropolis:
        return "Under Metropolis with this proposal, only the stationary law, the target, is known."
    needs = {
        "gaussian": "linear",
        "separable": "coordinatewise",
        "radial": "rotation equivariant" if kernel.scheme.has_gaussian_draw else "a Gaussian draw",
    }
    wanted = " or ".join(needs[name] for name in sorted(_shapes(form)))
    return f"On this target the step must be {wanted}, and it is not."


def _shapes(form: Structure) -> set[str]:
    return {name for name in ("gaussian", "separable", "radial") if getattr(form, name)}
