# The twisted Gaussian of Haario, Saksman and Tamminen, Computational Statistics, 1999.
label: Banana
description: A Gaussian of sd `width` in the first coordinate, bent along a parabola in the second
dim: 2
params: {width: 10.0, bend: 0.03}
requires: [dim >= 2, width > 0]
smooth: (x[0] / width)**2 / 2 + (x[1] - bend * (x[0]**2 - width**2))**2 / 2 + sum(x[2:]**2) / 2
start: {mean: 0, sd: 10}
constants:
  growth_c: 1 + 1 / width**2 + (1 + 2 * abs(bend)) * (1 + abs(bend) * (1 + width**2))
  growth_p: 3
  smoothness: .inf
  log_z: log(width) + dim * log(2 * pi) / 2
