"""What the stages hand to each other, under outputs/.work/."""

import hashlib
import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from langevin_bench.io.files import write_atomically

OUTPUTS, FIGURES = Path("outputs"), Path("paper_figures")
WORK = OUTPUTS / ".work"
CELLS, PLANS, SAMPLES, DONE = (WORK / name for name in ("cells", "plans", "samples", "done"))
PREPARED = WORK / "prepared"
ORIGINAL_CELLS = Path(os.environ.get("DVC_ROOT", "")) / CELLS
"""DVC names the original project here, when it runs an experiment in a copy."""

Files = dict[str, bytes]


def cell_folder() -> Path:
    """A copy shares the original's cells, unless `reset` has given it an empty folder of its own."""
    return CELLS if CELLS.is_dir() else ORIGINAL_CELLS


def checksum(*contents: bytes) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:32]


def write_plan(name: str, plan: Any) -> None:
    write_atomically(PLANS / f"{name}.json", json.dumps(plan, indent=1).encode())


def stored_plan(name: str) -> dict[str, Any]:
    return json.loads((PLANS / f"{name}.json").read_bytes())


def read_plan(name: str) -> dict[str, Any]:
    """If its code has been edited since, the plan says so from now on: DVC records it as the stage ends."""
    plan = stored_plan(name)
    code = {file: checksum(Path(file).read_bytes()) for file in plan["code"] if Path(file).exists()}
    if code != plan["code"]:
        write_plan(name, plan := plan | {"code": code})
    return plan


def write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    """Equal files give equal bytes."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    write_atomically(path, content.getvalue())


def read_archive(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def prepare(plan: Any, inputs: Files, results: Files) -> None:
    """Leave a stage the results of this plan on these inputs, from a process that has the code loaded."""
    write_archive(_prepared(plan, inputs), results)


def prepared_or(make: Callable[[], Files], plan: Any, inputs: Files) -> Files:
    """The results that were left for exactly this plan and these inputs. They serve once."""
    if not (path := _prepared(plan, inputs)).exists():
        return make()
    try:
        return read_archive(path)
    finally:
        path.unlink()


def _prepared(plan: Any, inputs: Files) -> Path:
    sums = {name: checksum(inputs[name]) for name in sorted(inputs)}
    return PREPARED / f"{checksum(json.dumps([plan, sums]).encode())}.zip"


def add_cells(samples: Path, folder: Path) -> None:
    """Put a study's cells in a cache that lacks them."""
    for name, content in read_archive(samples).items():
        if not (path := folder / Path(name).name).exists():
            write_atomically(path, content)


def publish(folder: Path, files: Files, marker: str) -> None:
    """Replace the results in a study's folder, which are named after it. Any other file is left alone.

    The marker is not in git, so that a fresh clone runs the stage.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content)
    ours = re.compile(rf"{re.escape(folder.name)}(_\w+)?\.(csv|md|tex|yaml|pdf|png)")
    for path in folder.iterdir():
        if ours.fullmatch(path.name) and path.name not in files:
            path.unlink(missing_ok=True)
    for path in folder.glob("counterexamples/*/*_counterexample.yaml"):
        if path.relative_to(folder).as_posix() not in files:
            path.unlink(missing_ok=True)
    write_atomically(DONE / marker, checksum(*map(files.get, sorted(files))).encode())
