label: Slow circle
description: Two equal wells on a circle, between which a diffusion hardly ever moves
dim: 1
period: 2 * pi
smooth: -8 * sum(cos(2 * x))
constants:
  L: 32
  smoothness: .inf
