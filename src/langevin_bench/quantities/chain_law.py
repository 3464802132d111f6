"""Distances and moments of a chain's law at step k: exact where a law applies, and otherwise sampled."""

import contextlib
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from langevin_bench.core.allowance import cached_by_allowance
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.core.formula import Formula
from langevin_bench.kernels import Algorithm, Scheme
from langevin_bench.laws import Law, NoExactLaw, UnstableStep, exact_laws, target_law
from langevin_bench.laws.gaussian import Normal
from langevin_bench.laws.heavy import HeavyTails
from langevin_bench.laws.observable import Observable
from langevin_bench.quantities.formulas import formula_argument, mean_under, observable_of, target_mean
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case, Quantity
from langevin_bench.quantities.sampled_law import SIGNED, SampledLaws, given_survival
from langevin_bench.quantities.sampled_mean import difference
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

CHAIN_AXES = {"h": None, "k": None, "smoothing": ()}
SAMPLING_SETTINGS = {"given_survival": False, "sampled": False, "chains": 4096, "time": 20.0, "work": 2e9}
CHAIN_SETTINGS = {**SAMPLING_SETTINGS, "averaged": False}

_DESCRIPTIONS = {
    "w1": "W1 from the law at step k to the target",
    "w2": "W2 from the law at step k to the target",
    "w2_squared": "The square of w2",
    "kl": "KL(law at step k, target)",
    "tv": "Total variation to the target, from 0 to 1",
    "chi_squared": "The chi-squared divergence from the law at step k to the target",
    "fisher": "The relative Fisher information of the law at step k",
    "mean": "E x_1 at step k",
    "variance": "The variance of x_1",
    "sd": "The standard deviation of x_1",
    "second_moment": "E |x|^2",
    "second_moment_bias": "The absolute error of E |x|^2",
}
_WITH_ARGUMENT = {
    "renyi": "The Renyi divergence of any order: {renyi: 2}",
    "mean_of": "The mean of a formula in x, U and the params at step k: {mean_of: 'x[0]**3'}",
    "bias_of": "That mean minus the target's: {bias_of: 'x[0]**3'}",
}
_SYMBOLS = {
    "w1": r"W_1(\mu_k, \pi)",
    "w2": r"W_2(\mu_k, \pi)",
    "w2_squared": r"W_2^2(\mu_k, \pi)",
    "kl": r"\mathrm{KL}(\mu_k \,\|\, \pi)",
    "tv": r"\mathrm{TV}(\mu_k, \pi)",
    "chi_squared": r"\chi^2(\mu_k \,\|\, \pi)",
    "fisher": r"I(\mu_k \,\|\, \pi)",
    "renyi": r"R_{{argument}}(\mu_k \,\|\, \pi)",
    "mean": r"\mathbb{E}\,x_1",
    "variance": r"\mathrm{Var}\,x_1",
    "sd": r"\mathrm{sd}\,x_1",
    "second_moment": r"\mathbb{E}\,|x|^2",
    "second_moment_bias": r"\mathrm{error\ of}\ \mathbb{E}\,|x|^2",
    "mean_of": r"\mathrm{mean\ of}\ {argument}",
    "bias_of": r"\mathrm{bias\ of}\ {argument}",
}
_BIASES = (
    "w1",
    "w2",
    "w2_squared",
    "kl",
    "tv",
    "chi_squared",
    "renyi",
    "fisher",
    "second_moment_bias",
    "bias_of",
)
_LONG_STEP, _UNBIASED_KL = 0.37, 1e-9
_ONLY_BOUNDS = "try w2, kl or dim 1, on a radial target a start with mean 0, or `settings: {sampled: true}`"
_LIMITS = {"tv": (0.0, 1.0)} | dict.fromkeys(SIGNED, (-math.inf, math.inf))
_VARIABLES = {
    "_start": "The quantity at k = 0",
    "_before": "The quantity at step k - 1, or at the start for k = 0",
}
_NAMES = {name + suffix: (name, suffix) for name in _SYMBOLS for suffix in ("", *_VARIABLES)}


def start_of(case: Case) -> Any:
    return default_start(case.target) if case.start is None else case.start


def default_start(target: Target) -> dict[str, float]:
    """It is far from the target, has a finite KL, and keeps the law exact where one can be."""
    form = structure(target)
    only_radial = form.dim > 1 and form.radial and not (form.gaussian or form.separable)
    return {"mean": 0.0, "sd": 2.0} if only_radial else {"mean": 3.0, "sd": 1.0}


def runs_of(points: Sequence[At]) -> Iterator[tuple[At, list[float]]]:
    """Neighbouring points that differ only in k: one of them, and each k."""
    for _, group in itertools.groupby(
        points, lambda at: [value for axis, value in at.items() if axis != "k"]
    ):
        run = list(group)
        yield run[0], [at["k"] for at in run]


def shared_laws(
    target: Target, algorithm: Algorithm, h: float, steps: Sequence[float], start: Any, averaged: bool = False
) -> list[Law]:
    """`exact_laws`, remembered, since claims often ask different questions of the same laws."""
    parts = (algorithm.scheme, tuple(algorithm.params.items()), algorithm.smoothing, algorithm.name)
    counts = tuple(k if math.isinf(k) else int(k) for k in steps)
    return _laws(target, *parts, h, counts, json.dumps(start), averaged)


@cached_by_allowance(8)  # A kinetic law keeps its operators, which can take 100 MB.
def _laws(
    target: Target,
    scheme: Scheme,
    params: tuple[tuple[str, float], ...],
    smoothing: Formula | None,
    name: str,
    h: float,
    steps: tuple[float, ...],
    start: str,
    averaged: bool,
) -> list[Law]:
    algorithm = Algorithm(scheme, dict(params), smoothing, name)
    return exact_laws(target, algorithm, h, steps, json.loads(start), averaged=averaged)


def read_law(law: Law, name: str, case: Case, at: At | None = None) -> Measurement:
    try:
        if name in ("mean_of", "bias_of"):
            found = _of_formula(law, name, case, at or {})
        else:
            low, high = _ends(law, name, case.target, case.argument if name == "renyi" else None)
            found = _between(low, high, law.method)
    except UnsupportedError as reason:
        return Measurement.unknown(str(reason))
    return given_survival(found, name, case) if law.conditional else found


def _between(low: Estimate, high: Estimate, method: str) -> Measurement:
    if math.isnan(low.value):
        return Measurement(None, None, method, "the tails are too heavy for this to have a value")
    bounded = high if math.isfinite(high.value) or low == high else None
    return Measurement(low, bounded, method, remedy="" if low == high else _ONLY_BOUNDS)


def _of_formula(law: Law, name: str, case: Case, at: At) -> Measurement:
    f = observable_of(case, at)
    found = mean_under(law, f)
    return found if name == "mean_of" else difference(found, target_mean(f))


def _ends(law: Law, name: str, target: Target, order: float | None = None) -> tuple[Estimate, Estimate]:
    if name == "w2_squared":
        low, high = _ends(law, "w2", target)
        return low.squared(), high.squared()
    if name == "second_moment_bias":
        own, true = (_ends(either, "second_moment", target)[0] for either in (law, target_law(target)))
        found = Estimate(abs(own.value - true.value), own.error + true.error)
    elif name in ("mean", "variance", "sd"):
        found = _first_coordinate(law, name)
    elif law.is_exact(name, order):
        found = Estimate(law.value(name, order), law.error(name, order))
    else:
        least, most = law.interval(name, order)
        return Estimate(least), Estimate(most)
    return found, found


def _first_coordinate(law: Law, name: str) -> Estimate:
    mean, mean_error = float(law.moment(1)[0]), float(law.moment_error(1)[0])
    if name == "mean":
        return Estimate(mean, mean_error)
    if math.isinf(law.moment(2)[0]):
        return Estimate(math.inf)
    variance = max(float(law.moment(2)[0]) - mean**2, 0.0)
    error = float(law.moment_error(2)[0]) + mean_error * (2 * abs(mean) + mean_error)
    if name == "variance":
        return Estimate(variance, error)
    return Estimate(variance**0.5, min(error**0.5, error / variance**0.5) if variance else error**0.5)


def read_chain(case: Case, points: Sequence[At]) -> Iterator[dict[str, Measurement]]:
    for at, steps in runs_of(points):
        asked = [{wanted: _source(wanted, k) for wanted in case.wanted} for k in steps]
        found = _measure_run(case, at, {source for sources in asked for source in sources.values()})
        for sources in asked:
            yield {wanted: found[source] for wanted, source in sources.items()}


def _source(wanted: str, k: float) -> tuple[str, float]:
    name, suffix = _NAMES[wanted]
    return name, {"": k, "_start": 0, "_before": max(k - 1, 0)}[suffix]


def _measure_run(case: Case, at: At, asked: set[tuple[str, float]]) -> dict[tuple[str, float], Measurement]:
    steps, start = sorted({k for _, k in asked}), start_of(case)
    laws: dict[float, Law] = {}
    unstable, averaged = False, bool(case.settings.get("averaged"))
    # A chain with no stationary law may have one at each step, and one with neither still has a known start.
    for attempt in () if case.settings["sampled"] else (steps, [*filter(math.isfinite, steps)], [0]):
        try:
            if attempt and not laws and attempt[0] in steps:
                exact = shared_laws(case.target, case.algorithm_at(at), at["h"], attempt, start, averaged)
                laws = dict(zip(attempt, exact, strict=True))
        except NoExactLaw as reason:
            unstable |= isinstance(reason, UnstableStep)
    endless = {(name, k) for name, k in asked if unstable and math.isinf(k)}
    asked = asked - endless
    found = {(name, k): read_law(laws[k], name, case, at) for name, k in asked if k in laws}
    # A bias that the law shows stands, whatever the argument that there is none.
    shown = {key for key, measurement in found.items() if _excludes_zero(measurement)}
    biases = {(name, k) for name, k in asked - shown if name in _BIASES and math.isinf(k)}
    if biases and (method := _why_unbiased(case, at, laws.get(math.inf))):
        found |= {(name, k): _no_bias(name, case, at, method) for name, k in biases}
    if rest := {key for key in asked if key not in found or _is_open(found[key])}:
        sampled = SampledLaws(case, at, {k for _, k in rest}, start)
        found |= {(name, k): sampled.read(name, k) for name, k in rest}
    return found | {(name, k): _without_limit(name) for name, k in endless}


def _excludes_zero(found: Measurement) -> bool:
    low, high = found.interval(1)
    return not found.noisy and (low > 0 or high < 0)


def _is_open(found: Measurement) -> bool:
    """Whether the law said nothing, as opposed to showing that there is nothing to sample."""
    return found.method == Measurement.unknown("").method


def _no_bias(name: str, case: Case, at: At, method: str) -> Measurement:
    """A mean that is infinite under both laws has no bias to speak of."""
    if "bias" in name and (heavy := HeavyTails.of_target(case.target)) is not None:
        f = observable_of(case, at) if name == "bias_of" else Observable.of("sum(x**2)", case.target)
        if heavy.infinite_mean(f) is not None:
            return Measurement(None, None, method, "the target has no finite mean of this")
    return Measurement.of(Estimate(0.0), method)


def _why_unbiased(case: Case, at: At, law: Law | None) -> str:
    """The method that shows the stationary law to be the target itself, or nothing."""
    algorithm = case.algorithm_at(at)
    if case.settings["sampled"] or algorithm.scheme.schedule:
        return ""
    if algorithm.scheme.metropolis:
        declared = algorithm.scheme.integrator.declares_density
        return "invariance under Metropolis" + ", given its log_proposal" * declared
    if law is None or (gaussian := structure(case.target).gaussian) is None or not _is_target(law):
        return ""
    # At a small step any bias is lost in rounding. At this one a biased scheme has a KL near 0.01.
    precision = gaussian.precision
    long_step = _LONG_STEP / float(precision.max() if precision.ndim == 1 else np.linalg.norm(precision, 2))
    with contextlib.suppress(NoExactLaw):
        if _is_target(shared_laws(case.target, algorithm, long_step, [math.inf], None)[0], _UNBIASED_KL):
            return law.method
    return ""


def _is_target(law: Law, at_most: float = math.inf) -> bool:
    if not (isinstance(law.solutions[0], Normal) and law.is_exact("kl")):
        return False
    low, high = law.interval("kl")
    return low == 0 and high <= at_most


def _without_limit(name: str) -> Measurement:
    """At k = inf under an unstable step. The mode that grows may leave the first coordinate alone."""
    doubt = "the step is unstable, so there is no stationary law"
    if name in (*SIGNED, "variance", "sd"):
        return Measurement.unknown(doubt)
    return Measurement(Estimate(1.0 if name == "tv" else math.inf), None, f"exact; {doubt}", doubt)


def _order(argument: Any) -> float:
    if isinstance(argument, bool) or not isinstance(argument, int | float) or not 0 < argument < math.inf:
        raise InputError(f"renyi takes a finite order above 0, as in {{renyi: 2}}, not {argument!r:.60}.")
    return argument


def _quantity(name: str, description: str) -> Quantity:
    family = dict.fromkeys([*_DESCRIPTIONS, name])
    return Quantity(
        name,
        description,
        read_chain,
        CHAIN_AXES,
        {other + suffix: text for other in family for suffix, text in _VARIABLES.items()}
        | {other: text for other, text in _DESCRIPTIONS.items() if other != name},
        _LIMITS.get(name, (0.0, math.inf)),
        CHAIN_SETTINGS,
        of_the_start=frozenset(f"{other}_start" for other in family),
        symbol=_SYMBOLS[name],
        argument=_order if name == "renyi" else formula_argument if name in _WITH_ARGUMENT else None,
    )


QUANTITIES = [_quantity(*named) for named in (_DESCRIPTIONS | _WITH_ARGUMENT).items()]
