label: ABOBA
description: An algorithm of equations that is not built in
params: {friction: 1.5}
state: {v: normal()}
step: |
  dt = sqrt(2 * h)
  x = x + dt / 2 * v
  kick = dt / 2 * grad(x)
  v = exp(-friction * dt) * (v - kick) + sqrt(-expm1(-2 * friction * dt)) * normal() - kick
  x = x + dt / 2 * v
