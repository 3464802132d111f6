label: Kinetic Euler
description: Euler's step for kinetic Langevin, with a time step of sqrt(2h)
in_all: false
params: {friction: 2.0}
requires: [friction > 0]
state: {v: normal()}
step: |
  dt = sqrt(2 * h)
  x, v = x + dt * v, v - dt * (friction * v + drift(x)) + sqrt(2 * friction * dt) * normal()
tune: {friction: [0.25, 1, 4]}
