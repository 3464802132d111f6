"""From each repeat's curve of errors to intervals, and from intervals to ranks."""

import zlib

import numpy as np
import pandas as pd

from langevin_bench.pipeline.cell import Tables
from langevin_bench.studies.leaderboard import LOW_ERROR
from langevin_bench.studies.leaderboard.measure import projected_calls

ENTRY = ["algorithm", "algorithm_label", "control"]
PLACE = ["target", "target_label", "group"]
WORST_COUNTED = 100
"""In a mean over targets, no result counts for more than this many budgets. `capped` counts those over it."""

_RESAMPLES, _ENDS = 2000, (0.025, 0.975)
_SHOWN_CHECKPOINTS = 4
_SHARES = ["diverged_share", "stuck_share"]
_MEDIANS = [
    *("ess_per_call", "hindsight", "calls_to_arrive", "tuning_calls", "total_calls", "floor", "functions"),
    *("w2", "energy", "mean_error", "sd_error", "step_size", "hindsight_step_size", "hindsight_second_value"),
]
_STATUSES = ["ranked", "partial", "skipped"]
_LEADING = [
    *ENTRY,
    *("status", "rank", "calls_to_low_error", "projected_calls", "calls_low", "calls_high", "factor"),
    *("reached", "capped", "hindsight_calls", "hindsight_projected_calls", "ess_per_call"),
]
_FOR_A_TARGET = [
    *("error", "low", "high", "floor", "functions", "w2", "lower_bound", "energy", "mean_error", "sd_error"),
    *("calls_to_arrive", "tuning_calls", "total_calls", *_SHARES, "step_size", "second", "second_value"),
    *("hindsight_step_size", "hindsight_second_value"),
]


def _ends(values: np.ndarray) -> np.ndarray:
    return np.quantile(values, _ENDS, axis=0, method="inverted_cdf")


def _resampled(errors: np.ndarray, name: str) -> np.ndarray:
    """Median curves of the repeats drawn with replacement. Who else takes part does not change them."""
    picks = np.random.default_rng(zlib.crc32(name.encode())).integers(
        len(errors), size=(_RESAMPLES, len(errors))
    )
    ordered = np.sort(errors.T[:, picks], axis=-1)
    return ((ordered[..., (len(errors) - 1) // 2] + ordered[..., len(errors) // 2]) / 2).T


def rank(repeats: pd.DataFrame, curves: pd.DataFrame, skipped: pd.DataFrame) -> Tables:
    """`leaderboard` ranks overall and on each target, `groups` in each group, and `cost` has the curves."""
    rows, resamples, costs, budget = [], [], [], curves.calls.max()
    by_pair = curves.groupby(["target", "algorithm"], sort=False)
    for (target, algorithm), own in repeats.groupby(["target", "algorithm"], sort=False):
        errors = by_pair.get_group((target, algorithm)).pivot(index="seed", columns="calls", values="error")
        calls, again = errors.columns.to_numpy(float), _resampled(errors.to_numpy(), f"{target}/{algorithm}")
        median, (low, high) = np.median(errors, axis=0), _ends(again)
        resamples.append(projected_calls(again, calls))
        row = {
            **own[[*PLACE, *ENTRY, "second", "dim"]].iloc[0],
            **own[_MEDIANS].astype(float).median(),
            **own[_SHARES].mean(),
            **dict(zip(("calls_low", "calls_high"), _ends(resamples[-1]), strict=True)),
            "projected_calls": float(projected_calls(median, calls)),
            "second_value": own.second_value.quantile(0.5, "lower"),
            "lower_bound": own.dim.iloc[0] > 1,
            "reached": int(median[-1] < LOW_ERROR),
        }
        rows.append(row | {"error": median[-1], "low": low[-1], "high": high[-1]})
        curve = pd.DataFrame({"calls": calls, "error": median, "low": low, "high": high})
        curve = curve[::-_SHOWN_CHECKPOINTS][::-1].reset_index(drop=True).rename_axis("stage").reset_index()
        costs.append(curve[np.isfinite(curve.error)].assign(target=target, algorithm=algorithm))
    pairs = pd.DataFrame(rows).rename(columns={"hindsight": "hindsight_projected_calls"})
    pairs["calls_to_low_error"] = pairs.projected_calls.where(pairs.reached > 0, np.inf)
    pairs["capped"] = (pairs.projected_calls > WORST_COUNTED * budget).astype(int)
    pairs["hindsight_calls"] = pairs.hindsight_projected_calls.where(lambda calls: calls <= budget, np.inf)
    entries = pd.concat([pairs[ENTRY], skipped[ENTRY]]).drop_duplicates()

    def together(part: pd.DataFrame) -> pd.DataFrame:
        return _together(part, np.array(resamples), entries, WORST_COUNTED * budget)

    overall = together(pairs).assign(order=lambda rows: rows.status.map(_STATUSES.index))
    overall = overall.sort_values(["order", "projected_calls"], kind="stable")
    order = {name: place for place, name in enumerate(overall.algorithm)}

    def in_order(rows: pd.DataFrame, key: str) -> list[pd.DataFrame]:
        parts = rows.groupby(key, sort=False)
        return [part.sort_values("algorithm", key=lambda names: names.map(order)) for _, part in parts]

    ranked = [_ranked(part) for _, part in pairs.groupby("target", sort=False)]
    targets = in_order(pd.concat([*ranked, skipped[PLACE + ENTRY].assign(status="skipped")]), "target")
    overall = overall.assign(overall=True, target="overall", target_label="Overall")
    board = pd.concat([overall, *(part.assign(overall=False) for part in targets)], ignore_index=True)
    whole = {"rank": "Int64", "reached": "Int64", "capped": "Int64"}
    tables = {
        "leaderboard": board[["overall", *PLACE, "dim", *_LEADING, *_FOR_A_TARGET]].astype(
            whole | {"dim": "Int64"}
        ),
        "cost": pd.concat(costs, ignore_index=True)[
            ["target", "algorithm", "stage", "error", "low", "high", "calls"]
        ],
    }
    if groups := [
        together(part).assign(group=name) for name, part in pairs.groupby("group", sort=False) if name
    ]:
        table = pd.concat(in_order(pd.concat(groups), "group"), ignore_index=True)
        tables["groups"] = table[["group", *_LEADING]].astype(whole)
    return tables


def _together(pairs: pd.DataFrame, resamples: np.ndarray, entries: pd.DataFrame, most: float) -> pd.DataFrame:
    """Geometric means over the targets. An entry that skipped one has none, as it would not be comparable."""

    def mean(values: pd.Series | np.ndarray, most: float = np.inf) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.exp(np.log(np.minimum(np.asarray(values, float), most)).mean(axis=0))

    rows = []
    for name, own in pairs.groupby("algorithm", sort=False):
        if len(own) == pairs.target.nunique():
            low, high = _ends(mean(resamples[own.index], most))
            row = {
                key: float(mean(own[key], most)) for key in ("projected_calls", "hindsight_projected_calls")
            }
            row |= {
                key: float(mean(own[key]))
                for key in ("calls_to_low_error", "hindsight_calls", "ess_per_call", "error")
            }
            row |= dict(own[_SHARES].max()) | dict(own[["reached", "capped"]].sum())
            rows.append(row | {"algorithm": name, "calls_low": low, "calls_high": high})
    complete = (
        _ranked(pd.DataFrame(rows)) if rows else pd.DataFrame(columns=[*_LEADING]).drop(columns=ENTRY[1:])
    )
    table = entries.merge(complete, on="algorithm", how="left")
    absent = np.where(table.algorithm.isin(pairs.algorithm), "partial", "skipped")
    return table.assign(status=table.status.where(table.status.notna(), absent))


def _ranked(rows: pd.DataFrame) -> pd.DataFrame:
    """A rank is 1 plus the entries whose intervals lie wholly below. `factor` is the calls over the leader's.

    No entry goes ahead of one with fewer calls, as a wide interval alone would otherwise earn a tie.
    """
    rivals = rows.sort_values("projected_calls", kind="stable")
    better = (rivals.calls_high.to_numpy() < rivals.calls_low.to_numpy()[:, None]).sum(axis=1)
    ranks = pd.Series(1 + better, rivals.index, dtype="Int64").cummax()
    return rows.assign(status="ranked", rank=ranks, factor=rows.projected_calls / rows.projected_calls.min())
