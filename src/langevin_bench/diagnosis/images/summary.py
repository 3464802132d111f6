"""Sampling an image, and the tables of what the chains found."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench import metrics
from langevin_bench.diagnosis.images.chains import ImageChains, collapsed_sd
from langevin_bench.diagnosis.images.directions import NAMES
from langevin_bench.diagnosis.prox_accuracy import prox_accuracy
from langevin_bench.pipeline.cell import Tables
from langevin_bench.sampling.streaming import Sums
from langevin_bench.sampling.timeline import log_spaced
from langevin_bench.targets.deblurring import Deblurring

_STOPS = 24
_TRACE_POINTS = 500
_PIXEL_DIGITS = 7


def sample_image(
    request: ImageChains, directions: np.ndarray, report: Callable[[float], None] = lambda steps: None
) -> tuple[dict[str, Any], Tables]:
    """A row of facts, and the tables `convergence`, `pixels`, `directions` and `traces`.

    Diverged chains are counted and left out. If all diverged, only `convergence` is given.
    """
    target, chains, cost = request.target, request.begin(directions), request.algorithm.cost(request.target)
    curve, accuracies = [], []
    for stop in sorted({*log_spaced(request.steps, _STOPS), request.burn_in}):
        chains.advance(stop - chains.steps, report)
        sums, alive = chains.sums, np.flatnonzero(~chains.diverged)
        if stop == request.burn_in:
            burnt = sums
        if stop and alive.size:
            accuracies.append(prox_accuracy(chains.kernel, chains.positions[alive]))
            psnr = [target.psnr(mean) for mean in _moments(target, sums, alive)[0]]
            spread = {"psnr": np.mean(psnr), "psnr_low": np.min(psnr), "psnr_high": np.max(psnr)}
            curve.append({"iteration": stop, "oracle_calls": stop * cost, **spread})
    kept, scheme, count = sums.since(burnt), request.algorithm.scheme, len(chains.diverged)
    collapsed = collapsed_sd(request.algorithm, request.step_size)
    facts = {
        "smoothing": float(chains.kernel.params.get("smoothing", np.nan)),
        **dict(zip(("rows", "columns"), target.likelihood.shape, strict=True)),
        "chains": count,
        "steps": request.steps,
        "burn_in": request.burn_in,
        "oracle_calls": count * request.steps * cost,
        "metropolis": scheme.adjusted,
        "control": request.algorithm.control,
        "diverged_share": chains.diverged.mean(),
        "stuck_share": np.sum(kept.accepted[alive] == 0) / count,
        "acceptance_rate": kept.accepted.mean() / (request.steps - request.burn_in)
        if scheme.adjusted
        else np.nan,
        **{name: max(each[name] for each in accuracies) for each in accuracies[:1] for name in each},
        "psnr_observation": target.psnr(target.observation),
        "collapsed_sd": collapsed if collapsed > target.likelihood.noise else np.nan,
    }
    tables = {"convergence": pd.DataFrame(curve)} if curve else {}
    if not alive.size:
        return facts | dict.fromkeys(("psnr", "ess_slowest", "ess_fastest", "rhat"), np.nan), tables
    paths = chains.paths(alive)
    found, tables["pixels"] = _pixels(target, *_moments(target, kept, alive))
    along, tables["directions"] = _directions(target, paths[:, request.burn_in :])
    return facts | found | along, tables | {"traces": _traces(paths, alive, cost)}


def _moments(target: Deblurring, sums: Sums, chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means and variances of these chains, each (chain, dim)."""
    shift, square = (part[chains] / sums.weight[chains, None] for part in (sums.first, sums.second))
    return target.likelihood.observation + shift, np.maximum(square - shift**2, 0)


def _pixels(
    target: Deblurring, means: np.ndarray, variances: np.ndarray
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The Monte Carlo error of a pixel's mean comes from the chains' disagreement, averaged over pixels."""
    count, mean, between = len(means), means.mean(axis=0), means.var(axis=0)
    sd = np.sqrt(variances.mean(axis=0) + between)
    row, column = np.indices(target.likelihood.shape).reshape(2, -1)
    clean = {} if target.truth is None else {"clean": target.truth.ravel()}
    images = {**clean, "observation": target.likelihood.observation, "mean": mean, "sd": sd}
    facts = {
        "psnr": target.psnr(mean),
        "pixel_sd": np.sqrt(np.mean(sd**2)),
        "pixel_mean_stderr": np.sqrt(between.mean() / (count - 1)) if count > 1 else np.nan,
    }
    table = pd.DataFrame({"row": row, "column": column, **images})
    return facts, table.round(_PIXEL_DIGITS + max(round(-np.log10(target.likelihood.noise)) - 3, 0))


def _directions(target: Deblurring, paths: np.ndarray) -> tuple[dict[str, Any], pd.DataFrame]:
    """The brightness has a known mean and sd, so its spread about that mean measures the bias exactly."""
    table = pd.DataFrame(
        {
            "direction": NAMES,
            "sd": paths.std(axis=(0, 1)),
            "ess": metrics.ess(paths),
            "rhat": metrics.rhat(paths),
        }
    )
    exact_mean = target.likelihood.observation.sum() / np.sqrt(target.dim)
    squares = ((paths[..., [NAMES.index("brightness")]] - exact_mean) / target.likelihood.noise) ** 2
    ratio = np.sqrt(squares.mean())
    facts = {
        **{f"ess_{row.direction}": row.ess for row in table.itertuples()},
        "rhat": table.rhat.max(),
        "brightness_sd_ratio": ratio,
        "brightness_sd_ratio_stderr": metrics.mean_stderr(squares)[0] / (2 * ratio) if ratio else np.inf,
    }
    return facts, table


def _traces(paths: np.ndarray, chains: np.ndarray, cost: float) -> pd.DataFrame:
    """Up to 4 chains, about their common mean. An even stride would make alternating steps look slow."""
    shown = np.arange(paths.shape[1], 0, -(paths.shape[1] // _TRACE_POINTS | 1))[::-1]
    centred = paths[:4, shown - 1] - paths.mean(axis=(0, 1))
    parts = (
        pd.DataFrame(
            {"chain": chain, "iteration": shown, "oracle_calls": shown * cost}
            | {"slowest": path[:, 0], "fastest": path[:, 1]}
        )
        for chain, path in zip(chains, centred, strict=False)
    )
    return pd.concat(parts, ignore_index=True)
