label: Student
description: The multivariate t law, whose moments are finite only below the order `degrees`
dim: 10
params: {degrees: 5.0}
requires: [degrees > 0]
smooth: (degrees + dim) / 2 * log1p(sum(x**2) / degrees)
start: {mean: 0, sd: 2}
constants:
  L: 1 + dim / degrees
  M: 1 + dim / degrees
  tau: dim * (1 + dim / degrees)
  semi_convexity: (1 + dim / degrees) / 8
  convex_at_infinity: 0
  growth_c: (degrees + dim) / (2 * sqrt(degrees))
  growth_p: 0
  smoothness: .inf
