"""Many chains of one algorithm on one target."""

import inspect
import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import jax
import numpy as np
from numpy.typing import ArrayLike

from langevin_bench.core.arguments import seed_list, whole_number
from langevin_bench.core.errors import InputError, UnsupportedError, suggestion
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.kernels import Algorithm, Integrator, Kernel
from langevin_bench.kernels.algorithm import scheduled_steps
from langevin_bench.sampling import device, engine, tiles
from langevin_bench.sampling.noise import NoiseSource
from langevin_bench.sampling.recorder import Recorder, require_room
from langevin_bench.sampling.run import Run
from langevin_bench.sampling.starts import Start
from langevin_bench.sampling.timeline import Timeline, log_spaced
from langevin_bench.targets import Target, finiteness
from langevin_bench.targets.target import require_target

Precision = Literal["float32", "float64"]

_CALLS_TO_REPAY_TUNING = 8


@dataclass
class History:
    """What a run leaves so that a longer one can extend its chains, with the result of one unbroken run."""

    recorder: Recorder | None = None
    ends: dict[int, engine.Chain] = field(default_factory=dict)
    """Of each tile, by its first lane."""


@dataclass(frozen=True)
class Batch:
    """A checked request for chains. Making one does no sampling, so a plan can be refused before any work."""

    target: Target
    label: str
    kernels: Kernel
    seeds: np.ndarray
    chains: int
    start: Start
    timeline: Timeline
    program: engine.Program
    tiles: list[tiles.Tile]

    @property
    def coordinate_steps(self) -> int:
        return self.start.centre.size * self.timeline.steps

    def of_seed(self, index: int) -> "Batch":
        """The part of this batch that belongs to one of its seeds."""
        seeds = self.seeds[[index]]
        size = min(len(self.tiles[0].seed_index), math.ceil(self.chains / tiles.workers()))
        split = tiles.split(seeds, self.chains, size)
        return replace(self, seeds=seeds, start=self.start.of_seed(index), tiles=split)

    def _steps_per_call(self, lanes: int) -> int:
        return tiles.steps_per_call(self.target, self.kernels.scheme, len(self.kernels.h) * lanes)

    def _is_surely_finite(self) -> bool:
        """Whether the check for divergence can leave U out, which may cost more than the gradient."""
        scheme = self.kernels.scheme
        looks_at_u = not scheme.metropolis and type(scheme.integrator).is_defined is Integrator.is_defined
        return (
            looks_at_u and self.program.noise.dtype == "float64" and finiteness.is_surely_finite(self.target)
        )

    @in_float64
    def run(self, progress: bool = False, history: History | None = None, once: bool = False) -> Run:
        """`once` says that the program is not used again, so only this run can repay its tuning."""
        lanes, timeline = len(self.seeds) * self.chains, self.timeline
        recorder = Recorder(self.kernels.scheme, self.program, timeline, len(self.kernels.h), lanes)
        if history is not None:
            if history.recorder is not None:
                recorder.take_over(history.recorder)
            history.recorder, timeline = recorder, recorder.timeline
        kernels = jax.device_put(with_precision(self.kernels, self.program.noise.dtype))
        most_steps, thin = self._steps_per_call(len(self.tiles[0].seed_index)), timeline.thin or 1
        brief = once and timeline.steps < _CALLS_TO_REPAY_TUNING * self._steps_per_call(lanes)
        advance = tiles.compiled_for_tiles(engine.advance, self.target.dim, "program", brief)
        provable = self._is_surely_finite()
        with progress_bar(self.label, lanes * (timeline.steps - timeline.first), progress) as advance_bar:

            def work(tile: tiles.Tile, cancelled: threading.Event) -> None:
                starts = self.start.draw(self.target.energy, tile.lanes, tile.seed_index)
                starts = starts.astype(self.program.noise.dtype, copy=False)
                *fixed, chains = engine.begin(self.program, kernels, tile.lanes, starts)
                proved = provable and np.max(np.asarray(fixed[1])) <= finiteness.RADIUS**2
                program = self.program._replace(surely_finite=bool(proved))
                if history is not None:
                    chains = history.ends.get(tile.place.start, chains)
                for first, stop in timeline.segments(most_steps, self.program.draws_per_call):
                    if cancelled.is_set():
                        return
                    draws = None
                    if stop > first:
                        base = timeline.burn_in + timeline.draws_until(first) * thin
                        span = np.array([first, stop, base, thin]).astype(np.int32)
                        chains, draws = advance(program, kernels, *fixed, chains, span)
                        chains.watch.block_until_ready()
                    recorder.record(tile, chains, draws, first, stop)
                    if stop == timeline.burn_in and self.program.moments:
                        chains = engine.restart_moments(chains)
                    advance_bar(tile.count * (stop - first))
                if history is not None:
                    history.ends[tile.place.start] = chains

            tiles.run_tiles(work, self.tiles)
        last_steps = scheduled_steps(self.kernels, np.array([timeline.steps]))[:, 0]
        recorder.require_precision(self.target, last_steps)
        draw_steps = scheduled_steps(self.kernels, timeline.draw_iterations)
        return recorder.finish(self.kernels.scheme, self.kernels.h, self.seeds, draw_steps)


def with_precision(kernel: Kernel, dtype: str) -> Kernel:
    """The kernel with its real numbers, data included, in this type."""
    arrays = jax.tree.map(np.asarray, kernel)
    return jax.tree.map(
        lambda leaf: leaf.astype(dtype, copy=False) if leaf.dtype.kind == "f" else leaf, arrays
    )


@in_float64
def prepare(
    target: Target,
    algorithm: Algorithm,
    *,
    step_sizes: ArrayLike,
    seeds: int | Sequence[int] = (0,),
    chains: int = 256,
    steps: int = 1000,
    start: Any = None,
    burn_in: int = 0,
    thin: int | None = None,
    checkpoints: int | Sequence[int] | None = None,
    moments: bool | None = None,
    support: bool = False,
    sweep: Mapping[str, ArrayLike] | None = None,
    dtype: Precision = "float64",
    noise: Precision = "float32",
    tile_size: int | None = None,
) -> Batch:
    """Check the arguments of `sample`."""
    require_kinds(target, algorithm)
    kernels, scheme = algorithm.kernels(target, step_sizes, sweep), algorithm.scheme
    if support and target.energy.penalty is None:
        raise UnsupportedError(f"{target.name} has no penalty, so no prox has a support.")
    if support and not (scheme.drift == "moreau" or scheme.integrator.takes_prox):
        raise UnsupportedError(f"{algorithm.name} takes no prox, so it has no support size.")
    seed_array, chains = seed_list(seeds), whole_number("chains", chains)
    timeline, rows = Timeline.of(steps, burn_in, thin, checkpoints), len(kernels.h)
    _check_schedule(algorithm, kernels, timeline.steps)
    source = NoiseSource.of(scheme, target.dim, noise, dtype)
    moments = timeline.burn_in > 0 if moments is None else moments
    program = engine.Program(source, target.period, bool(moments), bool(support), unroll=tiles.unroll())
    require_room(program, timeline, rows * len(seed_array) * chains)
    source.require_addresses(chains)
    start = Start.of(start, target, (rows, len(seed_array), chains, target.dim))

    total = len(seed_array) * chains
    size = tiles.best_size(target, total, rows, tiles.window_of(scheme)) if tile_size is None else tile_size
    split = tiles.split(seed_array, chains, whole_number("tile_size", size, most=total))
    if timeline.thin:
        per_draw = rows * len(split[0].seed_index) * target.dim
        slots = max(device.sizes().draw_buffer // per_draw, 1)
        if device.is_accelerator():  # The whole buffer is copied to the host, however few draws it has.
            slots = min(slots, 2 ** timeline.draws.bit_length())
        program = program._replace(draws_per_call=slots)
    label = f"{algorithm.label} on {target.label}"
    return Batch(target, label, kernels, seed_array, chains, start, timeline, program, split)


def require_kinds(target: Any, algorithm: Any) -> None:
    require_target(target)
    if not isinstance(algorithm, Algorithm):
        raise InputError(f"The algorithm must come from lb.load_algorithm(name), not be {algorithm!r:.60}.")


def _check_schedule(algorithm: Algorithm, kernels: Kernel, steps: int) -> None:
    iterations = np.array([0, *log_spaced(steps, 4096)] if algorithm.scheme.schedule else [0])
    sizes = scheduled_steps(kernels, iterations)
    for row, column in np.argwhere(~(np.isfinite(sizes) & (sizes > 0)))[:1]:
        raise InputError(
            f"The schedule of {algorithm.name} gives a step of {sizes[row, column]:g} at k = "
            f"{iterations[column]}. It must be finite and above 0 for k = 0 to {steps}."
        )


def sample(target: Target, algorithm: Algorithm, *, progress: bool = True, **settings: Any) -> Run:
    """Run many chains of one algorithm, for several step sizes and seeds, in one compiled program.

    A chain's path depends on its seed, its number and its step size, and not on the rest of the batch. Other
    step sizes, seeds, starts, params and numbers of steps reuse the compiled program.

    The work is done in float64 whatever your JAX settings, which are left as they were. Memory grows with
    what is recorded, and a run whose results would take over half of the free memory is refused. One seed
    gives at most 2^28 random numbers a step (chains times dim), for at most 2^31 - 2 steps.

    Args:
        target: The law to sample.
        algorithm: The sampler.
        progress: Show a bar when standard error is a terminal.

    Settings:
        step_sizes: One or more values of h. Required.
        seeds: A list or range of up to 10,000 different whole numbers under 2^32; [0] by default.
        chains, steps: 256 chains for each seed and 1,000 steps by default. `steps` includes the burn-in.
        start: A number for every coordinate, an array of shape (dim,) or (chains, dim), or a Gaussian such as
            `{"mean": 0, "sd": 2}`. By default the starts are uniform within two sds of the target's `start`,
            or on [-2, 2] in each coordinate, and are kept where U is finite.
        burn_in, thin: With `thin`, every thin-th position after the burn-in is kept in `draws`.
        checkpoints: A number of log-spaced iterations, or a list of them, to keep in `snapshots`.
        moments: Keep running means and variances. On by default when there is a burn-in.
        support: Count the non-zero coordinates in the prox's output.
        sweep: A value for each step size of an algorithm's parameter, or of `smoothing`: `{"c": [1, 2]}`.
        dtype: The type of the state: "float64" by default, or "float32".
        noise: "float32" normals (the default) are faster and stop at 6.3 sigma; "float64" ones at 8.2. Use
            the latter where rare escapes are the subject.
        tile_size: Chains that run together. It changes speed and memory, not results.

    Returns:
        The chains. Read their `status` before any other number.
    """
    known = inspect.signature(prepare).parameters
    for name in settings.keys() - known.keys():
        raise InputError(f"sample has no setting '{name}'. {suggestion(name, known)}")
    if "step_sizes" not in settings:
        raise InputError("sample needs `step_sizes`, such as step_sizes=[0.01, 0.1].")
    return prepare(target, algorithm, **settings).run(progress)
