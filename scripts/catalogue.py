"""Write the tables of quantities and variables that `list` prints. Run it after adding a quantity.

They are stored because reading them from the code means importing JAX, which takes `list` over a second.
"""

import collections
import json

from langevin_bench.cli.commands.list import CATALOGUE
from langevin_bench.quantities.names import AXES, CONSTANTS
from langevin_bench.quantities.registry import quantities


def catalogue() -> str:
    entries = quantities().values()
    names: dict[str, dict[str, None]] = collections.defaultdict(dict)
    users: dict[str, dict[str, None]] = collections.defaultdict(dict)
    for entry in entries:
        for name, text in entry.variables.items():
            text = "Another quantity, at the same point" if name in quantities() else text
            names[text][name] = users[text][entry.name] = None
    tables = {
        "quantity": [
            ("name", "description", "grid axes besides dim", "settings"),
            *((q.name, q.description, " ".join(q.axes), " ".join(q.settings)) for q in entries),
        ],
        "variable": [
            ("name", "description", "with quantity"),
            *((name, text, "any") for name, text in (AXES | CONSTANTS).items()),
            *((", ".join(names[text]), text, ", ".join(users[text])) for text in names),
        ],
    }
    return json.dumps(tables, indent=1) + "\n"


if __name__ == "__main__":
    CATALOGUE.write_text(catalogue())
