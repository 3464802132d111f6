"""All that is reported of one set of draws, for `run` and `score` alike.

The files of `score` start with its own name in place of `run`. A table with no rows is not written.

- `run.csv`: a row for each target, algorithm and step size, with the settings used, the shares of diverged
  and stuck chains, the worst `ess`, `tail_ess` and `rhat`, `w1` and `w2` with their floors, the least
  `p_value` and the `verdict`. `oracle_calls` is summed over the chains, and `pilot_oracle_calls` counts the
  tuning. For a file that lacks a variable, `scored_only` lists those that were scored.
- `run_diagnosis.csv`: the lines printed under the verdict. `run_skipped.csv`: pairs that cannot go together.
- `run_coordinates.csv`: each coordinate's mean, sd, 95% interval, ESS and R-hat, beside the reference's. For
  a model of data these and the distances are standardised, and `run_coefficients.csv` is in the table's
  units.
- `run_tests.csv`: for each tested function, the largest z of location, spread, shape and each tail.
- `run_distances.csv`: each distance, averaged over the seeds, with its noise floor. `run_seeds.csv` has each
  seed.
- `run_failed_chains.csv`: each failed chain, with the iteration at which it diverged.
- `run_checkpoints.csv`: all chains as one ensemble, at each checkpoint.
- `run_config.yaml`: the settings, resolved configs, package versions and backend.
- Figures, as PNG and PDF: `run_marginals`, `run_traces` and `run_autocorrelation`, which show the coordinates
  with the least ESS in at most 24 panels, `run_checkpoints` and `run_intervals`.

A diverged chain is left out whole, and the share of such chains stands beside every number.

Draws have weights under a step schedule, or from a column of their file. Summaries, histograms, distances and
tests use them. Each ESS is that of the chains times (sum w)^2 / (n sum w^2). R-hat, traces and
autocorrelations ignore the weights.

On a periodic target nothing depends on where the circle is cut. The mean is the direction of the mean unit
vector, and the sd is sqrt(-2 log R) for its length R; where R is near 0 the mean's standard error is large.
An interval is an arc around the mean. ESS, R-hat and autocorrelation are the worse of the sine's and the
cosine's. Figures cut the circle where there is least mass.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench import metrics
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.comparison import ReferenceComparison
from langevin_bench.diagnosis.marginals import bin_edges, describe_coordinates, without_noise
from langevin_bench.diagnosis.verdict import Diagnosis, Offer, diagnose
from langevin_bench.io.draws import Draws, table_model
from langevin_bench.metrics.circle import best_turn, embedded, unrolled
from langevin_bench.pipeline.cell import Tables, lead_with
from langevin_bench.references import Reference
from langevin_bench.targets import Target
from langevin_bench.targets.marginal import MarginalTarget

_BINS = 40
_TRACED_CHAINS, _TRACED_DRAWS = 4, 250
_CORRELATED_CHAINS, _LAGS = 64, 40


@dataclass
class Assessment:
    """One set of draws with its tables, each of which starts with the columns in `names`."""

    comparison: ReferenceComparison
    draws: Draws
    names: dict[str, Any]
    summary: dict[str, Any]
    diagnosis: Diagnosis
    tables: Tables = field(default_factory=dict)

    def add(self, name: str, table: pd.DataFrame) -> None:
        if len(table):
            self.tables[name] = lead_with(table, **self.names)


def plotted_coordinates(cases: int) -> int:
    """For each of so many cases, so that a figure has about six panels."""
    return max(6 // cases, 1)


def assess(
    comparison: ReferenceComparison,
    draws: Draws,
    names: Mapping[str, Any],
    label: str,
    facts: Mapping[str, Any],
    notes: Sequence[str],
    plotted: int,
    offer: Offer | None = None,
) -> Assessment:
    """`facts` are what the sampler knows of the draws, and the `plotted` slowest coordinates get curves.

    For a table of data, the curves are in its units. `draws` are on the sampling scale, and the tables are on
    the named one. Deterministic sites have rows there, but no part in the verdict.
    """
    target, truth = comparison.target, comparison.reported
    shown, shown_truth = replace(draws, values=target.to_reported(draws.values)), truth
    with progress_bar(f"Diagnosing {label}", 3, shown=True) as advance:
        marginals = _marginals(target, shown, truth)
        coordinates = marginals.head(len(target.coordinates))
        advance(1)
        fit = comparison.test(draws.survivors, _weights(draws))
        advance(1)
        tables = {
            "coordinates": coordinates,
            **comparison.distances(draws),
            "failed_chains": _failures(draws),
        }
    if (model := table_model(target)) is not None:
        shown, shown_truth = (
            replace(draws, values=model.to_file_scale(draws.values)),
            comparison.on_file_scale,
        )
        tables["coefficients"] = _marginals(target, shown, shown_truth)
    summary = {
        "chains": len(draws.values),
        "draws": draws.values.shape[1],
        "diverged_share": draws.diverged.mean(),
        "stuck_share": draws.stuck.mean(),
        **facts,
        "ess": coordinates.ess.min(),
        "tail_ess": coordinates.tail_ess.min(),
        "rhat": coordinates.rhat.max(),
        "reference": "none" if truth is None else truth.method,
    }
    if target.variables is not None:
        summary["scale"] = "named"
    if isinstance(target, MarginalTarget):
        summary["scored_only"] = " ".join(name for name, _ in target.variables.layout)
    if "distances" in tables:
        for row in tables["distances"].query("metric in ['w1', 'w2']").itertuples():
            summary |= {row.metric: row.mean, f"{row.metric}_floor": row.floor}
    if fit is not None:
        tables["tests"], summary["p_value"] = fit.table, fit.p_value
    diagnosis = diagnose(summary, tables, fit, notes, offer)
    tables["coordinates"] = marginals
    summary["verdict"] = diagnosis.verdict
    names = {"target": target.name, **names, "target_label": target.label, "label": label}
    case = Assessment(comparison, draws, names, summary, diagnosis)
    tables |= {"run": pd.DataFrame([summary]), "diagnosis": pd.DataFrame({"finding": diagnosis.lines})}
    slowest = sorted(np.argsort(coordinates.ess.to_numpy(), kind="stable")[:plotted])
    curves = [_curves(shown, index, shown_truth, target.period) for index in slowest]
    for name in curves[0]:
        parts = [
            lead_with(c[name], coordinate=target.coordinates[i]) for c, i in zip(curves, slowest, strict=True)
        ]
        tables[name] = pd.concat(parts, ignore_index=True)
    for name, table in tables.items():
        case.add(name, table)
    return case


def _weights(draws: Draws) -> np.ndarray:
    """Of the survivors, (chain, draw). With those of the diverged chains they would sum to 1."""
    weights = np.broadcast_to(draws.weight, draws.values.shape[:2])
    return weights[~draws.diverged] / weights.sum()


def _marginals(target: Target, draws: Draws, truth: Reference | None) -> pd.DataFrame:
    table = describe_coordinates(draws.survivors, _weights(draws), target.period, truth)
    table.insert(0, "coordinate", target.reported_coordinates)
    table.insert(table.columns.tolist().index("tail_ess") + 1, "diverged_share", draws.diverged.mean())
    return without_noise(table, len(target.coordinates))


def _failures(draws: Draws) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "seed": draws.seed,
            "chain": np.arange(len(draws.seed)) % (len(draws.seed) // len(draws.seeds)),
            "status": np.where(draws.diverged, "diverged", "stuck"),
            "diverged_at": pd.Series(draws.diverged_at, dtype="Int64").where(draws.diverged),
        }
    )
    return table[draws.diverged | draws.stuck]


def _curves(draws: Draws, index: int, truth: Reference | None, period: float | None) -> Tables:
    """Of one coordinate. A circle is cut where the reference has least mass, or failing that the draws."""
    values, theirs = (
        draws.values[..., index],
        truth.draws[:, index] if truth and truth.has_draws else np.empty(0),
    )
    weights, limits = _weights(draws), (-np.inf, np.inf)
    if period is not None and (theirs.size or weights.size):
        angles = theirs if theirs.size else values[~draws.diverged].ravel()
        limits = best_turn(angles, None if theirs.size else weights.ravel(), period)
        values, theirs = (unrolled(x, sum(limits) / 2, period) for x in (values, theirs))
    own = values[~draws.diverged]
    return {
        "marginals": _histogram(own, weights, theirs, limits),
        "traces": _traces(draws, values),
        "autocorrelation": _correlation(own[:_CORRELATED_CHAINS], draws.iteration, period),
    }


def _histogram(
    own: np.ndarray, weights: np.ndarray, theirs: np.ndarray, limits: tuple[float, float]
) -> pd.DataFrame:
    """The mass of diverged chains is missing from it, as it is from the draws."""
    samples = [(x, w) for x, w in ((own, weights), (theirs, None)) if x.size]
    if not samples:
        return pd.DataFrame()
    edges = bin_edges(samples, _BINS, limits)
    mass = np.histogram(own, edges, weights=weights)[0]
    table = pd.DataFrame({"left": edges[:-1], "right": edges[1:], "density": mass / np.diff(edges)})
    if theirs.size:
        table["reference_density"] = np.histogram(theirs, edges)[0] / len(theirs) / np.diff(edges)
    return table


def _traces(draws: Draws, values: np.ndarray) -> pd.DataFrame:
    """Of a few chains, among them a failed one if there is any."""
    failed = np.flatnonzero(draws.diverged | draws.stuck)[:1].tolist()
    chains = list(dict.fromkeys([*failed, *range(len(draws.values))]))[:_TRACED_CHAINS]
    shown = slice(None, None, -(-len(draws.iteration) // _TRACED_DRAWS))
    return pd.concat(
        pd.DataFrame({"chain": c, "iteration": draws.iteration[shown], "x": values[c, shown]}) for c in chains
    )


def _correlation(chains: np.ndarray, iteration: np.ndarray, period: float | None) -> pd.DataFrame:
    """The mean over chains, out to where it has died away or to half the run. Lags count iterations.

    An angle has that of its sine or its cosine, whichever is slower.
    """
    if not len(chains):
        return pd.DataFrame()
    parts = embedded(chains[..., None], period)
    slower = 0 if period is None else metrics.ess(parts).argmin()
    mean = metrics.autocorrelation(parts[..., slower, None]).mean(axis=0)[:, 0]
    last = min(max(3 * int(np.argmax(np.append(mean, 0) < 0.05)), 12), len(mean) // 2)
    lags = np.unique(np.linspace(0, last, _LAGS + 1).astype(int))
    return pd.DataFrame({"lag": iteration[lags] - iteration[0], "autocorrelation": mean[lags]})
