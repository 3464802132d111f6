label: Active trace, groups
topic: Proximal
statement: For groups of q, B_ref is at most the sum over blocks of q v (2w)^q S + 2 w q (v S)^(1/q), whatever the smoothing
source: Xin and Zhang, arXiv 2608.13467, Proposition 7.6
targets:
  - {name: gaussian_l1, dim: 3, penalty: {kind: group, size: 3}}
  - {name: gaussian_l1, dim: 3, penalty: {kind: group, size: 3, weight: 0.1}}
  - group_lasso
params: {largest: 0.5 / (L_f + 1 / smoothing)}
grid: {smoothing: [0.1, 0.01, 0.001], h: [largest, largest / 10]}
requires: ["m > 0", "h <= largest", "smoothing <= 1"]
quantity: b_ref
at_most: b_ref_bound
expect: holds
