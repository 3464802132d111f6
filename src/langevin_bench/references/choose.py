"""A reference is made by the most exact method that the target allows.

A reference that comes with the target, stored or supplied, goes first. Then the first of these that fits:

- `gaussian`: U is quadratic. Correlated Gaussians, blocks and Gibbs are looked for in up to 2,048 dimensions.
- `inverse_cdf`: U has one dimension, or is a sum over coordinates. Coordinates that all differ cost one
  quadrature each, up to 2,048 of them.
- Names joined by `+`: U is a sum over blocks, each with an exact method and a known log Z.
- `radial_inverse_cdf`: U is a function of |x|.
- `gaussian_mixture`: a mixture of well-separated Gaussians, in up to 512 dimensions.
- `conditional_gaussian`: given one coordinate, the others are Gaussian: independent, or in up to 32
  dimensions correlated. Above 64 dimensions only the first and the last coordinate are tried.
- `plane_quadrature`: U has two dimensions, and the estimated error is under 1e-3.
- `rejection`: a Gaussian with at least 0.5% of its mass in a box.
- `gibbs`: a quadratic or a quantile likelihood with an l1, group, total-variation or piecewise-linear
  penalty, or a Gaussian in any other box.
- `nuts`: anything else. Where U is even, mirrored modes get equal mass, with no need to cross between them.
"""

import functools
import weakref
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from langevin_bench.core.arguments import whole_number
from langevin_bench.core.errors import InputError
from langevin_bench.core.estimate import Estimate
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.references.absolute_model import find_absolute_model
from langevin_bench.references.chains import Chains, certify
from langevin_bench.references.conditional import conditional_sampler
from langevin_bench.references.gaussians import gaussian_sampler, mixture_sampler
from langevin_bench.references.gibbs import ScaleMixtureGibbs
from langevin_bench.references.integrated import line_sampler, plane_sampler, product_sampler, radial_sampler
from langevin_bench.references.mode_checks import missed_modes
from langevin_bench.references.nuts import Nuts
from langevin_bench.references.record import Certificate, DirectSampler, Reference, ReferenceMoments
from langevin_bench.references.stored import stored_reference
from langevin_bench.references.supplied_draws import reference_from_draws
from langevin_bench.references.supplied_moments import reference_from_moments
from langevin_bench.references.symmetry import unfolded
from langevin_bench.references.truncated import TruncatedGibbs, find_boxed_gaussian, rejection_sampler
from langevin_bench.targets import Energy, Target
from langevin_bench.targets.deblurring import Deblurring, is_large_image, require_no_large_image
from langevin_bench.targets.integrability import require_finite_integral
from langevin_bench.targets.structure import Structure, structure
from langevin_bench.targets.supplied import StoredDraws, SuppliedDraws, SuppliedMoments
from langevin_bench.targets.target import require_target

_MOST_NUMBERS = 10**9
_NUMBERS_AT_ONCE = 2**21
_TESTING_DRAWS, _LARGEST_TESTED_DIM = 1536, 4096
_SUPPLIED: weakref.WeakKeyDictionary[Target, tuple[Energy, Reference]] = weakref.WeakKeyDictionary()


def _find_direct_sampler(form: Structure) -> DirectSampler | None:
    return (
        gaussian_sampler(form)
        or (line_sampler(form) if form.dim == 1 else None)
        or product_sampler(form, _find_direct_sampler)
        or radial_sampler(form)
        or mixture_sampler(form)
        or conditional_sampler(form)
        or plane_sampler(form)
        or rejection_sampler(form)
    )


_direct_sampler = functools.lru_cache(maxsize=16)(_find_direct_sampler)


def _start_chains(form: Structure, rng: np.random.Generator, step_share: float) -> Chains:
    if (model := find_absolute_model(form)) is not None:
        return ScaleMixtureGibbs(model, form.anchor, rng)
    if (parts := find_boxed_gaussian(form)) is not None:
        return TruncatedGibbs(*parts, rng)
    return Nuts(form, rng, step_share)


@in_float64
def has_exact_draws(target: Target) -> bool:
    """Whether `reference` gives independent draws with no Markov chain. This runs no chain."""
    return target.reference is None and has_exact_method(target)


@in_float64
def has_exact_method(target: Target) -> bool:
    """Likewise for `computed_reference`."""
    if isinstance(target, Deblurring):
        return False
    require_finite_integral(target)
    form = structure(target)
    return form.assumption is None and _direct_sampler(form) is not None


@in_float64
def reference(target: Target, size: int = 4096, seed: int = 0, progress: bool = True) -> Reference:
    """Make the ground truth for a target, by the most exact method that its potential allows.

    Closed forms, quadrature and rejection give independent draws. Gibbs or NUTS serves any other target.
    A reference that was supplied with the target is tested against U, and used in their place.

    Args:
        target: The law to draw from.
        size: The number of draws. A supplied reference gives no more than it has.
        seed: Fixes the draws.
        progress: Show a bar when standard error is a terminal.

    Returns:
        The draws, their moments and a certificate. Look at `certified` first. If it is false, `certificate`
        says why, and the draws are withheld.

    Raises:
        InputError: The density was found to have no finite integral, or a supplied reference contradicts U.
    """
    require_target(target)
    size, seed = whole_number("size", size, 2, None), whole_number("seed", seed, 0, None)
    if not isinstance(given := target.reference, SuppliedDraws | SuppliedMoments):
        return computed_reference(target, size, seed, progress)
    if (known := _SUPPLIED.get(target)) is None or known[0] is not target.energy:
        known = _SUPPLIED[target] = target.energy, _supplied_reference(target, given)
    found = known[1]
    return replace(found, unchecked_draws=_generator(seed).permutation(found.unchecked_draws)[:size])


def _supplied_reference(target: Target, given: SuppliedDraws | SuppliedMoments) -> Reference:
    require_finite_integral(target)
    if isinstance(given, SuppliedDraws):
        owner = given.owner or target
        return reference_from_draws(owner, given, exact_reference(owner))
    own = exact_reference(target)
    if own is None and target.dim <= _LARGEST_TESTED_DIM and not is_large_image(target):
        own = markov_reference(structure(target).quickly_read, _TESTING_DRAWS, _generator(0), step_share=0.5)
    return reference_from_moments(target, given, own)


def exact_reference(target: Target) -> Reference | None:
    """Exact draws to test a supplied reference against, if they are quickly had."""
    if structure(target).quickly_read is not structure(target) or not has_exact_method(target):
        return None
    return computed_reference(target, int(np.clip(_NUMBERS_AT_ONCE // target.dim, 256, 65_536)))


def _generator(seed: int) -> np.random.Generator:
    """A stream of its own, so that no caller's generator with the same seed repeats these numbers."""
    return np.random.default_rng([seed, *b"reference"])


@in_float64
def computed_reference(target: Target, size: int, seed: int = 0, progress: bool = False) -> Reference:
    """As `reference`, but it ignores one that the user supplied."""
    require_no_large_image(target, "Making a reference")
    if size * target.dim > _MOST_NUMBERS:
        raise InputError(
            f"{size:,} draws of dimension {target.dim:,} would not fit in memory. Ask for fewer."
        )
    form, rng, given = structure(target), _generator(seed), target.reference
    if isinstance(given, StoredDraws) and (stored := stored_reference(given.path, form, size, rng)):
        return stored
    shown = progress and size * target.dim > 4 * _NUMBERS_AT_ONCE
    with progress_bar(f"Reference for {target.label}", size, shown) as advance:
        require_finite_integral(target)
        if (sampler := _direct_sampler(form.as_assumed)) is None:
            return markov_reference(form, size, rng, advance)
        found = _from_direct_draws(sampler, _drawn(sampler, rng, size, target.dim, advance))
    found = replace(found, period=target.period)
    return _withheld(found, form.assumption) if form.assumption else found


def markov_reference(
    form: Structure,
    size: int,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda draws: None,
    step_share: float = 1.0,
) -> Reference:
    """By Gibbs or NUTS. A `step_share` under 1 shortens the steps of NUTS, so that fewer diverge."""
    # The matrices are small, and BLAS threads that wait for a busy core cost more than they save.
    with threadpool_limits(1, user_api="blas"):
        chains = _start_chains(form.as_assumed, rng, step_share)
        found = replace(certify(chains, form.dim, size, rng, advance, form.period), period=form.period)
    if isinstance(chains, Nuts) and chains.axis is not None:
        found = unfolded(found, rng)
    if form.assumption:
        return _withheld(found, form.assumption)
    if found.certified and found.method == Nuts.method and (gap := missed_modes(form, found.draws)):
        return _withheld(found, gap)
    return found


def _drawn(
    sampler: DirectSampler, rng: np.random.Generator, size: int, dim: int, advance: Callable[[float], None]
) -> np.ndarray:
    """In pieces, so that the sampler's working arrays stay small."""
    draws, count = np.empty((size, dim)), max(_NUMBERS_AT_ONCE // dim, 1)
    for piece in np.split(draws, range(count, size, count)):
        piece[:] = sampler.draw(rng, len(piece))
        advance(len(piece))
    return draws


def _from_direct_draws(sampler: DirectSampler, draws: np.ndarray) -> Reference:
    return Reference(
        Certificate(sampler.method, {"quadrature error": sampler.error} if sampler.error else {}),
        draws,
        sampler.moments or ReferenceMoments.of_draws(draws, len(draws), len(draws)),
        exact=True,
        log_z=None if sampler.log_z is None else Estimate(float(sampler.log_z), stderr=sampler.error),
    )


def _withheld(found: Reference, reason: str) -> Reference:
    certificate = replace(found.certificate, failures=(reason, *found.certificate.failures))
    return replace(found, certificate=certificate, exact=False, log_z=None)
