"""Each method for an exact law needs some structure in the target and in the step.

There is no exact law for:

- a taming with a running quantile, or minibatches;
- off a Gaussian, a state of more than two numbers, such as a kinetic scheme on the plane, or more than five
  draws that are not simply added;
- above two dimensions, a step that breaks the target's structure, such as taming by the norm on a separable
  target, or a random time that all coordinates share;
- wells between which a chain passes less than about once in 1e10 steps, unless the step is a mean plus
  sqrt(2h) xi;
- noise that takes only a few values, since the law may then have no density;
- stationarity under a schedule, under an unstable step, or with a number in the state that no step changes;
- a start so far away that the grid is too large, or polynomial tails in the long run or under Metropolis;
- the contraction rate under Metropolis on a radial target or above two dimensions, or of a chain that is ever
  slower further out, as MALA is on a quartic well.

A schedule is followed for up to 20,000 steps on a Gaussian. On a grid each step needs a new matrix, so far
fewer fit.
"""

import copy
import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from langevin_bench.kernels import Kernel
from langevin_bench.laws.chain import LineChain
from langevin_bench.laws.gaussian import Normal, covariance_of
from langevin_bench.laws.integrators import fits_a_grid
from langevin_bench.laws.law import Dynamics, Law, NoExactLaw, Solution
from langevin_bench.laws.linear import RandomLinearStep, find_linear_step
from langevin_bench.laws.marginal import Marginal, TargetMarginal
from langevin_bench.laws.probes import Section, step_maps
from langevin_bench.laws.rotation import Rotated, commutes, separating_rotation
from langevin_bench.laws.solutions import MarginalPair, Product, Radial
from langevin_bench.laws.starts import LineStart
from langevin_bench.laws.sticking import STICKS, sticks_far_out
from langevin_bench.laws.transfer import Snapshot, Transfer
from langevin_bench.quadrature import coordinate_law, radius_law
from langevin_bench.targets import probing
from langevin_bench.targets.structure import Structure

_MARGINALS: weakref.WeakKeyDictionary[Structure, dict[int | None, Marginal]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class LawRequest:
    """Laws wanted after each of `steps`. Without a kernel, 0 steps is the start and inf the target itself."""

    form: Structure
    against: Structure
    steps: Sequence[float]
    mean: np.ndarray
    sd: np.ndarray
    kernel: Kernel | None = None
    schedule: np.ndarray | None = None

    @property
    def follows_start(self) -> bool:
        return any(map(math.isfinite, self.steps))

    @property
    def target_labels(self) -> list[np.ndarray]:
        """For each of two separable targets, a label for each coordinate. Those that are alike share one."""
        return [_labels(form.separable or (), form.dim) for form in (self.form, self.against)]


def _labels(groups: Sequence[np.ndarray], dim: int) -> np.ndarray:
    labels = np.zeros(dim)
    for number, group in enumerate(groups):
        labels[group.ravel()] = number
    return labels


def target_marginal(form: Structure, axis: int | None) -> Marginal:
    """The law of a coordinate, or for None of the radius. It is integrated once for each target."""
    known = _MARGINALS.setdefault(form, {})
    if axis is not None and form.dim > 1:
        axis = next(int(group[0]) for group in form.separable or () if axis in group)
    if axis not in known:
        # A copy, so that the cached law does not keep its own key alive.
        twin = copy.copy(form)
        known[axis] = TargetMarginal(radius_law(twin) if axis is None else coordinate_law(twin, axis))
    return known[axis]


def by_closed_form(request: LawRequest) -> list[Law] | None:
    """A Gaussian target and a linear step."""
    target, other, kernel = request.form.gaussian, request.against.gaussian, request.kernel
    if target is None or other is None:
        return None
    if kernel is None:
        ends = {0: (request.mean, request.sd**2), math.inf: (target.mean, covariance_of(target))}
        return [Law("Gaussian closed form", k, [Normal(*ends[k], other)]) for k in request.steps]
    scheme, dim = kernel.scheme, request.form.dim
    if scheme.metropolis or (scheme.uniforms and scheme.form != "random_time"):
        return None
    if (step := find_linear_step(kernel, dim)) is None:
        return None
    method, rate, mixture = "Gaussian closed form", step.rate, bool(kernel.scheme.integrator.uniforms)
    reach: dict[float, float] = {}
    if mixture:
        if request.schedule is not None:
            return None
        random = RandomLinearStep(kernel, target)
        method, rate = "two moments in closed form", random.rate
        moments = {k: random.moments(request.mean, request.sd, k) for k in request.steps}
        reach = {math.inf: random.stationary_reach} if other is target else {}
    elif request.schedule is None:
        start = step.start(request.mean, request.sd)
        moments = {k: step.advance(start, k).moments(dim) for k in request.steps}
    else:
        law = step.start(request.mean, request.sd)
        moments = {0: law.moments(dim)}
        for k in range(1, len(request.schedule) + 1):
            now = find_linear_step(kernel, dim, k=k - 1)
            if now is None or now.response.shape != step.response.shape:
                return None
            law = now.advance(law, 1)
            if k in request.steps:
                moments[k] = law.moments(dim)
    dynamics = Dynamics(lambda: [rate]) if request.schedule is None else Dynamics()
    memory = 1 / (1 - rate) if rate < 1 else math.inf
    return [
        Law(
            method,
            k,
            [
                Normal(
                    *moments[k],
                    other,
                    1e-14 * (1 + min(k, memory)),
                    not (mixture and k),
                    reach.get(k, math.inf),
                )
            ],
            dynamics,
        )
        for k in request.steps
    ]


def coordinate_lines(request: LawRequest) -> tuple[list["Line"], np.ndarray] | None:
    """The distinct chains of single coordinates, and which of them each coordinate follows."""
    form, kernel, dim = request.form, request.kernel, request.form.dim
    if kernel is not None and not fits_a_grid(kernel.scheme):
        return None
    if kernel is not None and request.schedule is not None and kernel.scheme.form == "averaged_noise":
        return None
    traits = [request.mean, request.sd] if request.follows_start else [np.zeros(dim)]
    if dim > 1:
        maps = [] if kernel is None else step_maps(kernel)
        if not (form.separable and request.against.separable) or (kernel and kernel.scheme.metropolis):
            return None
        if not all(probing.is_coordinatewise(part, form.points) for part in maps):
            return None
        alike = [probing.group_identical(part, form.points[::4], np.arange(dim)) for part in maps]
        traits += [*request.target_labels, *(_labels(groups, dim) for groups in alike)]
    _, axes, labels = np.unique(np.column_stack(traits), axis=0, return_index=True, return_inverse=True)
    lines = [
        Line(request, int(axis), LineStart(request.mean[axis], request.sd[axis], form.period))
        for axis in axes
    ]
    return lines, labels


def by_coordinates(request: LawRequest) -> list[Law] | None:
    """One dimension; or a separable target and a step that treats each coordinate alone."""
    if (found := coordinate_lines(request)) is None:
        return None
    lines, labels = found
    return assemble(
        request,
        lines,
        np.bincount(labels),
        lambda pairs, _: Product(pairs, labels),
        "" if request.form.dim == 1 else " by coordinate",
    )


def radial_line(request: LawRequest) -> "Line | None":
    """The chain of the radius."""
    form, kernel = request.form, request.kernel
    if not (form.dim > 1 and form.radial and request.against.radial):
        return None
    if kernel is not None and not (
        kernel.scheme.has_gaussian_draw
        and all(probing.is_equivariant(part, form.points) for part in step_maps(kernel))
    ):
        return None
    if request.follows_start and np.ptp(request.sd):
        raise NoExactLaw("On a radial target, a Gaussian start needs the same sd in every coordinate.")
    return Line(request, None, LineStart(float(np.linalg.norm(request.mean)), request.sd[0], dim=form.dim))


def by_radius(request: LawRequest) -> list[Law] | None:
    """A radial target and a Gaussian step that commutes with rotations."""
    if (line := radial_line(request)) is None:
        return None

    def solution(pairs: list[MarginalPair], k: float) -> Solution:
        return Radial(pairs[0], request.form.dim, math.isinf(k) or not request.mean.any())

    return assemble(request, [line], np.ones(1), solution, " on the radius")


def by_rotation(request: LawRequest) -> list[Law] | None:
    """A target that is separable along other axes, and a Gaussian step that turns with it."""
    form, kernel = request.form, request.kernel
    if request.against is not form or (request.follows_start and np.ptp(request.sd)):
        return None
    if kernel is not None and (kernel.scheme.metropolis or not kernel.scheme.has_gaussian_draw):
        return None
    if (rotation := separating_rotation(form)) is None:
        return None
    axes, turned = rotation
    if kernel is not None:
        plain, kernel = kernel, replace(kernel, energy=turned.energy)
        if not all(
            commutes(*maps, axes, form.points)
            for maps in zip(step_maps(plain), step_maps(kernel), strict=True)
        ):
            return None
    laws = by_coordinates(
        replace(request, form=turned, against=turned, mean=request.mean @ axes, kernel=kernel)
    )
    return laws and [
        replace(
            law,
            method=law.method.replace("by coordinate", "along the target's own axes"),
            solutions=[Rotated(solution, axes) for solution in law.solutions],
        )
        for law in laws
    ]


class Line:
    """The laws of one coordinate, or for `axis` None of the radius."""

    def __init__(self, request: LawRequest, axis: int | None, start: LineStart) -> None:
        form, own = request.form, target_marginal(request.form, axis)
        self.other, self.period, self.start = target_marginal(request.against, axis), form.period, start
        self.snapshots: dict[float, list[Snapshot]] = {math.inf: [Snapshot(own, 0.0)] * 2}
        if 0 in request.steps:
            self.snapshots[0] = [Snapshot(start.marginal(), 0.0)] * 2
        if request.kernel is None:
            return
        section = Section(request.kernel, np.zeros(form.dim) if axis is None else form.anchor, axis or 0)
        chain = LineChain(section, own, form.period, start.dim)
        self.transfer = Transfer(chain, start, request.steps, request.schedule)
        self.snapshots |= self.transfer.snapshots

    @property
    def chain(self) -> "SolvedChain":
        return self.transfer

    def pair(self, k: float, level: int) -> MarginalPair:
        found = self.snapshots[k]
        law = found[min(level, len(found) - 1)].law
        return MarginalPair(law, self.other, self.period, level == 0, self.start.dim)


class SolvedChain(Protocol):
    """What a law needs to know of the chain behind it. Rates come at each resolution."""

    @property
    def transient(self) -> bool: ...
    @property
    def contraction_rates(self) -> list[float]: ...
    @property
    def escape_rates(self) -> list[float]: ...


def assemble(
    request: LawRequest,
    lines: Sequence[Line],
    copies: np.ndarray,
    solution: Callable[[list[MarginalPair], float], Solution],
    where: str,
) -> list[Law]:
    """The laws of independent `lines`, of each of which there are so many `copies`."""

    def solutions(k: float) -> list[Solution]:
        levels = max(len(line.snapshots[k]) for line in lines)
        return [solution([line.pair(k, level) for line in lines], k) for level in range(levels)]

    if request.kernel is None:
        return [Law(f"quadrature{where}", k, solutions(k)) for k in request.steps]
    return chain_laws(
        request,
        [(count, line.chain) for count, line in zip(copies, lines, strict=True)],
        solutions,
        lambda k: float(copies @ [line.snapshots[k][0].log_survival for line in lines]),
        f"transfer operator{where}",
    )


def chain_laws(
    request: LawRequest,
    chains: Sequence[tuple[int, SolvedChain]],
    solutions: Callable[[float], list[Solution]],
    log_survival: Callable[[float], float],
    method: str,
) -> list[Law]:
    """The laws of independent `chains`, each with its count of copies."""
    transient = [(count, chain) for count, chain in chains if chain.transient]

    def contraction() -> list[float]:
        if request.kernel is not None and sticks_far_out(request.kernel, request.form):
            raise NoExactLaw(f"No contraction rate under 1 holds from every start: {STICKS}.")
        return np.max([chain.contraction_rates for _, chain in chains], axis=0).tolist()

    def escape() -> list[float]:
        if request.schedule is not None:
            raise NoExactLaw("Under a schedule the escape rate changes with the step. Use `survival`.")
        log_kept = sum(count * np.log1p(-np.array(chain.escape_rates[:2])) for count, chain in transient)
        return np.abs(np.expm1(log_kept)).tolist()

    def law(k: float) -> Law:
        dynamics = Dynamics(contraction) if request.schedule is None else Dynamics()
        if not (transient and k):
            return Law(method, k, solutions(k), dynamics)
        dynamics, survival = replace(dynamics, escape=escape), math.exp(min(log_survival(k), 0))
        return Law(f"{method}, conditional on survival", k, solutions(k), dynamics, survival)

    return [law(k) for k in request.steps]
