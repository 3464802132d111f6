"""The mean of a formula under an exact law, and under the target."""

import contextlib
import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.core.estimate import Estimate
from langevin_bench.core.formula import Formula
from langevin_bench.laws import Law, NoExactLaw, target_law
from langevin_bench.laws.expectations import mean_of
from langevin_bench.laws.heavy import HeavyTails
from langevin_bench.laws.observable import Observable
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.quantities.far_field import FarField
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case
from langevin_bench.quantities.sampled_mean import from_below, infinite_mean, sampled_mean, why_heavy
from langevin_bench.references import Reference, has_exact_draws
from langevin_bench.references.named import on_named_scale
from langevin_bench.references.record import MARKOV_WORTH
from langevin_bench.targets import Target

_MOST_DRAWS, _MOST_NUMBERS, _FEWEST_DRAWS = 2**17, 2**21, 512
_MARKOV_DRAWS = 4096


def formula_argument(argument: Any) -> str:
    if isinstance(argument, bool) or not isinstance(argument, str | int | float):
        raise InputError(
            f"give a formula in x, such as x[0]**2, not {argument!r:.60}. In YAML, put it in quotes."
        )
    return Formula(str(argument)).text


def observable_of(case: Case, at: At) -> Observable:
    names = {**case.algorithm.params, **{axis: value for axis, value in at.items() if axis != "k"}}
    read = sorted(Formula(case.argument).variables & names.keys())
    if not Formula(case.argument).variables <= {"x", "U", "dim", *read}:
        Observable.of(
            case.argument, case.target, names, named=True
        )  # Its refusal can then suggest any of the names.
    return _observable(case.argument, case.target, tuple((name, names[name]) for name in read))


@functools.lru_cache(maxsize=32)
def _observable(text: str, target: Target, names: tuple[tuple[str, float], ...]) -> Observable:
    return Observable.of(text, target, dict(names), named=True)


def mean_under(law: Law, f: Observable) -> Measurement:
    """By quadrature, or else from draws of the law."""
    try:
        found = mean_of(law, f)
    except NoExactLaw:
        draws = law.solutions[0].draw(np.random.default_rng(0), _draws(f.target))
        heavy = HeavyTails.of_law(law)
        return _of_draws(draws, f, f"draws from the {law.method}", heavy.order if heavy else math.inf)
    if math.isinf(found.error):
        return Measurement(
            None, None, law.method, f"the mean of {f.text} rests on tails or a pole that no grid resolves"
        )
    return (
        Measurement.of(found, law.method)
        if math.isfinite(found.value)
        else infinite_mean(found.value, law.method)
    )


@functools.lru_cache(maxsize=32)
def target_mean(f: Observable) -> Measurement:
    """A reference that is not certified raises UnsupportedError."""
    target = f.target
    with contextlib.suppress(NoExactLaw):
        return mean_under(target_law(target), f)
    is_at_hand = target.has_supplied_reference or has_exact_draws(target)
    truth = shared_reference(target, _draws(target) if is_at_hand else _MARKOV_DRAWS)
    if not truth.has_draws and (known := _of_moments(on_named_scale(truth, target), f)):
        return known
    found = _of_draws(truth.draws, f, "reference draws", _far_field(target, truth.draws).target_order())
    return found if truth.exact else replace(found, low=_discounted(found.low), high=_discounted(found.high))


def _discounted(mean: Estimate | None) -> Estimate | None:
    """For shuffled draws of Markov chains, which look independent and are not."""
    if mean is None:
        return None
    widening = MARKOV_WORTH**-0.5
    replicates = tuple(mean.value + widening * (value - mean.value) for value in mean.replicates)
    trials = math.ceil(mean.trials * MARKOV_WORTH)
    return replace(mean, stderr=widening * mean.stderr, replicates=replicates, trials=trials)


def _of_moments(truth: Reference, f: Observable) -> Measurement | None:
    """If the formula is one coordinate, or its square."""
    if f.target.is_transformed and f.variables is None:
        return None
    text = "".join(f.text.split())
    places = {f"x[{i}]": i for i in range(len(truth.mean))}
    if f.variables:
        places = {} if "x" in dict((*f.variables.layout, *f.variables.derived)) else places
        places |= {name: i for i, name in enumerate(f.target.coordinates)}
    if (place := places.get(text.removesuffix("**2"))) is None:
        return None
    value, error = truth.mean, truth.mean_stderr
    if text.endswith("**2"):
        value, error = truth.second_moment, truth.second_moment_stderr
    return Measurement.of(Estimate(float(value[place]), stderr=float(error[place])), truth.method)


def _draws(target: Target) -> int:
    return int(np.clip(_MOST_NUMBERS // target.dim, _FEWEST_DRAWS, _MOST_DRAWS))


def _far_field(target: Target, draws: np.ndarray) -> FarField:
    centre = np.median(draws, axis=0)
    return FarField(target, centre, float(np.median(np.linalg.norm(draws - centre, axis=1))) or 1.0)


def _of_draws(draws: np.ndarray, f: Observable, method: str, order: float) -> Measurement:
    values, (power, nonnegative) = f(draws), _far_field(f.target, draws).growth(f)
    doubt = why_heavy(values, power, {"law": order}) if np.isfinite(values).all() else ""
    return from_below(sampled_mean(values[:, None], method), doubt, nonnegative and values.min() >= 0)
