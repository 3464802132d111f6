"""The mean of a formula under a law is found by the first of these methods that fits.

- A polynomial of degree 2, or of degree 3 under a Gaussian law, has a closed form.
- A sum of functions of single coordinates takes quadrature over the marginals, and a function of the norm
  quadrature over the radius. Sums of such terms, and products in independent coordinates, go term by term.
- A function of two coordinates takes nested quadrature, under a Gaussian or a product law.
- Anything else takes up to 131,072 exact draws, and has a standard error.

Quadrature splits its panels at kinks, jumps and poles, so `x[0] > 1` gives a probability. It can miss a spike
narrower than about a twentieth of a panel; a panel is at most three sds of the noise, or half an sd of a
Gaussian law. A mean that diverges is infinite, or has no value if it diverges with both signs.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, xlogy

from langevin_bench.core.estimate import Estimate
from langevin_bench.laws.gaussian import Normal
from langevin_bench.laws.integrals import STANDARD_NORMAL, Density
from langevin_bench.laws.law import SAFETY, Law, NoExactLaw, Solution, resolution_error
from langevin_bench.laws.mixture import Mixture
from langevin_bench.laws.observable import Observable
from langevin_bench.laws.plane import Plane
from langevin_bench.laws.rotation import Rotated
from langevin_bench.laws.solutions import Product, Radial

_LARGEST_DENSE = 2048
_SMOOTH_DEGREE = 4
_MOST_DIRECT = 64
"""The most laws of a mixture that are each integrated over a plane."""


class Mean(NamedTuple):
    value: float
    error: float = 0.0


def mean_of(law: Law, observable: Observable) -> Estimate:
    """The mean with its numerical error: infinite if it diverges, and NaN if it has no value."""
    best, *others = (_mean(solution, observable) for solution in law.solutions)
    if not math.isfinite(best.value):
        return Estimate(best.value)
    error = resolution_error([each.value for each in (best, *others)])
    error += best.error + law.solutions[0].rounding * abs(best.value)
    return Estimate(best.value, math.inf if math.isnan(error) else error)


def _mean(law: Solution, f: Observable) -> Mean:
    form = f.form
    if form.constant:
        return Mean(float(f(np.ones(f.target.dim))))
    if isinstance(law, Mixture):
        return _of_mixture(law, f)
    if isinstance(law, Plane):
        return _on_the_plane(law, f)
    if isinstance(law, Normal) and form.degree <= 2 + law.gaussian:
        return _of_polynomial(law.mean, law.covariance, f, law.rounding)
    if isinstance(law, Normal) and (whole := law.whole()):
        return _mean(whole, f)
    for method in (_of_additive, _of_radial, _by_parts, _of_quadratic, _of_two_coordinates):
        if (found := method(law, f)) is not None:
            return found
    raise NoExactLaw(
        f"Under this law, the mean of '{f.text}' does not reduce to integrals over a line or a plane."
    )


def _sum(means: Iterable[Mean]) -> Mean:
    values, errors = zip(*means, strict=True)
    return Mean(sum(values), sum(errors))


def _times(factor: float, mean: Mean) -> Mean:
    return Mean(factor * mean.value, abs(factor) * mean.error)


def _over_line(density: Density, function: Callable[[np.ndarray], np.ndarray]) -> Mean:
    values, errors = density.means(lambda _, t: function(t))
    return Mean(float(values[0]), float(errors[0]))


def _over_plane(
    outer: Density, inner: Density, function: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Mean:
    """Over two independent numbers. The inner errors are weighed by a rule that needs no refinement."""

    def given_a_few(s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return inner.means(lambda row, t: function(s[row], t), len(s), 1e-10)

    def given(s: np.ndarray) -> np.ndarray:
        return np.concatenate([given_a_few(part) for part in np.array_split(s, len(s) // 256 + 1)], axis=1)

    values, errors = outer.means(lambda _, s: given(s)[0], tolerance=1e-8)
    middles = (outer.edges[1:] + outer.edges[:-1]) / 2
    places = np.append(middles, list(outer.atoms))
    masses = np.append(outer.pdf(middles) * np.diff(outer.edges), list(outer.atoms.values()))
    return Mean(
        float(values[0]), float(errors[0] + SAFETY * masses[masses > 0] @ given(places[masses > 0])[1])
    )


def _of_polynomial(mean: np.ndarray, covariance: np.ndarray, f: Observable, rounding: float) -> Mean:
    """Second differences along the columns of a root of the covariance. Odd terms cancel."""
    reads = f.form.reads
    if f.form.additive:
        steps = np.sqrt(covariance if covariance.ndim == 1 else np.diag(covariance))[None]
    elif len(reads) <= _LARGEST_DENSE:
        steps = np.zeros((len(reads), len(mean)))
        steps[:, reads] = _root(covariance, reads)
    else:
        raise NoExactLaw(f"'{f.text}' couples more than {_LARGEST_DENSE:,} coordinates.")
    centre, *sides = f(np.concatenate([mean[None], mean + steps, mean - steps]))
    size = abs(centre) + np.abs(np.subtract(sides, centre)).sum()
    value = centre + np.subtract(sides, centre).sum() / 2
    return Mean(float(value), float(rounding * size + 4e-16 * len(sides) * abs(centre)))


def _root(covariance: np.ndarray, reads: np.ndarray) -> np.ndarray:
    """Rows whose outer products sum to the covariance of these coordinates."""
    if covariance.ndim == 1:
        return np.diag(np.sqrt(covariance[reads]))
    variances, axes = np.linalg.eigh(covariance[np.ix_(reads, reads)])
    return np.asarray((axes * np.sqrt(np.maximum(variances, 0))).T)


def _of_additive(law: Solution, f: Observable) -> Mean | None:
    """Only the marginals matter, so coordinates with one law can all take the same value."""
    dim = f.target.dim
    if not f.form.additive:
        return None
    if isinstance(law, Normal) and law.gaussian:
        return _over_line(STANDARD_NORMAL, lambda t: f.along(law.mean, np.sqrt(law.variances), t))
    if isinstance(law, Radial) and law.invariant and not f.form.radial:
        ones, radius = np.ones(dim), law.radii.law.density
        return _over_plane(radius, _angle(dim), lambda r, angle: f.along(0 * ones, ones, r * np.cos(angle)))
    if not isinstance(law, Product):
        return None
    labels, middle = np.unique(law.labels[f.form.reads]), _medians(law)
    parts = [Mean((1 - len(labels)) * float(f(middle)))] if len(labels) > 1 else []
    for label in labels:
        group = 1.0 * (law.labels == label)
        parts.append(_over_line(law.pairs[label].law.density, partial(f.along, middle * (1 - group), group)))
    return _sum(parts)


def _medians(law: Product) -> np.ndarray:
    """A point in the thick of the law, and off the origin, where formulas have their poles."""
    return np.array([pair.law.quantile(np.array([0.55]))[0] for pair in law.pairs])[law.labels]


def _angle(dim: int) -> Density:
    """The angle between an axis and a uniform direction."""
    edges = np.unique(np.clip(np.pi / 2 + np.linspace(-12, 12, 17) / math.sqrt(dim), 0, np.pi))
    return Density(edges, lambda angle: np.exp(xlogy(dim - 2, np.sin(angle)) - betaln((dim - 1) / 2, 0.5)))


def _of_radial(law: Solution, f: Observable) -> Mean | None:
    if not f.form.radial or (radius := law.radius()) is None:
        return None
    axis = np.eye(1, f.target.dim)
    return _over_line(radius, lambda r: f.along(0 * axis[0], axis, r))


def _by_parts(law: Solution, f: Observable) -> Mean | None:
    """A sum, or a product of independent factors."""
    if (split := f.split()) is None:
        return None
    sign, parts = split
    reads = np.concatenate([part.form.reads for part in parts])
    independent = isinstance(law, Product) or (
        isinstance(law, Normal) and law.gaussian and law.covariance.ndim == 1
    )
    factors = sum(not part.form.constant for part in parts)
    if sign == "*" and factors > 1 and not (independent and len(np.unique(reads)) == len(reads)):
        return None
    try:
        means = [_mean(law, part) for part in parts]
    except NoExactLaw:
        return None
    if sign == "+":
        return _sum(means)
    value = math.prod(mean.value for mean in means)
    if math.isfinite(value):
        return Mean(value, math.prod(abs(mean.value) + mean.error for mean in means) - abs(value))
    # A factor that takes both signs leaves an infinite one with no mean, which only the plane can show.
    return Mean(value) if factors == 1 else None


def _of_quadratic(law: Solution, f: Observable) -> Mean | None:
    """Coordinates that are independent, or rotation invariant, are uncorrelated."""
    if f.form.degree <= 2 and isinstance(law, Rotated):
        return _of_polynomial(law.moment(1), law.covariance, f, 100 * law.rounding)
    if f.form.degree > 2 or not isinstance(law, Product | Radial):
        return None
    mean, second = law.moment(1), law.moment(2)
    if not np.isfinite(second).all():
        return None
    return _of_polynomial(mean, np.maximum(second - mean**2, 0), f, 100 * law.rounding)


def _of_two_coordinates(law: Solution, f: Observable) -> Mean | None:
    if len(reads := f.form.reads) != 2:
        return None
    directions = np.zeros((2, f.target.dim))
    if isinstance(law, Normal) and law.gaussian:
        directions[:, reads] = _root(law.covariance, reads)
        return _over_plane(STANDARD_NORMAL, STANDARD_NORMAL, lambda s, t: f.along(law.mean, directions, s, t))
    if not isinstance(law, Product):
        return None
    directions[:, reads] = np.eye(2)
    outer, inner = (law.marginal(int(axis)).density for axis in reads)
    return _over_plane(outer, inner, lambda s, t: f.along(np.zeros(f.target.dim), directions, s, t))


def _on_the_plane(law: Plane, f: Observable) -> Mean:
    """A sum over the coordinates needs only the marginals, on which its kinks and its tails are found."""
    if f.form.additive and f.form.degree > _SMOOTH_DEGREE:
        return _mean(law.marginals, f)
    return Mean(*law.means(f, f.form.degree <= _SMOOTH_DEGREE))


def _of_mixture(law: Mixture, f: Observable) -> Mean:
    if f.form.additive and law.marginals is not None:
        return _mean(law.marginals, f)
    if f.form.degree <= 2 and law.moments is not None:
        return _mean(law.moments, f)
    if len(law.parts) > _MOST_DIRECT and not f.form.additive:
        raise NoExactLaw(f"The mean of '{f.text}' would need an integral over a plane at every step.")
    return _sum(_times(weight, _mean(part, f)) for weight, part in zip(law.weights, law.parts, strict=True))
