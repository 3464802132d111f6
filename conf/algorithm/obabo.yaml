label: OBABO
description: Kinetic Langevin; a leapfrog step of sqrt(2h) between two half steps of friction
in_all: false
params: {friction: 2.0}
requires: [friction > 0]
state: {v: normal()}
step: |
  dt = sqrt(2 * h)
  kept = exp(-friction * dt / 2)
  fresh = sqrt(-expm1(-friction * dt))
  v = kept * v + fresh * normal()
  v = v - dt / 2 * drift(x)
  x = x + dt * v
  v = v - dt / 2 * drift(x)
  v = kept * v + fresh * normal()
tune: {friction: [0.25, 1, 4]}
