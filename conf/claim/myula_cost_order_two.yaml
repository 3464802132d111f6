label: Cost of MYULA, eps^-2
topic: Proximal
statement: MYULA reaches an accuracy eps in at most eps^-2 steps, up to a logarithm
source: Xin and Zhang, arXiv 2608.13467
algorithms: [myula]
targets:
  - gaussian_l1
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
  - {name: gaussian_l1, dim: 3, penalty: {kind: group, size: 3}}
start: {mean: 0, sd: 3}
requires: ["m > 0"]
quantity: steps_per_e_fold
order: {in: eps, at_least: -2}
expect: holds
