"""A block's laws at some steps, on meshes that are fitted to them and then refined."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from langevin_bench.core.allowance import allowance
from langevin_bench.laws import markov
from langevin_bench.laws.collocation.axis import STENCIL, Axis, Spacing
from langevin_bench.laws.collocation.block import Block
from langevin_bench.laws.collocation.factors import blurs, through
from langevin_bench.laws.collocation.far_field import FarTails
from langevin_bench.laws.collocation.mesh import Mesh
from langevin_bench.laws.collocation.noise import DrawUses, Probes
from langevin_bench.laws.collocation.operator import MeshOperator
from langevin_bench.laws.collocation.region import CHAINS, Region
from langevin_bench.laws.collocation.regularity import Smoothing
from langevin_bench.laws.law import NoExactLaw, UnstableStep
from langevin_bench.laws.marginal import Regularity
from langevin_bench.laws.panels import find_breaks
from langevin_bench.laws.starts import LineStart

_PILOT_STEPS = 96
_MOST_SCHEDULED_NODES = 1e5
_MOST_HELD = 2e7
_GARBLED = 0.05
_RESOLVED_RATE = 1e-8
_TOO_FAR = "The chain ranges too far for a grid that resolves it. Its tails are heavy or its start is far."


class Effort(NamedTuple):
    """What the roughest mesh may cost, and must achieve."""

    nodes: tuple[int, ...]
    """That each axis starts with."""
    misplaced: tuple[float, ...]
    """The mass along each axis. The mesh is refined for it while it has fewer than `ample_nodes`."""
    at_an_end: float
    ample_nodes: int
    most_nodes: int
    most_points: float
    """Of quadrature over the noise, before any is split."""
    seconds: float
    """About what a law takes, with its finer meshes."""
    orders: tuple[int, ...] = (6, 7, 8)
    """The least nodes for a draw, on this mesh and each finer one."""
    rounding: float = 1e-10
    """The relative error that the change from mesh to mesh may not show."""


_ONE_NUMBER = Effort((140,), (1e-7,), 1e-13, 240, 2000, 6e4, 0.1)
_WITH_MEMORY = Effort((88, 28), (1e-5, 1e-3), 1e-9, 3600, 9000, 8e4, 1.0)
_PLANE = Effort((52, 52), (1e-5, 1e-5), 1e-9, 7000, 25000, 3e5, 1.0)
_TANGLED = Effort((30, 30), (1e-3, 1e-3), 1e-6, 2000, 6000, 5e4, 3.0, (4, 6), 3e-3)
"""Where the noise is not just added, each node takes a rule over all of it."""


class Held(NamedTuple):
    """A law on a mesh."""

    mesh: Mesh
    masses: np.ndarray
    log_survival: float


class Solved(NamedTuple):
    """On one mesh: laws by step, the last step's operator, and the share that this loses in the long run."""

    laws: dict[float, Held]
    operator: MeshOperator
    leak: float = 0.0
    resolved: bool = True

    @property
    def lost(self) -> float:
        """The largest share that is lost in a step, on average."""
        return max(
            abs(self.leak), *(-law.log_survival / k for k, law in self.laws.items() if 0 < k < math.inf), 0
        )


class Solver:
    """`starts` has the first law of each position. Results come at each resolution, with the finest first."""

    def __init__(
        self, block: Block, region: Region, starts: Sequence[LineStart], steps: Sequence[float]
    ) -> None:
        _require_time(_ONE_NUMBER if block.size == 1 else _PLANE)
        self.block, self.region, self.starts = block.with_open_ends(region.draws), region, starts
        self.finite = sorted({int(k) for k in steps if 0 < k < math.inf})
        self.far = FarTails(self.block, region)

    @functools.cached_property
    def _effort(self) -> Effort:
        if self.block.size == 1:
            return _ONE_NUMBER
        draws = self._draws
        if self.block.shape.memory:
            effort = _TANGLED if draws.choices or len(draws.smooth) > 1 else _WITH_MEMORY
        else:
            effort = _TANGLED if draws.turning else _PLANE
        _require_time(effort)
        return effort

    def at(self, k: float) -> list[Held]:
        return [each.laws[k] for each in self._solved(k)]

    def _solved(self, k: float) -> list[Solved]:
        return self.settled if math.isinf(k) else self.followed

    def acceptance_rates(self, k: float) -> list[float]:
        """Of the proposal that follows step k."""
        return [float(1 - each.laws[k].masses @ each.operator.rejected) for each in self._solved(k)]

    @property
    def deepest(self) -> float:
        """The share of its peak down to which a density is clear of the mesh's ends."""
        return max(50 * self._effort.at_an_end, 1e-10)

    def rounding(self, mesh: Mesh) -> float:
        """The relative error that no change of mesh shows. Splits are found to about 8 digits."""
        return max(self._effort.rounding, 1e-8 * any(len(axis.breaks) for axis in mesh.axes))

    @functools.cached_property
    def _smoothing(self) -> Smoothing:
        return Smoothing(self.block, self._probes, self._draws, self._stride)

    def regularity(self, mesh: Mesh, k: float) -> Regularity:
        """What the law of the positions at step k may do between the nodes."""
        positions = mesh.axes[: self.block.shape.width]
        return self._smoothing.regularity(
            math.isfinite(k) and not all(start.sd for start in self.starts),
            [axis.atoms for axis in positions],
            any(len(axis.breaks) for axis in positions),
            self._solved(k)[0].resolved,
        )

    @property
    def transient(self) -> bool:
        return self.far.transient

    @functools.cached_property
    def contraction_rates(self) -> list[float]:
        fine, rough = (each.operator.contraction_rate() for each in self.settled[:2])
        if abs(fine - rough) > 0.1 * (1 - rough) + 1e-12:
            raise NoExactLaw("The contraction rate moves with the grid, so it is not resolved.")
        return [fine, rough]

    @property
    def escape_rates(self) -> list[float]:
        """Interpolation does not keep the digits of a far tail, so only a large rate is resolved."""
        rates = [each.leak for each in self.settled]
        return [rates[0], rates[-1]] if rates[0] > _RESOLVED_RATE else [0.0, _RESOLVED_RATE]

    def _unstable(self) -> NoExactLaw:
        if self.far.surely_transient:
            return UnstableStep(
                "The step is unstable: nothing holds the chains, so there is no stationary law."
            )
        return NoExactLaw("The chains move outward, so the step may be unstable.")

    def _pilot(self, positions: np.ndarray, steps: int) -> np.ndarray:
        """Sampled states, (steps + 1, chains, size), which only guide the mesh. NaN once a chain escapes."""
        random = np.random.default_rng(0)
        path = [self.block.start(positions, self.block.noise(random, len(positions))).states]
        for k in range(steps):
            path.append(self.block.sample(path[-1], random, k))
        return np.array(path)

    @functools.cached_property
    def _typical(self) -> np.ndarray:
        """States near the long run, (2, n, size): before and after a step."""
        pairs = self._pilot(self.region.draws, 12)[-2:]
        reach = 3 * np.ptp(self.region.box, axis=1).max() + np.abs(self.region.middle).max()
        kept = (np.abs(pairs[..., : self.block.shape.width]) < reach).all(axis=(0, 2))
        if kept.mean() < 0.02:
            raise self._unstable()
        return pairs[:, kept]

    @functools.cached_property
    def _path(self) -> np.ndarray:
        normals = np.random.default_rng(1).standard_normal((len(self.starts), CHAINS))
        first = np.array(
            [start.mean + start.sd * each for start, each in zip(self.starts, normals, strict=True)]
        )
        return self._pilot(first.T, min(self.finite[-1], _PILOT_STEPS))

    @functools.cached_property
    def start_covariance(self) -> np.ndarray:
        return np.atleast_2d(np.cov(self._path[0].T)) if self.finite else np.zeros((self.block.size,) * 2)

    @functools.cached_property
    def _probes(self) -> Probes:
        """They reach well beyond the typical states."""
        random, states = np.random.default_rng(2), self._typical[0]
        wide = np.median(states, axis=0) + 3 * states.std(axis=0) * random.normal(size=(128, self.block.size))
        states = np.vstack([states, wide])
        noises = np.array([self.block.noise(random, len(states)) for _ in range(2)])
        landed, nudged = (self.block.step(states, noises[0] * factor).states for factor in (1, 1 - 1e-9))
        if (landed == nudged).all():
            raise NoExactLaw("Its noise takes only a few values, so its law may have no density.")
        return Probes(states, noises, self.block.is_normal)

    @functools.cached_property
    def _draws(self) -> DrawUses:
        return DrawUses.of(self.block.step, *self._probes)

    @functools.cached_property
    def _stride(self) -> np.ndarray:
        """How far each number typically moves in a step, as an sd."""
        moves = np.abs(np.diff(self._typical, axis=0)[0])
        return np.array([1.48 * np.median(each[each > 0]) if each.any() else 1.0 for each in moves.T])

    @functools.cached_property
    def _limits(self) -> np.ndarray:
        return self.far.limits(float(self._stride[: self.block.shape.width].max()))

    def _breaks(self, axis: int, ends: np.ndarray) -> list[float]:
        """Where U or the step is not smooth along one axis, whatever the noise and the other number."""
        block, random, width = self.block, np.random.default_rng(3), self.block.shape.width
        span = float(np.ptp(ends))
        found = self.region.kinks.tolist() if axis < width else []

        def signals(state: np.ndarray, noise: np.ndarray, x: np.ndarray) -> np.ndarray:
            states = np.where(np.arange(block.size) == axis, x[:, None], state)
            landed = block.step(states, np.tile(noise, (len(x), 1))).states / self._stride
            return np.vstack(
                [np.where(np.abs(landed) < 1e6, landed, 0).T, self.region.potential(states[:, :width])]
            )

        fixed, seen = np.unique(np.clip([*ends, *found], *ends)), np.empty(0)
        for state, noise in zip(random.permutation(self._typical[0]), block.noise(random, 2), strict=False):
            here = find_breaks(functools.partial(signals, state, noise), fixed, span / 23)
            seen = np.array([x for x in here if not len(seen) or np.abs(seen - x).min() < 1e-7 * span])
            if not len(seen):
                break
        for place in seen:
            found += [place] * all(abs(place - known) > 1e-7 * span for known in found)
        return found

    def _spacing(
        self, axis: int, ends: np.ndarray, foci: list[tuple[float, float]], atoms: list[float]
    ) -> Spacing:
        is_position, stride = axis < self.block.shape.width, float(self._stride[axis])
        circle = bool(self.block.period) and is_position
        ends = (
            np.array([-0.5, 0.5]) * (self.block.period or 0) if circle else np.clip(ends, *self._limits[axis])
        )
        if not ends[0] < ends[1]:
            raise NoExactLaw("From this start every chain escapes to infinity, so no law is left.")
        widest = float(np.ptp(ends)) / self._effort.nodes[axis]
        if is_position:
            widest = min(widest, float(self.region.detail[axis]) * (0.8 if self._effort is _TANGLED else 0.4))
        before, after = self._typical[..., axis]
        places, counts = np.unique(after[after != before], return_counts=True)
        landings = places[counts > 3].tolist()
        if is_position and self.block.kernel.scheme.integrator.has_atoms:
            landings += self.region.kinks.tolist()
        breaks = sorted({*landings})
        breaks += [x for x in self._breaks(axis, ends) if all(abs(x - y) > 1e-6 * widest for y in breaks)]
        foci = foci + [(place, stride / 3) for place in breaks]
        if not is_position or self._effort is _TANGLED:
            foci = [(place, 1.7 * spacing) for place, spacing in foci]
        noise = np.linalg.norm(self._draws.spread[:, axis])
        blur = float(np.clip(noise, 0.7 * stride, stride)) * is_position
        return Spacing(
            ends[0],
            ends[1],
            widest,
            tuple(foci),
            tuple(sorted(breaks)),
            tuple({*atoms, *landings}),
            circle,
            blur,
        )

    def _long_run_box(self) -> np.ndarray:
        box, width = _extent(self._typical[1]), self.block.shape.width
        share = 0.07 if self.block.size == 1 else 0.033
        margin = share * np.ptp(self.region.box, axis=1) + self._stride[:width] / 2
        box[:width] = self.region.box + np.outer(margin, [-1, 1])
        return box

    @functools.cached_property
    def settled(self) -> list[Solved]:
        def solve(mesh: Mesh) -> Solved:
            operator = MeshOperator(mesh, self.block.step, self._probes)
            # Guesses lean to a side that changes with the mesh, so wells that never meet show as error.
            guess = np.exp(
                -np.sum(((mesh.nodes - states.mean(axis=0)) / (states.std(axis=0) + 1e-9)) ** 2, axis=1) / 2
            )
            guess *= np.linspace(0, 1, len(guess))[:: (-1) ** self._effort.orders.index(mesh.order)]
            masses, leak = operator.long_run(guess / guess.sum())
            if self.transient and leak > 0.5:
                raise self._unstable()
            return Solved({math.inf: Held(mesh, masses, -math.inf)}, operator, leak)

        states = self._typical[1]
        if not np.diff(np.abs(self._typical), axis=0).any(axis=(0, 1)).all():
            raise NoExactLaw("A part of its state keeps its size, so the long run depends on the start.")
        if self.transient and self.far.grows_linearly:
            raise self._unstable()
        return self._refined(
            [self._spacing(axis, ends, [], []) for axis, ends in enumerate(self._long_run_box())], solve
        )

    @functools.cached_property
    def followed(self) -> list[Solved]:
        path, last = self._path, self.finite[-1]
        inside = ((self._limits[:, 0] < path) & (path < self._limits[:, 1]) & (np.abs(path) < 1e50)).all(
            axis=2
        )
        clouds = [states[kept] for states, kept in zip(path, np.minimum.accumulate(inside), strict=True)]
        if min(map(len, clouds)) < 8:
            raise NoExactLaw("From this start nearly every chain escapes to infinity, so no law is left.")
        boxes = np.array(
            [_extent(cloud) for cloud in clouds] + [self._long_run_box()] * (last > _PILOT_STEPS)
        )
        doublings = {2**n for n in range(last.bit_length())}
        watched = sorted({0, *self.finite, *doublings})
        spacings = []
        for axis in range(self.block.size):
            foci = _foci([clouds[k][:, axis] for k in sorted({min(k, _PILOT_STEPS) for k in watched})])
            ends = np.array([boxes[:, axis, 0].min(), boxes[:, axis, 1].max()])
            first = np.unique(path[0, :, axis])
            if axis < len(self.starts):
                first = self.starts[axis].edges
            ends = (
                np.array([min(ends[0], first[0]), max(ends[1], first[-1])])
                + np.array([-0.1, 0.1]) * self._stride[axis]
            )
            spacings.append(self._spacing(axis, ends, foci, first.tolist() if len(first) == 1 else []))
        return self._refined(spacings, functools.partial(self._follow, watched))

    def _first_masses(self, mesh: Mesh) -> np.ndarray:
        parts = []
        for axis, start in zip(mesh.axes, self.starts, strict=False):
            if start.sd:
                parts.append((axis.grid.weights * start.pdf(axis.grid.nodes)) @ axis.on_grid)
            else:
                parts.append(axis.basis(start.edges).toarray()[0])
        if not self.block.shape.memory:
            return functools.reduce(np.outer, parts).ravel()
        held, draws = np.flatnonzero(parts[0]), DrawUses.of(self.block.start, *self._probes)
        masses = parts[0][held] @ mesh.rows(self.block.start, draws, mesh.axes[0].nodes[held, None])[0]
        return through(blurs(mesh, draws), masses)

    def _follow(self, steps: list[int], mesh: Mesh) -> Solved:
        (masses, log), operator = (
            markov.normalised(self._first_masses(mesh)),
            MeshOperator(mesh, self.block.step, self._probes),
        )
        if len(steps) * len(mesh.nodes) > _MOST_HELD:
            raise NoExactLaw(f"The laws at {len(steps):,} steps are too many to hold on a grid of this size.")
        if self.block.kernel.scheme.schedule is None:
            found = zip(steps, operator.evolve(masses, steps), strict=True)
            return Solved({k: Held(mesh, each, float(log + kept)) for k, (each, kept) in found}, operator)
        if steps[-1] * len(mesh.nodes) / mesh.axes[0].spacing.fineness > _MOST_SCHEDULED_NODES:
            raise NoExactLaw(f"A schedule needs a new matrix at every step: {steps[-1]:,} are too many.")
        laws: dict[float, Held] = {}
        for k in range(steps[-1]):
            operator = (
                MeshOperator(mesh, functools.partial(self.block.step, k=k), self._probes) if k else operator
            )
            masses, kept = markov.normalised(operator.forward(masses))
            log = log + kept
            laws[k + 1] = Held(mesh, masses, float(log))
        return Solved(laws, operator)

    def _mesh(self, spacings: Sequence[Spacing], level: int = 0, margin: Sequence[np.ndarray] = ()) -> Mesh:
        factor = 1.2**level
        wider = [
            s.widened(level * m, ends) for s, m, ends in zip(spacings, margin, self._limits, strict=False)
        ]
        axes = [Axis(spacing.finer(factor)) for spacing in wider or spacings]
        return Mesh(axes, self._effort.orders[level], self._effort.most_points * factor ** (len(axes) + 1))

    def _refined(self, spacings: list[Spacing], solve: Callable[[Mesh], Solved]) -> list[Solved]:
        """Widen and refine the roughest mesh until it holds its laws, then solve on finer ones."""
        effort = self._effort
        for rounds_left in reversed(range(12)):
            if (size := math.prod(spacing.count for spacing in spacings)) > effort.most_nodes:
                raise NoExactLaw(_TOO_FAR)
            rough = solve(mesh := self._mesh(spacings))
            asked = [k for k in (*self.finite, math.inf) if k in rough.laws]
            margins, shown = (_margins(rough, steps) for steps in (list(rough.laws), asked))
            misplaced = [max(map(axis.roughness, each)) for axis, each in zip(mesh.axes, shown, strict=True)]
            needs = np.maximum(np.divide(misplaced, effort.misplaced) ** (1 / (STENCIL - 2)), 1)
            needs = np.minimum(needs, 2)
            room = (effort.ample_nodes if max(misplaced) < _GARBLED / 10 else effort.most_nodes / 2) / size
            needs = needs ** min(max(math.log(room), 0) / max(math.log(needs.prod()), 1e-9), 1)
            # Chains on their way out are dense at the ends. The finer meshes then reach much further.
            allowed, wider, margin = max(effort.at_an_end, self.transient * rough.lost / 10), [], []
            for spacing, each, limits in zip(spacings, margins, self._limits, strict=True):
                ends = (np.abs(each)[:, [[0, 1], [-1, -2]]] @ [1, 0.1]).max(axis=0)
                shares = np.clip(0.02 * np.log(np.maximum(ends / allowed, 1)), 0.08, 0.4)
                wider.append(spacing.widened(shares * (ends > allowed), limits))
                margin.append(np.where(ends > effort.at_an_end, 0.08, 0.015))
            refine = needs.max() > 1.15 and rounds_left > 6
            if wider == spacings and not refine:
                break
            if not rounds_left:
                raise NoExactLaw(_TOO_FAR)
            spacings = [
                spacing.finer(need if refine else 1) for spacing, need in zip(wider, needs, strict=True)
            ]
        ripple = max(axis.ripple(each[-1]) for axis, each in zip(mesh.axes, margins, strict=True))
        if max(*misplaced, ripple) > _GARBLED or (rough.lost > 1e-6 and not self.transient):
            raise NoExactLaw("No grid within the limit on its size resolves this law.")
        finer = [solve(self._mesh(spacings, level, margin)) for level in range(len(effort.orders) - 1, 0, -1)]
        # A smooth law converges evenly, so the two finest meshes show its error.
        resolved = all(np.less(misplaced, 10 * np.array(effort.misplaced))) and rough.lost < 1e-6
        smooth = not (self.block.kernel.scheme.adjusted or any(len(axis.breaks) for axis in mesh.axes))
        kept = finer if resolved and smooth and len(finer) > 1 else [*finer, rough]
        return [each._replace(resolved=resolved) for each in kept]


def _margins(solved: Solved, steps: list[float]) -> list[tuple[np.ndarray, ...]]:
    """For each axis, its masses at up to about 30 of the steps, among them the first few and the last."""
    some = np.unique(np.geomspace(1, len(steps), 30).round().astype(int)) - 1
    mesh = solved.operator.mesh
    return list(zip(*(mesh.margins(solved.laws[steps[i]].masses) for i in some), strict=True))


def _require_time(effort: Effort) -> None:
    if effort.seconds > allowance().seconds:
        raise NoExactLaw("Quadrature over this step's noise takes longer than is allowed here.")


def _extent(states: np.ndarray) -> np.ndarray:
    """Ends, (size, 2), beyond which a law that is like a normal one has next to no mass."""
    low, middle, high = np.quantile(states, [0.01, 0.5, 0.99], axis=0)
    reach = 3.3 * np.array([low - middle, high - middle]) + np.array([[-1e-9], [1e-9]]) * (1 + np.abs(middle))
    return np.asarray((middle + reach).T)


def _foci(clouds: list[np.ndarray]) -> list[tuple[float, float]]:
    """The middle and a third of the sd of each cloud, without its atom, unless an earlier one serves."""
    foci: list[tuple[float, float]] = []
    for cloud in clouds:
        places, counts = np.unique(cloud, return_counts=True)
        if (counts == 1).sum() > 8:
            low, middle, high = np.quantile(places[counts == 1], [0.16, 0.5, 0.84])
            if all(
                math.hypot(spacing, 0.16 * (middle - place)) > (high - low) / 7 for place, spacing in foci
            ):
                foci.append((middle, (high - low) / 6))
    return foci
