"""Reads the examples in a page of the manual. As a script, it redraws the tutorial's figures.

Usage: python scripts/manual_examples.py
"""

import contextlib
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from langevin_bench.cli import main

TUTORIAL = Path(__file__).resolve().parents[1] / "docs/tutorial.md"


def blocks(page: Path) -> list[tuple[str, str]]:
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\S*)[^\n]*\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def write_files(page: Path, folder: Path) -> None:
    """A block whose first line is a comment with a path under my_conf/ is that file."""
    for _, block in blocks(page):
        if named := re.match(r"# (my_conf/\S+)\n", block):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(block)


def run_command(line: str, folder: Path, *more: str) -> None:
    """Run a line that starts with `langevin-bench`, which must succeed. Any other is passed over."""
    words = shlex.split(line, comments=True)
    if words[:1] == ["langevin-bench"]:
        with contextlib.chdir(folder):
            if status := main([*words[1:], *more]):
                raise RuntimeError(f"`{line}` ended with status {status}.")


def run_tutorial(folder: Path) -> None:
    write_files(TUTORIAL, folder)
    for language, block in blocks(TUTORIAL):
        for line in block.splitlines() if language == "sh" else ():
            run_command(line, folder)


def tutorial_figures() -> list[Path]:
    """Each is a copy of the file of that name in the tutorial's `results/`."""
    return [TUTORIAL.parent / link for link in re.findall(r"\]\((figures/[^)]+)\)", TUTORIAL.read_text())]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_tutorial(Path(scratch))
        for figure in tutorial_figures():
            shutil.copyfile(Path(scratch, "results", figure.name), figure)
