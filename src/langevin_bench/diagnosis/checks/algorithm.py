"""`check algorithm=NAME` makes these checks.

- `shapes`, `finite`: a step is traced, and is taken from points that include a mode, where g = 0.
- `taming`: without Metropolis, b must tend to g as h falls, for |g| up to about 1e4.
- `log_proposal`: after one step from each reference draw, an accepted move must be as likely as its reverse.
- `generator`: one very short step from each reference draw must not shift the law. This finds a missing
  divergence term, or noise of the wrong size. It is for unadjusted steps with no state, other than the Euler
  step, off boxes.
- `cost`: fails if a step of a class makes more oracle calls than `gradients` declares.
- `adjusted`: a warning if a step rejects at random and keeps the target, but does not declare that.
- `runs`: why the algorithm is refused on a target. It is a failure if you named that target.
- `bias`: the bias must vanish as h falls. It is tried on a skewed law with a kink (d = 1), on N(0, I) (d =
  6), on a box if the step reads its walls, and on each target that you name.

`log_proposal` and `generator` use up to 131,072 draws, and each raises a false alarm about once in 10,000
runs.
"""

import functools
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from langevin_bench.core.compilation import quick_jit
from langevin_bench.core.errors import InputError, UnsupportedError
from langevin_bench.core.precision import in_float64
from langevin_bench.core.progress import progress_bar
from langevin_bench.diagnosis.checks.bias import check_bias
from langevin_bench.diagnosis.checks.result import CheckResult, place
from langevin_bench.diagnosis.checks.taming import check_taming
from langevin_bench.diagnosis.checks.whole import check_sampler
from langevin_bench.kernels import Algorithm, Kernel, Noise
from langevin_bench.kernels.density import WrongDensityError
from langevin_bench.kernels.graph import WALLS
from langevin_bench.sampling.metering import understatement
from langevin_bench.targets import Target
from langevin_bench.targets.derived import derive_constants
from langevin_bench.targets.penalties import L1, Box
from langevin_bench.targets.regression import LeastSquares, Logistic

_STEP = 0.01


@functools.cache
def probe_targets() -> tuple[Target, Target]:
    """A skewed law with a kink in one dimension, and N(0, I) in six.

    Both are regressions, so that a minibatch method can run on them, and both have exact laws.
    """
    skewed = Logistic(np.linspace(0.5, 1.5, 8)[:, None], np.array([1.0, 1, 0, 1, 1, 1, 0, 1]))
    round_ = LeastSquares.of(np.eye(6), np.zeros(6), 1.0)
    kinked = Target(
        1, skewed, L1(0.5), constants=derive_constants(skewed.constants(), L1(0.5), 1), name="kinked, d = 1"
    )
    return kinked, Target(
        6, round_, constants=derive_constants(round_.constants(), None, 6), name="Gaussian, d = 6"
    )


@functools.cache
def _walled_probe() -> Target:
    """For a step that reads the walls, which the other probes would never show it."""
    return Target(2, LeastSquares.of(np.eye(2), np.zeros(2), 1.0), Box(-0.5, 2.0), name="box, d = 2")


@in_float64
def check_algorithm(algorithm: Algorithm, targets: Sequence[Target] = ()) -> list[CheckResult]:
    """Shapes, finite steps, the declared cost, and the bias on the two probes and on each of `targets`."""
    if algorithm.sampler is not None:
        return check_sampler(algorithm, probe_targets()[1], list(targets))
    results, usable = [], []
    walled = [] if algorithm.scheme.names.isdisjoint(WALLS) else [_walled_probe()]
    for target in (*probe_targets(), *walled, *targets):
        try:
            algorithm.kernel(target, _STEP)
        except UnsupportedError as reason:
            results.append(
                CheckResult("runs", "fail" if target in targets else "skipped", str(reason), target.name)
            )
        except WrongDensityError as error:
            results.append(CheckResult("log_proposal", "fail", str(error), target.name))
        except InputError as error:
            results.append(CheckResult("shapes", "fail", str(error), target.name))
        else:
            usable.append(target)
    if not usable and any(result.check == "log_proposal" for result in results):
        return results
    if not usable:
        return [
            *results,
            CheckResult("bias", "cannot tell", "it ran on no target. Name one with target=NAME"),
        ]
    if not any(result.check == "shapes" for result in results):
        results.append(
            CheckResult("shapes", "pass", "a step keeps the shapes of the position and the memory")
        )
    # The last probe has a point where the gradient is exactly 0, which a user's target may not.
    for target in [target for target in usable if target not in targets][-1:]:
        results += _single_steps(algorithm.kernel(target, _STEP), target)
    with progress_bar(f"Checking {algorithm.label}", len(usable), shown=True) as advance:
        for target in usable:
            results += [result._replace(on=target.name) for result in check_bias(target, algorithm)]
            advance(1)
    return results


@quick_jit
@functools.partial(jax.vmap, in_axes=(None, 0, None))
def _one_step(kernel: Kernel, x: Array, noise: Noise) -> tuple[Array, Array]:
    state, info = kernel.step(kernel.start(x, noise), noise, jnp.int32(0))
    return state.position, info.drift


def _single_steps(kernel: Kernel, target: Target) -> Iterator[CheckResult]:
    random, scheme = np.random.default_rng(0), kernel.scheme
    points = (
        np.append(0, np.geomspace(1e-3, 1e4, 31))[:, None] * random.standard_normal((32, target.dim)) + 0.0
    )
    points = points if target.box is None else np.clip(points, *target.box)
    normal = random.standard_normal((scheme.integrator.normals, target.dim))
    results = np.hstack(_one_step(kernel, points, Noise(normal, random.random(scheme.uniforms))))  # type: ignore[arg-type]
    if len(bad := points[~np.isfinite(results).all(axis=1) & (np.abs(points).max(axis=1) < 10)]):
        hint = "" if bad[0].any() else ". Look for a division by a norm of 0"
        detail = f"the step or its drift is not finite from {place(bad[0])}{hint}"
        yield CheckResult("finite", "fail", detail, target.name)
    else:
        yield CheckResult(
            "finite", "pass", "a step is finite from points around the mode, and from the mode itself"
        )
    if scheme.taming and not scheme.adjusted:
        yield check_taming(kernel, points)
    if scheme.integrator.reads is None and (factor := understatement(kernel)) > 1:
        declared = scheme.integrator.gradients
        detail = (
            f"a step makes {factor * declared:.0f} oracle calls but declares {declared:g}. The leaderboard "
            "counts them, but `run` and sweeps would report too few. Set `gradients` in the class"
        )
        yield CheckResult("cost", "fail", detail)
