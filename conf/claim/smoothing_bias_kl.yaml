label: Smoothing bias in KL
topic: Proximal
statement: The KL divergence from the smoothed target to the target is at most G^4 lam^2 / 32
source: Xin and Zhang, arXiv 2608.13467, Proposition 5.9
targets:
  - gaussian_l1
  - {name: gaussian_l1, dim: 4, params: {condition: 4}, penalty: {weight: 3}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
  - {name: gaussian_l1, dim: 3, penalty: {kind: group, size: 3}}
quantity: smoothing_kl
at_most: G**4 * smoothing**2 / 32
expect: holds
