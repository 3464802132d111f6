"""A chain's law without sampling: closed forms for linear steps, and the transfer operator on a line."""

from langevin_bench.laws.exact import exact_law, exact_laws, start_law, target_law
from langevin_bench.laws.law import QUANTITIES, Law, NoExactLaw, UnstableStep

__all__ = [
    "QUANTITIES",
    "Law",
    "NoExactLaw",
    "UnstableStep",
    "exact_law",
    "exact_laws",
    "start_law",
    "target_law",
]
