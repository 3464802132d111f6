"""The `reference` key of a target config, which lapses when the target changes."""

from pathlib import Path
from typing import Any

from langevin_bench.config.compose import CONF_DIR, DATA_DIR, Config
from langevin_bench.config.defaults import compose_file
from langevin_bench.config.target_constants import whole_targets
from langevin_bench.config.target_data import user_file
from langevin_bench.config.target_schema import TargetSchema
from langevin_bench.core.errors import InputError, naming, suggestion
from langevin_bench.targets.supplied import StoredDraws

STORED_DIR = DATA_DIR / "references"

_LEAVE_THE_LAW = {"label", "description", "requires", "constants", "start", "reference"}


def target_reference(
    config: Config, schema: TargetSchema
) -> tuple[dict[str, Any] | StoredDraws | None, list[str]]:
    """The `reference` that `Target` takes, and a note if a supplied one has lapsed."""
    if schema.reference is None:
        return None, []
    supplied = schema.reference.model_dump(exclude_none=True, exclude={"stored"})
    if changed := _changed_keys(config):
        note = (
            f"The supplied reference is left out, as it was given before a change to: {', '.join(changed)}."
        )
        return None, [note] * bool(supplied)
    if not supplied:
        return None if schema.reference.stored is None else StoredDraws(
            _stored_path(schema.reference.stored)
        ), []
    if names := supplied.get("draws"):
        with naming("reference.draws"):
            supplied["draws"] = [
                user_file(name, config) for name in ([names] if isinstance(names, str) else names)
            ]
    return supplied, []


def reference_files(config: Config, schema: TargetSchema) -> list[Path]:
    given = target_reference(config, schema)[0]
    return [given.path] if isinstance(given, StoredDraws) else (given or {}).get("draws") or []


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
