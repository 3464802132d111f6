"""A reference from the user's draws.

The moments come from all the draws, each with the error that its autocorrelation gives. The draws that are
handed on are thinned until they are as nearly independent as those of any Markov-chain reference, and at
least 200 must remain. Weighted draws are kept with a chance in proportion to their weights. Above one
dimension, equal rows count as one draw with a weight, wherever they stand.

They are refused if U is not finite at over 1 in 1,000 of them, if a mode that the search finds holds too few,
or if either test in `references.exchange` fails. Where the target has exact draws, each coordinate is also
compared with those. Together these refuse right draws less than once in 2,000.
"""

import math
from pathlib import Path

import numpy as np

from langevin_bench import metrics
from langevin_bench.core.digests import file_digest
from langevin_bench.core.errors import InputError, naming
from langevin_bench.core.numerics import wrap
from langevin_bench.io.draws import LEAST_DRAWS, Draws, table_model
from langevin_bench.io.readers import read_draws
from langevin_bench.metrics.circle import embedded
from langevin_bench.references.chains import ESS_SHARE, least_ess
from langevin_bench.references.exchange import exchange_test, stray_test
from langevin_bench.references.mode_checks import missed_modes
from langevin_bench.references.record import (
    REFUSAL_LEVEL,
    ContradictionError,
    Reference,
    ReferenceMoments,
    SuppliedCertificate,
)
from langevin_bench.references.supplied_moments import quantile_gaps
from langevin_bench.targets import Target
from langevin_bench.targets.structure import Structure, structure
from langevin_bench.targets.supplied import SuppliedDraws

_FEWEST_DRAWS = 200
_MOST_OUTSIDE = 1e-3


def reference_from_draws(target: Target, given: SuppliedDraws, exact: Reference | None) -> Reference:
    """All the thinned draws, shuffled. If they contradict U, or its `exact` draws, it raises an error."""
    rng, form = np.random.default_rng([*b"supplied"]), structure(target).quickly_read
    with naming("reference.draws"):
        draws, notes = _read(target, given)
    chains = _unweighted(draws, rng)
    subject = f"The reference draws from {given.source}"
    chains, values = _inside(chains, form.values(chains.reshape(-1, target.dim)), subject)
    thinning, ess = _thinning(chains, target.period, subject)
    kept = rng.permutation(chains[:, ::thinning].reshape(-1, target.dim))
    p_value = _tested(target, form, kept, min(ess / len(kept), 1), subject, rng)
    flat = chains.reshape(-1, target.dim)
    if (stray := stray_test(form, flat, values))[0] < REFUSAL_LEVEL:
        raise ContradictionError(f"{subject} contradict U: {stray[1]}. Leave out the warm-up.")
    # Every other draw, so that the counts in the modes are as good as independent.
    if gap := missed_modes(form, kept[::2]):
        raise ContradictionError(f"{subject} contradict U. {gap}")
    if exact is not None and exact.certified:
        _require_like(exact, chains[:, ::thinning], target, subject)
    count = draws.values.size // target.dim
    unseen = " Not all of U could be read, so a mode that they lack may have gone unseen." * bool(
        form.assumption
    )
    account = (
        f"{count:,} draws from {given.source}, thinned to {len(kept):,} that are worth "
        f"{min(ess, len(kept)):,.0f} independent ones. {' '.join(notes)}"
    )
    certificate = SuppliedCertificate(
        "supplied draws",
        {"draws": count, "thinning": thinning, "ess": round(ess), "p_value": p_value},
        account=f"{account.rstrip()}{unseen} They passed the tests against U",
    )
    named = target.to_named_scale(chains) if target.is_transformed else None
    return Reference(
        certificate,
        kept,
        _moments(chains),
        exact=False,
        period=target.period,
        named_moments=None if named is None else _moments(named),
    )


def _read(target: Target, given: SuppliedDraws) -> tuple[Draws, list[str]]:
    if given.values is not None:
        values = target.to_sampling_scale(given.values, "The array", rounded=True)
        return Draws.of_chains(wrap(values, target.period)), []
    for file in (file for file, then in given.files.items() if file_digest(Path(file)) != then):
        raise InputError(f"{file} has changed since the target was made. Make the target again.")
    draws, notes, _ = read_draws(list(map(Path, given.files)), target, given.columns)
    if draws.diverged.any():
        raise InputError(f"Chains diverged in {given.source}, so the others need not have the target's law.")
    return draws, notes


def _unweighted(draws: Draws, rng: np.random.Generator) -> np.ndarray:
    """Resampling would repeat draws, and so overstate what they are worth."""
    if not np.ptp(weights := np.broadcast_to(draws.weight, draws.values.shape[:2])):
        return draws.values
    return draws.values[rng.random(weights.shape) * weights.max() < weights][None]


def _inside(chains: np.ndarray, values: np.ndarray, subject: str) -> tuple[np.ndarray, np.ndarray]:
    """The chains and U, where the odd draw that was rounded across a wall repeats its neighbour."""
    inside = np.isfinite(values)
    if (outside := np.count_nonzero(~inside)) > _MOST_OUTSIDE * len(values):
        raise ContradictionError(
            f"{subject} contradict U: it is not finite at {outside:,} of {len(values):,} of them, first at "
            f"draw {inside.argmin():,} (counting from 0). Check the columns, their scale and their digits."
        )
    rows = np.maximum.accumulate(np.where(inside, np.arange(len(values)), inside.argmax()))
    return chains.reshape(len(values), -1)[rows].reshape(chains.shape), values[rows]


def _thinning(chains: np.ndarray, period: float | None, subject: str) -> tuple[int, float]:
    """About the least that leaves an ESS of `ESS_SHARE` of the draws, and that ESS."""
    thinning, most = 1, 0.0
    while (kept := chains[:, ::thinning]).shape[1] >= LEAST_DRAWS and kept[..., 0].size >= _FEWEST_DRAWS:
        ess = min(least_ess(embedded(kept, period)), _worth_of_repeats(kept))
        if (share := ess / kept[..., 0].size) >= ESS_SHARE:
            return thinning, ess
        most = max(most, ess)
        thinning = max(thinning + 1, round(thinning * ESS_SHARE / max(share, 1e-9)))
    count = chains[..., 0].size
    worth = f"Its {count:,} are worth about {most:,.0f}" if thinning > 1 else f"It has {count:,} usable ones"
    raise InputError(
        f"{subject} are too few. A reference needs {_FEWEST_DRAWS} nearly independent draws, once they are "
        f"thinned. {worth}. Run longer chains from different seeds, and see that they agree with each other. "
        "Keep the rows in the order of sampling, and give weights in place of resampling."
    )


def _worth_of_repeats(chains: np.ndarray) -> float:
    """Kish's ESS of equal rows, as resampling or a repeated seed leaves. On a line, rounding does too."""
    rows = chains.reshape(-1, chains.shape[-1])
    if rows.shape[1] == 1:
        return len(rows)
    return len(rows) ** 2 / np.sum(np.unique(rows, axis=0, return_counts=True)[1] ** 2)


def _require_like(exact: Reference, chains: np.ndarray, target: Target, subject: str) -> None:
    """Metropolis steps are local, and hardly notice the lost end of a long tail, or a mode's wrong weight."""
    gaps = quantile_gaps(chains, exact.draws, _worth_of_repeats(chains) / chains[..., 0].size)
    if gaps.p_value.min() < REFUSAL_LEVEL:
        raise ContradictionError(
            f"{subject} contradict U: beside its exact draws ({exact.method}), and once those are scaled to "
            f"be normal, {gaps.in_words(target.sampled_coordinates)}. Their sampler may have missed a tail "
            "or misjudged a mode."
        )


def _tested(
    target: Target, form: Structure, draws: np.ndarray, worth: float, subject: str, rng: np.random.Generator
) -> float:
    p_value, change = exchange_test(form, draws, worth, target.sampled_coordinates, rng)
    if p_value >= REFUSAL_LEVEL:
        return p_value
    if table_model(target):
        hint = "Coefficients must be the standardised ones, and not in the table's units."
    elif target.is_transformed:
        hint = "Give the variables as they are named, and write `smooth` with no Jacobian."
    else:
        hint = "If a coordinate is the log of a parameter, U needs its Jacobian."
    raise ContradictionError(
        f"{subject} contradict U: under Metropolis steps, which keep the target's law, {change} "
        f"(p < {max(p_value, 1e-300):.0e}). Either they are from another model or a biased sampler, or U is "
        f"wrong. Check the data and the columns. {hint}"
    )


def _moments(chains: np.ndarray) -> ReferenceMoments:
    means = (values.mean(axis=(0, 1)) for values in (chains, chains**2))
    # Chains that swing from side to side are credited with no more than independent draws.
    most = _worth_of_repeats(chains)
    errors = (
        np.maximum(metrics.mean_stderr(values), values.std(axis=(0, 1)) / math.sqrt(most))
        for values in (chains, chains**2)
    )
    return ReferenceMoments(*means, *errors)
