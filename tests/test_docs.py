"""The manual's code and commands run as they are written, and its links lead somewhere."""

import contextlib
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from manual_examples import TUTORIAL, blocks, run_command, write_files

pytestmark = pytest.mark.usefixtures("draft_figures")

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(page for page in ROOT.glob("docs/**/*.md") if "_build" not in page.parts)]
RELEASED = ROOT / "tests/released/manual"


def name(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def has_examples(page):
    return any(language in ("sh", "python") for language, _ in blocks(page))


def write_readers_data(folder):
    random = np.random.default_rng(0)
    patients = pd.DataFrame(random.normal(size=(60, 3)), columns=["age", "Größe", "y"])
    patients.assign(id=random.permutation(60)).to_csv(folder / "patients.csv", index=False)
    pd.DataFrame({"x1": random.normal(size=400)}).to_csv(folder / "samples.csv", index=False)


@pytest.fixture(scope="module")
def run_once(tmp_path_factory):
    """A command that several pages show, and that reads none of their files, is run for the first alone."""
    kept = {}

    def run(line, folder, *more):
        if not re.match(r"langevin-bench (run|anneal|score) ", line) or re.search("my_conf|results/", line):
            return run_command(line, folder, *more)
        if line not in kept:
            write_readers_data(own := tmp_path_factory.mktemp("command"))
            run_command(line, own, *more)
            kept[line] = own
        return shutil.copytree(kept[line], folder, dirs_exist_ok=True)

    return run


def run_page(page, folder, run, python=True, wanted=lambda line: True):
    write_files(page, folder)
    write_readers_data(folder)
    names = {"__name__": __name__}
    for language, block in blocks(page):
        if python and language == "python" and not block.startswith("# my_conf/"):
            with contextlib.chdir(folder):
                exec(compile(block, page.name, "exec", dont_inherit=True), names)
        for line in filter(wanted, block.splitlines() if language == "sh" else ()):
            is_large = line.startswith("langevin-bench study") and "budget=smoke" not in line
            run(line, folder, *["budget=smoke"] * is_large)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != TUTORIAL and has_examples(page)], ids=name
)
def test_code_and_commands_run(page, tmp_path, run_once):
    run_page(page, tmp_path, run_once)


@pytest.mark.parametrize("page", sorted(RELEASED.glob("*.md")), ids=lambda page: page.name)
def test_the_examples_of_the_released_manual_still_run(page, tmp_path, run_once):
    """Those that today's manual still shows are run there."""
    today = "".join(block for current in PAGES for _, block in blocks(current))
    gone = [(language, block) for language, block in blocks(page) if block not in today]
    files = [named[1] for _, block in gone if (named := re.match(r"# my_conf/(?:\w+/)?(\w+)", block))]
    python = any(language == "python" and not block.startswith("# my_conf/") for language, block in gone)

    def wanted(line):
        """Python may read what the page's commands write."""
        return python or f"{line}\n" not in today or any(file in line for file in files)

    write_files(RELEASED / "your-own.md", tmp_path)
    run_page(page, tmp_path, run_once, python, wanted)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "paper_figures/README.md"], ids=name)
def test_links_lead_somewhere(page):
    """`scripts/manual` checks the anchors too."""
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_code_and_configs_point_to_pages_that_exist():
    patterns = ("dvc.yaml", "src/**/*.py", "scripts/**/*.py", "conf/**/*.yaml")
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    pages = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert [page for page in pages if not (ROOT / page).exists()] == []


def test_the_readme_lists_every_how_to():
    listed = set(re.findall(r"\(docs/how-to/([\w-]+\.md)", README.read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/how-to/*.md")}
