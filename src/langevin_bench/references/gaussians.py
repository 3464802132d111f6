"""Direct draws from targets made of Gaussians: one, or a mixture."""

import jax
import numpy as np
from jax import Array
from scipy.linalg import solve_triangular
from scipy.special import logsumexp, softmax

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.errors import InputError
from langevin_bench.references.record import DirectSampler, ReferenceMoments
from langevin_bench.targets import Energy
from langevin_bench.targets.modes import modes_of
from langevin_bench.targets.probing import agree
from langevin_bench.targets.structure import Gaussian, Structure

_MIXTURE_DIM_LIMIT = 512
_LOG_TWO_PI = np.log(2 * np.pi)


class FactorisedGaussian:
    """A Gaussian, factorised for drawing."""

    def __init__(self, gaussian: Gaussian) -> None:
        self.mean, precision = gaussian.mean, gaussian.precision
        if precision.ndim == 1:
            self._root = scales = precision**-0.5
            self.variance = 1 / precision
        else:
            self._root = solve_triangular(np.linalg.cholesky(precision), np.eye(len(precision)), lower=True)
            scales, self.variance = np.diag(self._root), (self._root**2).sum(axis=0)
        self.log_volume = float(np.log(scales).sum() + len(scales) * _LOG_TWO_PI / 2)

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        noise = rng.standard_normal((size, len(self.mean)))
        return self.mean + (noise * self._root if self._root.ndim == 1 else noise @ self._root)


def gaussian_sampler(form: Structure) -> DirectSampler | None:
    """For a quadratic U."""
    if form.gaussian is None:
        if form.quadratic is not None:
            raise InputError(
                "The density exp(-U) cannot be normalised: U is flat or falls in some direction."
            )
        return None
    normal = FactorisedGaussian(form.gaussian)
    moments = ReferenceMoments.of_law(normal.mean, normal.mean**2 + normal.variance)
    return DirectSampler(
        "gaussian", normal.draw, moments, normal.log_volume - form.values(normal.mean[None])[0]
    )


@briefly_compiled
def _hessian(energy: Energy, x: Array) -> Array:
    return jax.hessian(energy.value)(x)


def _fit_modes(form: Structure) -> list[Gaussian]:
    """The Gaussian that matches U at each mode."""
    fits: list[Gaussian] = []
    for x in modes_of(form).minima:
        for _ in range(2):
            precision = np.asarray(_hessian(form.energy, x))
            if not (
                np.isfinite(precision).all() and np.linalg.eigvalsh(precision)[0] > 1e-14 * precision.max()
            ):
                break
            x = x - np.linalg.solve(precision, form.gradients(x[None])[0])
        else:
            if all((x - fit.mean) @ fit.precision @ (x - fit.mean) > 1 for fit in fits):
                fits.append(Gaussian(x, precision))
    return fits


def mixture_sampler(form: Structure) -> DirectSampler | None:
    """For a mixture of Gaussians so far apart that each is the fit at its own mode."""
    if form.period or form.energy.penalty or form.dim > _MIXTURE_DIM_LIMIT or len(form.landmarks) < 2:
        return None
    fits = [] if form.unread else _fit_modes(form)
    if not fits:
        return None
    normals, means = [FactorisedGaussian(fit) for fit in fits], np.array([fit.mean for fit in fits])
    depths = form.values(means)
    rng = np.random.default_rng(0)
    points = np.concatenate([form.points, *(normal.draw(rng, 64) for normal in normals)])
    excess = np.array(
        [(((points - fit.mean) @ fit.precision) * (points - fit.mean)).sum(axis=1) for fit in fits]
    )
    fitted = -logsumexp(-depths[:, None] - excess / 2, axis=0)
    # Far above the modes a sum of exponentials underflows, and there is no mass to get wrong.
    ceiling = depths.min() + 200
    if not agree(np.minimum(fitted, ceiling), np.minimum(form.values(points), ceiling), 100).all():
        return None
    log_masses = np.array([normal.log_volume for normal in normals]) - depths
    weights = softmax(log_masses)

    def draw(rng: np.random.Generator, size: int) -> np.ndarray:
        counts = rng.multinomial(size, weights)
        return rng.permutation(np.concatenate([n.draw(rng, k) for n, k in zip(normals, counts, strict=True)]))

    second = weights @ (means**2 + [normal.variance for normal in normals])
    return DirectSampler(
        "gaussian_mixture", draw, ReferenceMoments.of_law(weights @ means, second), logsumexp(log_masses)
    )
