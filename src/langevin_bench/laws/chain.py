"""A kernel along one coordinate or the radius, as a Markov chain on a line."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from langevin_bench.laws.law import NoExactLaw
from langevin_bench.laws.marginal import Grid, Marginal
from langevin_bench.laws.noise_move import NoiseMove
from langevin_bench.laws.panels import find_breaks, panel_edges
from langevin_bench.laws.probes import Section
from langevin_bench.laws.starts import LineStart
from langevin_bench.laws.transitions import GaussianMove

_FAR = np.geomspace(1e-3, 1e12, 1000)
_NO_RETURN = 8
"""A chain has escaped once its next mean is further out by this many standard deviations of the noise."""


@dataclass(frozen=True, eq=False)
class LineChain:
    """The state is the position, with two exceptions that make its law smooth and its step Markov.

    With a prox after the noise it is the draw before the prox. For Leimkuhler-Matthews it is
    y = x - sqrt(h/2) xi, which is independent of the remembered noise xi.
    """

    section: Section
    target: Marginal
    period: float | None = None
    dim: int = 1

    @property
    def sd(self) -> float:
        return self.section.sd

    @property
    def metropolis(self) -> bool:
        return self.section.kernel.scheme.metropolis

    @property
    def remembers(self) -> bool:
        return self.section.kernel.scheme.form == "averaged_noise"

    @property
    def _gaussian(self) -> bool:
        return self.section.kernel.scheme.has_gaussian_draw

    @property
    def _finishes(self) -> bool:
        return self.section.kernel.scheme.form == "gaussian_then_prox"

    def with_step(self, h: float) -> "LineChain":
        kernel = replace(self.section.kernel, h=np.float64(h))
        return replace(self, section=replace(self.section, kernel=kernel))

    @property
    def first_move(self) -> GaussianMove | NoiseMove:
        """From the start, which is a position, to the first state."""
        if not (self._gaussian or self.remembers):
            return NoiseMove(self.section.finish, self.sd, self.period)
        log_target = self.target.log_pdf if self.metropolis else None
        if log_target and (period := self.period):
            log_target = lambda x: self.target.log_pdf(x - period * np.round(x / period))  # noqa: E731
        sd = self.sd / 2 if self.remembers else self.sd
        return GaussianMove(self.section.mean, sd, self.period, self.dim, log_target)

    def move(self, before: "LineChain") -> GaussianMove | NoiseMove:
        """From one state to the next. `before` took the previous step."""
        if self.remembers:
            return NoiseMove(
                lambda y, xi: self.section.finish(y + self.sd / 2 * xi, xi), self.sd, self.period
            )
        move = self.first_move
        return (
            move.after(before.section.finish) if isinstance(move, GaussianMove) and self._finishes else move
        )

    def position(self, state: np.ndarray) -> np.ndarray:
        """For a step that remembers nothing."""
        return self.section.finish(state) if self._finishes else state

    def position_law(self, grid: Grid, masses: np.ndarray, atoms: dict[float, float]) -> Marginal:
        """The law of the position, from that of the state."""
        if self.remembers:
            blur = GaussianMove(lambda y: y, self.sd / 2, self.period)
            return Marginal(grid, masses @ blur.rows(grid.nodes, grid, 9).moved)
        return self._pushed_forward(grid, masses) if self._finishes else Marginal(grid, masses, atoms)

    def _pushed_forward(self, grid: Grid, masses: np.ndarray) -> Marginal:
        """A prox moves each panel, or flattens it to an atom."""
        ends, images = self.section.finish(grid.edges), self.section.finish(grid.nodes)
        if np.abs(images - Grid(ends, grid.order).nodes).max() > 1e-5 * self.sd:
            raise NoExactLaw("The map that follows the noise is not piecewise linear.")
        images, masses = images.reshape(-1, grid.order), masses.reshape(-1, grid.order)
        flat = np.diff(ends) <= 1e-4 * np.diff(grid.edges)
        atoms: dict[float, float] = {}
        for place, mass in zip(
            images[flat, grid.order // 2].round(13) + 0.0, masses[flat].sum(axis=1), strict=True
        ):
            atoms[place] = atoms.get(place, 0.0) + mass
        if flat.all():
            return Marginal(grid, 0 * masses.ravel(), atoms)
        edges = np.append(ends[:-1][~flat], ends[1:][~flat][-1])
        return Marginal(Grid(edges, grid.order), masses[~flat].ravel(), atoms)

    @functools.cached_property
    def _far_field(self) -> tuple[np.ndarray, np.ndarray]:
        """Points on both sides, (2, n), and how much further from the target's middle their means lie."""
        middle = 0.0 if self.dim > 1 else float(self.target.quantile(np.array([0.5]))[0])
        points = middle + np.outer([-1, 1], _FAR)
        with np.errstate(invalid="ignore"):
            landed = np.hypot(self.move(self).mean(points) - middle, self.sd * np.sqrt(self.dim - 1))
            outward = landed - _FAR * (1 + 1e-12)
        for side, last in enumerate(np.isnan(outward).argmax(axis=1) - 1):
            # A taming that overflows to NaN far out is no way out, unlike a NaN where the target has mass.
            if last >= 0 and outward[side, last] < 0 and self.target.log_pdf(points[side, [last]])[0] < -1e3:
                outward[side, last:] = outward[side, last]
        return points, np.nan_to_num(outward, nan=np.inf)

    @property
    def transient(self) -> bool:
        """Whether the step throws a chain that is far out still further."""
        return not (self.metropolis or self.period) and bool((self._far_field[1][:, -1] > 0).any())

    @property
    def grows_linearly(self) -> bool:
        """Whether a chain that is far out moves by a bounded factor, rather than blowing up."""
        return bool(self._far_field[1][:, -1].max() < 1e3 * _FAR[-1])

    @functools.cached_property
    def limits(self) -> np.ndarray:
        """The ends of the state space. For a transient chain they are its points of no return."""
        if self.period:
            return np.array([-0.5, 0.5]) * self.period
        limits = np.array([-np.inf, np.inf])
        for side in range(2 if self.transient else 0):
            points, outward = (values[side] for values in self._far_field)
            last = np.flatnonzero(outward <= _NO_RETURN * self.sd).max(initial=0)
            if last + 1 < len(points):
                limits[side] = points[last + 1]
        return np.array([0.0, limits[1]]) if self.dim > 1 else limits

    def first_window(self, start: LineStart | None, depth: float = 34.0, tail: float = 1e-14) -> np.ndarray:
        """An interval that holds the start, and the target but for `tail` of its mass at each end.

        Under Metropolis, or at a greater `depth`, it holds the target down to exp(-depth) of its peak.
        """
        held = self.target.quantile(np.array([tail, 1 - tail]))
        starts = np.empty(0) if start is None else start.edges
        if self.metropolis or depth > 34:
            # Metropolis enters a place no more often than the ratio of the target's densities allows.
            logs = self.target.log_pdf(np.append(starts, self.target.quantile(np.array([0.25, 0.75]))))
            level = logs[np.isfinite(logs) & (logs > -1e100)].min() - depth
            points = self._far_field[0].ravel()
            within = points[self.target.log_pdf(points) > level]
            held = np.concatenate([held, within + 0.04 * (within - held.mean())])
        if not (self.metropolis or self.transient or self.period):
            # A place where the step leads outward may guard a second attractor.
            points, outward = self._far_field
            held = np.append(held, points[outward > 0] if self.dim == 1 else points[1][outward[1] > 0][-1:])
        held, margin = np.append(held, starts), (0.1 if self.metropolis else 5) * self.sd
        if len(starts) and not self.metropolis:
            landed = np.nan_to_num(self.first_move.mean(starts))
            landed = np.abs(landed) if self.dim > 1 else landed
            held = np.concatenate([held, landed - 4 * self.sd, landed + 4 * self.sd])
        return (
            self.limits if self.period else np.clip([held.min() - margin, held.max() + margin], *self.limits)
        )

    def _signals(self, x: np.ndarray) -> np.ndarray:
        if not self._finishes:
            mean = self.section.mean(x) / self.sd
            if self.metropolis:
                return np.array([mean, np.maximum(self.target.log_pdf(x), -1e9) * 1e-3])
            return np.array([mean] if self._gaussian else [self.move(self).mean(x) / self.sd, mean])
        position = self.section.finish(x)
        return np.array([self.section.mean(position), position, self.section.mean(x)]) / self.sd

    @functools.cached_property
    def _searched(self) -> dict[tuple[LineStart | None, float], tuple[float, float, np.ndarray]]:
        return {}

    def _breaks(self, fixed: np.ndarray, start: LineStart | None, width: float) -> np.ndarray:
        """A grid grows outward, so only what lies beyond the last one's window is searched."""
        low, high, found = self._searched.get((start, width), (-np.inf, np.inf, np.empty(0)))
        if fixed[0] <= low and high <= fixed[-1]:
            margins = np.append(fixed[fixed < low], low), np.append(high, fixed[fixed > high])
            new = [find_breaks(self._signals, margin, width) for margin in margins if len(margin) > 1]
            found = np.concatenate([found, *new])
        else:
            found = find_breaks(self._signals, fixed, width)
        self._searched[start, width] = fixed[0], fixed[-1], found
        return found

    def edges(self, window: np.ndarray, start: LineStart | None, sd: float) -> tuple[np.ndarray, bool]:
        """Panel edges that resolve noise of size `sd`, and whether the kernel is smooth on each panel."""
        penalty = self.section.kernel.energy.penalty
        if not (self._gaussian or self.remembers):
            # A large stabilised step damps its own noise.
            typical = self.target.quantile(np.linspace(0.01, 0.99, 9))[:, None]
            spread = np.ptp(self.section.finish(typical, np.linspace(-1, 1, 5)), axis=1).min() / 2
            if spread < sd / 50:
                raise NoExactLaw("At this size the step cancels its own noise, so no grid resolves it.")
            sd = min(float(spread), sd)
        fixed = [window, np.ravel(penalty.kinks() if penalty else ()), start.edges if start else np.empty(0)]
        if self.metropolis:
            fixed.append(self.target.quantile(ndtr(np.linspace(-6, 6, 25))))
        known = np.unique(np.clip(np.concatenate(fixed), *window))
        if len(known) < 2:
            raise NoExactLaw(
                "The chain escapes at once from wherever it is, so nothing survives to have a law."
            )
        breaks = self._breaks(known, start, 3 * sd)
        smooth = self._gaussian or not (len(breaks) or len(fixed[1]))
        smooth = smooth and not self.metropolis
        width = sd * (1.0 if self.metropolis else 3.0 if self._gaussian else 2.0 if smooth else 1.5)
        steepest = np.inf if self.metropolis else 4.0
        return panel_edges(self._signals, np.union1d(known, breaks), width, steepest), smooth
