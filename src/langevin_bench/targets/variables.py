"""Named variables have their own scale, and samplers move on an unconstrained one, the sampling scale.

The two differ where a variable has a bound. Then:

- `lb.sample`, `lb.reference`, `lb.anneal` and formulas such as `{mean_of: sigma}` are on the named scale. A
  run's `mean` and `variance` come from its draws, so they need `thin`.
- The `start` of `run` and `lb.sample` is named if it is a point. A Gaussian is on the sampling scale.
- The step h, `target.potential`, `check`, other quantities such as `w2`, and every `start` in claims and
  sweeps are on the sampling scale.
- `lb.exact_law` takes only `target.unconstrained()`.
- `beta` multiplies `smooth`, and not the Jacobian.

Tables show a NumPyro model's deterministic sites too, up to 256 numbers in all. They have no part in the
verdict of `run`.
"""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from langevin_bench.core.compilation import quick_jit
from langevin_bench.core.errors import InputError
from langevin_bench.core.numerics import Side, in_batches
from langevin_bench.core.precision import in_float64
from langevin_bench.targets.potentials import Layout, Potential, split

LARGEST_DIM = 10**7
MOST_TABULATED = 256
"""Entries of derived arrays in tables and saved draws. A prediction for each row may have far more."""
ROUNDING = 5e-6
"""A value may pass a bound by this share of the bound, as it does once it is written with 6 digits."""


def entry_names(layout: Layout) -> tuple[str, ...]:
    """`mu`, `beta[0]`, `w[0,1]`: every entry of every variable, in NumPy's order."""
    return tuple(
        f"{name}[{','.join(map(str, index))}]" if shape else name
        for name, shape in layout
        for index in np.ndindex(shape)
    )


class Variables:
    """A point z on the sampling scale has `dim` numbers, and one on the named scale has the `coordinates`.

    The counts differ where a support ties entries together, as a simplex does. Entries that a support fixes,
    such as the zeros of a Cholesky factor, are no coordinates. The `derived` arrays are functions of the
    variables. A subclass gives the maps for one point, in JAX, with all entries of all variables in a row.
    """

    layout: Layout
    derived: Layout = ()
    notes: tuple[str, ...] = ()

    @property
    def sampled_coordinates(self) -> tuple[str, ...]:
        """The names of the entries of z, such as `log(sigma)`."""
        raise NotImplementedError

    @functools.cached_property
    def sources(self) -> tuple[int | None, ...]:
        """For each coordinate, the one entry of z that it is known to be an increasing function of."""
        places = {name: place for place, name in enumerate(self.sampled_coordinates)}
        return tuple(places.get(name, places.get(f"log({name})")) for name in self.coordinates)

    def constrained(self, z: Array) -> tuple[Array, Array]:
        """All entries, and the log of the Jacobian's determinant."""
        raise NotImplementedError

    def unconstrained(self, entries: Array) -> tuple[Array, Array]:
        """z, which is not finite on a bound, and whether each entry is within its bounds."""
        raise NotImplementedError

    def derived_entries(self, entries: Array) -> Array:
        """All entries of the derived arrays."""
        raise NotImplementedError

    def potential(self, smooth: Any, params: Mapping[str, Any]) -> Potential:
        """U on the sampling scale. `smooth` is minus the log density of the variables."""
        raise NotImplementedError

    def support(self, name: str) -> str:
        """The bounds of a variable, in words."""
        raise NotImplementedError

    @property
    def fixed(self) -> Mapping[int, float]:
        """The entries that never change, by their places."""
        return {}

    @property
    def dim(self) -> int:
        return len(self.sampled_coordinates)

    @functools.cached_property
    def kept(self) -> np.ndarray:
        """The place of each coordinate among all entries."""
        return np.delete(np.arange(sum(math.prod(shape) for _, shape in self.layout)), list(self.fixed))

    @functools.cached_property
    def coordinates(self) -> tuple[str, ...]:
        names = entry_names(self.layout)
        return tuple(names[place] for place in self.kept)

    @functools.cached_property
    def transforms(self) -> bool:
        """Whether the two scales differ."""
        return self.coordinates != self.sampled_coordinates

    def to_named(self, z: ArrayLike) -> np.ndarray:
        points = _points(z, self.dim, "sampling")
        if not self.transforms:
            return points
        entries = self._mapped(self.constrained, points)[0]
        return entries[..., self.kept] if self.fixed else entries

    def to_sampling(self, x: ArrayLike, source: str, rounded: bool) -> np.ndarray:
        points = _points(x, len(self.coordinates), "named")
        if not self.transforms:
            return points
        entries = self._completed(points)
        z, inside = self._mapped(self.unconstrained, entries)
        known = np.isfinite(points).all(axis=-1, keepdims=True)
        if (outside := (known & ~inside)[..., self.kept].reshape(-1, len(self.kept))).any():
            row, column = np.argwhere(outside)[0]
            name, value = self.coordinates[column], points.reshape(outside.shape)[row, column]
            count = f", in {outside[:, column].sum():,} of {len(outside):,} draws" * (len(outside) > 1)
            raise InputError(
                f"{source} has {name} outside its bounds ({self.support(name.partition('[')[0])}){count}, "
                f"such as {value:g}. Give the variables as they are named, and not their logs or logits."
            )
        flat, on_bound = z.reshape(-1, self.dim), (known & ~np.isfinite(z)).reshape(-1, self.dim)
        for column in np.flatnonzero(on_bound.any(axis=0)):
            others = flat[np.isfinite(flat[:, column]), column]
            if not (rounded and others.size):
                raise InputError(
                    f"{source} lies on a bound, where {self.sampled_coordinates[column]} is infinite. "
                    "Give values strictly inside the bounds."
                )
            # All that is known of a draw that was rounded onto a bound is that no other is nearer to it.
            flat[on_bound[:, column], column] = np.nan_to_num(
                flat[on_bound[:, column], column],
                nan=np.median(others),
                neginf=others.min() - math.log(2),
                posinf=others.max() + math.log(2),
            )
        return flat.reshape(z.shape)

    @functools.cached_property
    def tabulated(self) -> Layout:
        """The derived arrays that tables and files show: the smallest, up to `MOST_TABULATED` entries."""
        by_size = sorted(self.derived, key=lambda part: math.prod(part[1]))
        totals = np.cumsum([math.prod(shape) for _, shape in by_size])
        return tuple(part for part in self.derived if totals[by_size.index(part)] <= MOST_TABULATED)

    @property
    def reported_layout(self) -> Layout:
        return self.layout + self.tabulated

    def with_derived(self, x: np.ndarray) -> np.ndarray:
        """Points on the named scale, followed by the entries of the `tabulated` arrays."""
        if not self.tabulated:
            return x
        return np.concatenate([x, self._mapped(self._tabulated_entries, self._completed(x))], axis=-1)

    def by_name(self, x: ArrayLike, only_tabulated: bool = False) -> dict[str, np.ndarray]:
        """Points on the named scale, (..., coordinates), as an array for each variable and derived one."""
        entries = self._completed(_points(x, len(self.coordinates), "named"))
        layout, derive = (
            (self.tabulated, self._tabulated_entries)
            if only_tabulated
            else (self.derived, self.derived_entries)
        )
        return split(self.layout, entries) | (split(layout, self._mapped(derive, entries)) if layout else {})

    def readable(self, z: Array) -> dict[str, Array]:
        """What a formula may read at one point: every name, and `x` for the coordinates unless it is one."""
        entries = self.constrained(z)[0]
        derived = split(self.derived, self.derived_entries(entries)) if self.derived else {}
        return {"x": entries[self.kept]} | split(self.layout, entries) | derived

    def _tabulated_entries(self, entries: Array) -> Array:
        derived = split(self.derived, self.derived_entries(entries))
        return jnp.concatenate([derived[name].ravel() for name, _ in self.tabulated])

    def _completed(self, points: np.ndarray) -> np.ndarray:
        if not self.fixed:
            return points
        entries = np.empty((*points.shape[:-1], len(self.kept) + len(self.fixed)))
        entries[..., self.kept], entries[..., list(self.fixed)] = points, list(self.fixed.values())
        return entries

    @functools.cached_property
    def _compiled(self) -> Callable[[Callable[[Array], Any]], Callable[[np.ndarray], Any]]:
        return functools.cache(lambda method: quick_jit(jax.vmap(method)))

    @in_float64
    def _mapped(self, method: Callable[[Array], Any], points: np.ndarray) -> Any:
        rows = points.reshape(-1, points.shape[-1])
        widest = sum(math.prod(shape) for _, shape in self.layout + self.derived)
        batch = int(np.clip(2**17 // widest, 1, 2048))
        found = in_batches(self._compiled(method), rows if len(rows) else np.zeros((1, rows.shape[1])), batch)
        return jax.tree.map(lambda part: part[: len(rows)].reshape(points.shape[:-1] + part.shape[1:]), found)


def _points(values: ArrayLike, count: int, scale: str) -> np.ndarray:
    points = np.asarray(values, dtype=float)
    if points.shape[-1:] != (count,):
        raise InputError(f"Points on the {scale} scale have shape (..., {count}), not {points.shape}.")
    return points


@dataclass(frozen=True)
class Unconstrained(Potential):
    """U(z) = `density`(x(z)) - log |det x'(z)|. A temperature changes the density, and not the Jacobian."""

    density: Potential
    variables: Variables = field(metadata={"static": True})

    def value(self, x: Array) -> Array:
        entries, log_jacobian = self.variables.constrained(x)
        return self.density.value(entries) - log_jacobian

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        (entries, log_jacobian), pull_back = jax.vjp(self.variables.constrained, x)
        return pull_back((self.density.gradient(entries, side), -jnp.ones_like(log_jacobian)))[0]

    def scaled(self, beta: float) -> Potential:
        return Unconstrained(self.density.scaled(beta), self.variables)
