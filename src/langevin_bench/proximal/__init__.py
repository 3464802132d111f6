"""The quantities in the theory of Moreau-Yosida samplers: the active trace, its bounds, and their cost."""

from langevin_bench.proximal.averages import Integral
from langevin_bench.proximal.bounds import (
    active_trace_bound,
    myula_floor,
    peak_density,
    required_constants,
    smoothing_bias_bound,
)
from langevin_bench.proximal.cost import Cost, guaranteed_steps, steps_needed, with_smoothing
from langevin_bench.proximal.trace import active_trace, mean_curvature, mean_square_gradient

__all__ = [
    "Cost",
    "Integral",
    "active_trace",
    "active_trace_bound",
    "guaranteed_steps",
    "mean_curvature",
    "mean_square_gradient",
    "myula_floor",
    "peak_density",
    "required_constants",
    "smoothing_bias_bound",
    "steps_needed",
    "with_smoothing",
]
