"""The `reference` key of a target config, which lapses when the target changes."""

from pathlib import Path

from langevin_bench.config.compose import CONF_DIR, DATA_DIR, Config
from langevin_bench.config.defaults import compose_file
from langevin_bench.config.target_constants import whole_targets
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.targets.supplied import StoredDraws

STORED_DIR = DATA_DIR / "references"

_LEAVE_THE_LAW = {"label", "description", "requires", "constants", "start", "reference"}


def target_reference(config: Config, schema: TargetSchema) -> StoredDraws | None:
    if schema.reference is None or _changed_keys(config):
        return None
    return StoredDraws(_stored_path(schema.reference.stored))


def _stored_path(name: str) -> Path:
    stored = {path.stem: path for path in STORED_DIR.glob("*.npz")}
    if name not in stored:
        raise InputError(f"There is no stored reference '{name}'. {suggestion(name, stored)}")
    return stored[name]


def _changed_keys(config: Config) -> list[str]:
    """Those that define the law, and differ from what they were where the reference was given."""
    files, given = whole_targets(config), config.values["reference"]
    if files[config.path].values.get("reference") != given:
        return []
    declaring = (
        file
        for path, file in files.items()
        if "reference" in compose_file(path, CONF_DIR / "target").own
        and file.values.get("reference") == given
    )
    then, now = (
        {"beta": 1} | {key: value for key, value in target.values.items() if value is not None}
        for target in (next(declaring, files[config.path]), config)
    )
    return sorted(key for key in {*then, *now} - _LEAVE_THE_LAW if then.get(key) != now.get(key))
