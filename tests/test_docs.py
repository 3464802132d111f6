"""The manual's code and commands run as they are written, and its links lead somewhere."""

import contextlib
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from langevin_bench.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted(page for page in ROOT.glob("docs/**/*.md") if "_build" not in page.parts),
]
WALK_THROUGH = ROOT / "docs/your-own.md"
RELEASED = ROOT / "tests/released/manual"


def name(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def write_files(page, folder):
    """A block whose first line is a comment with a path under my_conf/ is that file."""
    for _, block in blocks(page):
        if named := re.match(r"# (my_conf/\S+)\n", block):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(block)


def write_readers_data(folder):
    random = np.random.default_rng(0)
    patients = pd.DataFrame(random.normal(size=(60, 3)), columns=["age", "Größe", "y"])
    patients.assign(id=random.permutation(60)).to_csv(folder / "patients.csv", index=False)
    pd.DataFrame({"x1": random.normal(size=400)}).to_csv(folder / "samples.csv", index=False)


def run_page(page, folder, python=True, wanted=lambda line: True):
    for source in (page.with_name(WALK_THROUGH.name), page):
        if source.exists():
            write_files(source, folder)
    write_readers_data(folder)
    names = {"__name__": __name__}
    with contextlib.chdir(folder):
        for language, block in blocks(page):
            if python and language == "python" and not block.startswith("# my_conf/"):
                exec(compile(block, page.name, "exec", dont_inherit=True), names)
            for line in filter(wanted, block.splitlines() if language == "sh" else ()):
                if (words := shlex.split(line, comments=True))[:1] == ["langevin-bench"]:
                    small = ["budget=smoke"] * (words[1] == "study" and "budget=smoke" not in words)
                    assert main([*words[1:], *small]) == 0, words


@pytest.mark.parametrize("page", [page for page in PAGES if page != WALK_THROUGH], ids=name)
def test_code_and_commands_run(page, tmp_path):
    run_page(page, tmp_path)


@pytest.mark.parametrize("page", sorted(RELEASED.glob("*.md")), ids=lambda page: page.name)
def test_the_examples_of_the_released_manual_still_run(page, tmp_path):
    """Those that today's manual still shows are run there."""
    today = "".join(block for current in PAGES for _, block in blocks(current))
    gone = [(language, block) for language, block in blocks(page) if block not in today]
    files = [named[1] for _, block in gone if (named := re.match(r"# my_conf/(?:\w+/)?(\w+)", block))]
    python = any(language == "python" and not block.startswith("# my_conf/") for language, block in gone)

    def wanted(line):
        """Python may read what the page's commands write."""
        return python or f"{line}\n" not in today or any(file in line for file in files)

    run_page(page, tmp_path, python, wanted)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "paper_figures/README.md"], ids=name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
