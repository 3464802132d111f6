"""How smooth a density a step leaves, judged from the way in which its noise moves the position."""

import numpy as np

from langevin_bench.laws.collocation.block import Block
from langevin_bench.laws.collocation.noise import DrawUses, Probes, bends_its_noise, is_blurred
from langevin_bench.laws.marginal import Regularity

_NUDGE, _FLAT, _STALLED, _FAR_OUT = 1e-7, 1e-6, 1e-3, 2.0


class Smoothing:
    """What the step does at some `probes`. Each number of the state typically moves by its `stride`."""

    def __init__(self, block: Block, probes: Probes, draws: DrawUses, stride: np.ndarray) -> None:
        width = block.shape.width
        self._blurred = block.kernel.scheme.has_gaussian_draw or all(
            is_blurred(block.step, probes, axis) for axis in range(width)
        )
        bends = not self._blurred and bends_its_noise(block.step, probes, draws)
        self._jumps = bends or not (self._blurred or block.is_normal[draws.turning].all())
        self._aliased = width == 2 and bool(draws.turning)
        self._landed, slopes = _slopes(block, probes, stride)
        self._flat_by_noise, self._flat = _is_flat(slopes[..., width:]), _is_flat(slopes)
        self._stalls = not self._blurred and _stalls(slopes[..., width:], bends)

    def regularity(
        self, from_a_point: bool, atoms: list[np.ndarray], kinked: bool, resolved: bool
    ) -> Regularity:
        """Of a law on a mesh that holds these `atoms` of each position, and has breaks if `kinked`.

        Without a blur, a smooth step can leave detail of any fineness, unless the mesh has `resolved` it.

        A step that flattens or folds its noise can still keep a density that it was given. But where it also
        contracts the state, it piles that density ever higher, so no start rules out spikes.
        """
        held = np.any([np.isin(self._landed[..., axis], each) for axis, each in enumerate(atoms)], axis=0)
        if ((self._flat_by_noise if from_a_point else self._flat) & ~held).any():
            return Regularity.SINGULAR
        if self._stalls or (not self._blurred and (self._flat_by_noise & ~held).any()):
            return Regularity.SPIKES
        if self._jumps or (kinked and not self._blurred):
            return Regularity.JUMPS
        return Regularity.ALIASED if self._aliased or not (self._blurred or resolved) else Regularity.SMOOTH


def _slopes(block: Block, probes: Probes, stride: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With typical and with wide noise: the next positions, (2, n, width), and their derivatives in the state
    and the draws, (2, n, width, size + draws). Lengths are in strides, and an overflow is left out."""
    size, width = block.size, block.shape.width
    noises = probes.noises * np.where(block.is_normal, [[[1.0]], [[_FAR_OUT]]], 1)
    inputs = np.dstack([np.stack([probes.states] * 2), noises])
    units = np.append(stride, np.ones(noises.shape[2]))
    rows = inputs[:, :, None] + _NUDGE * np.eye(len(units) + 1, len(units), -1) * units
    flat = rows.reshape(-1, len(units))
    landed = block.step(flat[:, :size], flat[:, size:]).states[:, :width].reshape(*rows.shape[:3], width)
    landed = landed[:, (np.abs(landed) < 1e6 * stride[:width]).all(axis=(0, 2, 3))]
    return landed[:, :, 0], ((landed[:, :, 1:] - landed[:, :, :1]) / (_NUDGE * stride[:width])).mT


def _is_flat(slopes: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.svd(slopes, compute_uv=False)[..., -1] < _FLAT)


def _stalls(slopes: np.ndarray, bends: bool) -> bool:
    """Whether the volume that the draws sweep out vanishes somewhere. It must if it changes sign, unless the
    step `bends`, as a reflection does."""
    slopes = slopes[..., slopes.any(axis=(0, 1, 2))]
    if slopes.shape[-1] != slopes.shape[-2]:
        return False
    first, second = np.abs(np.linalg.det(slopes)) if bends else np.linalg.det(slopes)
    return bool((first * second < _STALLED * np.maximum(first**2, second**2)).any())
