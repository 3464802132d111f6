"""A user's Python file beside their configs, named in a config as `my_model.potential`."""

import contextlib
import importlib
import sys
import threading
import traceback
import types
from collections.abc import Callable, Collection, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from langevin_bench.config.compose import Config
from langevin_bench.config.opened_files import OpenedFiles, is_library
from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.core.imports import file_closure

_IMPORT_LOCK = threading.RLock()


@dataclass(frozen=True)
class Plugin:
    """One run of a user's file: its Python `files`, their `modules`, and the files that they `opened`."""

    dotted: str
    files: list[Path]
    modules: list[types.ModuleType]
    opened: OpenedFiles


_observer: ContextVar[Callable[[Plugin], None] | None] = ContextVar("plugin_observer", default=None)


@contextlib.contextmanager
def observing_plugins(observer: Callable[[Plugin], None]) -> Iterator[None]:
    """Tell `observer` of each plug-in that this thread loads, whichever key of a config names it."""
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)


def load_plugin(dotted: str, config: Config) -> Any:
    """For `file.name`, the object `name` of `file.py`, which is run afresh so that an edit always counts."""
    path, attribute = _locate(dotted, config), dotted.rpartition(".")[2]
    module = types.ModuleType(f"langevin_bench_plugin_{path.stem}")
    module.__file__ = str(path)
    observer, opened = _observer.get(), OpenedFiles()
    try:
        with (
            _IMPORT_LOCK,
            _neighbours_importable(path),
            opened.watching() if observer else contextlib.nullcontext(),
        ):
            sys.modules[module.__name__] = module  # Dataclasses look their module up.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
            files = _imported_files(path)  # It may have added to sys.path.
            modules = [module, *_modules_of(files[1:]).values()]
    except Exception as error:  # A user's file may raise anything.
        raise InputError(f"Cannot run {_place(error, path)}: {type(error).__name__}: {error}") from error
    if not hasattr(module, attribute):
        defined = [name for name, value in vars(module).items() if callable(value)]
        raise InputError(f"{path} defines no '{attribute}'. {suggestion(attribute, defined)}")
    if observer:
        observer(Plugin(dotted, files, modules, opened))
    return getattr(module, attribute)


def _locate(dotted: str, config: Config) -> Path:
    *parts, _ = dotted.split(".")
    if not parts or not all(part.isidentifier() for part in dotted.split(".")):
        raise InputError(
            f"{config.source}: '{dotted}' must be a file and a name in it, such as my_model.potential."
        )
    relative = Path(*parts).with_suffix(".py")
    folders = (
        [config.path.parent, config.path.parent.parent]
        if config.config_dir is None
        else [config.config_dir / config.group, config.config_dir]
    )
    for folder in folders:
        if (folder / relative).is_file():
            return (folder / relative).resolve()
    hint = " Name the folder that holds it with --config-dir." if config.config_dir is None else ""
    raise InputError(f"{config.source}: there is no {relative} in {' or '.join(map(str, folders))}.{hint}")


def _imported_files(path: Path) -> list[Path]:
    """The file and the Python files that it imports, directly or not, but for installed libraries."""
    folders = [path.parent, *(Path(entry).resolve() for entry in sys.path)]
    places = {
        entry.stem: entry.with_suffix("")
        for folder in reversed(folders)
        if folder == path.parent or not is_library(folder)
        for entry in folder.glob("*")
        if entry.suffix == ".py" or (not entry.suffix and entry.is_dir())
    }
    places.pop("langevin_bench", None)
    return file_closure([path], places)


def _place(error: Exception, path: Path) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}"
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    return f"{path}, line {lines[-1]}" if lines else str(path)


def _modules_of(files: Collection[Path]) -> Mapping[str, types.ModuleType]:
    names = set(map(str, files))
    loaded = sorted(sys.modules.copy().items()) if names else ()
    return {
        name: module for name, module in loaded if getattr(module, "__dict__", {}).get("__file__") in names
    }


@contextlib.contextmanager
def _neighbours_importable(path: Path) -> Iterator[None]:
    """Let a file import its neighbours. They run afresh too, and a copy that the caller has is left alone."""
    folder, imported = path.parent, _imported_files(path)[1:]
    neighbours = [file for file in imported if file.is_relative_to(folder)]
    # Code from elsewhere may be a large package, so it runs again only if it can have gone stale.
    began = psutil.Process().create_time()
    if any(file.stat().st_mtime > began for file in {*imported} - {*neighbours}):
        neighbours = imported
    callers, wrote_bytecode = _modules_of(neighbours), sys.dont_write_bytecode
    for name in callers:
        del sys.modules[name]
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(folder))
        for name in _modules_of(neighbours):
            del sys.modules[name]
        sys.modules.update(callers)
