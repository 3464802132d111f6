"""`anneal` writes these files.

- `anneal.csv`: a row for each run, with log Z, the log evidence, the bounds from the reverse run, the ESS,
  the Pareto k, the cost and the verdict.
- `anneal_flags.csv`: each flag, with the levels at fault.
- `anneal_levels.csv`: b, the step size, the ESS, the variance of the increments and the acceptance rate at
  each level.
- `anneal_distances.csv`: each metric of the weighted samples against the reference, with its noise floor. It
  uses evenly spaced particles, at most a quarter as many as the reference has draws.
- `anneal_coordinates.csv`: weighted means, sds and 95% intervals. `anneal_coefficients.csv` has the same in
  the units of a table of data.
- `anneal_samples.csv`: with `save_samples=true`, every particle with its log weight.
- `anneal_runs`, a figure: for up to four runs, flagged ones first, the ESS by level, the forward and reverse
  log weights (`anneal_log_weights.csv`) and the first coordinate (`anneal_marginals.csv`).
- `anneal_log_z`, a figure: for a sweep, every estimate with its error.
- `anneal_config.yaml`: the resolved configs, and the sizes that the pilot runs chose.

A comma sweeps the three configs, their dotted keys, `levels`, `moves`, `particles`, `budget`, `resample` and
`weights`. The default algorithm is the first of `mala`, `prox_mala` and `random_walk` that can serve the
target.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.annealing import Annealed
from langevin_bench.core.estimate import Estimate
from langevin_bench.diagnosis.comparison import ReferenceComparison
from langevin_bench.diagnosis.marginals import (
    beside_reference,
    bin_edges,
    describe_points,
    influence,
    without_noise,
)
from langevin_bench.io.draws import table_model
from langevin_bench.metrics.circle import best_turn, unrolled
from langevin_bench.pipeline.cell import Tables, lead_with
from langevin_bench.references import Reference

_BINS = 48
_HEADLINES = {
    "ok": "no fault found",
    "unchecked": "the weights look sound, but with no reference draws a mode could have been missed",
    "flagged": "do not trust it",
}


@dataclass(frozen=True)
class AnnealAssessment:
    comparison: ReferenceComparison
    headline: str
    lines: list[str]
    tables: Tables


def summary_row(result: Annealed) -> dict[str, Any]:
    """One run as a row of a tidy table. What it lacks is NaN."""
    sandwich = result.sandwich
    estimates = {
        "log_z": result.log_z,
        "log_evidence": result.log_evidence,
        "known_log_z": result.known_log_z,
        "sandwich_lower": sandwich and sandwich.lower,
        "sandwich_upper": sandwich and sandwich.upper,
    }
    row: dict[str, Any] = {"levels": result.plan.levels, "moves": result.plan.moves}
    row["particles"] = len(result.samples)
    for name, found in estimates.items():
        estimate = found or Estimate(math.nan, stderr=math.nan)
        row |= {name: estimate.value, f"{name}_stderr": estimate.stderr}
    counts = ("diverged", "outside", "oracle_calls", "pilot_oracle_calls", "reverse_oracle_calls")
    return row | {
        "weight_ess": result.ess,
        "ancestor_ess": result.ancestor_ess,
        "pareto_k": result.pareto_k,
        "resamplings": int(result.resampled.sum()),
        **{name: getattr(result, name) for name in counts},
        "fitted_start": result.fitted_start,
        "verdict": "flagged" if result.flags else "ok" if sandwich else "unchecked",
        "flags": " ".join(flag.kind for flag in result.flags),
    }


def report(
    comparison: ReferenceComparison,
    result: Annealed,
    names: Mapping[str, Any],
    facts: Mapping[str, Any],
    save_samples: bool,
) -> AnnealAssessment:
    """Every table starts with the columns in `names`, and the summary has the `facts` too."""
    target, summary = comparison.target, summary_row(result)
    flags = [(flag.kind, *(flag.levels or (None, None)), flag.message) for flag in result.flags]
    tables = {
        "anneal": pd.DataFrame([{"target_label": target.label, **facts, **summary}]),
        "levels": _levels(result),
        "flags": pd.DataFrame(flags, columns=["flag", "first_level", "last_level", "message"]),
    }
    model = table_model(target)
    points = target.to_reported(result.samples)
    on_file_scale = model.to_file_scale(points) if model else points
    if result.ess:
        worth = min(result.ancestor_ess / result.ess, 1)
        tables |= {
            "distances": comparison.weighted_distances(result.samples, result.weights, worth),
            "coordinates": _coordinates(comparison, points, result.weights, worth, comparison.reported),
            "log_weights": _log_weights(result),
            "marginals": _marginal(comparison, points[:, 0], result.weights),
        }
        if model:
            truth = comparison.on_file_scale
            tables["coefficients"] = _coordinates(comparison, on_file_scale, result.weights, worth, truth)
    if save_samples:
        particles, dim = on_file_scale.shape
        long = {"particle": np.arange(particles).repeat(dim), "log_weight": result.log_weights.repeat(dim)}
        long["coordinate"] = np.tile(target.reported_coordinates, particles)
        long["value"] = on_file_scale.ravel()
        tables["samples"] = pd.DataFrame(long)
    tables = {name: lead_with(table, **names) for name, table in tables.items() if len(table)}
    headline = f"{names['label']}: {_HEADLINES[summary['verdict']]}."
    return AnnealAssessment(comparison, headline, list(_lines(result, tables)), tables)


def _lines(result: Annealed, tables: Tables) -> Iterator[str]:
    yield from (f"Flagged: {flag}" for flag in result.flags)
    plan = result.plan
    yield f"{len(result.samples):,} particles went through {plan.levels:,} levels of {plan.moves} moves."
    yield from result.notes
    if known := result.known_log_z:
        gap = result.log_z.value - known.value
        yield f"The known log Z is {known.value:.7g}, and the estimate is {gap:+.2g} from it."
    if "distances" in tables:
        w1 = tables["distances"].query("metric == 'w1'").iloc[0]
        yield (
            f"The weighted samples' {'sliced ' * bool(w1.lower_bound)}W1 distance is {w1.value:.2g}, "
            f"{'at' if w1.at_floor else 'above'} its noise floor of {w1.floor:.2g}."
        )


def _levels(result: Annealed) -> pd.DataFrame:
    plan = result.plan
    return pd.DataFrame(
        {
            "level": np.arange(1, plan.levels + 1),
            "b": plan.betas[1:],
            "step_size": plan.step_sizes,
            "weight_ess": result.level_ess,
            "ess_fraction": result.level_ess / len(result.samples),
            "increment_variance": result.increment_variance,
            "acceptance_rate": result.acceptance_rate,
            "resampled": result.resampled,
        }
    )


def _coordinates(
    comparison: ReferenceComparison,
    points: np.ndarray,
    weights: np.ndarray,
    worth: float,
    truth: Reference | None,
) -> pd.DataFrame:
    """The error of a mean is the delta method's, widened for the ancestors that resampling shared."""
    target = comparison.target
    if target.is_transformed:  # A particle that ran away has no weight, and may overflow on the named scale.
        points, weights = points[weights > 0], weights[weights > 0]
    table = describe_points(points, weights, target.period)
    table.insert(0, "coordinate", target.reported_coordinates)
    table.insert(
        2, "mean_stderr", np.sqrt(weights**2 @ influence(points, table, target.period, "mean") ** 2 / worth)
    )
    table = table if truth is None else beside_reference(table, truth, target.period)
    return without_noise(table, len(target.coordinates))


def _histograms(
    samples: Mapping[str, tuple[np.ndarray, np.ndarray | None]],
    limits: tuple[float, float] = (-math.inf, math.inf),
) -> pd.DataFrame:
    """The densities of several weighted samples, on bins that hold nearly all of each."""
    edges = bin_edges(list(samples.values()), _BINS, limits)
    table = pd.DataFrame({"left": edges[:-1], "right": edges[1:]})
    for name, (x, w) in samples.items():
        table[name] = np.histogram(x, edges, weights=w)[0] / (len(x) if w is None else 1) / np.diff(edges)
    return table


def _log_weights(result: Annealed) -> pd.DataFrame:
    """After resampling, the final weights are not those of whole paths, and are left out."""
    logs = {} if result.resampled.any() else {"forward": result.log_weights}
    logs |= {"reverse": result.sandwich.reverse_log_weights} if result.sandwich else {}
    finite = {name: (x[np.isfinite(x)], None) for name, x in logs.items() if np.isfinite(x).any()}
    return _histograms(finite) if finite else pd.DataFrame()


def _marginal(comparison: ReferenceComparison, first: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    samples: dict[str, tuple[np.ndarray, np.ndarray | None]] = {"weighted": (first, weights)}
    if comparison.reported is not None and comparison.has_draws:
        samples["reference"] = comparison.reported.draws[:, 0], None
    limits = -math.inf, math.inf
    if (period := comparison.target.period) is not None:
        limits = best_turn(*samples.get("reference", samples["weighted"]), period)
        samples = {name: (unrolled(x, sum(limits) / 2, period), w) for name, (x, w) in samples.items()}
    return lead_with(_histograms(samples, limits), coordinate=comparison.target.coordinates[0])
