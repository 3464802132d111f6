label: UBU
description: Kinetic Langevin; one kick between two exact half steps of free motion with friction
in_all: false
params: {friction: 2.0}
requires: [friction > 0]
state: {v: normal()}
step: |
  dt = sqrt(2 * h)
  a = friction * dt / 2
  # Given the velocity at both ends of a half step, the distance covered is Gaussian.
  reach = tanh(a / 2) / friction
  spread = sqrt(2 * maximum(a - 2 * tanh(a / 2), 0)) / friction
  w = exp(-a) * v + sqrt(-expm1(-2 * a)) * normal()
  x = x + reach * (v + w) + spread * normal()
  w = w - dt * drift(x)
  v = exp(-a) * w + sqrt(-expm1(-2 * a)) * normal()
  x = x + reach * (w + v) + spread * normal()
tune: {friction: [0.25, 1, 4]}
