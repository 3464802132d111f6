"""A Gaussian step on a line gets its law from a transition matrix, on grids of two or three resolutions.

The line, or the radius, is cut into panels a few noise widths long, with Gauss-Legendre nodes. Kinks and
jumps of the step are found by repeated splitting, and become panel edges. The grid widens until under 1e-13
of the mass leaves it in a unit of time.

The error is twice the largest change between the grids, plus a floor for rounding. It is near 1e-7 of the
value for Gaussian steps, and larger under Metropolis. SK-ROCK on a kink is the weakest case, as its density
jumps inside the panels: W2 has two or three digits, and TV and KL have errors of 0.01, or 0.1 or more just
after a point start. Where it folds its noise, chi-squared has no upper bound.
"""

import contextlib
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from langevin_bench.laws import markov
from langevin_bench.laws.chain import LineChain
from langevin_bench.laws.chain_tails import ChainTails
from langevin_bench.laws.law import NoExactLaw, UnstableStep
from langevin_bench.laws.marginal import Detail, Grid, Marginal, Regularity, subdivide, to_legendre
from langevin_bench.laws.panels import MOST_PANELS
from langevin_bench.laws.starts import LineStart
from langevin_bench.laws.tails import RADII
from langevin_bench.laws.transitions import GaussianMove, Rows

_LEAK = 1e-13
"""The mass that may leave the grid in a unit of time before the grid is widened."""
_MOST_SCHEDULED_ENTRIES = 6e8
_WIDE = 3000
"""A window of so many sds of the noise is worth narrowing."""


class Snapshot(NamedTuple):
    law: Marginal
    log_survival: float


@dataclass(frozen=True, eq=False)
class Operator:
    """A chain on one grid, with its noise followed for `reach` standard deviations."""

    chain: LineChain
    grid: Grid
    reach: float
    smooth: bool

    @functools.cached_property
    def rows(self) -> Rows:
        return self.chain.move(self.chain).rows(self.grid.nodes, self.grid, self.reach)

    @functools.cached_property
    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array(self.rows.moved + sparse.diags_array(self.rows.rejected))

    @functools.cached_property
    def _long_run(self) -> tuple[np.ndarray, bool]:
        if self.chain.metropolis:
            return self.grid.weights * np.exp(self.chain.target.log_pdf(self.grid.nodes)), True
        moved, lost, _ = self.rows
        # Mass that only leaves the grid goes to its last node. Killing it would favour the tighter well.
        ends = sparse.csr_array((self.open_ends * 1.0, ([0, 1], [0, len(lost) - 1])), (2, len(lost)))
        matrix = sparse.csr_array(moved + sparse.csr_array(lost) @ ends)
        return markov.long_run(matrix, lost @ ~self.open_ends, bool(self.chain.period))

    @property
    def long_run(self) -> np.ndarray:
        masses, unique = self._long_run
        if not unique:
            raise NoExactLaw("The chain's long run depends on its start, as far as floating point can tell.")
        return masses

    @property
    def has_barrier(self) -> bool:
        """Whether wells are so far apart that rare leaps of the noise set their weights."""
        density = np.abs(self._long_run[0] / self.grid.weights)
        rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
        return bool((density < 1e-9 * rim)[rim > 1e-150 * density.max()].any())

    @property
    def open_ends(self) -> np.ndarray:
        """Whether the grid stops short of the state space, at each end."""
        return np.abs(self.grid.edges[[0, -1]] - self.chain.limits) > 1e-9 * self.chain.sd

    @property
    def leak(self) -> np.ndarray:
        """The mass that leaves by each end in a step, in the long run."""
        return self._long_run[0] @ self.rows.lost

    @functools.cached_property
    def _regularity(self) -> Regularity:
        move = self.chain.first_move
        if isinstance(move, GaussianMove):
            return Regularity.SMOOTH
        if move.folds(self.grid.nodes, self.reach):
            return Regularity.SPIKES
        return Regularity.SMOOTH if self.smooth else Regularity.JUMPS

    def position_law(self, chain: LineChain, masses: np.ndarray, atoms: dict[float, float]) -> Marginal:
        law = chain.position_law(self.grid, masses, atoms)
        if self._regularity > Regularity.SMOOTH:
            law.find_detail = functools.partial(_detail, law.grid, law.masses, self._regularity)
        return law

    def contraction_rate(self) -> float:
        first, second = markov.leading_moduli(self.matrix, self.long_run)
        move = self.chain.move(self.chain)
        if isinstance(move, GaussianMove) and move.dim > 1:
            if self.chain.metropolis:
                raise NoExactLaw("Under Metropolis, the rate at which the direction mixes is not computed.")
            second = max(
                second, markov.leading_moduli(move.turning(self.matrix, self.grid), self.long_run)[0]
            )
        return float(second / first)

    def first_state(self, chain: LineChain, start: LineStart) -> tuple[np.ndarray, np.ndarray]:
        """The masses after one step, and the log of the survival.

        The last state is the atom that a point start keeps under Metropolis.
        """
        grid, point = self.grid, start.edges[:1]
        if start.sd:
            masses, rows = (
                grid.weights * start.pdf(grid.nodes),
                chain.first_move.rows(grid.nodes, grid, self.reach),
            )
            state = np.append(masses @ rows.moved + masses * rows.rejected, 0)
        else:
            rows = chain.first_move.rows(point, grid, self.reach)
            state = np.append(rows.moved.toarray(), np.maximum(rows.rejected, 0))
        return markov.normalised(state)

    def with_atom(self, chain: LineChain, inner: Rows, point: np.ndarray | None) -> sparse.csr_array:
        """The matrix of a step, with a last state for an atom at `point`."""
        atom = None if point is None else chain.first_move.rows(point, self.grid, self.reach)
        stay = np.append(inner.rejected, np.maximum(atom.rejected, 0) if atom else 0)
        moved = sparse.vstack([inner.moved, atom.moved if atom else sparse.csr_array((1, len(stay) - 1))])
        moved.resize((len(stay), len(stay)))
        return sparse.csr_array(moved + sparse.diags_array(stay))

    def follow(
        self, start: LineStart, steps: Sequence[int], schedule: np.ndarray | None, core: np.ndarray
    ) -> list[Snapshot]:
        """The laws after the rising `steps`, all at least 1. In the long run the chain stays in `core`."""
        grid, point = self.grid, start.edges[:1]
        chain = self.chain if schedule is None else self.chain.with_step(schedule[0])
        state, log_survival = self.first_state(chain, start)
        sticks = state[-1] > 0
        with_atom = functools.partial(self.with_atom, point=point if sticks else None)

        def snapshot(now: LineChain, masses: np.ndarray, log_kept: float) -> Snapshot:
            atoms = {point[0]: max(masses[-1], 1e-300)} if sticks else {}
            return Snapshot(self.position_law(now, masses[:-1], atoms), float(log_survival + log_kept))

        if schedule is None:
            inside = np.append((core[0] < grid.nodes) & (grid.nodes < core[1]), True)
            states = markov.evolve(with_atom(chain, self.rows), state, [k - 1 for k in steps], inside)
            return [snapshot(chain, *each) for each in states]
        found, log_kept = [], 0.0
        for k, h in enumerate(schedule, start=1):
            if k > 1:
                before, chain = chain, chain.with_step(h)
                rows = chain.move(before).rows(grid.nodes, grid, self.reach)
                if rows.moved.nnz * len(schedule) > _MOST_SCHEDULED_ENTRIES:
                    raise NoExactLaw(
                        f"A schedule needs a new matrix at every step: {len(schedule):,} are too many."
                    )
                state, kept = markov.normalised(state @ with_atom(chain, rows))
                log_kept += float(kept)
            if k in steps:
                found.append(snapshot(chain, state, log_kept))
        return found


def _detail(grid: Grid, masses: np.ndarray, regularity: Regularity) -> Detail:
    """What no polynomial follows is taken to be of the size of what the upper half of the degrees adds."""
    basis = to_legendre(grid.order)
    lower = np.linalg.solve(basis, basis * (np.arange(grid.order) < grid.order / 2)[:, None])
    return Detail(
        ((masses / grid.weights).reshape(-1, grid.order) @ lower.T).ravel() * grid.weights, regularity
    )


class Transfer:
    """A chain's laws after each of `steps`, in `snapshots[k]`, with the finest resolution first.

    `schedule` holds the size of every step, if they differ.
    """

    def __init__(
        self,
        chain: LineChain,
        start: LineStart | None,
        steps: Sequence[float],
        schedule: np.ndarray | None = None,
    ) -> None:
        self.chain = chain if schedule is None else chain.with_step(schedule.max())
        self._sd = chain.sd if schedule is None else math.sqrt(2 * schedule.min())
        self._tails = ChainTails(self.chain)
        self.snapshots: dict[float, list[Snapshot]] = {}
        self.operators: list[Operator] = []
        """Those that followed the start, with the finest first."""
        if finite := sorted({int(k) for k in steps if 0 < k < math.inf}):
            assert start is not None
            self.snapshots |= dict(zip(finite, self._follow(start, finite, schedule), strict=True))
        if math.inf in steps:
            laws = (
                [chain.target] * 2
                if chain.metropolis
                else [each.position_law(chain, each.long_run, {}) for each in self.settled]
            )
            self.snapshots[math.inf] = [Snapshot(law, -math.inf) for law in laws]
        for k, snapshots in () if chain.period else self.snapshots.items():
            find = functools.cache(functools.partial(self._tails.after, k, start, schedule))
            for law, _ in snapshots:
                if law is not chain.target:
                    law.find_tails = find

    @property
    def transient(self) -> bool:
        return self.chain.transient

    def _operator(self, window: np.ndarray, start: LineStart | None) -> Operator:
        edges, smooth = self.chain.edges(window, start, self._sd)
        return Operator(self.chain, Grid(edges, 9 if smooth or not self.chain.metropolis else 6), 9.0, smooth)

    def _widened(self, operator: Operator, share: np.ndarray | float) -> np.ndarray:
        ends = operator.grid.edges[[0, -1]]
        return np.clip(ends + np.array([-1, 1]) * share * np.ptp(ends), *self.chain.limits)

    def _finer(self, rough: Operator, start: LineStart | None) -> list[Operator]:
        """Wider and finer operators. A kernel with kinks converges unevenly, so it gets one more."""
        edges, _ = self.chain.edges(self._widened(rough, 0.06), start, self._sd)
        orders = [12] if rough.smooth else [12, rough.grid.order + 1]
        return [Operator(self.chain, Grid(edges, order), 10.5, rough.smooth) for order in orders]

    @functools.cached_property
    def _roughly_settled(self) -> Operator:
        operator = self._operator(self.chain.first_window(None), None)
        allowed = _LEAK * min(self.chain.sd**2, 1)
        while (leaking := (operator.leak > allowed) & operator.open_ends).any():
            if not self.chain.transient and (self._leak_of_the_widest(operator) > 10 * allowed).any():
                raise NoExactLaw(
                    "The chain ranges too far for a grid that resolves its noise. Its tails are heavy."
                )
            operator = self._operator(self._widened(operator, 0.4 * leaking), None)
        if operator.leak.sum() > (1e-3 if self.chain.grows_linearly else 0.5):
            raise UnstableStep(
                "The step is unstable: nothing holds the chains, so there is no stationary law."
            )
        return operator

    def _leak_of_the_widest(self, operator: Operator) -> np.ndarray:
        """What would still leave a grid of the greatest size, as the tails foretell it."""
        tails, most = self._tails.after(math.inf), 3 * self.chain.sd * MOST_PANELS
        ends = np.abs(operator.grid.edges[[0, -1]] - tails.middle)
        falls = [
            np.diff(np.interp([end, max(end, most)], tails.width * RADII, logs))[0]
            if np.isfinite(logs[0])
            else np.nan
            for end, logs in zip(ends, tails.log_density, strict=True)
        ]
        return np.asarray(operator.leak * np.exp(np.minimum(falls, 0)))

    @functools.cached_property
    def settled(self) -> list[Operator]:
        rough = self._roughly_settled
        operators = [*self._finer(rough, None), rough]
        if rough.has_barrier and isinstance(self.chain.move(self.chain), GaussianMove):
            return [replace(operator, reach=3.4 * operator.reach) for operator in operators]
        return operators

    def _follow(
        self, start: LineStart, steps: list[int], schedule: np.ndarray | None
    ) -> list[list[Snapshot]]:
        window, core = self.chain.first_window(start), np.array([-np.inf, np.inf])
        if np.ptp(window) > _WIDE * self._sd and not self.chain.metropolis:
            # A chain reaches little of a heavy tail in finitely many steps, and the window grows as it must.
            window = self.chain.first_window(start, tail=1e-2)
        if steps[-1] > 100 and schedule is None and not self.chain.metropolis:
            with contextlib.suppress(NoExactLaw):
                settled, core = self._roughly_settled.grid.edges, self._widened(self._roughly_settled, 0.15)
                window = np.array([min(window[0], settled[0]), max(window[1], settled[-1])])
        while True:
            rough = self._operator(window, start)
            found = rough.follow(start, steps, schedule, core)
            held = all(-each.log_survival < _LEAK * (k + 10) for each, k in zip(found, steps, strict=True))
            if held or not rough.open_ends.any():
                break
            window = self._widened(rough, 0.25)
        self.operators = [*self._finer(rough, start), rough]
        levels = [finer.follow(start, steps, schedule, core) for finer in self.operators[:-1]]
        return [list(each) for each in zip(*levels, found, strict=True)]

    @functools.cached_property
    def contraction_rates(self) -> list[float]:
        fine, rough = (operator.contraction_rate() for operator in (self.settled[0], self.settled[-1]))
        if abs(fine - rough) > 0.1 * (1 - rough) + 1e-12:
            raise NoExactLaw(
                "The contraction rate moves with the grid: the chain is slower the further out it starts."
            )
        return [fine, rough]

    @functools.cached_property
    def escape_rates(self) -> list[float]:
        """The mass that passes the points of no return, summed. Rare escapes take leaps of many sigmas."""
        chain = self.chain
        if not isinstance(chain.move(chain), GaussianMove):
            # Polynomial pieces do not keep the digits of a far tail, so only a large rate is resolved.
            rates = [float(operator.leak.sum()) for operator in self.settled]
            return rates if rates[0] > 1e-12 else [0.0, 1e-12]
        window = chain.first_window(None, depth=700)
        while True:
            edges, _ = chain.edges(window, None, chain.sd)
            rough = Operator(chain, Grid(edges, 12), 35.0, True)
            if not (leaking := (rough.leak > 1e-200) & rough.open_ends).any():
                break
            window = self._widened(rough, 0.4 * leaking)
        if rough.leak.sum() <= 1e-200:
            return [0.0, 1e-200]
        fine = Operator(chain, Grid(subdivide(edges, 2), 10), 37.0, True)
        return [float(fine.leak.sum()), float(rough.leak.sum())]
