kind: sweep
description: Distance to the target against the step size, and against the constant in a taming
targets: [double_well, double_well_l1]
algorithms: all
quantity: w1
settings:
  given_survival: true  # untamed chains escape from these wells in the end
  work: 2e7             # without an exact law, sample only the steps at which that is quick
grid:
  h: [0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2]
fit: h
plot: {x: h, hue: algorithm, col: target, prefer: [ula, leimkuhler_matthews, tamed_sgula, tsula_smooth]}
figures:
  algorithms: {x: h, hue: target, col: algorithm}
parts:
  taming:
    only: [tamed_sgula]
    grid:
      h: [0.01, 0.05, 0.2]
      algorithm.c: [0.03, 0.1, 0.3, 1, 3, 10, 30]
    plot: {x: algorithm.c, hue: h, col: target}
