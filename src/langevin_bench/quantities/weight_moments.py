"""The moments of the annealing weights, and the bounds on them, are computed without sampling.

Exact moments need one dimension, or a Gaussian with independent coordinates under ULA or an ideal kernel. The
bounds need one dimension. An adaptive schedule comes from a pilot run of MALA, whatever the kernel. `start`
may name a target, as in `{name: circle_wells, params: {b: 1}}`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from langevin_bench.annealing import bounds
from langevin_bench.annealing.finite import FinitePath
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.estimate import Estimate
from langevin_bench.kernels import Algorithm
from langevin_bench.quantities.annealing_setup import IDEAL_KERNELS, AnnealingProblem, Setup
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case, Quantity, Reading

AXES = {"levels": (4, 16, 64), "moves": (2,), "h": (0.1,)}
SETTINGS = {"kernel": "algorithm", "weights": "backward"}

_OF_PATH: dict[str, tuple[Callable[[FinitePath], float], str]] = {
    "sum_b_squared": (bounds.sum_of_squared_sups, "The sum over levels of (sup |log r_t|)^2"),
    "squared_length": (bounds.squared_length, "The square of the path's length, the integral of sd_b(V)"),
    "product_of_levels": (bounds.identity, "The sum of log Z(2 b_t - b_{t-1}) Z(b_{t-1}) / Z(b_t)^2"),
    "one_level_bound": (bounds.no_worse, "log R of plain importance sampling"),
    "range_bound": (bounds.weight_range, "2 log cosh(S / 2), where S is the sum of the ranges of log r_t"),
    "smoothing_bound": (bounds.smoothing, "log pi_0(r_1^2) plus the sum of log sup K_{t-1} r_t^2"),
    "mixing_bound": (bounds.mixing, "The sum of c_t^2 / 2, where c_t = O_t + d_t c_{t+1}"),
    "angle_bound": (bounds.least_possible, "arccos(integral of sqrt(pi_0 pi_T))^2 / levels"),
}
_OF_WEIGHTS = {
    "log_r": "log E[W^2] / E[W]^2 of annealing's weights, exactly",
    "ess_fraction": "1 / R, the limit of the weights' ESS over N, exactly",
    "mean_weight": "E[W] over the true ratio of normalising constants, exactly",
    "ess_constant": "The least C with log R <= (C / 2) sum_b_squared, exactly",
}
_SYMBOLS = {"log_r": r"\log R", "ess_fraction": r"\mathrm{ESS}/N", "mean_weight": r"\mathrm{E}\,W/Z"}
VARIABLES = {
    **_OF_WEIGHTS,
    "log_r_single_moves": "log R with levels times moves levels of one move",
    **{name: text for name, (_, text) in _OF_PATH.items()},
}


def problem_of(case: Case) -> AnnealingProblem:
    kernel, weights = case.settings.get("kernel", "algorithm"), case.settings["weights"]
    if kernel not in ("algorithm", *IDEAL_KERNELS):
        raise InputError(f"settings.kernel must be algorithm, perfect or diffusion, not {kernel!r}.")
    if weights not in ("backward", "plain"):
        raise InputError(f"settings.weights must be backward or plain, not {weights!r}.")
    if (kernel == "algorithm") == (case.algorithm == Algorithm()):
        raise InputError("Give either `algorithms`, or `settings: {kernel: perfect}` or diffusion.")
    moves = case.algorithm if kernel == "algorithm" else kernel
    return AnnealingProblem(case.target, moves, case.configs["annealing"], case.start, weights)


def exact_reading(setup: Setup, name: str, at: At) -> Measurement:
    """One of VARIABLES."""
    on_grid = name in _OF_PATH or name == "ess_constant" or not setup.problem.gaussian
    found = _solve(setup, name, at)
    return Measurement.of(Estimate(found.value, found.stderr), "grid" if on_grid else "Gaussian closed form")


def _solve(setup: Setup, name: str, at: At) -> Estimate:
    if name in _OF_PATH:
        return setup.line.evaluate(_OF_PATH[name][0])
    if name == "log_r_single_moves":
        return setup.problem.at(at["levels"] * at["moves"], 1, at["h"]).exact.log_r()
    if name == "ess_constant":
        return setup.line.evaluate(lambda path: 2 * path.log_r() / bounds.sum_of_squared_sups(path))
    if name == "log_r":
        return setup.exact.log_r()
    log = setup.exact.log_moment(1) if name == "mean_weight" else setup.exact.log_r()
    if name == "mean_weight" and math.isinf(log.value) and not setup.problem.gaussian:
        raise UnsupportedError("The moves carry weight beyond any grid, so its mean is not known.")
    value = math.exp(min(log.value, 700) if name == "mean_weight" else -log.value)
    return replace(log, value=value, stderr=value * math.expm1(min(log.stderr, 1e2)))


def measure(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    problem = problem_of(case)
    for at in points:
        setup = problem.at(at["levels"], at["moves"], at["h"])
        yield {name: exact_reading(setup, name, at) for name in case.wanted}


QUANTITIES = [
    Quantity(
        name,
        description,
        measure,
        AXES,
        VARIABLES,
        limits=(0.0, 1.0 if name == "ess_fraction" else math.inf),
        settings=SETTINGS,
        configs=("annealing",),
        symbol=_SYMBOLS.get(name, ""),
    )
    for name, description in _OF_WEIGHTS.items()
]
