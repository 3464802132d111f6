"""Diagnostics of Markov chains, on draws of shape (chain, draw, dim).

The estimators are the split, rank-normalised ones of Vehtari, Gelman, Simpson, Carpenter and Buerkner
(arXiv 1903.08008). They agree with ArviZ's to rounding, except on chains that never move.
Inside this module arrays are laid out as (dim, chain, draw).
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.errors import InputError
from langevin_bench.metrics.samples import Floats, as_floats

_BATCH_VALUES = 2**16


def ess(draws: ArrayLike) -> Floats:
    """The bulk effective sample size of all chains together: (chain, draw, dim) -> (dim,).

    It is N / (1 + 2 sum rho_t) for the normal scores of the N draws, with their autocorrelations rho_t cut
    off by Geyer's rule (Vehtari et al., arXiv 1903.08008). It is 0 for a coordinate in which no chain moves.

    Args:
        draws: Shape (chain, draw, dim), all finite, with at least 4 draws. The other diagnostics take the
            same.
    """
    return _by_coordinate(draws, lambda x: _effective_size(_normal_scores(_split(x))), frozen=0.0)


def tail_ess(draws: ArrayLike) -> Floats:
    """The smaller effective sample size of the 5% and 95% quantiles: (chain, draw, dim) -> (dim,).

    Each is that of the indicator of a draw under the quantile (Vehtari et al., arXiv 1903.08008).

    It agrees with ArviZ 1.x at `prob=(0.05, 0.95)`.
    """

    def statistic(x: Floats) -> Floats:
        quantiles = np.quantile(x, [0.05, 0.95], axis=(1, 2), keepdims=True)
        return np.minimum(*(_effective_size(_split(x <= q).astype(float)) for q in quantiles))

    return _by_coordinate(draws, statistic, frozen=0.0)


def rhat(draws: ArrayLike) -> Floats:
    """The split R-hat, the larger of those for location and scale: (chain, draw, dim) -> (dim,).

    It is sqrt(B / W + 1 - 1 / n) for the normal scores of half chains of n draws, with B the variance of
    their means and W the mean of their variances (Vehtari et al., arXiv 1903.08008).
    It is infinite for a coordinate in which no chain moves. A single chain gets that of its two halves.
    """

    def statistic(x: Floats) -> Floats:
        halves = _split(x)
        folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
        return np.fmax(_scale_reduction(_normal_scores(halves)), _scale_reduction(_normal_scores(folded)))

    return _by_coordinate(draws, statistic, frozen=np.inf)


def mean_stderr(draws: ArrayLike) -> Floats:
    """The Monte Carlo standard error of the mean of all draws: (chain, draw, dim) -> (dim,).

    It is sd / sqrt(ESS), with the ESS of the draws themselves and not of their ranks. It is infinite for a
    coordinate in which no chain moves.
    """

    def statistic(x: Floats) -> Floats:
        scale = np.abs(x).max(axis=(1, 2))
        x = x / scale[:, None, None]
        return scale * x.std(axis=(1, 2), ddof=1) / np.sqrt(_effective_size(_split(x)))

    return _by_coordinate(draws, statistic, frozen=np.inf)


def autocorrelation(draws: ArrayLike) -> Floats:
    """Each chain's autocorrelation at lags 0, 1, ...: (chain, draw, dim) -> (chain, lag, dim).

    A chain that never moves has autocorrelation 1 at every lag.
    """
    from scipy import fft

    x = _as_draws(draws).transpose(2, 0, 1)
    moves = np.ptp(x, axis=2) > 0
    power, length = _power_spectrum(x[moves] / np.abs(x[moves]).max(axis=1, keepdims=True))
    covariance = fft.irfft(power, length)[:, : x.shape[2]]
    result = np.ones(x.shape)
    result[moves] = covariance / covariance[:, :1]
    return result.transpose(1, 2, 0)


def _as_draws(draws: ArrayLike) -> Floats:
    x = as_floats(draws, "draws")
    if x.ndim != 3 or x.size == 0 or x.shape[1] < 4:
        raise InputError(
            f"draws must have shape (chain, draw, dim) with at least 4 draws; it has {x.shape}. "
            "Add an axis of length 1 for a single chain or coordinate."
        )
    if not np.isfinite(x).all():
        chains = np.flatnonzero(~np.isfinite(x).all(axis=(1, 2)))
        raise InputError(
            f"draws has NaN or infinite values in {len(chains)} of its {len(x)} chains, first in chain "
            f"{chains[0]}. Leave diverged chains out, and report their share."
        )
    return x


def _by_coordinate(draws: ArrayLike, statistic: Callable[[Floats], Floats], frozen: float) -> Floats:
    """Apply `statistic` to cache-sized batches of coordinates; those that never move get `frozen`."""
    x = _as_draws(draws)
    chains, length, dim = x.shape
    result = np.full(dim, frozen)
    batch = max(1, _BATCH_VALUES // (chains * length))
    for start in range(0, dim, batch):
        block = np.ascontiguousarray(x[:, :, start : start + batch].transpose(2, 0, 1))
        moves = np.ptp(_split(block), axis=2).any(axis=1)
        if moves.any():
            result[start : start + batch][moves] = statistic(block[moves])
    return result


def _split(x: np.ndarray) -> np.ndarray:
    half = x.shape[2] // 2
    return np.concatenate([x[:, :, :half], x[:, :, -half:]], axis=1)


@functools.lru_cache(maxsize=1)
def _score_table(size: int) -> Floats:
    """Blom's normal scores of the ranks 1, 1.5, 2, ..., size."""
    from scipy.special import ndtri

    return ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


def _normal_scores(x: Floats) -> Floats:
    """Replace each draw by the normal score of its rank among all chains. Ties share their mean rank."""
    rows = x.reshape(len(x), -1)
    size = rows.shape[1]
    table = _score_table(size)
    order = (np.argsort(rows, axis=1) + size * np.arange(len(rows))[:, None]).ravel()
    ascending = rows.take(order)
    is_first = np.append(True, ascending[1:] != ascending[:-1])
    is_first[::size] = True
    scores = np.empty(rows.size)
    if is_first.all():
        scores[order.reshape(rows.shape)] = table[::2]
    else:
        firsts = np.flatnonzero(is_first)
        counts = np.diff(firsts, append=rows.size)
        scores[order] = np.repeat(table.take(2 * (firsts % size) + counts - 1), counts)
    return scores.reshape(x.shape)


def _scale_reduction(x: Floats) -> Floats:
    within = x.var(axis=2, ddof=1).mean(axis=1)
    between = x.mean(axis=2).var(axis=1, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):  # folding makes a two-valued chain constant
        return np.sqrt(between / within + 1 - 1 / x.shape[2])


def _power_spectrum(x: Floats) -> tuple[Floats, int]:
    """The power of each centred chain, padded so that lags do not wrap around, and the padded length."""
    from scipy import fft

    length = fft.next_fast_len(2 * x.shape[-1], real=True)
    spectrum = fft.rfft(x - x.mean(axis=-1, keepdims=True), length)
    return spectrum.real**2 + spectrum.imag**2, length


def _effective_size(x: Floats) -> Floats:
    """Geyer's initial monotone sequence estimator, with the variance between chains counted in."""
    from scipy import fft

    dim, chains, n = x.shape
    power, length = _power_spectrum(x)
    covariance = fft.irfft(power.mean(axis=1), length)[:, :n] / n
    within = covariance[:, :1] * n / (n - 1)
    pooled = covariance[:, :1] + x.mean(axis=2).var(axis=1, ddof=1, keepdims=True)
    constant = pooled[:, 0] == 0  # the indicator of a quantile that is also the largest draw
    pooled[constant] = 1.0
    rho = 1 - (within - covariance) / pooled
    rho[:, 0] = 1.0

    count = max(1, (n - 1) // 2)
    pairs = rho[:, 0 : 2 * count : 2] + rho[:, 1 : 2 * count : 2]
    ended = pairs <= 0
    ended[:, -1] = True
    end = ended.argmax(axis=1)
    total = np.minimum.accumulate(pairs, axis=1).sum(axis=1, where=np.arange(count) < end[:, None])
    next_even, next_pair = rho[np.arange(dim), 2 * end], pairs[np.arange(dim), end]
    time = 2 * total - 1 + np.where((next_even > 0) | (next_pair >= 0), next_even, 0.0)
    return chains * n / np.where(constant, 1.0, np.maximum(time, 1 / np.log10(chains * n)))
