"""On an image, `run` samples and judges each algorithm in turn. It keeps no draws, and writes these files.

- `run_images.png`, `run_pixels.csv`: the observation, and each sampler's posterior mean and sd.
- `run_mean_1.npy`, `run_sd_1.npy`: those maps for the first `case` in `run.csv`, and so on. Each is also
  written as a `.tif` of 32-bit reals.
- `run.csv`: the PSNR, the ESS of the slowest and fastest directions, and the verdict. `prox_error` is the
  largest bound on the prox's error that was found along the chains.
- `run_traces.png`: the chains along those two directions.
- `run_convergence.csv`: the PSNR of the running mean, against the cost. An observed image has no PSNR.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from langevin_bench.config.algorithm import build_algorithm
from langevin_bench.config.compose import Config
from langevin_bench.config.target import build_target
from langevin_bench.core.errors import InputError
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.images.chains import ImageChains, on_common_smoothing
from langevin_bench.diagnosis.images.directions import NAMES, PILOT_STEPS, find_directions
from langevin_bench.diagnosis.images.settings import ImageRunSettings
from langevin_bench.diagnosis.images.summary import sample_image
from langevin_bench.diagnosis.images.verdict import diagnose
from langevin_bench.diagnosis.run import Skips
from langevin_bench.diagnosis.verdict import Diagnosis
from langevin_bench.pipeline.cell import Tables, lead_with
from langevin_bench.sampling.device import require_memory
from langevin_bench.targets.deblurring import Deblurring

_FEWEST_KEPT = 12
"""With fewer steps the estimate of the ESS reads no autocorrelation, and gives its largest value."""
_COPIES_OF_A_CHAIN = 16
"""Its position and sums, now and at the burn-in, and what is computed from them."""
_COPIES_OF_A_PATH = 12


class ImageCase(NamedTuple):
    target: Deblurring
    summary: dict[str, Any]
    diagnosis: Diagnosis
    tables: Tables


@dataclass(frozen=True)
class ImageSweep:
    """The chains that can run, and a record of the pairs that cannot."""

    requests: list[ImageChains]
    skipped: Skips
    steps_given: bool

    @classmethod
    def of(
        cls,
        targets: Sequence[Config],
        algorithms: Sequence[Config],
        settings: ImageRunSettings,
        own_smoothing: bool,
    ) -> "ImageSweep":
        """Check everything without sampling. With `own_smoothing`, each algorithm's stands as it is."""
        built = [build_algorithm(config) for config in algorithms]
        built = built if own_smoothing else list(map(on_common_smoothing, built))
        sweep = cls([], Skips(), settings.step_sizes is not None)
        step_sizes: Sequence[float | None] = settings.step_sizes or (None,)
        sizes = settings.model_dump(include={"calls", "seeds", "chains", "steps", "burn_in"})
        options = {key: getattr(settings, key) for key in ("start", "dtype", "noise")}
        for target in map(build_target, targets):
            assert isinstance(target, Deblurring)
            for algorithm in built:
                for h in step_sizes:
                    with sweep.skipped.noting(target, algorithm):
                        request = ImageChains.at_cost(
                            target, algorithm, step_size=h, options=options, **sizes
                        )
                        sweep.requests.append(_checked(request))
        sweep.skipped.require(sweep.requests)
        return sweep

    def cases(self) -> Iterator[ImageCase]:
        @functools.lru_cache(maxsize=1)
        def directions_of(target: Deblurring) -> Any:
            with progress_bar("Finding the slowest direction", PILOT_STEPS, shown=True) as report:
                return find_directions(target, self.requests[0].seeds, report)

        for request in self.requests:
            target, algorithm, (directions, point) = (
                request.target,
                request.algorithm,
                directions_of(request.target),
            )
            with progress_bar(f"{algorithm.label} on {target.label}", request.steps, shown=True) as report:
                if algorithm.scheme.adjusted and not self.steps_given:
                    request = request.tuned(directions, point, lambda steps: report(0))
                facts, tables = sample_image(request, directions, report)
            diagnosis = diagnose(facts)
            names = {"target": target.name, "algorithm": algorithm.name, "step_size": request.step_size}
            label = algorithm.label + f", h = {request.step_size:g}" * self.steps_given
            summary = {
                **names,
                "target_label": target.label,
                "label": label,
                **facts,
                "verdict": diagnosis.verdict,
            }
            tables["diagnosis"] = pd.DataFrame({"line": diagnosis.lines})
            tables = {name: lead_with(table, **names) for name, table in tables.items()}
            yield ImageCase(target, summary, diagnosis, {"deblurring": pd.DataFrame([summary]), **tables})


def _checked(request: ImageChains) -> ImageChains:
    if request.steps - request.burn_in < _FEWEST_KEPT:
        raise InputError(
            f"{request.algorithm.name} would make {request.steps} steps with a burn-in of {request.burn_in}, "
            f"and an ESS needs {_FEWEST_KEPT} after it. Raise `steps` or `calls`, or lower `burn_in`."
        )
    numbers = _COPIES_OF_A_CHAIN * request.target.dim + _COPIES_OF_A_PATH * len(NAMES) * request.steps
    require_memory(8 * numbers * len(request.seeds) * request.chains, "Use fewer or shorter chains.")
    request.batch()
    return request
