"""References that take long to make, kept in a file with their certificate.

The draws are rounded to one byte along each principal axis, and the moments are those of the draws before
rounding. The file also holds U at some points, and serves no target that has other values there.
"""

import json
from dataclasses import asdict, astuple, replace
from pathlib import Path

import numpy as np

from langevin_bench.core.errors import InputError
from langevin_bench.references.record import Certificate, Reference, ReferenceMoments
from langevin_bench.targets.structure import Structure

_MOST_SHIFT = 0.005
"""How far rounding may move the mean of U, in sds of U."""


def store(path: Path, found: Reference, form: Structure, command: str) -> None:
    """Write a certified reference of the target with this `form`, and the `command` that made it."""
    draws = found.draws
    centre = draws.mean(axis=0)
    axes = np.linalg.eigh(np.cov(draws.T).reshape(form.dim, form.dim))[1].T
    along = (draws - centre) @ axes.T
    steps = np.abs(along).max(axis=0) / 127
    codes, basis = np.rint(along / steps).astype(np.int8), steps[:, None] * axes
    before, after = form.values_in_bulk(draws), form.values_in_bulk(centre + codes @ basis)
    if not (shift := abs(np.mean(after - before)) / before.std()) < _MOST_SHIFT:
        raise InputError(f"Rounding the draws would move the mean of U by {shift:.2g} of its sd.")
    points = centre + (draws[:16] - centre) * np.geomspace(0.1, 3, 16)[:, None]
    np.savez_compressed(
        path,
        centre=centre,
        basis=basis,
        codes=codes,
        moments=np.array(astuple(found.unchecked_moments)),
        points=points,
        values=form.values(points),
        certificate=json.dumps(asdict(found.certificate)),
        command=command,
    )


def stored_reference(path: Path, form: Structure, size: int, rng: np.random.Generator) -> Reference | None:
    """`size` of the stored draws; None if there are fewer, or if they were made for another U."""
    with np.load(path) as file:
        codes, points = file["codes"], file["points"]
        if size > len(codes) or points.shape[1] != form.dim or form.period:
            return None
        if not np.allclose(form.values(points), file["values"], rtol=1e-10, atol=1e-10):
            return None
        certificate = Certificate(**json.loads(str(file["certificate"])))
        return Reference(
            replace(certificate, failures=(), measured=certificate.measured | {"stored draws": len(codes)}),
            file["centre"] + codes[rng.permutation(len(codes))[:size]] @ file["basis"],
            ReferenceMoments(*file["moments"]),
            exact=False,
        )
