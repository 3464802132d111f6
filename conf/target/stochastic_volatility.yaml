# The log variance of quarter t is level + sigma (z_1 + ... + z_t) / 10, so sigma is the sd of its change over all
# 100 quarters. The priors are standard normal for z, N(0, 2^2) for level, and half-normal of scale 5 for sigma.
label: Stochastic volatility
description: Quarterly growth of US GDP from 1971 to 1995, with a log variance that is a random walk
variables: {sigma: {lower: 0}, level: {}, z: {shape: 100}}
params:
  drift: 0.77
  growth: [  # in per cent; data/README.md credits it
    2.72, 0.57, 0.80, 0.28, 1.77, 2.34, 0.95, 1.63, 2.53, 1.15, -0.54, 0.95, -0.88, 0.26, -0.99, -0.39,
    -1.22, 0.76, 1.67, 1.30, 2.25, 0.75, 0.49, 0.72, 1.15, 1.97, 1.77, -0.02, 0.34, 3.86, 0.98, 1.31,
    0.17, 0.09, 0.72, 0.27, 0.32, -2.07, -0.19, 1.83, 2.06, -0.80, 1.21, -1.25, -1.65, 0.54, -0.39,
    0.08, 1.24, 2.22, 1.95, 2.05, 1.92, 1.71, 0.97, 0.81, 0.94, 0.84, 1.55, 0.76, 0.96, 0.40, 0.96,
    0.48, 0.55, 1.06, 0.86, 1.70, 0.52, 1.28, 0.51, 1.33, 0.93, 0.75, 0.79, 0.22, 1.04, 0.40, -0.00,
    -0.88, -0.49, 0.67, 0.42, 0.39, 1.09, 1.06, 1.03, 1.05, 0.18, 0.64, 0.53, 1.31, 0.97, 1.36, 0.64,
    1.10, 0.25, 0.21, 0.84, 0.69]
smooth: >-
  sigma**2 / 50 + level**2 / 8
  + sum(z**2 + level + sigma * cumsum(z) / 10 + (growth - drift)**2 * exp(-level - sigma * cumsum(z) / 10)) / 2
start: {mean: 0, sd: 1}
constants:
  smoothness: .inf
reference: {stored: stochastic_volatility}
