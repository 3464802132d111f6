"""The share of chains that diverge or stick, over step size and start."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

from langevin_bench.config.study import Count, Grid, Planner
from langevin_bench.kernels import Algorithm
from langevin_bench.pipeline.cell import Cell, Tables
from langevin_bench.pipeline.resumable import sample
from langevin_bench.pipeline.study import Study
from langevin_bench.sampling.starts import along_first_axis
from langevin_bench.targets import Target


class StabilityStudy(Study):
    step_sizes: Grid
    """The step sizes of the map."""
    starts: list[FiniteFloat] = Field(min_length=1)
    """The starts of the map. Each is the first coordinate, and the others are 0."""
    chains: Count
    """The number of chains for each start and seed."""
    steps: Count
    """The length of each chain."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        budget = planner.budget
        for target, algorithm in planner.pairs(self):
            yield Cell.of(
                measure,
                target=target,
                algorithm=algorithm,
                step_sizes=budget.thin_grid(self.step_sizes),
                starts=budget.thin_grid(self.starts),
                seeds=budget.seed_list,
                chains=budget.scale_chains(self.chains),
                steps=budget.scale_length(self.steps),
            )

    def summary(self, tables: Tables) -> pd.DataFrame:
        pairs = tables["stability"].groupby(["target", "algorithm"], sort=False, as_index=False)
        return pairs[["diverged_share", "stuck_share"]].mean()


def measure(
    target: Target,
    algorithm: Algorithm,
    step_sizes: list[float],
    starts: list[float],
    seeds: list[int],
    chains: int,
    steps: int,
) -> Tables:
    points = along_first_axis(starts, chains, target.dim)
    run = sample(
        target,
        algorithm,
        step_sizes=step_sizes,
        seeds=seeds,
        chains=len(points),
        steps=steps,
        start=points,
        noise="float64",  # Escapes come from the far tail of the noise.
    )
    per_chain = {
        "step_size": run.step_sizes[:, None, None],
        "start": points[:, 0],
        "diverged": run.diverged,
        "stuck": run.stuck,
        "diverged_at": np.where(run.diverged, run.diverged_at, np.nan),
        "distance": np.linalg.norm(run.final, axis=-1),
        "acceptance": run.acceptance_rate,
        "drift": run.largest_drift,
    }
    table = pd.DataFrame({name: np.broadcast_to(v, run.stuck.shape).ravel() for name, v in per_chain.items()})
    summary = table.groupby(["step_size", "start"], as_index=False).agg(
        chains=("stuck", "size"),
        diverged_share=("diverged", "mean"),
        stuck_share=("stuck", "mean"),
        median_diverged_at=("diverged_at", "median"),
        median_final_norm=("distance", "median"),
        acceptance_rate=("acceptance", "mean"),
        largest_drift=("drift", "max"),
    )
    return {"stability": summary.assign(steps=steps)}
