label: Double well with l1
description: A double well in each coordinate, with a kink at 0
dim: 1
smooth: sum((x**2 - 1)**2) / 2
penalty: {kind: l1, weight: 0.8}
constants:
  semi_convexity_f: 2
  convex_at_infinity_f: 1
  dissipativity_a_f: 2
  dissipativity_b_f: 2 * dim
  growth_c_f: 2
  growth_p_f: 3
  smoothness_f: .inf
