"""What the default run spares a model with many rows of data."""

import jax
import jax.numpy as jnp
import numpy as np

import langevin_bench as lb
from langevin_bench.diagnosis.comparison import ReferenceComparison
from langevin_bench.sampling.preconditioned import preconditioned
from langevin_bench.sampling.warm_up import warm_up
from langevin_bench.targets.structure import structure

ROWS = np.random.default_rng(0).normal(size=4000)


def mixture(rows):
    def potential(mu, sigma):
        terms = -((rows[:, None] - mu) ** 2) / (2 * sigma**2) - jnp.log(sigma)
        return sigma + mu @ mu - jax.nn.logsumexp(terms, axis=1).sum()

    return lb.Target(variables={"mu": {"shape": 2}, "sigma": {"lower": 0}}, smooth=potential)


def test_a_long_search_for_modes_waits_to_be_asked_for():
    assert "Add reference=true" in ReferenceComparison.of(mixture(ROWS[:1000]), None).statement


def test_the_infinite_start_of_a_maximum_is_no_undefined_term():
    assert structure(mixture(ROWS[:2])).assumption is None


def test_a_costly_potential_takes_few_stages():
    target = lb.Target(variables={"mu": {}}, smooth="sum((y - mu)**2) / 2", params={"y": ROWS})
    found = warm_up(target, preconditioned(lb.load_algorithm("hmc"), target), lengthen=True)
    assert found.settled
    assert 10 + found.extra_stages == 4
    assert abs(found.points.mean() - ROWS.mean()) < 4 / np.sqrt(ROWS.size * len(found.points))
