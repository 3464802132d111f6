"""The way to a law that asks nothing of the step's form: its state need only be one or two numbers."""

import functools
import math
from dataclasses import replace

import numpy as np

from langevin_bench.laws.collocation.axis import Axis
from langevin_bench.laws.collocation.block import Block
from langevin_bench.laws.collocation.mesh import Mesh
from langevin_bench.laws.collocation.region import Region
from langevin_bench.laws.collocation.solver import Solver
from langevin_bench.laws.law import Law, NoExactLaw, Solution
from langevin_bench.laws.marginal import Detail, Marginal, Regularity
from langevin_bench.laws.plane import Plane
from langevin_bench.laws.plane_density import PlaneDensity, plane_target
from langevin_bench.laws.routes import LawRequest, Line, assemble, chain_laws, target_marginal
from langevin_bench.laws.solutions import Product
from langevin_bench.laws.starts import LineStart
from langevin_bench.laws.transfer import Snapshot


def by_quadrature(request: LawRequest) -> list[Law] | None:
    """A line, each coordinate of a product, or a plane."""
    dim = request.form.dim
    try:
        found = _blocks(request)
    except NoExactLaw:
        if dim != 2:
            raise
        found = None
    if found is None:
        return _on_the_plane(request) if dim == 2 else None
    blocks, labels = found
    lines, where = [_Line(request, block) for block in blocks], " by coordinate" * (dim > 1)
    return assemble(request, lines, np.bincount(labels), lambda pairs, _: Product(pairs, labels), where)


def solver_of(request: LawRequest, block: Block | None = None) -> Solver:
    """For one coordinate's block, or by default for the whole chain on a line or a plane."""
    form = request.form
    assert request.kernel is not None
    block = block or Block.of(request.kernel, form.dim, form.dim, form.period)
    region = (
        plane_target(form).region
        if block.shape.width == 2
        else Region.of_line(form, block.axis, target_marginal(form, block.axis))
    )
    return Solver(block, region, [_start(request, axis) for axis in region.axes], request.steps)


def _start(request: LawRequest, axis: int) -> LineStart:
    return LineStart(request.mean[axis], request.sd[axis], request.form.period)


def _blocks(request: LawRequest) -> tuple[list[Block], np.ndarray] | None:
    """The distinct chains of single coordinates, and which of them each coordinate follows."""
    form, kernel = request.form, request.kernel
    if kernel is None or (form.dim > 1 and not (form.separable and request.against.separable)):
        return None
    block = Block.of(kernel, form.dim, 1, form.period)
    traits = [request.mean, request.sd] if request.follows_start else [np.zeros(form.dim)]
    if form.dim > 1:
        if (alike := block.coordinate_groups(form.points)) is None:
            return None
        traits += [alike, *request.target_labels]
    _, axes, labels = np.unique(np.column_stack(traits), axis=0, return_index=True, return_inverse=True)
    return [replace(block, axis=int(axis)) for axis in axes], labels


def _is_computed(request: LawRequest, k: float) -> bool:
    """Whether the law at this step is neither the start nor the target."""
    return bool(k) and request.kernel is not None and not (request.kernel.scheme.metropolis and math.isinf(k))


class _Line(Line):
    def __init__(self, request: LawRequest, block: Block) -> None:
        super().__init__(replace(request, kernel=None), block.axis, _start(request, block.axis))
        self._solver = solver = solver_of(request, block)
        for k in filter(functools.partial(_is_computed, request), request.steps):
            self.snapshots[k] = [
                Snapshot(_marginals(solver, k, mesh, masses)[0], log) for mesh, masses, log in solver.at(k)
            ]

    @property
    def chain(self) -> Solver:
        return self._solver


def _marginals(solver: Solver, k: float, mesh: Mesh, masses: np.ndarray) -> list[Marginal]:
    """Of the positions."""
    margins = mesh.margins(masses)[: solver.block.shape.width]
    laws = [axis.marginal(margin) for axis, margin in zip(mesh.axes, margins, strict=False)]
    regularity = solver.regularity(mesh, k)
    for axis, law in enumerate(laws):
        # The law is in a cycle, and so is freed late. It must not hold the solver, whose operators are large.
        law.find_detail = functools.partial(_detail, mesh.axes[axis], margins[axis], regularity)
        law.deepest, law.rounding = solver.deepest, solver.rounding(mesh)
        if not solver.block.period:
            law.find_tails = functools.partial(solver.far.tails, law, axis, k, solver.start_covariance)
    return laws


def _detail(axis: Axis, masses: np.ndarray, regularity: Regularity) -> Detail | None:
    """Beside a break, or in a rough density, the local fits may erase true detail along with the ripples."""
    if regularity is Regularity.SMOOTH and not len(axis.breaks):
        return None
    return Detail(axis.on_panels(masses, fitted=False), regularity)


def _on_the_plane(request: LawRequest) -> list[Law]:
    solver = None if request.kernel is None else solver_of(request)
    own, other = plane_target(request.form), plane_target(request.against)

    def solutions(k: float) -> list[Solution]:
        if solver and _is_computed(request, k):
            laws = [_plane_density(solver, k, mesh, masses) for mesh, masses, _ in solver.at(k)]
        else:
            laws = own.laws if k else [PlaneDensity.of_start([_start(request, 0), _start(request, 1)])] * 2
        return [Plane(law, other, level) for level, law in enumerate(laws)]

    if solver is None:
        return [Law("quadrature on the plane", k, solutions(k)) for k in request.steps]
    method = "transfer operator on the plane"
    return chain_laws(request, [(1, solver)], solutions, lambda k: solver.at(k)[0].log_survival, method)


def _plane_density(solver: Solver, k: float, mesh: Mesh, masses: np.ndarray) -> PlaneDensity:
    (first, second), table = mesh.axes, masses.reshape(mesh.shape)

    def density(x: np.ndarray, y: np.ndarray, fitted: bool = True) -> np.ndarray:
        values = second.density(first.density(table, fitted).T, fitted)
        return np.asarray(first.basis(x) @ (second.basis(y) @ values).T)

    on_lines = np.zeros(mesh.shape, bool)
    on_lines[first.atom_nodes] = on_lines[:, second.atom_nodes] = True
    return PlaneDensity(
        [first.edges, second.edges],
        density,
        _marginals(solver, k, mesh, masses),
        float(np.abs(table[on_lines]).sum()),
        functools.partial(solver.far.covariances, k, solver.start_covariance),
        (mesh.nodes, masses),
        functools.partial(_plane_density, solver, k, mesh),
        functools.partial(density, fitted=False),
        solver.regularity(mesh, k),
    )
