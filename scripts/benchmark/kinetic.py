"""Time the kinetic schemes beside Diffrax's solvers, each with the fewest steps that reach one error.

The target is Gaussian, so the law of the diffusion and that of each scheme are known without sampling. The
error is the W2 between the two laws of the position at the time TIME, over the square root of the dimension.
"""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator
from statistics import geometric_mean

import diffrax_chains
import jax
import jax.numpy as jnp
import numpy as np
from scipy.linalg import expm
from tables import Cells, gain, write_table
from timing import compare, duration

import langevin_bench as lb

FRICTION, TIME, START, ERROR = 2.0, 4.0, 2.0, 1e-3
GAUSSIAN = lb.load_target("gaussian")
PRECISIONS = np.linspace(1, 10, 10)
OURS = {"kinetic_euler": 1, "kinetic_exponential": 1, "ubu": 2, "baoab": 2, "obabo": 2}
ORDERS = OURS | {name: order for name, (order, _) in diffrax_chains.SOLVERS.items()}
HEADER = (
    *("Target", "Order", "Ours (steps)", "Time", "With float64 noise", "Diffrax's best of that order"),
    *("Its time", "Gain", "Its best of any order", "Gain on that"),
)


def diffusion_law() -> np.ndarray:
    """The mean and sd of each position. The gap to the stationary covariance moves as the mean does."""
    flows = np.array([expm(TIME * np.array([[0, 1], [-p, -FRICTION]]))[0, 0] for p in PRECISIONS])
    return np.array([START * flows, np.sqrt((1 - flows**2) / PRECISIONS)])


@functools.cache
def algorithm(name: str):
    return lb.load_algorithm(name, friction=FRICTION)


def step_size(steps: int) -> float:
    return (TIME / steps) ** 2 / 2


def law(name: str, steps: int) -> np.ndarray:
    if name not in OURS:
        return diffrax_chains.law(name, FRICTION, TIME, steps, PRECISIONS, START)
    found = lb.exact_law(GAUSSIAN, algorithm(name), step_size(steps), steps, START)
    return np.array([found.moment(1), np.sqrt(found.moment(2) - found.moment(1) ** 2)])


@functools.cache
def fewest_steps(name: str) -> int:
    def is_enough(steps: int) -> bool:
        return np.sqrt(np.sum((law(name, steps) - diffusion_law()) ** 2) / len(PRECISIONS)) <= ERROR

    most = next(2**power for power in itertools.count(3) if is_enough(2**power))
    return bisect.bisect_left(range(most), True, lo=most // 2, key=is_enough)


def rotated(dim: int) -> tuple[lb.Target, np.ndarray]:
    """The same precisions along other axes, which are returned too. The gradient is two matrix products."""
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(dim, dim)))[0]
    factor = axes * np.sqrt(np.resize(PRECISIONS, dim))
    return lb.Target(dim, lambda x: jnp.sum((x @ factor) ** 2) / 2), axes


def contenders(name: str, target: lb.Target, starts: np.ndarray) -> dict[object, Callable[[], np.ndarray]]:
    """Ours with each precision of noise, or Diffrax's with and without `one_array`."""
    steps = fewest_steps(name)

    def ours(noise: str) -> np.ndarray:
        sizes = {"step_sizes": step_size(steps), "steps": steps, "chains": len(starts), "start": starts}
        return lb.sample(target, algorithm(name), noise=noise, progress=False, **sizes).final[0, 0]

    if name in OURS:
        return {noise: functools.partial(ours, noise) for noise in ("float32", "float64")}
    arguments = jax.device_put((target.energy, starts))
    forms = {form: diffrax_chains.chains(name, FRICTION, TIME, steps, form) for form in (True, False)}
    return {form: lambda run=run: np.asarray(run(*arguments)) for form, run in forms.items()}


def require_law(name: str, draws: np.ndarray) -> None:
    """The chains that were timed must have the law whose error was computed."""
    mean, sd = law(name, fewest_steps(name))
    z = (draws.reshape(-1, len(PRECISIONS)) - mean) / sd
    if not np.abs([z.mean(axis=0), (z.var(axis=0) - 1) / np.sqrt(2)]).max() < 5 / np.sqrt(len(z)):
        raise RuntimeError(f"The chains of {name} do not have their law.")


def rows(label: str, target: lb.Target, axes: np.ndarray, chains: int) -> Iterator[list[object]]:
    """A first-order scheme takes many more steps, so it runs fewer chains. Times are for one chain."""
    counts = {name: chains // (16 if order == 1 else 1) for name, order in ORDERS.items()}
    calls = {
        (name, form): call
        for name, count in counts.items()
        for form, call in contenders(name, target, np.tile(START * axes.sum(axis=1), (count, 1))).items()
    }
    times: dict[str, list[float]] = {name: [] for name in ORDERS}
    for (name, _), timing in compare(calls, repeats=2).items():
        require_law(name, timing.result @ axes)
        times[name].append(timing.warm / counts[name])
    peers = {name: min(times[name]) for name in diffrax_chains.SOLVERS}
    best = min(peers, key=peers.__getitem__)
    for name, order in OURS.items():
        peer = min((peer for peer in peers if ORDERS[peer] == order), key=peers.__getitem__)
        yield [
            *(label, order, f"`{name}` ({fewest_steps(name)})", *map(duration, times[name])),
            *(
                f"{peer} ({fewest_steps(peer)})",
                duration(peers[peer]),
                f"{peers[peer] / times[name][0]:.1f}x",
            ),
            *(f"{best} ({fewest_steps(best)})", f"{peers[best] / times[name][0]:.2f}x"),
        ]


def summary(rows: list[Cells]) -> str:
    gains = [gain(row["Gain"]) for row in rows]
    return (
        f"At an error of {ERROR:g}, the geometric mean of the gain on Diffrax's solvers of the same order is "
        f"{geometric_mean(gains):.1f}x, and the least is {min(gains):.1f}x. Times are for one chain."
    )


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    cases = [("Diagonal, d = 10", GAUSSIAN, np.eye(10), 8192), ("Dense, d = 100", *rotated(100), 1024)]
    table = (row for case in cases for row in rows(*case))
    write_table("kinetic", HEADER, table, ["jax", "diffrax"], summary)
