"""A tested point in words."""

import math

from langevin_bench.claims.comparison import Outcome
from langevin_bench.claims.statement import Relation

_ALLOWED = {"at_most": "at most", "at_least": "at least", "equals": "about"}


def against_the_bound(outcome: Outcome, name: str, relation: Relation) -> str:
    """With enough digits to tell each number from the bound, and only the ends that are known."""

    def telling(number: float) -> int:
        return next((d for d in range(4, 13) if f"{number:.{d}g}" != f"{outcome.bound:.{d}g}"), 4)

    digits = max(map(telling, (outcome.value, outcome.low, outcome.high)))
    value, low, high, bound = (
        f"{number:.{digits}g}" for number in (outcome.value, outcome.low, outcome.high, outcome.bound)
    )
    match outcome.kind:
        case "lower":
            found = f"is at least {low}" + (
                f" (the lower bound {value}, less its error)" if low != value else ""
            )
        case "upper":
            found = f"is at most {high}" + (
                f" (the upper bound {value}, plus its error)" if high != value else ""
            )
        case "bracket" if low != high:
            found = f"lies between {low} and {high}"
        case _:
            found = f"is {value}" + ("" if low == high else f", in [{low}, {high}]")
    claimed = (
        f"{_ALLOWED[relation]} {bound}" if not math.isnan(outcome.bound) else "a bound that has no value"
    )
    if relation == "equals" and 0 < outcome.slack < math.inf:
        claimed = f"{bound} within {outcome.slack * abs(outcome.value - outcome.bound):.3g}"
    tie = ", and the two are equal within rounding" * (value == bound and math.isfinite(outcome.value))
    return f"{name} {found}, where the claim says {claimed}{tie} ({outcome.method})"
