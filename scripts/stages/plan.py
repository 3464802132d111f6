"""Write down all that each later stage depends on, so that DVC reruns it exactly when that changes."""

import contextlib
import zipfile
from pathlib import Path

from omegaconf import OmegaConf

from langevin_bench.core.errors import InputError
from stages.params import read_params
from stages.planning import code_of, plan_study, planner_of
from stages.watch import arm
from stages.work import DONE, SAMPLES, add_cells, cell_folder, stored_plan, write_plan


def main() -> None:
    before = _times_of_inputs()
    planner = planner_of(params := read_params())
    configs = [plan_study(study, planner).config for study in params.studies]
    studies = {c.name: {key: c.values.get(key, "") for key in ("kind", "description")} for c in configs}
    for stage in ("verdicts", "gallery"):
        write_plan(stage, {"budget": params.budget, "studies": studies, "code": code_of(f"stages.{stage}")})

    arm(any(any(stored_plan(f"{study}/watch").values()) for study in studies))

    DONE.mkdir(exist_ok=True)
    for marker in DONE.iterdir():
        if marker.name.partition("-")[2] not in studies:
            marker.unlink()
    # These may have come from `dvc pull`, and DVC deletes one before it runs that study's stage again.
    for samples in SAMPLES.glob("*.zip"):
        with contextlib.suppress(zipfile.BadZipFile):
            add_cells(samples, cell_folder())

    # DVC records a stage's inputs as the stage ends, and would take an edit for one that has been planned.
    for path, _ in sorted(before ^ _times_of_inputs()):
        raise InputError(f"{path} changed while the studies were being planned. Run the pipeline again.")


def _times_of_inputs() -> set[tuple[Path, int]]:
    named = map(Path, ["params.yaml", *OmegaConf.load("dvc.yaml").stages.plan.deps])
    paths = (path for top in named for path in (top, *top.rglob("*")))
    return {
        (path, path.stat().st_mtime_ns)
        for path in paths
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }
