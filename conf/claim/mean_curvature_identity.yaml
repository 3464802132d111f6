label: Mean curvature, identity
topic: Proximal
statement: Under the smoothed target, the mean squared gradient equals the mean trace of the Hessian
source: Xin and Zhang, arXiv 2609.40193, Lemma 4.1
targets:
  - gaussian_l1
  - {name: gaussian_l1, dim: 4, params: {condition: 4}, penalty: {weight: 3}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
quantity: mean_square_gradient
equals: {value: mean_curvature, within: 1e-8 * mean_curvature}
expect: holds
