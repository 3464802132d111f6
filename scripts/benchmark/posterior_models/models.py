"""Five posteriors of real data, as a user of NumPyro would write them. data/README.md credits the data."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import yaml

ROOT = Path(__file__).resolve().parents[3]


def table(name):
    """The standardised predictors, and the response as text."""
    cells = np.loadtxt(ROOT / "data" / f"{name}.csv", str, delimiter=",", skiprows=1)
    x = cells[:, :-1].astype(float)
    return (x - x.mean(axis=0)) / x.std(axis=0), cells[:, -1]


def params(name):
    return yaml.safe_load((ROOT / "conf" / "target" / f"{name}.yaml").read_text())["params"]


DIABETES, CANCER, STACK_LOSS = map(table, ("diabetes", "breast_cancer", "stack_loss"))
SCHOOLS, GDP = params("hierarchical"), params("stochastic_volatility")


def predictor(x, scale):
    slopes = numpyro.sample("beta", dist.Normal(0, scale).expand([x.shape[1]]))
    return numpyro.sample("alpha", dist.Normal(0, 10 * scale)) + x @ slopes


def linear():
    x, y = DIABETES
    sigma = numpyro.sample("sigma", dist.HalfNormal(100))
    numpyro.sample("y", dist.Normal(predictor(x, 50), sigma), obs=y.astype(float))


def logistic():
    x, y = CANCER
    numpyro.sample("y", dist.Bernoulli(logits=predictor(x, 1)), obs=1 * (y == "malignant"))


def robust():
    x, y = STACK_LOSS
    sigma = numpyro.sample("sigma", dist.HalfNormal(10))
    numpyro.sample("y", dist.StudentT(4, predictor(x, 10), sigma), obs=y.astype(float))


def schools():
    mu, tau = numpyro.sample("mu", dist.Normal(0, 5)), numpyro.sample("tau", dist.HalfCauchy(5))
    with numpyro.plate("schools", 8):
        effect = mu + tau * numpyro.sample("z", dist.Normal())
        numpyro.sample("y", dist.Normal(effect, np.array(SCHOOLS["stderr"])), obs=np.array(SCHOOLS["effect"]))


def volatility():
    sigma, level = numpyro.sample("sigma", dist.HalfNormal(5)), numpyro.sample("level", dist.Normal(0, 2))
    walk = jnp.cumsum(numpyro.sample("z", dist.Normal().expand([100]))) / 10
    sd = jnp.exp((level + sigma * walk) / 2)
    numpyro.sample("y", dist.Normal(GDP["drift"], sd), obs=np.array(GDP["growth"]))
