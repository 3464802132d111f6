"""A named algorithm, and how it is bound to a target."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import positive_numbers, real_numbers
from langevin_bench.core.errors import InputError, UnsupportedError, suggestion
from langevin_bench.core.formula import Formula
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels.built_in import is_built_in
from langevin_bench.kernels.density import require_density
from langevin_bench.kernels.gradient import likelihood
from langevin_bench.kernels.graph import WALLS
from langevin_bench.kernels.kernel import Kernel
from langevin_bench.kernels.preconditioning import Metric
from langevin_bench.kernels.protocol import checked_cost, require_periodic, trace_step
from langevin_bench.kernels.scheme import Scheme
from langevin_bench.targets import Target
from langevin_bench.targets.modes import modes

_OF_ALL_U = {"U", "prox_u"}


def row_axes(kernels: Kernel) -> Kernel:
    """The `in_axes` that map over the rows of `Algorithm.kernels`."""
    return replace(kernels, energy=None, h=0, params=0, fixed=None)  # type: ignore[arg-type]


def row_of(kernels: Kernel, rows: Any) -> Kernel:
    """The kernel at one row of `Algorithm.kernels`, or at several."""
    params = {name: row[rows] for name, row in kernels.params.items()}
    return replace(kernels, h=kernels.h[rows], params=params)


@in_float64
def scheduled_steps(kernels: Kernel, iterations: np.ndarray) -> np.ndarray:
    """The step of each row at each iteration: (row, iteration)."""
    column = replace(kernels, h=kernels.h[:, None], params={k: v[:, None] for k, v in kernels.params.items()})
    return np.broadcast_to(column.at(iterations).h, (len(kernels.h), len(iterations)))


@dataclass(frozen=True)
class Algorithm:
    """An algorithm with the values of its parameters, as `load_algorithm` returns it.

    Attributes:
        scheme: Its step, drift, taming and other options.
        params: The numbers that its formulas read.
        smoothing: The formula for the parameter of the Moreau envelope, if it uses one.
        name, label: Its names in tables and in figures.
        control: Whether it is known to be wrong, and is kept to show that the checks can fail.
    """

    scheme: Scheme = field(default_factory=Scheme)
    params: Mapping[str, float] = field(default_factory=dict)
    smoothing: Formula | None = None
    name: str = "algorithm"
    label: str = "algorithm"
    control: bool = False
    sampler: Callable[..., Any] | None = None
    """A whole sampler with its own adaptation. It has no step, so all that needs one refuses it."""

    def cost(self, target: Target) -> float:
        """Oracle calls in one step on this target, in full gradients. Of an implicit step, the fewest."""
        return self._kernel_of_any_step(target).scheme.gradients

    def setup_calls(self, target: Target) -> float:
        """Oracle calls that are made once, before any chain: those of a warm-up for `precondition`."""
        fitter = self.scheme.precondition
        return 0.0 if fitter is None or isinstance(fitter, Formula) else fitter.fit(target).oracle_calls

    @in_float64
    def metric_range(self, target: Target) -> tuple[float, float]:
        """The least and the largest eigenvalue of M: along its axis, each multiplies the step."""
        if self.scheme.precondition is None or (metric := self._kernel_of_any_step(target).metric) is None:
            return 1.0, 1.0
        lengths = np.linalg.svdvals(metric.factor) if metric.is_dense else np.asarray(metric.factor)
        return float(lengths.min() ** 2), float(lengths.max() ** 2)

    def _kernel_of_any_step(self, target: Target) -> Kernel:
        """For what does not depend on h, so that no condition on h stands in the way."""
        requires = tuple(each for each in self.scheme.requires if "h" not in each.variables)
        return replace(self, scheme=replace(self.scheme, requires=requires)).kernel(target, 1.0)

    def kernel(self, target: Target, step_size: float) -> Kernel:
        """The kernel for one step size."""
        return row_of(self.kernels(target, [step_size]), 0)

    @in_float64
    def kernels(
        self, target: Target, step_sizes: ArrayLike, sweep: Mapping[str, ArrayLike] | None = None
    ) -> Kernel:
        """One kernel whose `h` and `params` have a row for each step size.

        `sweep` gives a parameter, or `smoothing`, its own value in each row.
        """
        if self.sampler is not None:
            raise UnsupportedError(
                f"{self.name} is a whole sampler, which only `run` and the leaderboard take."
            )
        h = positive_numbers("step sizes", step_sizes)
        params: dict[str, np.ndarray] = {
            name: np.full(h.shape, float(value)) for name, value in self.params.items()
        }
        sweepable = [*params, *(["smoothing"] if self.scheme.drift == "moreau" else [])]
        if not isinstance(sweep, Mapping | None):
            raise InputError(f"`sweep` must name its parameter, as in {{'c': [1, 2]}}, not be {sweep!r:.60}.")
        for name, values in (sweep or {}).items():
            if name not in sweepable:
                hint = suggestion(name, sweepable) if sweepable else "It has none."
                raise InputError(f"{self.name} has no parameter '{name}' to sweep. {hint}")
            params[name] = real_numbers(f"sweep of {name}", values).ravel()
            if params[name].shape != h.shape:
                raise InputError(f"The sweep of {name} needs one value for each of the {h.size} step sizes.")
        if self.scheme.drift == "moreau":
            smoothing = params["smoothing"] if "smoothing" in params else self._smoothing(target, h, params)
            params["smoothing"] = positive_numbers("smoothing", np.broadcast_to(smoothing, h.shape))
        diagonal = self.scheme.precondition
        read = self.scheme.names | (diagonal.variables if isinstance(diagonal, Formula) else set())
        for name in sorted(read - {"h", "k", "dim", "quantile", *params, *WALLS, *self._settings}):
            if name not in target.constants:
                raise UnsupportedError(
                    f"{self.name} reads {name}, but {target.name} has no such constant. Declare it under the "
                    f"target's `constants`, or give the algorithm a param {name}."
                )
            params[name] = np.full(h.shape, float(target.constants[name]))
        kernels = Kernel(self.scheme.in_dim(target.dim), target.energy, h, params)
        try:
            return self._bound(replace(kernels, fixed=self._fixed(target)), target)
        except InputError as error:
            raise type(error)(f"{self.name} cannot sample {target.name}. {error}") from error.__cause__

    def retuned(
        self, kernels: Kernel, target: Target, h: np.ndarray, params: Mapping[str, np.ndarray]
    ) -> Kernel:
        """These `kernels` with other rows, and no new trace. A step is halved until `requires` allows it."""
        h, params = np.array(h, float), {**kernels.params, **params}
        while True:
            if self.scheme.drift == "moreau":
                params["smoothing"] = np.broadcast_to(self._smoothing(target, h, params), h.shape).astype(
                    float
                )
            changed, refused = replace(kernels, h=h, params=params), np.zeros(len(h), bool)
            for row in range(len(h)) if self.scheme.requires else ():
                try:
                    self._require_conditions(row_of(changed, [row]))
                except UnsupportedError:
                    if h[row] < kernels.h[row]:
                        raise
                    refused[row] = True
            if not refused.any():
                return changed
            h[refused] /= 2

    @property
    def _settings(self) -> dict[str, Any]:
        integrator = self.scheme.integrator
        return (vars(integrator) if integrator.reads is None else {}) | dict(self.scheme.settings)

    def _fixed(self, target: Target) -> dict[str, Any]:
        scheme, fixed = self.scheme, dict[str, Any]()
        if walls := scheme.names.intersection(WALLS).difference(self.params):
            box = np.outer([-1, 1], np.full(target.dim, np.inf)) if target.box is None else target.box
            fixed |= {name: box[WALLS.index(name)] for name in walls}
        if scheme.gradient is not None and scheme.gradient.kind == "control_variate":
            likelihood(target.energy)
            anchor = scheme.gradient.anchor_at(target.energy, modes(target).centres[0], scheme.subgradient)
            fixed["anchor"] = jax.tree.map(np.asarray, anchor)
        if scheme.precondition is not None and target.period is not None:
            raise UnsupportedError("A periodic target takes no `precondition`.")
        if isinstance(scheme.precondition, Formula):
            fixed["box"] = target.box
        elif scheme.precondition is not None:
            fixed["metric"] = Metric.of(scheme.precondition.fit(target).factor, target.box)
            if fixed["metric"].is_dense and walls and target.box is not None:
                raise UnsupportedError("Its step reads the walls, which a dense `precondition` would tilt.")
        return fixed

    def _smoothing(self, target: Target, h: np.ndarray, params: Mapping[str, np.ndarray]) -> np.ndarray:
        if self.smoothing is None:
            raise InputError(f"{self.name} has a Moreau drift, so it needs `smoothing`.")
        names = {**target.constants, **params, "h": h, "dim": target.dim, "d": target.dim}
        names |= self._settings
        if missing := sorted(self.smoothing.variables - set(names)):
            raise UnsupportedError(
                f"{self.name} has smoothing '{self.smoothing.text}', but {target.name} has no constant "
                f"{missing[0]}. Give `smoothing` as a number."
            )
        if (smoothing := np.asarray(self.smoothing(names))).shape not in ((), h.shape):
            raise InputError(f"The smoothing of {self.name}, '{self.smoothing.text}', must give one number.")
        return smoothing

    def _bound(self, kernels: Kernel, target: Target) -> Kernel:
        """The kernels with their cost. What cannot work is refused, by tracing a step for its shapes."""
        scheme, integrator = kernels.scheme, kernels.scheme.integrator
        self._require_conditions(kernels)
        if isinstance(scheme.precondition, Formula):
            _require_diagonal(scheme.precondition, kernels)
        keeps_inside = target.box is not None and not kernels.fixed.keys().isdisjoint(WALLS)
        applies_penalty = integrator.takes_prox or keeps_inside or scheme.is_implicit
        ignores_penalty = scheme.drift == "smooth" and target.energy.penalty and not applies_penalty
        if not scheme.adjusted and (
            ignores_penalty or (scheme.drift == "none" and not integrator.takes & _OF_ALL_U)
        ):
            hint = " Apply it with prox(y, t), or fold at `lower` and `upper`." * (target.box is not None)
            raise UnsupportedError(
                f"With `drift: {scheme.drift}` and no Metropolis step, it ignores part of U.{hint}"
            )
        kernels = replace(kernels, scheme=replace(scheme, cost=checked_cost(kernels)))
        _trace.eval_shape(kernels, jax.ShapeDtypeStruct((target.dim,), float))
        if target.period is not None and integrator.reads is not None and not is_built_in(integrator):
            require_periodic(row_of(kernels, 0), target.period)
        require_density(row_of(kernels, 0), target)
        return kernels

    def _require_conditions(self, kernels: Kernel) -> None:
        """A condition on the params alone is a mistake when it fails. Any other only rules this case out."""
        for condition in self.scheme.requires:
            for row in range(len(kernels.h)):
                kernel = row_of(kernels, row)
                names = {
                    **self._settings,
                    **kernel.fixed,
                    **kernel.params,
                    "h": kernel.h,
                    "dim": kernel.scheme.dim,
                }
                if not condition.numbers(names).all():
                    given = ", ".join(
                        f"{name} = {np.ravel(names[name])[0]:g}" for name in sorted(condition.variables)
                    )
                    own = condition.variables <= {*self.params, *self._settings}
                    raise (InputError if own else UnsupportedError)(
                        f"It requires {condition.text}, but {given}."
                    )


def _require_diagonal(formula: Formula, kernels: Kernel) -> None:
    dim = kernels.scheme.dim
    for row in range(len(kernels.h)):
        diagonal = formula.numbers({**row_of(kernels, row).params, "dim": dim})
        if diagonal.shape not in ((), (dim,)):
            raise UnsupportedError(
                f"Its `precondition` must give one number or {dim}, not shape {diagonal.shape}."
            )
        positive_numbers("precondition", diagonal)


@jax.jit
def _trace(kernels: Kernel, x: jax.Array) -> None:
    def trace(kernel: Kernel) -> None:
        if np.ndim(kernel.at(0).h):
            raise InputError("Its schedule must give one number.")
        if (drift := kernel.unadapted().tame(x, x)).shape != x.shape:
            raise InputError(f"Its taming must have the shape of g, {x.shape}, not {drift.shape}.")
        trace_step(kernel, x)

    jax.vmap(trace, (row_axes(kernels),))(kernels)
