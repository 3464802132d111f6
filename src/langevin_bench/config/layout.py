"""Where configs lie in a folder. A misplaced one is refused, as it would otherwise be ignored in silence.

That covers a folder named `algorithms`, a file at the top level or in a subfolder, and the ending `.yml`.
Hidden files, editors' backups and folders whose name starts with `_` are not read.
"""

import difflib
from collections.abc import Iterator
from pathlib import Path

import yaml

from langevin_bench.core.errors import InputError

GROUPS = ("algorithm", "annealing", "budget", "claim", "executor", "study", "target")

# These tell a config from other YAML that a project may keep beside it.
_CONFIG_KEYS = {
    "defaults",
    "label",
    "taming",
    "step",
    "integrator",
    "drift",
    "smooth",
    "penalty",
    "quantity",
    "targets",
}
_BACKUP_ENDINGS = ("~", "#", ".bak", ".orig", ".swp", ".tmp")


def configs_in(folder: Path) -> Iterator[Path]:
    """The files `NAME.yaml` in one group's folder."""
    for path in _visible(folder):
        if path.is_dir():
            for inner in filter(_is_yaml, _visible(path)):
                raise InputError(f"Move {inner} up into {folder}: configs in deeper folders are not read.")
        elif path.suffix == ".yaml":
            yield path
        elif _is_yaml(path) or (not path.suffix and _holds_config(path)):
            stem = path.name.partition(".")[0]
            raise InputError(f"Rename {path} to {stem}.yaml: Hydra reads no other ending.")


def require_no_strays(root: Path) -> None:
    """Refuse a config beside the groups' folders, or in a folder of another name."""
    if root.resolve().name in GROUPS and any(map(_is_yaml, _visible(root))):
        raise InputError(
            f"The config folder is the one that holds {root.resolve().name}/, not {root} itself."
        )
    places = ", ".join(f"{group}/" for group in GROUPS)
    for path in _visible(root):
        if path.name in GROUPS and path.is_dir():
            continue
        files = list(filter(_is_yaml, _visible(path) if path.is_dir() else [path]))
        if (
            files
            and path.is_dir()
            and (near := difflib.get_close_matches(path.name.lower(), GROUPS, 1, 0.65))
        ):
            raise InputError(
                f"Rename the folder {path} to {near[0]}: its configs are not read where they are."
            )
        for file in filter(_holds_config, files):
            raise InputError(
                f"{file} looks like a config, but is not read there. Move it to one of {places} in {root}, "
                "or to a folder whose name starts with _ to set it aside."
            )
        if not any((root / group).is_dir() for group in GROUPS) and any(
            any(map(_is_yaml, _visible(path / group))) for group in GROUPS
        ):
            raise InputError(f"{root} has no configs, but {path} has. Name that as the config folder.")


def _visible(folder: Path) -> list[Path]:
    """Its entries, less the hidden and backup files of editors, and folders that are set aside."""
    return [
        path
        for path in sorted(folder.glob("*"))
        if not path.name.startswith(".")
        and not path.name.endswith(_BACKUP_ENDINGS)
        and not (path.name.startswith("_") and path.is_dir())
    ]


def _is_yaml(path: Path) -> bool:
    return bool({".yaml", ".yml"} & {suffix.lower() for suffix in path.suffixes})


def _holds_config(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, yaml.BaseLoader)
    except (yaml.YAMLError, OSError, RecursionError):
        return False
    return isinstance(values, dict) and not _CONFIG_KEYS.isdisjoint(values)
