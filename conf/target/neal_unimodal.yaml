label: Neal's unimodal
description: A narrow Gaussian away from the origin, a test of annealing
dim: 6
smooth: sum((x - 1)**2) / (2 * 0.1**2)
constants:
  m: 100
  L: 100
  M: 100
  tau: 100 * dim
  dissipativity_a: 50
  dissipativity_b: 50 * dim
  growth_c: 100 * sqrt(dim)
  growth_p: 1
  smoothness: .inf
  log_z: dim * log(2 * pi * 0.1**2) / 2
