"""`spectral_gap` and `mixing_time` measure how fast a chain mixes.

The spectral gap is exact for a linear step on a Gaussian and for any chain on a grid, except under Metropolis
above one dimension. It is 0 if no proposal is accepted far out, or if the stationary law has polynomial
tails. Under Metropolis, sampled chains give an upper bound: the mean squared jump along the target's widest
direction, over twice its variance.

The mixing time is exact wherever the total variation is. Without Metropolis the distance can dip under the
tolerance on the way to its floor, so the scan over k is refined wherever its slope allows a dip.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.core.estimate import Estimate
from langevin_bench.laws import Law, NoExactLaw, UnstableStep
from langevin_bench.laws.heavy import HeavyTails
from langevin_bench.laws.sticking import STICKS, sticks_far_out
from langevin_bench.quantities.chain_law import (
    CHAIN_SETTINGS,
    SAMPLING_SETTINGS,
    read_chain,
    read_law,
    shared_laws,
    start_of,
)
from langevin_bench.quantities.ensemble import Ensemble
from langevin_bench.quantities.measurement import Measurement
from langevin_bench.quantities.quantity import At, Case, Quantity, Reading
from langevin_bench.quantities.sampled_law import given_survival
from langevin_bench.quantities.witnesses import in_batches
from langevin_bench.targets.structure import structure

_LAST_STEP = 2**44
_PARTS = 8
_SAMPLED_STEPS = 24
_RISK = 1e-6
"""With which each sampled distance is taken to be above the tolerance."""


def contraction_rate(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        yield {"contraction_rate": _of_the_step(case, at, "contraction_rate")}


def spectral_gap(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        yield {"spectral_gap": _of_the_step(case, at, "spectral_gap")}


def _of_the_step(case: Case, at: At, name: str) -> Measurement:
    algorithm, found = (
        case.algorithm_at(at),
        Measurement.unknown("only a Metropolis step has a sampled bound"),
    )
    try:
        if not case.settings.get("sampled"):
            found = read_law(shared_laws(case.target, algorithm, at["h"], [math.inf], None)[0], name, case)
    except UnstableStep:
        found = read_law(shared_laws(case.target, algorithm, at["h"], [1], 0.0)[0], name, case)
    except NoExactLaw as reason:
        found = Measurement.unknown(str(reason))
    if not (found.low or algorithm.scheme.schedule) and (cause := _why_no_gap(case, at)):
        return Measurement.of(Estimate(float(name == "contraction_rate")), cause)
    if found.low or not algorithm.scheme.metropolis or algorithm.scheme.schedule or case.target.period:
        return found
    gaps = _largest_gaps(
        Ensemble(replace(case, settings={**SAMPLING_SETTINGS, **case.settings}), at, [1], None)
    )
    if not gaps.any():
        return Measurement.unknown("no sampled proposal was accepted")
    end, side = (gaps, "upper") if name == "spectral_gap" else (1 - gaps, "lower")
    return Measurement.of(Estimate.of_replicates(end), "sampled, by the Dirichlet form", side)  # type: ignore[arg-type]


def _why_no_gap(case: Case, at: At) -> str:
    algorithm = case.algorithm_at(at)
    if sticks_far_out(algorithm.kernel(case.target, at["h"]), structure(case.target)):
        return STICKS
    heavy = HeavyTails.of_long_run(case.target, algorithm, at["h"])
    # Steps of a bounded length that have a gap give exponential tails.
    return "the stationary law has polynomial tails" if heavy and math.isfinite(heavy.order) else ""


def _largest_gaps(ensemble: Ensemble) -> np.ndarray:
    """The gap of a reversible chain is at most E (f(x') - f(x))^2 / (2 Var f), for x from the target.

    Half the draws choose f: a bounded function of the place along their widest direction.
    """
    before = ensemble.truth
    after = ensemble.run(ensemble.algorithm, before, 0, steps=1).final[0, 0]
    fit, half = before[::2] - before[::2].mean(axis=0), np.s_[1::2]
    direction = np.linalg.svd(fit, full_matrices=False)[2][0]
    ends = np.quantile(before[::2] @ direction, [0.001, 0.999])
    here, there = (np.clip(x[half] @ direction, *ends) for x in (before, after))
    jumps, spreads = in_batches(np.mean, (there - here) ** 2 / 2), in_batches(lambda x: x.var(ddof=1), here)
    ratio = jumps.mean() / spreads.mean()
    return np.asarray(ratio + (jumps - ratio * spreads) / spreads.mean())


def mixing_time(case: Case, points: Sequence[At]) -> Iterator[Reading]:
    for at in points:
        found = None
        if not case.settings["sampled"]:
            with contextlib.suppress(NoExactLaw):
                found = _Search(case, at).first_step()
        yield {"mixing_time": found or _sampled_mixing_time(case, at)}


class _Search:
    """The distance is scanned on a geometric grid of steps, and refined wherever it may pass the tolerance.

    Without Metropolis it need not fall steadily: it can dip under the tolerance on the way to its floor.
    """

    def __init__(self, case: Case, at: At) -> None:
        self.case, self.at, self.tolerance = case, at, case.argument
        self.known: dict[float, tuple[float, float]] = {}

    def _laws(self, steps: Sequence[float]) -> list[Law]:
        case, averaged = self.case, bool(self.case.settings.get("averaged"))
        return shared_laws(
            case.target, case.algorithm_at(self.at), self.at["h"], steps, start_of(case), averaged
        )

    def _look(self, steps: np.ndarray) -> list[Law]:
        new = [k for k in np.unique(np.rint(steps)).tolist() if k not in self.known]
        laws = self._laws(new) if new else []
        self.known |= {k: law.interval("tv") for k, law in zip(new, laws, strict=True)}
        return laws

    def first_step(self) -> Measurement:
        law, floor = self._look(np.arange(_PARTS + 1))[-1], self._floor()
        ending = ""
        while not (ending or any(high < self.tolerance for _, high in self.known.values())):
            ending = self._extend(floor)
        least, most = (self._first(lambda ends, side=side: ends[side]) for side in (0, 1))  # type: ignore[misc]
        if math.isinf(least) and ending != "settled":
            least, doubt = max(self.known) + 1, f"it is not mixed by then, and {ending}"
            return Measurement(Estimate(least), None, law.method, doubt)
        remedy = (
            "" if least == most else "the total variation is only bracketed; try dim 1 or a radial target"
        )
        high = Estimate(most) if math.isfinite(most) or least == most else None
        found = Measurement(Estimate(least), high, law.method, remedy=remedy)
        return given_survival(found, "mixing_time", self.case) if law.conditional else found

    def _floor(self) -> tuple[float, float] | None:
        """The distance in the long run."""
        try:
            return self._laws([math.inf])[0].interval("tv")
        except UnstableStep:
            return 1.0, 1.0
        except NoExactLaw:
            return None

    def _extend(self, floor: tuple[float, float] | None) -> str:
        """Look eight times as far. Where that is no use, say why."""
        last = max(self.known)
        latest = np.array([self.known[k] for k in sorted(self.known)[-2:]])
        # A distance of 1 may be that of a far start, on its way past the target.
        if floor and self.tolerance <= floor[1] < 1 - 1e-6 and np.allclose(latest, floor, 1e-3, 1e-9):
            return "settled"
        if last >= _LAST_STEP:
            return "settled" if floor and floor[0] > self.tolerance else "later steps are not searched"
        try:
            self._look(np.geomspace(last, _PARTS * last, _PARTS + 1))
        except NoExactLaw as reason:
            return "settled" if floor == (1.0, 1.0) else str(reason)
        return ""

    def _first(self, end: Callable[[tuple[float, float]], float]) -> float:
        while True:
            steps = np.array(sorted(self.known))
            excess = np.array([end(self.known[k]) for k in steps]) - self.tolerance
            first = int(np.argmax(np.append(excess < 0, True)))
            # Between two steps, the distance is taken to move at most twice as fast as it does beside them.
            gaps, slopes = np.diff(steps), np.abs(np.diff(excess) / np.diff(steps))
            fastest = 2 * np.max([slopes, np.append(slopes[1:], 0), np.append(0, slopes[:-1])], axis=0)
            may_dip = (excess[:-1] + excess[1:] < fastest * gaps) & (
                not self.case.algorithm.scheme.metropolis
            )
            open_ = np.flatnonzero(((may_dip | (excess[1:] < 0)) & (gaps > 1))[:first])
            if not len(open_):
                return float(steps[first]) if first < len(steps) else math.inf
            self._look(np.linspace(steps[open_], steps[open_ + 1], _PARTS // 2 + 1))


def _sampled_mixing_time(case: Case, at: At) -> Measurement:
    """A lower bound: the chains are shown to be further than the tolerance at every step tried before it."""
    ensemble = Ensemble(case, at, [], start_of(case))
    steps = np.unique(
        np.geomspace(1, max(min(ensemble.settled, ensemble.most), 1), _SAMPLED_STEPS).astype(int)
    )
    points, least = [{**at, "k": int(k)} for k in (0, *steps)], 0
    for point, reading in zip(
        points, read_chain(replace(case, wanted=frozenset({"tv"})), points), strict=True
    ):
        if not reading["tv"].interval(_RISK)[0] >= case.argument:
            break
        least = int(point["k"]) + 1
    return Measurement.of(Estimate(least), "sampled, by the total variation's lower bound", "lower")


def _tolerance(argument: Any) -> float:
    if isinstance(argument, bool) or not isinstance(argument, int | float) or not 0 < argument < 1:
        raise InputError(
            f"mixing_time takes a total variation between 0 and 1, such as 0.01, not {argument!r:.60}."
        )
    return float(argument)


_AXES = {"h": None, "smoothing": ()}
_SETTINGS = {name: SAMPLING_SETTINGS[name] for name in ("given_survival", "sampled", "chains")}

QUANTITIES = [
    Quantity(
        "contraction_rate",
        "The factor by which the slowest mode shrinks in a step",
        contraction_rate,
        _AXES,
        settings=_SETTINGS,
        symbol=r"\mathrm{contraction\ rate}",
    ),
    Quantity(
        "spectral_gap",
        "1 - contraction_rate",
        spectral_gap,
        _AXES,
        limits=(-math.inf, 1.0),
        settings=_SETTINGS,
        symbol=r"\mathrm{spectral\ gap}",
    ),
    Quantity(
        "mixing_time",
        "The first k with a total variation under the argument: {mixing_time: 0.01}",
        mixing_time,
        _AXES,
        settings=CHAIN_SETTINGS,
        symbol=r"t_{\mathrm{mix}}({argument})",
        argument=_tolerance,
    ),
]
