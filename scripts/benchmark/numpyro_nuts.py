"""NumPyro's side of posteriors.py: numpyro_nuts.py CONFIG_FOLDER TARGET DRAWS OUT.npy"""

import inspect
import runpy
import sys
from pathlib import Path

import jax
import numpy as np
import numpyro
import yaml
from numpyro.infer import MCMC, NUTS

CHAINS, WARM_UP = 4, 500


def sampled(kernel: NUTS, draws: int, **arguments: object) -> np.ndarray:
    """(chain, draw, entry), without deterministic sites."""
    mcmc = MCMC(kernel, num_warmup=WARM_UP, num_samples=draws, num_chains=CHAINS, progress_bar=False)
    mcmc.run(jax.random.key(0), **arguments)
    found = mcmc.get_samples(group_by_chain=True)
    parts = [found[name] for name in mcmc.last_state.z] if isinstance(found, dict) else [found]
    return np.concatenate([np.reshape(part, (CHAINS, draws, -1)) for part in parts], axis=-1)


def of_model(folder: Path, config: dict, draws: int) -> np.ndarray:
    """As a user of NumPyro would run it, with no target built."""
    file, name = config["smooth"]["numpyro"].rsplit(".", 1)
    model, data = runpy.run_path(str(folder / f"{file}.py"))[name], config.get("params", {})
    if "data" in config:
        from langevin_bench.io.model_data import read_model_data

        data |= read_model_data(folder / config["data"], inspect.signature(model).parameters.__contains__)[0]
    return sampled(NUTS(model, dense_mass=True), draws, **data)


def of_potential(folder: Path, name: str, draws: int) -> np.ndarray:
    import langevin_bench as lb

    target = lb.load_target(name, folder)
    starts = np.random.default_rng(0).uniform(-2, 2, (CHAINS, target.dim))
    return sampled(NUTS(potential_fn=target.energy.value, dense_mass=True), draws, init_params=starts)


if __name__ == "__main__":
    numpyro.set_host_device_count(CHAINS)
    numpyro.enable_x64()
    folder, name, draws, out = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4]
    config = yaml.safe_load((folder / "target" / f"{name}.yaml").read_text())
    is_model = isinstance(config.get("smooth"), dict) and "numpyro" in config["smooth"]
    np.save(out, of_model(folder, config, draws) if is_model else of_potential(folder, name, draws))
