"""Finite Markov chains with banded matrices. Rows are sources, and may lose mass."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import sparse
from scipy.linalg.blas import daxpy, ddot, dger
from scipy.linalg.lapack import dtbtrs
from scipy.sparse.linalg import ArpackError, eigs

from langevin_bench.core.allowance import allowance
from langevin_bench.laws.law import NoExactLaw

SMALLEST_RATE = 1e-250
"""Every state is killed at this rate, which keeps pivots positive and changes no eigenvector."""

_NEGLIGIBLE = 1e-16
_MOST_ELIMINATION = 4e9
_MOST_SECONDS = 60
_MOST_DENSE = 6000
# Rough costs in seconds, which only choose between stepping and squaring.
_SPARSE_ENTRY, _DENSE_ENTRY, _MULTIPLY_ADD, _CALL = 1e-9, 6e-10, 5e-11, 2e-5


def _factorise(
    rows: np.ndarray, columns: np.ndarray, rates: np.ndarray, lost: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The banded factors of I - P, transposed, by the elimination of Grassmann, Taksar and Heyman.

    A pivot is the sum of what leaves a state, never 1 minus what stays. Nothing is subtracted, so tails,
    the weights of separated wells and tiny escape rates all keep their relative accuracy.
    """
    size, offsets = len(lost), columns - rows
    below, above = max(-int(offsets.min(initial=0)), 1), max(int(offsets.max(initial=0)), 1)
    if size * below * above > min(_MOST_ELIMINATION, allowance().seconds / _SPARSE_ENTRY):
        raise NoExactLaw("The chain jumps too far, compared with its noise, for a banded grid.")
    band, lost = np.zeros((size + below, below + 1 + above)), np.pad(lost + SMALLEST_RATE, (0, below))
    band[rows, offsets + below] = rates
    # The rows that lead to a state, read from its column on, are one block of memory, which BLAS updates in
    # place. The block runs past the band, where `onward` has zeros.
    width, entry = below + above, band.itemsize
    blocks = as_strided(band[1, below - 1 :], (size, width, below), (band.strides[0], entry, width * entry))
    onward, ones, pivots = np.zeros(width), np.ones(above), np.empty(size)
    for i, (row, block, inward) in enumerate(zip(band[:size, -above:], blocks, blocks[:, 0], strict=True)):
        onward[1 : 1 + above], leaving = row, lost.item(i)
        pivots[i] = pivot = ddot(row, ones) + leaving
        dger(1 / pivot, onward, inward, a=block, overwrite_a=True)
        daxpy(inward, lost, a=leaving / pivot, offy=i + 1)
    blocks[:, 0] /= pivots[:, None]
    band[:size, below] = -pivots
    return np.asfortranarray(-band[:size, below:].T), np.asfortranarray(-band[:size, : below + 1].T)


def long_run(matrix: sparse.csr_array, lost: np.ndarray, circle: bool) -> tuple[np.ndarray, bool]:
    """The stationary masses given survival, by inverse iteration, and whether two starts agree on them.

    `lost` is what each row loses.
    """
    size, entries = len(lost), matrix.tocoo()
    order, offsets = np.arange(size), entries.col - entries.row
    if circle:  # Numbering it from both ends at once makes its matrix banded.
        order = np.argsort(-np.abs(order - (size - 0.5) / 2))
    elif -offsets.min(initial=0) > 2 * offsets.max(initial=0):
        order = order[::-1]  # Elimination costs most for the band below the diagonal.
    place = np.argsort(order)
    first, second = _factorise(place[entries.row], place[entries.col], entries.data, lost[order])
    masses = np.column_stack([np.linspace(0, 1, size), np.linspace(1, 0, size)])
    for _ in range(200):
        solved = dtbtrs(second, dtbtrs(first, masses, uplo="L")[0], uplo="U", diag="U")[0]
        masses, before = solved / solved.sum(axis=0), masses
        if (np.abs(masses - before) <= 1e-12 * np.abs(masses) + 1e-240).all():
            break
    return masses[place, 0], bool(np.abs(masses - before[:, ::-1]).sum() < 1e-10)


def _costs(matrix: sparse.csr_array, counts: np.ndarray) -> list[float]:
    """The seconds that it takes to reach these counts of steps, if the matrix is squared 0, 1, ... times."""
    size, last = matrix.shape[0], int(counts[-1])
    costs, product = [(_CALL + _SPARSE_ENTRY * matrix.nnz) * last], _CALL + _DENSE_ENTRY * size**2
    for squarings in range(1, last.bit_length() if size <= _MOST_DENSE else 0):
        costs.append(squarings * _MULTIPLY_ADD * size**3 + product * (last >> squarings))
    return costs


def evolve(
    matrix: sparse.csr_array, masses: np.ndarray, steps: Sequence[int], core: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """After each of the rising `steps`: the masses given survival, and the log of the survival.

    `core` marks the states that matter in the long run. From a far start, single steps are taken until the
    others are empty, and only the core's matrix is squared.
    """
    counts, taken, log_kept = np.array(steps, dtype=np.int64), 0, 0.0
    costs, forward = _costs(matrix, counts), matrix.T.tocsr()
    seconds = min(*costs, _MOST_SECONDS / 4, allowance().seconds)
    affordable = counts[-1] * seconds / max(costs[0], _CALL) if core.mean() < 0.8 else 0
    while masses[~core].sum() > _NEGLIGIBLE and taken < min(affordable, counts[-1]):
        if taken in steps:
            yield masses, log_kept
        masses, kept = normalised(forward @ np.where(np.abs(masses) > 1e-200, masses, 0))
        taken, log_kept = taken + 1, log_kept + float(kept)
    live = core if taken and masses[~core].sum() <= _NEGLIGIBLE else np.ones_like(core)
    for inside, log in _by_powers(matrix[live][:, live], masses[live], counts[counts >= taken] - taken):
        masses = np.zeros(len(live))
        masses[live] = inside
        yield masses, log_kept + log


def _by_powers(
    matrix: sparse.csr_array, masses: np.ndarray, counts: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    costs = _costs(matrix, counts)
    if min(costs) > min(_MOST_SECONDS, allowance().seconds):
        raise NoExactLaw(
            f"So many steps on a grid of {len(masses):,} nodes would take minutes. "
            "Use fewer steps, a larger step size or a nearer start."
        )
    squarings = int(np.argmin(costs))
    # The low bits of every count are applied as the powers go by, so that only one power is ever held.
    rows, logs = np.tile(masses, (len(counts) if squarings else 1, 1)), np.zeros(len(counts))
    power, log_scale = matrix.toarray() if squarings else matrix, 0.0
    for bit in range(squarings):
        chosen = (counts >> bit) & 1 == 1
        rows[chosen], kept = normalised(rows[chosen] @ power)
        logs[chosen] += kept + log_scale
        power[np.abs(power) < 1e-140] = 0  # Products that underflow are slow.
        power = power @ power
        scale = max(power.sum(axis=1).max(), SMALLEST_RATE)
        power, log_scale = power / scale, 2 * log_scale + math.log(scale)
    forward = power.T if squarings else matrix.T.tocsr()
    columns, remaining = np.ascontiguousarray(rows.T), counts >> squarings
    for index, gap in enumerate(np.diff(remaining, prepend=0)):
        for _ in range(gap):
            moved, kept = normalised((forward @ columns).T)
            columns, logs[index:] = moved.T, logs[index:] + kept + log_scale
        yield columns[:, 0], float(logs[index])
        columns = columns[:, 1:] if squarings else columns


def normalised(masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row of masses divided by its sum, and the log of that sum."""
    total = masses.sum(axis=-1)
    if not (total > SMALLEST_RATE).all():
        raise NoExactLaw("From this start every chain escapes to infinity, so no law is left.")
    return masses / total[..., None], np.log(total)


def leading_moduli(matrix: sparse.csr_array, masses: np.ndarray) -> np.ndarray:
    """The moduli of the two largest eigenvalues. Scaling by the long-run `masses` conditions them well."""
    held = np.flatnonzero(np.abs(masses) > 1e-200)
    root = np.sqrt(np.abs(masses[held]))
    balanced = sparse.diags_array(root) @ matrix[held][:, held] @ sparse.diags_array(1 / root)
    if len(held) <= 150:
        return np.sort(np.abs(np.linalg.eigvals(balanced.toarray())))[:-3:-1]
    try:
        # The square brings eigenvalues near -1 to the shift as well.
        squares = eigs(
            (balanced @ balanced).tocsc(), 4, sigma=1 + 1e-6, v0=np.linspace(1, 2, len(held)), maxiter=100
        )[0]
    except ArpackError:
        raise NoExactLaw("The chain's eigenvalues are too crowded to give a contraction rate.") from None
    return np.sqrt(np.sort(np.abs(squares))[:-3:-1])
