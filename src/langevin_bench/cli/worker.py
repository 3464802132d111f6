"""The program of a worker process."""

import os

from langevin_bench.cli.process import prepare_process
from langevin_bench.pipeline.workers import serve

if __name__ == "__main__":
    prepare_process()
    # No core is free to run a call while Python goes on, and handing it over doubles the cost of a short one.
    os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "false")
    serve()
