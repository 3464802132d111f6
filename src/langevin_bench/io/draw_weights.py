"""Importance weights that come with another tool's draws."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import softmax

from langevin_bench.core.errors import InputError

_WEIGHT = re.compile(r"(\.)?(log[_. ]?)?(importance[_. ]?)?weights?(__)?", re.IGNORECASE)


def is_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(name))


def weight_column(names: Sequence[str], reserved: Collection[str], dim: int, source: str) -> str | None:
    """Of weights or their logs. A plain `weight` could be a variable, so it must be the only spare one."""
    found = [name for name in names if name not in reserved and is_weight(name)]
    if len(found) > 1:
        raise InputError(f"{source} has two columns of weights, '{found[0]}' and '{found[1]}'. Remove one.")
    if not found or found[0].casefold() not in ("weight", "weights"):
        return found[0] if found else None
    if len(names) > dim + 1:
        raise InputError(
            f"The column '{found[0]}' of {source} could be a variable, or the weights of the draws. Rename "
            "it to .weight if it holds their weights, and to any other name if not."
        )
    return found[0] if len(names) > dim else None


def as_log_weights(values: np.ndarray, column: str, source: str) -> np.ndarray:
    with np.errstate(all="ignore"):
        logs = values.astype(float) if "log" in column.casefold() else np.log(values.astype(float))
    if not (logs < np.inf).all() or not np.isfinite(logs).any():
        raise InputError(
            f"The weights in '{column}' of {source} must be finite, none negative and not all 0. "
            "For their logarithms, name the column .log_weight."
        )
    return logs


def normalised_weights(log_weights: np.ndarray) -> tuple[np.ndarray, str]:
    """Weights of the same shape that sum to 1, and a note."""
    weights = softmax(log_weights.ravel())
    worth = f"{1 / np.sum(weights**2):,.0f} of {len(weights):,}"
    note = f"The draws are weighted. The weights alone leave an ESS of {worth}."
    return weights.reshape(log_weights.shape), note
