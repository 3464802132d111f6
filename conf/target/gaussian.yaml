label: Gaussian
description: Independent coordinates, with precisions evenly spaced from 1 to `condition`
dim: 10
params: {condition: 10}
requires: [condition > 0]
smooth: sum(linspace(1, condition, dim) * x**2) / 2
constants:
  m: min(linspace(1, condition, dim))
  L: max(linspace(1, condition, dim))
  M: mean(linspace(1, condition, dim))
  tau: sum(linspace(1, condition, dim))
  dissipativity_a: min(linspace(1, condition, dim))
  dissipativity_b: 0
  growth_c: max(linspace(1, condition, dim))
  growth_p: 1
  smoothness: .inf
  log_z: sum(log(2 * pi / linspace(1, condition, dim))) / 2
