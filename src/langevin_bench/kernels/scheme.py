"""Not all options of an algorithm go together.

These combinations are refused with the reason, and a study skips them:

- `taming` with a step that never calls `drift`, where it would do nothing.
- `drift: smooth` without Metropolis and with a penalty that the step does not apply, which would ignore part
  of U.
- `prox` with a `drift` other than `smooth`, which would count the penalty twice.
- `metropolis` with `state`, `gradient`, `running_quantile` or a step that ends with `prox`. The proposal then
  has no density in x alone.
- `gradient` with `prox_u`, which reads every row, or with `adjusted`, which would leave out the noise of the
  estimate.
- `precondition` with a constant such as `L` or `m`, which describes the target before the change of
  variables.
- A periodic target with `precondition`, or with a step that differs from one turn to the next. The chain
  would depend on where the circle is cut.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.formula import Formula
from langevin_bench.core.numerics import Side
from langevin_bench.kernels.built_in import EULER
from langevin_bench.kernels.gradient import Estimator
from langevin_bench.kernels.integrators import Form, Integrator
from langevin_bench.kernels.preconditioning import Fitter
from langevin_bench.kernels.running_quantile import RunningQuantile

Drift = Literal["subgradient", "moreau", "smooth", "none"]


@dataclass(frozen=True)
class Scheme:
    """All that shapes an algorithm's compiled code. A mix that cannot be right is refused here."""

    drift: Drift = "subgradient"
    subgradient: Side = "least_norm"
    taming: Formula | None = None
    running_quantile: RunningQuantile | None = None
    integrator: Integrator = EULER
    metropolis: bool = False
    schedule: Formula | None = None
    """None only if every iteration is alike: a step that reads k has at least the schedule h."""
    gradient: Estimator | None = None
    precondition: Formula | Fitter | None = None
    """The diagonal of M as a formula, or what finds M on a target."""
    requires: tuple[Formula, ...] = ()
    settings: tuple[tuple[str, Any], ...] = ()
    """Fixed numbers that `smoothing` and `requires` may read."""
    cost: float | None = None
    """The oracle calls in a step, once the scheme is bound to a target."""
    dim: int = 1
    """That target's dimension."""

    def __post_init__(self) -> None:
        integrator, takes = self.integrator, self.integrator.takes
        if self.schedule is None and "k" in (integrator.reads or ()):
            object.__setattr__(self, "schedule", Formula("h"))
        if integrator.form == "hamiltonian" and not (self.metropolis and self.running_quantile is None):
            raise UnsupportedError(
                "The leapfrog integrator needs `metropolis: true`, and no running quantile."
            )
        if self.metropolis and (reason := self.why_no_density()):
            raise UnsupportedError(f"Metropolis needs the proposal's density, but {reason}.")
        if integrator.takes_prox and "grad" in takes and self.drift != "smooth":
            raise UnsupportedError("A proximal integrator applies the penalty itself. Set `drift: smooth`.")
        if self.taming is not None and "drift" not in takes:
            raise UnsupportedError(
                "The `taming` would do nothing: it acts in drift(y), which the step never calls."
            )
        if self.gradient is not None:
            if integrator.adjusted:
                raise UnsupportedError(
                    "An estimated `gradient` is random, which a step's own accept leaves out."
                )
            if "prox_u" in takes:
                raise UnsupportedError(
                    "prox_u reads every row, so it does not go with an estimated `gradient`."
                )
            if "grad" not in takes or self.drift == "none":
                raise UnsupportedError("`gradient` would do nothing, as the step takes no gradient.")

    def in_dim(self, dim: int) -> "Scheme":
        return replace(self, integrator=self.integrator.in_dim(dim), dim=dim)

    @property
    def adjusted(self) -> bool:
        """Whether the chain keeps the target at every h: by `metropolis`, or by its integrator's own test."""
        return self.metropolis or self.integrator.adjusted

    @property
    def is_implicit(self) -> bool:
        """Whether a step solves an equation, and so takes as many calls beyond `gradients` as it needs."""
        return "prox_u" in self.integrator.takes

    @property
    def normals(self) -> int:
        """The standard normal vectors that a step takes."""
        return self.integrator.normals

    @property
    def uniforms(self) -> int:
        """The uniform numbers that a step takes. `uniform(dim)` counts in full only on a target."""
        rows = self.gradient.uniforms(self.integrator.minibatches) if self.gradient else 0
        return self.integrator.uniforms + rows + self.metropolis

    @property
    def gradients(self) -> float:
        """Oracle calls in one step. They are known in full only on a target: see `Algorithm.cost`."""
        return self.integrator.gradients if self.cost is None else self.cost

    @property
    def form(self) -> Form | None:
        """The integrator's form, if the other slots leave it so."""
        is_changed = self.gradient or self.running_quantile or self.precondition
        return None if is_changed else self.integrator.form

    @property
    def has_gaussian_draw(self) -> bool:
        """Whether a step starts with the draw `kernel.mean(x)` + sqrt(2h) xi, and at most takes its prox."""
        return self.form in ("gaussian", "gaussian_then_prox")

    @property
    def names(self) -> frozenset[str]:
        """All that its equations and formulas read, but for x, the state and the taming's g."""
        read = {name for formula in (self.schedule, *self.requires) if formula for name in formula.variables}
        tamed = self.taming.variables - {"g", "x"} if self.taming else ()
        return frozenset([*read, *tamed, *(self.integrator.reads or ())])

    def why_no_density(self) -> str | None:
        """Why a step has no ratio q(x | y) / q(y | x); None if it has one."""
        if self.running_quantile is not None:
            return "this taming depends on the chain's past"
        if self.gradient is not None:
            return "a step with an estimated gradient has none"
        return self.integrator.why_no_density()

    def why_not_markov(self) -> str | None:
        """Why the position and the memory are not all of the state; None if they are."""
        if self.running_quantile is not None:
            return "Its taming depends on the chain's past, so the position is not a Markov chain."
        if self.gradient is not None and (self.gradient.kind == "svrg" or self.integrator.keeps_gradient):
            return "Its estimated gradient depends on earlier steps."
        return None
