"""How often supplied references are refused: right ones, and ones with a known fault.

python scripts/benchmark/supplied_references.py [repeats]
"""

import sys
from collections.abc import Callable

import numpy as np

import langevin_bench as lb
from langevin_bench.core.precision import in_float64
from langevin_bench.references.choose import computed_reference, exact_reference
from langevin_bench.references.record import ContradictionError, Reference
from langevin_bench.references.supplied_draws import reference_from_draws
from langevin_bench.references.supplied_moments import reference_from_moments
from langevin_bench.targets.supplied import SuppliedDraws, given_reference

DRAWS = 2000
TARGETS = {
    "gaussian": {},
    "gaussian_l1": {"dim": 3},
    "box_gaussian": {},
    "student": {"dim": 3, "degrees": 1},
    "funnel": {"dim": 4},
    "mixture_l1": {},
    "circle_wells": {},
    "hierarchical": {},
}
WITH_MOMENTS = {"gaussian": {}, "student": {"degrees": 3}, "funnel": {"dim": 4}, "hierarchical": {}}


def sticky(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A chain that stays where it is with probability 0.2, which is about the most that is left unthinned."""
    return x[np.cumsum(rng.random(len(x)) > 0.2).clip(max=len(x) - 1)]


def first_changed(x: np.ndarray, shift: float = 0.0, factor: float = 1.0) -> np.ndarray:
    first = x[:, 0].mean() + shift * x[:, 0].std() + factor * (x[:, 0] - x[:, 0].mean())
    return np.column_stack([first, x[:, 1:]])


FAULTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean + 0.1 sd": lambda x: first_changed(x, shift=0.1),
    "mean + 0.2 sd": lambda x: first_changed(x, shift=0.2),
    "mean + 0.3 sd": lambda x: first_changed(x, shift=0.3),
    "sd x 1.1": lambda x: first_changed(x, factor=1.1),
    "sd x 1.25": lambda x: first_changed(x, factor=1.25),
    "columns swapped": lambda x: x[:, [1, 0, *range(2, x.shape[1])]],
}


def outcomes(make: Callable[[], Reference], repeats: int) -> str:
    refused, p_values = 0, []
    for _ in range(repeats):
        try:
            p_values.append(make().certificate.measured["p_value"])
        except ContradictionError:
            refused += 1
    return f"{refused} of {repeats} refused, {sum(p < 0.05 for p in p_values)} more with p < 0.05"


def of_draws(target: lb.Target, change: Callable, repeats: int, rng: np.random.Generator) -> str:
    exact = exact_reference(target)

    def make() -> Reference:
        draws = change(computed_reference(target, DRAWS, int(rng.integers(2**31))).draws)
        return reference_from_draws(
            target, SuppliedDraws({}, values=target.to_named_scale(draws)[None]), exact
        )

    return outcomes(make, repeats)


def of_moments(target: lb.Target, change: Callable, repeats: int, rng: np.random.Generator) -> str:
    def make() -> Reference:
        theirs, own = (computed_reference(target, n, int(rng.integers(2**31))) for n in (DRAWS, 1536))
        x = change(target.to_named_scale(theirs.draws))
        given = given_reference({"mean": x.mean(0), "sd": x.std(0), "count": DRAWS}, target.coordinates, None)
        return reference_from_moments(target, given, own)

    return outcomes(make, repeats)


def of_exact_moments(target: lb.Target, repeats: int, rng: np.random.Generator) -> str:
    truth = computed_reference(target, 2)
    given = given_reference({"mean": truth.mean, "sd": truth.sd, "count": np.inf}, target.coordinates, None)
    seeds = iter(rng.integers(2**31, size=repeats).tolist())
    return outcomes(
        lambda: reference_from_moments(target, given, computed_reference(target, 1536, next(seeds))), repeats
    )


@in_float64
def main(repeats: int = 50) -> None:
    rng = np.random.default_rng(0)
    for name, settings in TARGETS.items():
        target = lb.load_target(name, **settings)
        print(f"draws, {name}, right: {of_draws(target, lambda x: sticky(x, rng), repeats, rng)}", flush=True)
    for name, settings in WITH_MOMENTS.items():
        target = lb.load_target(name, **settings)
        print(f"moments, {name}, right: {of_moments(target, lambda x: x, 5 * repeats, rng)}", flush=True)
    target = lb.load_target("gaussian")
    for fault, change in FAULTS.items():
        for kind, trial in (("draws", of_draws), ("moments", of_moments)):
            print(f"{kind}, gaussian, {fault}: {trial(target, change, 20, rng)}", flush=True)
    cut = of_draws(lb.load_target("banana"), lambda x: x[x[:, 0] < 15], 20, rng)
    print(f"draws, banana, one arm cut at 1.5 sd: {cut}", flush=True)
    for name in ("gaussian", "student", "funnel"):
        target = lb.load_target(name, **WITH_MOMENTS[name])
        print(f"moments, {name}, exact: {of_exact_moments(target, 5 * repeats, np.random.default_rng(0))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
