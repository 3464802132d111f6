"""From a statement and measurements to a verdict. Nothing here measures anything."""

from langevin_bench.claims.measurement import End, Measurement, Point
from langevin_bench.claims.statement import Condition, Order, Statement
from langevin_bench.claims.verdict import Judgement, judge

__all__ = ["Condition", "End", "Judgement", "Measurement", "Order", "Point", "Statement", "judge"]
