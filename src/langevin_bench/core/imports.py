"""The Python files that a module imports, read from its text."""

import ast
import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from langevin_bench.core import syntax

Places = Mapping[str, Path]
"""Where each top-level module or package to follow lies, without `.py`. All others are libraries."""

_UNINDENTED = re.compile(rb"(?<=\n)[\w@]")


def module_closure(modules: Iterable[str], places: Places) -> list[Path]:
    """The files of these modules, and of all that they import, directly or not."""
    names = (name for module in modules for name in _with_packages(module))
    return file_closure([file for name in names for file in _own_files(name, places)], places)


def file_closure(files: Iterable[Path], places: Places) -> list[Path]:
    """These files, and all that they import, directly or not."""
    seen = set(reached := list(dict.fromkeys(files)))
    asked: set[tuple[Path | None, str]] = set()
    for file in reached:
        for level, module in _imports(file.read_bytes()):
            package, top = file.parents[level - 1] if level else None, module.partition(".")[0]
            # A package is looked for once, and not again for each name that is imported from it.
            for name in (name for name in _with_packages(module) if (package, name) not in asked):
                asked.add((package, name))
                for found in _own_files(name, {top: package / top} if package else places):
                    if found not in seen:
                        seen.add(found)
                        reached.append(found)
    return reached


def _with_packages(module: str) -> Iterator[str]:
    """What runs when `module` is imported: its packages, and itself."""
    return itertools.accumulate(module.split("."), "{}.{}".format)


def _own_files(module: str, places: Places) -> Iterator[Path]:
    top, *parts = module.split(".")
    if top in places:
        stem = places[top].joinpath(*parts)
        yield from filter(Path.is_file, (stem / "__init__.py", stem.with_name(f"{stem.name}.py")))


@functools.cache
def _imports(source: bytes) -> tuple[tuple[int, str], ...]:
    """Each name that may be a module, after the number of dots that make it relative."""
    # Parsing is slow, so first try to stop at the unindented line that follows the last import.
    rest = _UNINDENTED.search(source, source.rfind(b"import") + 1)
    for text in (source[: rest.start() if rest else None], source):
        with syntax.PARSING, contextlib.suppress(SyntaxError, ValueError):
            return tuple(_imports_under(ast.parse(text)))
    return ()  # A file that cannot be parsed imports nothing. Whoever runs it reports the fault.


def _imports_under(node: ast.AST) -> Iterator[tuple[int, str]]:
    children: Iterable[ast.AST] = ()
    match node:
        case ast.Import(names):
            yield from ((0, alias.name) for alias in names)
        case ast.ImportFrom(package, names, level):
            yield from ((level, f"{package}.{alias.name}" if package else alias.name) for alias in names)
        case ast.If(ast.Name("TYPE_CHECKING"), _, otherwise):
            children = otherwise
        case _ if not isinstance(node, ast.expr):
            children = ast.iter_child_nodes(node)
    for child in children:
        yield from _imports_under(child)
