"""Starts and runs on the named scale of a target's variables. The chains move on the sampling scale."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from langevin_bench.core.arguments import real_numbers
from langevin_bench.core.errors import InputError
from langevin_bench.kernels import Algorithm
from langevin_bench.sampling import chains
from langevin_bench.sampling.run import Run
from langevin_bench.targets import Target
from langevin_bench.targets.target import require_target


def sampled_start(start: Any, target: Target) -> Any:
    """Points are given on the named scale. A Gaussian has no bounds, so it is on the sampling scale."""
    if not target.is_transformed or start is None or isinstance(start, Mapping):
        return start
    points, count = real_numbers("start", start), len(target.coordinates)
    if points.ndim == 0 or (count == 1 and points.shape[-1] != 1):
        points = np.repeat(points[..., None], count, axis=-1)
    if points.shape[-1] != count:
        names = ", ".join(target.coordinates)
        raise InputError(f"The start has shape {points.shape}, but a point has {count} values: {names:.200}.")
    return target.to_sampling_scale(points, "The start")


def _on_named_scale(run: Run, target: Target) -> Run:
    """Running moments cannot be mapped, so those of the kept draws take their place."""
    recorded = {
        name: target.to_named_scale(run.recorded[name]) for name in {"draws", "snapshots"} & {*run.recorded}
    }
    if "mean" in run.recorded and "draws" in recorded:
        draws, weights = recorded["draws"], run.draw_weights[:, None, None, :, None]
        recorded["mean"] = np.sum(weights * draws, axis=3)
        recorded["variance"] = np.sum(weights * (draws - recorded["mean"][..., None, :]) ** 2, axis=3)
    return replace(run, final=target.to_named_scale(run.final), recorded=recorded)


@functools.wraps(chains.sample)
def sample(target: Target, algorithm: Algorithm, **settings: Any) -> Run:
    require_target(target)
    if not target.is_transformed:
        return chains.sample(target, algorithm, **settings)
    if settings.get("moments") and settings.get("thin") is None:
        raise InputError("The moments of bounded variables come from their draws. Keep some, with `thin`.")
    settings["start"] = sampled_start(settings.get("start"), target)
    return _on_named_scale(chains.sample(target, algorithm, **settings), target)
