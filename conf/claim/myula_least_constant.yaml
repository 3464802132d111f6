label: MYULA, the least C
topic: Proximal
statement: The bound on MYULA, whose constant C is not given, holds for h L_f <= 1/2 with C = 8. The value reported is the least C that fits
source: Xin and Zhang, arXiv 2608.13467, Theorem 5.2; C = 8 is derived in docs/proximal.md
algorithms: [myula]
targets:
  - gaussian_l1
  - {name: gaussian_l1, penalty: {weight: 0.1}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
  - {name: gaussian_l1, dim: 3, penalty: {kind: group, size: 3}}
start: {mean: 0, sd: 3}
grid: {h: [0.5 / L_f, 0.05 / L_f]}
requires: ["m > 0", "h <= 0.5 / L_f"]
quantity: least_c
at_most: 8
expect: holds
