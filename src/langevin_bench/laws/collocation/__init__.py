"""Any other step whose state is one or two numbers gets its law by quadrature over its noise.

A function of the state is held by its values at nodes and interpolated between them. Its mean after a step
is then a sparse matrix times those values, and the left action of that matrix carries a law forward.

The interpolation has degree 9. No stencil crosses a kink or a wall, and nodes crowd towards them. One draw is
split wherever a comparison in the step changes its result, which finds kinks, jumps and accept tests. A
comparison inside a `while` loop, as in `prox_u`, is not seen, and adds to the error. The mesh is widened
until its ends are empty, and refined until a shorter stencil agrees. The error is twice the largest change on
two finer and wider meshes.

Typical errors of E x^2, and in brackets of W2:

- one number: 1e-10 (1e-8) if smooth, and 1e-7 to 1e-6 (1e-6 to 1e-4) with a kink;
- a kinetic scheme: 1e-8 (3e-7) if smooth, 1e-5 with a kink, and up to 1e-2 for kinetic Euler at a long step;
- the plane, with added noise: 1e-6 (bounds only);
- replica exchange, and on the plane Metropolis, a prox after the noise or a random time: at least 0.3%.

A density can jump between the nodes of every mesh: after bounded noise, or where a kink bends the noise, as
in Heun's step. The Fisher information then has no upper bound. A sharp but smooth bend can also leave detail
that the mesh does not resolve. In both cases, all the mass that smoothing moves is added to the errors of TV
and the divergences, which come to as much as 0.3. A step that folds or clips its noise may leave an unbounded
density, so Renyi divergences above order 1 have no upper bound. From a start at a point a clip also leaves
atoms, and then neither has KL.

On the plane, the rule over noise that is not just added is too coarse for a narrow law, so the same mass is
added to the errors there, and the Fisher information is not computed.
"""
