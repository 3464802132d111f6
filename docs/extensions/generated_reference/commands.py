"""Each command's own help."""

import contextlib
import io

from langevin_bench.cli.parser import COMMANDS, parse


def section() -> str:
    return "".join(f"## {name}\n\n```text\n{_help(name)}```\n\n" for name in COMMANDS)


def _help(command: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        parse([command, "--help"])
    return printed.getvalue()
