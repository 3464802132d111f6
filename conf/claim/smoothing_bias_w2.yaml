label: Smoothing bias in W2
topic: Proximal
statement: Smoothing the penalty moves the target by at most G^2 lam / (4 sqrt(m)) in W2
source: Xin and Zhang, arXiv 2608.13467, Proposition 5.9
targets:
  - gaussian_l1
  - {name: gaussian_l1, dim: 4, params: {condition: 4}, penalty: {weight: 3}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
  - {name: gaussian_l1, dim: 3, penalty: {kind: group, size: 3}}
requires: ["m > 0"]
quantity: smoothing_w2
at_most: G**2 * smoothing / (4 * sqrt(m))
expect: holds
