label: Mixture with l1
description: Two separated Gaussian modes of unequal weight, times a Laplace prior
dim: 2
params: {centre: 1.5, sd: 0.6, share: 0.7}
requires: [sd > 0, share > 0, share < 1]
smooth: >-
  -logaddexp(log(share) - sum((x - centre)**2) / (2 * sd**2),
             log(1 - share) - sum((x + centre)**2) / (2 * sd**2))
penalty: {kind: l1, weight: 0.5}
start: {mean: 0, sd: 2}
constants:
  L_f: maximum(1, dim * centre**2 / sd**2 - 1) / sd**2
  tau_f: dim / sd**2
  semi_convexity_f: maximum(0, dim * centre**2 / sd**2 - 1) / sd**2
  convex_at_infinity_f: 1
  dissipativity_a_f: 1 / (2 * sd**2)
  dissipativity_b_f: dim * centre**2 / (2 * sd**2)
  growth_c_f: maximum(1, sqrt(dim) * abs(centre)) / sd**2
  growth_p_f: 1
  smoothness_f: .inf
  log_z_f: dim * log(2 * pi * sd**2) / 2 + log(share + (1 - share))
