"""Each coordinate's mean, spread and interval, with its diagnostics, beside the reference's.

With a `period`, means and sds are circular, and an interval is an arc around the mean.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from langevin_bench import metrics
from langevin_bench.core.numerics import wrap
from langevin_bench.metrics.circle import circular_moments, embedded, unrolled
from langevin_bench.references import Reference
from langevin_bench.references.named import on_named_scale
from langevin_bench.references.supplied_moments import MomentReference
from langevin_bench.sampling import Run
from langevin_bench.targets import Target

_INTERVAL = (0.025, 0.975)
_BINNED = (0.001, 0.999)
_ROUNDING = 1e-13
_NEED_SPREAD = "ess|rhat|mean_error|sd_ratio"


def describe_points(points: np.ndarray, masses: np.ndarray | None, period: float | None) -> pd.DataFrame:
    """The mean, sd and 95% interval of each coordinate of (n, dim)."""
    if period is None:
        mean = np.average(points, axis=0, weights=masses)
        sd = np.sqrt(np.average((points - mean) ** 2, axis=0, weights=masses))
    else:
        mean, sd = circular_moments(points, masses, period)
    uneven = masses if masses is not None and np.ptp(masses) else None
    around = unrolled(points, mean, period)
    lower, upper = np.quantile(around, _INTERVAL, axis=0, weights=uneven, method="inverted_cdf")
    return pd.DataFrame({"mean": mean, "sd": sd, "lower": lower, "upper": upper})


def bin_edges(
    samples: Sequence[tuple[np.ndarray, np.ndarray | None]], bins: int, limits: tuple[float, float]
) -> np.ndarray:
    """Bins that hold nearly all of each weighted sample. None passes the outermost draw, or so a bound."""
    ends = [np.quantile(x, _BINNED, weights=w, method="inverted_cdf") for x, w in samples]
    low, high = np.min(ends), np.max(ends)
    if high - low <= _ROUNDING * abs(low):
        margin = max(0.5, 0.01 * abs(low))
    else:
        margin = 0.02 * (high - low)
        least, most = min(np.nanmin(x) for x, _ in samples), max(np.nanmax(x) for x, _ in samples)
        limits = max(limits[0], least), min(limits[1], most)
    return np.linspace(max(low - margin, limits[0]), min(high + margin, limits[1]), bins + 1)


def without_noise(table: pd.DataFrame, first: int) -> pd.DataFrame:
    """From row `first` on, an entry that varies by rounding alone has an sd of 0 and no diagnostics."""
    is_constant = (table.index >= first) & (table.sd <= _ROUNDING * table["mean"].abs())
    table.loc[is_constant, ["sd", "mean_stderr"]] = 0.0
    table.loc[is_constant, table.filter(regex=_NEED_SPREAD).columns] = np.nan
    return table


@np.errstate(all="ignore")
def influence(points: np.ndarray, table: pd.DataFrame, period: float | None, of: str) -> np.ndarray:
    """Terms of mean 0, shaped as `points`, whose average has the error of the table's "mean" or "sd"."""
    offsets, sd = points - table["mean"].to_numpy(), table.sd.to_numpy()
    if period is None:
        return offsets if of == "mean" else (offsets**2 - sd**2) / (2 * sd)
    radius = period / math.tau
    shortfall = -np.expm1(-((sd / radius) ** 2) / 2)
    if of == "mean":
        return radius * np.sin(offsets / radius) / (1 - shortfall)
    return radius**2 * (2 * np.sin(offsets / radius / 2) ** 2 - shortfall) / ((1 - shortfall) * sd)


def describe_draws(draws: np.ndarray, weights: np.ndarray, period: float | None = None) -> pd.DataFrame:
    """A row for each coordinate of (chain, draw, dim), with `weights` that broadcast to (chain, draw).

    Uneven weights lower each ESS by the ratio of their own ESS to their number. With no chain, all is NaN.
    """
    names = ["mean", "mean_stderr", "sd", "lower", "upper", "ess", "rhat"]
    if len(draws) == 0:
        return pd.DataFrame(np.nan, range(draws.shape[-1]), names)
    weights = _relative(weights, draws)
    table = describe_points(draws.reshape(-1, draws.shape[-1]), weights.ravel(), period)
    return table.assign(
        mean_stderr=_stderr(influence(draws, table, period, "mean"), weights),
        ess=_by_angle(metrics.ess, np.min, draws, period) / np.mean(weights**2),
        rhat=_by_angle(metrics.rhat, np.max, draws, period),
    )[names]


def describe_coordinates(
    draws: np.ndarray, weights: np.ndarray, period: float | None, truth: Reference | None
) -> pd.DataFrame:
    """`describe_draws` with the tail ESS, and with all of the errors against the reference."""
    table = describe_draws(draws, weights, period).assign(tail_ess=np.nan)
    if len(draws):
        weights = _relative(weights, draws)
        table["tail_ess"] = _by_angle(metrics.tail_ess, np.min, draws, period) / np.mean(weights**2)
    if truth is None:
        return table
    table = beside_reference(table, truth, period).assign(sd_ratio_stderr=np.nan)
    if len(draws) and isinstance(truth, MomentReference):
        own = _stderr(influence(draws, table, period, "sd"), weights)
        table["sd_ratio_stderr"] = np.hypot(own, truth.sd_stderr) / table.reference_sd
    elif len(draws):
        with np.errstate(all="ignore"):
            terms = influence(draws, table, period, "sd")
            known = pd.DataFrame({"mean": table.reference_mean, "sd": table.reference_sd})
            spread = influence(truth.draws, known, period, "sd").std(axis=0)
            # Draws that happen to miss a heavy tail understate their error, so the reference's spread counts.
            own = _stderr(terms, weights) * np.fmax(spread / terms.std(axis=(0, 1)), 1)
            theirs = (
                spread * table.reference_mean_stderr / influence(truth.draws, known, period, "mean").std(0)
            )
            table["sd_ratio_stderr"] = np.hypot(own, theirs) / table.reference_sd
    return table


def compare_marginals(target: Target, run: Run, row: int, truth: Reference | None) -> pd.DataFrame:
    """For the surviving chains of one step size, over all seeds. Intervals hold 95% of the mass."""
    draws = target.to_named_scale(run.draws[row][~run.diverged[row]])
    table = describe_draws(draws, run.draw_weights[row], target.period)
    table.insert(0, "coordinate", target.coordinates)
    table.insert(0, "step_size", run.step_sizes[row])
    table["diverged_share"] = run.diverged[row].mean()
    return table if truth is None else beside_reference(table, on_named_scale(truth, target), target.period)


def beside_reference(table: pd.DataFrame, truth: Reference, period: float | None = None) -> pd.DataFrame:
    """A table from `describe_draws`, with the reference's columns and the errors against them."""
    mean, stderr, sd = truth.mean, truth.mean_stderr, truth.sd
    lower = upper = np.nan
    if truth.has_draws:
        lower, upper = np.quantile(unrolled(truth.draws, mean, period), _INTERVAL, axis=0)
    return table.assign(
        reference=truth.method,
        reference_mean=mean,
        reference_mean_stderr=stderr,
        reference_sd=sd,
        reference_lower=lower,
        reference_upper=upper,
        mean_error_in_sd=lambda t: wrap(t["mean"].to_numpy() - mean, period) / t.reference_sd,
        mean_error_stderr=lambda t: np.hypot(t.mean_stderr, t.reference_mean_stderr) / t.reference_sd,
        sd_ratio=lambda t: t.sd / t.reference_sd,
    )


def _relative(weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """(chain, draw), with mean 1."""
    scaled = np.broadcast_to(weights, draws.shape[:2]) / weights.max()
    return scaled / scaled.mean()


def _stderr(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the weighted mean of terms (chain, draw, dim). It is infinite where they are not finite."""
    return metrics.mean_stderr(np.where(np.isfinite(terms).all(axis=(0, 1)), terms * weights[..., None], 0))


def _by_angle(
    diagnostic: Callable[[np.ndarray], np.ndarray], worse: Callable, draws: np.ndarray, period: float | None
) -> np.ndarray:
    """A diagnostic of each coordinate. An angle gets the worse of its sine's and its cosine's."""
    return worse(diagnostic(embedded(draws, period)).reshape(-1, draws.shape[-1]), axis=0)
