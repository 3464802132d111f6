label: Many wells
description: Pairs of a tilted double well and a Gaussian, with 2^(dim / 2) modes
dim: 32
requires: [dim % 2 == 0]
smooth: sum(x[::2]**4 - 6 * x[::2]**2 - x[::2] / 2 + x[1::2]**2 / 2)
constants:
  semi_convexity: 12
  convex_at_infinity: 1
  dissipativity_a: 1
  dissipativity_b: 11.25 * dim / 2
  growth_c: 16 + sqrt(dim)
  growth_p: 3
  smoothness: .inf
