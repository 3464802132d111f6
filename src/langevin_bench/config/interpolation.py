"""References between the keys of one config, such as `${params.c}`. Nothing outside it can be read.

A reference may start with the group, as in `${target.dim}`, or with dots, which go up from where it stands.
Outputs record the resolved values. A value of `???` must be overridden.

In a study or a claim, a reference reads that file's keys. To read those of a config that it lists, put a
backslash before the dollar sign. Elsewhere that backslash gives the plain characters. In a label,
description, statement or source, LaTeX such as `${h}^2$` needs none, unless the braces hold a command.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from omegaconf import OmegaConf, grammar_parser
from omegaconf.errors import GrammarParseError, OmegaConfBaseException

from langevin_bench.config.hydra_features import refusal
from langevin_bench.config.keys import locate, nearest_key
from langevin_bench.core.errors import InputError

MOST_REPEATED = 20_000
"""The values that anchors or references may add to a config."""

_OPENING = re.compile(r"(\\*)\$\{")
_REFERENCE = re.compile(r"(?<!\\)((?:\\\\)*)\$\{\s*([^${}\s]+)\s*\}")
_PROSE_KEYS = {"label", "description", "statement", "source", "topic"}
_LITERAL = "For the characters themselves write \\${, in single quotes or none."

Place = tuple[Any, ...]


def escaped(value: Any) -> Any:
    """The value with each `${` in it made literal."""
    return _map_text(value, lambda _, text: _OPENING.sub(r"\1\1\\${", text))


def checked_references(value: Any) -> Any:
    """The value, unless it has a malformed reference or calls a resolver, which could read anything."""

    def check(path: Place, text: str) -> str:
        try:
            pending = [grammar_parser.parse(text)] if "${" in text else []
        except (GrammarParseError, RecursionError):
            raise InputError(
                f"{_name(path)}: '{text:.80}' has a ${{ that starts no reference to a key. {_LITERAL}"
            ) from None
        for node in pending:
            if isinstance(node, grammar_parser.OmegaConfGrammarParser.InterpolationResolverContext):
                raise refusal(
                    f"resolver {node.getText()}, in {_name(path)},",
                    "Only references to keys resolve, such as ${params.c}. Pass other values as KEY=VALUE, "
                    f"and do arithmetic in a formula. {_LITERAL}",
                )
            pending += getattr(node, "children", None) or ()
        return text

    return _map_text(value, check)


def resolved(values: Mapping[str, Any], group: str = "") -> dict[str, Any]:
    """The values with their references filled in. A reference may start with the config's `group`."""

    def prepare(path: Place, text: str) -> str:
        if group and group not in values:
            text = _REFERENCE.sub(lambda to: f"{to[1]}${{{to[2].removeprefix(f'{group}.')}}}", text)
        return escaped(text) if _is_latex(values, path, text) else text

    prepared = _map_text(checked_references(dict(values)), prepare)
    if "${" not in repr(prepared):
        return prepared
    if _repeated(prepared, (), prepared, {}) > MOST_REPEATED:
        raise InputError(f"its references repeat more than {MOST_REPEATED:,} values.")
    try:
        return OmegaConf.to_container(OmegaConf.create(prepared), resolve=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def _is_latex(values: Mapping[str, Any], path: Place, text: str) -> bool:
    """Whether `${` opens mathematics in a label, as in `${h}^2$`: another `$` closes it."""
    dollars = _REFERENCE.sub("", text).replace("\\$", "").count("$")
    if path[-1] not in _PROSE_KEYS or not dollars:
        return False
    return dollars % 2 == 1 or any(_referent(values, path, key)[2] for _, key in _REFERENCE.findall(text))


def _referent(values: Any, path: Place, key: str) -> tuple[Place, Any, list[str]]:
    """As `locate`, for a reference that stands at `path`. Each leading dot goes one level up from there."""
    up = len(key) - len(key.lstrip("."))
    base = path[:-up] if up else ()
    for step in base:
        values = values[step]
    further, found, rest = locate(values, key[up:])
    return (*base, *further), found, rest


def _repeated(values: Any, path: Place, value: Any, counts: dict[Place, int | None]) -> int:
    """How many values the references under `path` expand to. It names a circle, or a key that is absent."""
    if path in counts:
        if (count := counts[path]) is None:
            raise InputError(f"{_name(path)} refers to itself, directly or through other keys.")
        return count
    counts[path], count = None, 0
    for key, item in _items(value):
        count += _repeated(values, (*path, key), item, counts)
    for _, key in _REFERENCE.findall(value) if isinstance(value, str) else ():
        place, found, rest = _referent(values, path, key)
        if rest and not (isinstance(found, str) and "${" in found):
            raise InputError(
                f"{_name(path)} refers to ${{{key}}}, which this config does not have. "
                f"{nearest_key(values, key)} {_LITERAL}"
            )
        if any("." in str(step) for step in place[len(path) - 1 if key[0] == "." else 0 :]):
            raise InputError(
                f"{_name(path)}: a key that holds a dot, as in ${{{key}}}, cannot be referred to."
            )
        count += _size(found) + _repeated(values, place, found, counts)
    counts[path] = count
    return count


def _size(value: Any) -> int:
    return 1 + sum(_size(item) for _, item in _items(value))


def _items(value: Any) -> list[tuple[Any, Any]]:
    return list(
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )


def _map_text(value: Any, change: Callable[[Place, str], str], path: Place = ()) -> Any:
    if isinstance(value, dict):
        return {key: _map_text(item, change, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_text(item, change, (*path, index)) for index, item in enumerate(value)]
    return change(path, value) if isinstance(value, str) else value


def _name(path: Place) -> str:
    return ".".join(map(str, path))
