kind: sweep
description: The exact error over smoothing and step size, split into smoothing bias and discretisation error
targets:
  - gaussian_l1
  - {name: box_gaussian, dim: 1, label: Gaussian in a box}
  - {name: gaussian_l1, label: Gaussian with SCAD, penalty: {kind: scad}}
algorithms: [myula]
quantity: [discretisation_w2, w2]
settings: {work: 2e7}
grid:
  smoothing: [0.01, 0.03, 0.1, 0.3, 1]
  h: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
bounds:  # Theorem 5.2 and Proposition 5.9 of Xin and Zhang, with the constants of docs/maths/active-trace.md
  - &discretisation
    label: Xin and Zhang
    algorithms: [myula]
    quantity: discretisation_w2
    requires: [m > 0, G > 0, h * L_f <= 1 / 2]
    at_most: sqrt(myula_floor)
  - {<<: *discretisation, quantity: w2, at_most: sqrt(myula_floor) + smoothing_bias_bound}
plot: {x: h, hue: smoothing, col: quantity, row: target, sharey: row, ylabel: Distance}
parts:
  bias:
    algorithms: []
    quantity: smoothing_w2
    fit: smoothing
    bounds: [smoothing_bias_w2]
    plot: {x: smoothing, hue: target}
  algorithms:
    algorithms: [myula, sgula, prox_gradient, psgla]
    quantity: w2
    grid: {smoothing: null}  # MYULA takes its own, 2 h
    fit: h
    plot: {x: h, hue: algorithm, col: target}
