"""params.yaml. Reading it loads no JAX, so that `batch` can start its workers first."""

from omegaconf import OmegaConf

from langevin_bench.config.compose import Schema, compose, validate, validate_values
from langevin_bench.config.executor import Executor


class Params(Schema, extra="ignore"):
    budget: str
    executor: str = "in_process"
    studies: list[str]

    def chosen_executor(self) -> Executor:
        return validate(Executor, compose("executor", self.executor))


def read_params() -> Params:
    values = OmegaConf.to_container(OmegaConf.load("params.yaml"), resolve=True)
    return validate_values(Params, values, "params.yaml")
