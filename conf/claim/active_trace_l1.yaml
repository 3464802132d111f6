label: Active trace, l1
topic: Proximal
statement: For an l1 penalty, B_ref is at most 4 w sum_i S(L_i, w, 1), whatever the smoothing
source: Xin and Zhang, arXiv 2608.13467, Corollary 7.4
targets:
  - gaussian_l1
  - {name: gaussian_l1, penalty: {weight: 0.1}}
  - {name: gaussian_l1, dim: 4, params: {condition: 4}, penalty: {weight: 3}}
  - diabetes_lasso
params: {largest: 0.5 / (L_f + 1 / smoothing)}
grid: {smoothing: [0.1, 0.001, 0.00001], h: [largest, largest / 10]}
requires: ["m > 0", "h <= largest"]
quantity: b_ref
at_most: b_ref_bound
expect: holds
