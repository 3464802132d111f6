"""The command line. A command's module is imported only when it runs, so help and refusals are quick."""

import importlib
from collections.abc import Sequence

from langevin_bench.cli.compiled_code import keep_compiled_code
from langevin_bench.cli.exits import exit_status
from langevin_bench.cli.parser import parse


def main(argv: Sequence[str] | None = None) -> int:
    def command() -> int | None:
        arguments = parse(argv)
        keep_compiled_code()
        return importlib.import_module(f"{__name__}.commands.{arguments.command}").main(arguments)

    return exit_status(command)
