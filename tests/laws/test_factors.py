"""Additive noise on a mesh, and the search for a step's breaks, against closed forms."""

import numpy as np
import pytest

import langevin_bench as lb
from langevin_bench.laws.chain import LineChain
from langevin_bench.laws.collocation.axis import Axis, Spacing
from langevin_bench.laws.collocation.factors import KroneckerSum, blurs
from langevin_bench.laws.collocation.mesh import Mesh
from langevin_bench.laws.collocation.noise import DrawUses
from langevin_bench.laws.probes import Section
from langevin_bench.laws.routes import target_marginal
from langevin_bench.targets.structure import structure


@pytest.mark.parametrize("breaks", [(), (0.3,)])
@pytest.mark.parametrize("shift", [(0.1, 0.3), (-0.1, 0.3), (0.1, 0.0), (0.0, 0.3)])
def test_a_blur_adds_its_covariance_and_agrees_with_its_matrix(shift, breaks):
    mesh = Mesh([Axis(Spacing(-6, 6, 0.3, breaks=breaks)), Axis(Spacing(-7, 7, 0.4))], 8, 1e5)
    (blur,) = blurs(mesh, DrawUses(np.ones(1, bool), np.array([shift]), [0], [], [], []))
    nodes = mesh.nodes
    masses = np.random.default_rng(0).random(len(nodes)) * (np.abs(nodes) < 2).all(axis=1)
    masses /= masses.sum()
    moved = blur.forward(masses)
    assert isinstance(blur, KroneckerSum)
    np.testing.assert_allclose(moved, masses @ blur.matrix, atol=1e-14)
    np.testing.assert_allclose(nodes.T * (moved - masses) @ nodes, np.outer(shift, shift), atol=1e-7)


def test_a_wider_grid_keeps_the_breaks_of_a_narrower_and_finds_those_beyond_it():
    """The Moreau drift of |x| has kinks at the smoothing, on either side."""
    target = lb.load_target("gaussian_l1", dim=1)
    kernel = lb.load_algorithm("myula", smoothing=0.37).kernel(target, 0.01)
    chain = LineChain(Section(kernel, np.zeros(1), 0), target_marginal(structure(target), 0))
    kink = 0.37 * target.energy.penalty.weight
    for window, kinks in (((-0.1, 2), [kink]), ((-2, 3), [-kink, kink]), ((-1, 0.1), [-kink])):
        edges, _ = chain.edges(np.array(window, float), None, chain.sd)
        assert (edges[0], edges[-1]) == window
        assert np.abs(edges[:, None] - kinks).min(axis=0).max() < 1e-6  # A panel is 0.4 wide.
