"""What is built in, from conf/ and the registries."""

import collections
import inspect
import json
from pathlib import Path

from generated_reference.markup import codes, definition, plain, table
from langevin_bench.claims.search.families import FAMILIES
from langevin_bench.cli.commands.list import CATALOGUE
from langevin_bench.config.compose import available, compose, read_alone
from langevin_bench.core.syntax import FUNCTION_NAMES
from langevin_bench.quantities import registry
from langevin_bench.quantities.names import CONSTANTS
from langevin_bench.targets.penalties import PENALTIES

_MARKS = {
    ("control", True): "**Negative control.**",
    ("in_all", False): "Not in `algorithms: all`.",
}


def configs(group: str) -> str:
    entries = []
    for name, path in available(group).items():
        values = read_alone(path)
        marks = [mark for (key, value), mark in _MARKS.items() if values.get(key) is value]
        entries.append(_entry(path, f"`{name}`", " ".join([_sentence(values["description"]), *marks])))
    return "".join(entries)


def claims() -> str:
    topics = collections.defaultdict(list)
    for name, path in available("claim").items():
        values = compose("claim", name).values
        text = _sentence(values["statement"])
        if values.get("source"):
            text += f" Source: {_sentence(values['source'])}"
        topics[values["topic"]].append(_entry(path, f"`{name}` — expected: {values['expect']}", text))
    return "".join(f"### {topic}\n\n{''.join(entries)}" for topic, entries in topics.items())


def penalties() -> str:
    return "".join(definition(f"`{kind}`", plain(inspect.getdoc(each))) for kind, each in PENALTIES.items())


def quantities() -> str:
    entries, first_with = [], {}
    for name, quantity in registry.quantities().items():
        settings = [f"{key}: {_value(default)}" for key, default in quantity.settings.items()]
        options = " ".join(
            f"{what}: {codes(names)}."
            for what, names in (("Axes", quantity.axes), ("Settings", settings))
            if names
        )
        if settings and (first := first_with.setdefault(options, name)) != name:
            options = f"Axes and settings as for `{first}`."
        sentences = [_sentence(text) for text in (quantity.description, quantity.note) if text]
        entries.append(definition(f"`{name}`", " ".join([*sentences, options])))
    return "".join(entries)


def variables() -> str:
    _, (_, *rows) = json.loads(CATALOGUE.read_bytes()).values()
    by_users = collections.defaultdict(list)
    for names, text, users in rows:
        if users != "any" and not set(_listed(names)) <= registry.quantities().keys():
            by_users[users].append(definition(codes(_listed(names)), _sentence(text)))
    return "".join(
        f"With {codes(_listed(users))}:\n\n{''.join(entries)}" for users, entries in by_users.items()
    )


def families() -> str:
    return table(
        ["Family", "Potential", "What the search varies"],
        ([f"`{name}`", plain(family.description), codes(family.shape)] for name, family in FAMILIES.items()),
    )


def functions() -> str:
    return codes(sorted(FUNCTION_NAMES))


def constants() -> str:
    return table(["Name", "Meaning"], ([f"`{name}`", plain(text)] for name, text in CONSTANTS.items()))


def _entry(path: Path, term: str, text: str) -> str:
    summary = f"<summary>conf/{path.parent.name}/{path.name}</summary>"
    file = f"```yaml\n{path.read_text(encoding='utf-8').rstrip()}\n```"
    return definition(term, f"{text}\n\n<details>{summary}\n\n{file}\n\n</details>")


def _sentence(text: str) -> str:
    return plain(text.strip().removesuffix(".")) + "."


def _listed(names: str) -> list[str]:
    return names.replace(",", " ").split()


def _value(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else json.dumps(value).strip('"')
