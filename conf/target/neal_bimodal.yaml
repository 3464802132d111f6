label: Neal's bimodal
description: Two narrow modes, of which the harder to find holds two thirds of the mass
dim: 6
smooth: -logaddexp(-sum((x - 1)**2) / (2 * 0.1**2), log(128) - sum((x + 1)**2) / (2 * 0.05**2))
constants:
  smoothness: .inf
  log_z: dim * log(2 * pi * 0.1**2) / 2 + log(1 + 128 * 0.5**dim)
