label: Mean curvature, bound
topic: Proximal
statement: Under the smoothed target, the mean squared gradient has a bound that is free of the smoothing
source: Xin and Zhang, arXiv 2609.40193, Lemma 4.1
targets:
  - gaussian_l1
  - {name: gaussian_l1, penalty: {weight: 0.1}}
  - {name: gaussian_l1, dim: 4, params: {condition: 4}, penalty: {weight: 3}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
  - {name: gaussian_l1, dim: 3, penalty: {kind: group, size: 3}}
grid: {smoothing: [0.3, 0.03, 0.003]}
settings: {draws: 262144}  # the bound is within 2% for groups
quantity: mean_square_gradient
at_most: ((G + sqrt(G**2 + 4 * tau_f)) / 2)**2
expect: holds
