kind: annealing
description: Schedules and moves at a fixed cost, the bias and error of log Z, and mode weights beside a chain's
targets: [neal_unimodal, {name: many_well, dim: 8}]
algorithms: [mala]
annealing: all
gradient_calls: 1024  # for each particle
moves: 4
splits: [1, 2, 4, 8, 16, 32, 64, 128]  # moves a level
particles: 1024
errors:
  target: {name: gaussian, dim: 1}
  start: {mean: -2, sd: 2}
  algorithms: [mala, ula]
  around: {particles: 256, levels: 16, step_size: 0.4}
  moves: 2
  particles: [16, 64, 256, 1024, 4096]
  levels: [4, 16, 64, 256]
  step_sizes: [0.025, 0.05, 0.1, 0.2, 0.4, 0.8]
  runs: 256
modes:
  targets: [{name: many_well, dim: 8}, {name: neal_bimodal, dim: 2}]
  gradient_calls: [64, 256, 1024, 4096]
  particles: 1024
