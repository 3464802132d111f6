"""Sparse posteriors: support recovery, the support size of a chain, and error against work."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from langevin_bench import proximal
from langevin_bench.config.compose import Schema
from langevin_bench.config.study import Choice, Count, Grid, Planner
from langevin_bench.core.errors import UnsupportedError
from langevin_bench.diagnosis.marginals import describe_draws
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Cell, Tables, lead_with
from langevin_bench.pipeline.resumable import sample
from langevin_bench.pipeline.shared_references import shared_reference
from langevin_bench.pipeline.study import Study
from langevin_bench.quantities.support import support_along
from langevin_bench.references.chains import ESS_SHARE
from langevin_bench.targets import Target

_RECOVERY_DRAWS, _ERROR_DRAWS = 2048, 4096
_DRAWS_PER_CHAIN = 128
_MIXED_RHAT = 1.1
_FEWEST_CALLS = 16


class Recovery(Schema):
    """Each algorithm runs `chains` chains a seed from 0, at h = 1 / L_f, for each weight of the penalty."""

    target: Choice
    """A simulated regression, whose true coefficients are known."""
    weights: Grid
    """The weights of its penalty."""
    algorithms: list[Choice] = Field(default_factory=list)
    """The proximal algorithms whose support size is followed."""
    chains: Count
    """The number of chains for each seed."""
    steps: Count
    """The length of each chain."""


class SparseStudy(Study):
    """Compares samplers on sparse posteriors, by their error at the best of several step sizes."""

    recovery: Recovery | None = None
    """How well the posterior finds the true coefficients, and how sparse the chains are. Chains start at 0,
    with h = 1 / L_f.
    """
    relative_steps: Grid
    """The step sizes, as multiples of the posterior's least variance. For SK-ROCK they are also multiplied by
    the square of its stages.
    """
    chains: Count
    """The number of chains for each seed."""
    gradient_calls: Count
    """The cost of each chain."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        budget = planner.budget
        for target, algorithm in planner.pairs(self):
            yield Cell.of(
                error_against_work,
                target=target,
                algorithm=algorithm,
                relative_steps=budget.thin_grid(self.relative_steps),
                seeds=budget.seed_list,
                chains=budget.scale_chains(self.chains),
                calls=budget.scale_length(self.gradient_calls),
            )
        if (part := self.recovery) is None:
            return
        base: dict[str, Any] = {"name": part.target} if isinstance(part.target, str) else part.target
        sizes = {"chains": budget.scale_chains(part.chains), "steps": budget.scale_length(part.steps)}
        for weight in budget.thin_grid(part.weights):
            target = planner.config(
                "target", base | {"penalty": base.get("penalty", {}) | {"weight": weight}}
            )
            yield Cell.of(recover, target=target).tagged(weight=weight)
            for algorithm in planner.configs("algorithm", part.algorithms):
                cell = Cell.of(follow, target=target, algorithm=algorithm, seeds=budget.seed_list, **sizes)
                yield cell.tagged(weight=weight)

    def analyze(self, measured: Tables) -> Tables:
        if "sparse" not in measured:
            return measured
        table = measured["sparse"]
        sound = table.dropna(subset="error")
        best = sound.groupby(["target", "algorithm", "gradient_calls"]).error.idxmin()
        return measured | {"sparse": table.assign(best=table.index.isin(best))}

    def summary(self, tables: Tables) -> pd.DataFrame:
        if "sparse" not in tables:
            return tables["recovery" if "recovery" in tables else "chains"].drop(
                columns=["target_label", "dim"]
            )
        best = tables["sparse"].query("best").groupby(["target", "algorithm"], sort=False).tail(1)
        return best[["target", "algorithm", "gradient_calls", "step_size", "error", "stderr", "floor"]]


def recover(target: Target) -> Tables:
    """From the reference. `intervals` has the true support, and the zeros whose means are largest."""
    if target.model is None or target.model.truth is None:
        raise UnsupportedError(f"{target.name} is not simulated, so its true support is not known.")
    truth, reference = target.model.truth, shared_reference(target, _RECOVERY_DRAWS)
    lower, upper = np.quantile(reference.draws, (0.025, 0.975), axis=0)
    table = pd.DataFrame(
        {
            "coordinate": target.model.coordinates,
            "truth": truth,
            "mean": reference.mean,
            "lower": lower,
            "upper": upper,
        }
    )
    real, selected = truth != 0, (lower > 0) | (upper < 0)
    ranked = np.argsort(-np.abs(reference.mean))
    counts = {
        "reference": reference.method,
        "true_size": real.sum(),
        "among_largest": real[ranked[: real.sum()]].sum(),
        "selected": (selected & real).sum(),
        "falsely_selected": (selected & ~real).sum(),
        "covered": ((lower <= truth) & (truth <= upper))[real].sum(),
        "mean_width": np.mean(upper - lower),
    }
    shown = [*np.flatnonzero(real), *ranked[~real[ranked]][:5]]
    return {"recovery": pd.DataFrame([counts]), "intervals": table.iloc[shown].reset_index(drop=True)}


def follow(target: Target, algorithm: Algorithm, seeds: list[int], chains: int, steps: int) -> Tables:
    """The support size along the chains, and the mixing and the spread of their second halves."""
    h = 1 / proximal.required_constants(target, "L_f")[0]
    run = sample(
        target,
        algorithm,
        step_sizes=[h],
        seeds=seeds,
        chains=chains,
        steps=steps,
        start=0,
        burn_in=steps // 2,
        thin=max(steps // (2 * _DRAWS_PER_CHAIN), 1),
        checkpoints=24,
        support=True,
        moments=False,
    )
    along = support_along(run, 0)
    found = describe_draws(run.draws[0][~run.diverged[0]], run.draw_weights[0])
    truth = shared_reference(target, _RECOVERY_DRAWS)
    facts = {
        "step_size": h,
        "steps": steps,
        "saved_share": 1 - along.share.iloc[-1],
        "saved_share_stderr": along.share_stderr.iloc[-1],
        "largest_rhat": found.rhat.max(),
        "mixed": found.rhat.max() < _MIXED_RHAT,
        "median_sd_ratio": np.median(found.sd / truth.sd) if truth.certified else np.nan,
        "diverged_share": run.diverged.mean(),
    }
    return {"support": lead_with(along, step_size=h), "chains": pd.DataFrame([facts])}


def error_against_work(
    target: Target,
    algorithm: Algorithm,
    relative_steps: list[float],
    seeds: list[int],
    chains: int,
    calls: int,
) -> Tables:
    """The error of a seed's chains from 0, pooled over the second half of each number of gradient calls.

    It is the root mean square over coordinates of the errors in the mean and the sd together, in units of
    the reference's sd: the W2 between normal fits to each marginal. `floor` is the reference's own error.
    """
    per_step = algorithm.cost(target)  # This refuses a pair that does not combine, before any reference.
    truth, reach = shared_reference(target, _ERROR_DRAWS), algorithm.scheme.integrator.step_ratio
    least_variance = np.linalg.eigvalsh(np.atleast_2d(np.cov(truth.draws.T)))[0]
    step_sizes = float(f"{least_variance:.2g}") * reach * np.array(relative_steps)
    lengths = [calls >> halvings for halvings in range(max(calls // _FEWEST_CALLS, 1).bit_length())][::-1]
    ends = sorted({max(int(length / per_step), 1) for length in lengths})
    windows = [
        np.unique(np.linspace(end // 2 + 1, end, _DRAWS_PER_CHAIN).round().astype(int)) for end in ends
    ]
    run = sample(
        target,
        algorithm,
        step_sizes=step_sizes,
        seeds=seeds,
        chains=chains,
        steps=ends[-1],
        start=0,
        checkpoints=np.unique(np.concatenate(windows)).tolist(),
    )
    sd, rows = truth.sd, list[dict[str, Any]]()
    floor = np.sqrt(1.5 / (len(truth.draws) * ESS_SHARE)) if truth.log_z is None else 0.0
    for end, window in zip(ends, windows, strict=True):
        draws = run.snapshots[:, :, :, np.searchsorted(run.checkpoints, window)]
        with np.errstate(all="ignore"):
            squares = (draws.mean(axis=(2, 3)) - truth.mean) ** 2 + (draws.std(axis=(2, 3)) - sd) ** 2
            errors = np.sqrt(np.mean(squares / sd**2, axis=-1))
        for h, by_seed, lost in zip(step_sizes, errors, run.diverged.mean(axis=(1, 2)), strict=True):
            # A step that loses a chain later is no candidate earlier, either.
            by_seed = by_seed * np.nan if lost else by_seed
            error, stderr = by_seed.mean(), by_seed.std(ddof=1) / np.sqrt(len(seeds))
            point = {"gradient_calls": end * per_step, "step_size": h, "error": error, "stderr": stderr}
            rows.append(point | {"floor": floor, "diverged_share": lost})
    return {"sparse": pd.DataFrame(rows)}
