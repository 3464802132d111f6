"""What a user's potential, penalty or step computes, found by tracing it.

A digest raises `OpaqueError` if a trace cannot show all of that.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, get_args

import jax
import jax.numpy as jnp
import numpy as np

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.numerics import Side
from langevin_bench.core.precision import in_float64
from langevin_bench.kernels import Algorithm, Kernel, Noise
from langevin_bench.pipeline.fingerprint import OpaqueError, data_digest, program_digest
from langevin_bench.targets import Target
from langevin_bench.targets.potentials import FunctionPotential
from langevin_bench.targets.variables import Unconstrained

_NUMBER = jax.ShapeDtypeStruct((), np.float64)


def _vector(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, np.float64)


def potential_digest(target: Target) -> str:
    smooth, x = target.energy.smooth, _vector(target.dim)
    programs = [program_digest(smooth.value, x), program_digest(smooth.gradient, x)]
    return data_digest(programs + _variables_digests(target))


def _variables_digests(target: Target) -> list[Any]:
    """One U may come from other bounds, names or deterministic sites."""
    if (variables := target.variables) is None:
        return []
    digests = [
        variables.layout,
        variables.derived,
        program_digest(variables.constrained, _vector(target.dim)),
    ]
    entries = _vector(len(variables.kept) + len(variables.fixed))
    return [*digests, program_digest(variables.derived_entries, entries)] if variables.derived else digests


def penalty_digest(target: Target) -> str:
    penalty, dim = target.penalised_part
    assert penalty is not None

    def traced(name: str, *arguments: Any, **fixed: Any) -> Callable[[], str]:
        def call(penalty: Any, *given: Any) -> Any:
            return getattr(penalty, name)(*given, **fixed)

        return functools.partial(program_digest, call, penalty, _vector(dim), *arguments)

    sides = [traced("subgradient", side=side) for side in get_args(Side)]
    with_scale = ("prox", "active_trace", "envelope", "envelope_gradient")
    methods: dict[str, Callable[[], Any]] = {
        "value": traced("value"),
        "subgradient": lambda: [_outcome(side) for side in sides],
        **{name: traced(name, _NUMBER) for name in with_scale},
        **{name: functools.partial(getattr(penalty, name), dim) for name in ("lipschitz", "log_normaliser")},
        **{name: getattr(penalty, name) for name in ("semi_convexity", "kinks")},
        "check_dim": lambda: None,
    }
    if unseen := set(own := _overridden(penalty)).difference(methods):
        raise OpaqueError(", ".join(unseen))
    return data_digest([_attributes(penalty), {name: _outcome(methods[name]) for name in own}])


def step_digest(algorithm: Algorithm, target: Target) -> str:
    """On this target, as a step may take another branch on another."""
    scheme, integrator = algorithm.scheme.in_dim(target.dim), algorithm.scheme.integrator

    def one_step(energy: Any, h: Any, params: dict[str, Any], x: Any, noise: Noise) -> Any:
        kernel = Kernel(scheme, energy, h, params)
        moved = kernel.step(kernel.start(x, noise), noise, jnp.asarray(0))
        mean = kernel.unadapted().mean(x) if integrator.form == "gaussian" else None
        return moved, mean, integrator.is_defined(kernel, x)

    params = dict.fromkeys([*algorithm.params, "smoothing", *scheme.names], _NUMBER)
    noise = Noise(_vector(integrator.normals, target.dim), _vector(scheme.uniforms))  # type: ignore[arg-type]
    trace = functools.partial(
        program_digest, one_step, target.energy, _NUMBER, params, _vector(target.dim), noise
    )
    return data_digest([_attributes(integrator), _outcome(trace)])


def is_wholly_traced(algorithm: Algorithm) -> bool:
    """False if its integrator has its own plain Python, such as `require` or `cost`, which reads any h."""
    return set(_overridden(algorithm.scheme.integrator)) <= {"start", "step", "mean", "is_defined"}


def has_users_python(target: Target) -> bool:
    penalty = target.penalised_part[0]
    is_own_penalty = penalty is not None and type(penalty) is not _protocol(penalty)
    smooth = target.energy.smooth
    density = smooth.density if isinstance(smooth, Unconstrained) else smooth
    return is_own_penalty or isinstance(density, FunctionPotential)


def target_digest(target: Target) -> str:
    """All of a target but its names, however it was made."""
    penalty = target.penalised_part[0]
    left_out = ("name", "label", "notes", "variables")
    known = {name: value for name, value in vars(target).items() if name not in left_out}
    known["energy"] = (
        type(target.energy.smooth).__name__,
        potential_digest(target),
        jax.tree.leaves(target.energy),
        penalty and (type(penalty).__name__, target.penalised_part[1], penalty_digest(target)),
    )
    return data_digest(known)


@in_float64
def values_digest(target: Target) -> str:
    """For a potential that calls out of JAX: U at fixed points, to 9 digits so that machines agree."""
    points = np.random.default_rng(0).normal(size=(4, target.dim)) * np.array([[0.01], [0.3], [1], [10]])
    # Positive points too, for a potential that is defined only there.
    return data_digest([f"{target.potential(x):.8e}" for x in np.concatenate([points, np.abs(points)])])


def _outcome(find: Callable[[], Any]) -> Any:
    """A refusal is behaviour too. Any other error is left for the cell to report."""
    try:
        return find()
    except UnsupportedError as refusal:
        return str(refusal)
    except Exception as error:  # A user's code may raise anything.
        raise OpaqueError(str(error)) from error


def _protocol(instance: Any) -> type:
    """The class of ours that it derives from."""
    return next(base for base in type(instance).__mro__ if base.__module__.startswith("langevin_bench."))


def _members(instance: Any) -> dict[str, Any]:
    return {
        name: member for name, member in inspect.getmembers(_protocol(instance)) if not name.startswith("_")
    }


def _overridden(instance: Any) -> list[str]:
    """The methods of ours that a user's class replaces."""
    methods = {name: member for name, member in _members(instance).items() if inspect.isfunction(member)}
    return [name for name, member in methods.items() if getattr(type(instance), name) is not member]


def _attributes(instance: Any) -> list[Any]:
    declared = {
        name: getattr(instance, name) for name, member in _members(instance).items() if not callable(member)
    }
    return [_protocol(instance).__name__, declared, vars(instance)]
