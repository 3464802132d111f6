"""Independent chains that each run until they have spent a budget of oracle calls."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

_BLOCK_NUMBERS = 2**19
_BLOCK_SHARE = 1 / 12
_UNTHINNED_STEPS = 4096


class Block(NamedTuple):
    """Draws, (draw, chain, dim), with their weights and each chain's calls up to them, both (draw, chain)."""

    points: np.ndarray
    weights: np.ndarray
    spent: np.ndarray
    delivered: np.ndarray | None = None
    """The calls by which each draw was handed over, where that can be later than its turn in `spent`."""


class BudgetedChains(Protocol):
    spent: np.ndarray
    """The calls of each chain so far."""
    room: int
    """The most draws of one `advance`."""
    thins: bool
    """Whether to leave out draws is worth it: they would otherwise have to leave compiled code."""

    def advance(self, draws: int, thin: int, budget: float) -> Block:
        """So many draws, `thin` steps apart. Those beyond the `budget` may be anything."""
        ...


def room_for(chains: int, dim: int) -> int:
    """The draws of a block that fits the processor's cache."""
    return int(np.clip(_BLOCK_NUMBERS // (chains * dim), 16, 256))


def blocks(chains: BudgetedChains, budget: float) -> Iterator[Block]:
    """The chains' draws until all have spent the budget. A draw that came later has the weight 0.

    A block adds about a twelfth to the calls so far. After n steps, one draw in n / 4096 is kept, and weighs
    for all of them: by then, draws so close together add next to nothing to an average.
    """
    steps, cost = 0, np.inf
    while (running := chains.spent < budget).any():
        before, thin = chains.spent[running], max(steps // _UNTHINNED_STEPS * chains.thins, 1)
        draws = int(np.clip(_BLOCK_SHARE * before.min() / (cost * thin), 2, chains.room))
        block = chains.advance(draws, thin, budget)
        steps, cost = steps + draws * thin, np.mean(chains.spent[running] - before) / (draws * thin)
        yield block._replace(weights=np.where(running & (block.spent <= budget), thin * block.weights, 0.0))
