"""The posterior of an image that is seen blurred and with noise, under a total-variation prior."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.core.fusion import stored
from langevin_bench.core.numerics import Side
from langevin_bench.targets.penalties import TotalVariation2D
from langevin_bench.targets.potentials import Potential
from langevin_bench.targets.target import Target

Boundary = Literal["reflect", "periodic"]
Image = TypeVar("Image", Array, np.ndarray)

_PAD_MODES = {"reflect": "symmetric", "periodic": "wrap"}
_GAUSSIAN_REACH = 4
"""In standard deviations."""
MOST_SEARCHED_PIXELS = 400
"""The largest image that gets a reference, and the searches of `check`."""


def blur_taps(kind: Literal["uniform", "gaussian"], width: float) -> np.ndarray:
    """The weights along one axis of a blur whose full width at half maximum is `width` pixels."""
    if kind == "uniform":
        reach = max(math.ceil((width - 1) / 2), 0)
        taps = np.minimum((width + 1) / 2 - np.abs(np.arange(-reach, reach + 1)), 1)
    else:
        sd = width / math.sqrt(8 * math.log(2))
        reach = round(_GAUSSIAN_REACH * sd)
        taps = np.exp(-((np.arange(-reach, reach + 1) / sd) ** 2) / 2)
    return taps / taps.sum()


def blur(image: Image, taps: Any, boundary: Boundary) -> Image:
    """Convolve both axes with symmetric taps, in NumPy or JAX. With either boundary the map is symmetric.

    For the usual widths, sums of shifted copies take a sixth of the time of a pair of FFTs.
    """
    (rows, columns), reach, pad = image.shape, len(taps) // 2, image.__array_namespace__().pad

    def keep(function: Callable[[Any], Any], argument: Any) -> Any:
        return stored(taps[0] >= 0, function, argument) if isinstance(image, Array) else function(argument)

    def convolved(shifted: Callable[[int], Any]) -> Any:
        pairs = (taps[shift] * (shifted(shift) + shifted(2 * reach - shift)) for shift in range(reach))
        return sum(pairs, taps[reach] * shifted(reach))

    padded = keep(lambda image: pad(image, reach, _PAD_MODES[boundary]), image)
    down = keep(lambda padded: convolved(lambda shift: padded[shift : shift + rows]), padded)
    return convolved(lambda shift: down[:, shift : shift + columns])


@dataclass(frozen=True)
class BlurLikelihood(Potential):
    """f(x) = |A x - observation|^2 / (2 noise^2), where A blurs. The gradient applies A'A as one blur."""

    observation: np.ndarray
    back_projection: np.ndarray
    taps: np.ndarray
    taps_twice: np.ndarray
    noise: float
    shape: tuple[int, int] = field(metadata={"static": True})
    boundary: Boundary = field(metadata={"static": True})

    @classmethod
    def of(
        cls, observation: np.ndarray, taps: np.ndarray, boundary: Boundary, noise: float
    ) -> "BlurLikelihood":
        back, (rows, columns) = blur(observation, taps, boundary), observation.shape
        twice = np.convolve(taps, taps)
        return cls(observation.ravel(), back.ravel(), taps, twice, noise, (rows, columns), boundary)

    def value(self, x: Array) -> Array:
        residual = blur(x.reshape(self.shape), self.taps, self.boundary).ravel() - self.observation
        return jnp.sum(residual**2) / (2 * self.noise**2)

    def gradient(self, x: Array, side: Side = "least_norm") -> Array:
        twice = blur(x.reshape(self.shape), self.taps_twice, self.boundary).ravel()
        return (twice - self.back_projection) * (1 / self.noise**2)

    def is_finite(self, x: Array) -> Array:
        """A quadratic is finite wherever a chain has not run away."""
        return jnp.array(True)

    def scaled(self, beta: float) -> Potential:
        return replace(self, noise=self.noise / math.sqrt(beta))

    def constants(self) -> dict[str, float]:
        """The blur keeps a constant image and shrinks every other, and may all but remove some."""
        return {"m": 0.0, "L": self.noise**-2}


class Deblurring(Target):
    """x is the image row by row. `truth` is the clean image, (rows, columns), if that is known.

    Total variation ignores a constant image and the blur keeps it. So the posterior is proper, and along that
    direction it is exactly Gaussian with the sd `noise`, with or without Moreau smoothing.
    """

    def __init__(
        self, likelihood: BlurLikelihood, penalty: TotalVariation2D, truth: np.ndarray | None, **settings: Any
    ) -> None:
        super().__init__(likelihood.observation.size, likelihood, penalty, **settings)
        self.truth = truth

    @property
    def likelihood(self) -> BlurLikelihood:
        assert isinstance(self.energy.smooth, BlurLikelihood)
        return self.energy.smooth

    @property
    def prior(self) -> TotalVariation2D:
        assert isinstance(self.energy.penalty, TotalVariation2D)
        return self.energy.penalty

    @property
    def observation(self) -> np.ndarray:
        return self.likelihood.observation.reshape(self.likelihood.shape)

    def psnr(self, image: np.ndarray) -> float:
        """The peak signal-to-noise ratio in decibels, for a peak of 1; NaN without a clean image."""
        if self.truth is None:
            return math.nan
        with np.errstate(divide="ignore", over="ignore"):
            return float(-10 * np.log10(np.mean((np.ravel(image) - self.truth.ravel()) ** 2)))


def is_large_image(target: Target) -> bool:
    return isinstance(target, Deblurring) and target.dim > MOST_SEARCHED_PIXELS


def require_no_large_image(target: Target, work: str) -> None:
    if is_large_image(target):
        raise UnsupportedError(
            f"{work} is too slow for an image of over {MOST_SEARCHED_PIXELS} pixels, and this has "
            f"{target.dim:,}. Lower target.side."
        )


def refuse_annealing_an_image(target: Target) -> None:
    if isinstance(target, Deblurring):
        raise UnsupportedError(
            "An image cannot be annealed. Its prior has no finite integral, so log Z is no evidence. And the "
            "blur makes the posterior so stiff that even 9 pixels take over 100 million gradients. Sample it "
            "with `run`."
        )
