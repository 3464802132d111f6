"""The Clenshaw-Curtis rule on one panel, [0, 1]."""

import numpy as np
from numpy.polynomial import chebyshev


class PanelRule:
    """Chebyshev interpolation at `order + 1` nodes. Both ends are nodes, so a wall or spike there is seen."""

    def __init__(self, order: int) -> None:
        self.nodes = (1 - np.cos(np.pi * np.arange(order + 1) / order)) / 2
        self._coefficients = np.linalg.inv(chebyshev.chebvander(2 * self.nodes - 1, order))
        self.weights = self.integral_to(np.ones(1))[:, 0]
        self.remainder = self._coefficients[-2:].T
        """Takes values at the nodes to the two highest coefficients, whose size estimates the error."""

    def value_at(self, places: np.ndarray) -> np.ndarray:
        """The matrix, (nodes, places), that takes values at the nodes to the interpolant's at `places`."""
        return chebyshev.chebval(2 * places - 1, self._coefficients)

    def integral_to(self, places: np.ndarray) -> np.ndarray:
        """Likewise for the interpolant's integral from 0."""
        return chebyshev.chebval(2 * places - 1, chebyshev.chebint(self._coefficients, lbnd=-1, scl=0.5))
