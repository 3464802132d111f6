label: Double well
description: Two wells in one dimension and a ring in more, with a cubic gradient
dim: 1
smooth: (sum(x**2) - 1)**2 / 4
constants:
  semi_convexity: 1
  convex_at_infinity: 1
  dissipativity_a: 1
  dissipativity_b: 1
  growth_c: 1
  growth_p: 3
  smoothness: .inf
