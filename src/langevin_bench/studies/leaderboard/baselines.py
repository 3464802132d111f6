"""BlackJAX's samplers are the baselines. Each has its own warm-up, and enters as a user's `sampler` does.

`nuts` takes 200 iterations of `window_adaptation`, with a diagonal metric. `mclmc` takes 3,332 calls of
`mclmc_find_L_and_step_size`, with its defaults. A warm-up that outlasts the budget leaves no draws, and ranks
last. Raise `calls` then: that of NUTS takes about 180,000 on `sparse_regression`.
"""

from typing import Any

import jax
from jax import Array

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.sampling.whole import Oracle

NUTS_WARM_UP = 200
"""Iterations. BlackJAX's default of 1,000 would take more calls than most of the targets need in all."""
MCLMC_WARM_UP = 5000
"""BlackJAX's `num_steps`, of which its three stages take a third: 3,332 calls."""


def nuts(oracle: Oracle, start: Array, key: Array) -> tuple[Any, Any]:
    """The No-U-Turn sampler after Stan's windowed adaptation, with a diagonal metric."""
    import blackjax
    from blackjax.adaptation.base import get_filter_adapt_info_fn

    warm_up = blackjax.window_adaptation(
        blackjax.nuts, oracle.log_density, adaptation_info_fn=get_filter_adapt_info_fn()
    )
    (state, tuned), _ = warm_up.run(key, start, min(NUTS_WARM_UP, max(oracle.budget // 100, 20)))
    return blackjax.nuts(oracle.log_density, **tuned).step, state


def mclmc(oracle: Oracle, start: Array, key: Array) -> tuple[Any, Any]:
    """Unadjusted microcanonical Langevin, with a diagonal metric and BlackJAX's default energy error."""
    import blackjax

    if oracle.dim < 2:
        raise UnsupportedError("MCLMC needs two dimensions or more.")
    first, second = jax.random.split(key)
    state, tuned, _ = blackjax.mclmc_find_L_and_step_size(
        blackjax.mcmc.mclmc.build_kernel(),
        min(MCLMC_WARM_UP, max(oracle.budget // 2, 100)),
        blackjax.mcmc.mclmc.init(start, oracle.log_density, first),
        second,
        oracle.log_density,
    )
    return blackjax.mclmc(oracle.log_density, **tuned._asdict()).step, state
