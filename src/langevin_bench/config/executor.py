"""Where cells are computed. No result depends on it."""

from typing import Any, Literal

from pydantic import Field

from langevin_bench.config.compose import Schema


class Executor(Schema):
    """`workers` are threads or, with a `cluster`, jobs that submitit starts with `parameters`."""

    description: str = ""
    cluster: Literal["local", "slurm"] | None = None
    workers: int = Field(default=2, ge=1, le=1000)
    parameters: dict[str, Any] = Field(default_factory=dict)
