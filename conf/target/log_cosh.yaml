label: Log-cosh
description: Strongly convex and smooth, but not Gaussian
dim: 1
smooth: sum(x**2 / 2 + logcosh(x))
constants:
  m: 1
  L: 2
  M: 2
  tau: 2 * dim
  dissipativity_a: 1
  dissipativity_b: 0
  growth_c: 2
  growth_p: 1
  smoothness: .inf
