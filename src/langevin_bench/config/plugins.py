"""A user's Python file beside their configs, named in a config as `my_model.potential`."""

import ast
import contextlib
import sys
import threading
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from langevin_bench import syntax
from langevin_bench.config.compose import Config
from langevin_bench.errors import InputError, suggestion

_IMPORT_LOCK = threading.RLock()


def load_plugin(dotted: str, config: Config) -> Any:
    """For `file.name`, the object `name` of `file.py`, which is run afresh so that an edit always counts."""
    path, attribute = _locate(dotted, config), dotted.rpartition(".")[2]
    module = types.ModuleType(f"langevin_bench_plugin_{path.stem}")
    module.__file__ = str(path)
    try:
        with _IMPORT_LOCK, _neighbours_importable(path):
            sys.modules[module.__name__] = module  # Dataclasses look their module up.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:  # A user's file may raise anything.
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"Cannot run {path}{where}: {type(error).__name__}: {error}") from error
    if not hasattr(module, attribute):
        defined = [name for name, value in vars(module).items() if callable(value)]
        raise InputError(f"{path} defines no '{attribute}'. {suggestion(attribute, defined)}")
    return getattr(module, attribute)


def plugin_files(dotted: str, config: Config) -> list[Path]:
    """The plug-in's file, with the files in its folder that it imports or names in a string, and so on."""
    return _used_files(_locate(dotted, config))


def _locate(dotted: str, config: Config) -> Path:
    *parts, _ = dotted.split(".")
    if not parts or not all(part.isidentifier() for part in dotted.split(".")):
        raise InputError(
            f"{config.source}: '{dotted}' must be a file and a name in it, such as my_model.potential."
        )
    relative = Path(*parts).with_suffix(".py")
    folders = (
        [config.path.parent]
        if config.config_dir is None
        else [config.config_dir / config.group, config.config_dir]
    )
    for folder in folders:
        if (folder / relative).is_file():
            return (folder / relative).resolve()
    hint = " Name the folder that holds it with --config-dir." if config.config_dir is None else ""
    raise InputError(f"{config.source}: there is no {relative} in {' or '.join(map(str, folders))}.{hint}")


def _used_files(path: Path) -> list[Path]:
    found = [path]
    for file in found:
        for name in _mentioned_files(file) if file.suffix == ".py" else ():
            with contextlib.suppress(
                OSError
            ):  # Most strings are not file names, and some are too long to be.
                if (other := path.parent / name).is_file() and other not in found:
                    found.append(other)
    return found


def _mentioned_files(source: Path) -> Iterator[str]:
    try:
        with syntax.PARSING:
            tree = ast.parse(source.read_bytes(), source)
    except SyntaxError as error:
        raise InputError(f"Cannot run {source}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None)
            for alias in node.names:
                parts = (f"{package}.{alias.name}" if package else alias.name).split(".")
                for stem in ("/".join(parts[: end + 1]) for end in range(len(parts))):
                    yield from (f"{stem}.py", f"{stem}/__init__.py")


@contextlib.contextmanager
def _neighbours_importable(path: Path) -> Iterator[None]:
    """Let the file import its neighbours, and keep no copy of them that could go stale."""
    neighbours, before, wrote_bytecode = (
        set(map(str, _used_files(path))),
        set(sys.modules),
        sys.dont_write_bytecode,
    )
    sys.path.insert(0, str(path.parent))
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(path.parent))
        for name in set(sys.modules) - before:
            if getattr(sys.modules[name], "__file__", None) in neighbours:
                del sys.modules[name]
