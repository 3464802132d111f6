"""Which columns of another tool's draws are the target's coordinates."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from langevin_bench.core.errors import InputError, suggestion
from langevin_bench.io.draws import table_model
from langevin_bench.io.named_columns import match_variables
from langevin_bench.targets import Target

# b[1,2], b.1.2, b_1_2 and b1 all name one entry of b. The first form that fits counts.
_INDEXED = (
    re.compile(r"(.+?)[.\[(]\s*(\d+(?:(?:[.,]|\]\[)\s*\d+)*)[\]).]?"),
    re.compile(r"(.+?)_+(\d+(?:_\d+)*)"),
    re.compile(r"(.*?)\s*(\d+)"),
)
_LABELLED = re.compile(r"(.+?)\[(.+)\]")


class Match(NamedTuple):
    """The name of each coordinate's column, and notes on the choice."""

    names: list[str]
    notes: list[str]
    by_name: bool
    """Whether the target's names or the user's settled the order. If not, the file's layout did."""


def match_columns(names: Sequence[str], target: Target, chosen: Sequence[str] | None, source: str) -> Match:
    """`chosen` is the user's `columns`."""
    count = len(target.coordinates)
    if chosen is None and target.variables is not None:
        return Match(*match_variables(names, target.variables, source), True)
    if chosen is not None:
        picked = [name for wanted in chosen for name in _named(names, wanted, source)]
        by_name = [] if target.variables else _matches(picked, target)
        if set(by_name) == set(picked):
            picked = list(filter(None, by_name))
        if len(set(picked)) != len(picked) or len(picked) != count:
            raise InputError(
                f"`columns` names {len(set(picked))} different columns of {source} ({_listed(picked)}), but "
                f"{target.name} has dim = {count}."
            )
        return Match(picked, [], set(by_name) == set(picked) or set(picked) == set(chosen))
    has_names = table_model(target) is not None
    found = _matches(names, target)
    matched = [name for name in found if name is not None]
    # Spare columns beside x1, ..., xd are more likely a wrong `dim` than something to leave out.
    if len(set(matched)) == target.dim and (has_names or len(names) == target.dim):
        spare = [name for name in names if name not in matched]
        notes = [f"These columns of {source} were left out: {_listed(spare)}."] * bool(spare)
        return Match(matched, notes, True)
    remedy = "Name the columns to use, in the target's order, with columns=[a,b]."
    if len(names) != target.dim:
        raise InputError(
            f"{source} has {len(names)} columns of draws ({_listed(names)}), but {target.name} has dim = "
            f"{target.dim} ({_listed(target.coordinates)}). {remedy}"
            + " Or set target.dim."
            * (not has_names)
        )
    if matched and (has_names or len({_entry(name)[0] for name in names}) > 1):
        missing = [c for c, name in zip(target.coordinates, found, strict=True) if name is None]
        raise InputError(f"{source} names some coordinates, but not {_listed(missing)}. {remedy}")
    ordered = _by_index(names)
    note = f"The columns {_listed(ordered)} were taken, in that order, as {_listed(target.coordinates)}."
    return Match(ordered, [note] * (target.dim > 1), False)


def in_order_of(first: Match, other: Match, sources: tuple[str, str]) -> Match:
    """Another file's columns in the order of the first's, so that chains are pooled by name."""
    if first.by_name and other.by_name:
        return other
    if set(first.names) == set(other.names):
        return Match(first.names, [], first.by_name)
    # One tool counts entries from 0 and another from 1, so an entry is known by its rank.
    wanted, own = _ranks(first.names), dict(zip(_ranks(other.names), other.names, strict=True))
    if set(wanted) != own.keys():
        raise InputError(
            f"{sources[0]} has the columns {_listed(first.names)}, but {sources[1]} has "
            f"{_listed(other.names)}. Files are pooled by name, so give them the same header."
        )
    return Match([own[entry] for entry in wanted], [], first.by_name)


def _ranks(names: Sequence[str]) -> list[tuple[str, int]]:
    counts: collections.Counter[str] = collections.Counter()
    ranks = []
    for stem, index in map(_entry, names):
        ranks.append((_plain(stem), counts[stem] if index else -1))
        counts[stem] += 1
    return ranks


def _named(names: Sequence[str], wanted: str, source: str) -> list[str]:
    """One column, or all entries of the vector or matrix with this name."""
    if wanted in names:
        return [wanted]
    # Beside b[1] or b.1, the column b2 is another variable.
    entries = [name for name in names if re.match(rf"{re.escape(wanted)}(\[|\.\d)", name)]
    entries = entries or [name for name in names if _entry(name)[0] == wanted]
    if not entries:
        raise InputError(f"{source} has no column '{wanted}'. {suggestion(wanted, names)}")
    return _by_index(entries)


def _matches(names: Sequence[str], target: Target) -> list[str | None]:
    """For each coordinate the only column with its name or label, or else so but for case and punctuation."""
    exact, alike = collections.defaultdict(set), collections.defaultdict(set)
    for name in names:
        for spelling in (name, parts[2] if (parts := _LABELLED.fullmatch(name)) else name):
            exact[spelling].add(name)
            alike[_plain(spelling)].add(name)
    found = [(exact[coordinate], alike[_plain(coordinate)]) for coordinate in target.coordinates]
    return [next((min(group) for group in groups if len(group) == 1), None) for groups in found]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _entry(name: str) -> tuple[str, tuple[int, ...]]:
    """A column's variable, and its index in that."""
    parts = next(filter(None, (form.fullmatch(name) for form in _INDEXED)), None)
    return (parts[1], tuple(map(int, re.findall(r"\d+", parts[2])))) if parts else (name, ())


def _by_index(names: Sequence[str]) -> list[str]:
    """The names with each variable's entries in NumPy's order, in the places that the variable had."""
    variables = collections.defaultdict(list)
    for name in sorted(names, key=_entry, reverse=True):
        variables[_entry(name)[0]].append(name)
    return [variables[_entry(name)[0]].pop() for name in names]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 12 else [*names[:10], "...", names[-1]])
