"""The settings of `run`, `anneal` and `score`. Nothing here imports JAX, so refusals are quick."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, field_validator

from langevin_bench.config.compose import Schema
from langevin_bench.core.arguments import positive_numbers, seed_list, whole_number


class _Batched(Schema):
    """What is None is chosen for each target and algorithm."""

    step_sizes: list[float] | None = None
    """One or more values of the step size h. Left out, the step is tuned."""
    seeds: list[int] = [0, 1, 2, 3]  # noqa: RUF012
    """The seeds, as a list such as `[0,1]`."""

    @field_validator("step_sizes", mode="before")
    @classmethod
    def _positive(cls, values: Any) -> list[float]:
        sizes = list(dict.fromkeys(positive_numbers("step sizes", values).tolist()))
        if len({f"{size:g}" for size in sizes}) < len(sizes):
            raise ValueError("two of them agree to 6 digits, so their results could not be told apart.")
        return sizes

    @field_validator("seeds", mode="before")
    @classmethod
    def _distinct(cls, values: Any) -> list[int]:
        return seed_list(values).tolist()


class RunSettings(_Batched):
    """The settings of `run`, besides `target` and `algorithm`."""

    chains: int = 8
    """The number of chains for each seed."""
    steps: int | None = None
    """The length of each chain, burn-in included. Left out, the chains run until they mix."""
    burn_in: int | None = None
    """The steps to discard. Left out, it is a quarter of `steps`, or less in a run that was extended."""
    thin: int | None = None
    """Keeps every thin-th position. Left out, 32 chains keep up to about 32,000 draws in all."""
    start: Any = None
    """A number, a point such as `[1,2]`, a point for each chain, or `start.mean=0 start.sd=2`. Left out, the
    starts are dispersed.
    """
    checkpoints: Any = None
    """The iterations at which to score all chains as one ensemble: a list, or how many to space evenly on a
    log scale.
    """
    precondition: StrictBool | None = None
    """Whether HMC runs in coordinates that a warm-up has rescaled. Left out, it does unless you give
    `algorithm`, `step_sizes` or `checkpoints`, or the target is periodic, or it has no subgradient and is not
    a box. Other algorithms take `algorithm.precondition`.
    """
    dtype: Literal["float32", "float64"] = "float64"
    """The precision of the chains' state."""
    noise: Literal["float32", "float64"] = "float32"
    """The precision of the normal draws."""
    reference: StrictBool | None = None
    """`false` skips the reference, and with it the distances and the tests for bias. Left out, it is skipped
    only where hundreds of terms of U could each hide a mode, as in a mixture likelihood.
    """
    save_draws: StrictBool = False
    """Writes the draws as netCDF."""

    @field_validator("chains", "steps", "burn_in", "thin", mode="before")
    @classmethod
    def _whole(cls, value: Any, about: Any) -> int:
        return whole_number(about.field_name, value, least=int(about.field_name != "burn_in"))


class AnnealSettings(_Batched):
    """The settings of `anneal`, besides `target`, `algorithm` and `annealing`."""

    seeds: list[int] = [0]  # noqa: RUF012
    """The seeds, as a list such as `[0,1]`. Each gives one estimate."""
    levels: int | None = None
    """The number of levels T. Left out, levels are added until the weights of a pilot run are even enough."""
    moves: int | None = None
    """The moves at each level. Left out, it is 4, or is tuned if `levels` or `budget` is given."""
    particles: int | None = None
    """The number of particles. Left out, it is 4,096, or more where a standard error of 0.02 in log Z needs
    more.
    """
    budget: int | None = None
    """The gradient calls for each particle. Pilot runs divide them between levels and moves."""
    resample: StrictBool | Annotated[float, Field(ge=0, le=1)] = False
    """Resamples when the effective sample size falls under this share of the particles. `true` is 0.5."""
    weights: Literal["backward", "plain"] = "backward"
    """`backward` makes the estimate of Z unbiased at any step size. `plain` is a negative control, and is
    biased under unadjusted moves.
    """
    start: Any = None
    """The Gaussian to start from, as `start.mean=0 start.sd=2`. Left out, it is the target's `start`, or else
    N(0, I) or a mixture fitted to the modes.
    """
    pilot_seed: int = 0
    """The seed of the pilot runs. Runs that share it have the same levels and steps."""
    noise: Literal["float32", "float64"] = "float32"
    """The precision of the normal draws."""
    reference: StrictBool | None = None
    """Whether to check the run against reference draws. Left out, it is done where they are quick to make:
    exact draws, or Gibbs in up to 64 dimensions. `true` allows NUTS too.
    """
    save_samples: StrictBool = False
    """Writes every particle with its log weight."""

    @field_validator("levels", "moves", "particles", "budget", "pilot_seed", mode="before")
    @classmethod
    def _whole(cls, value: Any, about: Any) -> int:
        name = about.field_name
        return whole_number(name, value, least={"particles": 2, "pilot_seed": 0}.get(name, 1))


class ScoreSettings(Schema):
    """The settings of `score`, besides `target`."""

    columns: list[str] | None = None
    """The columns that hold the draws, in the order of the target's coordinates. A name such as `theta`
    stands for all of its entries.
    """
    scale: Literal["standardised", "file"] | None = None
    """For a model of data: whether the draws are `standardised` coefficients, or in the units of the data
    `file`.
    """
    reference: StrictBool = True
    """`false` skips the reference, and with it the distances and the tests for bias."""
