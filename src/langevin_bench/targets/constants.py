"""A search for points at which a target's declared constants are false. Finding none proves nothing."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.compilation import quick_jit
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.precision import in_float64
from langevin_bench.targets.energy import Energy
from langevin_bench.targets.target import Target

_TOLERANCE = 1e-5
_LARGEST_DIM = 2000
_BISECTIONS = 16

_QUANTITIES = {
    "L": "the gradient changes at the rate",
    "m": "the least curvature is",
    "semi_convexity": "the least curvature is minus",
    "tau": "the Hessian's trace is",
    "M": "the mean over i of the largest d2U/dx_i2 is at least",
    "G": "the penalty's slope is",
    "growth_c": "|g| / (1 + |x|^growth_p) is",
    "dissipativity_b": "dissipativity_a |x|^2 - <g, x> is",
}
_Measured = dict[str, tuple[np.ndarray, np.ndarray]]
"""For each constant, the values of what it bounds, and the points at which they were found."""


class _Effort(NamedTuple):
    radius: float
    rounds: int
    batch: int


# Far out, first derivatives keep their digits long after second ones have lost theirs to cancellation.
_SLOPES = _Effort(radius=1e4, rounds=60, batch=64)


@dataclass(frozen=True)
class FalseConstant:
    """The constant `name` is `declared`, but what it bounds reaches `found` near `point`."""

    name: str
    declared: float
    found: float
    point: np.ndarray

    def __str__(self) -> str:
        quantity = _QUANTITIES[self.name.removesuffix("_f")]
        where = np.array2string(self.point, precision=3, threshold=6, edgeitems=2)
        return f"{self.name} = {self.declared:.6g} is wrong: {quantity} {self.found:.6g} near x = {where}."


@in_float64
def check_constants(target: Target, seed: int = 0) -> list[FalseConstant]:
    """Search for a point at which one of a target's declared constants is false.

    It covers `m`, `L`, `M`, `tau`, `semi_convexity`, `m_f`, `L_f`, `tau_f`, `G`, growth and dissipativity. It
    uses Hessians, and bisects secants to see kinks. Finding nothing is no proof, and the search is thin above
    a hundred dimensions. A bound that is merely loose is not reported.

    Args:
        target: The target to test.
        seed: Fixes the points that are tried.

    Returns:
        Each false constant, with the point that shows it.
    """
    if target.dim > _LARGEST_DIM:
        raise UnsupportedError(
            f"Constants are checked with dense Hessians. Set dim to {_LARGEST_DIM} or less."
        )
    energy, random = target.energy, np.random.default_rng(seed)
    declared = dict(target.constants)
    if energy.penalty is None:  # The smooth part is all of U, so a constant of both is reported once.
        declared = {
            key: value
            for key, value in declared.items()
            if key[-2:] != "_f" or declared.get(key[:-2]) != value
        }
    findings = [*_search(functools.partial(_slopes, energy, declared), declared, _SLOPES, target.dim, random)]
    # Hessians are dear, so the search for curvature shrinks as the dimension grows.
    batch = int(np.clip(5e4 // target.dim**2, 2, 32))
    effort = _Effort(radius=30.0, rounds=12 if batch > 2 else 3, batch=batch)
    for part, suffix in ((energy, ""), (Energy(energy.smooth), "_f")):
        if any(name + suffix in declared for name in ("L", "m", "semi_convexity", "tau", "M")):
            measure = functools.partial(_curvatures, part, suffix, np.full(target.dim, -np.inf))
            findings += _search(measure, declared, effort, target.dim, random)
    return findings


def _search(
    measure: Callable[[np.ndarray], _Measured],
    declared: Mapping[str, float],
    effort: _Effort,
    dim: int,
    random: np.random.Generator,
) -> Iterator[FalseConstant]:
    """Draw points on every scale, then around the worst point so far for each constant."""
    worst: dict[str, tuple[float, np.ndarray]] = {}

    def scattered(largest: float) -> np.ndarray:
        scales = np.exp(random.uniform(np.log(1e-3), np.log(largest), (effort.batch, 1)))
        return scales * random.standard_normal((effort.batch, dim))

    for round_ in range(effort.rounds):
        points = scattered(effort.radius)
        if round_ >= effort.rounds // 3 and worst:
            centres = random.choice(np.array([point for _, point in worst.values()]), effort.batch)
            points = centres + scattered(1) * (np.abs(centres).mean(axis=1, keepdims=True) + 1)
        with np.errstate(all="ignore"):
            measured = measure(np.clip(points, -3 * effort.radius, 3 * effort.radius))
        for name in sorted(measured.keys() & declared.keys()):
            values, places = measured[name]
            badness = np.where(np.isfinite(values), _direction(name) * values, -np.inf)
            if badness.max() > worst.get(name, (-np.inf,))[0]:
                worst[name] = (float(badness.max()), places[badness.argmax()])
    for name, (extreme, point) in worst.items():
        if extreme > _direction(name) * declared[name] + _TOLERANCE * max(abs(declared[name]), 1e-2):
            yield FalseConstant(name, declared[name], _direction(name) * extreme, point)


def _direction(name: str) -> int:
    """+1 for a constant that is an upper bound, -1 for a lower one."""
    return -1 if name in ("m", "m_f") else 1


def _slopes(energy: Energy, declared: Mapping[str, float], points: np.ndarray) -> _Measured:
    slopes, penalty_slopes = map(np.asarray, _gradients(energy, points))
    lengths, radii = np.linalg.norm(slopes, axis=1), np.linalg.norm(points, axis=1)
    measured = {"G": np.linalg.norm(penalty_slopes, axis=1)}
    if "growth_p" in declared:
        measured["growth_c"] = lengths / (1 + radii ** declared["growth_p"])
    if "dissipativity_a" in declared:
        outward = np.sum(slopes * points, axis=1) + 1e-12 * lengths * radii  # with room for rounding
        measured["dissipativity_b"] = declared["dissipativity_a"] * radii**2 - outward
    return {name: (values, points) for name, values in measured.items()}


def _curvatures(energy: Energy, suffix: str, diagonal: np.ndarray, points: np.ndarray) -> _Measured:
    """`diagonal` is updated in place: the largest d2U/dx_i2 seen so far, for each i."""
    hessians, rates, places = map(np.asarray, _hessians_and_secants(energy, points))
    finite = np.isfinite(hessians).all(axis=(1, 2))
    eigenvalues = np.full(points.shape, np.nan)
    eigenvalues[finite] = np.linalg.eigvalsh(hessians[finite])
    largest, traces = np.abs(eigenvalues).max(axis=1), eigenvalues.sum(axis=1)
    least = np.ravel([eigenvalues[:, 0], -rates[:, 1]] + 1e-10 * largest)  # with room for rounding
    np.fmax(diagonal, np.einsum("nii->ni", hessians[finite]).max(axis=0, initial=-np.inf), out=diagonal)
    measured = {
        "L": (np.concatenate([largest, rates[:, 0]]), np.vstack([points, places[:, 0]])),
        "m": (least, np.vstack([points, places[:, 1]])),
        "semi_convexity": (-least, np.vstack([points, places[:, 1]])),
        "tau": (traces, points),
        "M": (np.where(traces == np.fmax.reduce(traces), diagonal.mean(), np.nan), points),
    }
    return {name + suffix: values for name, values in measured.items()}


def _penalty_slope(energy: Energy, x: Array) -> Array:
    """A constraint has no subgradient, and counts as flat."""
    with contextlib.suppress(UnsupportedError):
        if energy.penalty is not None:
            return energy.penalty.subgradient(x)
    return jnp.zeros_like(x)


def _gradient(energy: Energy, x: Array) -> Array:
    """NaN outside the support, where no constant promises anything."""
    inside = jnp.isfinite(jax.lax.stop_gradient(energy.value(x)))
    return (energy.smooth.gradient(x) + _penalty_slope(energy, x)) * jnp.where(inside, 1, jnp.nan)


@quick_jit
@functools.partial(jax.vmap, in_axes=(None, 0))
def _gradients(energy: Energy, x: Array) -> tuple[Array, Array]:
    return _gradient(energy, x), _penalty_slope(energy, x)


@quick_jit
@functools.partial(jax.vmap, in_axes=(None, 0))
def _hessians_and_secants(energy: Energy, x: Array) -> tuple[Array, Array, Array]:
    """The Hessian, then the two `rates` at their worst near x, and where. Only these can see a kink."""
    gradient = functools.partial(_gradient, energy)

    def rates(ends: Array) -> Array:
        """On each segment between the `ends`: |dg| / |dx|, and minus <dg, dx> / |dx|^2."""
        step, change = jnp.diff(ends, axis=0), jnp.diff(jax.vmap(gradient)(ends), axis=0)
        squared = jnp.sum(step**2, axis=1)
        return jnp.stack(
            [jnp.sqrt(jnp.sum(change**2, axis=1) / squared), -jnp.sum(change * step, axis=1) / squared]
        )

    def extreme(which: Array) -> tuple[Array, Array]:
        def keep_worse_half(ends: Array, _: None) -> tuple[Array, Array]:
            points = jnp.stack([ends[0], ends.mean(axis=0), ends[1]])
            halves = rates(points)[which]
            return jnp.where(halves[0] > halves[1], points[:2], points[1:]), halves.max()

        reach = 0.3 * (jnp.abs(x) + 1) * jnp.cos(1e3 * x)  # The cosine scatters the directions.
        ends, found = jax.lax.scan(keep_worse_half, jnp.stack([x - reach, x + reach]), length=_BISECTIONS)
        return found[-1], ends.mean(axis=0)

    return jax.jacfwd(gradient)(x), *jax.vmap(extreme)(jnp.arange(2))
