kind: sweep
description: The active trace against the smoothing, and the steps that an accuracy needs
targets:  # each a standard Gaussian with a penalty of weight 1
  - {name: gaussian_l1, dim: 6, label: "l1, d = 6"}
  - name: gaussian_l1
    dim: 6
    label: Piecewise linear, d = 6
    penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}
  - {name: gaussian_l1, dim: 3, label: "Group, d = 3", penalty: {kind: group, size: 3}}
  - {name: gaussian_l1, dim: 6, label: "Total variation, d = 6", penalty: {kind: total_variation}}
algorithms: [myula]
quantity: b_ref
settings: {draws: 32768}  # where quadrature does not serve
grid:
  smoothing: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
  h: [1 / (2 * (L_f + 1 / smoothing))]  # the largest that the bound allows
bounds:
  - {label: Xin and Zhang, at_most: b_ref_bound}
  - {label: "worst case, d / lam", at_most: d / smoothing}
plot: {x: smoothing, col: target, col_wrap: 2, yscale: log}
parts:
  cost:
    quantity: [steps_needed, steps_promised, steps_promised_worst_case]
    start: {mean: 0, sd: 3}
    grid:
      eps: [0.2, 0.1, 0.05, 0.025, 0.0125, 0.00625, 0.003125]
    plot: {x: eps, hue: quantity, col: target, ylabel: Steps to the accuracy}
  exponents:  # of the steps without their logarithm
    quantity: steps_per_e_fold
    start: ${parts.cost.start}
    grid:
      eps: ${parts.cost.grid.eps}
    fit: eps
    plot: false
