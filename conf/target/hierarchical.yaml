# School j has the effect mu + tau z_j, with mu ~ N(0, 5^2), tau half-Cauchy of scale 5, and z_j ~ N(0, 1).
label: Eight schools
description: The effects of coaching in eight schools, which share a normal law of unknown mean and spread
variables: {mu: {}, tau: {lower: 0}, z: {shape: 8}}
params:  # data/README.md credits them
  effect: [28, 8, -3, 7, -1, 1, 18, 12]
  stderr: [15, 10, 16, 11, 9, 11, 10, 18]
smooth: mu**2 / 50 + log1p(tau**2 / 25) + sum(z**2 + ((effect - mu - tau * z) / stderr)**2) / 2
start: {mean: 0, sd: 2}
constants:
  smoothness: .inf
