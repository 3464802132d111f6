"""The bounds of Xin and Zhang (arXiv 2608.13467), for a convex, L_f-smooth f and a G-Lipschitz penalty."""

import math

import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.numerics import diagonal_of, log_sphere_area
from langevin_bench.quadrature import LineLaw
from langevin_bench.targets import Target
from langevin_bench.targets.penalties import L1, Group, PiecewiseLinear, TotalVariation
from langevin_bench.targets.structure import structure


def required_constants(target: Target, *names: str) -> list[float]:
    """These constants of a target with a convex penalty. Each is above 0, but `m_f` may be 0."""
    penalty = target.energy.penalty
    if penalty is None or not penalty.convex:
        raise UnsupportedError(f"The theory needs a convex penalty, and {target.name} has none.")
    for name in names:
        if name not in target.constants or (target.constants[name] <= 0 and name != "m_f"):
            raise UnsupportedError(f"The theory needs a constant {name} > 0, and {target.name} has none.")
    return [target.constants[name] for name in names]


def peak_density(curvature: float, slope: float, size: int) -> float:
    """S(L, G, q) = 1 / (the integral over R^q of exp(-L |u|^2 / 2 - 2 G |u|))."""
    radius = LineLaw(lambda r: (size - 1) * np.log(r + 1e-300) - curvature * r**2 / 2 - 2 * slope * r, 0.0)
    return math.exp(-radius.log_z - math.log(size * _ball_volume(size)))


def active_trace_bound(target: Target, smoothing: float) -> float:
    """A bound on B_ref for h (L_f + 1/lam) <= 1/2. It is the same for every lam, but groups need lam <= 1.

    Corollary 7.4 (l1), Proposition 7.3 (piecewise linear), Proposition 7.6 (groups) and Corollary 7.10 (total
    variation). The curvatures of f are those of its Hessian if it is quadratic, and otherwise L_f.
    """
    _, largest, _ = required_constants(target, "m_f", "L_f", "G")
    penalty, count = target.penalised_part
    quadratic = structure(target).smooth_part.quadratic
    matrix = np.full(target.dim, largest) if quadratic is None else quadratic.matrix
    diagonal = diagonal_of(matrix)[:count]
    match penalty:
        case L1(weight=w) | Group(weight=w, size=1):
            return 4 * w * float(_peak_densities(diagonal, w, 1).sum())
        case PiecewiseLinear(slopes=slopes, weight=w):
            peaks = _peak_densities(diagonal, w * max(map(abs, slopes)), 1)
            return 2 * w * (slopes[-1] - slopes[0]) * float(peaks.sum())
        case Group() if smoothing > 1:
            raise UnsupportedError("The bound on the active trace of groups needs a smoothing of at most 1.")
        case Group(weight=w, size=q):
            curvatures = diagonal.reshape(-1, q).max(axis=1)
            if matrix.ndim == 2:
                blocks = np.arange(count).reshape(-1, q)
                curvatures = np.linalg.eigvalsh(matrix[blocks[:, :, None], blocks[:, None]])[:, -1]
            masses = _ball_volume(q) * _peak_densities(curvatures, w, q)
            return float(np.sum(q * (2 * w) ** q * masses + 2 * w * q * masses ** (1 / q)))
        case TotalVariation(weight=w):
            coupling = np.diag(matrix, 1)[: count - 1] if matrix.ndim == 2 else 0
            curvature = float(np.max((diagonal[1:] + diagonal[:-1]) / 2 - coupling))
            return 8 * math.sqrt(2) * w * (count - 1) * peak_density(curvature, 2 * math.sqrt(2) * w, 1)
    raise UnsupportedError(f"No bound on the active trace is known for the penalty of {target.name}.")


def smoothing_bias_bound(target: Target, smoothing: float) -> float:
    """W2(pi_lam, pi) <= G^2 lam / (4 sqrt(m)), by Proposition 5.9."""
    m, slope = required_constants(target, "m", "G")
    return slope**2 * smoothing / (4 * math.sqrt(m))


def myula_floor(target: Target, smoothing: float, step_size: float, trace: float) -> float:
    """The limit of the bound on Phi_k = W2^2 + 2 h KL from MYULA to pi_lam, given B_ref <= `trace`.

    It is ((4 G^2 / (1 - h L_f) + 2 tau_f + 2 B_ref) h + (d h / lam)^2 / 2) / m, for h L_f <= 1/2: Theorem 5.2
    with constants that are derived in docs/maths/active-trace.md.
    """
    m, curvature, tau, slope = required_constants(target, "m", "L_f", "tau_f", "G")
    h = step_size
    if h * curvature > 0.5:
        raise UnsupportedError(f"The bound needs h L_f <= 1/2, and here it is {h * curvature:.3g}.")
    first_order = 4 * slope**2 / (1 - h * curvature) + 2 * tau + 2 * trace
    return (first_order * h + (target.dim * h / smoothing) ** 2 / 2) / m


def _ball_volume(size: int) -> float:
    return math.exp(log_sphere_area(size)) / size


def _peak_densities(curvatures: np.ndarray, slope: float, size: int) -> np.ndarray:
    distinct, places = np.unique(curvatures, return_inverse=True)
    return np.array([peak_density(curvature, slope, size) for curvature in distinct])[places]
