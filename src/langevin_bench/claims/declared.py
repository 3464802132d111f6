"""A target's declared constants are tested, so that a wrong one is not blamed on a theorem.

Each constant that a claim reads is searched for a point at which it is false, in up to 2,000 dimensions. If
one is found, the target is left out, and the report gives the constant and the point. `smoothness`,
`convex_at_infinity`, `log_z`, a `log_sobolev` other than `m`, and names of your own are not tested.
"""

from collections.abc import Iterator

import pandas as pd

from langevin_bench.core.errors import UnsupportedError
from langevin_bench.pipeline.cell import Tables
from langevin_bench.targets import Target
from langevin_bench.targets.constants import check_constants

_ALONE = ("m", "L", "M", "tau", "semi_convexity", "G")
_PARTNERS = {"growth_c": "growth_p", "dissipativity_b": "dissipativity_a"}
CHECKED = frozenset(
    name + suffix
    for name in (*_ALONE, *_PARTNERS, *_PARTNERS.values(), "log_sobolev")
    for suffix in ("", "_f")
)


def check_declared(target: Target) -> Tables:
    """A row for each constant that cannot be trusted, with the evidence."""
    try:
        findings = check_constants(target)
    except UnsupportedError as reason:
        return {"unchecked": pd.DataFrame({"reason": [str(reason)]})}
    rows = [(name, str(found)) for found in findings for name in _falls_with(found.name, target)]
    return {"refuted": pd.DataFrame(rows, columns=["constant", "finding"])}


def _falls_with(name: str, target: Target) -> Iterator[str]:
    """The constant, its partner in an inequality, and those that were copied from it."""
    constants, plain = target.constants, name.removesuffix("_f")
    yield name
    if name in _PARTNERS:
        yield _PARTNERS[name]
    copies = [plain, f"{plain}_f"] if target.energy.penalty is None else []
    copies += ["log_sobolev", "log_sobolev_f"] if plain == "m" else []
    yield from (copy for copy in copies if copy != name and constants.get(copy) == constants[name])
