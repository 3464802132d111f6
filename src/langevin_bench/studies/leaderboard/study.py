"""The leaderboard ranks samplers by the oracle calls that they need for a low error, and writes these files.

- `leaderboard.csv`, `.md`, `.tex` and `.pdf`: the ranking. `pdflatex` compiles the `.tex` alone, and a paper
  that loads `array` and T1 fonts can input it.
- `leaderboard_groups.csv`: the ranking within each group of targets.
- `leaderboard_cost.csv` and `.pdf`: the error against the calls.
- `leaderboard_repeats.csv`: each chain's step, calls and errors.
- `leaderboard_skipped.csv`: the pairs that cannot run, and why.

Seconds are printed, and are in no file. Of the ranking's columns, only the calls affect the rank.

- `calls_to_low_error` is the result, and is infinite if the error never stays low. `projected_calls` then
  stands in for it, and `calls_low` to `calls_high` is the 95% interval.
- `factor` is the result over the leader's. `reached` counts the targets on which the error got low, and
  `capped` those that count as 100 budgets.
- `hindsight_calls` is the result of the best setting that was found with the reference.
- `error`, `low` and `high` give the final error and its interval.
- `ess_per_call` is the least ESS over the test functions, for each call after tuning. It does not see bias.
  As the least of many estimates it is low: for exact draws in 30 dimensions, by under a quarter.
- `w2`, `energy`, `mean_error` and `sd_error` come from 256 draws a repeat, in units of each coordinate's sd.
  Above one dimension W2 is sliced, and so a lower bound.
- `calls_to_arrive` counts the calls until U is first seen under the reference's 99% quantile. The warm-up of
  a `sampler` is not seen.
- `step_size` and `second_value` are the medians of the tuned settings.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from langevin_bench.config.algorithm import second_parameter
from langevin_bench.config.compose import CONF_DIR, NUMBER, Config, Schema
from langevin_bench.config.study import Choice, Count, Planner, Positive
from langevin_bench.core.errors import InputError
from langevin_bench.pipeline.cell import Cell, Tables, build
from langevin_bench.pipeline.study import Study
from langevin_bench.studies.leaderboard.annealing import annealing_entry
from langevin_bench.studies.leaderboard.entries import SECONDS, Rules, algorithm_entry, baseline_entry
from langevin_bench.studies.leaderboard.ranking import ENTRY, PLACE, rank
from langevin_bench.studies.leaderboard.typesetting import by_group, to_latex, to_markdown

_BASELINES = {"nuts": "NUTS", "mclmc": "MCLMC", "annealing": "Annealing"}
_REPEATS_A_SEED = 2
_FEWEST_CALLS, _FEWEST_REFERENCE_DRAWS = 2000, 4096


class _Placing(Schema):
    group: str = ""
    far: Positive = 1.0


class LeaderboardStudy(Study):
    """Ranks samplers by the oracle calls until their worst standardised squared error stays under 0.01.

    Beside its overrides, each of the `targets` may have a `group`, within which entries are ranked too, and
    `far`, a factor on the spread of the starts. The budget's `grid_points` thins the targets with a group.
    """

    yardsticks: list[Literal["nuts", "mclmc", "annealing"]] = Field(default_factory=list)
    """Baselines to rank beside the algorithms. Each tunes itself."""
    featured: list[str] = Field(default_factory=list)
    """Algorithms that `algorithms: all` takes here although they have `in_all: false`."""
    reserves: list[str] = Field(default_factory=list)
    """Built-in algorithms that `algorithms: all` takes only at a budget that lengthens runs, as `large`."""
    without_penalty: dict[str, str] = Field(default_factory=dict)
    """The algorithm that each of these becomes on a target with no penalty, where they share one run."""
    calls: Annotated[int, NUMBER, Field(ge=_FEWEST_CALLS, le=10**8)] = 50_000
    """The oracle calls of one repeat, which is one chain with its tuning. There are two for each seed."""
    draws: Count = 256
    """The draws of a repeat that W2 and the energy distance are taken from."""
    reference_draws: Annotated[int, NUMBER, Field(ge=_FEWEST_REFERENCE_DRAWS)] = 16_384
    """The size of each reference. An exact one in few dimensions has up to four times as many."""
    first_seed: Annotated[int, NUMBER, Field(ge=0, lt=2**30)] = 0
    """The seed of the first repeat. Change it to see how much of the order is luck."""
    length: Count | None = None
    """With any of `length`, `chains`, `pilots` and `pilot_chains`, `calls` is `length * (chains + pilots *
    pilot_chains)`, where those left out are 2,000, 16, 10 and 4.
    """
    chains: Count | None = None
    """See `length`."""
    pilots: Count | None = None
    """See `length`."""
    pilot_chains: Count | None = None
    """See `length`."""

    def cells(self, planner: Planner) -> Iterator[Cell]:
        budget, algorithms, seen = planner.budget, self._algorithms(planner), set()
        rules = Rules(
            calls=max(budget.scale_length(self._calls), _FEWEST_CALLS),
            repeats=_REPEATS_A_SEED * budget.seeds,
            draws=max(self.draws, 2),
            reference_draws=max(budget.scale_chains(self.reference_draws), _FEWEST_REFERENCE_DRAWS),
            first_seed=self.first_seed,
        )
        choices, placings = zip(*map(_placed, self.targets), strict=True) if self.targets else ((), ())
        planner.configs("target", choices)  # It refuses two targets of one name.
        grouped = budget.thin_grid([index for index, placing in enumerate(placings) if placing.group])
        for index, (choice, placing) in enumerate(zip(choices, placings, strict=True)):
            if placing.group and index not in grouped:
                continue
            target, own = planner.config("target", choice), asdict(replace(rules, far=placing.far))
            name = target.name if placing.far == 1 else f"{target.name}, far={placing.far:g}"
            if name in seen:
                continue
            seen.add(name)
            cells = [self._entry(planner, target, algorithm, own) for algorithm in algorithms]
            for baseline in dict.fromkeys(self.yardsticks):
                cell = Cell.of(baseline_entry, target=target, name=baseline, rules=own)
                cell = Cell.of(annealing_entry, target=target, rules=own) if baseline == "annealing" else cell
                # No file's name holds a slash, so a user's own `nuts` keeps a row of its own.
                tags = {"algorithm": f"yardstick/{baseline}", "algorithm_label": _BASELINES[baseline]}
                cells.append(cell.tagged(**tags, control=False))
            for cell in cells:
                label = cell.tags["target_label"] + ", far start" * (placing.far > 1)
                yield cell.tagged(target=name, target_label=label, group=placing.group)

    def _entry(self, planner: Planner, target: Config, algorithm: Config, rules: dict[str, Any]) -> Cell:
        def cell(config: Config) -> Cell:
            second = second_parameter(config)
            return Cell.of(algorithm_entry, target=target, algorithm=config, second=second, rules=rules)

        twin, own = self.without_penalty.get(algorithm.name), cell(algorithm)
        if twin is None or build(target).energy.penalty is not None:
            return own
        return cell(planner.config("algorithm", twin)).tagged(**own.tags)

    @property
    def _calls(self) -> int:
        if not (self.length or self.chains or self.pilots or self.pilot_chains):
            return self.calls
        return (self.length or 2000) * ((self.chains or 16) + (self.pilots or 10) * (self.pilot_chains or 4))

    def _algorithms(self, planner: Planner) -> list[Config]:
        if self.algorithms != "all":
            return planner.configs("algorithm", self.algorithms)
        every = {config.name: config for config in planner.configs("algorithm", "all")}
        names = [*every, *self.featured, *self.reserves]
        if planner.budget.length <= 1:
            own = {name for name, config in every.items() if not config.path.is_relative_to(CONF_DIR)}
            names = [name for name in names if name in own or name not in self.reserves]
        return planner.configs("algorithm", list(dict.fromkeys(names)))

    def tables(self, measured: Tables) -> Tables:
        """Unlike other kinds, this one gives the skipped pairs rows in its main table."""
        if "repeats" not in measured:
            return measured
        repeats = measured["repeats"]
        ranked = rank(repeats, measured["curves"], measured.get("skipped", repeats[PLACE + ENTRY].iloc[:0]))
        shared = [name for name in repeats if name.startswith("hindsight") or name.endswith("_label")]
        own = repeats.drop(
            columns=[*shared, "control", "group", "dim", "ess_per_call", "functions", "second"]
        )
        return (
            {name: table for name, table in measured.items() if name == "skipped"} | ranked | {"repeats": own}
        )

    def summary(self, tables: Tables) -> pd.DataFrame:
        """With the seconds, compiling included, of the runs that this process made, and their number."""
        board = tables["leaderboard"]
        timings = (SECONDS[name].values() for name in board[board.overall].algorithm)
        seconds = [f"{sum(each):.1f} ({len(each)})" if each else "" for each in timings]
        table = by_group(board, tables.get("groups"))
        return table.assign(**{"Seconds (runs)": seconds}) if any(seconds) else table

    def documents(self, tables: Tables) -> dict[str, bytes]:
        if (board := tables.get("leaderboard")) is None:
            return {}
        return {"md": to_markdown(board, tables.get("groups")), "tex": to_latex(board, tables.get("groups"))}


def _placed(choice: Choice) -> tuple[Choice, _Placing]:
    if isinstance(choice, str):
        return choice, _Placing()
    own: dict[str, Any] = {key: value for key, value in choice.items() if key in _Placing.model_fields}
    try:
        placing = _Placing(**own)
    except ValueError:
        raise InputError(
            f"In the target {choice}, `group` must be a name and `far` a positive number."
        ) from None
    return {key: value for key, value in choice.items() if key not in own}, placing
