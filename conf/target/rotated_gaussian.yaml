# The principal axes are the columns of the orthogonal cosine transform of type IV.
label: Rotated Gaussian
description: Precisions in geometric steps from 1 to `condition`, along axes that mix all the coordinates
dim: 100
params: {condition: 1000}
requires: [condition >= 1, dim >= 2]
smooth: >-
  sum(condition**linspace(0.0, 1.0, dim)
      * (x @ cos(pi / dim * reshape(arange(dim) + 0.5, (dim, 1)) * (arange(dim) + 0.5)))**2) / dim
start: {mean: 0, sd: 1}
constants:
  m: 1
  L: condition
  M: mean(condition**linspace(0.0, 1.0, dim))
  tau: sum(condition**linspace(0.0, 1.0, dim))
  dissipativity_a: 1
  dissipativity_b: 0
  growth_c: condition
  growth_p: 1
  smoothness: .inf
  log_z: dim * (log(2 * pi) / 2 - log(condition) / 4)
