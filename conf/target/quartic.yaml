label: Quartic
description: Strongly convex, with a gradient that is not Lipschitz
dim: 1
smooth: sum(x**4 / 4 + x**2 / 2)
constants:
  m: 1
  dissipativity_a: 1
  dissipativity_b: 0
  growth_c: 2
  growth_p: 3
  smoothness: .inf
