label: Wells on a circle
description: Two wells of unequal width on a circle, at inverse temperature `b`
dim: 1
params: {b: 4.0}
period: 2 * pi
smooth: b * sum(sin(x)**2 * (1 + cos(x) / 2))
constants:
  L: 3 * abs(b)
  smoothness: .inf
