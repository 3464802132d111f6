"""A distribution proportional to exp(-U), and what is known of it."""

import copy
import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import positive_number
from langevin_bench.core.errors import InputError
from langevin_bench.core.precision import in_float64
from langevin_bench.core.traces import checked_trace
from langevin_bench.targets.data_model import DataModel
from langevin_bench.targets.declared_variables import DeclaredVariables
from langevin_bench.targets.derived import CONSTANTS, NEED_SMOOTHNESS, derive_constants, scaled_constants
from langevin_bench.targets.energy import Energy
from langevin_bench.targets.numpyro_model import NumPyroVariables
from langevin_bench.targets.penalties import Box, Leading, Penalty
from langevin_bench.targets.potentials import FunctionPotential, Potential
from langevin_bench.targets.supplied import StoredDraws, SuppliedDraws, SuppliedMoments, given_reference
from langevin_bench.targets.variables import LARGEST_DIM, Variables, entry_names

_OF_EITHER_SCALE = ("log_z", "log_z_f", "smoothness", "smoothness_f")


class Target:
    """The law on R^dim with density proportional to exp(-U), where U = smooth + penalty.

    Args:
        dim: The dimension.
        smooth: A JAX function from one point, of shape (dim,), to a number. It is traced once, and the data
            that it closes over is copied, so later edits to that data are not seen. Keep such data in NumPy:
            a JAX array made with x64 off is already float32.
        penalty: The part of U that may have kinks or walls.
        variables: Names with their shapes and bounds, in place of `dim`, as under the key `variables`.
            `smooth` is then a formula or a function of those names.
        constants: What is known of U, such as `m` and `L`.
        name, label: Its names in tables and in figures.
        coordinates: A name for each coordinate.
        period: Makes every coordinate an angle on a circle of this length.
        start: A Gaussian `{"mean": ..., "sd": ...}` that covers the target.
        model: For a posterior, its data. `model.to_file_scale(x)` gives coefficients in the file's units.
        notes: Sentences to show beside any result.
        params: Numbers that a measured formula may read.
        beta: An inverse temperature, which multiplies all of U. Give `constants` without it.
        reference: Ground truth on the named scale: `{"draws": file_or_array}`, or `{"mean": ..., "sd": ...}`
            with `count`, `mean_stderr` or `sd_stderr` if known. It is tested against U when first used.
    """

    dim: int
    energy: Energy
    constants: dict[str, float]
    name: str
    model: DataModel | None

    label: str
    notes: tuple[str, ...]
    coordinates: tuple[str, ...]
    variables: Variables | None
    period: float | None
    start: dict[str, Any] | None

    def __init__(
        self,
        dim: int | None = None,
        smooth: Potential | Callable[..., Array] | str | None = None,
        penalty: Penalty | None = None,
        *,
        variables: Mapping[str, Any] | Variables | None = None,
        constants: Mapping[str, float] | None = None,
        name: str = "target",
        label: str | None = None,
        coordinates: Sequence[str] | None = None,
        period: float | None = None,
        start: Mapping[str, Any] | None = None,
        model: DataModel | None = None,
        notes: Sequence[str] = (),
        params: Mapping[str, Any] | None = None,
        beta: float = 1.0,
        reference: Mapping[str, Any] | StoredDraws | None = None,
    ) -> None:
        if variables is not None:
            if not isinstance(variables, Variables):
                variables = DeclaredVariables.of(variables, params or {})
            if dim not in (None, variables.dim) or coordinates is not None:
                raise InputError(f"dim and the names follow from the variables, which give {variables.dim}.")
            if variables.transforms:
                _require_no_bounds_needed(penalty, period, constants or {})
            dim, smooth = variables.dim, variables.potential(smooth, params or {})
            notes = (*notes, *variables.notes)
        self.variables, self.dim = variables, (dim := checked_dim(dim))
        self.energy = _checked_energy(smooth, penalty, self.dim)
        self.constants = derive_constants({}, penalty, self.dim) | dict(constants or {})
        self.name = name
        self.label = label or name
        self.coordinates = tuple([f"x{i + 1}" for i in range(dim)] if coordinates is None else coordinates)
        self.period = period
        self.start = None if start is None else _checked_start(start, self.dim)
        self.model = model
        self.notes = tuple(notes)
        self.params = dict(params or {})
        if len(self.coordinates) != dim:
            raise InputError(f"There are {len(self.coordinates)} coordinate names, but dim is {dim}.")
        if variables is not None:
            self.coordinates = variables.coordinates
        if period is not None and not (isinstance(period, numbers.Real) and 0 < period < math.inf):
            raise InputError(f"period must be a positive number, not {period!r}.")
        if period is not None and penalty is not None:
            raise InputError("A target on a circle takes no penalty. Write periodic terms in `smooth`.")
        if penalty is not None and (kinked := [key for key in NEED_SMOOTHNESS if key in self.constants]):
            raise InputError(
                f"A target with a penalty has no {kinked[0]}. The smooth part's is {kinked[0]}_f."
            )
        self.reference = given_reference(reference, self.coordinates, period)
        self.beta = positive_number("beta", beta)
        if self.beta != 1:
            self._temper()

    @classmethod
    def from_numpyro(
        cls, model: Callable[..., Any], params: Mapping[str, Any] | None = None, **settings: Any
    ) -> "Target":
        """The posterior of a NumPyro model, which is called with `params`. The `settings` are `Target`'s."""
        return cls(variables=NumPyroVariables(model, params or {}), params=params, **settings)

    def _temper(self) -> None:
        beta, declared = self.beta, self.constants
        self.energy, self.constants = self.energy.scaled(beta), scaled_constants(declared, beta)
        if lost := ", ".join(name for name in declared if name not in self.constants):
            self.notes += (f"Left out, as they do not follow `beta`: {lost}.",)
        if self.start is not None and beta < 1:
            self.start["sd"] = (np.asarray(self.start["sd"]) / math.sqrt(beta)).tolist()

    def __repr__(self) -> str:
        return f"Target({self.name!r}, dim={self.dim})"

    @property
    def has_supplied_reference(self) -> bool:
        """Whether the user gave its reference, as draws or as moments."""
        return isinstance(self.reference, SuppliedDraws | SuppliedMoments)

    @property
    def is_transformed(self) -> bool:
        """Whether the named scale differs from the sampling scale."""
        return self.variables is not None and self.variables.transforms

    @property
    def sampled_label(self) -> str:
        """The label for a result that stays on the sampling scale."""
        return f"{self.label} (sampling scale)" if self.is_transformed else self.label

    @property
    def sampled_coordinates(self) -> tuple[str, ...]:
        """The `dim` names of the sampling scale, such as `log(sigma)`."""
        return self.coordinates if self.variables is None else self.variables.sampled_coordinates

    def to_named_scale(self, z: ArrayLike) -> np.ndarray:
        """Points on the sampling scale, (..., dim), as values of the `coordinates`."""
        return np.asarray(z) if self.variables is None else self.variables.to_named(z)

    @property
    def reported_coordinates(self) -> tuple[str, ...]:
        """The rows of a table of marginals: the coordinates, and then the tabulated deterministic sites."""
        return self.coordinates + entry_names(self.variables.tabulated if self.variables else ())

    def to_reported(self, z: ArrayLike) -> np.ndarray:
        """Points on the sampling scale, (..., dim), as values of the `reported_coordinates`."""
        named = self.to_named_scale(z)
        return named if self.variables is None else self.variables.with_derived(named)

    def to_sampling_scale(self, x: ArrayLike, source: str = "The point", rounded: bool = False) -> np.ndarray:
        """Values of the `coordinates` as points (..., dim). One beyond a bound is refused by its name.

        `source` begins that message. If x was `rounded` for a file, a value on a bound is taken to be half as
        far from it as the nearest other; otherwise it is refused too.
        """
        return np.asarray(x) if self.variables is None else self.variables.to_sampling(x, source, rounded)

    def by_name(self, x: ArrayLike) -> dict[str, np.ndarray]:
        """Values of the `coordinates` as an array for each variable, with any deterministic sites."""
        return {"x": np.asarray(x)} if self.variables is None else self.variables.by_name(x)

    def unconstrained(self) -> "Target":
        """The same U as a target with no variables, whose results are on the sampling scale."""
        plain = copy.copy(self)
        plain.variables, plain.coordinates = None, self.sampled_coordinates
        if isinstance(self.reference, SuppliedDraws):
            plain.reference = replace(self.reference, owner=self.reference.owner or self)
        elif isinstance(self.reference, SuppliedMoments) and self.is_transformed:
            plain.reference = None
        return plain

    @property
    def penalised_part(self) -> tuple[Penalty | None, int]:
        """The penalty, and the number of leading coordinates that it acts on."""
        penalty = self.energy.penalty
        return (penalty.inner, penalty.count) if isinstance(penalty, Leading) else (penalty, self.dim)

    @property
    def box(self) -> np.ndarray | None:
        """The lower and upper end of each coordinate, (2, dim), if the penalty is a box."""
        box, count = self.penalised_part
        if not isinstance(box, Box):
            return None
        return np.where(np.arange(self.dim) < count, [[box.lower], [box.upper]], [[-np.inf], [np.inf]])

    @property
    def log_evidence_offset(self) -> float | None:
        """What to add to log Z to get the log evidence of a model of data; None if the prior is improper.

        The evidence is that of the standardised response, with a flat prior of density 1 on any intercept.
        """
        if self.model is None or self.beta != 1:
            return None
        return self.model.log_evidence_offset(self.energy.penalty)

    @in_float64
    def potential(self, x: ArrayLike) -> np.float64:
        """U at one point of the sampling scale, of shape (dim,). For dim = 1 a number will do."""
        point = np.atleast_1d(np.asarray(x, dtype=float))
        if point.shape != (self.dim,):
            raise InputError(f"A point of {self.name} has shape ({self.dim},), not {np.shape(x)}.")
        return np.float64(_value(self.energy, point))


_value = jax.jit(Energy.value)


def require_target(value: Any) -> None:
    if not isinstance(value, Target):
        raise InputError(f"The target must come from lb.load_target(name), not be {value!r:.60}.")


def checked_dim(dim: int | None) -> int:
    if isinstance(dim, bool) or not isinstance(dim, numbers.Integral) or dim < 1:
        raise InputError(f"dim must be a whole number of at least 1, not {dim!r}.")
    if dim > LARGEST_DIM:
        raise InputError(f"dim = {dim:,} would not fit in memory. The limit is {LARGEST_DIM:,}.")
    return int(dim)


def _require_no_bounds_needed(
    penalty: Penalty | None, period: float | None, constants: Mapping[str, float]
) -> None:
    """These speak of the coordinates as written, and no longer hold once those are transformed."""
    if penalty is not None:
        raise InputError(
            "A penalty has no prox on the sampling scale of bounded variables. Write its term in `smooth`, "
            "as in 2 * sum(abs(beta)), and a box as `lower` and `upper`."
        )
    if period is not None:
        raise InputError("A period makes every coordinate an angle, and an angle has no bounds.")
    for name in (name for name in CONSTANTS if name in constants and name not in _OF_EITHER_SCALE):
        raise InputError(
            f"The constant {name} would not hold for the U that samplers see, which is on the sampling scale "
            "and includes the Jacobian. Leave it out, or write that U yourself with no bounds."
        )


def _checked_energy(smooth: Any, penalty: Penalty | None, dim: int) -> Energy:
    if not isinstance(smooth, Potential) and not callable(smooth):
        raise InputError(f"smooth must be a function of one point, not {smooth!r}.")
    energy = Energy(smooth if isinstance(smooth, Potential) else FunctionPotential.of(smooth), penalty)
    _require_scalar("smooth", energy.smooth, dim)
    if penalty is not None:
        if not isinstance(penalty, Penalty):
            raise InputError(f"penalty must be a Penalty, such as L1(weight=1.0), not {penalty!r}.")
        # References and bounds use the closed forms of a built-in, which a subclass may have changed.
        for base in type(penalty).__mro__[1:]:
            if base is not Penalty and base.__module__.startswith(f"{__package__}.penalties"):
                raise InputError(
                    f"Derive {type(penalty).__name__} from Penalty itself, not from {base.__name__}."
                )
        penalty.check_dim(dim)
        _require_scalar("penalty", penalty, dim)
    return energy


@in_float64
def _require_scalar(role: str, part: Potential | Penalty, dim: int) -> None:
    point = jax.ShapeDtypeStruct((dim,), jnp.float64)
    try:
        shape = checked_trace(lambda part, x: part.value(x), part, point).out_avals[0].shape
        if shape == () and isinstance(part, Potential):
            jax.eval_shape(lambda part, x: part.gradient(x), part, point)
    except InputError:
        raise
    except Exception as error:  # A user's function may raise anything.
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
        if isinstance(error, ImportError):
            raise InputError(
                f"Cannot run {role}. {cause}\nImport a file beside it at the top, and not inside a function."
            ) from error
        raise InputError(
            f"JAX cannot trace {role} at a point of shape ({dim},). {cause}\n"
            "Check dim, and use jax.numpy in place of numpy and math, and jnp.where in place of if."
        ) from error
    if shape != ():
        raise InputError(f"{role} must give one number for a point, not shape {shape}. Wrap it in sum(...).")


def _checked_start(start: Mapping[str, Any], dim: int) -> dict[str, Any]:
    if not isinstance(start, Mapping) or set(start) != {"mean", "sd"}:
        raise InputError(f"A target's start is a Gaussian, such as {{'mean': 0, 'sd': 2}}, not {start!r}.")
    for key, value in start.items():
        is_real = np.asarray(value).dtype.kind in "iuf"
        if not is_real or np.shape(value) not in ((), (dim,)) or not np.all(np.isfinite(value)):
            raise InputError(f"start.{key} must be one finite number, or {dim} of them.")
    if np.min(start["sd"]) <= 0:
        raise InputError("start.sd must be positive.")
    return dict(start)
