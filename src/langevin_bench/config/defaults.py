"""A file with all that its `defaults` name, composed by Hydra."""

import builtins
import contextlib
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import MissingConfigException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from langevin_bench.config.yaml_file import read_config, reading
from langevin_bench.core.errors import suggestion

# These describe one file. Inherited, they would put a parent's name on a child's results.
DESCRIPTIVE_KEYS = {"label", "description", "alias", "in_all", "tune", "control", "expect"}


class ComposedFile(NamedTuple):
    """Shared between callers, so none may change it. Its references are unresolved."""

    own: dict[str, Any]
    values: dict[str, Any]
    ancestors: tuple[Path, ...]
    """The files that it builds on, directly or not."""


_HYDRA_LOCK = threading.Lock()
_loaded: dict[Path, bytes] = {}
_composed: dict[tuple[Path, Path], tuple[dict[Path, bytes], ComposedFile]] = {}


def compose_file(path: Path, built_in: Path) -> ComposedFile:
    """`defaults` are sought beside the file, then in `built_in`. It is composed anew once a file changes."""
    path = path.absolute()
    with _HYDRA_LOCK, reading(path):
        contents, composed = _composed.get((path, built_in), ({}, None))
        if composed and all(file.is_file() and file.read_bytes() == contents[file] for file in contents):
            return composed
        _loaded.clear()
        values = own = _load(path)
        if "defaults" in own:
            inherited = DESCRIPTIVE_KEYS - own.keys()
            values = {
                key: value for key, value in _with_hydra(path, built_in).items() if key not in inherited
            }
        composed = ComposedFile(own, values, tuple(file for file in _loaded if file != path))
        _composed[path, built_in] = dict(_loaded), composed
        return composed


def _load(path: Path) -> dict[str, Any]:
    _loaded[path] = path.read_bytes()
    return read_config(path)


def _with_hydra(path: Path, built_in: Path) -> Any:
    try:
        with _own_hydra(path.parent, built_in):
            return OmegaConf.to_container(hydra.compose(path.name))
    except RecursionError:
        raise ValueError("its `defaults` go round in a circle. For its own keys, write _self_.") from None
    except MissingConfigException as error:
        missing = str(error.missing_cfg_file)
        known = {file.stem for folder in (built_in, path.parent) for file in folder.glob("*.yaml")}
        hint = suggestion(missing, known - {path.stem})
        if "/" in missing:
            hint = (
                f"It takes other {built_in.name} configs, by their bare names. A study or a claim lists "
                "configs of other groups under `targets` and `algorithms`."
            )
        raise ValueError(f"`defaults` names '{missing}', which does not exist. {hint}") from None


@contextlib.contextmanager
def _own_hydra(*folders: Path) -> Iterator[None]:
    """The caller may be a Hydra application itself, whose state must survive this."""
    callers, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with (
            # Hydra would read its main folder itself, so that is one with no configs.
            hydra.initialize_config_dir(str(Path(__file__).parent), version_base="1.3"),
            # Without `_self_` the file's own keys still come last, so Hydra's warning is noise.
            warnings.catch_warnings(action="ignore", category=UserWarning),
        ):
            sources = GlobalHydra.instance().config_loader().get_sources()
            sources[-1:-1] = [_CheckedFolder("main", f"{_CheckedFolder.scheme()}://{f}") for f in folders]
            yield
    finally:
        GlobalHydra.instance().hydra = callers


class _CheckedFolder(ConfigSource):
    """A folder whose files reach Hydra through `read_config`, as a merge would already call resolvers."""

    @staticmethod
    def scheme() -> str:
        return "checked"

    def load_config(self, config_path: str) -> ConfigResult:
        config = OmegaConf.create(_load(file := self._file(config_path)))
        header = self._get_header_dict(_loaded[file].decode("utf-8-sig", "ignore"))
        return ConfigResult(self.provider, self.full_path(), config, header)

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path).is_file()

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def available(self) -> bool:
        return self.is_group("")

    def list(self, config_path: str, results_filter: Any) -> builtins.list[str]:
        return sorted(file.stem for file in Path(self.path, config_path).glob("*.yaml"))

    def _file(self, config_path: str) -> Path:
        return Path(self.path, self._normalize_file_name(config_path))
