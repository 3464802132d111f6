"""log Z by annealing with every setting left to its pilots, against a value found without annealing."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from langevin_bench.annealing import Schedule, anneal_batch
from langevin_bench.annealing.weights import log_mean, normalised, pareto_k, relative_error
from langevin_bench.config.study import Choice, Planner
from langevin_bench.core.estimate import Estimate
from langevin_bench.diagnosis.anneal_report import summary_row
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.study import Study
from langevin_bench.references import Reference, reference
from langevin_bench.targets import Target
from langevin_bench.targets.structure import structure

_PROPOSALS, _DEGREES = 2**17, 8
_FINITE_VARIANCE = 0.5


class EvidenceStudy(Study):
    annealing: Choice = "adaptive"
    """The schedule. Everything else is left to the pilot runs."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        budget, sizes = planner.budget, {}
        if budget.chains < 1 or budget.length < 1:
            sizes = {"particles": budget.scale_chains(4096), "levels": budget.scale_length(256), "moves": 4}
        schedule = planner.config("annealing", self.annealing)
        for target, algorithm in budget.thin_grid(list(planner.pairs(self))):
            yield Cell.of(against_truth, target=target, algorithm=algorithm, annealing=schedule, sizes=sizes)

    def summary(self, tables: Tables) -> pd.DataFrame:
        columns = ["target", "algorithm", "log_z", "log_z_stderr", "truth", "standard_errors", "flags"]
        return tables["evidence"][columns]


def against_truth(target: Target, algorithm: Algorithm, annealing: Schedule, sizes: dict[str, Any]) -> Tables:
    """`blind_flags` are those that did not need the true log Z. Some need reference draws."""
    truth = reference(target)
    check: bool | Reference = truth if truth.certified and truth.has_draws and not truth.exact else True
    ((result,),) = anneal_batch(target, algorithm, annealing, reference=check, progress=False, **sizes)
    known, method = result.known_log_z, truth.method if truth.log_z else "closed form"
    if known is None and truth.certified and truth.has_draws:
        known, method = log_z_by_importance(target, truth.draws), "importance sampling from a Student law"
    row = {name: value for name, value in summary_row(result).items() if not name.startswith("known")}
    row["blind_flags"] = " ".join(flag.kind for flag in result.flags if flag.kind != "reference")
    row["truth_method"] = method if known else "none"
    known = known or Estimate(math.nan, stderr=math.nan)
    error, noise = result.log_z.value - known.value, math.hypot(result.log_z.stderr, known.stderr)
    row |= {"truth": known.value, "truth_stderr": known.stderr, "error": error, "error_stderr": noise}
    return {"evidence": pd.DataFrame([row | {"standard_errors": error / noise if noise else math.nan}])}


def log_z_by_importance(target: Target, draws: np.ndarray) -> Estimate | None:
    """From Student's law fitted to reference draws. None if the weights may have no variance."""
    from scipy.stats import multivariate_t

    if target.period is not None or len(draws) < 10 * target.dim:
        return None
    proposal = multivariate_t(draws.mean(axis=0), np.cov(draws.T), df=_DEGREES, seed=0)
    points = proposal.rvs(_PROPOSALS).reshape(_PROPOSALS, target.dim)
    log_weights = -structure(target).values(points) - proposal.logpdf(points)
    shares = normalised(log_weights)
    if not pareto_k(shares) < _FINITE_VARIANCE:
        return None
    return Estimate(log_mean(log_weights), stderr=relative_error(shares))
