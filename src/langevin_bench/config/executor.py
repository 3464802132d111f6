"""Where cells are computed. No result depends on it."""

from typing import Any, Literal

from pydantic import Field

from langevin_bench.config.compose import Schema


class Executor(Schema):
    """An executor says where the work of `study` and `verify` is done. No result depends on it."""

    description: str = ""
    """One line for `langevin-bench list`."""
    cluster: Literal["local", "slurm"] | None = None
    """`local` starts submitit's jobs on this machine, and `slurm` a job array. Left out, the work is done
    here, without submitit.
    """
    processes: bool = False
    """Without a `cluster`, whether the workers are processes in place of threads. They take two seconds to
    start, and then keep every core busy.
    """
    workers: int = Field(default=2, ge=1, le=1000)
    """The number of threads or processes or, with a `cluster`, of jobs."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Passed to submitit, such as `slurm_partition`, `timeout_min` or `mem_gb`. They can hold shell lines, so
    read them before you use an executor that someone else wrote.
    """
