"""A measured number with its error."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error."""

    value: float
    stderr: float

    def __str__(self) -> str:
        return f"{self.value:.6g} ± {self.stderr:.2g}"
