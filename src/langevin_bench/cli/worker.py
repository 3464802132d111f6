"""The program of a worker process."""

from langevin_bench.cli.process import prepare_process
from langevin_bench.pipeline.workers import serve

if __name__ == "__main__":
    prepare_process()
    serve()
