kind: ess_bounds
description: The ESS of annealing's weights over its lower bounds, and against temperature, dimension and step
targets: [{name: circle_wells, params: {b: 2}, label: Wells on a circle}]  # V must be bounded for most bounds
algorithms: [mala]
levels: [1, 2, 4, 8, 16, 32, 64]
moves: 8
step_size: 0.4
particles: 512
runs: 64
folklore:
  target: slow_circle
  start: {name: slow_circle, smooth: -sum(8 * cos(2 * x) + 2 * cos(x)), constants: {L: 34}}
  levels: [2, 4, 8, 16, 32, 64, 128]
  time: 1
temperature: {target: circle_wells, key: b, values: [2, 4, 8, 16, 32, 64], levels: 4, levels_each: 1, time: 1}
dimension:
  target: {name: gaussian, condition: 1}
  start: {mean: -1, sd: 1.5}
  key: dim
  values: [1, 4, 16, 64, 256]
  levels: 16
  levels_each: 16
  time: 1
inexactness:
  target: {name: gaussian, dim: 1}
  start: {mean: -2, sd: 1.5}
  algorithms: [mala, ula]
  step_sizes: [0.03, 0.06, 0.12, 0.25, 0.5, 1, 1.5, 2.5, 5, 10, 20, 40]
  levels: 8
  moves: 4
