label: Funnel
description: Neal's funnel, where the first coordinate is the log variance of the others
dim: 10
smooth: >-
  x[0]**2 / 18 + log(3) + (dim - 1) * x[0] / 2 + exp(-x[0]) * sum(x[1:]**2) / 2 + dim * log(2 * pi) / 2
constants:
  smoothness: .inf
  log_z: 0 * dim  # in every dimension
