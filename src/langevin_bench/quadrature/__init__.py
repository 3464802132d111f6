"""Laws on a line or a plane, normalised by adaptive quadrature."""

from langevin_bench.quadrature.line import LineLaw
from langevin_bench.quadrature.plane import PlaneLaw
from langevin_bench.quadrature.sections import coordinate_law, plane_law, radius_law

__all__ = ["LineLaw", "PlaneLaw", "coordinate_law", "plane_law", "radius_law"]
