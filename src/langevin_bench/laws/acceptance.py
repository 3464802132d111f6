"""The probability that Metropolis accepts the next proposal."""

import math
from dataclasses import replace

import numpy as np

from langevin_bench.core.estimate import Estimate
from langevin_bench.core.numerics import dense
from langevin_bench.laws.any_step import solver_of
from langevin_bench.laws.law import NoExactLaw, resolution_error
from langevin_bench.laws.marginal import Grid, Marginal, subdivide
from langevin_bench.laws.overlap import shortfall
from langevin_bench.laws.probes import step_maps
from langevin_bench.laws.routes import LawRequest, Line, coordinate_lines, radial_line
from langevin_bench.laws.transfer import Operator
from langevin_bench.laws.transitions import ranges
from langevin_bench.targets import probing

_MOST_PANELS = 800
_BINS = 2**17


def acceptance_rates(request: LawRequest) -> list[tuple[Estimate, str]]:
    """After each of the request's steps, with the method. Its kernel has a Metropolis step."""
    if request.schedule is not None:
        raise NoExactLaw("Under a schedule the acceptance rate is sampled.")
    if set(request.steps) == {math.inf} and (found := _on_a_gaussian(request)) is not None:
        return [(found, "Gaussian closed form")] * len(request.steps)
    if set(request.steps) == {math.inf} and (found := _on_a_product(request)) is not None:
        return [(found, "quadrature by coordinate")] * len(request.steps)
    # A first step makes grids that hold the start.
    wider = replace(request, steps=[*request.steps, 1] if request.follows_start else request.steps)
    lines = coordinate_lines(wider)
    if (line := lines[0][0] if lines else radial_line(wider)) is None:
        if request.form.dim > 2:
            raise NoExactLaw(
                "The acceptance rate is computed on a line, a plane or the radius, or in the long run on a "
                "product."
            )
        solver = solver_of(wider)
        return [(_estimate(solver.acceptance_rates(k)), "transfer operator") for k in request.steps]

    def rate(k: float) -> Estimate:
        operators = line.transfer.settled if math.isinf(k) else line.transfer.operators
        return _estimate([_accepted(line.pair(k, level).law, each) for level, each in enumerate(operators)])

    return [(rate(k), "transfer operator" + ("" if lines else " on the radius")) for k in request.steps]


def _estimate(rates: list[float]) -> Estimate:
    """From each resolution, with the finest first."""
    return Estimate(rates[0], resolution_error(rates) + 1e-7 * rates[0])


def _accepted(law: Marginal, operator: Operator) -> float:
    grid, move = operator.grid, operator.chain.first_move
    # On a line the chance of accepting has kinks, which the average over directions smooths on the radius.
    parts = int(np.clip(_MOST_PANELS // len(grid.edges), 1, 8)) if operator.chain.dim == 1 else 1
    sources, ends = (Grid(subdivide(grid.edges, count), grid.order) for count in (min(parts, 2), parts))
    masses = np.append(sources.weights * law.pdf(sources.nodes), list(law.atoms.values()))
    held = masses > 1e-14
    accepted = move.rows(np.append(sources.nodes, list(law.atoms))[held], ends, 7.5).moved.sum(axis=1)
    return float(masses[held] @ np.nan_to_num(accepted) / masses.sum())


def _on_a_product(request: LawRequest) -> Estimate | None:
    """The log ratio R is a sum over the coordinates. Weighted by exp(R / 2), their laws are convolved, and
    min(1, exp R) leaves exp(-|R| / 2) to average.
    """
    kernel, form = request.kernel, request.form
    if kernel is None or form.dim == 1 or form.period or not kernel.scheme.has_gaussian_draw:
        return None
    proposal = replace(kernel, scheme=replace(kernel.scheme, metropolis=False))
    if (found := coordinate_lines(replace(request, kernel=proposal, steps=[]))) is None:
        return None

    def rate(order: int, bins: int) -> float:
        laws, copies = [_log_ratios(line, order) for line in found[0]], np.bincount(found[1])
        spread = math.sqrt(copies @ [masses @ ratios**2 / masses.sum() for ratios, masses in laws])
        width = 2 * (10 * spread + max(np.abs(ratios).max() for ratios, _ in laws)) / bins or 1.0
        transform = np.ones(bins // 2 + 1)
        for (ratios, masses), count in zip(laws, copies, strict=True):
            below, share = np.divmod(ratios / width, 1)
            places = np.append(below, below + 1).astype(int) % bins
            binned = np.bincount(places, np.append(masses * (1 - share), masses * share), bins)
            transform *= np.fft.rfft(binned).real ** count
        return float(np.fft.irfft(transform) @ np.exp(-np.abs(np.fft.fftfreq(bins) * bins * width) / 2))

    rates = [rate(*sizes) for sizes in ((12, _BINS), (9, _BINS // 2), (7, _BINS // 2))]
    return Estimate(max(rates[0], 0.0), resolution_error(rates) + 1e-10 * form.dim)


def _log_ratios(line: Line, order: int) -> tuple[np.ndarray, np.ndarray]:
    """R for pairs of nodes x and y, and their masses under the root of pi(x) q(y | x) pi(y) q(x | y)."""
    chain = line.transfer.chain
    window, sd = chain.target.quantile(np.array([1e-13, 1 - 1e-13])), chain.sd
    grid = Grid(chain.edges(window, None, min(sd, float(np.ptp(window)) / 40) / 3)[0], order)
    x, mean, logs = grid.nodes, chain.section.mean(grid.nodes), chain.target.log_pdf(grid.nodes)
    row, column = ranges(*np.searchsorted(x, [mean - 11 * sd, mean + 11 * sd]))
    forward, back = (logs[a] - ((x[b] - mean[a]) / sd) ** 2 / 2 for a, b in ((row, column), (column, row)))
    masses = (
        np.exp((forward + back) / 2)
        * grid.weights[row]
        * grid.weights[column]
        / (sd * math.sqrt(2 * math.pi))
    )
    held = masses > 1e-18
    return back[held] - forward[held], masses[held]


def _on_a_gaussian(request: LawRequest) -> Estimate | None:
    """Along an axis of the target, scaled to variance 1, the proposal is N(a x, v). The log ratio then has
    E exp(s R) = (1 + s (1 - s) q)^(-1/2), with q = (1 - a^2 - v)^2 / v.
    """
    kernel, target = request.kernel, request.form.gaussian
    if kernel is None or target is None or not kernel.scheme.has_gaussian_draw:
        return None
    # The mean itself can cancel to 0, which leaves its probes nothing but rounding.
    mean = step_maps(kernel)[0]
    shifted = probing.find_affine(lambda x: mean(x) - 2 * x, request.form.points)
    if shifted is None or not np.allclose(shifted(target.mean[None]), -target.mean, 1e-11, 1e-11):
        return None
    curvatures, factors = target.precision, shifted.matrix
    if curvatures.ndim + factors.ndim > 2:
        curvatures, axes = np.linalg.eigh(dense(curvatures))
        turned = axes.T @ dense(factors) @ axes
        if not np.allclose(turned, np.diag(factors := np.diag(turned)), 0, 1e-11):
            return None
    noise = 2 * float(kernel.h) * curvatures
    values, counts = np.unique((1 - (factors + 2) ** 2 - noise) ** 2 / noise, return_counts=True)

    def log_transform(s: np.ndarray) -> np.ndarray:
        return np.array([-counts @ np.log1p(weight * values) / 2 for weight in (s * (1 - s)).real])

    rejected, error = shortfall(log_transform)
    return Estimate(max(1 - rejected, 0.0), error + 1e-12)
