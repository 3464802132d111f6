label: Replica exchange
description: ULA beside a hotter chain, with an offer to swap after each step
in_all: false
params: {temperature: 4.0}
requires: [temperature >= 1]
state: {hot: x}
step: |
  x = x - h * drift(x) + sqrt(2 * h) * normal()
  hot = hot - h * drift(hot) + sqrt(2 * h * temperature) * normal()
  swap = log(uniform()) < (1 - 1 / temperature) * (U(x) - U(hot))
  x, hot = where(swap, hot, x), where(swap, x, hot)
tune: {temperature: [2, 4, 8]}
