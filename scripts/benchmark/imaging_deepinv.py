"""deepinv's side of imaging.py, which runs this with another Python and sends it one request on each line."""

import itertools
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import deepinv
import numpy as np
import torch

STEP_SIZES, RELAXATIONS = (1, 1.5, 2, 3, 5, 10, 100, 0.7, 0.5, 0.3, 0.1, 0.01), (1.5, 1.3, 1.1, 1, 1.7, 1.99)
STARTS = ("last dual", "cold", "last primal and dual")
MOST_ITERATIONS = 40


class Denoiser(deepinv.models.TVDenoiser):
    """deepinv starts from its last primal and dual. The other starts can suit a chain better."""

    def __init__(self, start: str, tau: float, rho: float, iterations: int) -> None:
        super().__init__(tau=tau, rho=rho, n_it_max=iterations, crit=0)
        self.start = start

    def forward(self, y: torch.Tensor, ths: float) -> torch.Tensor:
        self.restart = self.restart or self.start == "cold"
        self.x2 = y if self.start == "last dual" else self.x2
        return super().forward(y, ths)


class Envelope(deepinv.optim.Prior):
    """The Moreau envelope. deepinv's ScorePrior would divide by a floor, as the threshold is so small."""

    def __init__(self, denoiser: Denoiser, smoothing: float) -> None:
        super().__init__()
        self.denoiser, self.smoothing = denoiser, smoothing

    def grad(self, x: torch.Tensor, threshold: float) -> torch.Tensor:
        return (x - self.denoiser(x, threshold)) / self.smoothing


class Likelihood(deepinv.optim.L2):
    """With A'y computed once, which halves the FFTs of deepinv's own gradient."""

    def __init__(self, noise: float, back_projection: torch.Tensor) -> None:
        super().__init__(noise)
        self.back_projection = back_projection

    def grad(self, x: torch.Tensor, y: torch.Tensor, physics: deepinv.physics.Physics) -> torch.Tensor:
        return self.norm * (physics.A_adjoint_A(x) - self.back_projection)


class Peer:
    def __init__(self, path: str, dtype: str, noise: str) -> None:
        problem, self.noise = np.load(path), getattr(torch, noise)
        self.images = {
            name: torch.tensor(problem[name], dtype=getattr(torch, dtype))[None, None]
            for name in ("observation", "kernel", "before", "x")
        }
        self.exact, self.drift = problem["exact"], problem["drift"]
        self.h, self.smoothing, self.threshold, sd = problem["numbers"].tolist()
        self.blur = deepinv.physics.BlurFFT(self.images["x"].shape[1:], self.images["kernel"])
        self.likelihood = Likelihood(sd, self.blur.A_adjoint(self.images["observation"]))

    def error(self, nearest: torch.Tensor) -> float:
        return float(np.sqrt(np.mean((nearest[0, 0].numpy() - self.exact) ** 2)) / self.threshold)

    def tune(self, allowed: float) -> dict:
        """The settings with which the prox first gets within this error, one step after it converged."""
        (earlier := Denoiser("cold", 1, 1.5, 100))(self.images["before"], self.threshold)
        most, best = MOST_ITERATIONS, None
        for start, tau, rho in itertools.product(STARTS, STEP_SIZES, RELAXATIONS):
            denoiser = Denoiser(start, tau, rho, 1)
            denoiser.restart, denoiser.x2, denoiser.u2 = False, earlier.x2, earlier.u2
            for iterations in range(1, most + 1):
                error = self.error(denoiser(self.images["x"], self.threshold))
                denoiser.start = STARTS[-1]
                if error <= allowed:
                    most, self.settings = iterations - 1, (start, tau, rho, iterations)
                    best = {"iterations": iterations, "error": error, "settings": self.settings}
                    break
        if best is None:
            raise SystemExit(f"No setting of deepinv's prox is as accurate in {MOST_ITERATIONS} iterations.")
        return best

    def step(self) -> tuple:
        """MYULA is deepinv's ULA with the score of the Moreau envelope."""
        numbers = {"step_size": self.h, "alpha": 1, "sigma": self.threshold}
        prior = Envelope(Denoiser(*self.settings), self.smoothing)
        arguments = self.images["observation"], self.blur, self.likelihood, prior, 0
        return deepinv.sampling.ULAIterator(numbers), arguments

    def drift_error(self) -> float:
        """How far its step without noise is from ours, as a share of the step."""
        (iterator, arguments), x = self.step(), self.images["x"]
        with mock.patch("torch.randn_like", torch.zeros_like):
            iterator({"x": self.images["before"]}, *arguments)
            moved = (x - iterator({"x": x}, *arguments)["x"])[0, 0].numpy()
        return float(np.linalg.norm(moved / self.h - self.drift) / np.linalg.norm(self.drift))

    def run(self, steps: int, workers: int, batch: int, threads: int, clock: str) -> float:
        """Seconds for `workers` Python threads, each with a `batch` of chains, and torch on `threads`."""

        @torch.inference_mode()
        def chain(seed: int) -> None:
            (iterator, arguments), state = self.step(), {"x": self.images["x"].repeat(batch, 1, 1, 1)}
            for _ in range(steps):
                state = iterator(state, *arguments)

        def normals(like: torch.Tensor) -> torch.Tensor:
            return torch.randn(like.shape, dtype=self.noise).to(like.dtype)

        torch.set_num_threads(threads)
        began = getattr(time, clock)()
        with mock.patch("torch.randn_like", normals), ThreadPoolExecutor(workers) as pool:
            list(pool.map(chain, range(workers)))
        return getattr(time, clock)() - began


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(json.dumps(f"deepinv {deepinv.__version__} with torch {torch.__version__}"), flush=True)
    with torch.inference_mode():
        for name, *arguments in map(json.loads, sys.stdin):
            if name == "load":
                peer, answer = Peer(*arguments), None
            else:
                answer = getattr(peer, name)(*arguments)
            print(json.dumps(answer), flush=True)
