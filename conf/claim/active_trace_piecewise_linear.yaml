label: Active trace, piecewise linear
topic: Proximal
statement: For a piecewise-linear penalty, B_ref is at most 2 sum_i S(L_i, G_i, 1) D_i, whatever the smoothing
source: Xin and Zhang, arXiv 2608.13467, Proposition 7.3
targets:
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0], slopes: [0, 0.2]}}
params: {largest: 0.5 / (L_f + 1 / smoothing)}
grid: {smoothing: [1, 0.1, 0.001, 0.00001], h: [largest, largest / 10]}
requires: ["m > 0", "h <= largest"]
quantity: b_ref
at_most: b_ref_bound
expect: holds
