"""Time the metrics beside POT, dcor and ArviZ. Name some groups to run only those."""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np
from tables import write_table
from timing import compare, duration

from langevin_bench import metrics
from langevin_bench.metrics.line import random_directions


def samples(n: int, m: int, dim: int, shift: float = 0.1) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, dim)), rng.normal(size=(m, dim)) + shift


def energy() -> Iterator[tuple]:
    import dcor

    peer = partial(dcor.energy_distance, estimation_stat="u_statistic")
    for n, dim in [(256, 10), (4096, 1), (2048, 10), (1024, 100)]:
        pair = samples(n, n, dim)
        yield f"Energy, n = {n:,}, d = {dim}", "dcor", metrics.energy_distance, peer, pair


def line() -> Iterator[tuple]:
    import ot

    def peer(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        return np.sqrt(ot.wasserstein_1d(x[:, 0], y[:, 0], weights, p=2))

    def weighted(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        return metrics.wasserstein(x, y, x_weights=weights)

    for n, m in [(256, 256), (4096, 4096), (10**6, 10**6), (10**5, 30_000)]:
        yield f"1-D W2, n = {n:,} and {m:,}", "POT", metrics.wasserstein, peer, samples(n, m, 1)
    weights = np.random.default_rng(0).dirichlet(np.ones(10**5))
    yield "1-D W2, n = 100,000, weighted", "POT", weighted, peer, (*samples(10**5, 10**5, 1), weights)


def sliced() -> Iterator[tuple]:
    import ot

    def peer(x: np.ndarray, y: np.ndarray) -> float:
        return ot.sliced_wasserstein_distance(x, y, projections=random_directions(128, x.shape[1], 0).T)

    for n, m, dim in [(256, 256, 10), (4096, 4096, 10), (4096, 4096, 100), (16_384, 5000, 10)]:
        yield (
            f"Sliced W2, n = {n:,} and {m:,}, d = {dim}",
            "POT",
            metrics.sliced_wasserstein,
            peer,
            samples(n, m, dim),
        )


def transport() -> Iterator[tuple]:
    import ot

    def peer(x: np.ndarray, y: np.ndarray) -> float:
        return np.sqrt(ot.emd2([], [], ot.dist(x, y), numItermax=10**9))

    for n, m, dim in [(256, 256, 10), (2048, 2048, 2), (2048, 2048, 10), (2048, 2048, 100), (2048, 1000, 10)]:
        yield (
            f"Exact W2, n = {n:,} and {m:,}, d = {dim}",
            "POT",
            metrics.wasserstein,
            peer,
            samples(n, m, dim),
        )


def diagnostics() -> Iterator[tuple]:
    import arviz as az
    from scipy.signal import lfilter

    for shape in [(4, 500, 2), (16, 2000, 100)]:
        draws = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=shape), axis=1)
        dataset = az.convert_to_dataset(draws)
        for name, ours, theirs in [("ESS", metrics.ess, az.ess), ("R-hat", metrics.rhat, az.rhat)]:
            label = f"{name}, {' x '.join(f'{size:,}' for size in shape)}"
            yield label, "ArviZ", ours, lambda _, f=theirs, data=dataset: f(data)["x"].values, (draws,)


GROUPS = {group.__name__: group for group in (energy, line, sliced, transport, diagnostics)}


def rows(groups: list[str], repeats: int) -> Iterator[list[str]]:
    for group in groups:
        for work, peer_name, ours, peer, arguments in GROUPS[group]():
            calls = {"ours": partial(ours, *arguments), "peer": partial(peer, *arguments)}
            mine, theirs = compare(calls, repeats).values()
            np.testing.assert_allclose(mine.result, theirs.result, rtol=1e-6, err_msg=work)
            times = [duration(t) for t in (mine.first, theirs.first, mine.warm, theirs.warm)]
            yield [work, peer_name, *times, f"{theirs.warm / mine.warm:.1f}x"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    header = ["Work", "Library", "Ours, first call", "Peer, first call", "Ours", "Peer", "Speed-up"]
    name = "metrics" if options.groups == list(GROUPS) else None
    write_table(
        name, header, rows(options.groups, options.repeats), ["numpy", "scipy", "pot", "dcor", "arviz"]
    )
