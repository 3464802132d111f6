"""A NumPyro model as variables and a potential. NumPyro is optional, and is imported only here."""

import functools
import importlib.util
import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend.core import jaxpr_as_fun

from langevin_bench.core.errors import InputError
from langevin_bench.core.precision import in_float64
from langevin_bench.core.traces import checked_trace
from langevin_bench.targets.declared_variables import arguments_of
from langevin_bench.targets.potentials import FunctionPotential, Layout, Potential, split
from langevin_bench.targets.variables import ROUNDING, Variables, entry_names

Site = dict[str, Any]
_RUNNING = threading.RLock()  # All threads share NumPyro's stack of handlers.


def require_numpyro() -> None:
    if importlib.util.find_spec("numpyro") is None:
        raise InputError(
            "A NumPyro model needs the optional extra `numpyro`: pip install 'langevin-bench[numpyro]'."
        )


class NumPyroVariables(Variables):
    """The latent sites, with the bijections that NumPyro's own samplers use, and the deterministic ones."""

    @in_float64
    def __init__(self, model: Callable[..., Any], params: Mapping[str, Any]) -> None:
        require_numpyro()
        if not callable(model):
            raise InputError(f"A NumPyro model is a function, not {model!r:.60}.")
        self._model = functools.partial(model, **arguments_of(model, params, []))
        self._programs: dict[str, Any] = {}
        try:
            with _RUNNING:
                checked_trace(self._survey)
        except InputError:
            raise
        except Exception as error:  # A user's model may raise anything.
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
            raise InputError(f"Cannot run the NumPyro model. {cause}") from error

    def _survey(self) -> None:
        from numpyro import handlers

        def at_origin(site: Site) -> Array | None:
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                raise InputError(f"The plate '{site['name']}' subsamples. Leave out its subsample_size.")
            return _bijection(site)(jnp.zeros(_free_shape(site))) if _is_latent(site) else None

        sites = handlers.trace(handlers.substitute(self._model, substitute_fn=at_origin)).get_trace()
        latent = {name: site for name, site in sites.items() if _is_latent(site)}
        if not latent:
            raise InputError("The NumPyro model has no latent site, so there is nothing to sample.")
        self.layout = tuple((name, jnp.shape(site["value"])) for name, site in latent.items())
        self.derived = tuple(
            (name, jnp.shape(site["value"]))
            for name, site in sites.items()
            if site["type"] == "deterministic"
        )
        self.has_data = any(site.get("is_observed") for site in sites.values())
        self.notes = () if self.has_data else ("The model observes no data, so this is its prior.",)
        if large := ", ".join(name for name, _ in self.derived if name not in dict(self.tabulated)):
            self.notes += (f"Too large for the tables: {large}. In Python, target.by_name(draws) has them.",)
        self._free: Layout = tuple((name, _free_shape(site)) for name, site in latent.items())
        self._supports = {name: _support_name(site) for name, site in latent.items()}

    @functools.cached_property
    def sampled_coordinates(self) -> tuple[str, ...]:
        forms = {"real": "{}", "positive": "log({})", "nonnegative": "log({})", "interval": "logit({})"}
        return tuple(
            forms.get(self._supports[name].removeprefix("unit "), "unconstrained({})").format(entry)
            for name, shape in self._free
            for entry in entry_names(((name, shape),))
        )

    @functools.cached_property
    def fixed(self) -> Mapping[int, float]:
        tied = [math.prod(a) > math.prod(b) for (_, a), (_, b) in zip(self.layout, self._free, strict=True)]
        if not any(tied):
            return {}
        entries = self._mapped(self.constrained, np.random.default_rng(0).normal(size=(8, self.dim)))[0]
        may_be_fixed = np.repeat(tied, [math.prod(shape) for _, shape in self.layout])
        places = np.flatnonzero(may_be_fixed & (np.ptp(entries, axis=0) < 1e-12))
        return dict(zip(places.tolist(), entries[0, places].round(12).tolist(), strict=True))

    def support(self, name: str) -> str:
        return self._supports[name]

    def constrained(self, z: Array) -> tuple[Array, Array]:
        entries, log_jacobian = self._traced("constrained", lambda z: self._forward(z)[:2], z)
        return entries, log_jacobian

    def unconstrained(self, entries: Array) -> tuple[Array, Array]:
        z, inside = self._traced("unconstrained", self._backward, entries)
        return z, inside

    def derived_entries(self, entries: Array) -> Array:
        def derive(entries: Array) -> Array:
            sites = self._sites_at(entries)
            return _row([sites[name]["value"] for name, _ in self.derived], entries.dtype)

        return self._traced("derived", derive, entries)[0]

    def potential(self, smooth: Any, params: Mapping[str, Any]) -> Potential:
        if smooth is not None:
            raise InputError("A NumPyro model has its own density. Leave out `smooth`.")
        return self.tempered(1.0)

    def tempered(self, beta: float) -> Potential:
        def value(z: Array) -> Array:
            _, log_jacobian, log_density = self._forward(z)
            return -beta * log_density - log_jacobian

        return _ModelPotential(FunctionPotential.of(value).source, self, beta)

    def _traced(self, name: str, function: Callable[[Array], Any], point: Array) -> list[Array]:
        """The model runs once for each map, so every call sees the same data, at full precision."""
        if name not in self._programs:
            self._programs[name] = checked_trace(function, jax.ShapeDtypeStruct(point.shape, point.dtype))
        return jaxpr_as_fun(self._programs[name])(point)

    def _forward(self, z: Array) -> tuple[Array, Array, Array]:
        """All entries, the log of the Jacobian, and the log density. A support may read earlier sites."""
        from numpyro import handlers
        from numpyro.infer.util import log_density

        free = split(self._free, z)

        def mapped(site: Site) -> Array | None:
            if not _is_latent(site):
                return None
            own = free[site["name"]]
            is_one_trip = own.ndim > len(_free_shape(site))  # Of NumPyro's `scan`.
            return _bijection(site)(own[site["infer"]["_scan_current_index"]] if is_one_trip else own)

        with _RUNNING:
            density, sites = log_density(handlers.substitute(self._model, substitute_fn=mapped), (), {}, {})
        terms = [
            _bijection(sites[name]).log_abs_det_jacobian(own, sites[name]["value"]).sum()
            for name, own in free.items()
        ]
        return _row([sites[name]["value"] for name in free], z.dtype), jnp.asarray(sum(terms)), density

    def _backward(self, entries: Array) -> tuple[Array, Array]:
        sites, points, checks = self._sites_at(entries), [], []
        for name, given in split(self.layout, entries).items():
            support, value = _support(sites[name]), _renormalised(given, self._supports[name])
            is_as_given = jnp.isclose(value, given, rtol=0, atol=1e-3)
            for rounded in (given * (1 - ROUNDING), given * (1 + ROUNDING)) if not support.event_dim else ():
                value = jnp.where(~support(value) & support(rounded), rounded, value)
            points.append(z := _bijection(sites[name]).inv(value))
            # On the edge of an open support, such as a tie in an ordered vector, z is infinite but no NaN.
            events = z.reshape(*given.shape[: given.ndim - support.event_dim], -1)
            inside = support(value) | (jnp.isinf(events).any(-1) & ~jnp.isnan(events).any(-1))
            checks.append(inside.reshape(inside.shape + (1,) * support.event_dim) & is_as_given)
        return _row(points, entries.dtype), _row(checks, bool)

    def _sites_at(self, entries: Array) -> dict[str, Site]:
        from numpyro import handlers

        with _RUNNING:
            return handlers.trace(handlers.substitute(self._model, split(self.layout, entries))).get_trace()


@dataclass(frozen=True)
class _ModelPotential(FunctionPotential):
    variables: NumPyroVariables = field(metadata={"static": True})
    beta: float = field(metadata={"static": True})

    def scaled(self, beta: float) -> Potential:
        return self.variables.tempered(self.beta * beta)


def _row(parts: list[Any], dtype: Any) -> Array:
    return jnp.concatenate([jnp.ravel(jnp.asarray(part, dtype)) for part in parts])


def _is_latent(site: Site) -> bool:
    return site["type"] == "sample" and not site["is_observed"]


def _bijection(site: Site) -> Any:
    from numpyro.distributions import biject_to

    name, support = site["name"], site["fn"].support
    if support.is_discrete:
        raise InputError(
            f"The site '{name}' is discrete, and these samplers move continuous variables only. Sum it out, "
            "as with dist.MixtureSameFamily, or if it is data, pass that as its `obs`."
        )
    try:
        return biject_to(support)
    except NotImplementedError:
        raise InputError(
            f"NumPyro has no map from unconstrained numbers to the support of '{name}' "
            f"({_support_name(site)}). Reparametrise that site."
        ) from None


def _free_shape(site: Site) -> tuple[int, ...]:
    return tuple(_bijection(site).inverse_shape(site["fn"].shape(site["kwargs"].get("sample_shape", ()))))


def _support(site: Site) -> Any:
    """Of one entry, or of the fewest entries that it ties together."""
    support = site["fn"].support
    while hasattr(support, "base_constraint"):
        support = support.base_constraint
    return support


def _support_name(site: Site) -> str:
    """Such as `positive`, `simplex` or `ordered vector`."""
    name = type(_support(site)).__name__.lstrip("_")
    return "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in name).strip()


def _renormalised(value: Array, support: str) -> Array:
    """Once written with a few digits, a simplex no longer sums to 1, nor has a factor rows of length 1."""
    if support == "simplex":
        return value / value.sum(axis=-1, keepdims=True)
    if support == "corr cholesky":
        return value / jnp.linalg.norm(value, axis=-1, keepdims=True)
    return value - value.mean(axis=-1, keepdims=True) if support == "zero sum" else value
