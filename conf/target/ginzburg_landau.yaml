# The model and values of Brosse, Durmus, Moulines and Sabanis, arXiv 1710.05559.
label: Ginzburg-Landau
description: Coupled double wells on a periodic cubic lattice of `side`^3 sites
dim: side**3
params: {side: 10, tau: 2.0, alpha: 0.1, lam: 0.5}
requires: [dim == side**3, tau > 0, alpha >= 0, lam > 0]
smooth: >-
  sum((1 - tau) * x**2 / 2 + tau * lam * x**4 / 4)
  + tau * alpha / 2 * sum(
      (roll(reshape(x, (side, side, side)), 1, 0) - reshape(x, (side, side, side)))**2
    + (roll(reshape(x, (side, side, side)), 1, 1) - reshape(x, (side, side, side)))**2
    + (roll(reshape(x, (side, side, side)), 1, 2) - reshape(x, (side, side, side)))**2)
constants:
  semi_convexity: maximum(tau - 1, 0)
  convex_at_infinity: 1
  dissipativity_a: 1
  dissipativity_b: dim * tau / (4 * lam)
  growth_c: abs(1 - tau) + 12 * tau * alpha + tau * lam
  growth_p: 3
  smoothness: .inf
