"""Draws as netCDF, in ArviZ's layout: written, and read.

`save_draws=true` writes `run_draws.nc`, or in a sweep `run_draws_1.nc` and so on, as `run.csv` names them. In
its group `posterior`, `x` has the axes (chain, draw, coordinate), and is NaN once a chain has diverged. For a
model of data `x` is standardised, and `coefficients` is in the table's units. Named variables are on their
own scale, and each is also saved under its name, as are the deterministic sites that the tables show.

Chains carry `seed`, `diverged_at` and `stuck`, and draws carry `iteration` and `weight`. `score` reads these
and gives the run's numbers, unless it takes a larger reference. If the labels were dropped it says so, finds
diverged chains by their NaNs, and takes the draws as one seed's, equally weighted.
"""

import io
import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from langevin_bench.core.environment import FORMAT_VERSION
from langevin_bench.core.errors import InputError
from langevin_bench.io.draws import Draws, table_model
from langevin_bench.targets import Target

LIBRARY = "langevin-bench"
GROUP = "posterior"
_LABELS = ("seed", "diverged_at", "stuck", "iteration", "weight")


def to_netcdf(draws: Draws, target: Target, names: Mapping[str, Any]) -> bytes:
    """`x` holds the draws as sampled, and for a table of data `coefficients` holds them in its units.

    Named variables are on their own scale, in `x` and also each under its name, unless that name is taken.
    """
    import xarray

    axes = ("chain", "draw", "coordinate")
    values = target.to_named_scale(draws.values)
    variables: dict[str, Any] = {"x": (axes, values)}
    for name, array in (
        target.variables.by_name(values, only_tabulated=True).items() if target.variables else ()
    ):
        if name not in ("x", *axes, *_LABELS) and "/" not in name:
            variables[name] = ((*axes[:2], *(f"{name}_dim_{n}" for n in range(array.ndim - 2))), array)
    if (model := table_model(target)) is not None:
        variables["coefficients"] = (axes, model.to_file_scale(draws.values))
    labels = {
        "chain": range(len(draws.seed)),
        "draw": range(len(draws.iteration)),
        "coordinate": list(target.coordinates),
        **{name: ("chain", getattr(draws, name)) for name in ("seed", "diverged_at", "stuck")},
        **{name: ("draw", getattr(draws, name)) for name in ("iteration", "weight")},
    }
    about = {"inference_library": LIBRARY, "format": FORMAT_VERSION, **names}
    content = io.BytesIO()
    xarray.Dataset(variables, labels, about).to_netcdf(content, group=GROUP, engine="h5netcdf")
    return content.getvalue()


def load_posterior(path: Path) -> Any:
    """The group `posterior`, or else the file's top level, as a dataset with the axes chain and draw."""
    import h5py
    import xarray

    groups = []
    try:
        if h5py.is_hdf5(path):  # The classic format has no groups.
            with h5py.File(path) as file:
                groups = [name for name, item in file.items() if isinstance(item, h5py.Group)]
        posterior = xarray.load_dataset(path, group=GROUP if GROUP in groups else None)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"Cannot read {path.name} as netCDF. Save it with ArviZ's or xarray's to_netcdf."
        ) from None
    if "draw" not in posterior.dims:
        raise InputError(
            f"{path.name} has no axis `draw` in a group '{GROUP}' or at its top level. It has the groups "
            f"{groups} and the axes {list(posterior.dims)}."
        )
    return posterior if "chain" in posterior.dims else posterior.expand_dims("chain")


def is_ours(posterior: Any) -> bool:
    """Some of xarray's operations drop the attributes, and others the labels."""
    return "x" in posterior and (
        posterior.attrs.get("inference_library") == LIBRARY or "diverged_at" in posterior
    )


def flat_columns(posterior: Any) -> dict[str, np.ndarray]:
    """A (chain, draw) array for each entry of each variable, named as in `beta[age]`."""
    arrays: dict[str, np.ndarray] = {}
    for name, variable in posterior.data_vars.items():
        if {"chain", "draw"} <= set(variable.dims):
            variable = variable.transpose("chain", "draw", ...)
            entries = itertools.product(
                *(variable[axis].to_numpy().astype(str) for axis in variable.dims[2:])
            )
            values = variable.to_numpy().reshape(*variable.shape[:2], -1)
            for index, entry in enumerate(map(",".join, entries)):
                arrays[f"{name}[{entry}]" if entry else name] = values[..., index]
    return arrays


def saved_draws(posterior: Any, values: np.ndarray) -> tuple[Draws, list[str]]:
    """What `to_netcdf` saved, and the labels that have been dropped since. Those follow from the values."""
    lost = ~np.isfinite(values).all(axis=2)
    draws = Draws.of_chains(np.nan_to_num(values))
    labels = {
        name: np.broadcast_to(posterior[name].to_numpy(), getattr(draws, name).shape)
        for name in _LABELS
        if name in posterior
    }
    dropped = [name for name in _LABELS if name not in labels]
    iteration = labels.get("iteration", draws.iteration)
    labels.setdefault("diverged_at", np.where(lost.any(axis=1), iteration[lost.argmax(axis=1)], -1))
    labels.setdefault("stuck", draws.stuck & ~lost.any(axis=1))
    draws = replace(draws, values=values, **labels)
    if len(set(np.unique(draws.seed, return_counts=True)[1])) > 1:  # Some chains have been dropped since.
        draws = replace(draws, seed=np.zeros_like(draws.seed))
    return replace(draws, weight=draws.weight / draws.weight.sum()), dropped
