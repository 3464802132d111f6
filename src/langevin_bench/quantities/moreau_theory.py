"""The quantities in the theory of MYULA: the active trace, the smoothing bias, Phi_k and the cost."""

import functools
import json
import math
from collections.abc import Callable, Iterator, Sequence

from langevin_bench import proximal
from langevin_bench.core.allowance import cached_by_allowance
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.kernels import Algorithm, Scheme
from langevin_bench.laws import Law, exact_laws, target_law
from langevin_bench.proximal.averages import shared_smoothed
from langevin_bench.quantities.chain_law import read_law, runs_of, start_of
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case, Quantity, Reading
from langevin_bench.targets import Target

_SMOOTHINGS = (1, 0.1, 0.01, 0.001)
_DRAWS = {"draws": 8192}
_BOUND = "The bound on b_ref for this penalty, which does not depend on the smoothing"


def _mean(case: Case, mean: Callable[..., Estimate], *arguments: float) -> Measurement:
    """A mean under pi_lam. The error of a quadrature is certain, and that of draws is noise."""
    draws = case.settings["draws"]
    try:
        found = mean(case.target, *arguments, size=max(case.budget.scale_chains(draws), draws))
    except UnsupportedError as reason:
        return Measurement.unknown(str(reason))
    if isinstance(found, proximal.Integral):
        return Measurement.of(Estimate(found.value, error=found.stderr), "quadrature")
    return Measurement.of(Estimate(found.value, stderr=found.stderr), "reference draws")


def b_ref(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        reading = {"b_ref": _mean(case, proximal.active_trace, at["smoothing"], at["h"])}
        if "b_ref_bound" in case.wanted:
            bound = proximal.active_trace_bound(case.target, at["smoothing"])
            reading["b_ref_bound"] = Measurement.of(Estimate(bound), "closed form")
        yield reading


def curvature(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        yield {name: _mean(case, getattr(proximal, name), at["smoothing"]) for name in case.wanted}


def smoothing_bias(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        law = target_law(shared_smoothed(case.target, at["smoothing"]), against=case.target)
        yield {name: read_law(law, name.removeprefix("smoothing_"), case) for name in case.wanted}


def smoothing_bias_bound(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        yield {"smoothing_bias_bound": proximal.smoothing_bias_bound(case.target, at["smoothing"])}


def myula_floor(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        floor = functools.partial(proximal.myula_floor, case.target, at["smoothing"], at["h"])
        least, found = floor(0.0), _mean(case, proximal.active_trace, at["smoothing"], at["h"])
        if trace := found.low:
            slope = floor(1.0) - least
            mean = Estimate(floor(trace.value), slope * trace.error, slope * trace.stderr)
            found = Measurement.of(mean, found.method)
        yield {"myula_floor": found}


def discretisation_w2(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        algorithm = proximal.with_smoothing(case.algorithm, at["smoothing"])
        smoothed = shared_smoothed(case.target, at["smoothing"])
        (law,) = exact_laws(case.target, algorithm, at["h"], [at["k"]], start_of(case), against=smoothed)
        yield {"discretisation_w2": read_law(law, "w2", case)}


@cached_by_allowance(256)
def _phis(
    target: Target, scheme: Scheme, lam: float, h: float, steps: tuple[float, ...], start: str
) -> list[Measurement]:
    algorithm = proximal.with_smoothing(Algorithm(scheme), lam)
    laws = exact_laws(target, algorithm, h, steps, json.loads(start), against=shared_smoothed(target, lam))
    return [_phi(law, h) for law in laws]


def _phi(law: Law, h: float) -> Measurement:
    w2, error = law.wasserstein(2), law.error("w2")
    found = Estimate(w2**2 + 2 * h * law.kl(), error * (2 * w2 + error) + 2 * h * law.error("kl"))
    if law.conditional:
        doubt = "the chain is transient, so its law is known only given that it survives"
        return Measurement.of(found, law.method, "lower", doubt=doubt)
    return Measurement.of(found, "exact law")


def phi(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    if case.algorithm.params or case.algorithm.scheme.drift != "moreau":
        raise UnsupportedError("Phi is for an algorithm with a Moreau drift and no params, such as myula.")
    for at, steps in runs_of(points):
        lam, h, counts = at["smoothing"], at["h"], tuple(sorted({0.0, *steps}))
        ends = _phis(case.target, case.algorithm.scheme, lam, h, counts, json.dumps(start_of(case)))
        found = dict(zip(counts, ends, strict=True))
        trace = _mean(case, proximal.active_trace, lam, h)
        for k in steps:
            reading = {"phi": found[k], "phi_start": found[0], "b_ref": trace}
            if "least_c" in case.wanted:
                reading["least_c"] = _least_c(case.target, at, k, found[k], found[0], trace)
            yield reading


def _least_c(
    target: Target, at: At, k: float, latest: Measurement, start: Measurement, trace: Measurement
) -> Measurement:
    m, tau, slope = proximal.required_constants(target, "m", "tau_f", "G")
    if (b := trace.low) is None:
        return trace
    now, first = latest.low, start.low
    assert now is not None
    assert first is not None
    h, decay = at["h"], math.exp(-m * at["h"] * k / 2)
    scale = ((tau + slope**2 + b.value) * h + (target.dim * h / at["smoothing"]) ** 2) / m
    value, by_trace = max(now.value - decay * first.value, 0) / scale, h / (m * scale)
    error = (now.error + decay * first.error) / scale + value * by_trace * b.error
    return Measurement.of(
        Estimate(value, error, value * by_trace * b.stderr), latest.method, latest.kind, doubt=latest.doubt
    )


@cached_by_allowance(64)
def _cost(
    target: Target, scheme: Scheme, params: str, name: str, accuracy: float, start: str
) -> proximal.Cost:
    return proximal.steps_needed(
        target, Algorithm(scheme, json.loads(params), name=name), accuracy, json.loads(start)
    )


def steps_needed(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    params, start = json.dumps(dict(case.algorithm.params)), json.dumps(start_of(case))
    for at in points:
        cost = _cost(case.target, case.algorithm.scheme, params, case.algorithm.name, at["eps"], start)
        yield {
            name: Measurement.of(Estimate(value, error), "exact laws")
            for name, value, error in (
                ("steps_needed", cost.steps, cost.steps_error),
                ("steps_per_e_fold", cost.steps_per_e_fold, cost.steps_per_e_fold_error),
            )
        }


def steps_promised(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    if case.algorithm.scheme != Scheme(drift="moreau"):
        raise UnsupportedError("The bound is for MYULA alone.")
    for at in points:
        yield {
            name: proximal.guaranteed_steps(
                case.target, at["eps"], start_of(case), worst_case=name != "steps_promised"
            ).steps
            for name in case.wanted
        }


_SYMBOLS = {
    "mean_square_gradient": r"\mathrm{E}\,|\nabla V|^2",
    "mean_curvature": r"\mathrm{E}\,\Delta V",
    "smoothing_w2": r"W_2(\pi_\lambda, \pi)",
    "smoothing_kl": r"\mathrm{KL}(\pi_\lambda \,\|\, \pi)",
    "steps_needed": r"\mathrm{Steps\ needed}",
    "steps_per_e_fold": r"\mathrm{Steps\ for\ a\ factor}\ e",
    "steps_promised": r"\mathrm{Promised,\ with\ the\ bound\ on}\ B_{\mathrm{ref}}",
    "steps_promised_worst_case": r"\mathrm{Promised,\ with}\ d/\lambda",
}
_PHI_AXES = {"smoothing": (3, 0.1, 0.003), "h": None, "k": None}
_PHI_VARIABLES = {"phi_start": "phi at k = 0", "b_ref": "The mean active trace"}
_CURVATURES = {
    "mean_square_gradient": "E |grad(f + g_lam)|^2 under pi_lam",
    "mean_curvature": "E (trace Hess f + a_lam) under pi_lam",
}
_BIASES = {
    "smoothing_w2": "W2 from the smoothed target pi_lam to the target",
    "smoothing_kl": "KL(pi_lam, target)",
}


def _under_smoothing(
    names: dict[str, str],
    measure: Callable[[Case, Sequence[At]], Iterator[Reading]],
    settings: dict[str, int],
) -> Iterator[Quantity]:
    for name, description in names.items():
        others = {other: text for other, text in names.items() if other != name}
        axes = {"smoothing": _SMOOTHINGS}
        yield Quantity(
            name, description, measure, axes, others, settings=settings, configs=(), symbol=_SYMBOLS[name]
        )


QUANTITIES = [
    Quantity(
        "b_ref",
        "The mean trace of the Hessian of the penalty's Moreau envelope, over a step from pi_lam",
        b_ref,
        {"smoothing": _SMOOTHINGS, "h": None},
        {"b_ref_bound": _BOUND},
        settings=_DRAWS,
        configs=(),
        symbol=r"B_{\mathrm{ref}}",
    ),
    *_under_smoothing(_CURVATURES, curvature, _DRAWS),
    *_under_smoothing(_BIASES, smoothing_bias, {}),
    Quantity(
        "smoothing_bias_bound",
        "G^2 smoothing / (4 sqrt(m)), which bounds smoothing_w2",
        smoothing_bias_bound,
        {"smoothing": _SMOOTHINGS},
        configs=(),
    ),
    Quantity(
        "myula_floor",
        "The bound on MYULA's phi in the long run, with the measured b_ref",
        myula_floor,
        {"smoothing": _SMOOTHINGS, "h": None},
        settings=_DRAWS,
        configs=(),
    ),
    Quantity(
        "phi",
        "W2^2 + 2 h KL from the law at step k to pi_lam",
        phi,
        _PHI_AXES,
        _PHI_VARIABLES,
        settings=_DRAWS,
        symbol=r"\Phi_k",
    ),
    Quantity(
        "discretisation_w2",
        "W2 from the law at step k to the smoothed target pi_lam",
        discretisation_w2,
        _PHI_AXES,
        settings={"given_survival": False},
        symbol=r"W_2(\mu_k, \pi_\lambda)",
    ),
    Quantity(
        "least_c",
        "The least C with phi <= exp(-m h k / 2) phi_start "
        "+ C ((tau_f + G^2 + b_ref) h + (d h / smoothing)^2) / m",
        phi,
        _PHI_AXES,
        settings=_DRAWS,
    ),
    *(
        Quantity(
            name, description, measure, {"eps": (0.1, 0.05, 0.025, 0.0125, 0.00625)}, symbol=_SYMBOLS[name]
        )
        for name, measure, description in (
            ("steps_needed", steps_needed, "The steps to sqrt(m) W2 <= eps at the smoothing 2 eps / G^2"),
            ("steps_per_e_fold", steps_needed, "steps_needed, but for its factor of log(1 / eps)"),
            (
                "steps_promised",
                steps_promised,
                "The steps that MYULA's bound asks for, with the bound on b_ref",
            ),
            ("steps_promised_worst_case", steps_promised, "The same, with d / smoothing for b_ref"),
        )
    ),
]
