"""Ground truth for a target: draws, moments and log Z, with a certificate of how they were made."""

from langevin_bench.references.choose import has_exact_draws, reference
from langevin_bench.references.moreau import moreau_smoothed
from langevin_bench.references.record import Certificate, Reference, UncertifiedError

__all__ = ["Certificate", "Reference", "UncertifiedError", "has_exact_draws", "moreau_smoothed", "reference"]
