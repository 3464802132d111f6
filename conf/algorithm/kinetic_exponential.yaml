label: Kinetic exponential
description: Kinetic Langevin, solved exactly over a time sqrt(2h) with the gradient held fixed
in_all: false
params: {friction: 2.0}
requires: [friction > 0]
state: {v: normal()}
step: |
  dt = sqrt(2 * h)
  a = friction * dt
  terminal = -drift(x) / friction
  w = terminal + exp(-a) * (v - terminal) + sqrt(-expm1(-2 * a)) * normal()
  # Given the velocity at both ends, the distance covered is Gaussian.
  reach = tanh(a / 2) / friction
  spread = sqrt(2 * maximum(a - 2 * tanh(a / 2), 0)) / friction
  x = x + dt * terminal + reach * (v + w - 2 * terminal) + spread * normal()
  v = w
tune: {friction: [0.25, 1, 4]}
