"""A target is refused if either of two tests finds that exp(-U) has no finite integral.

- Along 24 random rays, out to 1e30, r^dim exp(-U) does not fall. This finds `x**2 / 2 - 0.02 * x**3`.
- A tube of fixed width around a valley of U keeps its density, out to 1e12. This finds a U of differences
  alone, or logistic regression on separated classes with a flat prior.

Passing is no proof. The tests are skipped on a circle, for a declared positive `m` or `dissipativity_a`, and
for an image or a model of data with a proper prior.
"""

import functools

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.targets.deblurring import Deblurring
from langevin_bench.targets.modes import dispersed_starts
from langevin_bench.targets.structure import Structure, structure
from langevin_bench.targets.target import Target

_RADII = np.geomspace(1, 1e30, 171)
_SHELLS = 6
_VALLEY_END = 1e12


def require_finite_integral(target: Target) -> None:
    """Raise InputError if the density is found to have no finite integral. Passing is no proof of one."""
    growth = max(target.constants.get(name, 0) for name in ("m", "dissipativity_a"))
    is_confined = target.period or growth > 0 or target.log_evidence_offset is not None
    is_confined = is_confined or isinstance(target, Deblurring)
    named = set(target.coordinates) if target.is_transformed else None
    bounded = tuple(i for i, name in enumerate(target.sampled_coordinates) if named and name not in named)
    if not is_confined and (finding := _finding(structure(target), bounded)):
        if target.variables is not None:
            finding += f" in ({', '.join(target.sampled_coordinates[:6])})"
        raise InputError(
            f"The density exp(-U) of {target.name} has no finite integral, and cannot be normalised: "
            f"{finding}. Check the formula's signs, or add a prior or a constraint that confines it."
        )


@functools.lru_cache(maxsize=16)
@np.errstate(all="ignore")
def _finding(form: Structure, bounded: tuple[int, ...]) -> str | None:
    """Far out, a `bounded` variable is rounded onto its bound and U means nothing. So those start at 0."""
    rng = np.random.default_rng(7)
    starts = dispersed_starts(form, rng)
    starts[:, list(bounded)] = 0
    for find, place in ((_undying_ray, "around the direction"), (_endless_valley, "along a valley towards")):
        if (point := find(form, starts)) is not None:
            if form.gaussian is not None:  # It is wider than these tests reach.
                return None
            shown = [f"{x:.2g}" for x in (point / np.abs(point).max()).round(2)[:6] + 0.0]
            return f"U falls, or grows too slowly, {place} ({', '.join(shown + ['...'] * (form.dim > 6))})"
    return None


def _undying_ray(form: Structure, directions: np.ndarray) -> np.ndarray | None:
    """A random ray stands for a cone, whose mass near radius r is r^dim exp(-U) for each factor of r."""
    dim = np.count_nonzero(directions.any(axis=0))
    for direction in directions / np.linalg.norm(directions, axis=1, keepdims=True) if dim else ():
        if np.inf > form.values(_RADII[-1:, None] * direction)[0] > 100 * form.dim + 1e25:
            continue
        values = np.concatenate([form.values(r[:, None] * direction) for r in np.array_split(_RADII, 6)])
        last = np.flatnonzero(np.isfinite(values))[-_SHELLS:]
        # A ray that ends early has met a wall, unless U was on its way to overflowing.
        if len(last) < _SHELLS or not (last[-1] == len(_RADII) - 1 or values[last[-1]] < -1e30):
            continue
        masses = dim * np.log(_RADII[last]) - values[last]
        # Far out, cancellation can leave mere noise in U. The gradient is a second witness.
        slopes = dim - _RADII[last] * (form.gradients(_RADII[last, None] * direction) @ direction)
        if min(np.diff(masses).min(), slopes.min()) > -1e-9:
            return direction
    return None


def _endless_valley(form: Structure, starts: np.ndarray) -> np.ndarray | None:
    """Follow each descent's end outwards for as long as a tube of fixed width about it loses no mass.

    U alone may fall without bound in the neck of a funnel, whose mass is finite as it narrows.
    """
    cloud = 1e-3 * np.random.default_rng(8).standard_normal((2, form.dim))
    cloud = np.vstack([cloud, -cloud])

    def mean_around(points: np.ndarray) -> np.ndarray:
        return form.values((points[:, None] + cloud).reshape(-1, form.dim)).reshape(len(points), -1).mean(1)

    ends = form.descend(starts)
    ceilings = mean_around(ends) + 1
    while len(ends):
        further = form.descend(30 * ends)
        before, after, means = np.abs(ends).max(axis=1), np.abs(further).max(axis=1), mean_around(further)
        goes_on = (after > 3 * before) & np.isfinite(means) & (means < ceilings)
        if (endless := goes_on & (before > _VALLEY_END)).any():
            return further[endless][0]
        ends, ceilings = further[goes_on], ceilings[goes_on]
    return None
